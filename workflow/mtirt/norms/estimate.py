"""The norms of a study's stimuli, from all the tasks in which each was rated."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from mtirt.arrays import Floats
from mtirt.data.dataset import Dataset
from mtirt.norms.consensus import find_consensus
from mtirt.norms.stimuli import sharing_stimuli
from mtirt.text import meaning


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
        rating=_finest_ratings(dataset),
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
    return Norms(estimate, margin, weights / np.where(counts > 0, counts, np.nan), correlations)
