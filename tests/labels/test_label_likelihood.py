"""The Stan program against the models' formulas, written out here with loops."""

import itertools

import numpy as np
import pytest
from label_points import (
    CASES,
    awkward_labels,
    density_and_gradient,
    outputs_at,
    stan_data_and_points,
)
from scipy import stats
from scipy.special import expit, logit, logsumexp

from mtirt.labels.fit.effects import Patterns
from mtirt.labels.model import contrasts
from mtirt.labels.settings import LabelPriors

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def answer_chances(name, theta, delta, k, effects):
    """Return [effects' row, answer] for one annotator, whose row for the true class k is theta."""
    if name == "binary_irt":
        beta = -logit(theta[k]) / delta
        right = expit(delta * (effects[:, 0] - beta))
        mass = np.where(np.arange(2) == k, right[:, None], 1 - right[:, None])
    elif name == "flattening":
        mass = (theta / theta.max()) ** (1 / np.exp(effects))
    elif name == "additive":
        mass = np.exp(np.log(theta) + effects @ contrasts(len(theta)))
    elif name == "multiplicative":
        logits = np.exp(effects) * np.log(theta)
        mass = np.exp(logits - logits.max(axis=1, keepdims=True))
    else:
        mass = np.tile(theta, (len(effects), 1))
    return mass / mass.sum(axis=1, keepdims=True)


def joint_with_class(name, data, out, item, k, effects):
    size = len(data.classes)
    if data.known[item] not in (-1, k):
        return np.full(len(effects), -np.inf)
    theta = np.exp(out["log_confusion"]).reshape(-1, size, size)
    total = np.full(len(effects), out["log_prevalence"][k])
    for j, c in zip(data.annotator[data.item == item], data.label[data.item == item], strict=True):
        delta = out["discrimination"][j, k] if name == "binary_irt" else None
        total += np.log(answer_chances(name, theta[j, k], delta, k, effects)[:, c] + 1e-300)
    return total


def sd_of_effects(name, out):
    return out["sds"][-1] if name in ("flattening", "additive", "multiplicative") else 1.0


@pytest.mark.parametrize(("name", "size"), [case[:2] for case in CASES if case[2]])
def test_summed_likelihood_matches_gauss_hermite_quadrature(name, size):
    data = awkward_labels(size, most=9)
    stan_data, points = stan_data_and_points(data, name, on_grid=True, n_points=1)
    (out,) = outputs_at(stan_data, points)
    line, weights = np.polynomial.hermite_e.hermegauss(120)
    n_effects = stan_data["n_effects"]
    nodes = sd_of_effects(name, out) * np.array(list(itertools.product(line, repeat=n_effects)))
    weight = np.prod(list(itertools.product(weights / weights.sum(), repeat=n_effects)), axis=1)
    expected = sum(
        logsumexp([joint_with_class(name, data, out, i, k, nodes) for k in range(size)], b=weight)
        for i in range(len(data.items))
    )
    assert out["log_lik"] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("with_predictors", [False, True])
@pytest.mark.parametrize(("name", "size"), [case[:2] for case in CASES if not case[2]])
def test_sampled_likelihood_is_the_joint_density_in_guided_coordinates(name, size, with_predictors):
    data = awkward_labels(size, with_predictors)
    stan_data, points = stan_data_and_points(data, name, on_grid=False, n_points=1)
    (out,) = outputs_at(stan_data, points)
    items, n_effects = Patterns.of(data, merge=False).item, stan_data["n_effects"]
    assert sorted(items) == list(range(1, len(data.items)))  # the first has nothing to say
    z = points[0][-n_effects * len(items) :].reshape(n_effects, -1)
    information, score = (
        stan_data[f"effect_{part}"].reshape(size, *z.shape) for part in ("information", "score")
    )
    sd, expected = sd_of_effects(name, out), 0
    for place, item in enumerate(items):
        x = (data.predictors[item] - data.predictors.mean(axis=0)) / data.predictors.std(axis=0)
        mean = x @ out["coefficient"] if with_predictors else 0
        average = out["log_confusion"].reshape(-1, size, size)[data.annotator].mean(axis=0)
        joint = []
        for k in range(size):
            variance = 1 / (information[k, :, place] + sd**-2)
            covered = stan_data["effect_by_confusion"][k] @ average[k]
            pull = score[k, :, place] - information[k, :, place] * covered + mean / sd**2
            effects = variance * pull + variance**0.5 * z[:, place]
            density = stats.norm.logpdf(effects, mean, sd) + np.log(2 * np.pi * variance) / 2
            joint += [joint_with_class(name, data, out, item, k, effects[None])[0] + density.sum()]
        expected += logsumexp(joint)
    assert out["log_lik"] == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(("name", "size", "on_grid"), CASES)
