"""Agreement between two paired series of ratings. Each is NaN where it is undefined."""

import math

import numpy as np
from numpy.typing import NDArray

Ratings = NDArray[np.number]


def percent_agreement(first: Ratings, second: Ratings) -> float:
    return float(np.mean(first == second))


def cohen_kappa(first: Ratings, second: Ratings) -> float:
    """Chance agreement comes from each series' own category shares."""
    chance = sum(np.mean(first == c) * np.mean(second == c) for c in np.unique(first))
    return _beyond_chance(percent_agreement(first, second), float(chance))


def fleiss_kappa(first: Ratings, second: Ratings) -> float:
    """Chance agreement comes from the category shares of both series together."""
    _, counts = np.unique(np.concatenate([first, second]), return_counts=True)
    chance = np.sum((counts / counts.sum()) ** 2)
    return _beyond_chance(percent_agreement(first, second), float(chance))


def pearson_r(first: Ratings, second: Ratings) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def accuracy_bound(kappa: float, largest_share: float, repeated_share: float) -> float:
    """Estimate the best in-sample agreement as in footnote 2 of Kumano & Nomura (2019).

    `kappa` is the test-retest Fleiss' kappa, and `repeated_share` the share of the answers that
    belong to an item which that person answered more than once.
    """
    return 1 - repeated_share + repeated_share * (kappa + (1 - kappa) * largest_share)


def _beyond_chance(agreement: float, chance: float) -> float:
    return (agreement - chance) / (1 - chance) if chance < 1 else math.nan
