"""Item means and scale scores with their intervals, correlations, and how far they moved."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mtirt.core.arrays import Floats, Indices, Mask, summer
from mtirt.ratings.data.dataset import Dataset, first_trials
from mtirt.ratings.icc import icc21, why_no_icc
from mtirt.ratings.scores.norms import Additive, Norms, fit_additive
from mtirt.ratings.scores.validity import FEWEST_PAIRS, NEARLY_ONE
from mtirt.ratings.scores.versions import Version, as_ratings, keyed, scale_ends, turned_items
from mtirt.scores.pooling import NO_VARIANCE, between_sets, pool

ICC_CAVEAT = (
    "A higher ICC is no proof of a better correction: any shrinkage toward item means raises it"
)
_CHANGES = ("mean_change", "mean_absolute_change", "largest_change", "share_moved")


@dataclass(frozen=True, eq=False)
class PersonScores:
    """NaN where a person has no answer."""

    value: Floats  # person, scale
    sets: Floats  # person, scale, set
    variance: Floats  # person, scale: from the sampling of items


def item_means(dataset: Dataset, versions: list[Version]) -> pd.DataFrame:
    """The intervals treat the persons as a sample."""
    cells = Cells(dataset, dataset.item_index, len(dataset.items), dataset.person_index)
    table = dataset.items[["task", "item", "subscale"]].assign(
        n_persons=cells.n_units, n_ratings=cells.n_answers
    )
    raw = as_ratings(dataset, dataset.category)
    n_raters = len(np.unique(dataset.person_index[dataset.category >= 0]))
    for version in versions:
        name = version.name
        table[name] = value = cells.average([version.ratings[:, np.newaxis]]).means[:, 0]
        sets = cells.average(version.blocks(dataset))
        variance = sets.variance
        if version.sets is not None:
            # The correction aims at this sample's average style, which has a sampling error too.
            moves = cells.average([(raw - version.ratings)[:, np.newaxis]])
            variance = variance + moves.variance * cells.n_units / n_raters
        pooled = pool(sets.means, variance, cells.n_units - 1)
        table[f"{name}_low"], table[f"{name}_high"] = pooled.interval(value)
    return table


def person_scores(dataset: Dataset, version: Version, among: Mask | bool = True) -> PersonScores:
    """Average each person's answers in each scale, with the reverse-worded ones turned."""
    cells, shape = _scale_cells(dataset, among), (len(dataset.persons), len(dataset.traits))
    value = cells.average([keyed(dataset, version.ratings[:, np.newaxis])]).means
    sets = cells.average(keyed(dataset, block) for block in version.blocks(dataset))
    return PersonScores(
        value.reshape(shape), sets.means.reshape(*shape, -1), sets.variance.reshape(shape)
    )


def scale_scores(dataset: Dataset, scores: dict[str, PersonScores]) -> pd.DataFrame:
    """One row for each person and scale. The intervals treat the items as a sample."""
    cells = _scale_cells(dataset)
    scales = dataset.traits[["trait", "task", "subscale"]].rename(columns={"trait": "scale"})
    table = pd.DataFrame({"person": dataset.persons})
    if dataset.groups:
        table["group"] = table["person"].map(dataset.groups)
    table = table.merge(scales, how="cross").assign(
        n_items=cells.n_units, n_ratings=cells.n_answers
    )
    low, high = scale_ends(dataset, np.tile(dataset.traits["task_index"], len(dataset.persons)))
    for name, each in scores.items():
        table[name] = value = each.value.ravel()
        sets = each.sets.reshape(len(value), -1)
        variance, df = _error_of_measurement(each, cells.n_units.reshape(each.value.shape))
        start, end = pool(sets, variance.ravel(), df.ravel()).interval(value)
        # A z-score that was mapped back can itself lie beyond the scale.
        table[f"{name}_low"] = np.maximum(start, np.minimum(low, value))
        table[f"{name}_high"] = np.minimum(end, np.maximum(high, value))
        if name == "corrected":
            table["correction_sd"] = np.sqrt(between_sets(sets))
    return table


def _error_of_measurement(scores: PersonScores, n_items: Indices) -> tuple[Floats, Floats]:
    """Pool the variance between items over persons: one person has too few answers."""
    weights = np.maximum(n_items - 1, 0)
    df = np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
    between_items = np.nansum(weights * n_items * scores.variance, axis=0) / df
    return between_items / np.where(n_items > 0, n_items, np.nan), np.broadcast_to(
        df, n_items.shape
    )


