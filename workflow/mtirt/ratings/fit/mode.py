"""A rough posterior mode, by Fisher scoring with EM steps for the SDs.

It shapes the sampler's coordinates and starting points, and stands in for a fit to half of the
raters. No reported parameter comes from it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mtirt.core.arrays import Floats, Indices, summer
from mtirt.ratings.families import Family
from mtirt.ratings.fit.layout import Layout, members_of
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import MIDPOINT, SHIFT, STRETCH, TERMS, Model
from mtirt.ratings.settings import PaperPriors, PooledPriors

_MOST_ROUNDS = 60
_SETTLED = 0.005
_SD_RANGE = (0.03, 5.0)
_ABSENT = 1e12  # a prior precision that pins a term the model lacks

# The predictor is linear in these four; LIFT is gamma_scale * gamma_shift.
THETA, SCALE, LIFT, GAMMA = range(4)
STYLE = (STRETCH, SHIFT, MIDPOINT)  # the terms behind the last three
_CELLS_AT_ONCE = 40_000  # few enough for the CPU's cache
_DIFFERENCE = 1e-5


@dataclass(eq=False)
class Point:
    beta: list[Floats]  # for each task: item, threshold
    alpha: Floats
    theta: Floats  # trait, person
    scale: Floats  # style, person
    lift: Floats
    gamma: Floats


@dataclass(eq=False)
class Mode:
    point: Point
    free: list[Floats]  # what the family makes `point.beta` of, and the priors are on
    # By task: location, threshold, unpooled, alpha. By trait: theta. By style: each term.
    sd: dict[str, Floats]
    # In a product, each factor is fitted to the other's noise. So each is updated as if the other
    # were integrated out, or the rounds would run off to huge values that explain nothing.
    n_thresholds: Floats  # by task: the effective number that were fitted
    n_thetas: Floats  # the same by trait
    slope_error: Floats  # by trait: the mean posterior variance of log alpha

    def as_draw(self, model: Model, style_weights: str) -> Posterior:
        point = self.point
        styles = {MIDPOINT: point.gamma, STRETCH: point.scale, SHIFT: point.lift / point.scale}
        effects = {"beta": np.concatenate(point.beta, axis=None), "theta": point.theta.T}
        effects |= {term.name: styles[term].T for term in model.terms}
        if model.slopes:
            effects["alpha"] = point.alpha
        draw = {name: values[..., None] for name, values in effects.items()}
        return Posterior(model, "pooled", style_weights, 1, **draw)


def find_mode(layout: Layout, priors: PaperPriors | PooledPriors) -> Mode:
    mode = _start(layout, priors)
    members = layout.members()
    for done in range(_MOST_ROUNDS):
        before = _person_values(mode.point)
        _update_thresholds(layout, mode, priors)
        _update_persons(layout, mode, members, learn=isinstance(priors, PooledPriors))
        # Slopes mean nothing until the traits have settled.
        if layout.model.slopes and done >= 2:
            _update_slopes(layout, mode, members["item"], learn=isinstance(priors, PooledPriors))
        if isinstance(priors, PooledPriors):
            _restrict_sds(layout, mode.sd, priors)
        if done > 5 and np.abs(_person_values(mode.point) - before).max() < _SETTLED:
            break
    _update_thresholds(layout, mode, priors)
    return mode


def _restrict_sds(layout: Layout, sd: dict[str, Floats], priors: PooledPriors) -> None:
    sd["alpha"] = np.minimum(sd["alpha"], priors.alpha_limit)
    sd[STRETCH.name] = np.minimum(sd[STRETCH.name], priors.gamma_scale_limit)
    tied = layout.shift_tied
    trait = layout.first_trait[:-1][tied]
    common = np.hypot(sd[SHIFT.name][tied], sd["theta"][trait]) / np.sqrt(2)
    sd[SHIFT.name][tied] = sd["theta"][trait] = common


def _person_values(point: Point) -> Floats:
    return np.concatenate([point.theta, point.gamma, np.log(point.scale)])


def _start(layout: Layout, priors: PaperPriors | PooledPriors) -> Mode:
    free = []
    for task, (steps, family) in enumerate(zip(layout.task_steps, layout.families, strict=True)):
        items = layout.task_items(task)
        answers = layout.answer[slice(*layout.first_rating[[items.start, items.stop]])]
        counts = np.bincount(answers, minlength=steps + 1).astype(np.float64) + 1
        free.append(np.tile(family.start(counts), (items.stop - items.start, 1)))
    beta = [family.thresholds(each.T).T for each, family in zip(free, layout.families, strict=True)]
    styles = np.zeros((layout.n_styles, layout.n_persons))
    theta = np.zeros((layout.n_traits, layout.n_persons))
    point = Point(beta, np.ones(layout.n_items), theta, styles + 1, styles.copy(), styles.copy())
    sd = {
        "alpha": np.full(layout.n_tasks, priors.alpha),
        "theta": np.full(layout.n_traits, priors.theta),
        **{term.name: np.full(layout.n_styles, getattr(priors, term.name)) for term in TERMS},
        "location": np.ones(layout.n_tasks),
        "threshold": np.full(layout.n_tasks, 0.3),
        "unpooled": np.full(layout.n_tasks, priors.beta if isinstance(priors, PaperPriors) else 1),
    }
    sd = {name: values.astype(float) for name, values in sd.items()}
    return Mode(point, free, sd, np.zeros(layout.n_tasks), *np.zeros((2, layout.n_traits)))


def _limited(step: Floats) -> Floats:
    """Shorten steps along the last axis, since a full one can overshoot far from the mode."""
    return step / np.maximum(1, np.abs(step).max(axis=-1, keepdims=True))


def _learned_sd(mean_square: Floats | float) -> Floats:
    return np.clip(np.sqrt(mean_square), *_SD_RANGE)


def _update_thresholds(layout: Layout, mode: Mode, priors: PaperPriors | PooledPriors) -> None:
    mean_squares = np.zeros(layout.n_tasks)
    curvature = zip(mode.free, *threshold_curvature(layout, mode), strict=True)
    for task, (beta, gradient, information) in enumerate(curvature):
        steps = beta.shape[1]
        identity, tau = np.eye(steps), np.zeros(steps)
        prior = mode.sd["unpooled"][task] ** 2 * identity
        if isinstance(priors, PooledPriors):
            prior = mode.sd["threshold"][task] ** 2 * identity + mode.sd["location"][task] ** 2
        precision = np.linalg.inv(prior)
        covariance = np.linalg.inv(information + precision)
        mode.n_thresholds[task] = np.vdot(information, covariance)
        alone = np.matvec(covariance, gradient + np.matvec(information, beta))
        if isinstance(priors, PooledPriors):
            # tau and the items are solved together; in turns they would creep.
            tau_precision = (precision - precision @ covariance @ precision).sum(axis=0)
            tau_precision += identity / priors.task_threshold**2
            tau = np.linalg.solve(tau_precision, precision @ alone.sum(axis=0))
        beta += _limited(alone + covariance @ (precision @ tau) - beta)
        mode.point.beta[task] = layout.families[task].thresholds(beta.T).T
        spread = (beta - tau).T @ (beta - tau) / len(beta) + covariance.mean(axis=0)
        mean_squares[task] = np.trace(spread) / steps
        within = (np.trace(spread) - spread.sum() / steps) / max(steps - 1, 1)
        mode.sd["threshold"][task] = _learned_sd(within)
        mode.sd["location"][task] = _learned_sd(max(spread.mean() - within / steps, 0.01))
    stretches = layout.model.has(STRETCH) and all(each.stretches for each in layout.families)
    if isinstance(priors, PaperPriors) and stretches:
        # The common size of gamma_scale is free, and stretches beta to fit its prior.
        if layout.model.multitask:
            mean_squares[:] = np.average(mean_squares, weights=[b.size for b in mode.point.beta])
        mode.sd["unpooled"] = np.clip(np.sqrt(mean_squares), 0.3, 2 * priors.beta)


def _member_mean(values: Floats, member: Floats) -> Floats:
    return (values * member).sum(axis=-1) / member.sum(axis=-1)


@dataclass(frozen=True, eq=False)
class _Newton:
    """A step of all persons, from `theta` and `style`: log scale, shift and gamma."""

    theta: Floats  # trait, person
    style: Floats  # style column, person, 3
    theta_step: Floats
    step: Floats
    theta_precision: Floats  # given the style
    slope: Floats  # how far a trait falls back for each unit of style
    covariance: Floats  # of the style


def linked_curvature(layout: Layout, point: Point) -> tuple[Floats, Floats]:
    """As `person_curvature`, but by theta, log scale, shift and gamma."""
    gradient, information = person_curvature(layout, point)
    chain = np.tile(np.eye(4), (*point.scale.shape, 1, 1))
    chain[..., SCALE, SCALE] = chain[..., LIFT, LIFT] = point.scale
    chain[..., SCALE, LIFT] = point.lift
    chain = chain[layout.trait_style]
    return np.matvec(chain, gradient), chain @ information @ chain.mT


def _person_curvature(layout: Layout, mode: Mode) -> tuple[Floats, Floats]:
    """With the items integrated out."""
    point = mode.point
    gradient, information = linked_curvature(layout, point)
    part = information[..., LIFT, LIFT]
    whole = np.bincount(layout.trait_task, part.sum(axis=1)).clip(1e-12)
    overfit = part * (mode.n_thresholds / whole)[layout.trait_task, None]
    gradient[..., SCALE] -= overfit
    information[..., SCALE, SCALE] += 2 * overfit
    blur = information[..., THETA, THETA] * mode.slope_error[:, None]
    gradient[..., THETA] -= blur * point.theta
    information[..., THETA, THETA] += blur
    return gradient, information


def _keep_sums_at_zero(layout: Layout, members: dict[str, Floats], newton: _Newton) -> None:
    """Those who say least about an effect give way most.

    Moving everyone alike would undo the fit of the others, and the rounds would drift away.
    """
    theta_step, step, slope = newton.theta_step, newton.step, newton.slope
    counted = np.stack([members_of(term, members) for term in STYLE], -1)
    for column, traits in enumerate(map(slice, layout.first_trait, layout.first_trait[1:])):
        rated, own = members["theta"][traits], counted[column]
        # How each constraint's sum, traits first, responds to a push on a person's style.
        reach = np.concatenate([-slope[traits] * rated[..., None], own * np.eye(3)[:, None]])
        yielding = np.matvec(newton.covariance[column], reach)
        alone = rated / newton.theta_precision[traits]
        system = np.tensordot(reach, yielding, ((1, 2), (1, 2)))
        system += np.diag([*alone.sum(axis=1), 0, 0, 0])
        excess = [
            *np.vecdot(rated, (newton.theta + theta_step)[traits]),
            *np.vecdot(own.T, (newton.style + step)[column].T),
        ]
        force = np.linalg.solve(system, excess)
        back = np.tensordot(force, yielding, 1)
        step[column] -= back
        theta_step[traits] += np.vecdot(slope[traits], back) - force[:-3, None] * alone


def _update_persons(layout: Layout, mode: Mode, members: dict[str, Floats], learn: bool) -> None:
    """Take one joint step in each person's traits, log scale, shift and gamma."""
    point, sd, model, style = mode.point, mode.sd, layout.model, layout.trait_style
    gradient, information = _person_curvature(layout, mode)
    values = np.stack([np.log(point.scale), point.lift / point.scale, point.gamma], axis=-1)
    precision = np.stack([sd[term.name] for term in STYLE], axis=-1)[:, None] ** -2.0
    precision = np.where([model.has(term) for term in STYLE], precision, _ABSENT)

    # Traits do not meet each other, so they are eliminated first.
    theta_precision = information[..., THETA, THETA] + sd["theta"][:, None] ** -2.0
    theta_gradient = gradient[..., THETA] - point.theta / sd["theta"][:, None] ** 2
    mode.n_thetas = (information[..., THETA, THETA] / theta_precision).sum(axis=1)
    slope = information[..., THETA, 1:] / theta_precision[..., None]
    left = information[..., 1:, 1:] - slope[..., None] * information[..., THETA, None, 1:]
    covariance = np.linalg.inv(layout.by_style(left) + precision[..., None] * np.eye(3))
    pull = layout.by_style(gradient[..., 1:] - slope * theta_gradient[..., None])
    step = np.matvec(covariance, pull - precision * values)
    theta_step = theta_gradient / theta_precision - np.vecdot(slope, step[style])
    newton = _Newton(point.theta, values, theta_step, step, theta_precision, slope, covariance)
    _keep_sums_at_zero(layout, members, newton)

    shortened = 0.5 / np.maximum(np.abs(step).max(axis=-1), 0.5)
    log_scale, shift, point.gamma = np.moveaxis(values + step * shortened[..., None], -1, 0)
    point.theta = point.theta + np.clip(theta_step * shortened[style], -1, 1)
    point.scale = np.exp(log_scale)
    point.lift = point.scale * shift
    if learn:
        variance = np.moveaxis(np.diagonal(covariance, axis1=-2, axis2=-1), -1, 0)
        theta_variance = 1 / theta_precision + np.vecdot(slope, np.matvec(covariance[style], slope))
        sd["theta"] = _learned_sd(_member_mean(point.theta**2 + theta_variance, members["theta"]))
        for term, mean, own in zip(STYLE, (log_scale, shift, point.gamma), variance, strict=True):
            sd[term.name] = _learned_sd(_member_mean(mean**2 + own, members_of(term, members)))


