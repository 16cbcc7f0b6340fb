"""Pareto-smoothed importance sampling (Vehtari et al. 2024) for many answers at once.

ArviZ smooths one answer a call, which takes longer than all the rest of the predict stage. The
tests hold this to ArviZ's results.
"""

import numpy as np

from mtirt.predict.probabilities import Floats

_SHORTEST_TAIL = 5


def smoothed_loo(log_likelihood: Floats) -> tuple[Floats, Floats]:
    """Turn [row, draw] into each row's elpd and Pareto k, which is NaN if no tail can be fitted."""
    n_draws = log_likelihood.shape[1]
    n_tail = int(min(n_draws / 5, 3 * np.sqrt(n_draws)))
    lowest = log_likelihood.min(axis=1)
    ratios = np.exp(lowest[:, None] - log_likelihood)  # the largest is 1
    pareto_k = np.full(len(ratios), np.nan)
    if n_tail < _SHORTEST_TAIL:
        return lowest + np.log(n_draws / ratios.sum(axis=1)), pareto_k

    n_body = n_draws - n_tail
    ratios.partition(n_body - 1, axis=1)
    cutoff, tail = ratios[:, n_body - 1 : n_body], np.sort(ratios[:, n_body:], axis=1)
    excess, smoothed = tail - cutoff, tail.copy()
    fits = _first_quartile(excess) > excess[:, 0]
    shape, scale = _fit_pareto(excess[fits])
    log_survival = np.log1p(-(np.arange(n_tail) + 0.5) / n_tail)
    smoothed[fits] = np.minimum(cutoff[fits] + scale * np.expm1(-shape * log_survival) / shape, 1)
    pareto_k[fits] = shape[:, 0]
    # A raw ratio times its likelihood is the same for every draw, so only the tail's differ.
    gain = np.divide(smoothed, tail, out=np.ones_like(tail), where=tail > 0).sum(axis=1)
    total = ratios[:, :n_body].sum(axis=1) + smoothed.sum(axis=1)
    return lowest + np.log((n_body + gain) / total), pareto_k


def _first_quartile(ascending: Floats) -> Floats:
    return ascending[:, int(ascending.shape[1] / 4 + 0.5) - 1]


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Zhang & Stephens' (2009) estimate, with the shape drawn weakly toward 0.5; as columns."""
    n = excess.shape[1]
    n_grid = 30 + int(np.sqrt(n))
    offsets = 1 - np.sqrt(n_grid / (np.arange(n_grid) + 0.5))
    rates = 1 / excess[:, -1:] + offsets / (3 * _first_quartile(excess)[:, None])
    shapes = np.log(1 - rates[:, :, None] * excess[:, None, :]).mean(axis=2)
    profile = n * (np.log(-rates / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    rate = (rates * weights).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    shape = np.log1p(-rate * excess).mean(axis=1, keepdims=True)
    return (n * shape + 5) / (n + 10), -shape / rate
