from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtirt.ratings.families import PARTIAL_CREDIT, threshold_weights
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict.correction import corrected_category, shift_is_removed
from mtirt.ratings.predict.predictions import predict
from mtirt.ratings.predict.probabilities import Distribution
from predict.predict_cases import (
    ALL_MODELS,
    COMBINED,
    TASKS,
    exact_corrected,
    exact_probabilities,
    log_likelihood,
    random_posterior,
    small_dataset,
)

DATA = small_dataset()
ANSWERED = np.flatnonzero(DATA.category >= 0)
LOW = DATA.ratings["task"].map({task.name: task.low for task in TASKS}).to_numpy()


@pytest.mark.parametrize("model", ALL_MODELS, ids=lambda model: model.name)
@pytest.mark.parametrize(("spread", "weights"), [(1, "as_printed"), (500, "centred")])
def test_log_likelihood_matches_exact_arithmetic(model, spread, weights):
    posterior = random_posterior(DATA, model, 2, spread, weights=weights)
    exact = [
        [float(exact_probabilities(DATA, posterior, r, d)[DATA.category[r]].ln()) for d in (0, 1)]
        for r in ANSWERED
    ]
    np.testing.assert_allclose(log_likelihood(DATA, posterior), exact, rtol=1e-11, atol=1e-11)


def test_the_trait_column_need_not_be_the_task():
    dataset = small_dataset()
    posterior = random_posterior(dataset, MODELS["GPCM_RSt"])
    expected = log_likelihood(dataset, posterior)
    dataset.items["trait_index"] = 2 - dataset.items["trait_index"]
    swapped = replace(posterior, theta=posterior.theta[:, ::-1])
    np.testing.assert_array_equal(log_likelihood(dataset, swapped), expected)


def test_midpoint_style_gives_the_probabilities_of_pcmrs():
    distribution = Distribution(PARTIAL_CREDIT, threshold_weights(5).reshape(4, 1, 1))
    expected = [0.054, 0.244, 0.403, 0.244, 0.054]
    assert distribution.probabilities.ravel() == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("spread", "digits"), [(1, 60), (6, 400)])
@pytest.mark.parametrize(
    ("model", "remove_shift", "removed_in"),
    [
        (MODELS["GPCM_RSt"], "auto", []),
        (MODELS["PCM_RSj"], "auto", ["NA"]),
        (COMBINED, "auto", [task.name for task in TASKS]),
        (COMBINED, False, []),
        (MODELS["mtGPCM_RSa"], "auto", [task.name for task in TASKS]),
        (MODELS["mtGPCM_RSa"], False, []),
        (MODELS["mtGRM_RSj"], "auto", [task.name for task in TASKS]),
        (MODELS["mtGRM_RSj"], False, []),
    ],
)
def test_corrected_matches_exact_arithmetic(model, remove_shift, removed_in, spread, digits):
    posterior = random_posterior(DATA, model, 2, spread)
    table = predict(DATA, posterior, remove_shift, 1).ratings
    terms = np.where(table["task"].isin(removed_in), "target", "shift")
    exact = [exact_corrected(DATA, posterior, row, terms[row], digits) for row in ANSWERED]
    np.testing.assert_allclose((table["corrected"] - LOW)[ANSWERED], exact, atol=1e-7)


@pytest.mark.parametrize("step", [-900.0, 900.0])
def test_an_answer_whose_probability_underflows_keeps_its_rank(step):
    distribution = Distribution(PARTIAL_CREDIT, np.full((4, 5, 1), step))
    assert corrected_category(np.arange(5), distribution, distribution) == pytest.approx(range(5))


@given(st.integers(2, 11), st.sampled_from([0.1, 2, 30]), st.integers(0, 1000))
def test_correction_keeps_order_and_carries_the_mean(k, spread, seed):
    log_odds = np.random.default_rng(seed).normal(0, spread, (2, k - 1, 1, 1)).repeat(k, axis=2)
    styled, target = (Distribution(PARTIAL_CREDIT, each) for each in log_odds)
    corrected = corrected_category(np.arange(k), styled, target)
    assert (np.diff([0, *corrected, k - 1]) >= -1e-7).all()
    target_mean = np.arange(k) @ target.probabilities[:, 0, 0]
    assert corrected @ styled.probabilities[:, 0, 0] == pytest.approx(target_mean, abs=1e-7)


def test_predictions_are_modes_of_the_mean_probabilities():
    posterior = random_posterior(DATA, COMBINED)
    table = predict(DATA, posterior, False, 1).ratings
    for row, record in table.iterrows():
        styled, free = (
            np.array([exact_probabilities(DATA, posterior, row, d, t) for d in range(3)], float)
            for t in ("style", "none")
        )
        expected = {f"p_{LOW[row] + k}": p for k, p in enumerate(styled.mean(axis=0))}
        assert record.filter(regex="^p_").dropna().to_dict() == pytest.approx(expected)
        assert record["predicted"] == LOW[row] + styled.mean(axis=0).argmax()
        assert record["predicted_style_free"] == LOW[row] + free.mean(axis=0).argmax()


def test_an_unanswered_reversed_item_does_not_identify_the_shift():
    dataset = small_dataset()
    dataset.ratings.loc[dataset.ratings["item"] == "i1", "rating"] = None
    assert not shift_is_removed(dataset, COMBINED, "auto").any()
    assert shift_is_removed(dataset, COMBINED, True).all()
    with pytest.raises(ValueError, match="remove_shift"):
        shift_is_removed(dataset, COMBINED, "false")