def _update_slopes(layout: Layout, mode: Mode, member: Floats, learn: bool) -> None:
    gradient, information = slope_curvature(layout, mode.point)
    precision = mode.sd["alpha"][layout.item_task] ** -2.0
    log_alpha = np.log(mode.point.alpha)
    trait = layout.item_trait
    overfit = information * (mode.n_thetas / np.bincount(trait, information).clip(1e-12))[trait]
    information = information + 2 * overfit
    variance = member / (information + precision)
    step = variance * (gradient - overfit - precision * log_alpha)
    step -= variance * (np.bincount(trait, log_alpha + step) / np.bincount(trait, variance))[trait]
    log_alpha += np.clip(step, -0.3, 0.3)
    mode.point.alpha = np.exp(log_alpha)
    mode.slope_error = np.bincount(trait, variance) / np.bincount(trait, member)
    if learn:
        squares = np.bincount(layout.item_task, log_alpha**2 + 1 / (information + precision))
        mode.sd["alpha"] = _learned_sd(squares / np.bincount(layout.item_task))


@dataclass(frozen=True, eq=False)
class _Chunk:
    """Some ratings of one task, and the parts of their predictor."""

    family: Family
    task: int
    item: Indices
    local_item: Indices
    trait: Indices
    person: Indices
    answer: Indices
    theta: Floats
    level: Floats
    beta: Floats  # threshold, item of the task
    scale: Floats
    gamma: Floats
    weights: Floats

    @property
    def logits(self) -> Floats:
        """[category, rating]."""
        beta = self.beta.take(self.local_item, axis=1)
        predictor = self.family.predictor(self.level, beta, self.scale, self.gamma, self.weights)
        return self.family.logits(predictor)

    @cached_property
    def probabilities(self) -> Floats:
        logits = self.logits
        mass = np.exp(logits - logits.max(axis=0))
        return mass / mass.sum(axis=0)

    def derivative(self, part: str, moved: Callable[[float], Floats]) -> Floats:
        """Of the logits, by finite differences. `moved` gives a part at a small distance."""
        changes: list[dict[str, Any]] = [{part: moved(h)} for h in (_DIFFERENCE, -_DIFFERENCE)]
        ahead, behind = (replace(self, **change).logits for change in changes)
        return (ahead - behind) / (2 * _DIFFERENCE)

    def by_level(self) -> Floats:
        return self.derivative("level", lambda h: self.level + h)

    def by_scale(self) -> Floats:
        return self.derivative("scale", lambda h: self.scale * (1 + h)) / self.scale

    def by_gamma(self) -> Floats:
        return self.derivative("gamma", lambda h: self.gamma + h)

    def by_threshold(self, free: Floats, direction: Floats) -> Floats:
        return self.derivative("beta", lambda h: self.family.thresholds((free + h * direction).T))

    def moments(self, scores: Sequence[Floats]) -> tuple[Floats, Floats]:
        """From derivatives of the logits to each rating's gradients and Fisher information."""
        mass = self.probabilities
        centred = np.stack([each - (each * mass).sum(axis=0) for each in scores])
        covariance = np.einsum("akr,bkr->abr", centred * mass, centred)
        return centred[:, self.answer, np.arange(len(self.answer))], covariance


