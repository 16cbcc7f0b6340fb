"""The scores that we stand behind, with 95% intervals, on the user's scale."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from mtirt.arrays import Floats
from mtirt.data.dataset import Dataset
from mtirt.norms.additive import Additive, fit_additive
from mtirt.norms.estimate import Norms
from mtirt.scores.means import PersonScores
from mtirt.scores.pooling import pool
from mtirt.scores.versions import keyed, scale_ends, turned_items


def fit_scales(dataset: Dataset, corrected: Floats) -> dict[int, Additive]:
    """Fit each answered scale's keyed ratings."""
    values, rows = keyed(dataset, corrected), np.flatnonzero(dataset.category >= 0)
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
    is_stimulus = means["task"].isin(stimuli)
    value = np.where(is_stimulus, norms.estimate, value)
    margin = np.where(is_stimulus, norms.margin, means["corrected_high"] - means["corrected"])
    return _with_estimates(means, value, margin, low, high)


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
    return _with_estimates(table, value.ravel(), margin.ravel(), low, high)


def _with_estimates(
    table: pd.DataFrame, value: Floats, margin: Floats, low: Floats, high: Floats
) -> pd.DataFrame:
    table, value = table.copy(), value.clip(low, high)
    columns = {"estimate": value, "estimate_low": value - margin, "estimate_high": value + margin}
    for name, values in columns.items():
        table.insert(list(table).index("raw"), name, values.clip(low, high))
    return table
