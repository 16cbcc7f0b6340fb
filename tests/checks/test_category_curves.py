from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planned_studies import do, rating_study

from mtirt.io.tables import read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.checks.curves import category_curves
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.families import GRADED
from mtirt.ratings.model import MODELS
from predict.predict_cases import random_posterior, small_dataset, write_fit

STYLED = [name for name, model in MODELS.items() if model.has_style]
RESPONDERS = ["extreme", "average", "midpoint"]


def textbook(dataset, posterior, task, item, person, theta):
    """Return the mean probabilities of the scores in the user's file, from lowest to highest."""
    (index,) = np.flatnonzero(
        (dataset.items["task"] == task.name) & (dataset.items["item"] == item)
    )
    first, size = dataset.items["first_threshold"][index], task.n_categories
    column = 0 if posterior.model.multitask else dataset.tasks.index(task)
    own = dataset.persons.index(person), column
    alpha = 1 if posterior.alpha is None else posterior.alpha[index]
    gamma = 0 if posterior.gamma is None else posterior.gamma[own]
    scale = 1 if posterior.gamma_scale is None else posterior.gamma_scale[own]
    shift = 0 if posterior.gamma_shift is None else posterior.gamma_shift[:, column].mean(axis=0)
    key = -1 if item in task.reversed else 1
    logits = [np.zeros(posterior.n_draws)]
    for s in range(1, size):
        weight = size / 2 - s + 0.5 * (posterior.style_weights == "as_printed")
        beta = posterior.beta[first + s - 1]
        logits.append(logits[-1] + key * alpha * theta - scale * (beta - shift) + weight * gamma)
    probabilities = (np.exp(logits) / np.exp(logits).sum(axis=0)).mean(axis=1)
    if posterior.model.family == GRADED:
        at_least = (1 / (1 + np.exp(-np.diff(logits, axis=0)))).mean(axis=1)
        probabilities = -np.diff([1, *at_least, 0])
    return probabilities[::-1] if key < 0 and task.recoded else probabilities


def responders(table):
    return list(table.drop_duplicates("responder").set_index("responder")["person"][RESPONDERS])


@settings(derandomize=True, max_examples=12, deadline=None)
@given(
    st.sampled_from(STYLED),
    st.sampled_from(["centred", "as_printed"]),
    st.integers(3, 21),
    st.booleans(),
)
def test_probabilities_are_the_textbook_ones(model, weights, size, recoded):
    tasks = [
        Task("yes|no", 0, 1),
        Task("NA", -3, size - 4, subscales={"a": ["i0"], "b": ["i1", "i2"]}),
        Task("reversed", 1, 4, ["i0", "i1", "i2"], recoded),
    ]
    dataset = small_dataset(tasks)
    posterior = random_posterior(dataset, MODELS[model], spread=0.5, weights=weights)
    table = category_curves(dataset, posterior)
    assert dict(zip(table["task"], table["reversed"], strict=True)) == {"NA": 0, "reversed": 1}
    for task in tasks[1:]:
        own = table[table["task"] == task.name]
        own = own[own["theta"].isin(own["theta"].unique()[::25])]
        for (_, *cell), rows in own.groupby(["responder", "item", "person", "theta"]):
            assert list(rows["category"]) == list(range(task.low, task.high + 1))
            expected = textbook(dataset, posterior, task, *cell)
            assert list(rows["probability"]) == pytest.approx(expected, abs=1e-5)


def planted(model, thresholds=(-1.5, -0.5, 0.5, 1.5), **styles):
    """Two tasks and 21 persons, whose 5th, 50th and 95th percentiles are places 1, 10 and 19."""
    dataset = small_dataset([Task("a", 1, 5), Task("b", 1, 5)], n_persons=21)
    posterior = random_posterior(dataset, MODELS[model], n_draws=1)
    columns = 1 if MODELS[model].multitask else 2
    arrays = {name: np.reshape(values, (21, columns, 1)) for name, values in styles.items()}
    beta = np.tile(thresholds, len(dataset.items))[:, np.newaxis]
    return dataset, replace(posterior, beta=beta, theta=posterior.theta / 5, **arrays)


RISING = np.linspace(-1, 1, 21)
SHIFTS = 3 * np.sin(np.arange(21))


