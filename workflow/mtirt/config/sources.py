"""The files that a study names, and how each is to be read."""

# Unlike pathlib's, these functions take absolute patterns, and raise nothing at an odd name.
# ruff: noqa: PTH111, PTH112, PTH113, PTH207

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Self
from urllib.parse import urlsplit

from mtirt.config.schema import typed
from mtirt.core.text import suggest

READING_KEYS = ("person_from", "encoding", "separator", "sheet", "header_row")


class Frame(str):
    """A data frame in the place of a file's path. As text, it is what messages call it."""

    cells: Any  # a table of text, as in io.sheet.Sheet
    sha256: str
    notes: list[str]  # cautions about how it was read

    def __new__(cls, name: str, cells: Any, sha256: str, notes: list[str]) -> Self:
        frame = super().__new__(cls, name)
        frame.cells, frame.sha256, frame.notes = cells, sha256, notes
        return frame

    def __deepcopy__(self, memo: object) -> Self:
        return self


def find_files(pattern: str) -> list[str]:
    """Return the file of this very name, or else the matches, with p2 before p10."""
    if isinstance(pattern, Frame):
        return [pattern]
    pattern = os.path.expanduser(pattern)
    if os.path.isfile(pattern):
        return [str(Path(pattern))]
    # A folder may well be called `data [2024]`. Excel keeps a lock file ~$name beside an open one.
    matches = glob.glob(pattern.replace("[", "[[]"), recursive=True)
    matches = matches or glob.glob(pattern, recursive=True)
    files = [
        str(Path(file)) for file in matches if os.path.isfile(file) and Path(file).name[:2] != "~$"
    ]
    return sorted(files, key=lambda file: (re.sub(r"\d+", lambda n: n[0].zfill(30), file), file))


@dataclass(frozen=True)
class Source:
    """Files that are read in the same way, or one that is yet to be downloaded."""

    files: list[str]
    columns: dict[str, str] = field(default_factory=dict)
    tasks: list[str] = field(default_factory=list)  # none: whichever the files hold
    person_from: str = "column"
    url: str | None = None
    sha256: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None

    @property
    def download_name(self) -> str:
        """Name the download by its checksum, and keep the suffix for whoever opens it."""
        suffix = PurePosixPath(urlsplit(self.url or "").path).suffix
        return f"{self.sha256}{suffix if suffix[1:].isalnum() else ''}"


def resolve_sources(study: dict[str, Any]) -> list[Source]:
    sources = []
    for entry in _entries(study):
        columns = {"group": study["group"]} if "group" in study else {}
        columns |= study.get("columns", {}) | entry.get("columns", {})
        reading = {key: value for key, value in (study | entry).items() if key in READING_KEYS}
        if "person" in entry.get("columns", {}) and "person_from" not in entry:
            reading.pop("person_from", None)
        files = find_files(entry["path"]) if "path" in entry else []
        sources.append(
            Source(
                files=files,
                columns={role: str(header) for role, header in sorted(columns.items())},
                tasks=sorted(map(str, entry.get("tasks", []))),
                url=None if files else entry["url"],
                sha256=entry["sha256"].lower() if "sha256" in entry else None,
                **reading,
            )
        )
    return sources


def source_problems(study: dict[str, Any], outputs: list[Path]) -> Iterator[str]:
    tasks = [str(name) for name in typed(study, "tasks", dict)]
    for entry in _entries(study):
        if "path" not in entry and "url" not in entry:
            yield ".ratings: a source needs a `path` or a `url`. Add one."
        if "url" in entry and "sha256" not in entry:
            yield ".ratings: a `url` needs a `sha256`. Add what `sha256sum FILE` prints."
        for name in typed(entry, "tasks", list):
            if tasks and str(name) not in tasks:
                yield f".ratings.tasks: the study has no task {name!r}. {suggest(name, tasks)}"
        if (path := typed(entry, "path", str)) and "\0" not in path:
            if "://" in path and "url" not in entry and not find_files(path):
                yield f".ratings: write an address as {{url: {path}, sha256: ...}}."
            else:
                yield from path_problems("ratings", path, outputs, optional="url" in entry)
    if "group" in study and typed(study, "columns", dict).get("group") not in (
        None,
        study["group"],
    ):
        yield ".group: `columns` names another group column. Keep one."


def _entries(study: dict[str, Any]) -> list[dict[str, Any]]:
    ratings = study.get("ratings", [])
    entries = ratings if isinstance(ratings, list) else [ratings]
    return [entry if isinstance(entry, dict) else {"path": entry} for entry in entries]


def single_file_problems(key: str, path: object, outputs: list[Path]) -> Iterator[str]:
    if isinstance(path, str) and path and "\0" not in path:
        yield from path_problems(key, path, outputs)
        if (count := len(find_files(path))) > 1:
            yield f".{key}: {path} matches {count:,} files. Name one."


def path_problems(
    key: str, pattern: str, outputs: list[Path], optional: bool = False
) -> Iterator[str]:
    files, path = find_files(pattern), Path(os.path.expanduser(pattern))
    resolved = [Path(file).resolve() for file in files or [str(path)]]
    folders = {folder.resolve(): folder for folder in outputs}
    if within := [folders[p] for file in resolved for p in (file, *file.parents) if p in folders]:
        yield (
            f".{key}: {pattern} is in the output folder {within[0]}, where it could be "
            "overwritten. Move or copy it elsewhere, or change `results`."
        )
    elif files or optional:
        return
    elif "://" in pattern:
        yield f".{key}: {pattern} is an address. Download the file, and give its path."
    elif os.path.isdir(path):
        yield f".{key}: {pattern} is a folder. Name its files, as in {path / '*.csv'}."
    else:
        fault = "no file matches" if glob.has_magic(pattern) else "there is no file"
        beside = sorted(glob.glob("*", root_dir=path.parent))
        nearest = f" {suggest(path.name, beside)}" if beside else ""
        yield f".{key}: {fault} {pattern}. Relative paths start at {Path.cwd()}.{nearest}"
