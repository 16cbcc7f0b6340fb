"""Gather a study's score tables in one workbook, behind a sheet that says how to read them."""

import math
import textwrap
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from mtirt.core.outputs import find
from mtirt.core.scratch import scratch_folder
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.outputs import OUTPUTS

SHEETS = (
    *("persons", "item_means", "scale_scores", "validity", "corrected", "plausible"),
    *("scale_correlations", "norm_correlations", "correction_summary", "group_contrasts"),
)
MAX_ROWS = 1_048_575  # of a sheet, below its header


def write_xlsx(
    advice: Recommendation, tables: Mapping[str, Callable[[], pd.DataFrame]], path: Path
) -> None:
    """`tables` gives each of SHEETS when it is called, so that only one is in memory.

    A table with too many rows continues on "<name> 2", and so on.
    """
    names = sorted(tables, key=SHEETS.index)
    with (
        scratch_folder() as scratch,
        Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book,
    ):
        book.set_properties({"created": datetime(1980, 1, 1)})  # the same bytes on every day
        _add_sheet(book, "about", _about(advice, names))
        for name in names:
            table = tables[name]()
            for page, start in enumerate(range(0, len(table) or 1, MAX_ROWS), start=1):
                title = name if page == 1 else f"{name} {page}"
                _add_sheet(book, title, table.iloc[start : start + MAX_ROWS])


def _add_sheet(book: Workbook, name: str, table: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    as_text = book.add_format({"num_format": "@"})  # an id stays text when its cell is edited
    for column, header in enumerate(table.columns):
        sheet.set_column(column, column, max(13, len(header) + 3))
        _write_text(sheet, 0, column, header, bold)
    for row, values in enumerate(table.itertuples(index=False, name=None), start=1):
        for column, value in enumerate(values):
            if isinstance(value, str):
                # Excel shows a longer text as ### in the Text format.
                _write_text(sheet, row, column, value, as_text if len(value) < 256 else None)
            elif pd.api.types.is_bool(value):
                sheet.write_boolean(row, column, value)
            elif pd.isna(value):
                continue
            elif math.isinf(value):
                sheet.write_string(row, column, str(value))
            else:
                sheet.write_number(row, column, value)


def _write_text(sheet: Worksheet, row: int, column: int, text: str, style: Format | None) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text, style)


def _about(advice: Recommendation, names: list[str]) -> pd.DataFrame:
    facts = {
        "model": advice.model or "none: the ratings are unchanged",
        "reason": advice.reason,
        "verdict": advice.verdict,
        "forced": "yes, by correct_with" if advice.forced else "no",
        "converged": f"yes, {advice.examined}; rows from other models have their own flags"
        if advice.converged
        else "NO: a fit behind these tables did not converge",
        "simulated": "YES: the ratings are simulated" if advice.simulated else "no",
        "assumption": "Style moves an answer without changing its rank in the person's "
        "distribution",
        **{name: find(OUTPUTS, f"{name}.csv").about for name in names},
    }
    rows = [
        [topic, line] if number == 0 else ["", line]
        for topic, text in facts.items()
        for number, line in enumerate(textwrap.wrap(text, 150, break_on_hyphens=False))
    ]
    return pd.DataFrame(rows, columns=["about this workbook", "details"])