@dataclass(frozen=True, eq=False)
class CellMeans:
    """NaN where a cell has too few answers."""

    means: Floats  # cell, set
    variance: Floats  # of a cell's mean, averaged over sets


class Cells:
    """Assigns each answer to a cell, and within it to a sampled unit, whose repeats count once."""

    def __init__(
        self,
        dataset: Dataset,
        cell: Indices,
        n_cells: int,
        unit: Indices,
        among: Mask | bool = True,
    ) -> None:
        rows = np.flatnonzero((dataset.category >= 0) & among)
        n_units = int(unit.max()) + 1
        pairs, pair, self._pair_size = np.unique(
            cell[rows] * n_units + unit[rows], return_inverse=True, return_counts=True
        )
        self._pair_cell = pairs // n_units
        self._sum_pairs = csr_array((np.ones(len(rows)), (pair, rows)), (len(pairs), len(cell)))
        self._sum_cells = summer(self._pair_cell, n_cells)
        self.n_answers = np.bincount(cell[rows], minlength=n_cells)
        self.n_units = np.bincount(self._pair_cell, minlength=n_cells)

    def average(self, blocks: Iterable[Floats]) -> CellMeans:
        """Average [row, set] blocks. Without repeats, the cluster-robust variance is s² / n."""
        size = np.where(self.n_answers > 0, self.n_answers, np.nan)
        parts, squares = [], np.zeros(len(size))
        for block in blocks:
            sums = self._sum_pairs @ block
            parts.append(self._sum_cells @ sums / size[:, np.newaxis])
            sums -= self._pair_size[:, np.newaxis] * parts[-1][self._pair_cell]
            squares += self._sum_cells @ np.einsum("ij,ij->i", sums, sums)
        means = np.hstack(parts)
        units = np.where(self.n_units > 1, self.n_units, np.nan)
        return CellMeans(means, squares / means.shape[1] * units / (units - 1) / size**2)


def _scale_cells(dataset: Dataset, among: Mask | bool = True) -> Cells:
    n_scales = len(dataset.traits)
    cell = dataset.person_index * n_scales + dataset.trait_index
    return Cells(
        dataset, cell, len(dataset.persons) * n_scales, dataset.item_index, dataset.in_scale & among
    )


def fit_scales(dataset: Dataset, corrected: Floats) -> dict[int, Additive]:
    """Fit each answered scale's keyed ratings."""
    values, rows = keyed(dataset, corrected), np.flatnonzero(dataset.in_scale)
    by_trait = pd.Series(rows).groupby(dataset.trait_index[rows]).indices
    return {trait: fit_additive(dataset, rows[own], values) for trait, own in by_trait.items()}


def with_item_estimates(
    means: pd.DataFrame,
    dataset: Dataset,
    scales: dict[int, Additive],
    norms: Norms,
    stimuli: Collection[str],
) -> pd.DataFrame:
    """A stimulus gets its norm. A question gets its corrected mean, as if everyone had answered."""
    low, high = scale_ends(dataset, dataset.items["task_index"])
    value = np.full(len(means), np.nan)
    for fitted in scales.values():
        value = np.fmax(value, fitted.items.means)
    value = np.where(turned_items(dataset), low + high - value, value)
    value = np.where(dataset.items["key"] == 0, means["corrected"], value)
    is_stimulus = means["task"].isin(stimuli)
    value = np.where(is_stimulus, norms.estimate, value)
    margin = np.where(is_stimulus, norms.margin, means["corrected_high"] - means["corrected"])
    return with_estimates(means, value, margin, low, high)


def with_person_estimates(
    table: pd.DataFrame, dataset: Dataset, scales: dict[int, Additive], corrected: PersonScores
) -> pd.DataFrame:
    """The corrected score, as if the person had answered every item of the scale.

    It is not shrunk, and borrows from no other scale: either would bias the group differences and
    correlations that it is used for.
    """
    value, margin = np.full((2, *corrected.value.shape), np.nan)
    for trait, fitted in scales.items():
        value[:, trait] = fitted.persons.means
        pooled = pool(corrected.sets[:, trait], fitted.persons.errors, fitted.df)
        margin[:, trait] = pooled.interval(0)[1]
    low, high = scale_ends(dataset, np.tile(dataset.traits["task_index"], len(dataset.persons)))
    return with_estimates(table, value.ravel(), margin.ravel(), low, high)


