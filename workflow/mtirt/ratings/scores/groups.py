"""Each group's differences from the reference group, in scores and in parameters."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
from scipy.sparse.csgraph import connected_components

from mtirt.core.arrays import Floats, Mask
from mtirt.core.errors import InputError
from mtirt.core.text import list_some
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.model import SHIFT, STRETCH, Model, threshold_weights
from mtirt.ratings.scores.means import Cells, person_scores
from mtirt.ratings.scores.versions import Version, scale_ends
from mtirt.scores.pooling import NO_VARIANCE, pool

SAME_ITEMS = "items are assumed to work alike in all groups"
_OTHER_ITEMS = "the groups answered partly different items, which adds to the difference"
_NO_MEANS = "the fit has no group means: they need `priors: pooled`"
_CENTRING = "in a model with gamma_scale, the contrast depends on the centring"
_SHIFT = "without items keyed both ways, the shift takes up part of what the traits share"


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A group less the reference group. One that cannot be estimated says why in `note`."""

    measure: str
    scale: str
    version: str
    group: str
    reference: str
    n_persons: int
    n_reference: int
    difference: float = np.nan
    low: float = np.nan
    high: float = np.nan
    df: float = np.nan
    p_value: float = np.nan
    standardised: float = np.nan
    model: str = ""
    note: str = ""


@dataclass(frozen=True, eq=False)
class Pair:
    """The persons of both groups who answered some items. With an `obstacle`, no contrast."""

    group: str
    reference: str
    persons: Mask
    reference_persons: Mask
    obstacle: str
    same_items: bool

    def contrast(self, measure: str, scale: str, version: str, model: str) -> Contrast:
        """Return a contrast that has no numbers yet."""
        return Contrast(
            measure=measure,
            scale=scale,
            version=version,
            group=self.group,
            reference=self.reference,
            n_persons=int(self.persons.sum()),
            n_reference=int(self.reference_persons.sum()),
            model=model,
            note=self.obstacle,
        )


class GroupPairs:
    def __init__(self, dataset: Dataset, reference: str | None) -> None:
        """The default reference is the largest group, and among equals the first."""
        self._dataset = dataset
        labels = [dataset.groups.get(person) for person in dataset.persons]
        sizes = Counter(label for label in labels if label is not None)
        self._names = list(sizes)
        if reference is not None and reference not in sizes:
            raise InputError(
                f"reference_group: {reference!r} is no group of this study. "
                f"Name one of {list_some(self._names)}."
            )
        self._reference = reference or max(sizes, key=sizes.__getitem__, default="")
        # The persons without a group come last: they can link two groups.
        place = {name: index for index, name in enumerate(self._names)}
        self._group = np.array([place.get(label or "", len(place)) for label in labels])

    def among(self, rows: Mask, through_others: bool = False) -> list[Pair]:
        """Compare on these rows. A model can link two groups through the items of other persons."""
        if len(self._names) < 2:
            return []
        dataset = self._dataset
        rows = rows & (dataset.category >= 0)
        person = dataset.person_index[rows]
        answered = np.bincount(person, minlength=len(self._group)) > 0
        items = np.zeros((len(self._names) + 1, len(dataset.items)))
        items[self._group[person], dataset.item_index[rows]] = 1
        linked = items @ items.T > 0
        if through_others:
            _, component = connected_components(linked, directed=False)
            linked = np.equal.outer(component, component)

        base, pairs = self._names.index(self._reference), []
        for index, name in enumerate(self._names):
            if index == base:
                continue
            own, other = (answered & (self._group == each) for each in (index, base))
            fewest, side = min((own.sum(), "the group"), (other.sum(), "the reference group"))
            obstacle = ""
            if fewest < 2:
                obstacle = f"{'only one person' if fewest else 'nobody'} in {side} has answers"
            elif not linked[index, base]:
                obstacle = "the groups have no item in common"
            same = bool((items[index] == items[base]).all())
            pairs.append(Pair(name, self._reference, own, other, obstacle, same))
        return pairs


def score_contrasts(
    dataset: Dataset, groups: GroupPairs, versions: list[Version], model: str
) -> Iterator[Contrast]:
    scores = {version.name: person_scores(dataset, version) for version in versions}
    for index, scale in enumerate(dataset.traits["trait"]):
        for pair in groups.among(dataset.trait_index == index):
            for name, each in scores.items():
                blank = pair.contrast("scale_score", scale, name, model * (name == "corrected"))
                yield welch(blank, pair, each.value[:, index], each.sets[:, index])


def rate_contrasts(
    dataset: Dataset, groups: GroupPairs, versions: list[Version], model: str
) -> Iterator[Contrast]:
    """Compare the persons' shares of such answers, over all tasks that have them and in each."""
    low, high = (end[:, np.newaxis] for end in scale_ends(dataset, dataset.task_index))
    sizes = np.array([task.n_categories for task in dataset.tasks])
    kinds: dict[str, tuple[Mask, Callable[[Floats], Mask]]] = {
        "extreme_rate": (sizes > 2, lambda ratings: (ratings == low) | (ratings == high)),
        "midpoint_rate": (sizes % 2 == 1, lambda ratings: 2 * ratings == low + high),
    }
    shape = len(dataset.persons), len(dataset.tasks)
    cell = dataset.person_index * shape[1] + dataset.task_index
    cells = Cells(dataset, cell, shape[0] * shape[1], dataset.item_index)
    answers = cells.n_answers.reshape(shape)
    for measure, (possible, is_such) in kinds.items():
        rates = {}
        for version in (each for each in versions if each.name in ("raw", "corrected")):
            blocks = (is_such(block).astype(np.float64) for block in version.blocks(dataset))
            rates[version.name] = np.nan_to_num(cells.average(blocks).means).reshape(*shape, -1)
        tasks = np.flatnonzero(possible)
        parts = [("", tasks)] if len(tasks) > 1 else []
        parts += [(dataset.tasks[task].name, np.array([task])) for task in tasks]
        for scale, part in parts:
            weights = answers[:, part] / answers[:, part].sum(axis=1, keepdims=True).clip(1)
            for pair in groups.among(np.isin(dataset.task_index, part)):
                for name, values in rates.items():
                    sets = np.einsum("pt,pts->ps", weights, values[:, part])
                    blank = pair.contrast(measure, scale, name, model * (name == "corrected"))
                    yield welch(blank, pair, sets.mean(axis=1), sets)


