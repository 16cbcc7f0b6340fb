"""ICC(2,1), the absolute agreement of single raters, on complete and incomplete tables.

The variance components of value = mean + target + rater + error come from Henderson's method I,
which equates sums of squares to their expectations. On a complete table that is the two-way ANOVA
of Shrout & Fleiss (1979). On an incomplete one it assumes that which cells are missing has nothing
to do with their values. As in the ANOVA, a negative estimate is not cut off at zero.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mtirt.core.arrays import summer


def why_no_icc(target_index: ArrayLike, rater_index: ArrayLike) -> str | None:
    """Return the reason why this design cannot support an ICC(2,1), or None if it can."""
    targets, per_target = _renumber(target_index)
    raters, per_rater = _renumber(rater_index)
    if len(per_target) < 2:
        return "fewer than two items were rated"
    if len(per_rater) < 2:
        return "fewer than two persons gave ratings"
    if len(np.unique(targets * len(per_rater) + raters)) < len(targets):
        return "a person rated the same item more than once"
    if np.count_nonzero(per_target > 1) < 2:
        return "fewer than two items were rated by more than one person"
    if np.count_nonzero(per_rater > 1) < 2:
        return "fewer than two persons rated more than one item"
    return None


def icc21(
    target_index: ArrayLike, rater_index: ArrayLike, values: ArrayLike
) -> NDArray[np.float64]:
    """Return the ICC(2,1) of `values`, shaped [ratings] or [ratings, draws], for each draw.

    Each rated cell appears once and missing cells are left out; the indices may have gaps. The
    result is NaN where the estimated total variance is not positive, as when all values are equal.
    Raises ValueError for a design that `why_no_icc` rejects.
    """
    if reason := why_no_icc(target_index, rater_index):
        raise ValueError(f"No ICC: {reason}.")
    targets, per_target = _renumber(target_index)
    raters, per_rater = _renumber(rater_index)
    centred = np.array(values, dtype=np.float64)
    centred -= centred[0].copy()  # makes equal values exactly zero, which their mean may not
    centred -= centred.mean(axis=0)
    total = np.einsum("i...,i...->...", centred, centred)
    between = _between(targets, per_target, centred), _between(raters, per_rater, centred)
    return icc21_from_squares(total, *between, per_target, per_rater)


def icc21_from_squares(
    total: NDArray[np.float64],
    between_targets: NDArray[np.float64],
    between_raters: NDArray[np.float64],
    per_target: NDArray[np.intp],
    per_rater: NDArray[np.intp],
) -> NDArray[np.float64]:
    """Take sums of squares about the mean, and the counts of each target's and rater's values."""
    n = per_target.sum()
    rater_and_error = (total - between_targets) / (n - len(per_target))
    target_and_error = (total - between_raters) / (n - len(per_rater))
    # E[total] = target_weight * target + rater_weight * rater + (n - 1) * error
    target_weight = n - per_target @ per_target / n
    rater_weight = n - per_rater @ per_rater / n
    error = (target_weight * target_and_error + rater_weight * rater_and_error - total) / (
        target_weight + rater_weight - (n - 1)
    )
    target = target_and_error - error
    variance = target + rater_and_error
    return target / np.where(variance > 1e-12 * total / n, variance, np.nan)


def _renumber(index: ArrayLike) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    _, codes, counts = np.unique(np.asarray(index), return_inverse=True, return_counts=True)
    return codes, counts


def _between(
    groups: NDArray[np.intp], sizes: NDArray[np.intp], centred: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the sum of squares between groups."""
    return (1 / sizes) @ (summer(groups, len(sizes)) @ centred) ** 2
