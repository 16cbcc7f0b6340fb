"""Laplace's method against quadrature of the textbook likelihood."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from decide_cases import known_study, three_tasks
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from mtirt.ratings.decide.laplace import Population, TaskAnswers, integrate, with_own_styles
from mtirt.ratings.fit.layout import Layout

GRID = np.linspace(-4.5, 4.5, 31)
LOG_WEIGHTS = log_softmax(-0.5 * GRID**2)


class Case:
    def __init__(self, model, persons, shift_sd=0.0):
        design = three_tasks(0.5, 0, persons, (20, 20), 5)
        design = replace(design, tasks=[replace(t, reversed_items=5) for t in design.tasks])
        self.dataset, self.posterior = known_study(design, model=model)
        layout = Layout.of(self.dataset, self.posterior.model, "centred")
        self.population = replace(
            Population.of(layout, self.posterior, False),
            style_covariance=np.diag([0, shift_sd**2, 0.25]),
        )
        items = self.posterior.beta[:, 0], self.posterior.alpha[:, 0]
        self.tasks = [TaskAnswers(layout, k, *items, self.population) for k in range(2)]

    def log_likelihood(self, person, task, log_scale, shift, gamma, trait_score):
        """Broadcast over the last four arguments."""
        data = self.dataset
        rows = (data.person_index == person) & (data.task_index == task)
        item, answer = data.item_index[rows], data.category[rows]
        log_scale, shift, gamma, trait_score = (
            np.asarray(x)[..., None, None] for x in (log_scale, shift, gamma, trait_score)
        )
        theta = self.population.trait_mean[task] + self.population.trait_sd[task] * trait_score
        slope = data.items["key"].to_numpy()[item, None] * self.posterior.alpha[item]
        beta = self.posterior.beta.reshape(-1, 4)[item]
        odds = slope * theta - np.exp(log_scale) * (beta - shift) + (2.5 - np.arange(1, 5)) * gamma
        logits = np.concatenate([np.zeros_like(odds[..., :1]), odds.cumsum(axis=-1)], axis=-1)
        return log_softmax(logits, axis=-1)[..., np.arange(len(item)), answer].sum(axis=-1)


def test_a_fixed_style_with_the_trait_and_the_shift_integrated_out():
    case = Case("mtGPCM_RStj", 4, shift_sd=0.3)
    style = np.random.default_rng(1).normal(0, 0.3, (4, 3))
    ours = integrate(case.tasks[:1], [style], np.zeros((3, 3))).log_density
    for person, (log_scale, shift, gamma) in enumerate(style):
        values = case.log_likelihood(person, 0, log_scale, shift + 0.3 * GRID[:, None], gamma, GRID)
        exact = logsumexp(values + LOG_WEIGHTS[:, None] + LOG_WEIGHTS)
        assert ours[person] == pytest.approx(exact, abs=0.02)


def test_a_style_learned_from_two_tasks():
    case = Case("mtGPCM_RStj", 2)
    ours = integrate(case.tasks, [np.zeros(3)] * 2, np.diag([0.3, 0, 0.5]))
    log_scale, gamma = np.array(list(product(0.3 * GRID, 0.5 * GRID))).T
    for person in range(2):
        joint = np.add.outer(LOG_WEIGHTS, LOG_WEIGHTS).ravel()
        for task in range(2):
            values = case.log_likelihood(person, task, log_scale[:, None], 0, gamma[:, None], GRID)
            joint += logsumexp(values + LOG_WEIGHTS, axis=1)
        assert ours.log_density[person] == pytest.approx(logsumexp(joint), abs=0.1)
        mass = np.exp(log_softmax(joint))
        for index, values in ((0, log_scale), (2, gamma)):
            mean = mass @ values
            sd = np.sqrt(mass @ (values - mean) ** 2)
            assert ours.deviation[person, index] == pytest.approx(mean, abs=0.25 * sd)
            assert np.sqrt(ours.covariance[person, index, index]) == pytest.approx(sd, rel=0.1)


def test_a_tasks_own_spread_maximises_the_exact_marginal_likelihood():
    case = Case("mtGPCM_RSt", 20)
    # Started far from the answer.
    start = replace(case.population, style_covariance=np.diag([0, 0, 0.01]))
    ours, gamma = with_own_styles(case.tasks[0], start), np.linspace(-3, 3, 61)
    values = np.array([case.log_likelihood(p, 0, 0, 0, gamma[:, None], GRID) for p in range(20)])
    by_gamma = logsumexp(values + LOG_WEIGHTS, axis=2)

    def loss(x):
        return -logsumexp(by_gamma + log_softmax(-0.5 * ((gamma - x[0]) / x[1]) ** 2), axis=1).sum()

    exact = minimize(loss, [0, 0.5])
    # Modes stand in for means, which biases the estimates. The test uses only their height.
    assert loss([ours.centre[2], ours.factor[2, 2]]) - exact.fun < 0.2
    assert abs(ours.factor[2, 2]) == pytest.approx(exact.x[1], rel=0.1)
    assert ours.integral.log_density.sum() == pytest.approx(-exact.fun, abs=0.3)
