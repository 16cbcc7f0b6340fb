"""Find the errors and hidden rows of an xls or ods sheet. calamine reads an error as empty."""

import os
from pathlib import Path
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

import xlrd

from mtirt.data.formats.xlsx_survey import Survey
from mtirt.data.limits import check_size

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def survey_xls(path: Path, name: str) -> Survey:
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


def survey_ods(path: Path, name: str) -> Survey:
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
