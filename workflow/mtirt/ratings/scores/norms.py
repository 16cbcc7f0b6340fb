"""The norms of a study's stimuli, from all the tasks in which each was rated.

Raters of a stimulus judge one thing, so one who strays from the rest is noisy. A person who strays
on a questionnaire is different, and must keep a full weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, compress
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from mtirt.core.arrays import Floats, Indices, summer
from mtirt.core.text import meaning
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.scores.consensus import find_consensus

Stimuli: TypeAlias = Literal["auto"] | Sequence[str]
FEWEST_STIMULI = 10
_LONGEST_SCALE = 30  # items that a questionnaire's single trait seldom exceeds
# Ratings of an item, in multiples of the items. So many mark a survey, and leave little to gain.
_SURVEY_SAMPLE = 5
_MOST_ROUNDS, _SETTLED = 200, 1e-7


@dataclass(frozen=True, eq=False)
class Norms:
    """By the Dataset's items and persons; NaN for those without a rating of a stimulus."""

    estimate: Floats
    margin: Floats  # half of the 95% interval
    weight: Floats
    correlations: dict[tuple[str, str], float]  # of the true norms, in tasks that share stimuli


def _finest_ratings(dataset: Dataset) -> Floats:
    """A slider's answers from before they were binned, put on the bins' scale by least squares."""
    ratings = dataset.ratings["rating"].to_numpy(np.float64, na_value=np.nan, copy=True)
    if "answer_in_file" in dataset.ratings:
        texts = dataset.ratings["answer_in_file"].where(dataset.category >= 0).dropna()
        answers = texts.map({text: float(meaning(text)) for text in texts.unique()})
        for _, own in answers.groupby(dataset.ratings["task"]):
            if np.ptp(bins := ratings[own.index]):
                ratings[own.index] = np.polyval(np.polyfit(own, bins, 1), own)
    return ratings


def estimate_norms(dataset: Dataset, tasks: Sequence[str]) -> Norms:
    """Norms run as the ratings do in the user's file. A rater's repeats are averaged."""
    estimate, margin = np.full((2, len(dataset.items)), np.nan)
    weights, counts = np.zeros((2, len(dataset.persons)))
    correlations = {}
    ratings = dataset.ratings[["task", "item"]].assign(
        person=dataset.person_index,
        position=dataset.item_index,
        rating=_finest_ratings(dataset) / dataset.step,  # the consensus counts in categories
    )[dataset.category >= 0]
    answered = set(ratings["task"].unique())
    for group in sharing_stimuli(dataset, [task for task in tasks if task in answered]):
        own = ratings[ratings["task"].isin(group)]
        own = own.assign(stimulus=own["item"].factorize()[0])
        cells = own.pivot_table("rating", ["stimulus", "person"], "task")[group]
        persons, rater = np.unique(cells.index.get_level_values("person"), return_inverse=True)
        stimulus = cells.index.get_level_values("stimulus").to_numpy()
        found = find_consensus(stimulus, rater, cells.to_numpy())

        items = own.drop_duplicates("position")
        place = items["stimulus"].to_numpy(), pd.Index(group).get_indexer(pd.Index(items["task"]))
        estimate[items["position"]] = found.estimate[place]
        margin[items["position"]] = found.margin[place]
        n_ratings = np.bincount(own["person"])[persons]
        weights[persons] += n_ratings * found.weight
        counts[persons] += n_ratings
        for a, b in combinations(range(len(group)), 2):
            correlations[group[a], group[b]] = float(found.correlations[a, b])
    step = np.array([task.step for task in dataset.tasks])[dataset.items["task_index"]]
    return Norms(
        step * estimate, step * margin, weights / np.where(counts > 0, counts, np.nan), correlations
    )


def stimulus_tasks(dataset: Dataset, stimuli: Stimuli = "auto") -> list[str]:
    """Return the tasks that the study names or, under "auto", those that look the part."""
    if stimuli != "auto":
        return [task.name for task in dataset.tasks if task.name in stimuli]
    rated = dataset.items.iloc[np.unique(dataset.item_index[dataset.category >= 0])]
    n_items = rated["task"].value_counts()
    possible = [
        task.name
        for task in dataset.tasks
        if n_items.get(task.name, 0) >= FEWEST_STIMULI
        and not (task.reversed or task.subscales or task.vignettes)
    ]
    groups = [
        tasks
        for tasks in sharing_stimuli(dataset, possible, np.maximum)
        if any(_is_about_its_items(dataset, task) for task in tasks)
    ]
    # Beside stimuli that were rated on several scales, a lone task is a side questionnaire.
    found = {name for tasks in [g for g in groups if len(g) > 1] or groups for name in tasks}
    return [name for name in possible if name in found]


