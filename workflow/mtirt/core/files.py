"""Files that are whole or absent, also after a kill or on a full disk."""

import errno
import glob
import hashlib
import io
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

from mtirt.core.errors import MtirtError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_PROBE_BYTES = 1 << 16


@contextmanager
def whole_files(paths: Iterable[Path]) -> Iterator[dict[Path, Path]]:
    """Map each path to a draft, and rename the drafts if the block succeeds.

    A draft lies in a hidden folder beside its path and has the same name, since a writer may
    choose its format by the suffix.
    """
    with ExitStack() as stack:
        folders: dict[Path, Path] = {}
        drafts = {}
        for path in paths:
            if path.parent not in folders:
                folders[path.parent] = _draft_folder(path)
                stack.callback(shutil.rmtree, folders[path.parent], ignore_errors=True)
            drafts[path] = folders[path.parent] / path.name
        yield drafts
        for draft in drafts.values():
            # A network file system may report a full disk only now.
            with draft.open("rb") as file:
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)


def write_whole(path: Path, text: str) -> None:
    with whole_files([path]) as drafts:
        drafts[path].write_text(text, encoding="utf-8")


def _draft_folder(path: Path) -> Path:
    prefix = f".{path.name}.partial-"
    # These are a killed writer's. If one lives after all, it can no longer replace the file.
    for earlier in path.parent.glob(f"{glob.escape(prefix)}*"):
        shutil.rmtree(earlier, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=prefix, dir=path.parent))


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


class _UnfailingFile(io.RawIOBase):
    """After an error it goes on in memory, since HDF5 may read back what it has written."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: OSError | None = None

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        content = self._file.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def write(self, data: Any) -> int:
        left = whole = memoryview(data).cast("B")
        while left:  # an unbuffered write can be short
            left = left[self._attempt(lambda file, part=left: file.write(part)) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        return self._attempt(lambda file: file.truncate(size))

    def _attempt(self, change: Callable[..., int]) -> int:
        try:
            return change(self._file)
        except OSError as error:
            self.error, position = error, self._file.tell()
            self._file.seek(0)
            self._file = io.BytesIO(self._file.read())
            self._file.seek(position)
            return change(self._file)


@contextmanager
def unfailing_file(path: Path) -> Iterator[io.RawIOBase]:
    """Open a file whose writes all succeed, and raise the first real error when the block ends."""
    with path.open("w+b", buffering=0) as file:
        yield (unfailing := _UnfailingFile(file))
    if unfailing.error:
        raise unfailing.error


def sha256(file: Path | str) -> str:
    with Path(file).open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


@dataclass(frozen=True)
class AsJson:
    """A dataclass of plain values that is kept in a file."""

    def write(self, path: Path) -> None:
        text = json.dumps(asdict(self), indent=2, ensure_ascii=False)
        path.write_text(text + "\n", encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text(encoding="utf-8")))
