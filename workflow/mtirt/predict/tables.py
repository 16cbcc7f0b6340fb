"""What this and later stages' tables share: the user's scores and the trailing flags."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.data.dataset import Dataset, Indices
from mtirt.own_csv import guard

_ROWS_AT_ONCE = 50_000


def item_scores(dataset: Dataset) -> Indices:
    """Return [item, category], the user's scores. Entries beyond an item's scale mean nothing."""
    _, a_row = np.unique(dataset.item_index, return_index=True)
    top = dataset.items["n_categories"].to_numpy()[dataset.item_index] - 1
    scores = [dataset.to_rating(np.minimum(k, top))[a_row] for k in range(top.max() + 1)]
    return np.column_stack(scores).astype(np.int64)


def read_converged(diagnostics: Path) -> bool:
    return bool(json.loads(diagnostics.read_text(encoding="utf-8"))["converged"])


def write_flagged(
    table: pd.DataFrame, converged: bool | pd.Series, simulated: bool, path: Path
) -> None:
    """`converged` is one flag for the table, or one for each row."""
    flagged = guard(table).assign(converged=converged, simulated=simulated)
    # Formatting here gives the same text as pandas' float_format, in much less time.
    floats = [name for name, dtype in flagged.dtypes.items() if dtype == np.float64]
    with path.open("w", encoding="utf-8", newline="") as file:
        for start in range(0, max(len(flagged), 1), _ROWS_AT_ONCE):
            part = flagged.iloc[start : start + _ROWS_AT_ONCE]
            part = part.assign(**{name: _as_text(part[name]) for name in floats})
            part.to_csv(file, index=False, header=not start, float_format="%.10g")


def _as_text(numbers: pd.Series) -> pd.Series:
    text = [f"{number:.10g}" if number == number else "" for number in numbers.tolist()]
    return pd.Series(text, numbers.index, dtype=object)
