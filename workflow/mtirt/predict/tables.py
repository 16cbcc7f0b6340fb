"""What the stage's output tables share: the user's scores and the trailing flags."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.data.dataset import Dataset, Indices


def item_scores(dataset: Dataset) -> Indices:
    """Return [item, category], the user's scores. Entries beyond an item's scale mean nothing."""
    _, a_row = np.unique(dataset.item_index, return_index=True)
    top = dataset.items["n_categories"].to_numpy()[dataset.item_index] - 1
    scores = [dataset.to_rating(np.minimum(k, top))[a_row] for k in range(top.max() + 1)]
    return np.column_stack(scores).astype(np.int64)


def read_converged(diagnostics: Path) -> bool:
    return bool(json.loads(diagnostics.read_text(encoding="utf-8"))["converged"])


def write_flagged(table: pd.DataFrame, converged: bool, simulated: bool, path: Path) -> None:
    flagged = table.assign(converged=converged, simulated=simulated)
    flagged.to_csv(path, index=False, float_format="%.10g")
