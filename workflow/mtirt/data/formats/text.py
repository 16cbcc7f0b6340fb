"""Read CSV, TSV and other delimited text."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from mtirt.data import limits
from mtirt.data.formats.encoding import choose_encoding, text_blocks
from mtirt.data.formats.frames import read_json
from mtirt.data.formats.header import HEAD_ROWS
from mtirt.data.formats.kind import not_a_table
from mtirt.data.formats.rows import tabulate
from mtirt.data.formats.separator import find_separator, given_separator, is_space_separated
from mtirt.data.formats.table import Row, Sheet, SheetOptions
from mtirt.errors import InputError

_SAMPLE = 1 << 20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]*', re.IGNORECASE)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"\]]|\[[\d\s,.]*\]\s*$)')
_DOCUMENTS = {
    "an HTML or XML page": re.compile(r"\s*<(!doctype|!--|\?xml|html|head|body|table|svg)", re.I),
    "a Git LFS pointer (run `git lfs pull`)": re.compile(r"version \S+git-lfs"),
}


def read_text(path: Path, options: SheetOptions, expected: Collection[str]) -> Sheet:
    notes: list[str] = []
    encoding = choose_encoding(path, options.encoding, notes)
    try:
        # JSON is often one line, so it comes before the limit on lines.
        if _JSON.match(next(text_blocks(path, encoding), "").removeprefix("\ufeff")):
            return read_json(path, path.read_text(encoding).removeprefix("\ufeff"))
        _check_text(path, encoding)
    except UnicodeError:
        raise InputError(
            f"{path}: this is not valid {encoding} text. Give the right `encoding:`, "
            "or save it as 'CSV UTF-8'."
        ) from None
    csv.field_size_limit(max(csv.field_size_limit(), limits.MOST_LINE_LENGTH + 2 * _SAMPLE))
    with path.open(encoding=encoding, newline="") as file:
        if file.read(1) != "\ufeff":
            file.seek(0)
        lines = list(_first_lines(iter(file.readline, "")))
        for what, start in _DOCUMENTS.items():
            if start.match("".join(lines)):
                raise not_a_table(path, what)
        hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
        if hint:
            del lines[0]  # a spreadsheet does not show or count it
        if given := options.separator or (hint and hint[1]):
            separator = given_separator(path, given)
        else:
            below_titles = lines[max(0, (options.header_row or 1) - 1) :]
            separator = find_separator(path, below_titles, expected, notes)
        limits.check_size(path, cells=_count(path, encoding, separator))
        rows = _numbered_rows(path, _without_end_mark(chain(lines, file)), separator, lines)
        return tabulate(path, rows, options.header_row, expected, notes)


def _first_lines(lines: Iterable[str]) -> Iterator[str]:
    size = 0
    for line in lines:
        yield line
        if (size := size + len(line)) > _SAMPLE:
            return


def _without_end_mark(lines: Iterator[str]) -> Iterator[str]:
    """DOS programs end a file with Ctrl-Z."""
    last = next(lines, "")
    for line in lines:
        yield last
        last = line
    yield last.rstrip("\x1a\r\n")


def _check_text(path: Path, encoding: str) -> None:
    """Pass over the file in blocks, to refuse it before any of it is kept in memory."""
    lines = length = 0
    for block in text_blocks(path, encoding):
        if (at := block.find("\0")) >= 0:
            line = lines + block.count("\n", 0, at) + 1
            raise InputError(
                f"{path}, line {line}: there is a NUL byte, so the file is damaged or not a "
                "table. Export it again or, if it is UTF-16, give `encoding: utf-16`."
            )
        length += len(block.partition("\n")[0])
        if length > limits.MOST_LINE_LENGTH:
            raise InputError(
                f"{path}, line {lines + 1}: longer than the limit of "
                f"{limits.MOST_LINE_LENGTH:,} characters. Is this a table with one row a line?"
            )
        if "\n" in block:
            lines += block.count("\n")
            length = len(block.rpartition("\n")[2])
    limits.check_size(path, rows=lines)


def _count(path: Path, encoding: str, separator: str) -> int:
    return sum(block.count(separator) for block in text_blocks(path, encoding))


def _numbered_rows(
    path: Path, lines: Iterable[str], separator: str, sample: Sequence[str]
) -> Iterator[Row]:
    # Not pandas.read_csv: it pads short rows and renames repeated headers without a word.
    # Where a space follows every separator, it is no part of the ids.
    padded = separator != " " and not re.search(rf"{re.escape(separator)}\S", "".join(sample))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            yield number, cells
    except csv.Error as error:
        if separator != " " and number < HEAD_ROWS and is_space_separated(sample):
            raise InputError(
                f"{path}: the columns seem to be separated by spaces. Give `separator: space`, "
                "or save it with commas between the columns."
            ) from None
        raise InputError(
            f"{path}, row {number + 1}: not valid CSV ({error}). "
            "Look for a stray or unclosed quotation mark."
        ) from None
