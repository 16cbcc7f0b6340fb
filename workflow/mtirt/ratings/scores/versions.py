"""The ratings as given, corrected and standardised, and plausible sets without style."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mtirt.core.arrays import Floats, Indices, Mask
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.fit.posterior import Posterior, thin
from mtirt.ratings.predict.correction import (
    RemoveShift,
    shares_below,
    shift_is_removed,
    with_item_pull,
)
from mtirt.ratings.predict.predictions import Averages
from mtirt.ratings.predict.probabilities import precision_for, predictors
from mtirt.ratings.predict.tiles import tiles
from mtirt.sampling.draws import spread

_BLOCK_VALUES = 2_000_000
INTERNAL_SETS = 200
WRITTEN_SETS = 20
_FIRST_COLUMNS = ["person", "task", "item", "rating"]


@dataclass(frozen=True, eq=False)
class Version:
    """`ratings` run as in the user's file. Uncertain ones have `sets`, [row, set] categories."""

    name: str
    ratings: Floats
    sets: NDArray[np.signedinteger] | None = None
    z: Floats | None = None  # of a standardised version, before it was mapped back to the scale

    def blocks(self, dataset: Dataset) -> Iterator[Floats]:
        """Yield the ratings of a few sets at a time, as [row, set]. Certain ones are one set."""
        if self.sets is None:
            yield self.ratings[:, np.newaxis]
            return
        size = max(1, _BLOCK_VALUES // len(self.sets))
        for start in range(0, self.sets.shape[1], size):
            yield as_ratings(dataset, self.sets[:, start : start + size])


def all_versions(
    dataset: Dataset, corrected: Floats, sets: NDArray[np.signedinteger] | None
) -> list[Version]:
    by_task, overall = z_scores(dataset, per_task=True), z_scores(dataset, per_task=False)
    return [
        Version("raw", as_ratings(dataset, dataset.category)),
        Version("corrected", corrected, sets),
        Version("z", by_task.rating, z=by_task.z),
        Version("z_overall", overall.rating, z=overall.z),
    ]


def turned_items(dataset: Dataset) -> Mask:
    """Mark the items whose ratings run against their scale: reversed, and not yet recoded."""
    return ((dataset.items["key"] < 0) & ~dataset.items["recoded"]).to_numpy(dtype=bool)


def keyed(dataset: Dataset, ratings: Floats) -> Floats:
    """Turn [row] or [row, set] ratings, so that all of a scale run the same way.

    A vignette is in no scale, and gets NaN.
    """
    low, high = scale_ends(dataset, dataset.task_index)
    turned = turned_items(dataset)[dataset.item_index]
    return np.where(dataset.in_scale, np.where(turned, low + high - ratings.T, ratings.T), np.nan).T


def scale_ends(dataset: Dataset, task_index: ArrayLike) -> tuple[Floats, Floats]:
    """Return the lowest and highest score of each of these tasks."""
    ends = np.array([(task.low, task.high) for task in dataset.tasks], dtype=np.float64)
    low, high = ends[np.asarray(task_index)].T
    return low, high


@dataclass(frozen=True, eq=False)
class StyleFree:
    """Each row's style-free answer, as a category; -1, or NaN for a moment, without an answer."""

    sets: NDArray[np.signedinteger]  # row, plausible set
    mean: Floats
    sd: Floats
    low: Indices  # the 2.5% and 97.5% quantiles
    high: Indices

    @classmethod
    def unchanged(cls, dataset: Dataset, n_sets: int) -> "StyleFree":
        category = dataset.category
        small = np.min_scalar_type(-max(task.n_categories for task in dataset.tasks))
        sets = np.repeat(category.astype(small)[:, np.newaxis], n_sets, axis=1)
        sd = np.where(category >= 0, 0.0, np.nan)
        return cls(sets, sd + category, sd, category.copy(), category.copy())


def style_free_answers(
    dataset: Dataset,
    posterior: Posterior,
    remove_shift: RemoveShift | Mask,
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
        result.mean[rows] = (scale * probability).sum(axis=0)
        deviation = scale - result.mean[rows]
        result.sd[rows] = np.sqrt((probability * deviation**2).sum(axis=0))
        result.low[rows] = (cumulative < 0.025).sum(axis=0)
        result.high[rows] = (cumulative < 0.975).sum(axis=0)
    return result


def corrected_ratings(
    dataset: Dataset, posterior: Posterior, remove_shift: RemoveShift = "auto"
) -> Floats:
    """Return `corrected` alone, as in the user's file and as `predict` gives it."""
    precision = precision_for(len(dataset.ratings), posterior.n_draws)
    averages = Averages(dataset, precision, criteria=False)
    for task, removed in enumerate(shift_is_removed(dataset, posterior.model, remove_shift)):
        for tile in tiles(dataset, posterior, task):
            averages.add(tile, removed)
    return as_ratings(dataset, averages.corrected)


def as_ratings(dataset: Dataset, categories: NDArray) -> Floats:
    """Turn [row] or [row, set] categories into the user's scores, with NaN for no answer."""
    return dataset.moved_to(categories.T).T


def _cumulative(
    dataset: Dataset,
    posterior: Posterior,
    remove_shift: RemoveShift | Mask,
    withheld: Collection[str],
) -> Iterator[tuple[Indices, Floats]]:
    """Yield the answered rows on which style acts, with their `shares_below`."""
    removed = shift_is_removed(dataset, posterior.model, remove_shift)
    posterior = with_item_pull(dataset, posterior)
    rows = np.flatnonzero((dataset.category >= 0) & ~dataset.ratings["task"].isin(withheld))
    for chunk, predictor in predictors(dataset, rows, posterior):
        if predictor.style_acts:
            target = predictor.target(removed[chunk.task_index])
            category = dataset.category[chunk.rows]
            yield chunk.rows, shares_below(category, predictor.with_style, target)


@dataclass(frozen=True, eq=False)
class ZScores:
    """One value for each row, running as in the user's file; NaN without an answer."""

    z: Floats
    rating: Floats  # mapped back linearly, so it can lie beyond the ends of the scale


def z_scores(dataset: Dataset, per_task: bool = True) -> ZScores:
    """Standardise each person's answers as given, within each task or over all tasks.

    Every scale is first stretched to run from 0 to 1. A person whose answers do not vary has z = 0.
    The way back gives everyone the mean of all the answers and the pooled within-person SD.
    """
    steps = dataset.items["n_categories"].to_numpy()[dataset.item_index] - 1
    place = pd.Series(np.where(dataset.category >= 0, dataset.category / steps, np.nan))
    block = dataset.task_index if per_task else np.zeros_like(dataset.task_index)
    own = place.groupby([block, dataset.person_index])
    varies = own.transform("max") > own.transform("min")
    z = ((place - own.transform("mean")) / own.transform("std")).where(varies, 0 * place)
    variance = own.transform("var").where(place.notna()).groupby(block).transform("mean")
    back = place.groupby(block).transform("mean") + z * np.sqrt(variance.fillna(0))
    return ZScores(
        z=np.where(dataset.recoded, -z, z) + 0.0,  # the sum turns -0 into 0
        rating=np.asarray(dataset.to_rating(back.to_numpy() * steps), dtype=np.float64),
    )


@dataclass(frozen=True, eq=False)
class Applied:
    dataset: Dataset
    recommendation: Recommendation
    converged: bool
    style_free: StyleFree
    versions: list[Version]

    def models(self, tasks: pd.Series) -> pd.Series:
        return tasks.map({task: self.recommendation.model_of(task) for task in tasks.unique()})

    def written_sets(self) -> np.ndarray:
        """Return [row, set] ratings."""
        sets = self.style_free.sets
        return as_ratings(self.dataset, sets[:, spread(sets.shape[1], WRITTEN_SETS)])

    def corrected_table(self) -> pd.DataFrame:
        dataset, free = self.dataset, self.style_free
        ends = as_ratings(dataset, np.column_stack([free.low, free.high]))
        versions = {version.name: version for version in self.versions}
        standardised = {
            column: values
            for each in self.versions
            if each.z is not None
            for column, values in ((each.name, each.z), (f"{each.name}_rating", each.ratings))
        }
        origin = "set by correct_with" if self.recommendation.forced else "as recommended"
        table = dataset.ratings[_FIRST_COLUMNS].assign(
            corrected=versions["corrected"].ratings,
            model=self.models(dataset.ratings["task"]),
            corrected_sd=free.sd * dataset.step,
            corrected_low=ends.min(axis=1),  # a recoded item runs the other way
            corrected_high=ends.max(axis=1),
            **standardised,
            reason=np.where(
                dataset.ratings["task"].isin(self.recommendation.withheld),
                "withheld, since it would make the means worse; see validity.csv",
                f"{origin}; style: {self.recommendation.verdict}; see recommendation.json",
            ),
            **self._scoring_key(),
            keyed_rating=_whole_if_possible(keyed(dataset, versions["raw"].ratings)),
            keyed=keyed(dataset, versions["corrected"].ratings),
        )
        return table.join(dataset.ratings.drop(columns=_FIRST_COLUMNS))

    def plausible_table(self) -> pd.DataFrame:
        dataset, sets = self.dataset, self.written_sets()
        table = dataset.ratings[_FIRST_COLUMNS].assign(
            **_numbered("plausible", sets),
            model=self.models(dataset.ratings["task"]),
            **self._scoring_key(),
            **_numbered("keyed", keyed(dataset, sets)),
        )
        return table.join(dataset.ratings.drop(columns=_FIRST_COLUMNS))

    def _scoring_key(self) -> dict[str, Any]:
        """What it takes to average a long table by person or group."""
        dataset = self.dataset
        return {
            **({"group": dataset.ratings["person"].map(dataset.groups)} if dataset.groups else {}),
            "scale": dataset.traits["trait"].to_numpy()[dataset.trait_index],
            "key": np.where(turned_items(dataset), -1, dataset.items["key"].abs())[
                dataset.item_index
            ],
        }


def _numbered(name: str, sets: np.ndarray) -> dict[str, Any]:
    return {f"{name}_{n}": _whole_if_possible(values) for n, values in enumerate(sets.T, 1)}


def _whole_if_possible(values: Floats) -> Any:
    return pd.Series(values).convert_dtypes().array
