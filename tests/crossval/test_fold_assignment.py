import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mtirt.core.errors import InputError
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.decide.cross_validation import assign_folds

IDS = ["person", "task", "item"]


def dataset_of(rows):
    table = pd.DataFrame(rows, columns=[*IDS, "rating"]).astype({"rating": "Int64"})
    return Dataset(table, [Task(name, 1, 3) for name in table["task"].unique()], simulated=True)


def crossed(n_persons, n_items):
    return dataset_of([(str(p), "t", str(i), 1) for p in range(n_persons) for i in range(n_items)])


ROW = st.tuples(*map(st.sampled_from, ("abcdef", "st", "uvwxyz", [1, 2, 3, None])))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(ROW, min_size=8, max_size=120), st.integers(2, 6), st.integers(0, 99))
def test_repeats_stay_together_and_persons_and_items_are_dealt_evenly(rows, n_folds, seed):
    assume(len({row[:3] for row in rows if row[3]}) >= n_folds)
    folds = assign_folds(dataset_of(rows), n_folds, seed)
    assert [fold > 0 for fold in folds] == [row[3] is not None for row in rows]
    cells = {(*row[:3], fold) for row, fold in zip(rows, folds, strict=True) if fold}
    assert len(cells) == len({cell[:3] for cell in cells})
    assert {cell[3] for cell in cells} == set(range(1, n_folds + 1))
    for unit in (slice(0, 2), slice(1, 3)):
        for name in {cell[unit] for cell in cells}:
            own = [cell[3] for cell in cells if cell[unit] == name]
            assert np.ptp([own.count(fold) for fold in range(1, n_folds + 1)]) <= 1


def test_the_seed_alone_decides():
    first, again, other = (assign_folds(crossed(20, 20), 5, seed) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first == other).mean() < 0.35  # a fifth by chance


def test_folds_are_even_when_each_person_gives_one_answer():
    dataset = dataset_of([(str(p), "t", str(p % 37), 1) for p in range(100)])
    assert np.bincount(assign_folds(dataset, 5, 1)).tolist() == [0, 20, 20, 20, 20, 20]


def test_more_folds_than_cells_are_refused():
    with pytest.raises(InputError, match=r"`folds` is 5.*which is 4"):
        assign_folds(crossed(2, 2), 5, 1)
