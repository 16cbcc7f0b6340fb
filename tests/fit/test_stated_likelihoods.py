"""Stan's likelihood and the library's probabilities, against each model's formula in NumPy."""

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

from mtirt.ratings.fit.posterior import EFFECTS, Posterior
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict.predictions import predict
from predict.predict_cases import log_likelihood

DATA = awkward_dataset(persons=10)  # missing cells, repeats, reversed keys, and K from 2 to 11
ANSWERED = np.flatnonzero(DATA.category >= 0)


def acquiescence(trait, beta, style):
    return log_softmax(np.append(0, np.cumsum(trait - beta + style["gamma_shift"])))


def graded(trait, beta, style):
    """Subtract the cumulative probabilities, in whichever tail keeps their digits."""
    assert (np.diff(beta) > 0).all()
    at_least = [np.inf, *(trait - style["gamma_scale"] * (beta - style["gamma_shift"])), -np.inf]
    tails = [(a, b) if a + b < 0 else (-b, -a) for a, b in pairwise(at_least)]
    return logsumexp(log_expit(tails), axis=1, b=[1, -1])


FORMULAS = {"mtGPCM_RSa": acquiescence, "mtGRM_RSj": graded}


def log_probabilities(name, values, row):
    item, person = DATA.item_index[row], DATA.person_index[row]
    about = DATA.items.iloc[item]
    trait = about.key * values["alpha"][item] * values["theta"][person, about.trait_index]
    beta = values["beta"][about.first_threshold :][: about.n_categories - 1]
    style = {key: each[person, 0] for key, each in values.items() if key.startswith("gamma")}
    return FORMULAS[name](trait, beta, style)


def far_start(problem, factor):
    """Thresholds, traits and shifts are `factor` times as far out; logarithms stay sane."""
    data, point = problem.data, problem.start(np.random.default_rng(2))
    theta = data["n_thresholds"] + data["n_items"] - data["n_traits"]
    free = data["n_persons"] - 1
    shift = theta + (data["n_traits"] + data["has_stretch"]) * free
    for start, size in ((0, data["n_thresholds"]), (theta, data["n_traits"] * free), (shift, free)):
        point[start : start + size] *= factor
    return point


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("priors", ["paper", "pooled"])
@pytest.mark.parametrize("factor", [1, 2000])
def test_stan_and_the_predictions_follow_the_formula(name, priors, factor):
    model = MODELS[name]
    problem, program = problem_for(DATA, model, priors), model.family.program
    data, point = unwhitened_data(problem), far_start(problem, factor)
    drawn = natural_values(data, [point], program)
    values = {key: drawn[key][0] for key in EFFECTS if key in drawn}
    stated = [log_probabilities(name, values, row) for row in range(len(DATA.ratings))]
    of_answers = np.array([stated[row][DATA.category[row]] for row in ANSWERED])
    assert (of_answers.min() < -800) == (factor > 1), "far out, naive arithmetic would underflow"

    nobody = {"n_ratings": 0, "person": [], "answer": [], "reached": 0 * data["reached"]}
    nobody["first_rating"] = [1] * (data["n_items"] + 1)
    joint, prior = (density_and_gradient(program, each, point) for each in (data, data | nobody))
    assert joint[0] - prior[0] == pytest.approx(of_answers.sum(), rel=1e-9)
    assert np.isfinite(joint[1]).all()

    draws = {key: each[..., None] for key, each in values.items()}
    posterior = Posterior(model, priors, "centred", 1, **draws)
    np.testing.assert_allclose(log_likelihood(DATA, posterior)[:, 0], of_answers, 1e-8, 1e-8)
    table = predict(DATA, posterior.take(np.zeros(30, int)), "auto", 1).ratings.filter(regex="^p_")
    for row, expected in enumerate(stated):
        np.testing.assert_allclose(table.iloc[row].dropna(), np.exp(expected), atol=1e-8)
