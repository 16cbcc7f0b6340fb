"""The CSV files that mtirt writes, in which no text can run as a spreadsheet's formula."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

# Text that already starts with apostrophes gets one more, so that reading can undo the guard.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
# A number, or a threshold such as -2|-1.
_NUMERIC = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?|-\d+\|-?\d+")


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
