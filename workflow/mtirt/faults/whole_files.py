"""Files that get their names only when they are whole."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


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
