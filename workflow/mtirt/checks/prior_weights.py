"""Importance weights that turn the draws into those of other prior scales."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from mtirt.arrays import Floats
from mtirt.checks.draws import ThinnedFit
from mtirt.predict.psis import pareto_limit

FEWEST_EFFECTIVE = 100

# Each scale, and the variable whose normal or half-normal prior it sets.
_POOLED = {
    "task_threshold": "tau",
    "item_location": "sd_item_location",
    "item_threshold": "sd_item_threshold",
    "alpha": "sd_log_alpha",
    "theta": "sd_theta",
    "gamma": "sd_gamma",
    "gamma_scale": "sd_log_gamma_scale",
    "gamma_shift": "sd_gamma_shift",
}


@dataclass(frozen=True, eq=False)
class Weights:
    values: Floats  # sum to 1
    pareto_k: float

    @property
    def effective_draws(self) -> float:
        return float(1 / (self.values**2).sum())

    @property
    def reliable(self) -> bool:
        limit = pareto_limit(len(self.values))
        return bool(self.pareto_k < limit and self.effective_draws >= FEWEST_EFFECTIVE)


def log_ratios(fit: ThinnedFit, scales: dict[str, float], factor: float) -> dict[str, Floats]:
    """For each scale in use: each draw's log prior ratio, up to a constant, if it is multiplied."""
    squares: dict[str, Floats] = {}
    if fit.posterior.priors == "paper":
        for name in scales:
            if (values := getattr(fit.posterior, name)) is not None:
                # A lognormal's mean moves with its scale, but that adds only a constant.
                squares[name] = _squares(
                    np.log(values) if name in ("alpha", "gamma_scale") else values
                )
    else:
        stored = fit.hyperparameters
        for name, variable in _POOLED.items():
            if variable in stored:
                squares[name] = _squares(stored[variable].to_numpy())
        if "gamma_shift" in squares:
            # A shift that is tied to its trait has a copy of that SD, and no prior of its own.
            shifts, traits = (
                np.atleast_2d(stored[name]) for name in ("sd_gamma_shift", "sd_theta")
            )
            tied = (shifts[:, np.newaxis] == traits).all(axis=-1).any(axis=-1)
            squares["gamma_shift"] = _squares(shifts[~tied])
        # The data see only differences between groups, so the mean over groups is integrated out.
        if means := [values for name, values in stored.items() if name.startswith("group_")]:
            squares["group"] = np.sum(
                [_squares((each - each.mean("group")).to_numpy()) for each in means], axis=0
            )
    return {
        name: total * (1 - factor**-2) / (2 * scales[name] ** 2) for name, total in squares.items()
    }


def smoothed_weights(log_ratio: Floats) -> Weights:
    log_weights, pareto_k = log_ratio, np.nan
    if np.ptp(log_ratio) == 0:
        pareto_k = 0.0
    elif len(log_ratio) >= FEWEST_EFFECTIVE:
        # ArviZ expects a log likelihood to leave out, and so changes the sign.
        with np.errstate(all="ignore"):
            smoothed, pareto_k = array_stats.psislw(log_ratio.max() - log_ratio)
        log_weights = smoothed if np.isfinite(smoothed).all() else log_ratio
    weights = np.exp(log_weights - log_weights.max())
    return Weights(weights / weights.sum(), float(pareto_k))


def _squares(values: np.ndarray) -> Floats:
    flat = values.reshape(-1, values.shape[-1])
    return np.einsum("pd,pd->d", flat, flat, dtype=np.float64)
