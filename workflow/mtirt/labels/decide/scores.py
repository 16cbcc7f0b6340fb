"""Score class probabilities against true classes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.stats import norm

from mtirt.decide.comparison import se_of_sum

SMALLEST_PROBABILITY = 1e-6
MEASURES = ("accuracy", "log_loss", "brier")
# Most items are nearly certain, and overconfidence shows above 0.99.
CONFIDENCE_EDGES = np.array([*(np.arange(10) / 10), 0.99, 1])
_TIE = 1e-9  # tables hold ten digits


def choices(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Share each item's one choice between its most probable classes."""
    top = probabilities >= probabilities.max(axis=1, keepdims=True) - _TIE
    return top / top.sum(axis=1, keepdims=True)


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
    place = np.digitize(scores["confidence"] + _TIE, CONFIDENCE_EDGES[1:-1])
    bins = scores.groupby(place).agg(
        n_items=("accuracy", "size"),
        confidence=("confidence", "mean"),
        accuracy=("accuracy", "mean"),
    )
    bins.insert(0, "confidence_from", CONFIDENCE_EDGES[bins.index])
    bins.insert(1, "confidence_to", CONFIDENCE_EDGES[bins.index + 1])
    # SciPy's interval takes whole counts only, and split ties give fractions.
    share, pull = bins["accuracy"], norm.ppf(0.975) ** 2 / bins["n_items"]
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return bins.assign(low=(centre - half).clip(0, 1), high=(centre + half).clip(0, 1))
