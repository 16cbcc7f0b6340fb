"""Read one sheet of an xlsx, xls or ods workbook."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from openpyxl.utils.cell import get_column_letter
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from mtirt.data.formats.cell_text import cell_text
from mtirt.data.formats.header import HEAD_ROWS, best_match
from mtirt.data.formats.kind import Kind
from mtirt.data.formats.old_workbooks import survey_ods, survey_xls
from mtirt.data.formats.rows import filled_rows, tabulate
from mtirt.data.formats.table import Row, Sheet, SheetOptions, name_rows
from mtirt.data.formats.xlsx_survey import Place, survey_sheet
from mtirt.errors import InputError
from mtirt.spelling import counted, list_some, suggest

_DAMAGE = (CalamineError, BadZipFile, ParseError, zlib.error, LookupError, ValueError, EOFError)
_SURVEYS = {"xlsx": survey_sheet, "xls": survey_xls, "ods": survey_ods}


def read_workbook(
    path: Path, kind: Kind, options: SheetOptions, expected: Collection[str]
) -> Sheet:
    try:
        # From a stream, because calamine would go by a path's extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [
                sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
            ]
            notes: list[str] = []
            if options.sheet is not None:
                name = _named_sheet(path, names, options.sheet)
            elif len(names) == 1:
                name = names[0]
            else:
                heads = {
                    name: list(islice(filled_rows(_rows(path, kind, book, name, [])), HEAD_ROWS))
                    for name in names
                }
                name = _likely_sheet(path, heads, expected, notes)
            source = f"{path}, sheet {name!r}" if len(names) > 1 else path
            rows = _rows(path, kind, book, name, notes)
            return tabulate(source, rows, options.header_row, expected, notes)
    except _DAMAGE as error:
        raise InputError(
            f"{path}: this is not a table that can be read ({error}). It may be damaged, have a "
            "password, or be another kind of document. Save it again as xlsx or CSV."
        ) from None


def _named_sheet(path: Path, names: list[str], wanted: str | int) -> str:
    typed = str(wanted).strip().casefold()
    named = [name for name in names if name.strip().casefold() == typed]
    numbered = [name for at, name in enumerate(names, start=1) if str(at) == typed]
    if isinstance(wanted, int) and named and numbered and named != numbered:
        raise InputError(
            f"{path}: `sheet: {wanted}` could be {numbered[0]!r} by its place or {named[0]!r} by "
            "its name. Give the name, in quotes."
        )
    if not (found := named or numbered):
        raise InputError(f"{path}: there is no sheet {wanted!r}. {suggest(wanted, names)}")
    return found[0]


def _likely_sheet(
    path: Path, heads: dict[str, list[Row]], expected: Collection[str], notes: list[str]
) -> str:
    scores = {name: best_match(head, expected) for name, head in heads.items() if head}
    if not scores:
        raise InputError(f"{path}: the file is empty. It needs a header and rows of answers.")
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"{path}: several sheets hold data: {list_some(scores)}. Choose one with `sheet:`."
        )
    if others := [name for name in scores if name != best[0]]:
        notes.append(
            f"sheet {best[0]!r} was read, as it has the expected headers, and not "
            f"{list_some(others)}; `sheet:` chooses another"
        )
    return best[0]


def _rows(
    path: Path, kind: Kind, book: CalamineWorkbook, name: str, notes: list[str]
) -> Iterator[Row]:
    survey = _SURVEYS[kind](path, name)
    sheet = book.get_sheet_by_name(name)
    if sheet.start is None:
        return
    if kind != "xlsx":
        notes.append(
            f"in an {kind} file, a number shown as 007 is read as 7; for such ids, save it as xlsx"
        )
    shown: dict[int, dict[int, str]] = defaultdict(dict)
    for places, what in (
        (survey.errors, "spreadsheet errors, read as their text"),
        (survey.formulas, "formulas with no stored result; open and save the file in Excel"),
        (survey.padded, "numbers read as they are shown, with leading zeros"),
    ):
        if places:
            notes.append(f"{_name_cells(places)}: {what}")
        for (row, column), text in places.items():
            shown[row][column] = text
    continued = _merged_down(sheet, notes)

    margin = [""] * sheet.start[1]  # calamine leaves out the empty columns on the left
    above: list[str] = []
    hidden = []
    # calamine ends at the last cell that it does not take for empty.
    beyond: list[list[Any]] = [[""] * sheet.width] * (
        max(shown, default=0) - sheet.start[0] - sheet.height
    )
    for number, values in enumerate(chain(sheet.iter_rows(), beyond), start=1):
        cells = margin + [value if type(value) is str else cell_text(value) for value in values]
        if number in shown:
            for column, text in shown[number].items():
                cells += [""] * (column - len(cells))
                cells[column - 1] = text
        if number in continued:
            for at in continued[number]:
                if at < min(len(cells), len(above)):
                    cells[at] = above[at]
        above = cells
        if number in survey.hidden_rows and any(cells):
            hidden.append(number)
        yield number, cells
    if hidden:
        notes.append(
            f"{counted(len(hidden), 'row')} that the sheet hides or filters out "
            f"{'is' if len(hidden) == 1 else 'are'} read too: {name_rows(hidden)}. To leave them "
            "out, delete them or list them in `exclude`"
        )


def _merged_down(sheet: CalamineSheet, notes: list[str]) -> dict[int, list[int]]:
    """Map a row's number to the positions of those cells that continue the cell above."""
    continued = defaultdict(list)
    down, across = [], []
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left != right:
            across.append((top + 1, left + 1))
            continue
        down.append((top + 1, left + 1))
        for row in range(top + 1, min(bottom, sheet.total_height) + 1):
            continued[row + 1].append(left)
    if down:
        notes.append(f"{_name_cells(down)}: merged downwards, so the value counts for each row")
    if across:
        notes.append(f"{_name_cells(across)}: merged across; only the first cell has the value")
    return continued


def _name_cells(places: Iterable[Place]) -> str:
    names = [f"{get_column_letter(column)}{row}" for row, column in places]
    return ("cell " if len(names) == 1 else "cells ") + list_some(names, most=5)
