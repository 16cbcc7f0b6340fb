"""Read one sheet of an xlsx, xls or ods workbook.

calamine reads the values. But it takes errors and uncalculated formulas for empty cells, drops the
zeros of an id shown as 007, and allocates the whole rectangle around the cells. So the sheet's XML
is first searched for these few cases. openpyxl cannot do that job: in read-only mode it knows no
hidden rows, and gives a cell's formula or its result but not both. One pass of it over 300,000
cells took 1.9 s, where all that this module does took 0.5 s.
"""

import html
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring, iterparse
from zipfile import BadZipFile, ZipFile

import xlrd
from openpyxl.utils.cell import column_index_from_string, get_column_letter
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from mtirt.core.errors import InputError
from mtirt.core.text import counted, list_some, suggest
from mtirt.io import limits
from mtirt.io.formats.kind import Kind
from mtirt.io.formats.rows import HEAD_ROWS, best_match, filled_rows, tabulate
from mtirt.io.limits import check_size
from mtirt.io.sheet import Row, Sheet, SheetOptions, cell_text, name_rows

_DAMAGE = (CalamineError, BadZipFile, ParseError, zlib.error, LookupError, ValueError, EOFError)
Place = tuple[int, int]  # row and column, from 1
_BLOCK = 1 << 22
_FILLED_COLUMN = re.compile(rb""" r=["']([A-Z]{1,3})\d+["'][^>/]*>""")
_FILLED_ROW = re.compile(rb""" r=["'][A-Z]{1,3}(\d+)["'][^>/]*>""")
_CELL = re.compile(rb"<(?:\w+:)?c( [^>/]*)>(.*?)</(?:\w+:)?c>", re.DOTALL)
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
_PLACE = re.compile(rb"([A-Z]{1,3})(\d+)")
_VALUE = re.compile(rb"<(?:\w+:)?v(?: [^>]*)?>([^<]+)")
_FORMULA = re.compile(rb"<(?:\w+:)?f(?:[ /][^>]*)?>([^<]*)")
_FORMULA_SIGNS = (b"<f", b":f>", b":f ")
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row(?=[^>]* hidden=["'](?:1|true))[^>]*? r=["'](\d+)""")
_ZERO_PADDED = re.compile(r"(?:#*)(00+)(?:;.*)?")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Survey:
    errors: dict[Place, str] = field(default_factory=dict)
    formulas: dict[Place, str] = field(default_factory=dict)  # those without a result
    padded: dict[Place, str] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)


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


def _survey_ods(path: Path, name: str) -> Survey:
    survey, number, current = Survey(), 1, None
    with ZipFile(path) as archive, archive.open("content.xml") as content:
        for event, element in iterparse(content, events=("start", "end")):
            if (event, element.tag) == ("start", f"{_TABLE}table"):
                current = element.get(f"{_TABLE}name")
            elif (event, element.tag) == ("end", f"{_TABLE}table-row"):
                if current == name:
                    count = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                    _note_row(path, element, range(number, number + count), survey)
                    number += count
                element.clear()
    return survey


def _survey_xlsx(path: Path, name: str) -> Survey:
    survey = Survey()
    rows = columns = 0
    with ZipFile(path) as archive:
        book = fromstring(archive.read("xl/workbook.xml"))
        # Programs that cannot calculate store 0, and ask Excel to do it on opening.
        stale = any(
            entry.get("fullCalcOnLoad") in ("1", "true") for entry in book.findall("{*}calcPr")
        )
        digits = _padded_styles(archive)
        signs = [b'"e"', b"'e'", *_FORMULA_SIGNS, *(b's="%s"' % style for style in digits)]
        for block in _whole_rows(path, archive, _member(archive, book, name)):
            letters = {found.decode() for found in set(_FILLED_COLUMN.findall(block))}
            columns = max([columns, *map(column_index_from_string, letters)])
            last = _FILLED_ROW.findall(block[-2000:]) or _FILLED_ROW.findall(block)  # rows ascend
            rows = max([rows, *map(int, last)])
            if rows * columns > limits.MOST_WORKBOOK_CELLS:
                raise InputError(
                    f"{path}, sheet {name!r}: {rows:,} rows by {columns:,} columns are more than "
                    f"the limit of {limits.MOST_WORKBOOK_CELLS:,} cells. Delete any stray cell far "
                    "from the table, or save the sheet as CSV."
                )
            if b" hidden=" in block:
                survey.hidden_rows.update(map(int, _HIDDEN_ROW.findall(block)))
            if any(sign in block for sign in signs):
                _note_cells(block, digits, stale, survey)
    return survey


def _survey_xls(path: Path, name: str) -> Survey:
    with Path(os.devnull).open("w") as log:
        try:
            book = xlrd.open_workbook(path, formatting_info=True, on_demand=True, logfile=log)
            sheet = book.sheet_by_name(name)
        except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
            raise ValueError(error) from None
    with book:
        errors = {
            (row + 1, column + 1): xlrd.error_text_from_code.get(cell.value, "#ERROR")
            for row, cells in enumerate(sheet.get_rows())
            for column, cell in enumerate(cells)
            if cell.ctype == xlrd.XL_CELL_ERROR
        }
        hidden = {row + 1 for row, about in sheet.rowinfo_map.items() if about.hidden}
    return Survey(errors=errors, hidden_rows=hidden)


_SURVEYS = {"xlsx": _survey_xlsx, "xls": _survey_xls, "ods": _survey_ods}


def _member(archive: ZipFile, book: Element, name: str) -> str:
    sheet = {entry.get("name"): entry for entry in book.findall("{*}sheets/{*}sheet")}[name]
    keys = [value for key, value in sheet.items() if key.endswith("}id")]
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.attrib["Target"] for link in links}[keys[0]].lstrip("/")
    return target if target.startswith("xl/") else f"xl/{target}"


