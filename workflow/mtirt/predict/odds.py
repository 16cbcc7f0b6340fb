"""Category weights as products of odds, which takes a fraction of the time of log space.

The exponentials of an item's and of a person's terms are taken once. Products can leave the range
of floating point: callers compute under `within_range`, and turn to `Predictor` if it raises.
"""

from functools import cached_property

import numpy as np

from mtirt.fit.posterior import Draws, Posterior
from mtirt.models import threshold_weights
from mtirt.predict.probabilities import Chunk

Precision = type[np.floating]

# Ratings times draws up to which double precision costs too little time to give it up.
MOST_IN_DOUBLE = 8_000_000


def precision_for(n_ratings: int, n_draws: int) -> Precision:
    return np.float64 if n_ratings * n_draws <= MOST_IN_DOUBLE else np.float32


def within_range() -> np.errstate:
    """Raise FloatingPointError on any overflow or underflow."""
    return np.errstate(all="raise")


class Factors:
    """What the rows of one tile share."""

    def __init__(self, posterior: Posterior, n_categories: int, precision: Precision) -> None:
        self.posterior, self.precision = posterior, precision
        self.weights = threshold_weights(n_categories, posterior.style_weights).astype(precision)
        self.style_acts = posterior.model.style_acts(self.weights)

    @cached_property
    def thresholds(self) -> Draws:
        """exp(-beta), as [threshold, draw]."""
        return _exp_or_nan(np.negative(self.posterior.beta, dtype=self.precision))

    @cached_property
    def gamma(self) -> Draws | None:
        """exp(w_s * gamma), as [threshold, person, draw]."""
        if (gamma := self.posterior.gamma) is None:
            return None
        return _exp_or_nan(np.multiply.outer(self.weights, gamma[:, 0]))


class Odds:
    """P(s)/P(s-1) at some rows of a tile, as [threshold, row, draw]. NaN if out of range."""

    def __init__(self, chunk: Chunk, factors: Factors) -> None:
        self._chunk, self._factors, posterior = chunk, factors, factors.posterior
        trait = posterior.theta[chunk.person, chunk.trait].astype(factors.precision, copy=False)
        if chunk.key.min() < 0:
            trait *= chunk.key.astype(factors.precision)[:, np.newaxis]
        if posterior.alpha is not None:
            trait *= posterior.alpha[chunk.item]
        self._trait = trait
        self.without_style = factors.thresholds[chunk.thresholds]
        self.without_style *= np.exp(trait)
        if posterior.gamma_scale is not None and posterior.gamma_shift is not None:
            self._scale = posterior.gamma_scale[chunk.person, 0].astype(trait.dtype, copy=False)
            self._lift = self._scale * posterior.gamma_shift[chunk.person, 0]

    def with_style(self) -> Draws:
        chunk, factors = self._chunk, self._factors
        if not factors.posterior.model.jonas:
            if factors.gamma is None:
                return self.without_style
            odds = factors.gamma.take(chunk.person, axis=1)
            odds *= self.without_style
            return odds
        odds = factors.posterior.beta[chunk.thresholds].astype(factors.precision, copy=False)
        odds *= self._scale
        np.exp(np.subtract(self._trait + self._lift, odds, out=odds), out=odds)
        if factors.gamma is not None:
            odds *= factors.gamma.take(chunk.person, axis=1)
        return odds

    def target(self, remove_shift: bool) -> Draws:
        """As `Predictor.target`. Only for a model with a scale and a shift."""
        posterior = self._factors.posterior
        kept = np.zeros_like(self._lift) if remove_shift else self._lift
        if posterior.item_pull is not None:
            location = posterior.beta[self._chunk.thresholds].mean(axis=0, dtype=kept.dtype)
            kept = kept + posterior.item_pull[self._chunk.person].astype(kept.dtype) * location
        return self.without_style * np.exp(kept)


def category_weights(odds: Draws, anchor: int = 0) -> Draws:
    """Return P(category) / P(anchor), as [category, row, draw]."""
    weights = np.empty((len(odds) + 1, *odds.shape[1:]), odds.dtype)
    weights[anchor] = 1
    for step in range(anchor, len(odds)):
        np.multiply(weights[step], odds[step], out=weights[step + 1])
    for step in reversed(range(anchor)):
        np.divide(weights[step + 1], odds[step], out=weights[step])
    return weights


def _exp_or_nan(values: Draws) -> Draws:
    """In place. NaN marks what would lose precision, so that only its own rows are given up."""
    limit = -np.log(np.finfo(values.dtype).tiny) - 1
    if max(values.max(), -values.min()) > limit:
        values[np.abs(values) > limit] = np.nan
    return np.exp(values, out=values)
