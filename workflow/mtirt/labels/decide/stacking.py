"""Weights of the mixture of models that best predicts left-out items (Yao et al. 2018)."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, minimize
from scipy.special import logsumexp

from mtirt.errors import MtirtError

SMALLEST_WEIGHT = 0.01
_SMALLEST_DENSITY = 1e-12  # keeps the gradient finite where a weight reaches zero
_OPTIMALITY_GAP = 1e-4  # in elpd an item


def stacking_weights(elpd: NDArray[np.float64]) -> NDArray[np.float64]:
    """Maximise the mixture's log score over the simplex. `elpd` is [item, model]."""
    n_items, n_models = elpd.shape
    equal = np.full(n_models, 1 / n_models)
    if n_items == 0 or n_models == 1:
        return equal
    # An item with a thousand labels has a density that underflows; only ratios matter.
    density = np.exp(elpd - elpd.max(axis=1, keepdims=True)).clip(_SMALLEST_DENSITY)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        mixed = (density @ weights).clip(_SMALLEST_DENSITY)
        return -np.log(mixed).mean(), -(1 / mixed) @ density / n_items

    weights = equal
    for _ in range(10):
        found = minimize(
            loss,
            weights,
            jac=True,
            method="SLSQP",
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(np.ones(n_models), 1, 1),
            options={"ftol": 1e-15, "maxiter": 500},
        ).x.clip(0)
        weights = found / found.sum()
        # The loss is convex, so its steepest slope bounds the distance from the optimum.
        if -loss(weights)[1].min() - 1 < _OPTIMALITY_GAP:
            return weights
        # SLSQP can stall at the boundary. Steps of EM never worsen the score, and lead it away.
        weights = 0.99 * weights + 0.01 * equal
        for _ in range(200):
            weights = -weights * loss(weights)[1]
    raise MtirtError("The stacking weights could not be found. Please report this.")


def stack(elpd: pd.DataFrame) -> dict[str, float]:
    """Return the weights that are not negligible, the heaviest first, scaled to sum to one."""
    predicted = elpd[np.isfinite(elpd).any(axis=1)]
    weights = pd.Series(stacking_weights(predicted.to_numpy(dtype=float)), elpd.columns)
    kept = weights[weights >= SMALLEST_WEIGHT].sort_values(ascending=False, kind="stable")
    return {model: float(weight / kept.sum()) for model, weight in kept.items()}


def stacked_elpd(elpd: pd.DataFrame, weights: dict[str, float]) -> NDArray[np.float64]:
    return logsumexp(elpd[list(weights)].to_numpy(dtype=float), b=list(weights.values()), axis=1)
