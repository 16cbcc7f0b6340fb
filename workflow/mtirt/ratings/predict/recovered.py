"""Inter-rater ICC(2,1) of ratings simulated from the posterior, with and without style.

Each person's first answer to each item is simulated anew from at most MAX_DRAWS evenly spaced
draws. The answers with and without style share one uniform number, so style keeps their rank.
"""

from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mtirt.core.arrays import Floats, Indices
from mtirt.ratings.data.dataset import Dataset, first_trials
from mtirt.ratings.icc import icc21_from_squares, why_no_icc
from mtirt.ratings.predict.probabilities import (
    Chunk,
    Factors,
    Odds,
    Precision,
    Predictor,
    accumulate,
    category_weights,
    within_range,
)
from mtirt.ratings.predict.tiles import Tile

MAX_DRAWS = 500
_STYLES = ("with", "without")
_BATCH_ROWS = 2048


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
    """Takes one task after another: `start`, `add` for each tile, and `finish`."""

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
        dataset, tile, top = self._dataset, tile.thinned(self._draws), len(tile.whole.thresholds)
        factors = Factors(tile.posterior, top + 1, self._precision)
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
        small, answers = np.min_scalar_type(len(chunk.thresholds)), []
        for cumulative in _cumulative_weights(chunk, factors):
            passed = cumulative[:-1] <= uniform * cumulative[-1]
            answers.append(passed.view(np.uint8).sum(axis=0, dtype=small))
        return np.hstack([answers[0], answers[-1]])


def _cumulative_weights(chunk: Chunk, factors: Factors) -> list[NDArray[np.floating]]:
    """With style and then, if that differs, without it."""
    if factors.posterior.model.family.tuned:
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
