"""Each group's differences from the reference group, in scores and in parameters."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy.sparse.csgraph import connected_components

from mtirt.core.arrays import Floats, Mask
from mtirt.core.errors import InputError
from mtirt.core.text import list_some
from mtirt.ratings.checks.predictive import ThinnedFit
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.regressors import NO_VALUE
from mtirt.ratings.model import SHIFT, STRETCH, Model, Term
from mtirt.ratings.predict.correction import keyed_both_ways
from mtirt.ratings.predict.probabilities import predictors
from mtirt.ratings.scores.means import Cells, person_scores
from mtirt.ratings.scores.traits import shifted_traits
from mtirt.ratings.scores.versions import Version
from mtirt.scores.pooling import NO_VARIANCE, pool

SAME_ITEMS = "items are assumed to work alike in all groups, which dif.csv tests"
UNLINKED = "the groups have no item in common"
WITHOUT_BIAS = "scale_score_without_biased_items"
_MOST_ROWS = 20_000  # on which expected rates are computed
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
        self.names = list(sizes)
        if reference is not None and reference not in sizes:
            raise InputError(
                f"reference_group: {reference!r} is no group of this study. "
                f"Name one of {list_some(self.names)}."
            )
        self.reference = reference or max(sizes, key=sizes.__getitem__, default="")
        # The persons without a group come last: they can link two groups.
        place = {name: index for index, name in enumerate(self.names)}
        self.of_person = np.array([place.get(label or "", len(place)) for label in labels])

    def answered(self, rows: Mask) -> Mask:
        """Mark the persons who have an answer in these rows."""
        person = self._dataset.person_index[rows & (self._dataset.category >= 0)]
        return np.bincount(person, minlength=len(self.of_person)) > 0

    def among(
        self, rows: Mask, through_others: bool = False, every_pair: bool = False
    ) -> list[Pair]:
        """Compare on these rows. A model can link two groups through the items of other persons."""
        if len(self.names) < 2:
            return []
        dataset, answered = self._dataset, self.answered(rows)
        rows = rows & (dataset.category >= 0)
        items = np.zeros((len(self.names) + 1, len(dataset.items)))
        items[self.of_person[dataset.person_index[rows]], dataset.item_index[rows]] = 1
        linked = items @ items.T > 0
        if through_others:
            _, component = connected_components(linked, directed=False)
            linked = np.equal.outer(component, component)

        first, pairs = self.names.index(self.reference), []
        order = sorted(range(len(self.names)), key=lambda index: index != first)
        for base, index in combinations(order, 2):
            if base != first and not every_pair:
                break
            own, other = (answered & (self.of_person == each) for each in (index, base))
            fewest, side = min((own.sum(), "the group"), (other.sum(), "the reference group"))
            obstacle = ""
            if fewest < 2:
                obstacle = f"{'only one person' if fewest else 'nobody'} in {side} has answers"
            elif not linked[index, base]:
                obstacle = UNLINKED
            same = bool((items[index] == items[base]).all())
            pairs.append(Pair(self.names[index], self.names[base], own, other, obstacle, same))
        return pairs


class Names(NamedTuple):
    measure: str
    scale: str
    version: str
    model: str


@dataclass(frozen=True, eq=False)
class Measure:
    """A number for each person, from their answers in `rows`."""

    names: Names
    rows: Mask
    value: Floats
    sets: Floats  # person, plausible set


def scale_measures(
    dataset: Dataset, versions: list[Version], model: str, biased: Mask | None = None
) -> Iterator[Measure]:
    """With `biased` items, only their scales, scored without them."""
    measure, rows, traits = "scale_score", dataset.in_scale, set(dataset.traits.index)
    if biased is not None:
        measure, traits = WITHOUT_BIAS, set(dataset.trait_index[rows & biased[dataset.item_index]])
        rows = rows & ~biased[dataset.item_index]
    scores = {v.name: person_scores(dataset, v, rows) for v in versions if traits}
    for index in sorted(traits):
        own = rows & (dataset.trait_index == index)
        for name, each in scores.items():
            names = Names(
                measure, dataset.traits["trait"][index], name, model * (name == "corrected")
            )
            yield Measure(names, own, each.value[:, index], each.sets[:, index])


def _kinds(category: np.ndarray, top: np.ndarray | int) -> dict[str, tuple[Any, np.ndarray]]:
    """For each rate: can a scale show it, and does an answer count? Both are as answered."""
    return {
        "extreme_rate": (top > 1, (category == 0) | (category == top)),
        "midpoint_rate": (top % 2 == 0, 2 * category == top),
        # The middle counts half, or a liking for it would pass for disagreement.
        "agreement_rate": (top > 0, (1 + np.sign(2 * category - top)) / 2),
    }


def rate_measures(dataset: Dataset, versions: list[Version], model: str) -> Iterator[Measure]:
    """The persons' shares of such answers, over all tasks that have them and in each."""
    tops = np.array([task.n_categories - 1 for task in dataset.tasks])
    top, shape = tops[dataset.task_index, np.newaxis], (len(dataset.persons), len(dataset.tasks))
    cell = dataset.person_index * shape[1] + dataset.task_index
    cells = Cells(dataset, cell, shape[0] * shape[1], dataset.item_index)
    answers = cells.n_answers.reshape(shape)
    for measure, (possible, _) in _kinds(tops, tops).items():
        rates = {}
        for version in versions:
            sets = dataset.category[:, np.newaxis] if version.sets is None else version.sets
            blocks = np.array_split(sets, -(-sets.shape[1] // 10), axis=1)
            counted = (_kinds(block.astype(int), top)[measure][1].astype(float) for block in blocks)
            rates[version.name] = np.nan_to_num(cells.average(counted).means).reshape(*shape, -1)
        tasks = np.flatnonzero(possible)
        parts = [("", tasks)] if len(tasks) > 1 else []
        parts += [(dataset.tasks[task].name, np.array([task])) for task in tasks]
        for scale, part in parts:
            weights = answers[:, part] / answers[:, part].sum(axis=1, keepdims=True).clip(1)
            for name, values in rates.items():
                sets = np.einsum("pt,pts->ps", weights, values[:, part])
                names = Names(measure, scale, name, model * (name == "corrected"))
                yield Measure(names, np.isin(dataset.task_index, part), sets.mean(axis=1), sets)


def contrasts(
    groups: GroupPairs, measures: Iterable[Measure], every_pair: bool = False
) -> Iterator[Contrast]:
    for each in measures:
        for pair in groups.among(each.rows, every_pair=every_pair):
            yield welch(pair.contrast(*each.names), pair, each.value, each.sets)


@dataclass(frozen=True, eq=False)
class Expected:
    """A rate that the whole sample would show, if it had a group's mean style."""

    names: Names
    draws: Floats  # group, draw


def expected_rates(dataset: Dataset, groups: GroupPairs, fit: ThinnedFit) -> list[Expected]:
    """Unlike a difference in gamma, these do not depend on where a model puts its zeros.

    Everyone keeps their traits, and a shift that may be a trait.
    """
    posterior, model = fit.posterior, fit.posterior.model
    moves: dict[Term, np.ndarray] = dict.fromkeys(model.terms, np.ones(1))
    if model.has(SHIFT):
        moves[SHIFT] = keyed_both_ways(dataset, model)[: 1 if model.multitask else None, None]
    if "group_theta" not in fit.hyperparameters or not any(map(np.any, moves.values())):
        return []
    means = {}
    for term in moves:
        stored = fit.hyperparameters[f"group_{term.linked_name}"]
        ordered = stored.reindex(group=[*groups.names, NO_VALUE], fill_value=0).to_numpy()
        means[term] = ordered.reshape(len(ordered), -1, posterior.n_draws)
    rows = np.flatnonzero(dataset.category >= 0)
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros((len(groups.names), posterior.n_draws)))
    counts: Counter[str] = Counter()
    for index in range(len(groups.names)):
        styles: dict[str, Any] = {}
        for term, own in means.items():
            gap, values = (
                moves[term] * (own[index] - own[groups.of_person]),
                getattr(posterior, term.name),
            )
            styles[term.name] = values * np.exp(gap) if term.log_link else values + gap
        for chunk, predictor in predictors(dataset, rows, replace(posterior, **styles)):
            mass = predictor.with_style.probabilities.sum(axis=1)
            for name, (possible, such) in _kinds(np.arange(len(mass)), len(mass) - 1).items():
                if possible:
                    sums[name][index] += such @ mass
                    counts[name] += len(chunk.rows) * (index == 0)
    shown = {"agreement_rate": bool(np.any(moves.get(SHIFT, False)))}
    return [
        Expected(Names(f"expected_{name}", "", "", model.name), total / counts[name])
        for name, total in sums.items()
        if shown.get(name, model.has_extreme_style)
    ]


def expected_contrasts(groups: GroupPairs, rows: Mask, rates: list[Expected]) -> Iterator[Contrast]:
    for pair in groups.among(rows, through_others=True):
        for each in rates:
            own, other = (each.draws[groups.names.index(n)] for n in (pair.group, pair.reference))
            blank = pair.contrast(*each.names)
            yield blank if pair.obstacle else _summarised(blank, own - other)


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
    shifted = shifted_traits(dataset, model)
    for index, scale in enumerate(dataset.traits["trait"]):
        keys = dataset.items.loc[dataset.items["trait_index"] == index, "key"].unique()
        for pair in groups.among((dataset.trait_index == index) & dataset.in_scale, True):
            blank = pair.contrast("theta", scale, version, model.name)
            note = _caveats(model, "theta", index in shifted)
            yield _from_draws(blank, pair, draws, {"trait": index}, note)
            if model.has(SHIFT) and len(keys) == 1:
                blank = replace(blank, measure="theta_with_shift")
                place = {"trait": index, "task": dataset.traits["task_index"][index]}
                summed = _with_shift(draws, place, keys[0])
                yield _from_draws(blank, pair, summed, {}, _CENTRING * model.has(STRETCH))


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
    unkeyed = ~keyed_both_ways(dataset, model)
    for term in model.terms:
        measure = term.linked_name
        acts = [model.acts(term, task, style_weights) for task in dataset.tasks]
        silent = ~np.array(acts)[dataset.task_index]
        for index, (scale, rows) in enumerate(parts):
            for pair in groups.among(rows & ~silent, through_others=True):
                blank = pair.contrast(measure, scale, "", model.name)
                if silent[rows].all():
                    yield replace(blank, note=f"two categories say nothing about {term.name}")
                else:
                    note = _caveats(model, measure, unkeyed[index])
                    yield _from_draws(blank, pair, draws, {"task": index}, note)


def _caveats(model: Model, measure: str, unkeyed: bool) -> str:
    centring = model.has(STRETCH) and measure != STRETCH.linked_name
    shared = bool(unkeyed) and measure in ("theta", SHIFT.name)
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
    standardised = float(np.median(difference / sd.to_numpy()))
    return replace(_summarised(blank, difference), standardised=standardised, note=note)


def _summarised(blank: Contrast, draws: Floats) -> Contrast:
    low, high = np.quantile(draws, [0.025, 0.975])
    return replace(blank, difference=float(draws.mean()), low=low, high=high)
