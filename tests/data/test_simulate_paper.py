"""The paper design against Table II and section V-A of Kumano & Nomura (2019)."""

import numpy as np
import pandas as pd
import pingouin
import pytest

from mtirt.ratings.data.designs import DESIGNS
from mtirt.ratings.data.simulate import simulate

TABLE_II = {  # trials a person, points
    "valence": (150, 5),
    "arousal": (150, 5),
    "EQ": (60, 4),
    "SQ": (60, 4),
    "AQ": (50, 4),
    "IRI": (28, 4),
    "ESCQ": (28, 5),
    "B5": (60, 7),
    "TEG": (53, 3),
}
PUBLISHED = pd.DataFrame(
    {
        "valence": [0.09, 0.32, 0.35, 0.20, 0.04, 0.48, 0.525, 0.345, 0.556],
        "arousal": [0.09, 0.25, 0.31, 0.28, 0.07, 0.35, 0.475, 0.300, 0.550],
    },
    index=[*(f"share_{k}" for k in range(1, 6)), "icc", "agreement", "fleiss", "r"],
)
TOLERANCE = np.array([0.03] * 5 + [0.05] * 4)[:, None]


def describe(rows):
    again = rows.duplicated(["person", "item"])
    icc = pingouin.intraclass_corr(
        rows[~again].astype({"rating": float}), "item", "person", "rating"
    )
    pairs = rows[~again].merge(rows[again], on=["person", "item"])
    pairs = pairs[["rating_x", "rating_y"]].to_numpy(dtype=int)
    agreement = np.mean(pairs[:, 0] == pairs[:, 1])
    chance = np.sum((np.bincount(pairs.ravel()) / pairs.size) ** 2)
    return [
        *((rows["rating"] == k).mean() for k in range(1, 6)),
        icc.set_index("Type").loc["ICC(A,1)", "ICC"],
        agreement,
        (agreement - chance) / (1 - chance),
        np.corrcoef(pairs.T)[0, 1],
    ]


def departures(seed):
    ratings = simulate("paper", seed).dataset.ratings
    ours = {task: describe(ratings[ratings["task"] == task]) for task in PUBLISHED}
    return pd.DataFrame(ours, index=PUBLISHED.index) - PUBLISHED


def test_the_design_is_that_of_table_ii():
    dataset = simulate("paper", 1).dataset
    trials = dataset.ratings.groupby("task").size() / 50
    assert {task.name: (trials[task.name], task.n_categories) for task in dataset.tasks} == TABLE_II
    assert (len(dataset.ratings), len(dataset.persons), len(dataset.items)) == (31950, 50, 579)
    assert DESIGNS["paper"].main_tasks == ["valence", "arousal"]


def test_each_person_has_their_own_thirty_repeats_in_each_main_task():
    ratings = simulate("paper", 1).dataset.ratings
    again = ratings[ratings.duplicated(["person", "task", "item"])]
    repeated = again.groupby(["person", "task"])["item"].agg(frozenset)
    assert len(set(repeated)) == 100
    assert {len(items) for items in repeated} == {30}


def test_the_default_seed_matches_the_descriptive_figures():
    found = departures(1)
    assert (found.abs() <= TOLERANCE).all(axis=None), found


@pytest.mark.long
def test_the_descriptive_figures_match_on_average_and_for_most_seeds():
    found = np.array([departures(seed) for seed in range(1, 101)])
    within = np.abs(found) <= TOLERANCE
    print("mean over 100 seeds", (PUBLISHED + found.mean(axis=0)).round(3), sep="\n")
    print("share within tolerance", (0 * PUBLISHED + within.mean(axis=0)), sep="\n")
    print("share of seeds with every figure within tolerance", within.all(axis=(1, 2)).mean())
    assert (np.abs(found.mean(axis=0)) <= TOLERANCE).all()
    assert within.all(axis=(1, 2)).mean() > 0.5
