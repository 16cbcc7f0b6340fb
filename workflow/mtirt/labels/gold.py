"""Score class probabilities against true classes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from mtirt.core.arrays import Indices
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.decide import TIE, choices, class_probabilities
from mtirt.sampling.psis import se_of_sum

SMALLEST_PROBABILITY = 1e-6
MEASURES = ("accuracy", "log_loss", "brier")
# Most items are nearly certain, and overconfidence shows above 0.99.
CONFIDENCE_EDGES = np.array([*(np.arange(10) / 10), 0.99, 1])
RECOMMENDED = "recommended"
SMOOTHED_VOTES = "smoothed_votes"
GUESSING = "guessing"


def smoothed_shares(votes: NDArray) -> NDArray[np.float64]:
    return (votes + 1) / (votes + 1).sum(axis=1, keepdims=True)


def item_scores(probabilities: NDArray[np.float64], truth: NDArray[np.int64]) -> pd.DataFrame:
    rows = np.arange(len(truth))
    of_truth = probabilities[rows, truth]
    return pd.DataFrame(
        {
            "accuracy": choices(probabilities)[rows, truth],
            "log_loss": -np.log(of_truth.clip(SMALLEST_PROBABILITY, 1)) + 0.0,
            "brier": ((probabilities - np.eye(probabilities.shape[1])[truth]) ** 2).sum(axis=1),
            "confidence": probabilities.max(axis=1),
        }
    )


def se_of_mean(values: ArrayLike) -> float:
    return se_of_sum(values) / max(np.size(values), 1)


def mean_scores(scores: pd.DataFrame) -> dict[str, float]:
    means: dict[str, float] = {"n_items": len(scores)}
    for measure in MEASURES:
        means[measure] = scores[measure].mean()
        means[f"{measure}_se"] = se_of_mean(scores[measure])
    return means


def calibration_bins(scores: pd.DataFrame) -> pd.DataFrame:
    """Set the accuracy of the chosen class, with Wilson's interval, against its probability."""
    place = np.digitize(scores["confidence"] + TIE, CONFIDENCE_EDGES[1:-1])
    bins = scores.groupby(place).agg(
        n_items=("accuracy", "size"),
        confidence=("confidence", "mean"),
        accuracy=("accuracy", "mean"),
    )
    bins.insert(0, "confidence_from", CONFIDENCE_EDGES[bins.index])
    bins.insert(1, "confidence_to", CONFIDENCE_EDGES[bins.index + 1])
    # SciPy's interval takes whole counts only, and split ties give fractions.
    share, pull = bins["accuracy"], ndtri(0.975) ** 2 / bins["n_items"]
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return bins.assign(low=(centre - half).clip(0, 1), high=(centre + half).clip(0, 1))


def score_items(
    data: LabelData, truth: Indices, tables: dict[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """Score tables of items, and the two baselines, on the same items."""
    # A known label is an input of the fit, so the fit gets it right for free.
    scored = (truth >= 0) & (data.known < 0)

    def score(probabilities: NDArray[np.float64]) -> pd.DataFrame:
        # The added column is for gold classes that the study lacks.
        return item_scores(np.pad(probabilities[scored], ((0, 0), (0, 1))), truth[scored])

    votes = np.zeros((len(data.items), len(data.all_classes)))
    votes[:, [data.all_classes.index(name) for name in data.classes]] = data.votes
    return {
        **{name: score(class_probabilities(own, data.all_classes)) for name, own in tables.items()},
        SMOOTHED_VOTES: score(smoothed_shares(votes)),
        GUESSING: score(np.full_like(votes, 1 / len(data.all_classes))),
    }
