"""Everything that the Stan program needs for a rating model: data, starting points and a metric.

An SD with a limit is then bent below it, to limit * tanh(sd / limit).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import helmert

from mtirt.core.arrays import Floats, Indices
from mtirt.ratings.fit.layout import Layout, regression_data
from mtirt.ratings.fit.mode import (
    GAMMA,
    LIFT,
    SCALE,
    THETA,
    Mode,
    Point,
    find_mode,
    person_curvature,
    slope_curvature,
    threshold_curvature,
)
from mtirt.ratings.model import MIDPOINT, SHIFT, STRETCH, TERMS
from mtirt.ratings.settings import PaperPriors, PooledPriors
from mtirt.sampling.nuts import Part, Problem, join_parts, standard_part

_RATINGS_IN_A_RUN, _MOST_RUNS = 20_000, 32
Coordinates = dict[str, Part]  # in the order of the Stan program's parameter vector
_RIDGE = 1e-6
_NEAR_THE_LIMIT = 0.95


def build_problem(layout: Layout, priors: PaperPriors | PooledPriors) -> Problem:
    mode = find_mode(layout, priors)
    pooled = priors if isinstance(priors, PooledPriors) else PooledPriors()
    guide = build_guide(layout, mode, pooled.task_threshold)
    coordinates = _effect_coordinates(layout)
    regression = regression_data(layout, isinstance(priors, PooledPriors))
    if isinstance(priors, PooledPriors):
        sds = sd_coordinates(layout, mode, guide, priors)
        coordinates |= _pooled_coordinates(layout, sds)
        n_coefficients = regression["n_effects"] * regression["n_regressors"]
        coordinates["z_coefficient"] = standard_part(n_coefficients)
        knee, limit = sds.knee, sds.limit
    else:
        coordinates |= _paper_coordinates(layout, mode, priors)
        knee = limit = np.empty(0)
    data = {
        **_structure(layout),
        **guide,
        **regression,
        "n_basis": len(guide["basis"]),
        "n_tau_basis": len(guide["tau_basis"]),
        "n_correlations": len(coordinates["partial"][0]) if "partial" in coordinates else 0,
        "n_sds": len(knee),
        "extra_force": 0,
        "mixed": 0,
        "mixing": [],
        "knee": knee,
        "sd_limit": limit,
        "shift_tied": layout.shift_tied.astype(int) if layout.model.has(SHIFT) else [],
        "unpooled_sd": mode.sd["unpooled"],
        "pooled": int(isinstance(priors, PooledPriors)),
        "prior_beta": priors.beta if isinstance(priors, PaperPriors) else 0,
        "prior_tau": pooled.task_threshold,
        "prior_item_location": pooled.item_location,
        "prior_item_threshold": pooled.item_threshold,
        "prior_lkj": pooled.lkj_shape(layout.shift_rivals_correlations),
        "prior_group": pooled.group,
        "prior_alpha": priors.alpha,
        "prior_theta": priors.theta,
        "prior_gamma": priors.gamma,
        "prior_scale": priors.gamma_scale,
        "prior_shift": priors.gamma_shift,
    }
    first = sum(len(coordinates[name][0]) for name in ("z_beta", "z_alpha"))
    shape = regression["n_effects"], layout.n_persons - 1
    persons = first + np.arange(np.prod(shape)).reshape(shape).T
    return Problem(data, *join_parts(coordinates.values()), may_choose_paths=True, blocks=persons)


def _structure(layout: Layout) -> dict[str, Any]:
    first_threshold = np.cumulative_sum(layout.task_steps[layout.item_task], include_initial=True)
    runs = _runs_of_items(layout)
    # Each answer starts a run of ones at its item's first threshold.
    starts, size = first_threshold[layout.item], first_threshold[-1] + 1
    changes = np.bincount(starts, minlength=size) - np.bincount(
        starts + layout.answer, minlength=size
    )
    counted_from_one = {
        "person": layout.person,
        "first_rating": layout.first_rating,
        "first_threshold": first_threshold,
        "first_item": layout.first_item,
        "first_trait": layout.first_trait,
        "first_tau": np.cumulative_sum(layout.task_steps, include_initial=True),
        "item_trait": layout.item_trait,
        "trait_task": layout.trait_task,
        "trait_style": layout.trait_style,
        "first_in_run": runs,
    }
    sizes = ("n_persons", "n_items", "n_tasks", "n_traits", "n_styles")
    return {
        **{name: indices + 1 for name, indices in counted_from_one.items()},
        **{name: getattr(layout, name) for name in sizes},
        "family": np.array([family.number for family in layout.families])[layout.item_task],
        "has_sliders": int(layout.cell.size > 0),
        "cell": layout.cell.ravel(),
        "slopes": int(layout.model.slopes),
        **{f"has_{term.role}": int(layout.model.has(term)) for term in TERMS},
        **{f"{name}_member": member for name, member in layout.members().items()},
        "n_ratings": len(layout.answer),
        "n_thresholds": int(first_threshold[-1]),
        "n_taus": int(layout.task_steps.sum()),
        "n_runs": len(runs) - 1,
        "threads": 1,
        "reached": np.cumsum(changes)[:-1],
        "answer": layout.answer,
        "item_key": layout.item_key,
        "weight": np.concatenate([layout.task_weights[task] for task in layout.item_task]),
    }


def _runs_of_items(layout: Layout) -> Indices:
    """Cut the items into runs of similar cost. Each run has its own copy of a row of persons."""
    n_ratings = len(layout.answer)
    wanted = np.clip(n_ratings // max(_RATINGS_IN_A_RUN, 8 * layout.n_persons), 1, _MOST_RUNS)
    cuts = np.searchsorted(layout.first_rating, np.arange(wanted) * n_ratings / wanted)
    return np.union1d(cuts, [layout.n_items])


def _effect_coordinates(layout: Layout) -> Coordinates:
    model, free = layout.model, layout.n_persons - 1
    return {
        "z_beta": standard_part(len(layout.threshold_item)),
        "z_alpha": standard_part(model.slopes * (layout.n_items - layout.n_traits)),
        "z_theta": standard_part(layout.n_traits * free),
        "z_style": standard_part(len(model.terms) * layout.n_styles * free),
    }


@dataclass(frozen=True, eq=False)
class SdCoordinates:
    knee: Floats
    centre: Floats
    spread: Floats
    limit: Floats  # 0 for none


def _pooled_coordinates(layout: Layout, sds: SdCoordinates) -> Coordinates:
    sizes = np.diff(layout.first_trait) + len(layout.model.correlated_terms)
    n_correlations = int((sizes * (sizes - 1) // 2).sum())
    return {
        "z_tau": standard_part(int(layout.task_steps.sum())),
        "sds": (sds.centre, sds.spread),
        "partial": (np.zeros(n_correlations), np.full(n_correlations, layout.n_persons**-0.5)),
    }


def _paper_coordinates(layout: Layout, mode: Mode, priors: PaperPriors) -> Coordinates:
    model, n_persons = layout.model, layout.n_persons
    n_items = np.diff(layout.first_item)
    n_thresholds = n_items * layout.task_steps[layout.trait_task]
    stretch = mode.sd["unpooled"][layout.trait_task]
    squared_weights = np.array([weights @ weights for weights in layout.task_weights])
    # How firmly the thresholds' prior holds the common part of each term.
    pulls = {
        MIDPOINT: layout.by_style(n_items * squared_weights[layout.trait_task] / stretch**2),
        STRETCH: 2 * layout.by_style(n_thresholds),
        SHIFT: layout.by_style(n_thresholds / stretch**2),
    }
    precisions = {"theta": n_persons / priors.theta**2 + n_thresholds / stretch**2}
    if model.slopes:
        precisions["alpha"] = n_items / priors.alpha**2 + 2 * n_persons
    for term in model.terms:
        precisions[term.name] = n_persons / getattr(priors, term.name) ** 2 + pulls[term]
    centres = {STRETCH.name: np.log(stretch[layout.first_trait[:-1]] / priors.beta)}
    return {
        f"free_{name}": (centres.get(name, np.zeros(len(amount))), amount**-0.5)
        for name, amount in precisions.items()
    }


def build_guide(layout: Layout, mode: Mode, tau_sd: float) -> dict[str, Floats]:
    point = mode.point
    gradient, information = slope_curvature(layout, point)
    return {
        "alpha_information": information,
        "alpha_score": gradient + information * np.log(point.alpha),
        **_person_guide(layout, point),
        **_threshold_guide(layout, mode, tau_sd),
    }


def _person_guide(layout: Layout, point: Point) -> dict[str, Floats]:
    """Guide each effect given those that Stan builds before it, with the rest held at the mode."""
    gradient, information = person_curvature(layout, point)
    style, by_style = layout.trait_style, layout.by_style
    at_mode = {THETA: point.theta, GAMMA: point.gamma[style]}
    if layout.model.moves_thresholds:
        at_mode |= {SCALE: point.scale[style], LIFT: point.lift[style]}

    def score(effect: int, *given: int) -> Floats:
        terms = (information[..., effect, b] * at_mode[b] for b in (effect, *given) if b in at_mode)
        return gradient[..., effect] + sum(terms)

    scale_information = by_style(information[..., SCALE, SCALE]) * point.scale**2
    scale_gradient = by_style(gradient[..., SCALE]) * point.scale
    return {
        "scale_information": scale_information,
        "scale_score": scale_gradient + scale_information * np.log(point.scale),
        "shift_information": by_style(information[..., LIFT, LIFT]),
        "shift_score": by_style(score(LIFT, SCALE, THETA)),
        "shift_by_scale": by_style(information[..., LIFT, SCALE]),
        "theta_information": information[..., THETA, THETA],
        "theta_score": score(THETA, SCALE, LIFT),
        "theta_by_scale": information[..., THETA, SCALE],
        "theta_by_shift": information[..., THETA, LIFT],
        "gamma_information": by_style(information[..., GAMMA, GAMMA]),
        "gamma_score": by_style(score(GAMMA, SCALE, LIFT, THETA)),
        "gamma_by_scale": by_style(information[..., GAMMA, SCALE]),
        "gamma_by_shift": by_style(information[..., GAMMA, LIFT]),
        "gamma_by_theta": information[..., GAMMA, THETA],
    }


def _split_location(information: Floats) -> tuple[Floats, Floats, Floats]:
    """Diagonalise threshold information into a location and deviations that sum to zero.

    Returns the weights that read the location off the thresholds, the deviations' directions
    (one a row), and the information of the location followed by that of each deviation.
    """
    steps = information.shape[-1]
    information = information + _RIDGE * np.eye(steps)
    pull = information.sum(axis=-1)
    total = pull.sum(axis=-1, keepdims=True)
    profiled = information - pull[..., None] * (pull / total)[..., None, :]
    contrasts = helmert(steps)
    values, vectors = np.linalg.eigh(contrasts @ profiled @ contrasts.T)
    amounts = np.concatenate([total, np.maximum(values, _RIDGE)], axis=-1)
    return pull / total, vectors.swapaxes(-1, -2) @ contrasts, amounts


def _threshold_guide(layout: Layout, mode: Mode, tau_sd: float) -> dict[str, Floats]:
    tasks = []
    curvature = zip(mode.free, *threshold_curvature(layout, mode), strict=True)
    for beta, gradient, information in curvature:
        score = gradient + np.matvec(information, beta)
        location_score = score.sum(axis=1, keepdims=True)
        weights, directions, amounts = _split_location(information)
        deviation_score = np.matvec(directions, score - weights * location_score)

        tau_weights, tau_directions, tau_amounts = _split_location(information.sum(axis=0))
        readers = np.vstack([tau_weights, tau_directions])
        squared_lengths = (readers**2).sum(axis=1)
        tasks.append(
            {
                "basis": directions,
                "beta_information": amounts,
                "beta_score": np.hstack([location_score, deviation_score]),
                "location_by_threshold": weights * amounts[:, :1],
                "tau_basis": np.linalg.inv(readers).T,
                "tau_guess": readers @ beta.mean(axis=0),
                "tau_error": 1 / tau_amounts,
                "tau_location_share": np.eye(len(readers))[0] / len(beta),
                "tau_threshold_share": squared_lengths / len(beta),
                "tau_variance": squared_lengths * tau_sd**2,
            }
        )
    return {name: np.concatenate([task[name].ravel() for task in tasks]) for name in tasks[0]}


def _one_sd(
    sd: float, information: Floats, blur: float, prior: float, limit: float
) -> tuple[float, ...]:
    """`blur` is the variance of another term that does the same work as these effects."""

    def error_of_variance(variance: float) -> float:
        fisher = ((information / (1 + information * (variance + blur))) ** 2).sum() / 2
        return (fisher + prior**-4) ** -0.5

    knee = np.sqrt(error_of_variance(0)) / 2  # about the smallest SD that the data could detect
    error = np.sqrt(sd**2 + error_of_variance(sd**2)) - sd
    if limit:
        share = min(sd / limit, _NEAR_THE_LIMIT)
        sd, error = limit * np.arctanh(share), min(error / (1 - share**2), limit / 2)
    slope = -np.expm1(-sd / knee)
    return knee, sd / knee + np.log(slope), error / (knee * max(slope, 0.5)), limit


def sd_coordinates(
    layout: Layout, mode: Mode, guide: dict[str, Floats], priors: PooledPriors
) -> SdCoordinates:
    model, sd, tasks = layout.model, mode.sd, range(layout.n_tasks)
    threshold_task = layout.item_task[layout.threshold_item]
    items = [
        guide["beta_information"][threshold_task == task].reshape(-1, layout.task_steps[task])
        for task in tasks
    ]
    slopes = [guide["alpha_information"][layout.task_items(task)] for task in tasks]
    blur = {
        "location": sd["threshold"] ** 2 / layout.task_steps,
        "theta": model.has(SHIFT) * sd[SHIFT.name][layout.trait_style] ** 2,
        SHIFT.name: 1 / layout.by_style(sd["theta"] ** -2.0),
    }
    # In the Stan program's order.
    effects: dict[str, tuple[bool, Iterable[Floats], float]] = {
        "location": (True, [amounts[:, 0] for amounts in items], priors.item_location),
        "threshold": (True, [amounts[:, 1:] for amounts in items], priors.item_threshold),
        "alpha": (model.slopes, slopes, priors.alpha),
        "theta": (True, guide["theta_information"], priors.theta),
        MIDPOINT.name: (model.has(MIDPOINT), guide["gamma_information"], priors.gamma),
        STRETCH.name: (model.has(STRETCH), guide["scale_information"], priors.gamma_scale),
        SHIFT.name: (model.has(SHIFT), guide["shift_information"], priors.gamma_shift),
    }
    limits = {"alpha": priors.alpha_limit, STRETCH.name: priors.gamma_scale_limit}
    rows = [
        _one_sd(
            sd[name][index],
            amounts,
            blur[name][index] if name in blur else 0,
            prior,
            limits.get(name, 0),
        )
        for name, (present, information, prior) in effects.items()
        if present
        for index, amounts in enumerate(information)
        if not (name == SHIFT.name and layout.shift_tied[index])
    ]
    return SdCoordinates(*np.array(rows).T)
