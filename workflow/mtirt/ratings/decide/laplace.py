"""Integrate each person's traits and style out of some tasks, by Laplace's method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mtirt.core.arrays import Floats, Mask
from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.fit.mode import GAMMA, LIFT, SCALE, STYLE, THETA, Point, person_curvature
from mtirt.ratings.fit.posterior import EFFECTS, Posterior, open_stored, parameter_blocks
from mtirt.ratings.model import SHIFT
from mtirt.ratings.predict.probabilities import CHUNK_VALUES, Distribution
from mtirt.sampling.draws import Draws

_MOST_STEPS = 40
_TOLERANCE = 1e-4  # on twice the gain in log density that a step promises

# A style is a vector of the terms in STYLE, after their links. Each is 0 in a model without it.
_STRETCH, _SHIFT, _MIDPOINT = range(len(STYLE))
_DRAWS_USED = 400
# Moments over very many persons need fewer draws.
_FEWEST_DRAWS, _PERSONS_TIMES_DRAWS = 50, 10_000_000

# Keeps a wild Newton step finite until it is rejected.
_LARGEST_LOG_SCALE = 10.0
_MOST_ROUNDS = 6
_STYLE_TOLERANCE = 0.05  # nats over the whole task
_LARGEST_MOVE = 1.0  # in one round, since the normal approximation is local
_STARTING_SD = 0.1  # a spread of zero is a stationary point
_N = len(STYLE)


@dataclass(frozen=True, eq=False)
class Integral:
    """Persons are on the first axis. A deviation is a style less its centre."""

    log_density: Floats
    deviation: Floats
    covariance: Floats
    # The likelihood of the style at the mode, with the traits integrated out.
    gradient: Floats
    information: Floats
    mode: Floats  # standard scores: the style, then each task's nuisance


@dataclass(frozen=True, eq=False)
class Population:
    """Moments across persons, averaged over draws. They say nothing of any one person."""

    trait_mean: Floats
    trait_sd: Floats
    style_mean: Floats
    style_covariance: Floats
    in_model: Mask  # for each style parameter
    transferred: Mask  # the others are integrated out with the traits

    @classmethod
    def of(cls, layout: Layout, posterior: Posterior, remove_shift: bool) -> "Population":
        members = layout.members()
        traits = [
            _thinned(posterior.theta[:, trait])[rated > 0]
            for trait, rated in enumerate(members["theta"])
        ]
        style = style_draws(posterior)[members["style"][0] > 0]
        deviations = style - style.mean(axis=0)
        products = np.einsum("pad,pbd->ab", deviations, deviations) / style.shape[-1]
        in_model = np.array([posterior.model.has(term) for term in STYLE])
        return cls(
            trait_mean=np.array([draws.mean() for draws in traits]),
            trait_sd=np.sqrt([draws.var(axis=0, ddof=len(draws) > 1).mean() for draws in traits]),
            style_mean=style.mean(axis=(0, 2)),
            style_covariance=products / max(len(style) - 1, 1),
            in_model=in_model,
            transferred=in_model & [term != SHIFT or remove_shift for term in STYLE],
        )

    @property
    def style_factor(self) -> Floats:
        """A square root of the covariance of the transferred parameters."""
        mask = np.outer(self.transferred, self.transferred)
        values, vectors = np.linalg.eigh(self.style_covariance * mask)
        return mask * ((vectors * np.sqrt(values.clip(0))) @ vectors.T)

    @property
    def kept_shift_sd(self) -> float:
        """The SD of the shift where it counts as a trait."""
        return 0.0 if self.transferred[_SHIFT] else np.sqrt(self.style_covariance[_SHIFT, _SHIFT])


class TaskAnswers:
    """A person's `nuisance` is the task's traits and then the kept shift, as standard scores."""

    def __init__(
        self, layout: Layout, task: int, beta: Floats, alpha: Floats, population: Population
    ) -> None:
        items, traits = layout.task_items(task), np.flatnonzero(layout.trait_task == task)
        rows = slice(*layout.first_rating[[items.start, items.stop]])
        weights = layout.task_weights[task]
        self._layout = replace(
            layout,
            person=layout.person[rows],
            item=layout.item[rows] - items.start,
            answer=layout.answer[rows],
            item_trait=layout.item_trait[items] - traits[0],
            item_key=layout.item_key[items],
            trait_task=np.zeros_like(traits),
            task_weights=[weights],
            families=[layout.families[task]],
        )
        self._beta = beta[layout.item_task[layout.threshold_item] == task].reshape(-1, len(weights))
        self._alpha = alpha[items]
        self._trait_mean = population.trait_mean[traits]
        self._trait_sd = population.trait_sd[traits]
        self._shift_sd = population.kept_shift_sd
        self.n_nuisance = len(traits) + 1
        self.n_answers = np.bincount(self._layout.person, minlength=layout.n_persons)
        # For each style parameter: can it change an answer here?
        acts = [term.acts(weights, layout.families[task]) for term in STYLE]
        self.acts = population.in_model & acts & self.n_answers.any()

    def evaluate(self, style: Floats, nuisance: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each person's log likelihood, gradient and information, style first."""
        scale = np.exp(np.minimum(style[:, _STRETCH], _LARGEST_LOG_SCALE))
        lift = scale * (style[:, _SHIFT] + self._shift_sd * nuisance[:, -1])
        theta = (self._trait_mean + self._trait_sd * nuisance[:, :-1]).T
        point = Point(
            [self._beta], self._alpha, theta, scale[None], lift[None], style.T[[_MIDPOINT]]
        )
        n_persons, n_style = style.shape
        size = n_style + self.n_nuisance
        jacobian = np.zeros((n_persons, 4, size))
        jacobian[:, SCALE, _STRETCH] = jacobian[:, LIFT, _SHIFT] = scale
        jacobian[:, LIFT, _STRETCH] = lift
        jacobian[:, LIFT, -1] = scale * self._shift_sd
        jacobian[:, GAMMA, _MIDPOINT] = 1
        gradient, information = np.zeros((n_persons, size)), np.zeros((n_persons, size, size))
        by_trait = zip(*person_curvature(self._layout, point), self._trait_sd, strict=True)
        for column, (slope, curvature, sd) in enumerate(by_trait, n_style):
            jacobian[:, THETA] = sd * (np.arange(size) == column)
            gradient += np.einsum("pa,pab->pb", slope, jacobian)
            information += jacobian.transpose(0, 2, 1) @ curvature @ jacobian
        return self._log_likelihood(point), gradient, information

    def _log_likelihood(self, point: Point) -> Floats:
        layout = self._layout
        weights, family = layout.task_weights[0], layout.families[0]
        total, size = np.zeros(layout.n_persons), CHUNK_VALUES // len(weights)
        for start in range(0, len(layout.answer), size):
            rows = slice(start, start + size)
            person, item = layout.person[rows], layout.item[rows]
            theta = point.theta[layout.item_trait[item], person]
            scale, gamma = point.scale[0, person], point.gamma[0, person]
            level = layout.item_key[item] * self._alpha[item] * theta + point.lift[0, person]
            predictor = family.predictor(level, self._beta[item].T, scale, gamma, weights)
            values = Distribution(family, predictor).log_probability(layout.answer[rows])
            total += np.bincount(person, values, layout.n_persons)
        return total


