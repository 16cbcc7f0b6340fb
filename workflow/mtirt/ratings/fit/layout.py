"""A data set and a model as the arrays that the likelihood runs over."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from mtirt.core.arrays import Floats, Indices, Mask
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.model import SHIFT, TERMS, Model, Term, threshold_weights

PERSON_PARAMETERS = ("theta", *(term.name for term in TERMS))
_DIMENSIONS = {
    "beta": ["threshold"],
    "alpha": ["item"],
    "tau": ["task_threshold"],
    "correlation": ["pair"],
    "theta": ["person", "trait"],
    **{term.name: ["person", "style"] for term in TERMS},
    **{name: ["task"] for name in ("sd_item_location", "sd_item_threshold", "sd_log_alpha")},
    "sd_theta": ["trait"],
    **{f"sd_{term.linked_name}": ["style"] for term in TERMS},
}
STAN_VARIABLES = (*_DIMENSIONS, "group_mean")


def _offsets(groups: Indices, n_groups: int) -> Indices:
    return np.searchsorted(groups, np.arange(n_groups + 1))


@dataclass(frozen=True, eq=False)
class Layout:
    """The answered ratings sorted by item. Each `first_*` array ends with the total."""

    model: Model
    n_persons: int
    person: Indices
    item: Indices
    answer: Indices
    item_trait: Indices
    item_key: Indices
    trait_task: Indices
    task_weights: list[Floats]
    # Each person's group, or "" for none. Empty unless there are two groups to compare.
    person_groups: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, dataset: Dataset, model: Model, style_weights: str) -> "Layout":
        rows = np.flatnonzero(dataset.category >= 0)
        rows = rows[np.lexsort((dataset.person_index[rows], dataset.item_index[rows]))]
        # Repeats follow an item's first trials, since the kernel is quickest on runs of persons.
        cells = dataset.item_index[rows] * len(dataset.persons) + dataset.person_index[rows]
        repeat = np.arange(len(rows)) - np.searchsorted(cells, cells)
        rows = rows[np.lexsort((repeat, dataset.item_index[rows]))]
        groups = [dataset.groups.get(person, "") for person in dataset.persons]
        return cls(
            model=model,
            n_persons=len(dataset.persons),
            person=dataset.person_index[rows],
            item=dataset.item_index[rows],
            answer=dataset.category[rows],
            item_trait=dataset.items["trait_index"].to_numpy(),
            item_key=dataset.items["key"].to_numpy(),
            trait_task=dataset.traits["task_index"].to_numpy(),
            task_weights=[threshold_weights(t.n_categories, style_weights) for t in dataset.tasks],
            person_groups=groups if len(set(groups) - {""}) > 1 else [],
        )

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(self.person_groups))

    @property
    def n_items(self) -> int:
        return len(self.item_trait)

    @property
    def n_traits(self) -> int:
        return len(self.trait_task)

    @property
    def n_tasks(self) -> int:
        return len(self.task_weights)

    @property
    def n_styles(self) -> int:
        return 1 if self.model.multitask else self.n_tasks

    @property
    def trait_style(self) -> Indices:
        return np.zeros_like(self.trait_task) if self.model.multitask else self.trait_task

    @property
    def item_task(self) -> Indices:
        return self.trait_task[self.item_trait]

    @property
    def task_steps(self) -> Indices:
        return np.array([len(weights) for weights in self.task_weights])

    @property
    def first_rating(self) -> Indices:
        return _offsets(self.item, self.n_items)

    @property
    def first_item(self) -> Indices:
        return _offsets(self.item_trait, self.n_traits)

    @property
    def first_trait(self) -> Indices:
        return _offsets(self.trait_style, self.n_styles)

    @property
    def threshold_item(self) -> Indices:
        return np.repeat(np.arange(self.n_items), self.task_steps[self.item_task])

    def task_items(self, task: int) -> slice:
        return slice(*_offsets(self.item_task, self.n_tasks)[task : task + 2])

    def by_style(self, by_trait: NDArray) -> Floats:
        """Sum an array's first axis over the traits that share a style."""
        return np.add.reduceat(by_trait, self.first_trait[:-1], axis=0, dtype=np.float64)

    @property
    def unkeyed_shift(self) -> Mask:
        """For each style: has it a shift that no trait with items keyed both ways identifies?"""
        rated = np.diff(self.first_rating) > 0
        up, down = (np.bincount(self.item_trait, rated & (self.item_key == k)) for k in (1, -1))
        return self.model.has(SHIFT) & (self.by_style(up * down) == 0)

    @property
    def shift_tied(self) -> Mask:
        """For each style: does its shift do the very work of its only trait?"""
        return self.unkeyed_shift & (np.diff(self.first_trait) == 1)

    @property
    def shift_rivals_correlations(self) -> bool:
        """Does one shift describe what several traits have in common?"""
        return self.model.multitask and self.n_traits > 1 and all(self.unkeyed_shift)

    def members(self) -> dict[str, Floats]:
        """Mark with 1 the items, and for each parameter the persons, that have data."""
        rated = np.zeros((self.n_traits, self.n_persons))
        rated[self.item_trait[self.item], self.person] = 1
        sees_gamma = np.array([weights.any() for weights in self.task_weights])[self.trait_task]
        items = np.split(np.diff(self.first_rating), self.first_item[1:-1])
        return {
            "item": np.concatenate([_anyone(counts) for counts in items]),
            "theta": _anyone(rated),
            "gamma": _anyone(self.by_style(rated * sees_gamma[:, None])),
            "style": _anyone(self.by_style(rated)),
        }


