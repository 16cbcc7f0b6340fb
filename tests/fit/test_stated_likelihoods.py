"""Stan's likelihood and the library's probabilities, against each model's formula in NumPy."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import log_expit, log_softmax, logsumexp
from stan_points import (
    awkward_dataset,
    density_and_gradient,
    natural_values,
    problem_for,
    unwhitened_data,
)

from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.fit.posterior import EFFECTS, Posterior
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict.predictions import predict
from predict.predict_cases import log_likelihood

PLAIN = awkward_dataset(persons=10)  # missing cells, repeats, reversed keys, and K from 2 to 11


def mixed_dataset():
    """A tree, a graded task and a slider from 0 to 10, beside a task that follows the model."""
    ratings = PLAIN.ratings.astype({"rating": "Float64"})
    slid = (ratings["task"] == "t2") & ratings["rating"].notna()
    values = np.random.default_rng(1).uniform(-2, 12, slid.sum()).clip(0, 10)
    ratings.loc[slid, "rating"] = np.r_[5, 0.01, 9.99, values[3:]]
    t0, t1, _, t3 = PLAIN.tasks
    slider = Task("t2", 0, 10, ["i1"], slider=True)
    return Dataset(ratings, [t0, replace(t1, family="tree"), slider, replace(t3, family="graded")])


def partial_credit(trait, beta, gamma, scale, shift):
    weights = (len(beta) + 1) / 2 - np.arange(1, len(beta) + 1)
    return log_softmax(np.append(0, np.cumsum(trait - scale * (beta - shift) + weights * gamma)))


def graded(trait, beta, gamma, scale, shift, reach=None):
    """Subtract the cumulative probabilities, in whichever tail keeps their digits."""
    assert (np.diff(beta) > 0).all()
    reach, middle = reach or ((len(beta) + 1) ** 2 - 4) / 45, np.median(beta)
    beta = middle + np.exp(reach * gamma) * (beta - middle)
    at_least = [np.inf, *(trait - scale * (beta - shift)), -np.inf]
    tails = [(a, b) if a + b < 0 else (-b, -a) for a, b in pairwise(at_least)]
    return logsumexp(log_expit(tails), axis=1, b=[1, -1])


def slider(trait, beta, *style):
    return graded(
        trait, np.interp(range(1, 101), [1, 17, 34, 50, 51, 67, 84, 100], beta), *style, 1
    )


def tree(trait, beta, gamma, scale, shift):
    """Walk each answer's path."""
    top, side = len(beta), (len(beta) + 1) // 2
    midpoint = beta[side] - beta[side - 1] + gamma if top % 2 == 0 else -np.inf
    high = trait + scale * shift - (beta[side - 1] + beta[top - side]) / 2
    found = np.full(top + 1, log_expit(midpoint))
    for sign, outward in ((-1, beta[: side - 1][::-1]), (1, -beta[top - side + 1 :])):
        nodes = outward - np.log(scale)
        for steps in range(side):
            path = [-midpoint, sign * high, *nodes[:steps], *-nodes[steps : steps + 1]]
            found[side - 1 - steps if sign < 0 else top - side + 1 + steps] = log_expit(path).sum()
    return found


CASES = {
    "acquiescence": ("mtGPCM_RSa", PLAIN, [partial_credit] * 4),
    "graded": ("mtGRM_RSj", PLAIN, [graded] * 4),
    "tree": ("mtIRTree", PLAIN, [tree] * 4),
    "mixed": ("mtGPCM_RStj", mixed_dataset(), [partial_credit, tree, slider, graded]),
    "mixed, gamma alone": ("mtGPCM_RSt", mixed_dataset(), [partial_credit, tree, slider, graded]),
}


def log_probabilities(dataset, formulas, values, row):
    item, person = dataset.item_index[row], dataset.person_index[row]
    about = dataset.items.iloc[item]
    trait = about.key * values["alpha"][item] * values["theta"][person, about.trait_index]
    beta = values["beta"][about.first_threshold :][: about.n_thresholds]
    neutral = {"gamma": 0, "gamma_scale": 1, "gamma_shift": 0}
    style = [values[key][person, 0] if key in values else value for key, value in neutral.items()]
    return formulas[about.task_index](trait, beta, *style)


def far_start(problem, factor):
    """Thresholds, traits and shifts are `factor` times as far out; logarithms stay sane."""
    data, point = problem.data, problem.start(np.random.default_rng(2))
    theta = data["n_thresholds"] + data["n_items"] - data["n_traits"]
    free = data["n_persons"] - 1
    shift = theta + (data["n_traits"] + data["has_midpoint"] + data["has_stretch"]) * free
    parts = (0, data["n_thresholds"]), (theta, data["n_traits"] * free)
    for start, size in (*parts, (shift, free * data["has_shift"])):
        point[start : start + size] *= factor
    return point


@pytest.mark.parametrize("priors", ["paper", "pooled"])
@pytest.mark.parametrize(  # far out, gamma would spread graded thresholds beyond floating point
    ("case", "factor"),
    [*((case, 1) for case in CASES), *((case, 2000) for case in list(CASES)[:3])],
)
def test_stan_and_the_predictions_follow_the_formula(case, priors, factor):
    name, dataset, formulas = CASES[case]
    model, answered = MODELS[name], np.flatnonzero(dataset.category >= 0)
    problem = problem_for(dataset, model, priors)
    data, point = unwhitened_data(problem), far_start(problem, factor)
    drawn = natural_values(data, [point], "ratings")
    values = {key: drawn[key][0] for key in EFFECTS if key in drawn}
    stated = [
        log_probabilities(dataset, formulas, values, row) for row in range(len(dataset.ratings))
    ]
    of_answers = np.array([stated[row][dataset.category[row]] for row in answered])
    assert (of_answers.min() < -800) == (factor > 1), "far out, naive arithmetic would underflow"

    nobody = {
        "n_ratings": 0,
        "person": [],
        "answer": [],
        "cell": [],
        "reached": 0 * data["reached"],
    }
    nobody["first_rating"] = [1] * (data["n_items"] + 1)
    joint, prior = (density_and_gradient("ratings", each, point) for each in (data, data | nobody))
    assert joint[0] - prior[0] == pytest.approx(of_answers.sum(), rel=1e-9)
    plain = density_and_gradient("textbook", data, point)
    assert joint[0] == pytest.approx(plain[0], rel=1e-9)
    np.testing.assert_allclose(joint[1], plain[1], rtol=1e-6, atol=1e-6 * factor)

    draws = {key: each[..., None] for key, each in values.items()}
    posterior = Posterior(model, priors, "centred", 1, **draws)
    np.testing.assert_allclose(log_likelihood(dataset, posterior)[:, 0], of_answers, 1e-8, 1e-8)
    table = predict(dataset, posterior.take(np.zeros(30, int)), "auto", 1).ratings.filter(
        regex="^p_"
    )
    for row, expected in enumerate(stated):
        np.testing.assert_allclose(table.iloc[row].dropna().to_numpy(), np.exp(expected), atol=1e-8)
