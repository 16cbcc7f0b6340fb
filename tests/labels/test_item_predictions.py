from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from label_quadrature import brute_force, grid, log_answers, log_joint, posterior_around, study
from scipy.special import softmax
from scipy.stats import entropy

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.parameters import Parameters
from mtirt.labels.predict.items import predict_items
from mtirt.sampling.psis import smoothed_loo


@pytest.mark.parametrize(
    ("name", "classes", "sd", "predictors", "step"),
    [
        ("dawid_skene", 3, 1, 0, 1),
        ("binary_irt", 2, 1, 2, 0.2),
        ("flattening", 4, 1, 1, 0.2),
        ("additive", 2, 2.5, 0, 0.1),
        ("additive", 3, 1.5, 1, 0.4),
        ("multiplicative", 2, 1, 0, 0.4),
    ],
)
def test_probabilities_and_elpd_match_quadrature(name, classes, sd, predictors, step):
    data, posterior = study(name, classes, sd, 20, 5, 4, draws=30, predictors=predictors)
    data = replace(data, known=np.r_[0, 1, np.full(18, -1)])
    probabilities, log_likelihood = brute_force(data, posterior, step, reach=7)
    found = predict_items(data, posterior, seed=1)
    np.testing.assert_allclose(found.probabilities, probabilities, atol=0.005)
    np.testing.assert_allclose(found.elpd, smoothed_loo(log_likelihood)[0], atol=0.01)
    assert found.probabilities[0, 0] == found.probabilities[1, 1] == 1
    assert not found.value_of_label[:2].any()


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "classes", "sd", "per_item", "step"),
    [
        ("additive", 2, 2.5, 3, 0.08),
        ("additive", 2, 2.5, 40, 0.05),
        ("flattening", 4, 1, 9, 0.08),
        ("multiplicative", 2, 1, 3, 0.2),
        ("additive", 4, 2.5, 9, 0.35),
    ],
)
def test_summed_elpd_of_a_thousand_items_matches_quadrature(name, classes, sd, per_item, step):
    data, posterior = study(name, classes, sd, 1000, per_item, draws=30)
    probabilities, log_likelihood = brute_force(data, posterior, step, reach=5)
    found = predict_items(data, posterior, seed=1)
    assert found.elpd.sum() == pytest.approx(smoothed_loo(log_likelihood)[0].sum(), abs=0.33)
    np.testing.assert_allclose(found.probabilities, probabilities, atol=0.01)


@pytest.mark.parametrize(
    ("name", "annotators"),
    [("dawid_skene", 5), ("binary_irt", 60), ("flattening", 5), ("additive", 60)],
)
def test_difficulty_alpha_and_value_match_their_definitions(name, annotators):
    data, posterior = study(name, 2, 0.8, 30, 4, annotators, draws=400, blur=0)
    found, truth = predict_items(data, posterior, seed=1), posterior.draw(0)
    effects = grid(truth, 0.02)
    weights = softmax(log_joint(data, truth, effects), axis=(1, 2))
    answers = np.exp(log_answers(truth, effects))
    shares = np.bincount(data.annotator, minlength=annotators) / len(data.annotator)
    errors = 1 - np.einsum("j,jkkn->kn", shares, answers).ravel()
    order = np.argsort(errors)
    for item, weight in enumerate(weights):
        mean, low, high = found.difficulty[item]
        assert mean == pytest.approx(weight.ravel() @ errors, abs=0.01)
        below = np.r_[0, weight.ravel()[order].cumsum()]
        for level, end in ((0.025, low), (0.975, high)):
            less, more = below[np.searchsorted(errors[order], [end - 0.02, end + 0.02])]
            assert less - 0.015 < level < more + 0.015
        joint = np.einsum("jckn,kn->jck", answers, weight)
        after = (joint.sum(axis=2) * entropy(joint, axis=2, base=2)).sum(axis=1)
        fall = entropy(weight.sum(axis=1), base=2) - shares @ after
        assert found.value_of_label[item] == pytest.approx(fall, rel=0.15, abs=0.001)
    alpha = {"flattening": np.exp(effects), "additive": effects @ truth.basis}.get(name, effects)
    np.testing.assert_allclose(found.alpha, weights.sum(axis=1) @ alpha, atol=0.01)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(
    st.sampled_from(list(LABEL_MODELS)),
    st.lists(st.tuples(*[st.integers(0, 1)] * 3), min_size=1, max_size=8),
    st.sampled_from([1e-4, 1, 5]),
)
def test_the_order_of_labels_is_irrelevant_and_an_empty_item_keeps_its_prior(name, rows, sd):
    posterior = study(name, 2, sd, 1, 1, annotators=2, draws=10)[1]
    first, second = (
        predict_items(
            LabelData(list("abc"), list("uv"), list("xy"), *np.transpose(r)), posterior, 1
        )
        for r in (rows, rows[::-1])
    )
    np.testing.assert_array_equal(first.elpd, second.elpd)
    np.testing.assert_allclose(first.probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(first.probabilities[2], posterior.prevalence.mean(axis=0))
    assert first.elpd[2] == 0
    assert np.all((first.value_of_label >= 0) & (first.value_of_label <= 1))


LEMON, ORANGE, CHOCOLATE = range(3)
TASTERS = np.array([[[0.85, 0.1, 0.05], [0.1, 0.85, 0.05], [0.05, 0.05, 0.9]]])


def answers_to_a_hard_lemon(name):
    """What the next taster would say of a lemon that has split 20 to 20 with orange."""
    parameters = Parameters(LABEL_MODELS[name], np.full(3, 1 / 3), TASTERS, sd_difficulty=2.0)
    zeros, split = np.zeros(40, int), np.repeat([LEMON, ORANGE], 20)
    data = LabelData(["cone"], ["taster"], list("loc"), zeros, zeros, split, known=[LEMON])
    posterior = posterior_around(parameters, 32, 0, np.random.default_rng(1))
    alpha = predict_items(data, posterior, seed=1).alpha[0]
    lemon = TASTERS[0, LEMON]
    return softmax(np.log(lemon) + alpha if name == "additive" else np.log(lemon) / alpha)


def test_additive_leaves_a_hard_citrus_torn_between_lemon_and_orange():
    answers = answers_to_a_hard_lemon("additive")
    assert abs(answers[LEMON] - answers[ORANGE]) < 0.1
    assert answers[CHOCOLATE] < TASTERS[0, LEMON, CHOCOLATE]


def test_flattening_cannot_even_the_citrus_without_raising_chocolate():
    assert answers_to_a_hard_lemon("flattening")[CHOCOLATE] > 0.15
    parameters = Parameters(LABEL_MODELS["flattening"], np.full(3, 1 / 3), TASTERS)
    factors = parameters.factors(np.linspace(-8, 8, 1000)[:, None])[:, None]
    answers = np.exp(parameters.log_confusion(np.zeros(1000, int), factors))[:, LEMON]
    torn = abs(answers[:, LEMON] - answers[:, ORANGE]) < 0.1
    assert torn.any()
    assert answers[torn, CHOCOLATE].min() > 0.25
