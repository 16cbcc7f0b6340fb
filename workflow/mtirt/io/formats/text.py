"""Read CSV, TSV and other delimited text."""

import codecs
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from charset_normalizer import from_bytes

from mtirt.core.errors import InputError
from mtirt.io import limits
from mtirt.io.formats.frames import read_json
from mtirt.io.formats.kind import not_a_table
from mtirt.io.formats.rows import HEAD_ROWS, best_match, filled_rows, tabulate
from mtirt.io.sheet import Row, Sheet, SheetOptions

_SAMPLE = 1 << 20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]*', re.IGNORECASE)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"\]]|\[[\d\s,.]*\]\s*$)')
_DOCUMENTS = {
    "an HTML or XML page": re.compile(r"\s*<(!doctype|!--|\?xml|html|head|body|table|svg)", re.I),
    "a Git LFS pointer (run `git lfs pull`)": re.compile(r"version \S+git-lfs"),
}
_NAMED = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Given a free choice, charset-normalizer misread 23 of 34 small Windows-1252 files, and 9 of 56
# in UTF-8. So it is asked only about a file that is not UTF-8, and only to choose among these.
_FOUND_UNMARKED = {"cp1252": "Windows-1252", "utf_16_le": "UTF-16", "utf_16_be": "UTF-16"}
# Nearly any bytes decode as Windows-1252. Other scripts, and UTF-8, then turn into these.
_NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0]{4}|[\ufffdƒ‚ˆ‰†‡˜¤¦¨¯¸]|[ÂÃ][\xa0-\xbf]|â€|\x1b\$B")
_ACCENTED = re.compile(r"[\w .'-]{0,20}[^\x00-\x7f][^,;|\t\r\n\"]{0,30}")


def read_text(path: Path, options: SheetOptions, expected: Collection[str]) -> Sheet:
    notes: list[str] = []
    encoding = _choose_encoding(path, options.encoding, notes)
    try:
        # JSON is often one line, so it comes before the limit on lines.
        if _JSON.match(next(_text_blocks(path, encoding), "").removeprefix("\ufeff")):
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
            separator = _given_separator(path, given)
        else:
            below_titles = lines[max(0, (options.header_row or 1) - 1) :]
            separator = _find_separator(path, below_titles, expected, notes)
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
    for block in _text_blocks(path, encoding):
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
    return sum(block.count(separator) for block in _text_blocks(path, encoding))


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


def _given_separator(path: Path, given: str) -> str:
    separator = _NAMED.get(given.casefold(), given)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(
            f'{path}: `separator` is {given!r}. Give one character, such as ";", or `tab`.'
        )
    return separator


def _find_separator(
    path: Path, lines: Sequence[str], expected: Collection[str], notes: list[str]
) -> str:
    """Take the one that gives most rows the same width. csv.Sniffer trips on titles and on 3,0."""
    scores = {separator: _score(lines, separator, expected) for separator in ",;\t|"}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[best][1] and scores[best] == scores[second]:
        raise InputError(
            f"{path}: both {best!r} and {second!r} could separate the columns. "
            "Say which with `separator:`."
        )
    if scores[best][1] and scores[best][:2] == scores[second][:2]:
        notes.append(f"columns were split at {best!r}; `separator:` can choose {second!r} instead")
    return best


def is_space_separated(lines: Sequence[str]) -> bool:
    try:
        rows = islice(csv.reader(lines, delimiter=" ", strict=True), HEAD_ROWS)
        widths = {len(cells) for cells in rows if cells}
    except csv.Error:
        return False
    return min(widths, default=0) > 1 and max(widths) - min(widths) <= 1  # R adds row names


def _score(lines: Sequence[str], separator: str, expected: Collection[str]) -> tuple[int, int, int]:
    head = list(islice(filled_rows(enumerate(csv.reader(lines, delimiter=separator))), HEAD_ROWS))
    widths = Counter(len(cells) for _, cells in head if len(cells) > 1)
    rows, width = max(((rows, width) for width, rows in widths.items()), default=(0, 0))
    # One match says little: a pattern matches a header that is split in the wrong places too.
    return max(1, best_match(head, expected)), rows, width


def _choose_encoding(path: Path, chosen: str | None, notes: list[str]) -> str:
    """Go by a byte order mark, then by the user, then by the bytes. Note all but UTF-8."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE)
    marked = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
    name = None if chosen is None else _codec(path, chosen)
    if marked:
        if name and not name.startswith(marked):
            notes.append(f"the file is marked as {marked}, so `encoding: {chosen}` was not used")
        elif not name and marked != "utf-8":
            notes.append(f"read as {marked.upper()}, as the file is marked")
        return marked
    if name and name != "utf-16":  # which leaves the order of the bytes open
        return name
    if not name and _is_utf8(path, start):
        return "utf-8"
    allowed = [each for each in _FOUND_UNMARKED if not name or each != "cp1252"]
    # The default threshold refuses a file with an accent in every row.
    readings = from_bytes(start, cp_isolation=allowed, threshold=100)
    found = next((each for each in readings if re.search(r"[\r\n]", str(each))), None)
    if found is None:
        raise _unknown_encoding(path)
    if not name:
        doubt = _western_sample(path) if found.encoding == "cp1252" else ""
        notes.append(f"not UTF-8, so read as {_FOUND_UNMARKED[found.encoding]}{doubt}")
    return found.encoding


def _text_blocks(path: Path, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Yield the text in pieces, with every line end as a line feed."""
    with path.open(encoding=encoding, errors=errors) as file:
        while block := file.read(_SAMPLE):
            yield block


def _codec(path: Path, encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"{path}: `encoding: {encoding}` is not a known encoding. "
            "Common ones are utf-8, utf-16, cp1252, shift_jis and gb18030."
        ) from None
    name = codecs.lookup(encoding).name
    # What Windows calls Shift-JIS has more characters, such as ①.
    return "cp932" if name == "shift_jis" else name


def _is_utf8(path: Path, start: bytes) -> bool:
    # UTF-16, with its many zeros, and ISO-2022-JP can be valid UTF-8 too.
    if start.count(0) > max(2, len(start) / 50) or b"\x1b$B" in start:
        return False
    try:
        deque(_text_blocks(path, "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True


def _western_sample(path: Path) -> str:
    sample = ""
    for block in _text_blocks(path, "cp1252", errors="replace"):
        if _NOT_WESTERN.search(block):
            raise _unknown_encoding(path)
        if not sample and not block.isascii() and (found := _ACCENTED.search(block)):
            sample = found[0]
    return f"; if {sample!r} looks wrong, give the file's `encoding:`, such as shift_jis or cp1250"


def _unknown_encoding(path: Path) -> InputError:
    return InputError(
        f"{path}: this is binary data, or text that is not UTF-8, UTF-16 or Windows-1252. "
        "Give its `encoding:`, such as `encoding: shift_jis`, or save it as 'CSV UTF-8'."
    )
