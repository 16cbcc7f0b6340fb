"""The runs that work in one folder: whether they live, how they end, and their jobs with them."""

import atexit
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtirt.core.files import write_whole
from mtirt.core.scratch import held, is_abandoned, this_host, wait_for_release
from mtirt.io.records import RECORDS

if TYPE_CHECKING:
    from mtirt.pipeline.progress import Progress

_PULSE_SECONDS = 20
SILENT_SECONDS = 300  # after which a run on another machine counts as dead
_RUN_VARIABLE = "MTIRT_RUN_RECORD"
CRASHED_VARIABLE = "MTIRT_CRASHED"
_CLAIM = f"{RECORDS}/run.json"


@dataclass
class Run:
    """This process's run of Snakemake. It holds a lock on `record` for as long as it lives."""

    record: Path
    studies: dict[Path, "Progress"] = field(default_factory=dict)
    interrupted: bool = False

    def take_jobs_along(self) -> None:
        if self.record.exists():
            os.environ[_RUN_VARIABLE] = str(self.record)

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


@dataclass(frozen=True)
class Claim:
    """A run's note in a study's folder, which its jobs and other runs read."""

    record: Path | None = None
    forced: bool = False  # then no job keeps the outputs that it finds

    def write(self, folder: Path) -> float:
        """Return the time, by the clock of the study's disk."""
        note = {"run": self.record and self.record.name, "forced": self.forced}
        write_whole(folder / _CLAIM, json.dumps(note))
        return (folder / _CLAIM).stat().st_mtime

    def is_contested(self, folder: Path) -> bool:
        """Say whether another live run from the same working directory has the study."""
        other = self._read(folder).get("run")
        if not self.record or other in (None, self.record.name):
            return False
        return (record := self.record.with_name(other)).exists() and not _is_dead(record)

    @classmethod
    def is_forced(cls, folder: Path) -> bool:
        return bool(cls._read(folder).get("forced"))

    @staticmethod
    def _read(folder: Path) -> dict[str, Any]:
        try:
            return json.loads((folder / _CLAIM).read_bytes())
        except (OSError, ValueError):
            return {}


@contextmanager
def registered_run(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    record = folder.resolve() / f"{this_host()}-{uuid.uuid4().hex}"
    ended = threading.Event()

    def pulse() -> None:
        while not ended.wait(_PULSE_SECONDS):
            with suppress(OSError):
                os.utime(record)

    with held(record):
        threading.Thread(target=pulse, daemon=True).start()
        try:
            yield record
        finally:
            ended.set()


def is_on_this_host(record: Path) -> bool:
    return record.name.rpartition("-")[0] == this_host()


def killed_runs(own: Path) -> list[Path]:
    """Return the records of all other runs, or none if any of them may be alive."""
    others = [record for record in own.parent.glob("[!.]*") if record != own]
    return others if all(map(_is_dead, others)) else []


def _is_dead(record: Path) -> bool:
    try:
        silent = time.time() - record.stat().st_mtime > SILENT_SECONDS
    except FileNotFoundError:
        return False
    return is_abandoned(record) and (is_on_this_host(record) or silent)


def end_with_the_run(scratch: Path) -> None:
    """When the run dies or is told to end, stop the chains, remove `scratch` and exit."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: _end(scratch))
    record = Path(os.getenv(_RUN_VARIABLE, ""))
    if is_on_this_host(record) and record.parent.is_dir():
        threading.Thread(target=_watch, args=(record, scratch), daemon=True).start()


def _watch(record: Path, scratch: Path) -> None:
    wait_for_release(record)
    _end(scratch)


def _end(scratch: Path) -> None:
    import psutil  # few jobs come here, and every job would pay for the import

    try:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        shutil.rmtree(scratch, ignore_errors=True)
    finally:
        os._exit(128 + signal.SIGTERM)