def _padded_styles(archive: ZipFile) -> dict[bytes, int]:
    """Map each style that shows leading zeros to its number of digits."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    digits = {
        entry.get("numFmtId"): len(found[1])
        for entry in styles.findall("{*}numFmts/{*}numFmt")
        if (found := _ZERO_PADDED.fullmatch(entry.get("formatCode", "")))
    }
    return {
        b"%d" % at: digits[style.get("numFmtId")]
        for at, style in enumerate(styles.findall("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in digits
    }


def _whole_rows(path: Path, archive: ZipFile, member: str) -> Iterator[bytes]:
    rest = b""
    with archive.open(member) as file:
        while block := file.read(_BLOCK):
            rows, end, rest = (rest + block).rpartition(b"row>")
            if len(rest) > limits.MOST_LINE_LENGTH and b"sheetData>" not in rest[:100]:
                raise InputError(f"{path}: a row is longer than the limit. Save the sheet as CSV.")
            yield rows + end
            if b"sheetData>" in rest[:100]:
                return
    yield rest


def _note_cells(block: bytes, digits: dict[bytes, int], stale: bool, survey: Survey) -> None:
    for tag, content in _CELL.findall(block):
        attributes = dict(_ATTRIBUTE.findall(tag))
        kind, style = attributes.get(b"t", b"n"), attributes.get(b"s", b"0")
        formula = _FORMULA.search(content)
        if not (formula or kind == b"e" or style in digits):
            continue
        if not (reference := _PLACE.fullmatch(attributes.get(b"r", b""))):
            raise ValueError("a formula or a formatted cell has no address")
        place = int(reference[2]), column_index_from_string(reference[1].decode())
        value = found[1].decode() if (found := _VALUE.search(content)) else ""
        if kind == b"e":
            survey.errors[place] = value or "#ERROR"
        elif formula and _has_no_result(kind, value, content, stale):
            survey.formulas[place] = "=" + html.unescape(formula[1].decode())
        elif kind == b"n" and style in digits and value.removesuffix(".0").isdigit():
            survey.padded[place] = value.removesuffix(".0").zfill(digits[style])


def _has_no_result(kind: bytes, value: str, content: bytes, stale: bool) -> bool:
    if kind == b"str":  # its result may be the empty text
        return not re.search(rb"<(?:\w+:)?v[ />]", content)
    return kind == b"n" and (not value or (stale and value == "0"))


def _note_row(path: Path, row: Element, numbers: range, survey: Survey) -> None:
    if row.get(f"{_TABLE}visibility", "visible") != "visible" and "".join(row.itertext()).strip():
        check_size(path, rows=numbers.stop)
        survey.hidden_rows.update(numbers)
    column = 1
    for cell in row:
        count = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        text = "".join(cell.itertext()).strip()
        kinds = {value for key, value in cell.items() if key.endswith("}value-type")}
        # LibreOffice marks an error. Other programs give a formula's error as its text alone.
        is_formula = cell.get(f"{_TABLE}formula") is not None
        if "error" in kinds or (is_formula and text.startswith(("#", "Err:"))):
            check_size(path, rows=numbers.stop, columns=column + count)
            places = ((number, at) for number in numbers for at in range(column, column + count))
            survey.errors |= dict.fromkeys(places, text or "#ERROR")
        column += count
