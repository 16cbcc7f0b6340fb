"""Judge the items' scores from one half of the raters by the raw means of the other half.

Whatever a score rests on is fitted again to its own half. The study's posterior has seen every
rater, and would lend `corrected` the very answers that judge it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mtirt.arrays import Floats, Mask
from mtirt.data.dataset import Dataset
from mtirt.fit.layout import Layout
from mtirt.fit.mode import find_mode
from mtirt.measures.z_scores import z_scores
from mtirt.models import Model
from mtirt.norms.estimate import estimate_norms
from mtirt.norms.validity import COLUMNS, HELD_OUT, VERSIONS, WITHHELD, judge
from mtirt.predict.correction import RemoveShift, corrected_category, shift_is_removed
from mtirt.predict.item_pull import with_item_pull
from mtirt.predict.probabilities import Predictor, chunks
from mtirt.settings.fitting import PaperPriors, PooledPriors

# A large study's halves agree closely, so it needs few splits.
_MOST_SPLITS, _RATINGS_IN_ALL_SPLITS = 10, 50_000


@dataclass(frozen=True)
class Correction:
    """The correction at the posterior's mode, which takes a moment and no sampler."""

    model: Model
    priors: PaperPriors | PooledPriors
    style_weights: str
    remove_shift: RemoveShift

    def __call__(self, dataset: Dataset) -> Floats:
        layout = Layout.of(dataset, self.model, self.style_weights)
        posterior = find_mode(layout, self.priors).as_draw(self.model, self.style_weights)
        removed = shift_is_removed(dataset, self.model, self.remove_shift)
        posterior = with_item_pull(dataset, posterior)
        corrected = np.where(dataset.category >= 0, dataset.category, np.nan)
        for chunk in chunks(dataset, np.flatnonzero(dataset.category >= 0), 1):
            predictor = Predictor(chunk, posterior)
            target = predictor.target(removed[chunk.task_index])
            answers = dataset.category[chunk.rows]
            corrected[chunk.rows] = corrected_category(answers, predictor.with_style, target)
        return np.asarray(dataset.to_rating(corrected), dtype=np.float64)


def held_out_validity(
    dataset: Dataset, tasks: Sequence[str], correct: Callable[[Dataset], Floats] | None, seed: int
) -> pd.DataFrame:
    """Return the rows of validity.csv. `correct` gives the corrected rating of each row."""
    raw, z = dataset.ratings["rating"].to_numpy(float, na_value=np.nan), z_scores(dataset).rating
    means: dict[str, list[Floats]] = {name: [] for name in (*VERSIONS, HELD_OUT)}
    for own in _halves(dataset, tasks, seed):
        ratings = dataset.ratings.assign(rating=dataset.ratings["rating"].where(own))
        half = replace(dataset, ratings=ratings)
        means["raw"].append(_item_means(dataset, raw, own))
        means["z"].append(_item_means(dataset, z, own))
        means["corrected"].append(_item_means(dataset, correct(half) if correct else raw, own))
        means["estimate"].append(estimate_norms(half, tasks).estimate)
        means[HELD_OUT].append(_item_means(dataset, raw, ~own))
    if not means[HELD_OUT]:
        return pd.DataFrame(columns=COLUMNS)
    tables = []
    for task in tasks:
        items = (dataset.items["task"] == task).to_numpy()
        scores = {name: np.column_stack(halves)[items] for name, halves in means.items()}
        others = scores.pop(HELD_OUT)
        tables.append(judge(scores, others).assign(level="item", task=task, criterion=HELD_OUT))
    return pd.concat(tables, ignore_index=True)[COLUMNS]


def without_correction(validity: pd.DataFrame, tasks: Sequence[str]) -> pd.DataFrame:
    """In these tasks `corrected` is now raw, and what it would have been is kept as `withheld`."""
    own, version = validity["task"].isin(tasks), validity["version"]
    renamed = validity.assign(version=version.mask(own & (version == "corrected"), WITHHELD))
    unchanged = validity[own & (version == "raw")].assign(version="corrected")
    return pd.concat([renamed, unchanged]).sort_index(kind="stable", ignore_index=True)


def _halves(dataset: Dataset, tasks: Sequence[str], seed: int) -> Iterator[Mask]:
    """Yield the rows of one half of the persons, and then those of the other."""
    answered = dataset.category >= 0
    rating = np.unique(dataset.person_index[answered & dataset.ratings["task"].isin(tasks)])
    if len(rating) < 2:
        return
    # By id, so that the order of the file's rows changes nothing.
    by_id = np.argsort(dataset.persons)
    is_rater = np.isin(by_id, rating)
    random = np.random.default_rng(seed)
    for _ in range(np.clip(_RATINGS_IN_ALL_SPLITS // answered.sum(), 1, _MOST_SPLITS)):
        drawn = [random.permutation(by_id[part])[::2] for part in (is_rater, ~is_rater)]
        rows = np.isin(dataset.person_index, np.concatenate(drawn))
        yield rows
        yield ~rows


def _item_means(dataset: Dataset, values: Floats, rows: Mask) -> Floats:
    rows = rows & (dataset.category >= 0)
    items, size = dataset.item_index[rows], len(dataset.items)
    counts = np.bincount(items, minlength=size)
    return np.bincount(items, values[rows], size) / np.where(counts > 0, counts, np.nan)
