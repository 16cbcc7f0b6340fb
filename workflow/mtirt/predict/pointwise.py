"""Each answer's contribution to WAIC and to PSIS-LOO."""

from contextlib import suppress

import numpy as np
from arviz_stats.base import array_stats

from mtirt.predict.probabilities import Floats

CRITERIA = ("elpd_waic", "p_waic", "elpd_loo", "p_loo", "pareto_k")
_MIN_DRAWS = 25  # the tail is a fifth of a short sample, and its fit needs five values


def pointwise_criteria(log_likelihood: Floats) -> Floats:
    """Turn [row, draw] into [row, criterion], in the order of CRITERIA.

    PSIS takes a relative efficiency of 1, which only sets the length of the smoothed tail.
    """
    log_weights, pareto_k = zip(*map(_smoothed_weights, log_likelihood), strict=True)
    lppd = _log_sum_exp(log_likelihood) - np.log(log_likelihood.shape[1])
    p_waic = log_likelihood.var(axis=1, ddof=1)
    elpd_loo = _log_sum_exp(log_likelihood + np.array(log_weights))
    return np.column_stack([lppd - p_waic, p_waic, elpd_loo, lppd - elpd_loo, pareto_k])


def _smoothed_weights(log_likelihood: Floats) -> tuple[Floats, float]:
    """Return normalised log weights and Pareto k, which is NaN if no tail can be fitted."""
    if len(log_likelihood) >= _MIN_DRAWS:
        # ArviZ raises on a flat tail, as for an answer that is certain in every draw.
        with suppress(ValueError), np.errstate(all="ignore"):
            log_weights, pareto_k = array_stats.psislw(log_likelihood)
            return log_weights, float(pareto_k)
    return -log_likelihood - _log_sum_exp(-log_likelihood), np.nan


def _log_sum_exp(values: Floats) -> Floats:
    # SciPy's takes several times as long on arrays this small.
    peak = values.max(axis=-1)
    return peak + np.log(np.exp(values - peak[..., np.newaxis]).sum(axis=-1))
