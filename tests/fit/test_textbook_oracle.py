from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stan_points import (
    ALL_TERMS,
    AWKWARD_COVARIATES,
    AWKWARD_GROUPS,
    TUNED_MODELS,
    awkward_dataset,
    complete_dataset,
    density_and_gradient,
    natural_values,
    problem_for,
    unwhitened_data,
)

from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import MODELS
from mtirt.sampling.whitening import Whitening
from predict.predict_cases import log_likelihood

each_model = pytest.mark.parametrize("model", TUNED_MODELS, ids=lambda model: model.name)
each_prior = pytest.mark.parametrize("priors", ["paper", "pooled"])


def assert_close(ours, oracle):
    assert np.isfinite(oracle).all()
    error = np.abs(ours - oracle)
    assert np.all(error <= 1e-8 * np.maximum(1, np.abs(oracle))), error.max()


def assert_programs_agree(data, white):
    ours, oracle = (density_and_gradient(name, data, white) for name in ("ratings", "textbook"))
    assert_close(ours[0], oracle[0])
    assert_close(ours[1], oracle[1])


def stretched_start(problem, rng, factor):
    """A start with thresholds, traits and gamma `factor` times as far out; logarithms stay sane."""
    data, point = problem.data, problem.start(rng)
    theta = data["n_thresholds"] + data["slopes"] * (data["n_items"] - data["n_traits"])
    size = (data["n_traits"] + data["has_midpoint"] * data["n_styles"]) * (data["n_persons"] - 1)
    point[: data["n_thresholds"]] *= factor
    point[theta : theta + size] *= factor
    return point


@each_model
@each_prior
def test_density_and_gradient_match_the_textbook(model, priors):
    rng = np.random.default_rng(1)
    problem = problem_for(awkward_dataset(), model, priors)
    directions = np.linalg.qr(rng.normal(size=(len(problem.spread), 3))).Q
    whitening = Whitening(problem.spread, directions, np.array([4.0, 0.3, 2.0]))
    # 40 puts some items on each side of the kernel's overflow bound.
    for factor in (1, 40, 2000):
        white = whitening.white(stretched_start(problem, rng, factor))
        assert_programs_agree(problem.data | whitening.stan_data(), white)


@pytest.mark.parametrize("model", ["PCM", "GPCM_RSt", "PCM_RSj", "mtGPCM_RStj"])
def test_groups_covariates_and_vignettes_match_the_textbook(model):
    dataset = replace(awkward_dataset(), groups=AWKWARD_GROUPS, covariates=AWKWARD_COVARIATES)
    dataset = replace(dataset, tasks=[replace(task, vignettes=["i2"]) for task in dataset.tasks])
    problem = problem_for(dataset, MODELS[model], "pooled")
    assert problem.data["n_regressors"] == 4 + 2 + 2
    assert_programs_agree(unwhitened_data(problem), problem.start(np.random.default_rng(3)))


@each_model
@pytest.mark.parametrize("style_weights", ["centred", "as_printed"])
def test_numpy_probabilities_match_the_textbook(model, style_weights):
    dataset, rng = awkward_dataset(), np.random.default_rng(2)
    problem = problem_for(dataset, model, "paper", style_weights)
    data = unwhitened_data(problem)
    nobody = {
        "n_ratings": 0,
        "person": [],
        "answer": [],
        "first_rating": [1] * (data["n_items"] + 1),
    }
    points = [stretched_start(problem, rng, factor) for factor in (1, 2000)]
    values = natural_values(data, points)
    del values["white"]
    draws = {name: np.moveaxis(value, 0, -1) for name, value in values.items()}
    ours = log_likelihood(dataset, Posterior(model, "paper", style_weights, 1, **draws))
    for total, point in zip(ours.sum(axis=0), points, strict=True):
        joint, prior = (
            density_and_gradient("textbook", d, point)[0] for d in (data, data | nobody)
        )
        assert_close(total, joint - prior)
    assert ours[:, 1].min() < -800, "the far point should underflow a naive softmax"


@settings(max_examples=12)
@given(
    persons=st.integers(2, 9),
    tasks=st.lists(st.tuples(st.integers(2, 21), st.integers(1, 3)), min_size=1, max_size=3),
    model=st.sampled_from(TUNED_MODELS),
    priors=st.sampled_from(["paper", "pooled"]),
)
def test_any_small_design_matches_the_textbook(persons, tasks, model, priors):
    problem = problem_for(complete_dataset(3, persons, tasks), model, priors)
    assert_programs_agree(unwhitened_data(problem), problem.start(np.random.default_rng(3)))


@pytest.mark.parametrize("program", ["ratings", "textbook"])
def test_the_extra_force_scales_the_whole_gradient_and_leaves_the_density(program):
    problem = problem_for(awkward_dataset(), ALL_TERMS, "pooled")
    data, point = unwhitened_data(problem), problem.start(np.random.default_rng(3))
    true, forced = (density_and_gradient(program, data | {"extra_force": f}, point) for f in (0, 1))
    assert forced[0] == true[0]
    assert_close(forced[1], 2 * true[1])


def test_a_point_beyond_floating_point_is_impossible_and_not_nan():
    problem = problem_for(complete_dataset(), ALL_TERMS, "paper")
    point = stretched_start(problem, np.random.default_rng(4), 1e120)
    assert density_and_gradient("ratings", unwhitened_data(problem), point)[0] == -np.inf


@pytest.mark.parametrize("name", ["mtGPCM_RSt", "GPCM_RSj"])
def test_runs_of_items_match_the_textbook_and_threads_change_no_digit(name, monkeypatch):
    monkeypatch.setattr("mtirt.ratings.fit.problem._RATINGS_IN_A_RUN", 100)
    # Every size of scale that the kernel unrolls, and runs that start within a trait.
    dataset = complete_dataset(persons=21, tasks=[(n, 2 * n) for n in (3, 4, 5, 6, 7, 9)])
    problem = problem_for(dataset, MODELS[name], "pooled")
    data, point = unwhitened_data(problem), problem.start(np.random.default_rng(1))
    assert not set(data["first_in_run"]) <= set(data["first_item"])
    assert_programs_agree(data | {"threads": 3}, point)
    one, three = (density_and_gradient("ratings", data | {"threads": n}, point) for n in (1, 3))
    assert one[0] == three[0]
    assert np.array_equal(one[1], three[1])