def sharing_stimuli(
    dataset: Dataset, tasks: Sequence[str], of: np.ufunc = np.minimum
) -> list[list[str]]:
    """Group the tasks. Two belong together if both have most items `of` the shorter, or longer."""
    if not tasks:
        return []
    items = dataset.items[dataset.items["task"].isin(tasks)]
    place = items["task"].map({name: at for at, name in enumerate(tasks)}).to_numpy(np.int64)
    stimulus, ids = items["item"].factorize()
    has = summer(place, len(tasks)) @ summer(stimulus, len(ids)).T
    shared = (has @ has.T).toarray()
    sizes = shared.diagonal()
    n_groups, group = connected_components(2 * shared > of.outer(sizes, sizes))
    return [list(compress(tasks, group == g)) for g in range(n_groups)]


def _is_about_its_items(dataset: Dataset, task: str) -> bool:
    rows = np.flatnonzero((dataset.ratings["task"] == task) & (dataset.category >= 0))
    n_items = len(np.unique(dataset.item_index[rows]))
    ratings_each = len(rows) / n_items
    if ratings_each > _SURVEY_SAMPLE * n_items:
        return False
    fitted = fit_additive(dataset, rows, dataset.category.astype(np.float64))
    long = n_items > min(_LONGEST_SCALE, ratings_each)
    return long or fitted.items.variance > fitted.persons.variance


@dataclass(frozen=True, eq=False)
class Margin:
    """The items' side, or the persons'. Arrays are NaN where there is no answer."""

    means: Floats  # as if they had met the whole other side; the plain means, if they did
    errors: Floats  # the variance of each mean, from the noise of single answers
    variance: float  # of the true means


@dataclass(frozen=True, eq=False)
class Additive:
    items: Margin
    persons: Margin
    noise: float  # the variance of a single answer
    df: float  # of the noise


def fit_additive(dataset: Dataset, rows: Indices, values: Floats) -> Additive:
    """Fit `values` at some answered `rows`, with both effects random. Repeats count once."""
    sizes = len(dataset.items), len(dataset.persons)
    pair = dataset.item_index[rows] * sizes[1] + dataset.person_index[rows]
    pairs, cell, repeats = np.unique(pair, return_inverse=True, return_counts=True)
    answers = np.bincount(cell, values[rows]) / repeats
    present, units = zip(
        *(np.unique(each, return_inverse=True) for each in np.divmod(pairs, sizes[1])), strict=True
    )
    counts = [np.bincount(unit) for unit in units]
    df = len(answers) - len(counts[0]) - len(counts[1]) + 1
    means = [np.bincount(unit, answers) / n for unit, n in zip(units, counts, strict=True)]
    noise, variances = np.nan, [0.0, 0.0]
    for _ in range(_MOST_ROUNDS if df > 0 else 0):
        before = means[0]
        left = answers - means[0][units[0]] - means[1][units[1]]
        noise = float(left.var() * len(left) / df)
        for side, other in ((0, 1), (1, 0)):
            errors = noise / counts[other]
            spread = means[other].var(ddof=1) - errors.mean()
            variances[other] = max(float(spread), 0.0)
            trust = variances[other] / np.maximum(variances[other] + errors, 1e-12)
            effects = trust * (means[other] - means[other].mean())
            adjusted = answers - (effects - effects.mean())[units[other]]
            means[side] = np.bincount(units[side], adjusted) / counts[side]
        if np.abs(means[0] - before).max() < _SETTLED:
            break

    def margin(side: int) -> Margin:
        full = np.full((2, sizes[side]), np.nan)
        full[:, present[side]] = means[side], noise / counts[side]
        return Margin(full[0], full[1], variances[side])

    return Additive(margin(0), margin(1), noise, df if df > 0 else np.nan)
