"""Temporary folders that the next process removes if their own was killed."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mtirt.faults.liveness import held, is_abandoned, this_host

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
