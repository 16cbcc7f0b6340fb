"""Item means and person scale scores, for each version of the ratings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mtirt.arrays import Floats
from mtirt.data.dataset import Dataset, Indices
from mtirt.scores.cells import Cells
from mtirt.scores.plausible import as_ratings
from mtirt.scores.pooling import between_sets, pool
from mtirt.scores.versions import Version, keyed, scale_ends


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


def person_scores(dataset: Dataset, version: Version) -> PersonScores:
    """Average each person's answers in each scale, with the reverse-worded ones turned."""
    cells, shape = _scale_cells(dataset), (len(dataset.persons), len(dataset.traits))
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


def _scale_cells(dataset: Dataset) -> Cells:
    n_scales = len(dataset.traits)
    cell = dataset.person_index * n_scales + dataset.trait_index
    return Cells(dataset, cell, len(dataset.persons) * n_scales, dataset.item_index)
