"""Gather a study's score tables in one workbook, behind a sheet that says how to read them."""

import math
import textwrap
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from mtirt.core.outputs import find
from mtirt.core.scratch import scratch_folder
from mtirt.io.tables import read_own_csv
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.outputs import OUTPUTS

SHEETS = (
    *("persons", "item_means", "scale_scores", "validity", "corrected", "plausible"),
    *("scale_correlations", "norm_correlations", "correction_summary", "group_contrasts"),
    *("group_means", "group_tests", "group_pairs", "group_item_means", "dif"),
    *("covariate_effects", "scale_reliability"),
)
# More would take longer to write than a fast fit takes, and be slow to open.
MOST_CELLS = 1_000_000


def write_xlsx(advice: Recommendation, files: Mapping[str, Path], path: Path) -> None:
    """`files` has the CSV file of each of SHEETS. A table that is too large stays there."""
    tables = {name: _if_small(files[name]) for name in sorted(files, key=SHEETS.index)}
    with (
        scratch_folder() as scratch,
        Workbook(path, {"constant_memory": True, "tmpdir": scratch}) as book,
    ):
        book.set_properties({"created": datetime(1980, 1, 1)})  # the same bytes on every day
        _add_sheet(book, "about", _about(advice, list(tables)))
        for name, table in tables.items():
            if table is None:
                table = pd.DataFrame(columns=[f"Over {MOST_CELLS:,} cells: open {name}.csv."])
            _add_sheet(book, name, table)


def _if_small(file: Path) -> pd.DataFrame | None:
    most = MOST_CELLS // len(read_own_csv(file, rows=0).columns)
    table = read_own_csv(file, rows=most + 1)
    return table if len(table) <= most else None


def _add_sheet(book: Workbook, name: str, table: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    as_text = book.add_format({"num_format": "@"})  # an id stays text when its cell is edited
    for column, header in enumerate(table.columns):
        sheet.set_column(column, column, max(13, len(header) + 3))
        _write_text(sheet, 0, column, header, bold)
    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    for row, values in enumerate(cells, start=1):
        for column, value in enumerate(values):
            if isinstance(value, str):
                # Excel shows a longer text as ### in the Text format.
                _write_text(sheet, row, column, value, as_text if len(value) < 256 else None)
            elif isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif value is None:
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