def with_estimates(
    table: pd.DataFrame, value: Floats, margin: Floats, low: Floats, high: Floats
) -> pd.DataFrame:
    table, value = table.copy(), value.clip(low, high)
    columns = {"estimate": value, "estimate_low": value - margin, "estimate_high": value + margin}
    for name, values in columns.items():
        table.insert(list(table).index("raw"), name, values.clip(low, high))
    return table


def scale_correlations(
    dataset: Dataset, scores: dict[str, PersonScores], traits: Floats | None = None
) -> pd.DataFrame:
    """One row for each pair of scales, over the persons who have both.

    `traits` has [person, scale, draw] of a fit that let them correlate.
    """
    names = list(dataset.traits["trait"])
    scored = ~np.isnan(scores["raw"].value)
    rows = []
    for a, b in combinations(range(len(names)), 2):
        both = scored[:, a] & scored[:, b]
        found = {
            name: correlate(each.sets[both, a], each.sets[both, b]) for name, each in scores.items()
        }
        note = ""
        if both.sum() < FEWEST_PAIRS:
            note = f"fewer than {FEWEST_PAIRS} persons have both scores"
        elif undefined := [name for name, values in found.items() if np.isnan(values[0])]:
            note = f"a score does not vary between persons in: {', '.join(undefined)}"
        latent = (np.nan,) * 3 if traits is None else correlate(traits[both, a], traits[both, b])
        numbers = [number for values in (*found.values(), latent) for number in values]
        rows.append((names[a], names[b], both.sum(), *numbers, note))
    columns = [name + end for name in (*scores, "latent") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["scale", "other_scale", "n_persons", *columns, "note"])


def norm_correlations(means: pd.DataFrame, norms: Norms) -> pd.DataFrame:
    """Norms borrow from each other, which inflates their r. `latent` is the model's own."""
    raw = means.dropna(subset="raw").pivot(index="item", columns="task", values="raw")
    rows = []
    for (task, other), latent in norms.correlations.items():
        both = raw[[task, other]].dropna().to_numpy()
        if len(both) >= FEWEST_PAIRS:
            rows.append((task, other, len(both), correlate(both[:, :1], both[:, 1:])[0], latent))
    return pd.DataFrame(rows, columns=["task", "other_task", "n_items", "raw", "latent"])


def correlate(x: Floats, y: Floats) -> tuple[float, float, float]:
    """Return r and its interval from [person, set] scores, or NaN if a set has none.

    The correlation of the sets' means would overstate that of the style-free answers.
    """
    n = len(x)
    if n < FEWEST_PAIRS:
        return np.nan, np.nan, np.nan
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    xx, yy, xy = (np.einsum("ps,ps->s", *pair) for pair in ((x, x), (y, y), (x, y)))
    if min(xx.min(), yy.min()) < n * NO_VARIANCE:
        return np.nan, np.nan, np.nan
    z = np.arctanh((xy / np.sqrt(xx * yy)).clip(-NEARLY_ONE, NEARLY_ONE))
    low, high = pool(z, 1 / (n - 3), np.inf).interval(z.mean())
    return float(np.tanh(z.mean())), float(np.tanh(low)), float(np.tanh(high))


def correction_summary(
    dataset: Dataset, versions: list[Version], plausible: Floats
) -> pd.DataFrame:
    """`plausible` holds a few sets of ratings, as [row, set]."""
    ratings = {version.name: version.ratings[:, np.newaxis] for version in versions}
    change = (ratings["corrected"] - ratings["raw"])[:, 0]
    ratings["plausible"] = plausible
    first = first_trials(dataset)
    records = []
    for index, task in enumerate(dataset.tasks):
        own = (dataset.task_index == index) & (dataset.category >= 0)
        record: dict[str, Any] = {"task": task.name, "n_ratings": own.sum(), "note": ICC_CAVEAT}
        if own.any():
            size = np.abs(change[own])
            moved = size >= task.point / 2
            figures = change[own].mean(), size.mean(), size.max(), moved.mean()
            record.update(zip(_CHANGES, figures, strict=True))
        rows = own & first
        design = dataset.item_index[rows], dataset.person_index[rows]
        if reason := why_no_icc(*design):
            record["note"] = f"No ICC: {reason}"
        else:
            for name, values in ratings.items():
                record[f"icc_{name}"] = icc = icc21(*design, values[rows]).mean()
                if np.isnan(icc):
                    record["note"] = f"An empty ICC has no positive variance. {ICC_CAVEAT}"
        records.append(record)
    iccs = [f"icc_{name}" for name in ratings]
    return pd.DataFrame(records, columns=["task", "n_ratings", *_CHANGES, *iccs, "note"])