def _chunks(layout: Layout, point: Point) -> Iterator[_Chunk]:
    first_rating = layout.first_rating
    for task, weights in enumerate(layout.task_weights):
        items = layout.task_items(task)
        size = _CELLS_AT_ONCE // len(weights)
        end = first_rating[items.stop]
        for start in range(first_rating[items.start], end, size):
            rows = slice(start, min(start + size, end))
            item, person = layout.item[rows], layout.person[rows]
            trait = layout.item_trait[item]
            theta, own = point.theta[trait, person], (layout.trait_style[trait], person)
            yield _Chunk(
                family=layout.families[task],
                task=task,
                item=item,
                local_item=item - items.start,
                trait=trait,
                person=person,
                answer=layout.answer[rows],
                theta=theta,
                level=layout.item_key[item] * point.alpha[item] * theta + point.lift[own],
                beta=point.beta[task].T,
                scale=point.scale[own],
                gamma=point.gamma[own],
                weights=weights,
            )


def _from_zero(steps: Floats) -> Floats:
    return np.cumulative_sum(steps, axis=-1, include_initial=True)


def threshold_curvature(layout: Layout, mode: Mode) -> tuple[list[Floats], list[Floats]]:
    """Return, for each task, the gradients (item, s) and information (item, s, s) of `free`."""
    gradients = [np.zeros_like(free) for free in mode.free]
    information = [np.zeros((*free.shape, free.shape[1])) for free in mode.free]
    for chunk in _chunks(layout, mode.point):
        n_items, steps = mode.free[chunk.task].shape
        by_item, scale = summer(chunk.local_item, n_items), chunk.scale[:, None]
        if not chunk.family.tuned:
            scores = [chunk.by_threshold(mode.free[chunk.task], unit) for unit in np.eye(steps)]
            gradient, covariance = chunk.moments(scores)
            gradients[chunk.task] += by_item @ gradient.T
            summed = by_item @ covariance.reshape(steps**2, -1).T
            information[chunk.task] += summed.reshape(-1, steps, steps)
            continue
        tails = np.cumsum(chunk.probabilities[:0:-1], axis=0)[::-1].T
        reached = chunk.answer[:, None] > np.arange(steps)
        gradients[chunk.task] += by_item @ (scale * (tails - reached))
        for s in range(steps):
            row = by_item @ (scale**2 * (1 - tails[:, s, None]) * tails[:, s:])
            information[chunk.task][:, s, s:] += row
            information[chunk.task][:, s + 1 :, s] += row[:, 1:]
    return gradients, information


