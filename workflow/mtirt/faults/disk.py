"""Recognise a full disk, which libraries report in many ways or not at all."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mtirt.errors import MtirtError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_PROBE_BYTES = 1 << 16


def says_no_room(error: BaseException | None) -> bool:
    """HDF5 and Arrow give the system's words inside errors of their own."""
    if error is None or isinstance(error, MtirtError):
        return False
    if getattr(error, "errno", None) in _NO_ROOM:
        return True
    said = any(os.strerror(code) in str(error) for code in _NO_ROOM)
    return said or says_no_room(error.__context__)


def is_full(folder: Path) -> bool:
    """Try a write, since the free space does not show a quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(_PROBE_BYTES))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        return error.errno in _NO_ROOM
    return False


@contextmanager
def explained_if_full(folders: Iterable[Path]) -> Iterator[None]:
    """The block writes in `folders`. It must leave its files, or the disk has room again."""
    try:
        yield
    except Exception as error:
        if not says_no_room(error):
            raise
        folders = list(folders)
        places = " or ".join(map(str, [*filter(is_full, folders)] or folders))
        raise MtirtError(
            f"No space is left on the disk of {places}. Free some, and run the same command again."
        ) from error
