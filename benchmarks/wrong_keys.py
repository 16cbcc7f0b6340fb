"""How often the check of item keys warns, on random samples of real raters.

    python benchmarks/wrong_keys.py RATINGS.csv [ITEM_TO_LEAVE_OUT ...]

The file is long, with person, task, item and rating, and needs no reversal. Random items are then
wrongly declared reversed: none (any warning is a false alarm), one, or half of them.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.io.tables import read_own_csv
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.data.keys import opposed_items

SAMPLES = 50


def count_warnings(ratings: pd.DataFrame, n_persons: int, n_wrong: int) -> int:
    rng = np.random.default_rng(1)
    scale = ratings["task"].iloc[0], ratings["rating"].min(), ratings["rating"].max()
    warned = 0
    for _ in range(SAMPLES):
        persons = rng.choice(list(ratings["person"].unique()), n_persons, replace=False)
        wrong = rng.choice(list(ratings["item"].unique()), n_wrong, replace=False)
        sample = Dataset(ratings[ratings["person"].isin(persons)], [Task(*scale, list(wrong))])
        warned += not opposed_items(sample).empty
    return warned


if __name__ == "__main__":
    table = read_own_csv(Path(sys.argv[1])).astype({"rating": "Int64"})
    print(f"task, persons: warnings in {SAMPLES} samples with no, one and half of the keys wrong")
    for task, ratings in table[~table["item"].isin(sys.argv[2:])].groupby("task"):
        half = ratings["item"].nunique() // 2
        for n_persons in (30, 60):
            counts = [count_warnings(ratings, n_persons, n_wrong) for n_wrong in (0, 1, half)]
            print(f"{task}, {n_persons}:", *counts)