@pytest.mark.parametrize(
    ("model", "options", "places"),
    [
        ("mtPCM_RSt", {"gamma": RISING}, [1, 10, 19]),
        # A scale spreads the thresholds, which favours the middle only if they are in order.
        ("mtPCM_RSj", {"gamma_scale": np.exp(RISING), "gamma_shift": SHIFTS}, [1, 10, 19]),
        (
            "mtPCM_RSj",
            {
                "gamma_scale": np.exp(RISING),
                "gamma_shift": SHIFTS,
                "thresholds": (1, 0.3, -0.3, -1),
            },
            [19, 10, 1],
        ),
        # With thresholds of -w the two add up, and the one that varies more decides.
        (
            "mtGPCM_RStj",
            {"gamma": RISING, "gamma_scale": 1.5 - RISING / 2, "gamma_shift": SHIFTS},
            [1, 10, 19],
        ),
        (
            "mtGPCM_RStj",
            {"gamma": RISING / 2, "gamma_scale": 1.5 - RISING, "gamma_shift": SHIFTS},
            [19, 10, 1],
        ),
    ],
)
def test_responders_are_at_the_percentiles_of_extremeness(model, options, places):
    dataset, posterior = planted(model, **options)
    assert responders(category_curves(dataset, posterior)) == [dataset.persons[n] for n in places]


def test_a_single_task_model_ranks_in_each_task_those_who_answered_it():
    dataset, posterior = planted("PCM_RSt", gamma=np.column_stack([RISING, -RISING]))
    table = dataset.ratings
    silent = (table["task"] == "b") & table["person"].isin(dataset.persons[3:])
    dataset = replace(dataset, ratings=table.assign(rating=table["rating"].mask(silent)))
    curves = category_curves(dataset, posterior)
    assert responders(curves[curves["task"] == "a"]) == [dataset.persons[n] for n in (1, 10, 19)]
    assert responders(curves[curves["task"] == "b"]) == [dataset.persons[n] for n in (2, 1, 0)]


def test_the_item_is_the_middle_one_of_those_worded_forwards():
    answers = {
        "low": [1, 1, 1, 2, 2],
        "constant": [3] * 5,
        "middle": [2, 3, 3, 3, 4],
        "divided": [1, 1, 3, 5, 5],
        "high": [3, 3, 5, 5, 5],
    }
    # These would move the middle if they counted.
    answers |= {"rare": [5, 1], **{f"r{n}": [3, 3, 5, 5, 5] for n in range(4)}}
    rows = [(f"p{n}", "a", item, y) for item, own in answers.items() for n, y in enumerate(own)]
    table = pd.DataFrame(rows, columns=["person", "task", "item", "rating"])
    dataset = Dataset(table, [Task("a", 1, 5, ["r0", "r1", "r2", "r3"])])
    posterior = random_posterior(dataset, MODELS["PCM_RSt"])
    assert set(category_curves(dataset, posterior)["item"]) == {"middle"}


@pytest.mark.parametrize(
    ("ranked", "examined", "expected"),
    [
        (["GPCM_RSt", "mtPCM_RSt"], "mtPCM_RSt", "mtPCM_RSt"),
        (["PCM", "PCM_RSt", "GPCM_RSt"], "PCM", "PCM_RSt"),
        (["PCM"], "PCM", None),
    ],
)
def test_the_model_is_the_examined_or_the_best_with_a_style(tmp_path, ranked, examined, expected):
    dataset = small_dataset()
    for name in ranked:
        write_fit(dataset, random_posterior(dataset, MODELS[name]), tmp_path, name != expected)
    choice, comparison = tmp_path / "recommendation.json", tmp_path / "model_comparison.csv"
    Recommendation(None, examined, "not tested", False, "", True, True).write(choice)
    pd.DataFrame({"task": "", "model": ranked, "converged": True}).to_csv(comparison, index=False)
    (output,) = do(jobs.category_curves(rating_study(*sorted(ranked)), tmp_path))
    table = read_own_csv(output)
    found = table[["model", "converged", "simulated"]].drop_duplicates().to_numpy().tolist()
    assert found == ([[expected, False, True]] if expected else [])
    assert set(table["person"]) <= set(dataset.persons)
