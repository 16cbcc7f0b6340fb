"""The sampler's coordinates must leave the priors exactly as docs/methods.md states them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, stats
from stan_points import (
    ALL_TERMS,
    AWKWARD_COVARIATES,
    AWKWARD_GROUPS,
    awkward_dataset,
    complete_dataset,
    density_and_gradient,
    natural_values,
    problem_for,
    unwhitened_data,
)

from mtirt.ratings.families import GRADED
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import MIDPOINT, MODELS, SHIFT, STRETCH
from predict.predict_cases import log_likelihood

PARAMETERS = ("beta", "alpha", "theta", "gamma", "gamma_scale", "gamma_shift")


def unbent(beta):
    """The priors are on a graded item's thresholds before their gaps are bent."""
    free = np.pad(
        np.log(np.expm1(4 * (np.diff(beta) - 0.001))).cumsum(axis=1) / 4, ((0, 0), (1, 0))
    )
    return free + (beta - free).mean(axis=1, keepdims=True)


def paper_prior(v, model, _):
    """Return the free values and their log density."""
    if model.family == GRADED:
        tasks = [unbent(own.reshape(2, -1)) for own in np.split(v["beta"], [4])]
        v = v | {"beta": np.concatenate(tasks, axis=None)}
    priors = {
        "beta": stats.norm(0, 3),
        "alpha": stats.lognorm(0.5, scale=np.exp(-0.125)),
        "theta": stats.norm(0, 1),
        "gamma": stats.norm(0, 1),
        "gamma_scale": stats.lognorm(0.5, scale=np.exp(-0.125)),
        "gamma_shift": stats.norm(0, 1),
    }
    present = [name for name in priors if name in v]
    free = np.concatenate([v[name].ravel() for name in present])
    return free, sum(priors[name].logpdf(v[name]).sum() for name in present)


def pooled_prior(v, model, keyed):
    free, density = [], []

    def add(values, log_density):
        free.append(np.ravel(values))
        density.append(np.sum(log_density))

    # With groups: p0 and p1 against p2, and the standardised ages of 20, 26 and 23.
    design = np.array([[1, 0, -(1.5**0.5)], [1, 0, 1.5**0.5], [0, 1, 0]])
    coefficients = v.get("coefficient", np.zeros((8, 3)))
    if "coefficient" in v:
        add(coefficients, stats.norm(0, 1).logpdf(coefficients))
    n_styles = 1 if model.multitask else 2

    def add_centred(values, covariance, effects=None):
        if effects is not None:
            values = values - design @ coefficients[effects].T
        contrasts = linalg.helmert(len(values)) @ values
        add(contrasts, stats.multivariate_normal(cov=covariance).logpdf(contrasts))

    scales = {"location": 1, "theta": 1, "gamma": 1}
    sd = {name.rpartition("_")[2]: value for name, value in v.items() if name.startswith("sd_")}
    limits = {"alpha": 0.4, "scale": 0.6}
    for name, value in sd.items():
        if name == "shift" and not keyed and not model.multitask:
            np.testing.assert_allclose(value, sd["theta"])
            continue
        assert (value < limits.get(name, np.inf)).all()
        add(value, stats.halfnorm(0, scales.get(name, 0.5)).logpdf(value))
    shape = 30 if model.multitask and model.has(SHIFT) and not keyed else 2
    add(v["tau"], stats.norm(0, 2).logpdf(v["tau"]))
    for k, (beta, tau) in enumerate(
        zip(np.split(v["beta"], [4]), np.split(v["tau"], [2]), strict=True)
    ):
        covariance = sd["threshold"][k] ** 2 * np.eye(len(tau)) + sd["location"][k] ** 2
        beta = beta.reshape(2, -1)
        beta = unbent(beta) if model.family == GRADED else beta
        add(beta, stats.multivariate_normal(tau, covariance).logpdf(beta))
        if model.slopes:
            add_centred(np.log(v["alpha"][2 * k : 2 * k + 2, None]), sd["alpha"][k] ** 2)
    correlations = list(v.get("correlation", []))
    for c, traits in enumerate([[0, 1]] if model.multitask else [[0], [1]]):
        values, spread = v["theta"][:, traits], sd["theta"][traits]
        if model.has(MIDPOINT):
            values = np.column_stack([values, v["gamma"][:, c]])
            spread = np.append(spread, sd["gamma"][c])
        matrix = np.eye(len(spread))
        for row, column in zip(*np.tril_indices(len(spread), -1), strict=True):
            matrix[row, column] = matrix[column, row] = correlations.pop(0)
        add(matrix[np.tril_indices(len(spread), -1)], (shape - 1) * np.log(np.linalg.det(matrix)))
        effect = {term: [2 + place * n_styles + c] for place, term in enumerate(model.terms)}
        add_centred(values, matrix * np.outer(spread, spread), traits + effect.get(MIDPOINT, []))
        if model.has(STRETCH):
            add_centred(np.log(v["gamma_scale"][:, [c]]), sd["scale"][c] ** 2, effect[STRETCH])
        if model.has(SHIFT):
            add_centred(v["gamma_shift"][:, [c]], sd["shift"][c] ** 2, effect[SHIFT])
    return np.concatenate(free), sum(density)


