"""The runs that work in one folder, and jobs that end with their run."""

import os
import shutil
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mtirt.core.scratch import held, is_abandoned, this_host, wait_for_release

_PULSE_SECONDS = 20
SILENT_SECONDS = 300  # after which a run on another machine counts as dead
RUN_VARIABLE = "MTIRT_RUN_RECORD"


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


def take_over(own: Path, clear_locks: Callable[[], None]) -> None:
    """Clear away what killed runs have left, unless another run may be alive."""
    if killed := killed_runs(own):
        # First, since a lock without its run's record would never be taken over.
        clear_locks()
        for record in killed:
            record.unlink(missing_ok=True)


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
