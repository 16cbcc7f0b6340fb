"""The order of a person's repeated answers to one item."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtirt.data.dataset import Dataset, Indices


def trial_number(dataset: Dataset) -> Indices:
    """Number each person's answers to an item 1, 2, ...; a row without an answer gets 0.

    The order is that of the `trial` column if there is one, and of the rows otherwise.
    """
    ratings = dataset.ratings
    rows = np.flatnonzero(dataset.category >= 0)
    if "trial" in ratings:
        trials = ratings["trial"].to_numpy(dtype=np.float64, na_value=np.inf)
        rows = rows[np.argsort(trials[rows], kind="stable")]
    cells = pd.Series(dataset.person_index[rows] * len(dataset.items) + dataset.item_index[rows])
    numbers = np.zeros(len(ratings), dtype=np.int64)
    numbers[rows] = cells.groupby(cells).cumcount().to_numpy() + 1
    return numbers


def first_trials(dataset: Dataset) -> NDArray[np.bool_]:
    """Mark the rows that hold a person's first answer to an item."""
    return trial_number(dataset) == 1