def test_gradient_matches_finite_differences(name, size, on_grid):
    data = awkward_labels(size, with_predictors=not on_grid)
    stan_data, points = stan_data_and_points(data, name, on_grid)
    step = 1e-5 * (points[1] - points[0])
    (below, first), (above, second) = (
        density_and_gradient(stan_data, points[0] + sign * step) for sign in (-1, 1)
    )
    assert (first + second) @ step == pytest.approx(above - below, rel=1e-6)


def test_dawid_skene_has_the_stated_dirichlet_priors():
    priors = LabelPriors(prevalence=2.5, correct=6, wrong=2)
    stan_data, points = stan_data_and_points(awkward_labels(3), "dawid_skene", True, priors)
    gaps = []
    for point, out in zip(points, outputs_at(stan_data, points), strict=True):
        rows = np.exp(out["log_confusion"]).reshape(-1, 3)
        simplexes = [(np.exp(out["log_prevalence"]), [2.5] * 3)]
        simplexes += [(row, 1 + 5 * np.eye(3)[n % 3]) for n, row in enumerate(rows)]
        # The Jacobian of log-ratio coordinates is the product of a simplex's entries.
        stated = sum(stats.dirichlet.logpdf(x, counts) + np.log(x).sum() for x, counts in simplexes)
        gaps.append(density_and_gradient(stan_data, point)[0] - out["log_lik"] - stated)
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-8)


@pytest.mark.parametrize(("name", "size"), [("binary_irt", 2), ("additive", 3), ("flattening", 3)])
def test_pooled_models_have_the_stated_priors(name, size):
    priors = LabelPriors(2, 1, 1, 0.7, 1.3, 0.8, 0.4, 1.7, 0.6, 0.9, 0.45)
    scales = {"binary_irt": [0.4], "additive": [0.8, 1.7], "flattening": [0.8, 0.6]}[name]
    stan_data, points = stan_data_and_points(awkward_labels(size, True), name, False, priors)
    wrong = np.array([[(k + step) % size for step in range(1, size)] for k in range(size)])

    def rows_of(out):
        logs = out["log_confusion"].reshape(-1, size, size)
        errors = np.take_along_axis(logs, wrong[None], axis=2)
        second = np.log(out["discrimination"]) if size == 2 else -np.diff(errors)[..., 0] / 2**0.5
        return np.dstack([np.diagonal(logs, axis1=1, axis2=2) - errors.mean(axis=2), second])

    gaps, n_rows = [], 5 * size * 2
    at_rows, at_sds = size - 1, size - 1 + n_rows + 2 * size
    for point in points:
        point[at_rows + n_rows] += 2
        # The map is triangular, and linear in the rows' coordinates.
        rows_moved, sds_moved = point.copy(), point.copy()
        rows_moved[at_rows : at_rows + n_rows] += 1
        sds_moved[at_sds : at_sds + size + len(scales)] += 1e-7
        out, by_rows, by_sds = outputs_at(stan_data, [point, rows_moved, sds_moved])
        sds = np.column_stack([out["sds"][:size], np.full(size, out["sds"][size])])
        leads = (
            out["typical"][:, :1] + out["typical"][:, 1:] * [[0], [0.5**0.5, -(0.5**0.5)]][size - 2]
        )
        assert leads.min() < 1 < leads.max()
        stated = (
            stats.norm.logpdf(np.minimum(leads - 1, 0), 0, 0.45).sum()
            + 2 * out["log_prevalence"].sum()
            + stats.norm.logpdf(rows_of(out), out["typical"], sds).sum()
            + stats.norm.logpdf(out["typical"], [np.log(0.7 / (0.3 / (size - 1))), 0], 1.3).sum()
            + stats.halfnorm.logpdf(out["sds"], scale=[0.8] * size + scales).sum()
            + stats.norm.logpdf(out["coefficient"], 0, 0.9).sum()
            + np.log(rows_of(by_rows) - rows_of(out)).sum()
            + np.log(by_sds["sds"] - out["sds"]).sum()
        )
        gaps.append(density_and_gradient(stan_data, point)[0] - out["log_lik"] - stated)
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-5)


@pytest.mark.long
@pytest.mark.parametrize(("name", "size", "on_grid"), CASES)
def test_density_and_gradient_match_the_plain_stan_program(name, size, on_grid):
    data = awkward_labels(size, with_predictors=not on_grid)
    stan_data, points = stan_data_and_points(data, name, on_grid)
    for point in (points[0], 3 * points[1]):
        tuned, plain = (
            density_and_gradient(stan_data, point, each) for each in ("labels", "labels_textbook")
        )
        assert tuned[0] == pytest.approx(plain[0], rel=1e-10)
        np.testing.assert_allclose(tuned[1], plain[1], rtol=1e-8, atol=1e-8)
