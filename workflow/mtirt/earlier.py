"""Keep a study's results whole before a run replaces any that it could not make again."""

import filecmp
import os
import shutil
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

EARLIER = "earlier"
_PARTIAL = ".partial"


def keep_earlier(folder: Path, names: Iterable[str]) -> Path | None:
    """Copy the folder into itself and return the copy, unless copies hold all these files."""
    copies = list((folder / EARLIER).glob("[!.]*"))
    if all(any(_is_same(folder / name, copy / name) for copy in copies) for name in names):
        return None

    def left_out(parent: str, found: list[str]) -> list[str]:
        drafts = [name for name in found if ".partial-" in name]
        return [EARLIER, *drafts] if Path(parent) == folder else drafts

    draft = folder / EARLIER / _PARTIAL
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(folder, draft, symlinks=True, ignore=left_out, copy_function=_copy)
    return draft.rename(draft.with_name(datetime.now(UTC).strftime("%Y-%m-%d_%H%M%S")))


def _is_same(file: Path, copy: Path) -> bool:
    return copy.is_file() and filecmp.cmp(file, copy, shallow=False)


def _copy(source: str, target: str) -> None:
    """Posteriors are large and never changed in place, so the copy shares them where it can."""
    if source.endswith(".nc"):
        try:
            return os.link(source, target)
        except OSError:
            pass
    shutil.copy2(source, target)
