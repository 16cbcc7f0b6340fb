"""Everything that needs each rating under each draw, in one pass over the posterior."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mtirt.core.arrays import Floats, Indices
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.fit.posterior import AnyPosterior
from mtirt.ratings.predict.correction import RemoveShift, corrected_category, shift_is_removed
from mtirt.ratings.predict.probabilities import (
    Chunk,
    Factors,
    Odds,
    Precision,
    Predictor,
    accumulate,
    category_weights,
    precision_for,
    within_range,
)
from mtirt.ratings.predict.recovered import RecoveredIcc
from mtirt.ratings.predict.tiles import Tile, tiles
from mtirt.sampling.draws import Draws
from mtirt.sampling.psis import CRITERIA, criteria_from_odds, pareto_limit, pointwise_criteria

# The mean odds against an answer from which it is left to log space. The rounding error of the
# correction grows with them, while the criteria only need them to stay far from overflow.
_LONGEST_TO_CORRECT, _LONGEST_ODDS = 100, 1e6
_BATCH_VALUES = 262_144


@dataclass(frozen=True, eq=False)
class Predictions:
    ratings: pd.DataFrame
    pointwise: pd.DataFrame
    recovered: pd.DataFrame


def predict(
    dataset: Dataset, posterior: AnyPosterior, remove_shift: RemoveShift, seed: int
) -> Predictions:
    removed = shift_is_removed(dataset, posterior.model, remove_shift)
    precision = precision_for(len(dataset.ratings), posterior.n_draws)
    averages = Averages(dataset, precision)
    recovered = RecoveredIcc(dataset, posterior.n_draws, seed, precision)
    for task in range(len(dataset.tasks)):
        recovered.start(task)
        for tile in tiles(dataset, posterior, task):
            averages.add(tile, bool(removed[task]))
            recovered.add(tile)
        recovered.finish(task)

    answered = dataset.category >= 0
    ratings = dataset.ratings.assign(
        predicted=dataset.to_rating(np.nanargmax(averages.probabilities, axis=1)),
        predicted_style_free=dataset.to_rating(averages.style_free),
        corrected=dataset.to_rating(averages.corrected),
        **_probability_columns(dataset, averages.probabilities),
    )
    pointwise = dataset.ratings.loc[answered, ["person", "task", "item"]].assign(
        **dict(zip(CRITERIA, averages.criteria[answered].T, strict=True)),
        pareto_k_limit=pareto_limit(posterior.n_draws),
    )
    return Predictions(ratings, pointwise, recovered.table())


def _probability_columns(dataset: Dataset, probabilities: Floats) -> dict[str, Floats]:
    """Rearrange [row, category] by the user's score, since tasks may differ in scale."""
    row, category = np.nonzero(~np.isnan(probabilities))
    scores, column = np.unique(
        item_scores(dataset)[dataset.item_index[row], category], return_inverse=True
    )
    columns = np.full((len(scores), len(probabilities)), np.nan)
    columns[column, row] = probabilities[row, category]
    return {f"p_{score}": values for score, values in zip(scores, columns, strict=True)}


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
                left = places
                if tile.posterior.model.family.tuned:
                    left = self._add_batch(tile, places, factors, answer, remove_shift)
                for chunk in tile.chunks(left):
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
            if not factors.posterior.model.removes_all_style(remove_shift):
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


def item_scores(dataset: Dataset) -> Indices:
    """Return [item, category], the user's scores. Entries beyond an item's scale mean nothing."""
    _, a_row = np.unique(dataset.item_index, return_index=True)
    top = dataset.items["n_categories"].to_numpy()[dataset.item_index] - 1
    scores = [dataset.to_rating(np.minimum(k, top))[a_row] for k in range(top.max() + 1)]
    return np.column_stack(scores).astype(np.int64)
