"""End a job with its run. An orphan would take the next run's cores, and overwrite its files."""

import os
import shutil
import signal
import threading
from contextlib import suppress
from pathlib import Path

from mtirt.faults.liveness import wait_for_release
from mtirt.faults.runs import is_on_this_host

RUN_VARIABLE = "MTIRT_RUN_RECORD"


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
