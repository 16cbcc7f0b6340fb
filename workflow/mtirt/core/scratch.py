"""Temporary folders that the next process removes if their own was killed."""

import fcntl
import os
import re
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_OWNER = "owner.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    prefix = f"mtirt-{this_host()}-"
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        if is_abandoned(folder / _OWNER):
            shutil.rmtree(folder, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix=prefix) as name,
        held(Path(name, _OWNER)),
        # The files go before the lock does, so that a kill in between leaves nothing large.
        tempfile.TemporaryDirectory(prefix="", dir=name) as inner,
    ):
        yield Path(inner)


def this_host() -> str:
    """Some network file systems keep locks on each machine, so a lock's owner names its own."""
    return re.sub(r"[^A-Za-z0-9.]", "_", socket.gethostname())


@contextmanager
def held(path: Path) -> Iterator[None]:
    """Create and lock the file. It does not appear on a file system that has no locks."""
    # Under its own name, a file that is not locked yet would pass for that of a dead process.
    new = path.with_name(f".{path.name}")
    with new.open("wb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError:
            new.unlink()
        else:
            new.replace(path)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def is_abandoned(path: Path) -> bool:
    """Say whether the file is there, and certainly without an owner."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return os.fstat(file.fileno()).st_nlink > 0
    except OSError:
        return False


def wait_for_release(path: Path) -> None:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return
