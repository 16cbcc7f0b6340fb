"""The ratings as given, corrected and standardised, in a form that every table treats alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mtirt.arrays import Floats, Mask
from mtirt.data.dataset import Dataset
from mtirt.measures.z_scores import z_scores
from mtirt.scores.plausible import as_ratings

_BLOCK_VALUES = 2_000_000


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
    """Turn [row] or [row, set] ratings, so that all of a scale run the same way."""
    low, high = scale_ends(dataset, dataset.task_index)
    turned = turned_items(dataset)[dataset.item_index]
    return np.where(turned, low + high - ratings.T, ratings.T).T


def scale_ends(dataset: Dataset, task_index: ArrayLike) -> tuple[Floats, Floats]:
    """Return the lowest and highest score of each of these tasks."""
    ends = np.array([(task.low, task.high) for task in dataset.tasks], dtype=np.float64)
    low, high = ends[np.asarray(task_index)].T
    return low, high
