"""What each answer would have been without style: its mean, its spread and draws of it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mtirt.arrays import Floats
from mtirt.data.dataset import Dataset, Indices
from mtirt.fit.posterior import Posterior
from mtirt.predict.averages import Averages
from mtirt.predict.correction import RemoveShift, shares_below, shift_is_removed
from mtirt.predict.item_pull import with_item_pull
from mtirt.predict.odds import precision_for
from mtirt.predict.probabilities import Predictor, chunks
from mtirt.predict.tiles import tiles
from mtirt.scores.draws import thin


@dataclass(frozen=True, eq=False)
class StyleFree:
    """Each row's style-free answer, as a category; -1, or NaN for `sd`, without an answer."""

    sets: NDArray[np.signedinteger]  # row, plausible set
    sd: Floats
    low: Indices  # the 2.5% and 97.5% quantiles
    high: Indices

    @classmethod
    def unchanged(cls, dataset: Dataset, n_sets: int) -> "StyleFree":
        category = dataset.category
        small = np.min_scalar_type(-max(task.n_categories for task in dataset.tasks))
        sets = np.repeat(category.astype(small)[:, np.newaxis], n_sets, axis=1)
        return cls(sets, np.where(category >= 0, 0.0, np.nan), category.copy(), category.copy())


def style_free_answers(
    dataset: Dataset,
    posterior: Posterior,
    remove_shift: RemoveShift,
    n_sets: int,
    seed: int,
    withheld: Collection[str] = (),
) -> StyleFree:
    """Use one draw for each set. The SD and the quantiles are exact, given those draws."""
    result = StyleFree.unchanged(dataset, n_sets)
    random = np.random.default_rng(seed)
    for rows, below in _cumulative(dataset, thin(posterior, n_sets), remove_shift, withheld):
        # The uniform number is the place within the answer's interval.
        result.sets[rows] = (below <= random.random(below.shape[1:])).sum(axis=0)
        cumulative = below.mean(axis=2)
        probability = np.diff(cumulative, axis=0, prepend=0, append=1).clip(0)
        scale = np.arange(len(probability))[:, np.newaxis]
        deviation = scale - (scale * probability).sum(axis=0)
        result.sd[rows] = np.sqrt((probability * deviation**2).sum(axis=0))
        result.low[rows] = (cumulative < 0.025).sum(axis=0)
        result.high[rows] = (cumulative < 0.975).sum(axis=0)
    return result


def plausible_ratings(
    dataset: Dataset, posterior: Posterior, remove_shift: RemoveShift, n_sets: int, seed: int
) -> Floats:
    """Return [row, set]: whole scores as in the user's file, and NaN without an answer."""
    sets = style_free_answers(dataset, posterior, remove_shift, n_sets, seed).sets
    return as_ratings(dataset, sets)


def corrected_ratings(
    dataset: Dataset,
    posterior: Posterior,
    remove_shift: RemoveShift = "auto",
    max_draws: int | None = None,
) -> Floats:
    """Return `corrected` alone, as in the user's file. With all draws it is that of `predict`."""
    if max_draws is not None:
        posterior = thin(posterior, min(max_draws, posterior.n_draws))
    precision = precision_for(len(dataset.ratings), posterior.n_draws)
    averages = Averages(dataset, precision, criteria=False)
    for task, removed in enumerate(shift_is_removed(dataset, posterior.model, remove_shift)):
        for tile in tiles(dataset, posterior, task):
            averages.add(tile, removed)
    return as_ratings(dataset, averages.corrected)


def as_ratings(dataset: Dataset, categories: NDArray) -> Floats:
    """Turn [row] or [row, set] categories into the user's scores, with NaN for no answer."""
    return np.where(dataset.category >= 0, dataset.to_rating(categories.T), np.nan).T


def _cumulative(
    dataset: Dataset, posterior: Posterior, remove_shift: RemoveShift, withheld: Collection[str]
) -> Iterator[tuple[Indices, Floats]]:
    """Yield the answered rows on which style acts, with their `shares_below`."""
    removed = shift_is_removed(dataset, posterior.model, remove_shift)
    posterior = with_item_pull(dataset, posterior)
    rows = np.flatnonzero((dataset.category >= 0) & ~dataset.ratings["task"].isin(withheld))
    for chunk in chunks(dataset, rows, posterior.n_draws):
        predictor = Predictor(chunk, posterior)
        if predictor.style_acts:
            target = predictor.target(removed[chunk.task_index])
            category = dataset.category[chunk.rows]
            yield chunk.rows, shares_below(category, predictor.with_style, target)
