"""Everything that needs each rating under each draw, in one pass over the posterior."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mtirt.core.arrays import Floats, Indices, Mask
from mtirt.ratings.data.dataset import Dataset, first_trials
from mtirt.ratings.fit.posterior import AnyPosterior, thin
from mtirt.ratings.icc import icc21_from_squares, why_no_icc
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
from mtirt.ratings.predict.tiles import Tile, tiles
from mtirt.sampling.draws import Draws
from mtirt.sampling.psis import CRITERIA, criteria_from_odds, pareto_limit, pointwise_criteria

# The mean odds against an answer from which it is left to log space. The rounding error of the
# correction grows with them, while the criteria only need them to stay far from overflow.
_LONGEST_TO_CORRECT, _LONGEST_ODDS = 100, 1e6
_BATCH_VALUES = 262_144
MAX_DRAWS, _SLIDER_DRAWS = 500, 200
_STYLES = ("with", "without")
_BATCH_ROWS = 2048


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
        predicted=dataset.to_rating(best_guess(averages.probabilities, dataset.on_slider)),
        predicted_style_free=dataset.to_rating(averages.style_free),
        corrected=dataset.moved_to(averages.corrected),
    ).join(_probability_columns(dataset, averages.probabilities))
    pointwise = dataset.ratings.loc[answered, ["person", "task", "item"]].assign(
        **dict(zip(CRITERIA, averages.criteria[answered].T, strict=True)),
        pareto_k_limit=pareto_limit(posterior.n_draws),
    )
    return Predictions(ratings, pointwise, recovered.table())


def best_guess(probabilities: Floats, on_slider: Mask | bool) -> Indices:
    """Take the likeliest of [row, category], or on a slider, where that is a pile, the median."""
    likeliest = np.nanargmax(probabilities, axis=1)
    if not np.any(on_slider):
        return likeliest
    return np.where(on_slider, (probabilities.cumsum(axis=1) < 0.5).sum(axis=1), likeliest)


def _probability_columns(dataset: Dataset, probabilities: Floats) -> pd.DataFrame:
    """Rearrange [row, category] by the user's score, since tasks may differ in scale."""
    row, category = np.nonzero(~np.isnan(probabilities))
    scores, column = np.unique(
        item_scores(dataset)[dataset.item_index[row], category], return_inverse=True
    )
    columns = np.full((len(scores), len(probabilities)), np.nan)
    columns[column, row] = probabilities[row, category]
    return pd.DataFrame(columns.T, dataset.ratings.index, [f"p_{score:.10g}" for score in scores])


