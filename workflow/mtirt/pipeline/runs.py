"""This process's run of Snakemake: its last words, and its second pass after a crash."""

import atexit
import json
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from mtirt.pipeline.claims import RUN_VARIABLE, registered_run
from mtirt.pipeline.progress import Progress

CRASHED_VARIABLE = "MTIRT_CRASHED"


@dataclass
class Run:
    """It holds a lock on `record` for as long as it lives."""

    record: Path
    studies: dict[Path, Progress] = field(default_factory=dict)
    interrupted: bool = False

    def take_jobs_along(self) -> None:
        if self.record.exists():
            os.environ[RUN_VARIABLE] = str(self.record)

    def watch_for_interrupts(self) -> None:
        """A job that the user stopped has not crashed."""

        def note(number: int, frame: Any) -> None:
            self.interrupted = True
            before[number](number, frame)

        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        before: dict[int, Any] = {n: each for n, each in handlers.items() if callable(each)}
        with suppress(ValueError):  # only the main thread gets signals
            for number in before:
                signal.signal(number, note)

    def last_words(self, succeeded: bool) -> Iterator[tuple[int, str]]:
        """Give each message with its level."""
        studies = self.studies.values()
        yield from ((logging.WARNING, text) for each in studies for text in each.warnings())
        yield from ((logging.INFO, text) for each in studies if (text := each.findings()))
        if not succeeded:
            yield from ((logging.ERROR, text) for each in studies if (text := each.unfinished()))

    def go_on_without_crashed_models(self, started_in: Path) -> None:
        """A run's jobs are fixed once it has begun, so its command is run again without them.

        The exit code stays that of the failure, and the next run tries the models again.
        """
        lost = {folder.name: each.crashed_models() for folder, each in self.studies.items()}
        program = Path(sys.argv[0])
        is_command = {program.name, program.parent.name} & {"mtirt", "snakemake"}
        if self.interrupted or not any(lost.values()) or not is_command:
            return
        print("Going on without the models that crashed, to write the report.", file=sys.stderr)
        earlier = crashed_models()
        crashed = {name: earlier.get(name, []) + models for name, models in lost.items()}
        command = [sys.executable, *sys.orig_argv[1:]]
        # This run still holds the lock.
        command.insert(command.index("--") if "--" in command else len(command), "--nolock")
        variables = os.environ | {CRASHED_VARIABLE: json.dumps(crashed)}
        subprocess.run(command, cwd=started_in, env=variables)


def crashed_models() -> dict[str, list[str]]:
    """Name, by study, the models that this run is to do without."""
    return json.loads(os.getenv(CRASHED_VARIABLE, "{}"))


@cache
def this_run(folder: Path) -> Run:
    """`folder` is the working directory, resolved. A host workflow asks once for each module."""
    stack = ExitStack()
    atexit.register(stack.close)
    return Run(stack.enter_context(registered_run(folder / ".snakemake/mtirt/runs")))
