from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checks.planted_faults import known_truth, plant
from mtirt.ratings.checks.flags import fit_flags, longest_runs, persons_following, residuals
from mtirt.ratings.checks.predictive import category_shares, person_rates, replicate
from mtirt.ratings.data.dataset import Dataset, Task
from predict.predict_cases import COMBINED, exact_probabilities, random_posterior, small_dataset


def flags(dataset, posterior):
    return fit_flags(dataset, posterior, replicate(dataset, posterior, 1), 1)


def one_person(ratings, task):
    items = [f"i{number}" for number in range(len(ratings))]
    table = pd.DataFrame({"person": "p", "task": task.name, "item": items, "rating": ratings})
    return Dataset(table.astype({"rating": "Int64"}), [task])


def test_data_from_the_model_give_uniform_p_values_and_few_flags():
    table = pd.concat([part for seed in (1, 2) for part in flags(*known_truth(seed))])
    assert table["flagged"].mean() < 0.02
    assert table["infit"].mean() == pytest.approx(1, abs=0.03)
    assert (table["p_noisy"] < 0.2).mean() == pytest.approx(0.2, abs=0.07)
    assert (table["p_unrelated"] < 0.05).mean() < 0.1


def test_planted_faults_get_their_own_flags():
    dataset, truth = known_truth(1)
    persons, items = flags(plant(dataset, 1), truth)
    found = dict(zip(persons["person"], persons["flags"], strict=True))
    found |= dict(zip(items["item"], items["flags"], strict=True))
    expected = {"p01": "unrelated", "p04": "constant", "p05": "constant", "p06": "long_run"}
    expected |= {"p07": "opposed", "c_01": "opposed", "c_02": "noisy"}
    assert all(flag in found[name] for name, flag in expected.items()), found
    assert (persons["flagged"] == (persons["reason"] != "")).all()


def test_a_small_gamma_scale_does_not_hide_a_random_responder():
    dataset, truth = known_truth(1)
    dataset, scale = plant(dataset, 1), np.ones_like(truth.gamma)
    scale[0] = 0.01
    absorbed = replace(truth, model=COMBINED, gamma_scale=scale, gamma_shift=0 * scale)
    answers = replicate(dataset, absorbed, 1)
    assert persons_following(dataset, absorbed, answers, 1)["p_unrelated"][0] < 0.001


def test_infit_and_outfit_equal_the_textbook_loop():
    dataset = small_dataset()
    posterior = random_posterior(dataset, COMBINED, n_draws=1)
    squares, variances = [], []
    for row in np.flatnonzero((dataset.person_index == 1) & (dataset.category >= 0)):
        mass = np.array(exact_probabilities(dataset, posterior, row, 0), dtype=float)
        scale = np.linspace(0, 1, len(mass))
        squares.append((scale[dataset.category[row]] - mass @ scale) ** 2)
        variances.append(mass @ scale**2 - (mass @ scale) ** 2)
    found = residuals(dataset, posterior).persons.iloc[1]
    assert found["infit"] == pytest.approx(sum(squares) / sum(variances), rel=1e-5)
    assert found["outfit"] == pytest.approx(np.mean(np.divide(squares, variances)), rel=1e-5)


def longest(answers):
    return max(len(list(run)) for _, run in groupby(answers))


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.integers(0, 1), min_size=3, max_size=3), st.floats(0.2, 0.8))
def test_the_chance_of_a_run_bounds_the_enumerated_one(start, chance):
    answers = [*start, 1, 1, 1, 1, 1]
    mass = np.tile([1 - chance, chance], (8, 1))
    found = longest_runs(one_person(answers, Task("t", 0, 1)), mass).iloc[0]
    exact = sum(
        mass[0, list(other)].prod()
        for other in product((0, 1), repeat=8)
        if longest(other) >= longest(answers)
    )
    assert found["run_length"] == longest(answers)
    assert exact - 1e-9 <= found["p_run"] <= (9 - longest(answers)) * exact + 1e-9


@pytest.mark.parametrize(
    ("high", "expected"), [(2, []), (3, [2 / 3, 1 / 3]), (5, [2 / 5, 1 / 5]), (6, [2 / 6, 2 / 6])]
)
def test_extremes_and_midpoints(high, expected):
    dataset = one_person(range(1, high + 1), Task("t", 1, high))
    answers = replicate(dataset, random_posterior(dataset, COMBINED), 1)
    assert list(person_rates(dataset, answers)["observed"]) == pytest.approx(expected)


def test_shares_run_as_in_the_file_and_match_the_probabilities():
    dataset = small_dataset([Task("t", 1, 5, ["i0"], recoded=True)])
    posterior = random_posterior(dataset, COMBINED, n_draws=1)
    repeated = {k: v.repeat(2000, -1) for k, v in vars(posterior).items() if hasattr(v, "shape")}
    shares = category_shares(dataset, replicate(dataset, replace(posterior, **repeated), 1))
    in_file = dataset.ratings["rating"].value_counts(normalize=True)
    assert list(shares["observed"]) == pytest.approx([in_file.get(k, 0) for k in range(1, 6)])
    exact = [
        exact_probabilities(dataset, posterior, row, 0)[:: -1 if dataset.recoded[row] else 1]
        for row in np.flatnonzero(dataset.category >= 0)
    ]
    assert list(shares["predicted"]) == pytest.approx(np.array(exact, float).mean(0), abs=0.01)
