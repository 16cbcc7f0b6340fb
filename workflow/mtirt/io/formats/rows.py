"""Turn the numbered rows of a text file or a workbook into a sheet, and find its header."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import translate
from functools import lru_cache
from itertools import chain, islice, repeat
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd
import pyarrow as pa

from mtirt.core.errors import InputError
from mtirt.io.exporters import SURVEYMONKEY, is_import_row, is_question_row, recognise, snake_case
from mtirt.io.limits import check_size
from mtirt.io.sheet import Row, Sheet, name_rows, no_data, text_frame

_CELLS_A_BATCH = 1_000  # few, so that rows are freed before the garbage collector has to visit them
HEAD_ROWS = 50
_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if "".join(row[1]).strip())


def tabulate(
    source: Path | str,
    rows: Iterable[Row],
    header_row: int | None,
    expected: Collection[str],
    notes: list[str],
) -> Sheet:
    rows = filled_rows(rows)
    header, rows = _take_header(source, rows, header_row, expected, notes)
    check_size(source, columns=len(header))
    header, rows = _with_second_header(header, rows, notes)
    questions, rows = _take_questions(header, rows, notes)
    numbers, columns = _collect(source, header, rows, notes)

    cells = text_frame(header, columns, numbers)
    unnamed = [at for at, name in enumerate(header) if not name.strip()]
    empty = {at for at in unnamed if not cells.iloc[:, at].str.strip().ne("").any()}
    if used := [str(at + 1) for at in unnamed if at not in empty]:
        notes.append(f"there is data but no header in column {', '.join(used[:10])}")
    if empty:
        cells = cells.iloc[:, [at for at in range(len(header)) if at not in empty]]
    if cells.shape[1] == 1:
        raise InputError(
            f"{source}: the header {cells.columns[0][:60]!r} is a single column, so this is not a "
            "table. Save it with commas between the columns, or give its `separator:`."
        )
    return Sheet(cells, questions=questions, notes=notes)


def _take_header(
    source: Path | str,
    rows: Iterator[Row],
    header_row: int | None,
    expected: Collection[str],
    notes: list[str],
) -> tuple[list[str], Iterator[Row]]:
    if header_row is not None:
        number, header = next((row for row in rows if row[0] >= header_row), (None, []))
        if number != header_row:
            raise InputError(
                f"{source}, row {header_row}: `header_row` names this row, but it is empty. "
                "Count the rows from 1, as a spreadsheet does."
            )
        return header, rows
    head = []
    for row in islice(rows, HEAD_ROWS):
        check_size(source, columns=len(row[1]))
        head.append(row)
    if not head:
        raise InputError(f"{source}: the file is empty. It needs a header and rows of answers.")
    at = find_header(head, expected)
    if at:
        notes.append(
            f"row {head[at][0]} was taken as the header, and "
            f"{name_rows(number for number, _ in head[:at])} above it skipped; "
            "`header_row:` chooses another"
        )
    return head[at][1], chain(head[at + 1 :], rows)


def _with_second_header(
    header: list[str], rows: Iterator[Row], notes: list[str]
) -> tuple[list[str], Iterator[Row]]:
    """SurveyMonkey puts a grid's question above its first column, and its statements below."""
    below = next(rows, None)
    if below is None or recognise(header) is not SURVEYMONKEY or below[1][0].strip():
        return header, chain([below] if below else [], rows)
    notes.append(f"a SurveyMonkey export: row {below[0]} read as part of the header")
    questions = pd.Series([name if name.strip() else None for name in header]).ffill()
    return [
        question if part.strip() in ("", "Response") else f"{question} [{part}]"
        for question, part in zip(questions, chain(below[1], repeat("")), strict=False)
    ], rows


def _take_questions(
    header: list[str], rows: Iterator[Row], notes: list[str]
) -> tuple[dict[str, str], Iterator[Row]]:
    top = list(islice(rows, 2))
    if len(top) == 2 and is_import_row(top[1][1]):
        extra = 2
    else:
        extra = int(bool(top) and (is_import_row(top[0][1]) or is_question_row(header, top[0][1])))
    questions = {}
    if extra:
        skipped = name_rows(number for number, _ in top[:extra])
        notes.append(f"a Qualtrics export: {skipped} read as part of the header")
        if not is_import_row(top[0][1]):
            questions = {name: text for name, text in zip(header, top[0][1], strict=False) if text}
    return questions, chain(top[extra:], rows)


