"""Gather a study's score tables in one workbook, behind a sheet that says how to read them.

openpyxl and XlsxWriter spend most of their time on each cell's object. Here a cell is a cached
string, which matters for the millions of cells of a large study.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count, islice
from operator import call
from pathlib import Path
from typing import IO
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

SHEETS = {
    "persons": "One row a person: each scale's estimate, which is the score to use, and style",
    "item_means": "One row an item: estimate is the score to use, with its 95% interval",
    "scale_scores": "Each person's scores again, one row a scale, with every version's interval",
    "validity": "How well each version of the scores agrees with other raters, or the criterion",
    "corrected": "Each rating, corrected. Average the column keyed: it has reversed items turned",
    "plausible": "Plausible data sets: analyse each one, and pool the results by Rubin's rules",
    "scale_correlations": "Correlations between scale scores, with 95% intervals over persons",
    "norm_correlations": "Correlations between the stimuli's norms in two tasks. Report latent",
    "correction_summary": "How far the ratings moved. A higher ICC is no proof of a better "
    "correction",
    "group_contrasts": "Each group less the reference group. Items are assumed to work alike in "
    "all groups. In a model with gamma_scale, contrasts depend on the centring",
}
MAX_ROWS = 1_048_576
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# What XML cannot hold or would change, and text that looks like the escape for it.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Style 1 is the Text format, so that an id stays text when its cell is edited. Style 2 is bold.
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><fonts count="2">'
    '<font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>'
    '<cellXfs count="3"><xf xfId="0"/><xf xfId="0" numFmtId="49" applyNumberFormat="1"/>'
    '<xf xfId="0" fontId="1" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)


@dataclass(frozen=True)
class Sheet:
    """`cells` has one of `text_cell`, `number_cell` and `flag_cell` for each column."""

    name: str
    header: list[str]
    cells: list[Callable[[str], str]]
    rows: Iterable[list[str]]


@lru_cache(maxsize=16_384)
def text_cell(value: str, style: int = 1) -> str:
    if not value:
        return "<c/>"
    safe = escape(_TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
    style *= len(value) < 256  # Excel shows a longer text as ### in the Text format
    return f'<c t="inlineStr" s="{style}"><is><t xml:space="preserve">{safe}</t></is></c>'


def number_cell(value: str) -> str:
    if value.endswith("inf"):
        return text_cell(value)
    return f"<c><v>{value}</v></c>" if value else "<c/>"


def flag_cell(value: str) -> str:
    return f'<c t="b"><v>{value == "True":d}</v></c>' if value else "<c/>"


def write_xlsx(sheets: Iterable[Sheet], path: Path, max_rows: int = MAX_ROWS) -> None:
    """A sheet with too many rows continues on "<name> 2", and so on. No date is stored."""
    names: list[str] = []
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for sheet in sheets:
            for page, rows in enumerate(_pages(iter(sheet.rows), max_rows - 1), start=1):
                names.append(sheet.name if page == 1 else f"{sheet.name} {page}")
                with archive.open(f"xl/worksheets/sheet{len(names)}.xml", "w") as file:
                    _write_sheet(sheet, rows, file)
        for name, content in _other_parts(names).items():
            with archive.open(name, "w") as file:
                file.write(content.encode())


def _pages(rows: Iterator[list[str]], size: int) -> Iterator[Iterator[list[str]]]:
    yield islice(rows, size)
    for first in rows:
        yield chain([first], islice(rows, size - 1))


def _write_sheet(sheet: Sheet, rows: Iterator[list[str]], file: IO[bytes]) -> None:
    widths = "".join(
        f'<col min="{place}" max="{place}" width="{max(13, len(name) + 3)}" customWidth="1"/>'
        for place, name in enumerate(sheet.header, start=1)
    )
    header = "".join(text_cell(name, 2) for name in sheet.header)
    file.write(
        f'<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView>'
        f'</sheetViews><cols>{widths}</cols><sheetData><row r="1">{header}</row>'.encode()
    )
    lines = (
        f'<row r="{number}">{"".join(map(call, sheet.cells, row))}</row>'
        for number, row in zip(count(2), rows)
    )
    while batch := "".join(islice(lines, 1000)):
        file.write(batch.encode())
    file.write(b"</sheetData></worksheet>")


def _other_parts(names: list[str]) -> dict[str, str]:
    parts = [("worksheet", f"worksheets/sheet{n}.xml") for n in range(1, len(names) + 1)]
    parts.append(("styles", "styles.xml"))
    types = "".join(
        f'<Override PartName="/xl/{part}" ContentType="{_TYPE}.{kind}+xml"/>'
        for kind, part in [("sheet.main", "workbook.xml"), *parts]
    )
    sheets = "".join(
        f'<sheet name={quoteattr(name)} sheetId="{n}" r:id="rId{n}"/>'
        for n, name in enumerate(names, start=1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": _relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": _relationships(parts),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_OFFICE}">'
        f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
        "xl/styles.xml": _STYLES,
    }


def _relationships(parts: list[tuple[str, str]]) -> str:
    links = "".join(
        f'<Relationship Id="rId{n}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(parts, start=1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{links}</Relationships>'