def welch(blank: Contrast, pair: Pair, value: Floats, sets: Floats) -> Contrast:
    """Fill in Welch's test of the persons' `value`, pooled over their [person, set] `sets`."""
    if pair.obstacle:
        return blank
    sides = sets[pair.persons], sets[pair.reference_persons]
    n = np.array([[len(side)] for side in sides])
    variances = np.array([side.var(axis=0, ddof=1) for side in sides])
    difference = float(value[pair.persons].mean() - value[pair.reference_persons].mean())
    if variances.max() < NO_VARIANCE:
        return replace(blank, note="the scores do not vary within the groups")
    errors = (variances / n).mean(axis=1)
    df = errors.sum() ** 2 / (errors**2 / (n[:, 0] - 1)).sum()
    pooled = pool(sides[0].mean(axis=0) - sides[1].mean(axis=0), errors.sum(), df)
    low, high = pooled.interval(difference)
    within = ((n - 1) * variances).sum(axis=0).mean() / (n.sum() - 2)
    return replace(
        blank,
        difference=difference,
        low=float(low),
        high=float(high),
        df=float(pooled.df),
        p_value=float(pooled.p_value(difference)),
        standardised=difference / np.sqrt(within),
        note="" if pair.same_items else _OTHER_ITEMS,
    )


def trait_contrasts(
    dataset: Dataset, groups: GroupPairs, draws: xr.Dataset, model: Model
) -> Iterator[Contrast]:
    """A model without style gives the `raw` version, and one with style the `corrected`."""
    version = "corrected" if model.has_style else "raw"
    for index, scale in enumerate(dataset.traits["trait"]):
        keys = dataset.items.loc[dataset.items["trait_index"] == index, "key"].unique()
        for pair in groups.among(dataset.trait_index == index, through_others=True):
            blank = pair.contrast("theta", scale, version, model.name)
            yield _from_draws(blank, pair, draws, {"trait": index}, _caveats(model, "theta"))
            if model.has(SHIFT) and len(keys) == 1:
                blank = replace(blank, measure="theta_with_shift")
                place = {"trait": index, "task": dataset.traits["task_index"][index]}
                note = _CENTRING * model.has(STRETCH)
                yield _from_draws(blank, pair, _with_shift(draws, place, keys[0]), {}, note)


def _with_shift(draws: xr.Dataset, place: dict[str, int], key: int) -> xr.Dataset:
    """Add up trait and shift, which items keyed one way cannot tell apart."""
    if "group_theta" not in draws:
        return xr.Dataset()
    own = draws.isel(place, missing_dims="ignore")
    return xr.Dataset(
        {
            "group_theta_with_shift": own["group_theta"] + key * own["group_gamma_shift"],
            "sd_theta_with_shift": (own["sd_theta"] ** 2 + own["sd_gamma_shift"] ** 2) ** 0.5,
        }
    )


def style_contrasts(
    dataset: Dataset, groups: GroupPairs, draws: xr.Dataset, model: Model, style_weights: str
) -> Iterator[Contrast]:
    parts = [("", np.ones(len(dataset.ratings), dtype=bool))]
    if not model.multitask:
        parts = [(task.name, dataset.task_index == k) for k, task in enumerate(dataset.tasks)]
    weights = [threshold_weights(task.n_categories, style_weights) for task in dataset.tasks]
    for term in model.terms:
        measure = term.linked_name
        silent = ~np.array([term.acts(each) for each in weights])[dataset.task_index]
        for index, (scale, rows) in enumerate(parts):
            for pair in groups.among(rows & ~silent, through_others=True):
                blank = pair.contrast(measure, scale, "", model.name)
                if silent[rows].all():
                    yield replace(blank, note=f"two categories say nothing about {term.name}")
                else:
                    yield _from_draws(blank, pair, draws, {"task": index}, _caveats(model, measure))


def _caveats(model: Model, measure: str) -> str:
    centring = model.has(STRETCH) and measure != STRETCH.linked_name
    shared = model.has(SHIFT) and measure in ("theta", SHIFT.name)
    return "; ".join([_CENTRING] * centring + [_SHIFT] * shared)


def _from_draws(
    blank: Contrast, pair: Pair, draws: xr.Dataset, place: dict[str, int], note: str
) -> Contrast:
    if pair.obstacle:
        return blank
    if f"group_{blank.measure}" not in draws:
        return replace(blank, note=_NO_MEANS)
    means, sd = (
        draws[f"{kind}_{blank.measure}"].isel(place, missing_dims="ignore").astype(np.float64)
        for kind in ("group", "sd")
    )
    difference = (means.sel(group=pair.group) - means.sel(group=pair.reference)).to_numpy()
    low, high = np.quantile(difference, [0.025, 0.975])
    return replace(
        blank,
        difference=difference.mean(),
        low=low,
        high=high,
        standardised=float(np.median(difference / sd.to_numpy())),
        note=note,
    )
