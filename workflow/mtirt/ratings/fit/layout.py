"""A data set and a model as the arrays that the likelihood runs over."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from mtirt.core.arrays import Floats, Indices, Mask
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.regressors import GROUP, Regressor, design_matrix, regressors_of
from mtirt.ratings.families import Family
from mtirt.ratings.model import SHIFT, TERMS, Model, Term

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
STAN_VARIABLES = (*_DIMENSIONS, "coefficient")


def _offsets(groups: Indices, n_groups: int) -> Indices:
    return np.searchsorted(groups, np.arange(n_groups + 1))


@dataclass(frozen=True, eq=False)
class Layout:
    """The answered ratings sorted by item. Each `first_*` array ends with the total.

    An `answer` is a band. Only the sampler needs a slider's `cell`: its two ends within the band.
    """

    model: Model
    n_persons: int
    person: Indices
    item: Indices
    answer: Indices
    item_trait: Indices
    item_key: Indices
    trait_task: Indices
    task_weights: list[Floats]
    families: list[Family]  # by task
    cell: Floats
    regressors: list[Regressor]
    design: Floats  # person, regressor

    @classmethod
    def of(cls, dataset: Dataset, model: Model, style_weights: str) -> "Layout":
        rows = np.flatnonzero(dataset.category >= 0)
        rows = rows[np.lexsort((dataset.person_index[rows], dataset.item_index[rows]))]
        # Repeats follow an item's first trials, since the kernel is quickest on runs of persons.
        cells = dataset.item_index[rows] * len(dataset.persons) + dataset.person_index[rows]
        repeat = np.arange(len(rows)) - np.searchsorted(cells, cells)
        rows = rows[np.lexsort((repeat, dataset.item_index[rows]))]
        regressors = regressors_of(dataset)
        return cls(
            model=model,
            n_persons=len(dataset.persons),
            person=dataset.person_index[rows],
            item=dataset.item_index[rows],
            answer=dataset.band[rows],
            item_trait=dataset.items["trait_index"].to_numpy(),
            item_key=dataset.items["key"].to_numpy(),
            trait_task=dataset.traits["task_index"].to_numpy(),
            task_weights=[model.weights(task, style_weights) for task in dataset.tasks],
            families=[model.family_of(task) for task in dataset.tasks],
            cell=_cells(dataset, rows),
            regressors=regressors,
            design=design_matrix(dataset, regressors),
        )

    @property
    def groups(self) -> list[str]:
        """These are the first regressors."""
        return [str(each.level) for each in self.regressors if each.covariate == GROUP]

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
        """For each style: has it a shift that neither opposite keys nor vignettes identify?"""
        rated = np.diff(self.first_rating) > 0
        keys = sum(
            np.bincount(self.item_trait, rated & (self.item_key == k)) > 0 for k in (1, 0, -1)
        )
        return self.model.has(SHIFT) & (self.by_style(np.greater(keys, 1)) == 0)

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
        rated, own = np.zeros((2, self.n_traits, self.n_persons))
        rated[self.item_trait[self.item], self.person] = 1
        keyed = self.item_key[self.item] != 0
        own[self.item_trait[self.item[keyed]], self.person[keyed]] = 1
        sees_gamma = np.array([weights.any() for weights in self.task_weights])[self.trait_task]
        items = np.split(np.diff(self.first_rating) * (self.item_key != 0), self.first_item[1:-1])
        return {
            "item": np.concatenate([_anyone(counts) for counts in items]),
            "theta": _anyone(own),
            "gamma": _anyone(self.by_style(rated * sees_gamma[:, None])),
            "style": _anyone(self.by_style(rated)),
        }


def _cells(dataset: Dataset, rows: Indices) -> Floats:
    if not any(task.slider for task in dataset.tasks):
        return np.empty((0, 2))
    cells = np.empty((len(rows), 2))
    for index, task in enumerate(dataset.tasks):
        own = dataset.task_index[rows] == index
        edges, band = np.r_[0, task.knots, task.n_categories], dataset.band[rows[own]]
        within = dataset.category[rows[own]] - edges[band]
        cells[own] = np.add.outer(within, [0, 1]) / np.diff(edges)[band, None]
    return cells


def members_of(term: Term, members: dict[str, Floats]) -> Floats:
    """Pick from `Layout.members` the persons whose answers inform a term."""
    return members["gamma" if term.weighted else "style"]


def _anyone(counts: NDArray) -> Floats:
    # An effect that nobody informs is still centred, over everyone.
    return ((counts > 0) | ~counts.any(axis=-1, keepdims=True)).astype(np.float64)


for _kind, _axis in (("group", "group"), ("covariate", "regressor")):
    _DIMENSIONS[f"{_kind}_theta"] = [_axis, "trait"]
    _DIMENSIONS |= {f"{_kind}_{term.linked_name}": [_axis, "style"] for term in TERMS}


def _coordinates(dataset: Dataset, layout: Layout) -> dict[str, list[str]]:
    steps = {task.name: task.threshold_names() for task in dataset.tasks}
    # A recoded item's steps, in the order of answering, run down the scores of the user's file.
    recoded_steps = {task.name: task.threshold_names(downward=True) for task in dataset.tasks}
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
        "regressor": [each.label for each in layout.regressors[len(layout.groups) :]],
    }


def name_draws(draws: dict[str, NDArray], dataset: Dataset, layout: Layout) -> xr.Dataset:
    variables, draws = {}, dict(draws)
    if "coefficient" in draws:
        draws |= _split_coefficients(draws.pop("coefficient"), layout)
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


def effect_members(layout: Layout) -> dict[str, Floats]:
    """Return [column, person] for each effect that the model has, in the Stan program's order."""
    members = layout.members()
    styles = {term.linked_name: members_of(term, members) for term in layout.model.terms}
    return {"theta": members["theta"], **styles}


