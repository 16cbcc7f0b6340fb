"""Leave-one-out cross-validation by Pareto smoothing (Vehtari et al. 2024), and WAIC.

ArviZ smooths one answer a call, which takes longer than all the rest of the predict stage. The
tests hold this to ArviZ's results.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mtirt.core.arrays import Floats

_SHORTEST_TAIL = 5
_FACTORS_A_LOG = 24
CRITERIA = ("elpd_waic", "p_waic", "elpd_loo", "p_loo", "pareto_k")
STANDARD_ERRORS = 2


def pareto_limit(n_draws: int) -> float:
    """Return the highest k at which so many draws give a reliable estimate."""
    return float(min(0.7, 1 - 1 / np.log10(max(n_draws, 2))))


def smoothed_loo(log_likelihood: Floats) -> tuple[Floats, Floats]:
    """Turn [row, draw] into each row's elpd and Pareto k, which is NaN if no tail can be fitted."""
    lowest = log_likelihood.min(axis=1)
    ratios = np.exp(lowest[:, None] - log_likelihood)  # the largest is 1
    elpd, pareto_k = _smoothed(*_split(ratios), ratios.shape[1])
    return lowest + elpd, pareto_k


def smoothed_loo_from_odds(against: NDArray[np.floating]) -> tuple[Floats, Floats]:
    """Do the same from the odds against each answer, which are reordered in place.

    A ratio is 1 plus these odds, which keep their digits in single precision where it would not.
    """
    n_draws = against.shape[1]
    body, top = _split(against)
    body += n_draws - top.shape[1] + 1
    top += 1
    largest = top[:, -1].copy()
    elpd, pareto_k = _smoothed(body / largest, top / largest[:, None], n_draws)
    return elpd - np.log(largest), pareto_k


def _split(values: NDArray[np.floating]) -> tuple[Floats, Floats]:
    """Return the sum of the body, and the body's largest value followed by the sorted tail."""
    n_draws = values.shape[1]
    n_tail = int(min(n_draws / 5, 3 * np.sqrt(n_draws)))
    n_body = n_draws - n_tail * (n_tail >= _SHORTEST_TAIL)
    values.partition(n_body - 1, axis=1)
    top = np.sort(values[:, n_body - 1 :], axis=1)
    return values[:, :n_body].sum(axis=1).astype(np.float64), top.astype(np.float64)


def _smoothed(body: Floats, top: Floats, n_draws: int) -> tuple[Floats, Floats]:
    """Take ratios whose largest is 1. The elpd is relative to the lowest log likelihood."""
    cutoff, tail, pareto_k = top[:, :1], top[:, 1:], np.full(len(top), np.nan)
    if not (n_tail := tail.shape[1]):
        return np.log(n_draws / body), pareto_k
    excess, smoothed = tail - cutoff, tail.copy()
    fits = _first_quartile(excess) > excess[:, 0]
    shape, scale = _fit_pareto(excess[fits])
    log_survival = np.log1p(-(np.arange(n_tail) + 0.5) / n_tail)
    smoothed[fits] = np.minimum(cutoff[fits] + scale * np.expm1(-shape * log_survival) / shape, 1)
    pareto_k[fits] = shape[:, 0]
    # A raw ratio times its likelihood is the same for every draw, so only the tail's differ.
    gain = np.divide(smoothed, tail, out=np.ones_like(tail), where=tail > 0).sum(axis=1)
    return np.log((n_draws - n_tail + gain) / (body + smoothed.sum(axis=1))), pareto_k


def _first_quartile(ascending: Floats) -> Floats:
    return ascending[:, int(ascending.shape[1] / 4 + 0.5) - 1]


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Zhang & Stephens' (2009) estimate, with the shape drawn weakly toward 0.5; as columns."""
    n = excess.shape[1]
    n_grid = 30 + int(np.sqrt(n))
    offsets = 1 - np.sqrt(n_grid / (np.arange(n_grid) + 0.5))
    rates = 1 / excess[:, -1:] + offsets / (3 * _first_quartile(excess)[:, None])
    shapes = _sum_of_logs(rates, excess) / n
    profile = n * (np.log(-rates / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    rate = (rates * weights).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    shape = np.log1p(-rate * excess).mean(axis=1, keepdims=True)
    return (n * shape + 5) / (n + 10), -shape / rate


def _sum_of_logs(rates: Floats, excess: Floats) -> Floats:
    """Sum log(1 - rate * excess) over each row's excesses, taking logs of products of many."""
    n_groups = -(-excess.shape[1] // _FACTORS_A_LOG)
    columns, falls = np.ascontiguousarray(excess.T), np.ascontiguousarray(-rates.T)
    products, factors = np.ones((2, n_groups, *falls.shape))
    # No factor is near enough to 0 for a product to underflow.
    with np.errstate(over="ignore"):
        for start in range(0, len(columns), n_groups):
            some = columns[start : start + n_groups, None]
            own = np.multiply(some, falls, out=factors[: len(some)])
            own += 1
            products[: len(some)] *= own
    sums = np.log(products).sum(axis=0).T
    if (heavy := ~np.isfinite(sums).all(axis=1)).any():
        sums[heavy] = np.log(1 - rates[heavy, :, None] * excess[heavy, None, :]).sum(axis=2)
    return sums


def pointwise_criteria(log_likelihood: Floats) -> Floats:
    """Turn [row, draw] into [row, criterion], in the order of CRITERIA.

    PSIS takes a relative efficiency of 1, which only sets the length of the smoothed tail.
    """
    elpd_loo, pareto_k = smoothed_loo(log_likelihood)
    lppd = _log_sum_exp(log_likelihood) - np.log(log_likelihood.shape[1])
    p_waic = log_likelihood.var(axis=1, ddof=1)
    return np.column_stack([lppd - p_waic, p_waic, elpd_loo, lppd - elpd_loo, pareto_k])


def criteria_from_odds(against: NDArray[np.floating]) -> Floats:
    """Do the same from the odds against each answer, which are reordered in place."""
    n_draws, ratios = against.shape[1], against + 1
    lppd = np.log((1 / ratios).mean(axis=1).astype(np.float64))
    logs = np.log(ratios, out=ratios)
    logs -= logs.mean(axis=1, keepdims=True)
    p_waic = np.vecdot(logs, logs).astype(np.float64) / (n_draws - 1)
    elpd_loo, pareto_k = smoothed_loo_from_odds(against)
    return np.column_stack([lppd - p_waic, p_waic, elpd_loo, lppd - elpd_loo, pareto_k])


def _log_sum_exp(values: Floats) -> Floats:
    # SciPy's takes several times as long on arrays this small.
    peak = values.max(axis=-1)
    return peak + np.log(np.exp(values - peak[..., np.newaxis]).sum(axis=-1))


def se_of_sum(values: ArrayLike) -> float:
    terms = np.asarray(values, dtype=float)
    if len(terms) < 2 or not np.isfinite(terms).all():
        return np.nan
    return float(np.sqrt(len(terms) * terms.var(ddof=1)))


def has_high_k(pointwise: pd.DataFrame) -> pd.Series:
    return pointwise["pareto_k"].astype(float) > pointwise["pareto_k_limit"]
