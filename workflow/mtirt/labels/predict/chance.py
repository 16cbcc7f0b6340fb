"""Flag annotators whose own labels show them to be no better than chance.

The posterior of their accuracy cannot do this: pooling pulls a guesser above chance, and a guesser
is at chance, not below it. So two accounts of their labels are weighed. In one they ignore the
item. In the other they see the class on a share s of the items and guess on the rest, which makes
their balanced accuracy s + (1 - s) / K. Both let them guess with any preference among the classes.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from mtirt.labels.data.dataset import Indices, LabelData
from mtirt.labels.parameters import Floats

_ODDS = 20
_FEWEST_ITEMS = 10
_SKILLS = (np.arange(100) + 0.5) / 100
_SKILL_PRIOR = _SKILLS**2 / (_SKILLS**2).sum()


def sum_of_others(data: LabelData, values: Floats) -> Floats:
    """Sum [label, column] over the labels that other annotators gave to the same item."""
    pair = _pairs(data)
    return _sums(data.item, values)[data.item] - _sums(pair, values)[pair]


def classes_from_others(data: LabelData, log_confusion: Floats, prevalence: Floats) -> Floats:
    """Return [label, class]: what the item is, going by everyone but the label's annotator."""
    support = sum_of_others(data, log_confusion[data.annotator, :, data.label])
    return softmax(np.log(prevalence) + support, axis=1)


def chance_columns(data: LabelData, others: Floats) -> dict[str, NDArray]:
    """Judge each annotator against the [label, class] probabilities that the others give."""
    size, one_hot = len(data.annotators), np.eye(len(data.classes))
    known = data.known[data.item]
    others = np.where(known[:, None] >= 0, one_hot[known], others)
    checked = (sum_of_others(data, np.ones((len(known), 1)))[:, 0] > 0) | (known >= 0)
    pair = _pairs(data)
    weight = (1 / np.bincount(pair)[pair])[checked]  # repeats of an item count as one label
    annotator, label, others = data.annotator[checked], data.label[checked], others[checked]

    n_items = np.bincount(annotator, weight, size).round().astype(int)
    weight_in_mean = (weight / n_items[annotator])[:, None]
    said = _sums(annotator, weight_in_mean * one_hot[label], size)
    seen = _sums(annotator, weight_in_mean * others, size)
    agreement = others[np.arange(len(label)), label]
    log_ratios = []
    for skill in _SKILLS:
        # The guesses that bring their answers nearest to the frequencies observed
        guess = np.maximum(said - skill * seen, 0)
        guessed = guess[annotator, label] / guess.sum(axis=1)[annotator]
        ratio = (skill * agreement + (1 - skill) * guessed) / said[annotator, label]
        log_ratios.append(np.bincount(annotator, weight * np.log(np.maximum(ratio, 1e-12)), size))
    evidence = -logsumexp(log_ratios, b=_SKILL_PRIOR[:, None], axis=0) / np.log(10)
    return {
        "at_or_below_chance": (evidence >= np.log10(_ODDS)) & (n_items >= _FEWEST_ITEMS),
        "chance_evidence": evidence.round(6) + 0.0,
        "n_checked": n_items,
    }


def _pairs(data: LabelData) -> Indices:
    codes = data.item.astype(np.int64) * len(data.annotators) + data.annotator
    return np.unique(codes, return_inverse=True)[1]


def _sums(group: Indices, values: Floats, size: int = 0) -> Floats:
    return np.column_stack([np.bincount(group, column, size) for column in values.T])
