"""Turn the models' class probabilities into ones that can be believed.

The models multiply the evidence of an item's labels, which is right if annotators err apart. If
they err as one, all the labels are worth a single label, and their evidence should be averaged.
The result lies between, by the part of the error that is shared. Known labels then set its
sharpness.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # loads its slow parts on first use
from scipy.special import log_softmax, softmax

from mtirt.core.arrays import Floats
from mtirt.labels.data.dataset import LabelData

# Labels cannot show an error that everyone shares, so some is always allowed for. And the models
# keep half of the weight, so that they decide the label.
LEAST_SHARED, MOST_SHARED = 0.1, 0.5
MOST_COUNTED = 5  # labels; beyond that, more of them would only make an item less certain
POWER_SD = 0.5  # of the prior on its logarithm
_CROWD_WEIGHT = 5  # labels
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Calibrated:
    probabilities: Floats
    error_correlation: float
    power: float


def calibrate(data: LabelData, unaided: Floats) -> Calibrated:
    """`unaided` is what the labels say of each item, even where its class is known."""
    known = data.known >= 0
    certain = np.eye(len(data.classes))[data.known]
    classes = np.where(known[:, None], certain, unaided)
    confusion = confusion_given(data, classes)
    correlation, n_labels = error_correlation(data, classes, confusion), data.votes.sum(axis=1)
    # Spearman and Brown: the part of the variance of the labels' mean that more would not remove.
    counted = n_labels.clip(1, MOST_COUNTED)
    shared = counted * correlation / (1 + (counted - 1) * correlation)
    # The least share leaves the classes' totals as they are. Beyond it no class is favoured, since
    # a crowd that is seen to err as one has distorted the prevalence too.
    more = (shared.clip(LEAST_SHARED, MOST_SHARED) - LEAST_SHARED)[:, None]
    mixed = (1 - LEAST_SHARED - more) * unaided + more * _as_one(data, confusion, np.ones(1))
    mixed += LEAST_SHARED * _as_one(data, confusion, classes.mean(axis=0).clip(_TINY))
    log_mixed = np.log(np.where(n_labels[:, None] > 0, mixed, unaided).clip(_TINY))
    telling = known & (n_labels > 0)
    power = _best_power(log_mixed[telling], certain[telling]) if telling.any() else 1.0
    # An item without labels keeps the classes' prevalence.
    sharpened = softmax(np.where(n_labels > 0, power, 1)[:, None] * log_mixed, axis=1)
    return Calibrated(np.where(known[:, None], certain, sharpened), correlation, power)


def confusion_given(data: LabelData, classes: Floats) -> Floats:
    """Return [annotator, true class, answer], drawn toward the crowd's accuracy."""
    size = len(data.classes)
    counts = (data.incidence.T @ classes).reshape(-1, size, size).mT
    accuracy = (np.einsum("jkk->", counts) + 1) / (len(data.label) + 2)
    counts = counts + _CROWD_WEIGHT * np.where(np.eye(size), accuracy, (1 - accuracy) / (size - 1))
    return counts / counts.sum(axis=2, keepdims=True)


def error_correlation(data: LabelData, classes: Floats, confusion: Floats) -> float:
    """The intraclass correlation of two labels of an item, given its class and who gave them."""
    size, others = len(data.classes), (data.votes.sum(axis=1) - 1).clip(0)
    products = squares = 0.0
    for rows, chance in zip(confusion.swapaxes(0, 1), classes.T, strict=True):
        residual = (np.eye(size) - rows[:, None]).reshape(-1, size)  # annotator and answer, class
        own = data.incidence @ (residual**2).sum(axis=1)
        products += chance @ (((data.incidence @ residual) ** 2).sum(axis=1) - own)
        squares += chance @ (own * others)
    return max(0.0, float(products / squares)) if squares else 0.0


def _as_one(data: LabelData, confusion: Floats, prevalence: Floats) -> Floats:
    """Average what each label says alone, weighted by how much its annotator's labels tell."""
    size = len(data.classes)
    skill = (confusion.max(axis=1).sum(axis=1) - 1) / (size - 1)
    alone = confusion * prevalence[:, None]
    alone /= alone.sum(axis=1, keepdims=True)
    total = data.incidence @ (skill[:, None, None] * alone).mT.reshape(-1, size) + _TINY
    return total / total.sum(axis=1, keepdims=True)


def _best_power(log_probabilities: Floats, truth: Floats) -> float:
    """One power and no shift by class, since known items are seldom a fair sample of classes."""

    def loss(log_power: float) -> float:
        scores = log_softmax(np.exp(log_power) * log_probabilities, axis=1)
        return (log_power / POWER_SD) ** 2 / 2 - (scores * truth).sum()

    return float(np.exp(scipy.optimize.minimize_scalar(loss, bounds=(-3, 3)).x))
