"""Each row's averages over the draws: probabilities, corrected category and criteria."""

import numpy as np

from mtirt.data.dataset import Dataset, Indices
from mtirt.fit.posterior import Draws
from mtirt.predict.correction import corrected_category
from mtirt.predict.odds import Factors, Odds, Precision, category_weights, within_range
from mtirt.predict.pointwise import CRITERIA, criteria_from_odds, pointwise_criteria
from mtirt.predict.probabilities import Chunk, Predictor, accumulate
from mtirt.predict.tiles import Tile

# The mean odds against an answer from which it is left to log space. The rounding error of the
# correction grows with them, while the criteria only need them to stay far from overflow.
_LONGEST_TO_CORRECT, _LONGEST_ODDS = 100, 1e6
_BATCH_VALUES = 262_144


class Averages:
    """Filled tile by tile: from products of odds where that is safe, and else in log space."""

    def __init__(self, dataset: Dataset, precision: Precision, criteria: bool = True) -> None:
        n_rows, self._category, self._precision = len(dataset.ratings), dataset.category, precision
        self.probabilities = np.full((n_rows, dataset.items["n_categories"].max()), np.nan)
        self.style_free = np.zeros(n_rows, dtype=np.int64)
        self.corrected = np.where(dataset.category >= 0, dataset.category, np.nan)
        self.criteria, self._with_criteria = np.full((n_rows, len(CRITERIA)), np.nan), criteria

    def add(self, tile: Tile, remove_shift: bool) -> None:
        factors = Factors(tile.posterior, len(tile.whole.thresholds) + 1, self._precision)
        category = self._category[tile.whole.rows]
        size = max(1, _BATCH_VALUES // tile.posterior.n_draws)
        for answer in np.unique(category).tolist():
            alike = np.flatnonzero(category == answer)
            for places in np.split(alike, range(size, len(alike), size)):
                unsafe = self._add_batch(tile, places, factors, answer, remove_shift)
                for chunk in tile.chunks(unsafe):
                    self._in_log_space(chunk, Predictor(chunk, tile.posterior), remove_shift)

    def _add_batch(
        self, tile: Tile, places: Indices, factors: Factors, answer: int, remove_shift: bool
    ) -> Indices:
        """Do rows that have the same answer, and return the places of those to do again."""
        rows, done = tile.whole.rows[places], 0
        against = np.empty((len(places), tile.posterior.n_draws), self._precision)
        for chunk in tile.chunks(places):
            own = against[done : done + len(chunk.rows)]
            try:
                with within_range():
                    own[:] = self._from_odds(chunk, factors, answer, remove_shift)
            except FloatingPointError:
                own[:] = np.nan
            done += len(own)
        with np.errstate(over="ignore"):
            typical = against.mean(axis=1)
        if answer < 0:
            return places[np.isnan(typical)]
        safe = typical < (_LONGEST_TO_CORRECT if factors.style_acts else _LONGEST_ODDS)
        if self._with_criteria:
            self.criteria[rows[safe]] = criteria_from_odds(against[safe])
        return places[~safe]

    def _from_odds(self, chunk: Chunk, factors: Factors, answer: int, remove_shift: bool) -> Draws:
        """Return the odds against the answer, as [row, draw], or NaN for a row out of range."""
        odds, anchor, rows = Odds(chunk, factors), max(answer, 0), chunk.rows
        styled = category_weights(odds.with_style(), anchor)
        below = styled[:anchor].sum(axis=0)
        against = below + styled[anchor + 1 :].sum(axis=0)
        total = against + 1
        sums = np.vecdot(styled, 1 / total).astype(np.float64)
        self.probabilities[rows, : len(sums)] = (sums / sums.sum(axis=0)).T
        if factors.style_acts:
            target = category_weights(odds.without_style)
            target_total = target.sum(axis=0)
            sums = np.vecdot(target, 1 / target_total)
            against[np.isnan(sums[0])] = np.nan
        self.style_free[rows] = sums.argmax(axis=0)
        if factors.style_acts and answer >= 0:
            model = factors.posterior.model
            if model.keeps_item_pull or (model.jonas and not remove_shift):
                target = category_weights(odds.target(remove_shift))
                target_total = target.sum(axis=0)
            # As in `shares_below`, in units of the answer's probability.
            shares = accumulate(target[:-1])
            shares *= total / target_total
            shares -= below
            means = shares.clip(0, 1, out=shares).mean(axis=2)
            self.corrected[rows] = len(shares) - means.sum(axis=0, dtype=np.float64)
        return against

    def _in_log_space(self, chunk: Chunk, predictor: Predictor, remove_shift: bool) -> None:
        styled, free, rows = predictor.with_style, predictor.without_style, chunk.rows
        means, category = styled.probabilities.mean(axis=2), self._category[rows]
        self.probabilities[rows, : len(means)] = means.T
        self.style_free[rows] = free.probabilities.mean(axis=2).argmax(axis=0)
        if category[0] < 0:
            return
        if self._with_criteria:
            self.criteria[rows] = pointwise_criteria(styled.log_probability(category))
        if predictor.style_acts:
            target = predictor.target(remove_shift)
            self.corrected[rows] = corrected_category(category, styled, target)
