"""A recoded file and its unrecoded twin are the same answers, so their outputs must mirror."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from predict_cases import COMBINED, random_posterior, small_dataset

from mtirt.ratings.data.dataset import Dataset, Task, first_trials
from mtirt.ratings.fit.layout import Layout, name_draws
from mtirt.ratings.model import MODELS
from mtirt.ratings.paper.statistics import basic_statistics
from mtirt.ratings.predict.parameters import item_table, person_table
from mtirt.ratings.predict.predictions import predict

TASK = Task("t", 2, 6, ["i1"], subscales={"s": ["i0", "i1"]})
GIVEN = small_dataset([TASK], n_persons=6)
TURNED = (GIVEN.ratings["item"] == "i1").to_numpy()
RECODED = Dataset(
    GIVEN.ratings.assign(rating=GIVEN.ratings["rating"].mask(TURNED, 8 - GIVEN.ratings["rating"])),
    [replace(TASK, recoded=True)],
)
POSTERIOR = random_posterior(GIVEN, COMBINED, n_draws=40)


def test_the_fit_sees_the_same_answers_and_keys():
    given, recoded = (Layout.of(each, COMBINED, "centred") for each in (GIVEN, RECODED))
    for name in ("answer", "item", "item_key"):
        np.testing.assert_array_equal(getattr(given, name), getattr(recoded, name))


def test_predictions_mirror():
    given, recoded = (predict(each, POSTERIOR, "auto", 1) for each in (GIVEN, RECODED))
    expected = given.ratings.copy()
    scores = ["rating", "predicted", "predicted_style_free", "corrected"]
    for name in scores:
        expected[name] = expected[name].mask(TURNED, 8 - expected[name])
    shares = [f"p_{score}" for score in range(2, 7)]
    expected.loc[TURNED, shares] = expected.loc[TURNED, shares[::-1]].to_numpy()
    pd.testing.assert_frame_equal(recoded.ratings, expected)
    pd.testing.assert_frame_equal(recoded.pointwise, given.pointwise)
    pd.testing.assert_frame_equal(person_table(RECODED, POSTERIOR), person_table(GIVEN, POSTERIOR))


def test_thresholds_give_the_log_odds_of_the_scores_that_name_them():
    drawn = random_posterior(RECODED, MODELS["PCM"], n_draws=1)
    posterior = replace(drawn, beta=drawn.beta.repeat(40, -1), theta=drawn.theta.repeat(40, -1))
    items = item_table(RECODED, posterior).set_index("item").loc["i1"]
    assert list(items["threshold"]) == ["2|3", "3|4", "4|5", "5|6"]
    row = predict(RECODED, posterior, "auto", 1).ratings[TURNED].iloc[0]
    persons = person_table(RECODED, posterior).set_index(["person", "subscale"])
    log_odds = np.diff(np.log(row["p_2":"p_6"].to_numpy(dtype=float)))
    theta = persons.loc[(row["person"], "s"), "mean"]
    np.testing.assert_allclose(log_odds, theta - items["mean"], atol=1e-5)
    used = set(RECODED.ratings.loc[TURNED, "rating"].dropna())
    assert list(items["prior_only"]) == [not {s, s + 1} <= used for s in range(2, 6)]


def test_stored_thresholds_are_labelled_in_the_order_of_answering():
    draws = {"beta": POSTERIOR.beta.T[np.newaxis]}
    labels = name_draws(draws, RECODED, Layout.of(RECODED, COMBINED, "centred"))["threshold"]
    steps = [label.removeprefix("t: i1: ") for label in labels.values if "i1" in label]
    assert steps == ["6|5", "5|4", "4|3", "3|2"]


def test_the_recovered_icc_runs_like_the_observed_one():
    """Steep thresholds make every simulated answer the predicted one."""
    drawn = random_posterior(RECODED, MODELS["PCM"], n_draws=1, spread=1e3)
    posterior = replace(drawn, beta=drawn.beta.repeat(40, -1), theta=drawn.theta.repeat(40, -1))
    result = predict(RECODED, posterior, "auto", 1)
    answers = RECODED.ratings.assign(rating=result.ratings["predicted"])[first_trials(RECODED)]
    observed = basic_statistics(Dataset(answers, RECODED.tasks))[-1]
    assert result.recovered["mean"][0] == pytest.approx(observed.value)