def integrate(
    tasks: Sequence[TaskAnswers],
    centres: Sequence[Floats],
    factor: Floats,
    start: Floats | None = None,
) -> Integral:
    """A person's style in a task is the task's centre plus `factor` times shared standard scores.

    A centre is one style, or one for each person. A factor of zero holds the style there.
    """
    n_persons, size = len(tasks[0].n_answers), _N + sum(task.n_nuisance for task in tasks)
    best = np.zeros((n_persons, size)) if start is None else start
    height, step, promise, integral = _expand(tasks, centres, factor, best)
    for _ in range(_MOST_STEPS):
        if promise.max() < _TOLERANCE:
            break
        reached, next_step, next_promise, integral = _expand(tasks, centres, factor, best + step)
        rose = reached >= height - 1e-9
        best = np.where(rose[:, None], best + step, best)
        height = np.where(rose, reached, height)
        step = np.where(rose[:, None], next_step, step / 2)
        promise = np.where(rose, next_promise, promise / 2)
    if not np.array_equal(integral.mode, best):
        integral = _expand(tasks, centres, factor, best)[-1]
    return integral


def _expand(
    tasks: Sequence[TaskAnswers], centres: Sequence[Floats], factor: Floats, scores: Floats
) -> tuple[Floats, Floats, Floats, Integral]:
    """Return the log posterior, Newton's step, what it promises, and the integral around here."""
    deviation = scores[:, :_N] @ factor.T
    height = -0.5 * (scores**2).sum(axis=1)
    log_determinant, promise = np.zeros((2, len(scores)))
    gradient, information = np.zeros((len(scores), _N)), np.zeros((len(scores), _N, _N))
    ends = np.cumsum([task.n_nuisance for task in tasks])[:-1]
    eliminated = []
    for task, centre, own in zip(tasks, centres, np.hsplit(scores[:, _N:], ends), strict=True):
        value, slope, curvature = task.evaluate(centre + deviation, own)
        precision = curvature[:, _N:, _N:] + np.eye(task.n_nuisance)
        pull, cross = slope[:, _N:] - own, curvature[:, _N:, :_N]
        solved = np.linalg.solve(precision, np.dstack([pull, cross]))
        alone, response = solved[:, :, 0], solved[:, :, 1:]
        height += value
        log_determinant += np.linalg.slogdet(precision)[1]
        promise += (pull * alone).sum(axis=1)
        gradient += slope[:, :_N] - np.einsum("pna,pn->pa", cross, alone)
        information += curvature[:, :_N, :_N] - cross.transpose(0, 2, 1) @ response
        eliminated.append((alone, response))

    precision = factor.T @ information @ factor + np.eye(_N)
    inverse, pull = np.linalg.inv(precision), gradient @ factor - scores[:, :_N]
    step = np.einsum("pab,pb->pa", inverse, pull)
    move = step @ factor.T
    steps = [alone - np.einsum("pna,pa->pn", response, move) for alone, response in eliminated]
    log_density = height - 0.5 * (log_determinant + np.linalg.slogdet(precision)[1])
    covariance = factor @ inverse @ factor.T
    integral = Integral(log_density, deviation, covariance, gradient, information, scores)
    return height, np.hstack([step, *steps]), promise + (pull * step).sum(axis=1), integral


