"""The CSV files that mtirt writes, in which no text can run as a spreadsheet's formula."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Text that already starts with apostrophes gets one more, so that reading can undo the guard.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
# A number, or a threshold such as -2|-1.
_NUMERIC = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?|-\d+\|-?\d+")
_QUOTE, _NEEDS_QUOTES = '"', re.compile(r'[",\r\n]')
_ROWS_AT_ONCE, _DIGITS = 50_000, 10
Columns = list[str] | Callable[[str], bool] | None
# In every table of either kind of study these hold text, which may look like a number or like NA.
TEXT_COLUMNS = (
    *("person", "annotator", "group", "reference", "item", "threshold", "answer_in_file"),
    *("task", "other_task", "run_task", "subscale", "other_subscale", "scale", "other_scale"),
    *("trait", "of", "versus", "criterion", "predictor", "bin", "label", "class", "true_class"),
    *("truth", "model", "other_model", "statistic", "version", "flags", "note", "reason"),
    *("constant_answer", "covariate", "level"),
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


def read_own_csv(path: Path, columns: Columns = None, rows: int | None = None) -> pd.DataFrame:
    """Read a table that mtirt wrote, keeping names such as 007 and NA as text."""
    return read_csv(path, usecols=columns, nrows=rows, dtype=dict.fromkeys(TEXT_COLUMNS, str))


def with_whole_answers(table: pd.DataFrame) -> pd.DataFrame:
    """Gaps make floats of whole numbers. Only a slider's ratings may need to stay so."""
    names = table.columns.intersection(["rating", "trial"])
    return table.assign(**{name: table[name].astype(float).convert_dtypes() for name in names})


def flagged(table: pd.DataFrame, converged: bool | pd.Series, simulated: bool) -> pd.DataFrame:
    """`converged` is one flag for the table, or one for each row."""
    return table.assign(converged=converged, simulated=simulated)


def write_rounded(table: pd.DataFrame, path: Path) -> None:
    """Give numbers ten digits. Arrow writes long tables several times faster than pandas."""
    table = guard(table)
    with path.open("wb") as file:
        table.iloc[:0].to_csv(file, index=False)
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = table.iloc[start : start + _ROWS_AT_ONCE]
            lines = pc.binary_join_element_wise(
                *(_as_text(cells) for _, cells in part.items()), ",", null_handling="replace"
            )
            file.writelines((line or '""').encode() + b"\n" for line in lines.to_pylist())


def _as_text(cells: pd.Series) -> pa.Array:
    if cells.dtype.kind == "f":
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
        size = np.nan_to_num(np.abs(numbers), nan=0, posinf=0)
        unit = 10 ** (_DIGITS - 1 - np.floor(np.log10(size.clip(1e-290))))
        return pa.array(np.rint(numbers * unit) / unit, from_pandas=True).cast(pa.string())
    # Arrow's own writer would quote all text, and put flags in lower case.
    codes, values = pd.factorize(cells)
    texts = [f"{each:.{_DIGITS}g}" if isinstance(each, float) else str(each) for each in values]
    texts = [f'"{t.replace(_QUOTE, 2 * _QUOTE)}"' if _NEEDS_QUOTES.search(t) else t for t in texts]
    return pa.array([*texts, ""]).take(codes % (len(texts) + 1))