def mean_design(layout: Layout, members: Floats) -> Floats:
    return members @ layout.design / members.sum(axis=-1, keepdims=True)


def regression_data(layout: Layout, pooled: bool) -> dict[str, Any]:
    """See stan/functions/regression.stan."""
    members = np.concatenate(list(effect_members(layout).values()))
    regressors = layout.regressors if pooled else []
    parts: dict[str, list[NDArray]] = {
        name: [] for name in ("column", "covariate", "centre", "variances", "axes", "axes_back")
    }
    for name in dict.fromkeys(each.covariate for each in regressors):
        own = np.flatnonzero([each.covariate == name for each in regressors])
        parts["column"].append(own[np.abs(layout.design[:, own]).argmax(axis=1)] + 1)
        parts["covariate"].append(layout.design[:, own].sum(axis=1))
    for member in members if regressors else ():
        rows = layout.design[member > 0] - (centre := mean_design(layout, member))
        variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        parts["centre"].append(centre)
        parts["variances"].append(variances.clip(0))
        parts["axes"].append(axes.T)
        parts["axes_back"].append(axes)
    sizes = {"n_covariates": len(parts["column"]), "n_regressors": len(regressors)}
    return parts | sizes | {"n_effects": len(members)}


def _split_coefficients(coefficients: NDArray, layout: Layout) -> dict[str, NDArray]:
    """Cut [chain, draw, effect, regressor] into [chain, draw, regressor, column] by parameter.

    A group's mean is its distance from the mean of the persons who have data.
    """
    named, start, n_groups = {}, 0, len(layout.groups)
    for name, members in effect_members(layout).items():
        own = coefficients[:, :, start : (start := start + len(members))].swapaxes(2, 3)
        groups, covariates = np.split(own, [n_groups], axis=2)
        shares = mean_design(layout, members).T[:n_groups].astype(own.dtype)
        named[f"group_{name}"] = groups - (groups * shares).sum(axis=2, keepdims=True)
        named[f"covariate_{name}"] = covariates
    return {name: values for name, values in named.items() if values.size}