class Averages:
    """Filled tile by tile: from products of odds where that is safe, and else in log space."""

    def __init__(self, dataset: Dataset, precision: Precision, criteria: bool = True) -> None:
        n_rows, self._category, self._precision = len(dataset.ratings), dataset.category, precision
        self.probabilities = np.full((n_rows, dataset.items["n_categories"].max()), np.nan)
        self.style_free = np.zeros(n_rows, dtype=np.int64)
        self.corrected = np.where(dataset.category >= 0, dataset.category, np.nan)
        self.criteria, self._with_criteria = np.full((n_rows, len(CRITERIA)), np.nan), criteria

    def add(self, tile: Tile, remove_shift: bool) -> None:
        factors = Factors(tile.posterior, tile.whole.task, self._precision)
        category = self._category[tile.whole.rows]
        size = max(1, _BATCH_VALUES // tile.posterior.n_draws)
        # A slider's hundred cells are averaged over fewer draws than its criteria need.
        n_draws = min(tile.posterior.n_draws, _SLIDER_DRAWS)
        few = thin(tile.posterior, n_draws) if tile.whole.task.slider else None
        for answer in np.unique(category).tolist():
            alike = np.flatnonzero(category == answer)
            for places in np.split(alike, range(size, len(alike), size)):
                left = places
                if factors.tuned:
                    left = self._add_batch(tile, places, factors, answer, remove_shift)
                for chunk in tile.chunks(left):
                    predictor = Predictor(chunk, tile.posterior)
                    if answer >= 0 and self._with_criteria:
                        own = predictor.with_style.log_probability(self._category[chunk.rows])
                        self.criteria[chunk.rows] = pointwise_criteria(own)
                    self._in_log_space(
                        chunk, Predictor(chunk, few) if few else predictor, remove_shift
                    )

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
        self.style_free[rows] = best_guess(free.probabilities.mean(axis=2).T, chunk.task.slider)
        if category[0] >= 0 and predictor.style_acts:
            target = predictor.target(remove_shift)
            self.corrected[rows] = corrected_category(category, styled, target)


def item_scores(dataset: Dataset) -> Floats:
    """Return [item, category], the user's scores. Entries beyond an item's scale mean nothing."""
    scores = np.zeros((len(dataset.items), dataset.items["n_categories"].max()))
    for (index, recoded), items in dataset.items.groupby(["task_index", "recoded"]):
        own = dataset.tasks[index].scores
        scores[items.index, : len(own)] = own[::-1] if recoded else own
    return scores + 0.0  # the sum turns -0 into 0


class _Sums:
    """One task's simulated answers summed by item or by person, for each style and draw."""

    def __init__(self, index: Indices, n_columns: int, top: int) -> None:
        self._units, self.counts = np.unique(index, return_counts=True)
        small = np.min_scalar_type(int(self.counts.max()) * top)
        self._sums = np.zeros((len(self._units), n_columns), small)

    def add(self, index: Indices, answers: NDArray[np.int32]) -> None:
        present, place = np.unique(index, return_inverse=True)
        members = csr_array((np.ones(len(place), np.int32), (place, np.arange(len(place)))))
        sums = (members @ answers).astype(self._sums.dtype)
        self._sums[np.searchsorted(self._units, present)] += sums

    def total(self) -> Floats:
        return self._sums.sum(axis=0, dtype=np.float64)

    def between(self) -> Floats:
        squares = np.einsum("u,ud,ud->d", 1 / self.counts, self._sums, self._sums)
        return squares - self.total() ** 2 / self.counts.sum()


class RecoveredIcc:
    """Inter-rater ICC(2,1) of ratings simulated from the posterior, with and without style.

    Each person's first answer to each item is simulated anew from at most MAX_DRAWS evenly spaced
    draws. The answers with and without style share one uniform number, so style keeps their rank.
    It takes one task after another: `start`, `add` for each tile, and `finish`.
    """

    def __init__(self, dataset: Dataset, n_draws: int, seed: int, precision: Precision) -> None:
        self._dataset, self._precision = dataset, precision
        self._draws = np.linspace(0, n_draws - 1, min(n_draws, MAX_DRAWS)).round().astype(int)
        self._random = np.random.default_rng(seed)
        self._first = first_trials(dataset)
        self._reasons: dict[int, str | None] = {}
        self._iccs: dict[int, Floats] = {}

    def start(self, task: int) -> None:
        dataset, n_columns = self._dataset, len(_STYLES) * len(self._draws)
        rows = self._first & (dataset.task_index == task)
        design = dataset.item_index[rows], dataset.person_index[rows]
        self._reasons[task] = why_no_icc(*design)
        if not self._reasons[task]:
            top = dataset.tasks[task].n_categories - 1
            self._items, self._persons = (_Sums(index, n_columns, top) for index in design)
            self._squares = np.zeros(n_columns)

    def add(self, tile: Tile) -> None:
        """Simulate the tile's first trials."""
        first = np.flatnonzero(self._first[tile.whole.rows])
        if self._reasons[tile.whole.task_index] or not len(first):
            return
        dataset, tile = self._dataset, tile.thinned(self._draws)
        top = tile.whole.task.n_categories - 1
        factors = Factors(tile.posterior, tile.whole.task, self._precision)
        for places in np.split(first, range(_BATCH_ROWS, len(first), _BATCH_ROWS)):
            rows = tile.whole.rows[places]
            parts = [self._simulate(chunk, factors) for chunk in tile.chunks(places)]
            answers, recoded = np.vstack(parts, dtype=np.int32), dataset.recoded[rows]
            # As in the user's file, like the observed ICC that this one is compared with.
            answers[recoded] = top - answers[recoded]
            self._items.add(dataset.item_index[rows], answers)
            self._persons.add(dataset.person_index[rows], answers)
            self._squares += (answers * answers).sum(axis=0)

    def finish(self, task: int) -> None:
        if not self._reasons[task]:
            items, persons = self._items, self._persons
            total = self._squares - items.total() ** 2 / items.counts.sum()
            iccs = icc21_from_squares(
                total, items.between(), persons.between(), items.counts, persons.counts
            )
            self._iccs[task] = np.where(total > 0, iccs, np.nan).reshape(len(_STYLES), -1)

    def table(self) -> pd.DataFrame:
        """Columns: task, style, mean, low, high, n_draws, note."""
        records = []
        for index, task in enumerate(self._dataset.tasks):
            for place, style in enumerate(_STYLES):
                reason = self._reasons[index]
                summary = {"note": reason} if reason else _summarise(self._iccs[index][place])
                records.append({"task": task.name, "style": style, "n_draws": 0} | summary)
        columns = ["task", "style", "mean", "low", "high", "n_draws", "note"]
        return pd.DataFrame(records, columns=columns)

    def _simulate(self, chunk: Chunk, factors: Factors) -> NDArray[np.integer]:
        """Return [row, style and draw]."""
        uniform = self._random.random((len(chunk.rows), len(self._draws))).astype(self._precision)
        small, answers = np.min_scalar_type(chunk.task.n_categories), []
        for cumulative in _cumulative_weights(chunk, factors):
            passed = cumulative[:-1] <= uniform * cumulative[-1]
            answers.append(passed.view(np.uint8).sum(axis=0, dtype=small))
        return np.hstack([answers[0], answers[-1]])


def _cumulative_weights(chunk: Chunk, factors: Factors) -> list[NDArray[np.floating]]:
    """With style and then, if that differs, without it."""
    if factors.tuned:
        with suppress(FloatingPointError), within_range():
            odds = Odds(chunk, factors)
            both = [odds.with_style(), odds.without_style][: 2 if factors.style_acts else 1]
            weights = [accumulate(category_weights(each)) for each in both]
            if not any(np.isnan(each[-1].max()) for each in weights):
                return weights
    predictor = Predictor(chunk, factors.posterior)
    distributions = predictor.with_style, predictor.without_style
    return [each.probabilities.cumsum(axis=0) for each in distributions]


def _summarise(iccs: NDArray[np.float64]) -> dict[str, object]:
    defined = iccs[np.isfinite(iccs)]
    summary: dict[str, object] = {"n_draws": len(defined)}
    if len(defined) < len(iccs):
        summary["note"] = (
            f"{len(iccs) - len(defined)} of {len(iccs)} draws are left out: "
            "their simulated ratings have no positive variance estimate"
        )
    if len(defined):
        low, high = np.quantile(defined, [0.025, 0.975])
        summary.update(mean=defined.mean(), low=low, high=high)
    return summary