def _collect(
    source: Path | str, header: list[str], rows: Iterator[Row], notes: list[str]
) -> tuple[pd.Index, list[pa.ChunkedArray]]:
    """Move the cells into Arrow batch by batch: Python strings take ten times the memory."""
    width = len(header)
    named = max(at for at, name in enumerate(header, start=1) if name.strip())
    exporter = recognise(header)
    omitted = exporter.omitted if exporter else ()
    short = named - len(omitted) * (
        tuple(map(snake_case, header[named - len(omitted) : named])) == omitted
    )
    numbers: list[np.ndarray] = []
    batches: list[pa.Array] = []
    ragged: list[int] = []
    overlong: list[int] = []
    lone = ""
    count = 0
    while batch := list(islice(rows, max(1, _CELLS_A_BATCH // width))):
        count += len(batch)
        check_size(source, rows=count, columns=width)
        flat: list[str] = []
        for number, cells in batch:
            if len(cells) == width:
                flat += cells
            elif len(cells) == short:
                flat += cells + [""] * (width - short)
            elif len(cells) < named or "".join(cells[named:]).strip():
                # A short row is refused too: nothing tells which of its cells is missing.
                ragged.append(number)
                if len(cells) == 1 and not lone:
                    lone = f"Row {number} holds only {cells[0][:60]!r}: delete it if it is a note. "
            else:
                flat += cells[:named] + [""] * (width - named)
                if len(cells) > width:
                    overlong.append(number)
        if not ragged:
            numbers.append(np.array([number for number, _ in batch]))
            batches.append(pa.array(flat, pa.large_string()))
    if ragged:
        raise InputError(
            f"{source}, {name_rows(ragged)}: not the {named} cells that the header has. {lone}"
            "Add the missing separators, and put text that holds one (such as 3,0) in quotes. "
            "If the header or the separator was mistaken, give `header_row:` or `separator:`."
        )
    if not count:
        raise no_data(source)
    if 0 < len(overlong) < count:
        notes.append(
            f"{name_rows(overlong)}: more separators than in the header. The cells beyond it are "
            "empty and were ignored; check that no answer has moved to the right"
        )
    cells_by_row = pa.concat_arrays(batches)
    batches.clear()
    starts = np.arange(count) * width
    columns = [cells_by_row.take(starts + at) for at in range(width)]
    return pd.Index(np.concatenate(numbers)), columns


def matches(cells: Sequence[str], expected: Collection[str]) -> int:
    """Count the expected names and patterns that one row holds."""
    names = {_fold(cell) for cell in cells} - {""}
    wanted, patterns = _compile(tuple(expected))
    matched = {text for text, pattern in patterns.items() if any(map(pattern.match, names))}
    return len(matched | (names & wanted))


def best_match(head: Sequence[Row], expected: Collection[str]) -> int:
    return max((matches(cells, expected) for _, cells in head if _filled(cells) > 1), default=0)


def find_header(head: Sequence[Row], expected: Collection[str]) -> int:
    """Return a position in `head`: that of the first full row, unless another matches better."""
    filled = [_filled(cells) for _, cells in head]
    usual = median_high([count for count in filled if count > 1] or [0])
    full = [at for at, count in enumerate(filled) if count > max(1, usual / 2)]
    if not full:
        return 0
    # SurveyMonkey's first row is mostly empty.
    first = 0 if recognise(head[0][1]) is SURVEYMONKEY else full[0]
    below = [cells for _, cells in head[first + 1 : first + 3]]
    # Qualtrics' question texts may match better than the names above them.
    if any(map(is_import_row, below)) or (below and is_question_row(head[first][1], below[0])):
        return first
    wanted = _compile(tuple(expected))[0]
    others = [
        at for at, count in enumerate(filled) if count > 1 and _could_head(head[at][1], wanted)
    ]
    return max([first, *others], key=lambda at: matches(head[at][1], expected))


def _could_head(cells: Sequence[str], wanted: set[str]) -> bool:
    """A row of answers may match a pattern by chance, but it repeats itself or holds numbers."""
    names = [cell for cell in cells if cell.strip()]
    words = {name for name in names if not _NUMBER.fullmatch(name)}
    if wanted.intersection(map(_fold, words)):  # beside person, the numbers may be items
        words |= {name for name in names if _fold(name) in wanted}
    return len(words) > 0.75 * len(names)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _fold(name: str) -> str:
    return " ".join(name.split()).casefold()


@lru_cache(maxsize=8)
def _compile(expected: tuple[str, ...]) -> tuple[set[str], dict[str, re.Pattern[str]]]:
    names = set(map(_fold, expected))
    globs = [name for name in names if any(sign in name for sign in "*?[{")]
    return names, {name: re.compile(translate(name.replace("{item}", "?*"))) for name in globs}
