"""The CSV files that mtirt writes, in which no text can run as a spreadsheet's formula."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

# Text that already starts with apostrophes gets one more, so that reading can undo the guard.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
# A number, or a threshold such as -2|-1.
_NUMERIC = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?|-\d+\|-?\d+")
_ROWS_AT_ONCE = 50_000
Columns = list[str] | Callable[[str], bool] | None
# In every table of either kind of study these hold text, which may look like a number or like NA.
TEXT_COLUMNS = (
    *("person", "annotator", "group", "reference", "item", "threshold", "answer_in_file"),
    *("task", "other_task", "run_task", "subscale", "other_subscale", "scale", "other_scale"),
    *("trait", "of", "versus", "criterion", "predictor", "bin", "label", "class", "true_class"),
    *("truth", "model", "other_model", "statistic", "version", "flags", "note", "reason"),
)


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMERIC.fullmatch(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and guarded(text[1:]) == text else text


def guard(table: pd.DataFrame) -> pd.DataFrame:
    return _with_texts(table, guarded)


def write_csv(table: pd.DataFrame, file: Path | TextIO, **options: Any) -> None:
    guard(table).to_csv(file, index=False, **options)


def read_csv(path: Path, **options: Any) -> pd.DataFrame:
    """Give every text back as it was typed. Only an empty cell is missing."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], **options)
    return _with_texts(table, unguarded)


def _with_texts(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    table = table.rename(columns=lambda name: change(name) if isinstance(name, str) else name)
    for at, (_, cells) in enumerate(table.items()):
        if not pd.api.types.is_numeric_dtype(cells):
            texts = (text for text in cells.unique().tolist() if isinstance(text, str))
            if changed := {text: new for text in texts if (new := change(text)) != text}:
                others = cells.astype(object) if cells.dtype == "category" else cells
                table.isetitem(at, others.mask(cells.isin(changed), others.map(changed)))
    return table


def read_own_csv(path: Path, columns: Columns = None) -> pd.DataFrame:
    """Read a table that mtirt wrote, keeping names such as 007 and NA as text."""
    return read_csv(path, usecols=columns, dtype=dict.fromkeys(TEXT_COLUMNS, str))


def flagged(table: pd.DataFrame, converged: bool | pd.Series, simulated: bool) -> pd.DataFrame:
    """`converged` is one flag for the table, or one for each row."""
    return table.assign(converged=converged, simulated=simulated)


def write_rounded(table: pd.DataFrame, path: Path) -> None:
    """Give numbers ten digits."""
    table = guard(table)
    # Formatting here gives the same text as pandas' float_format, in much less time.
    floats = [name for name, dtype in table.dtypes.items() if dtype == np.float64]
    with path.open("w", encoding="utf-8", newline="") as file:
        for start in range(0, max(len(table), 1), _ROWS_AT_ONCE):
            part = table.iloc[start : start + _ROWS_AT_ONCE]
            part = part.assign(**{name: _as_text(part[name]) for name in floats})
            part.to_csv(file, index=False, header=not start, float_format="%.10g")


def _as_text(numbers: pd.Series) -> pd.Series:
    text = [f"{number:.10g}" if number == number else "" for number in numbers.tolist()]
    return pd.Series(text, numbers.index, dtype=object)
