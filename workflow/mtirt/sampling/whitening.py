"""A diagonal plus low-rank metric, estimated from warm-up draws and their gradients.

It minimises the Fisher divergence to a standard normal, as nutpie does. Real ratings have a few
directions, such as the style of a rater who always gives one answer, that a diagonal cannot follow.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mtirt.core.arrays import Floats

_MOST_DIRECTIONS = 24
_SMALLEST_RATIO = 2.5  # of variances; smaller ones are mostly noise
_RIDGE = 0.03


def matching_covariance(wide: Floats, narrow: Floats) -> Floats:
    """Solve C narrow C = wide, given the covariances of positions and of gradients."""
    factor = np.linalg.cholesky(narrow)
    values, vectors = np.linalg.eigh(factor.mT @ wide @ factor)
    root = np.linalg.solve(factor.mT, vectors * values[..., None, :] ** 0.25)
    return root @ root.mT


@dataclass(frozen=True, eq=False)
class Whitening:
    """position = spread * (white, with its part along each direction multiplied by its width)."""

    spread: Floats
    directions: Floats  # parameter, direction
    widths: Floats

    @classmethod
    def diagonal(cls, spread: Floats) -> "Whitening":
        return cls(spread, np.empty((len(spread), 0)), np.empty(0))

    @classmethod
    def estimate(cls, positions: Floats, gradients: Floats) -> "Whitening | None":
        """Fit to arrays of chain, draw and parameter. None if the chains did not move."""
        # Centring each chain keeps chains in different modes from inflating the metric.
        x, g = (
            (values - values.mean(axis=1, keepdims=True)).reshape(-1, values.shape[-1])
            for values in (positions, gradients)
        )
        if not (
            np.ptp(positions, axis=1).any(axis=0) & np.ptp(gradients, axis=1).any(axis=0)
        ).all():
            return None
        spread = np.sqrt(x.std(axis=0) / g.std(axis=0))
        x, g = x / spread, g * spread
        span = np.linalg.qr(np.vstack([x, g]).T).Q
        wide, narrow = (
            part.T @ part / len(part) + _RIDGE * np.eye(span.shape[1])
            for part in (x @ span, g @ span)
        )
        variances, directions = np.linalg.eigh(matching_covariance(wide, narrow))
        surprise = np.abs(np.log(variances))
        kept = np.argsort(-surprise)[:_MOST_DIRECTIONS]
        kept = kept[surprise[kept] > np.log(_SMALLEST_RATIO)]
        return cls(spread, span @ directions[:, kept], np.sqrt(variances[kept]))

    def _stretched(self, values: Floats, power: int) -> Floats:
        along = (values @ self.directions) * (self.widths**power - 1)
        return values + along @ self.directions.T

    def position(self, white: Floats) -> Floats:
        return self.spread * self._stretched(white, 1)

    def white(self, position: Floats) -> Floats:
        return self._stretched(position / self.spread, -1)

    def position_gradient(self, white_gradient: Floats) -> Floats:
        return self._stretched(white_gradient, -1) / self.spread

    def white_gradient(self, position_gradient: Floats) -> Floats:
        return self._stretched(position_gradient * self.spread, 1)

    def stan_data(self) -> dict[str, Any]:
        return {
            "n_parameters": len(self.spread),
            "rank": len(self.widths),
            "spread": self.spread,
            "directions": self.directions,
            "stretch": self.widths - 1,
        }