def read_for_transfer(path: Path, n_persons: int) -> Posterior:
    """Read the persons' effects thinned, and the items' as one draw: their mean over all."""
    wanted = min(_DRAWS_USED, max(_FEWEST_DRAWS, _PERSONS_TIMES_DRAWS // n_persons))
    arrays: dict[str, Any] = {}
    with open_stored(path) as stored:
        for name in filter(stored.shape, EFFECTS):
            if name in ("beta", "alpha"):
                blocks = parameter_blocks(stored, name)
                arrays[name] = np.vstack([b.mean(1, np.float64, keepdims=True) for b in blocks])
            else:
                arrays[name] = stored.block(
                    name, slice(None), step=max(1, stored.n_draws // wanted)
                )
    return Posterior(stored.model, stored.priors, stored.style_weights, stored.n_chains, **arrays)


def style_draws(posterior: Posterior) -> Floats:
    """Return a multitask model's styles as [person, parameter, draw], thinned."""
    n_persons, n_draws = _thinned(posterior.theta[:, 0]).shape
    style = np.zeros((n_persons, len(STYLE), n_draws))
    for term in posterior.model.terms:
        style[:, STYLE.index(term)] = term.link(_thinned(getattr(posterior, term.name)[:, 0]))
    return style


def _thinned(draws: Draws) -> Floats:
    return draws[..., :: max(1, draws.shape[-1] // _DRAWS_USED)].astype(np.float64)


@dataclass(frozen=True, eq=False)
class TaskStyle:
    centre: Floats
    factor: Floats
    integral: Integral


def with_fixed_styles(task: TaskAnswers, population: Population, deviation: Floats) -> TaskStyle:
    """Hold the differences between persons at `deviation`."""
    return _learn(task, population, deviation, np.zeros((_N, _N)), np.full(_N, False))


def with_own_styles(task: TaskAnswers, population: Population) -> TaskStyle:
    """Integrate the styles out, under SDs learned from this task alone.

    Correlations are left out: their estimates run to ±1, which would lend one parameter the
    reliability of another.
    """
    varies = population.transferred & task.acts
    variances = np.diag(population.style_covariance).clip(_STARTING_SD**2, 1)
    return _learn(task, population, np.zeros(_N), np.diag(np.sqrt(variances) * varies), varies)


def _learn(
    task: TaskAnswers, population: Population, deviation: Floats, factor: Floats, varies: Mask
) -> TaskStyle:
    # A unit normal prior keeps the centre finite where the answers are all alike.
    def height(style: TaskStyle) -> float:
        offset = style.centre - population.style_mean
        return float(style.integral.log_density.sum() - 0.5 * offset @ offset)

    free = np.append(task.acts, np.diag(varies))
    centre = population.style_mean
    best = TaskStyle(centre, factor, integrate([task], [centre + deviation], factor))
    damping = 1.0
    for _ in range(_MOST_ROUNDS):
        move, promise = _proposal(best, population.style_mean, free)
        if promise * damping < _STYLE_TOLERANCE:
            break
        centre = best.centre + damping * move[:_N]
        factor = best.factor + damping * move[_N:].reshape(_N, _N)
        integral = integrate([task], [centre + deviation], factor, best.integral.mode)
        if height(tried := TaskStyle(centre, factor, integral)) > height(best):
            best = tried
        else:
            damping /= 4
    return best


def _proposal(style: TaskStyle, prior_centre: Floats, free: Mask) -> tuple[Floats, float]:
    """Return the best change of centre and factor if each likelihood were normal, and its gain."""
    from scipy.optimize import minimize  # slow to import

    information = style.integral.information
    at_centre = style.integral.gradient + np.einsum(
        "pab,pb->pa", information, style.integral.deviation
    )

    def loss(move: Floats) -> tuple[float, Floats]:
        shift, factor = move[:_N], style.factor + move[_N:].reshape(_N, _N)
        covariance, offset = factor @ factor.T, style.centre + shift - prior_centre
        slope = at_centre - information @ shift
        widening = np.eye(_N) + information @ covariance
        solved = np.linalg.solve(widening, np.dstack([slope, information]))
        residual, precision = solved[:, :, 0], solved[:, :, 1:]
        value = (at_centre + slope).sum(axis=0) @ shift + (slope @ covariance * residual).sum()
        value -= np.linalg.slogdet(widening)[1].sum() + offset @ offset
        by_factor = (residual.T @ residual - precision.sum(axis=0)) @ factor
        return -0.5 * value, -np.append(residual.sum(axis=0) - offset, by_factor) * free

    still = np.zeros(len(free))
    bounds = [(-_LARGEST_MOVE * each, _LARGEST_MOVE * each) for each in free.astype(float)]
    if not free.any():
        return still, 0.0
    result = minimize(loss, still, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
    return result.x, loss(still)[0] - result.fun