@pytest.mark.parametrize(
    ("priors", "groups", "keyed"),
    [
        ("paper", {}, True),
        ("pooled", {}, False),
        ("pooled", {"p0": "a", "p1": "a", "p2": "b"}, True),
    ],
    ids=["paper", "pooled and keyed one way", "groups"],
)
@pytest.mark.parametrize(
    "model",
    [MODELS["PCM_RSt"], MODELS["GPCM_RSj"], ALL_TERMS, MODELS["mtGPCM_RSa"], MODELS["mtGRM_RSj"]],
    ids=lambda model: model.name,
)
def test_density_is_likelihood_times_prior_times_jacobian(model, priors, groups, keyed):
    ages = {"age": {"p0": 20.0, "p1": 26.0, "p2": 23.0}} if groups else {}
    dataset = replace(complete_dataset(persons=3), groups=groups, covariates=ages)
    if not keyed:
        dataset = replace(dataset, tasks=[replace(task, reversed=[]) for task in dataset.tasks])
    rng, step = np.random.default_rng(5), 1e-7
    problem = problem_for(dataset, model, priors)
    data, prior = unwhitened_data(problem), {"paper": paper_prior, "pooled": pooled_prior}[priors]
    constants, program = [], "ratings"
    for _ in range(3):
        point = problem.start(rng)
        if model.family == GRADED:  # far out, a bent gap is too flat for finite differences
            point = problem.centre + 0.2 * (point - problem.centre)
        values = natural_values(data, [point, *(point + step * np.eye(len(point)))], program)
        rows = [{name: value[n] for name, value in values.items()} for n in range(len(point) + 1)]
        free = np.array([prior(row, model, keyed)[0] for row in rows])
        log_jacobian = np.linalg.slogdet((free[1:] - free[0]) / step).logabsdet
        draws = {name: rows[0][name][..., None] for name in PARAMETERS if name in values}
        likelihood = log_likelihood(dataset, Posterior(model, priors, "centred", 1, **draws)).sum()
        expected = likelihood + prior(rows[0], model, keyed)[1] + log_jacobian
        constants.append(density_and_gradient(program, data, point)[0] - expected)
    assert np.ptp(constants) < 1e-4


@pytest.mark.parametrize("groups", [{}, AWKWARD_GROUPS], ids=["no groups", "groups"])
def test_pooled_effects_sum_to_zero_over_those_who_have_data(groups):
    covariates = AWKWARD_COVARIATES if groups else {}
    dataset = replace(awkward_dataset(), groups=groups, covariates=covariates)
    problem = problem_for(dataset, ALL_TERMS, "pooled")
    values = natural_values(unwhitened_data(problem), [problem.start(np.random.default_rng(6))])
    answered = dataset.category >= 0
    for task in range(len(dataset.tasks)):
        persons = np.unique(dataset.person_index[answered & (dataset.task_index == task)])
        assert len(persons) < len(dataset.persons)
        assert values["theta"][0, persons, task].sum() == pytest.approx(0, abs=1e-10)
    persons = np.unique(dataset.person_index[answered])
    assert np.log(values["gamma_scale"][0, persons]).sum() == pytest.approx(0, abs=1e-10)
    assert values["gamma_shift"][0, persons].sum() == pytest.approx(0, abs=1e-10)
    persons = np.unique(dataset.person_index[answered & (dataset.task_index > 0)])
    assert values["gamma"][0, persons].sum() == pytest.approx(0, abs=1e-10)
