"""Read a file into cells of text, without interpreting any."""

import csv
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from mtirt.errors import InputError
from mtirt.spelling import list_some


def read_sheet(path: Path) -> pd.DataFrame:
    """Return the cells under their headers. The index numbers rows as a spreadsheet does."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return _tabulate(path, _numbered_rows(path, file))
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check `ratings`.") from None


def _numbered_rows(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    # Not pandas.read_csv: it pads short rows and renames repeated headers without a word.
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, strict=True), start=1):
            if "".join(cells).strip():
                yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: not valid CSV ({error}). Look for a stray quotation mark."
        ) from None


def _tabulate(path: Path, rows: Iterator[tuple[int, list[str]]]) -> pd.DataFrame:
    _, header = next(rows, (0, []))
    if not header:
        raise InputError(f"{path}: the file is empty. It needs a header and a row for each answer.")
    if len(header) == 1:
        raise InputError(
            f"{path}: the header {header[0][:60]!r} is a single column. "
            "Save the file with commas between the columns."
        )
    numbers, table, ragged = [], [], []
    for number, cells in rows:
        if len(cells) == len(header):
            numbers.append(number)
            table.append(tuple(map(sys.intern, cells)))  # ids repeat: keep one copy of each
        else:
            ragged.append(number)
    if ragged:
        raise InputError(
            f"{path}, {name_rows(ragged)}: not the {len(header)} cells that the header has. "
            "Add the missing commas, and put text that holds a comma in quotes."
        )
    if not table:
        raise InputError(f"{path}: there is a header but no data. Add a row for each answer.")
    return pd.DataFrame(table, index=numbers, columns=header, dtype=str)


def name_rows(numbers: Iterable[int]) -> str:
    rows = [int(number) for number in numbers]
    return f"row {rows[0]}" if len(rows) == 1 else f"rows {list_some(rows, most=5)}"
