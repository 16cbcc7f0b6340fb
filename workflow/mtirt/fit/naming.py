"""Give Stan's draws the names of the user's persons, tasks and items."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from mtirt.data.dataset import Dataset
from mtirt.fit.layout import Layout

PERSON_PARAMETERS = ("theta", "gamma", "gamma_scale", "gamma_shift")
# Stan's name for each learned SD, then ours and its dimension.
_SDS = {
    "signed_location": ("sd_item_location", "task"),
    "signed_threshold": ("sd_item_threshold", "task"),
    "signed_alpha": ("sd_log_alpha", "task"),
    "signed_theta": ("sd_theta", "trait"),
    "signed_gamma": ("sd_gamma", "style"),
    "signed_scale": ("sd_log_gamma_scale", "style"),
    "signed_shift": ("sd_gamma_shift", "style"),
}
_DIMENSIONS = {
    "beta": ["threshold"],
    "alpha": ["item"],
    "tau": ["task_threshold"],
    "correlation": ["pair"],
    "theta": ["person", "trait"],
    **{name: ["person", "style"] for name in PERSON_PARAMETERS[1:]},
}
STAN_VARIABLES = (*_DIMENSIONS, *_SDS)


def _coordinates(dataset: Dataset, layout: Layout) -> dict[str, list[str]]:
    steps = {
        task.name: [f"{score}|{score + 1}" for score in range(task.low, task.high)]
        for task in dataset.tasks
    }
    items = list(zip(dataset.items["task"], dataset.items["item"], strict=True))
    traits = list(dataset.traits["trait"])
    pairs = []
    for first, end in zip(layout.first_trait[:-1], layout.first_trait[1:], strict=True):
        block = traits[first:end] + ["gamma"] * layout.model.tutz
        pairs += [f"{a} ~ {b}" for row, b in enumerate(block) for a in block[:row]]
    return {
        "person": dataset.persons,
        "task": list(steps),
        "trait": traits,
        "item": [f"{task}: {item}" for task, item in items],
        "threshold": [f"{task}: {item}: {step}" for task, item in items for step in steps[task]],
        "task_threshold": [f"{task}: {step}" for task in steps for step in steps[task]],
        "pair": pairs,
    }


def name_draws(draws: dict[str, NDArray], dataset: Dataset, layout: Layout) -> xr.Dataset:
    variables = {}
    for name, values in draws.items():
        if name in _SDS:
            name, dimension = _SDS[name]
            values, dimensions = np.abs(values), [dimension]
        else:
            dimensions = _DIMENSIONS[name]
        if dimensions[-1] == "style" and layout.model.multitask:
            values, dimensions = values[..., 0], dimensions[:-1]
        elif dimensions[-1] == "style":
            dimensions = [*dimensions[:-1], "task"]
        variables[name] = (["chain", "draw", *dimensions], values)
    named = xr.Dataset(variables)
    labels = {"chain": range(named.sizes["chain"]), "draw": range(named.sizes["draw"])}
    labels_by_name = {**_coordinates(dataset, layout), **labels}
    return named.assign_coords({name: list(labels_by_name[str(name)]) for name in named.dims})
