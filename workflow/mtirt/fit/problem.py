"""Everything that the Stan program needs for a rating model: data, starting points and a metric."""

from typing import Any

import numpy as np

from mtirt.data.dataset import Indices
from mtirt.fit.group_means import group_data
from mtirt.fit.guide import build_guide
from mtirt.fit.layout import Layout
from mtirt.fit.mode import Mode, find_mode
from mtirt.fit.sampling_problem import Part, Problem, join_parts, standard_part
from mtirt.fit.sd_coordinates import SdCoordinates, sd_coordinates
from mtirt.settings.fitting import PaperPriors, PooledPriors

_RATINGS_IN_A_RUN, _MOST_RUNS = 20_000, 32
Coordinates = dict[str, Part]  # in the order of the Stan program's parameter vector


def build_problem(layout: Layout, priors: PaperPriors | PooledPriors) -> Problem:
    mode = find_mode(layout, priors)
    pooled = priors if isinstance(priors, PooledPriors) else PooledPriors()
    guide = build_guide(layout, mode.point, pooled.task_threshold)
    coordinates = _effect_coordinates(layout)
    groups = group_data(layout, isinstance(priors, PooledPriors))
    if isinstance(priors, PooledPriors):
        sds = sd_coordinates(layout, mode, guide, priors)
        coordinates |= _pooled_coordinates(layout, sds)
        coordinates["z_group"] = standard_part(groups["n_effects"] * max(groups["n_groups"] - 1, 0))
        knee, limit = sds.knee, sds.limit
    else:
        coordinates |= _paper_coordinates(layout, mode, priors)
        knee = limit = np.empty(0)
    data = {
        **_structure(layout),
        **guide,
        **groups,
        "n_basis": len(guide["basis"]),
        "n_tau_basis": len(guide["tau_basis"]),
        "n_correlations": len(coordinates["partial"][0]) if "partial" in coordinates else 0,
        "n_sds": len(knee),
        "knee": knee,
        "sd_limit": limit,
        "shift_tied": layout.shift_tied.astype(int) if layout.model.jonas else [],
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
    return Problem(data, *join_parts(coordinates.values()), may_choose_paths=True)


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
        **{name: int(getattr(layout.model, name)) for name in ("slopes", "tutz", "jonas")},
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
        "z_gamma": standard_part(model.tutz * layout.n_styles * free),
        "z_scale": standard_part(model.jonas * layout.n_styles * free),
        "z_shift": standard_part(model.jonas * layout.n_styles * free),
    }


def _pooled_coordinates(layout: Layout, sds: SdCoordinates) -> Coordinates:
    sizes = np.diff(layout.first_trait) + layout.model.tutz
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
    gamma_pull = layout.by_style(n_items * squared_weights[layout.trait_task] / stretch**2)
    shift_pull = layout.by_style(n_thresholds / stretch**2)
    scale_pull = 2 * layout.by_style(n_thresholds)
    precisions = {
        "theta": (True, n_persons / priors.theta**2 + n_thresholds / stretch**2),
        "alpha": (model.slopes, n_items / priors.alpha**2 + 2 * n_persons),
        "gamma": (model.tutz, n_persons / priors.gamma**2 + gamma_pull),
        "scale": (model.jonas, n_persons / priors.gamma_scale**2 + scale_pull),
        "shift": (model.jonas, n_persons / priors.gamma_shift**2 + shift_pull),
    }
    log_scale = np.log(stretch[layout.first_trait[:-1]] / priors.beta)
    return {
        f"free_{name}": (log_scale if name == "scale" else np.zeros(len(amount)), amount**-0.5)
        for name, (present, amount) in precisions.items()
        if present
    }
