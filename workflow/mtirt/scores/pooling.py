"""Rubin's rules over plausible sets, with the degrees of freedom of Barnard & Rubin (1999)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from mtirt.core.arrays import Floats

# A variance below this is rounding error, as in the means of a person's z-scores.
NO_VARIANCE = 1e-20
# In tiny samples the formula falls far below 1, which makes intervals absurdly wide.
_FEWEST_DF = 3


@dataclass(frozen=True, eq=False)
class Pooled:
    variance: Floats
    df: Floats

    def interval(self, estimate: ArrayLike) -> tuple[Floats, Floats]:
        half = stdtrit(self.df, 0.975) * np.sqrt(self.variance)
        return estimate - half, estimate + half

    def p_value(self, estimate: ArrayLike) -> Floats:
        return 2 * stdtr(self.df, -np.abs(estimate) / np.sqrt(self.variance))


def between_sets(estimates: Floats) -> Floats:
    """Return the variance over the last axis, which is 0 for a single set."""
    variance = estimates.var(axis=-1, ddof=min(1, estimates.shape[-1] - 1))
    return np.where(variance < NO_VARIANCE, 0, variance)


def pool(estimates: Floats, within: ArrayLike, complete_df: ArrayLike) -> Pooled:
    """Pool [..., set] estimates, whose mean sampling variance is `within`.

    Where the sets agree, the result is the analysis of one set, with its degrees of freedom.
    """
    n_sets = estimates.shape[-1]
    added = (1 + 1 / n_sets) * between_sets(estimates)
    total = added + within
    complete = np.asarray(complete_df, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        missing = added / total
        observed = (1 - 2 / (complete + 3)) * complete * (1 - missing)
        df = 1 / (missing**2 / (n_sets - 1) + 1 / observed)
    df = np.where(added > 0, np.maximum(df, np.minimum(complete, _FEWEST_DF)), complete)
    return Pooled(total, np.where(df > 0, df, np.nan))
