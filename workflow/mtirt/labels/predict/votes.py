"""Majority vote, and the votes of studies simulated from a model."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import betaincinv, softmax

from mtirt.core.arrays import Floats, Indices
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.fit.posterior import LabelPosterior
from mtirt.labels.fit.variational import choose
from mtirt.labels.predict.annotators import chance_columns, leading_annotator_columns, sum_of_others
from mtirt.labels.predict.items import item_table

_REPLICATES, _FEWEST_REPLICATES = 200, 40
_MOST_LABELS = 4_000_000  # in all replicates together
_STEPS = 5
_BINS = ("0", "(0, 0.2]", "(0.2, 0.4]", "(0.4, 0.6]", "(0.6, 0.8]", "(0.8, 1)", "1")


def majority_vote(data: LabelData) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables of items and of annotators. What only a model can give is left empty."""
    one_hot, n_items = np.eye(len(data.classes)), len(data.items)
    votes = data.votes
    shares = np.where(data.known[:, None] >= 0, one_hot[data.known], _shares(votes))
    winners = _shares(shares == shares.max(axis=1, keepdims=True))

    difficulty = np.full((n_items, 3), np.nan)
    labelled = votes.sum(axis=1) > 0
    difficulty[labelled, 0] = 1 - (winners * _shares(votes)).sum(axis=1)[labelled]
    items = item_table(data, shares, difficulty, np.zeros((n_items, 0)), np.full(n_items, np.nan))

    total = np.bincount(data.annotator)
    right = np.bincount(data.annotator, winners[data.item, data.label])
    low, high = betaincinv(right + 0.5, total - right + 0.5, [[0.025], [0.975]])  # Jeffreys'
    rate = right / total
    accuracy = np.array([rate, np.minimum(low, rate), np.maximum(high, rate)])
    # Raw shares take one or two other annotators for the truth, and blame this one for their slips.
    others = _shares(sum_of_others(data, one_hot[data.label]) + 1 / len(data.classes))
    columns = {**leading_annotator_columns(data, accuracy), **chance_columns(data, others)}
    return items, pd.DataFrame(columns)


def _shares(counts: np.ndarray) -> Floats:
    filled = np.where(counts.any(axis=1, keepdims=True), counts, 1.0)
    return filled / filled.sum(axis=1, keepdims=True)


def vote_check_table(data: LabelData, replicates: Iterable[Indices]) -> pd.DataFrame:
    wanted = np.clip(_MOST_LABELS // len(data.label), _FEWEST_REPLICATES, _REPLICATES)
    replicated = [_histograms(data, labels) for labels in islice(replicates, wanted)]
    table = pd.DataFrame(
        {
            "statistic": np.repeat(["agreement"] + ["vote_share"] * len(data.classes), len(_BINS)),
            "class": [name for name in ["", *data.classes] for _ in _BINS],
            "bin": _BINS * (len(data.classes) + 1),
            "observed": _histograms(data, data.label),
            "mean": np.mean(replicated, axis=0),
            "low": np.quantile(replicated, 0.025, axis=0, method="lower"),
            "high": np.quantile(replicated, 0.975, axis=0, method="higher"),
        }
    )
    # The most chosen of K classes has at least 1 / K of the votes.
    return table.iloc[-(-_STEPS // len(data.classes)) :].reset_index(drop=True)


def replicate_sampled(
    data: LabelData, posterior: LabelPosterior, rng: np.random.Generator
) -> Iterator[Indices]:
    """Give every item a new class, unless known, and new effects; keep who labelled it."""
    for index in rng.permutation(len(posterior)):
        parameters = posterior.draw(index)
        drawn = choose(np.tile(parameters.prevalence, (len(data.items), 1)), rng)
        truth = np.where(data.known >= 0, data.known, drawn)[data.item]
        expected = parameters.expected_effects(data.standard_predictors)
        factors = parameters.factors(rng.normal(expected, parameters.sd_difficulty))[data.item]
        rows = data.annotator, truth
        yield choose(softmax(parameters.base[rows] + parameters.slope[rows] * factors, axis=1), rng)


def _histograms(data: LabelData, label: Indices) -> Indices:
    shape = len(data.items), len(data.classes)
    cells = np.ravel_multi_index((data.item, label), shape)
    votes = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    total = votes.sum(axis=1)

    def histogram(counts: Indices, fewest: int) -> Indices:
        part, whole = counts[total >= fewest], total[total >= fewest]
        return np.bincount(-(-_STEPS * part // whole) + (part == whole), minlength=len(_BINS))

    return np.concatenate([histogram(votes.max(axis=1), 2), *(histogram(v, 1) for v in votes.T)])