def members_of(term: Term, members: dict[str, Floats]) -> Floats:
    """Pick from `Layout.members` the persons whose answers inform a term."""
    return members["gamma" if term.weighted else "style"]


def _anyone(counts: NDArray) -> Floats:
    # An effect that nobody informs is still centred, over everyone.
    return ((counts > 0) | ~counts.any(axis=-1, keepdims=True)).astype(np.float64)


_DIMENSIONS |= {
    "group_theta": ["group", "trait"],
    **{f"group_{term.linked_name}": ["group", "style"] for term in TERMS},
}


def _coordinates(dataset: Dataset, layout: Layout) -> dict[str, list[str]]:
    steps = {
        task.name: [f"{score}|{score + 1}" for score in range(task.low, task.high)]
        for task in dataset.tasks
    }
    # A recoded item's steps, in the order of answering, run down the scores of the user's file.
    recoded_steps = {
        task.name: [f"{score}|{score - 1}" for score in range(task.high, task.low, -1)]
        for task in dataset.tasks
    }
    items = list(dataset.items[["task", "item", "recoded"]].itertuples(index=False))
    traits = list(dataset.traits["trait"])
    pairs = []
    for first, end in zip(layout.first_trait[:-1], layout.first_trait[1:], strict=True):
        block = traits[first:end] + [term.name for term in layout.model.correlated_terms]
        pairs += [f"{a} ~ {b}" for row, b in enumerate(block) for a in block[:row]]
    return {
        "person": dataset.persons,
        "task": list(steps),
        "trait": traits,
        "item": [f"{task}: {item}" for task, item, _ in items],
        "threshold": [
            f"{task}: {item}: {step}"
            for task, item, recoded in items
            for step in (recoded_steps if recoded else steps)[task]
        ],
        "task_threshold": [f"{task}: {step}" for task in steps for step in steps[task]],
        "pair": pairs,
        "group": layout.groups,
    }


def name_draws(draws: dict[str, NDArray], dataset: Dataset, layout: Layout) -> xr.Dataset:
    variables, draws = {}, dict(draws)
    if "group_mean" in draws:
        draws |= split_group_means(draws.pop("group_mean"), layout)
    for name, values in draws.items():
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


def _effects(layout: Layout) -> dict[str, NDArray]:
    """Return the members of each effect that the model has, in the Stan program's order."""
    members = layout.members()
    styles = {f"group_{t.linked_name}": members_of(t, members) for t in layout.model.terms}
    return {"group_theta": members["theta"], **styles}


def group_data(layout: Layout, pooled: bool) -> dict[str, Any]:
    members = np.concatenate(list(_effects(layout).values()))
    if not (pooled and layout.groups):
        return {"n_groups": 0, "n_effects": len(members), "group": [], "group_size": []}
    group = pd.Index(layout.groups).get_indexer(pd.Index(layout.person_groups))
    return {
        "n_groups": len(layout.groups),
        "n_effects": len(members),
        "group": group + 1,
        "group_size": np.array([np.bincount(group, member) for member in members]),
    }


def split_group_means(means: NDArray, layout: Layout) -> dict[str, NDArray]:
    """Cut [chain, draw, effect, group] into [chain, draw, group, column] for each parameter."""
    effects = _effects(layout)
    ends = np.cumsum([len(members) for members in effects.values()])
    return dict(zip(effects, np.split(means.swapaxes(2, 3), ends[:-1], axis=3), strict=True))
