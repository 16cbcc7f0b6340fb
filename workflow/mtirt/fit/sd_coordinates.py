"""The sampler's coordinate for each learned SD: sd = knee * log(1 + exp(coordinate)).

An SD with a limit is then bent below it, to limit * tanh(sd / limit).
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mtirt.arrays import Floats
from mtirt.fit.layout import Layout
from mtirt.fit.mode import Mode
from mtirt.settings.fitting import PooledPriors

_NEAR_THE_LIMIT = 0.95


@dataclass(frozen=True, eq=False)
class SdCoordinates:
    knee: Floats
    centre: Floats
    spread: Floats
    limit: Floats  # 0 for none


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
        "theta": model.jonas * sd["shift"][layout.trait_style] ** 2,
        "shift": 1 / layout.by_style(sd["theta"] ** -2.0),
    }
    # In the Stan program's order.
    families: dict[str, tuple[bool, Iterable[Floats], float]] = {
        "location": (True, [amounts[:, 0] for amounts in items], priors.item_location),
        "threshold": (True, [amounts[:, 1:] for amounts in items], priors.item_threshold),
        "alpha": (model.slopes, slopes, priors.alpha),
        "theta": (True, guide["theta_information"], priors.theta),
        "gamma": (model.tutz, guide["gamma_information"], priors.gamma),
        "scale": (model.jonas, guide["scale_information"], priors.gamma_scale),
        "shift": (model.jonas, guide["shift_information"], priors.gamma_shift),
    }
    limits = {"alpha": priors.alpha_limit, "scale": priors.gamma_scale_limit}
    rows = [
        _one_sd(
            sd[name][index],
            amounts,
            blur[name][index] if name in blur else 0,
            prior,
            limits.get(name, 0),
        )
        for name, (present, information, prior) in families.items()
        if present
        for index, amounts in enumerate(information)
        if not (name == "shift" and layout.shift_tied[index])
    ]
    return SdCoordinates(*np.array(rows).T)
