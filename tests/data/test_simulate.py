import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planned_studies import do, rating_study
from scipy.stats import chi2

from mtirt.core.errors import InputError
from mtirt.io.tables import read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.designs import Design, TaskDesign
from mtirt.ratings.data.simulate import simulate, simulate_design
from mtirt.ratings.settings import Simulation


def person_values(simulation, parameter, task):
    truth = simulation.true_persons
    rows = truth[(truth["parameter"] == parameter) & (truth["task"] == task)]
    return rows.set_index("person")["value"]


def textbook(trait, betas, gamma):
    weights = [1.0]
    for s, beta in enumerate(betas, 1):
        weights.append(weights[-1] * math.exp(trait - beta + ((len(betas) + 1) / 2 - s) * gamma))
    return [weight / sum(weights) for weight in weights]


@pytest.mark.parametrize("column", ["rating", "style_free"])
@pytest.mark.parametrize("n_categories", [2, 5])
def test_answers_follow_the_true_parameters(column, n_categories):
    task = TaskDesign("t", n_categories, items=4, reversed_items=2, theta_sd=1.0)
    simulation = simulate_design(Design(4000, (task,)), 1)
    theta = person_values(simulation, "theta", "t")
    gamma = person_values(simulation, "gamma", "t") * (column == "rating")
    quadrant = 2 * (theta > 0) + (person_values(simulation, "gamma", "t") > 0)
    statistic = freedom = 0
    for item, truth in simulation.true_items.groupby("item"):
        alpha, *betas = truth["value"]
        key = -1 if item in simulation.dataset.tasks[0].reversed else 1
        rows = simulation.true_ratings[simulation.true_ratings["item"] == item]
        p = np.array(
            [textbook(key * alpha * t, betas, g) for t, g in zip(theta, gamma, strict=True)]
        )
        for group in range(4):
            members = quadrant.to_numpy() == group
            seen = np.bincount(rows[column].to_numpy(int)[members] - 1, minlength=n_categories)
            free = p[members, 1:]
            gap = seen[1:] - free.sum(axis=0)
            statistic += gap @ np.linalg.solve(np.diag(free.sum(axis=0)) - free.T @ free, gap)
            freedom += n_categories - 1
    assert chi2.sf(statistic, freedom) > 0.001


def test_style_moves_an_answer_without_changing_its_rank():
    task = TaskDesign("t", 5, items=6, theta_sd=0, location_sd=0, threshold_sd=0, repeats=6)
    rows = simulate_design(Design(200, (task,)), 1).true_ratings
    assert (rows["rating"] != rows["style_free"]).any()
    for _, own in rows.groupby("person"):
        assert own.sort_values(["rating", "style_free"])["style_free"].is_monotonic_increasing


def test_the_style_is_a_shared_part_plus_a_smaller_one_for_each_task():
    simulation = simulate("quick", 1)
    shared = person_values(simulation, "gamma", "")
    own = [person_values(simulation, "gamma", task) - shared for task in ("valence", "empathy")]
    assert [part.std(ddof=0) for part in (shared, *own)] == pytest.approx([0.5, 0.2, 0.2])
    assert not np.allclose(*own)


@given(st.integers(2, 11), st.integers(1, 30), st.integers(2, 12), st.integers(0, 2**32))
def test_without_style_both_answers_agree_and_lie_on_the_scale(n_categories, items, persons, seed):
    task = TaskDesign("t", n_categories, items, repeats=items // 2, reversed_items=items // 3)
    simulation = simulate_design(Design(persons, (task,), 0.0, 0.0), seed)
    rows = simulation.true_ratings
    assert len(rows) == persons * (items + items // 2)
    assert rows["rating"].between(1, n_categories).all()
    assert rows["rating"].equals(rows["style_free"])
    assert np.isfinite(simulation.true_items["value"]).all()
    assert (simulation.dataset.items["key"] < 0).sum() == items // 3


def test_the_seed_decides_the_ratings():
    first, same, other = (simulate("quick", seed).true_ratings for seed in (1, 1, 2))
    assert first.equals(same)
    assert not first.equals(other)


def test_the_files_read_back_and_say_simulated(tmp_path):
    paths = do(jobs.simulate(rating_study(source=Simulation("quick", 3, 7)), tmp_path))
    dataset, expected = Dataset.read(*paths[:2]), simulate("quick", 3, 7).dataset
    pd.testing.assert_frame_equal(dataset.ratings, expected.ratings)
    assert (dataset.tasks, len(dataset.persons), dataset.simulated) == (expected.tasks, 7, True)
    assert all(read_own_csv(path)["simulated"].all() for path in paths[2:])


@pytest.mark.parametrize(
    ("design", "persons", "message"),
    [("papre", None, "paper or quick"), ("quick", 1, "at least 2")],
)
def test_bad_settings_name_the_fix(design, persons, message):
    with pytest.raises(InputError, match=message):
        simulate(design, 1, persons)


def test_the_sparse_design_deals_each_person_a_few_different_items():
    ratings = simulate("sparse", persons=40).dataset.ratings
    per_task = ratings.groupby(["person", "task"])["item"].agg(["size", "nunique"])
    assert per_task.shape == (160, 2)
    assert (per_task == 16).all(axis=None)
    assert ratings["item"].nunique() > 1000
