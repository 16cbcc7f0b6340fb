"""A data set and a model as the arrays that the likelihood runs over."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mtirt.arrays import Floats, Mask
from mtirt.data.dataset import Dataset, Indices
from mtirt.models import Model, threshold_weights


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
        return self.model.jonas & (self.by_style(up * down) == 0)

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


def _anyone(counts: NDArray) -> Floats:
    # An effect that nobody informs is still centred, over everyone.
    return ((counts > 0) | ~counts.any(axis=-1, keepdims=True)).astype(np.float64)
