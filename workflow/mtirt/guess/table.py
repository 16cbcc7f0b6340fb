"""Files with the same columns, stacked into one table."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.data.sheet import Sheet, SheetOptions, read_sheet
from mtirt.errors import InputError
from mtirt.guess.answers_seen import AnswersSeen, number, see_answers
from mtirt.text import fold

_SUFFIXES = {
    *(".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".sav", ".zsav", ".dta", ".parquet"),
    *(".rds", ".rdata", ".rda", ".json", ".jsonl", ".ndjson"),
}


@dataclass
class Table:
    files: list[Path]
    cells: pd.DataFrame  # the index is the number of the file
    sheet: Sheet  # the first file's, for its labels and questions
    _seen: dict[str, AnswersSeen] = field(default_factory=dict)

    @property
    def headers(self) -> list[str]:
        return list(self.cells.columns)

    def seen(self, header: str) -> AnswersSeen:
        if header not in self._seen:
            self._seen[header] = self.see(self.cells[header], [header])
        return self._seen[header]

    def numbers(self, header: str) -> np.ndarray:
        """Return each row's answer, or NaN where it has none or a word."""
        codes, texts = self.cells[header].factorize()
        answers = self.seen(header).numbers
        return np.array([n if (n := number(t)) in answers else None for t in texts], float)[codes]

    def see(self, cells: pd.Series, headers: Sequence[str]) -> AnswersSeen:
        codes = self.sheet.exporter.missing if self.sheet.exporter else ()
        return see_answers(cells, self._declared(headers), self.labels(headers), codes)

    def labels(self, headers: Sequence[str]) -> dict[str, str]:
        declared = self._declared(headers)
        return {
            code: label
            for header in headers
            for code, label in self.sheet.value_labels.get(header, {}).items()
            if code not in declared
        }

    def _declared(self, headers: Sequence[str]) -> set[str]:
        return {code for name in headers for code in self.sheet.declared_missing.get(name, ())}

    def by_file(self) -> list["Table"]:
        return [
            Table([file], self.cells[self.cells.index == position], self.sheet)
            for position, file in enumerate(self.files)
        ]

    def paths(self) -> list[str]:
        """Return one glob if it matches these files and no others, and else their paths."""
        names = [str(file) for file in self.files]
        if len(names) > 1:
            start = glob.escape(os.path.commonprefix(names).rstrip("0123456789"))  # noqa: RUF071
            pattern = f"{start}*{self.files[0].suffix}"
            if sorted(_matches(pattern)) == sorted(self.files):
                return [pattern]
        return names


def read_tables(arguments: Sequence[str], options: SheetOptions) -> list[Table]:
    files = {file.resolve(): file for argument in arguments for file in _files(argument)}
    kinds: list[list[tuple[Path, Sheet]]] = []
    for file in files.values():
        sheet = read_sheet(file, options)
        for kind in kinds:
            if _alike(kind[0][1], sheet):
                kind.append((file, sheet))
                break
        else:
            kinds.append([(file, sheet)])
    return [_stack(kind) for kind in kinds]


def _files(argument: str) -> list[Path]:
    path = Path(argument).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        found = [file for file in sorted(path.iterdir()) if file.suffix.lower() in _SUFFIXES]
    else:
        found = sorted(_matches(str(path)))
    # Office and macOS leave lock files and shadows beside the data.
    if found := [file for file in found if file.is_file() and file.name[0] not in ".~"]:
        return found
    raise InputError(
        f"{argument}: there is no data file here. Relative paths start at {Path.cwd()}."
    )


def _matches(pattern: str) -> Iterator[Path]:
    return map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207 (it may be absolute)


def _alike(first: Sheet, second: Sheet) -> bool:
    ours, theirs = (set(map(fold, sheet.cells.columns)) for sheet in (first, second))
    return len(ours & theirs) >= 0.8 * len(ours | theirs)


def _stack(kind: list[tuple[Path, Sheet]]) -> Table:
    spellings: dict[str, str] = {}
    frames = []
    for position, (_, sheet) in enumerate(kind):
        names = [spellings.setdefault(fold(name), name) for name in sheet.cells.columns]
        frame = sheet.cells.set_axis(_told_apart(names), axis="columns")
        frame = frame.loc[~sheet.non_responses(), [bool(name.strip()) for name in names]]
        frames.append(frame.set_axis([position] * len(frame)))
    return Table([file for file, _ in kind], pd.concat(frames).fillna(""), kind[0][1])


def _told_apart(headers: list[str]) -> list[str]:
    """Number the columns that share a header, as a config names them."""
    names = pd.Series(headers)
    numbers = names.groupby(names).cumcount() + 1
    return list(
        names.mask(names.duplicated(keep=False), names.str.strip() + " #" + numbers.astype(str))
    )
