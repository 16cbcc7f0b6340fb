"""Find what calamine does not tell about a sheet of an xlsx file.

It reads errors and uncalculated formulas as empty cells, drops the zeros of an id shown as 007,
and allocates the whole rectangle around the cells. openpyxl tells all this, but is many times
slower, so the sheet's XML is searched for these few cases.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from openpyxl.utils.cell import column_index_from_string

from mtirt.data import limits
from mtirt.errors import InputError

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


@dataclass
class Survey:
    errors: dict[Place, str] = field(default_factory=dict)
    formulas: dict[Place, str] = field(default_factory=dict)  # those without a result
    padded: dict[Place, str] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)


def survey_sheet(path: Path, name: str) -> Survey:
    survey = Survey()
    rows = columns = 0
    with ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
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


def _member(archive: ZipFile, book: ElementTree.Element, name: str) -> str:
    sheet = {entry.get("name"): entry for entry in book.findall("{*}sheets/{*}sheet")}[name]
    keys = [value for key, value in sheet.items() if key.endswith("}id")]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.attrib["Target"] for link in links}[keys[0]].lstrip("/")
    return target if target.startswith("xl/") else f"xl/{target}"


def _padded_styles(archive: ZipFile) -> dict[bytes, int]:
    """Map each style that shows leading zeros to its number of digits."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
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
