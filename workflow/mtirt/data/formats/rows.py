"""Turn the numbered rows of a text file or a workbook into a sheet."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from mtirt.data.formats.columns import no_data, text_frame
from mtirt.data.formats.exporters import SURVEYMONKEY, recognise, snake_case
from mtirt.data.formats.header import HEAD_ROWS, find_header
from mtirt.data.formats.qualtrics import is_import_row, is_question_row
from mtirt.data.formats.table import Row, Sheet, name_rows
from mtirt.data.limits import check_size
from mtirt.errors import InputError

_CELLS_A_BATCH = 1_000  # few, so that rows are freed before the garbage collector has to visit them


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
