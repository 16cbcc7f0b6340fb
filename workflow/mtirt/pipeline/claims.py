"""Which runs are alive, which of them has a study, and jobs that end with their run."""

import atexit
import json
import os
import shutil
import signal
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import ClassVar

from mtirt.core.files import write_whole
from mtirt.core.scratch import held, is_abandoned, this_host, wait_for_release
from mtirt.io.records import RECORDS

_PULSE_SECONDS = 20
SILENT_SECONDS = 300  # after which a run on another machine counts as dead
RUN_VARIABLE = "MTIRT_RUN_RECORD"
_CLAIMS = f"{RECORDS}/runs"
_FORCED = f"{RECORDS}/forced.json"


class Claim:
    """A run's hold on a study's folder, which its jobs and other runs can see from anywhere."""

    _own: ClassVar[set[Path]] = set()  # a host workflow claims a study once for each `use`

    def __init__(self, forced: bool = False) -> None:
        self.forced = forced  # then no job keeps the outputs that it finds
        self._held = ExitStack()

    def take(self, folder: Path) -> float:
        """Return the time, by the clock of the study's disk."""
        record = self._held.enter_context(registered_run(folder / _CLAIMS))
        atexit.register(self.release)
        self._own.add(record)
        for killed in killed_runs(record):
            killed.unlink(missing_ok=True)
        write_whole(folder / _FORCED, json.dumps(self.forced))
        return (folder / _FORCED).stat().st_mtime

    def release(self) -> None:
        self._held.close()

    @classmethod
    def is_contested(cls, folder: Path) -> bool:
        others = set((folder / _CLAIMS).resolve().glob("[!.]*")) - cls._own
        return not all(map(_is_dead, others))

    @staticmethod
    def is_forced(folder: Path) -> bool:
        return (folder / _FORCED).is_file() and (folder / _FORCED).read_text() == "true"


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
    record = Path(os.getenv(RUN_VARIABLE, ""))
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
