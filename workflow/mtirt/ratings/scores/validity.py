"""How well each version of a score agrees with held-out raters and with a criterion.

Whatever a score rests on is fitted again to its own half. The study's posterior has seen every
rater, and would lend `corrected` the very answers that judge it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mtirt.core.arrays import Floats, Mask
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.decide.recommendation import HELD_OUT
from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.fit.mode import find_mode
from mtirt.ratings.model import Model
from mtirt.ratings.predict.correction import (
    RemoveShift,
    corrected_category,
    shift_is_removed,
    with_item_pull,
)
from mtirt.ratings.predict.probabilities import predictors
from mtirt.ratings.scores.norms import estimate_norms
from mtirt.ratings.scores.versions import z_scores
from mtirt.ratings.settings import PaperPriors, PooledPriors

# The correction as it would have been, in a task that was left without it.
WITHHELD = "withheld"
VERSIONS = ("raw", "z", "corrected", "estimate")
COLUMNS = ["level", "task", "criterion", "version", "r", "low", "high", "gain", "gain_se", "n"]
FEWEST_PAIRS = 4  # Fisher's z has variance 1 / (n - 3)
_NO_SPREAD = 1e-9
NEARLY_ONE = 1 - 1e-15

# A large study's halves agree closely, so it needs few splits.
_MOST_SPLITS, _RATINGS_IN_ALL_SPLITS = 10, 50_000


def judge(scores: dict[str, Floats], criterion: Floats, signed: bool = True) -> pd.DataFrame:
    """Correlate [unit, trial] scores with the criterion, and average over the trials.

    `gain` is r less that of "raw". Unless `signed`, it counts away from zero, since a valid score
    may well fall as the criterion rises. Intervals and SEs treat the units as a sample.
    """
    both = np.isfinite(scores["raw"] + criterion)
    n = int(np.median(both.sum(axis=0)))
    found = {name: _correlate(values, criterion, both) for name, values in scores.items()}
    raw, raw_influence = found["raw"]
    rows = []
    for version, (r, influence) in found.items():
        half = ndtri(0.975) / np.sqrt(n - 3) if n >= FEWEST_PAIRS else np.nan
        z = np.arctanh(np.clip(r, -NEARLY_ONE, NEARLY_ONE))
        own, base = (1, 1) if signed else np.sign([r, raw])
        gain, moved = own * r - base * raw, own * influence - base * raw_influence
        se = np.sqrt(moved @ moved) if np.isfinite(gain) else np.nan
        rows.append((version, r, np.tanh(z - half), np.tanh(z + half), gain, se, n))
    return pd.DataFrame(rows, columns=COLUMNS[COLUMNS.index("version") :])


def _correlate(x: Floats, y: Floats, both: np.ndarray) -> tuple[float, Floats]:
    """Return the mean r of the trials that have one, and each unit's influence on it."""
    rs, influence = [], np.zeros(len(x))
    for trial, units in enumerate(both.T):
        pair = np.array([x[units, trial], y[units, trial]])
        if units.sum() >= FEWEST_PAIRS and pair.std(axis=1).min() > _NO_SPREAD:
            a, b = (pair - pair.mean(axis=1, keepdims=True)) / pair.std(axis=1, keepdims=True)
            rs.append(r := float(np.mean(a * b)))
            influence[units] += (a * b - r * (a**2 + b**2) / 2) / units.sum()
    return (float(np.mean(rs)), influence / len(rs)) if rs else (np.nan, influence)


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
        for chunk, predictor in predictors(
            dataset, np.flatnonzero(dataset.category >= 0), posterior
        ):
            target = predictor.target(removed[chunk.task_index])
            answers = dataset.category[chunk.rows]
            corrected[chunk.rows] = corrected_category(answers, predictor.with_style, target)
        return dataset.moved_to(corrected)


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
