"""A scale's answers as an item's effect plus a person's, which allows for who answered what."""

from dataclasses import dataclass

import numpy as np

from mtirt.arrays import Floats
from mtirt.data.dataset import Dataset, Indices

_MOST_ROUNDS, _SETTLED = 200, 1e-7


@dataclass(frozen=True, eq=False)
class Margin:
    """The items' side, or the persons'. Arrays are NaN where there is no answer."""

    means: Floats  # as if they had met the whole other side; the plain means, if they did
    errors: Floats  # the variance of each mean, from the noise of single answers
    variance: float  # of the true means


@dataclass(frozen=True, eq=False)
class Additive:
    items: Margin
    persons: Margin
    df: float  # of the noise


def fit_additive(dataset: Dataset, rows: Indices, values: Floats) -> Additive:
    """Fit `values` at some answered `rows`, with both effects random. Repeats count once."""
    sizes = len(dataset.items), len(dataset.persons)
    pair = dataset.item_index[rows] * sizes[1] + dataset.person_index[rows]
    pairs, cell, repeats = np.unique(pair, return_inverse=True, return_counts=True)
    answers = np.bincount(cell, values[rows]) / repeats
    present, units = zip(
        *(np.unique(each, return_inverse=True) for each in np.divmod(pairs, sizes[1])), strict=True
    )
    counts = [np.bincount(unit) for unit in units]
    df = len(answers) - len(counts[0]) - len(counts[1]) + 1
    means = [np.bincount(unit, answers) / n for unit, n in zip(units, counts, strict=True)]
    noise, variances = np.nan, [0.0, 0.0]
    for _ in range(_MOST_ROUNDS if df > 0 else 0):
        before = means[0]
        left = answers - means[0][units[0]] - means[1][units[1]]
        noise = float(left.var() * len(left) / df)
        for side, other in ((0, 1), (1, 0)):
            errors = noise / counts[other]
            spread = means[other].var(ddof=1) - errors.mean()
            variances[other] = max(float(spread), 0.0)
            trust = variances[other] / np.maximum(variances[other] + errors, 1e-12)
            effects = trust * (means[other] - means[other].mean())
            adjusted = answers - (effects - effects.mean())[units[other]]
            means[side] = np.bincount(units[side], adjusted) / counts[side]
        if np.abs(means[0] - before).max() < _SETTLED:
            break

    def margin(side: int) -> Margin:
        full = np.full((2, sizes[side]), np.nan)
        full[:, present[side]] = means[side], noise / counts[side]
        return Margin(full[0], full[1], variances[side])

    return Additive(margin(0), margin(1), df if df > 0 else np.nan)