def slope_curvature(layout: Layout, point: Point) -> tuple[Floats, Floats]:
    """Return each item's gradient and information for log alpha."""
    gradient, information = np.zeros((2, layout.n_items))
    for chunk in _chunks(layout, point):
        if chunk.family.tuned:
            categories = np.arange(len(chunk.probabilities), dtype=np.float64)
            mean = categories @ chunk.probabilities
            residual = chunk.answer - mean
            variance = np.maximum(categories**2 @ chunk.probabilities - mean**2, 0)
        else:
            residual, variance = map(np.ravel, chunk.moments([chunk.by_level()]))
        effect = layout.item_key[chunk.item] * point.alpha[chunk.item] * chunk.theta
        gradient += np.bincount(chunk.item, effect * residual, layout.n_items)
        information += np.bincount(chunk.item, effect**2 * variance, layout.n_items)
    return gradient, information


def person_curvature(layout: Layout, point: Point) -> tuple[Floats, Floats]:
    """Return gradients (trait, person, 4) and information (trait, person, 4, 4)."""
    cells = layout.item_trait[layout.item] * layout.n_persons + layout.person
    gradient, information = np.empty((4, len(cells))), np.empty((4, 4, len(cells)))
    slopes, start = layout.item_key * point.alpha, 0
    for chunk in _chunks(layout, point):
        if chunk.family.tuned:
            by_scale = -_from_zero(point.beta[chunk.task]).T.take(chunk.local_item, axis=1)
            by_lift = np.arange(len(by_scale), dtype=np.float64)[:, None]
            by_gamma = _from_zero(chunk.weights)[:, None]
        else:
            by_scale, by_lift = chunk.by_scale(), chunk.by_level()
            by_gamma = chunk.by_gamma() if layout.model.has(MIDPOINT) else 0 * by_lift
        rows, slope = slice(start, start := start + len(chunk.item)), slopes[chunk.item]
        gradient[1:, rows], information[1:, 1:, rows] = chunk.moments([by_scale, by_lift, by_gamma])
        # A trait acts as the lift does, times the item's slope.
        gradient[THETA, rows] = slope * gradient[LIFT, rows]
        information[1:, THETA, rows] = slope * information[1:, LIFT, rows]
        information[THETA, 1:, rows] = information[1:, THETA, rows]
        information[THETA, THETA, rows] = slope * information[THETA, LIFT, rows]

    def by_person(values: Floats) -> Floats:
        each = values.reshape(math.prod(values.shape[:-1]), len(cells))
        sums = [np.bincount(cells, row, point.theta.size) for row in each]
        return np.stack(sums, axis=-1).reshape(*point.theta.shape, *values.shape[:-1])

    return by_person(gradient), by_person(information)
