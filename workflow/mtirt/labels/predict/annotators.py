"""Each annotator's confusion matrix and accuracy, over items as hard as this study's.

The posterior of their accuracy cannot do this: pooling pulls a guesser above chance, and a guesser
is at chance, not below it. So two accounts of their labels are weighed. In one they ignore the
item. In the other they see the class on a share s of the items and guess on the rest, which makes
their balanced accuracy s + (1 - s) / K. Both let them guess with any preference among the classes.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtri, softmax

from mtirt.core.arrays import Floats, Indices
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.fit.posterior import LabelPosterior
from mtirt.labels.predict.draws import (
    Draws,
    Singles,
    draws_to_use,
    mean_and_interval,
    named_interval,
    stack,
    uniform_nodes,
)

_NODES = 256
_BLOCK_VALUES = 500_000
_ODDS = 20
_FEWEST_ITEMS = 10
_SKILLS = (np.arange(100) + 0.5) / 100
_SKILL_PRIOR = _SKILLS**2 / (_SKILLS**2).sum()


def annotator_tables(
    data: LabelData, posterior: LabelPosterior, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of annotators, and that of their confusion matrices."""
    draws = stack(list(posterior.thinned(draws_to_use(posterior))))
    cells, accuracies, balanced = [], [], []
    for confusion in _average_confusions(data, draws, np.random.default_rng(seed)):
        correct = np.einsum("jkkd->jkd", confusion)
        cells.append(mean_and_interval(confusion))
        accuracies.append(mean_and_interval((correct * draws.prevalence).sum(axis=1)))
        balanced.append(mean_and_interval(correct.mean(axis=1)))
    mean, low, high = np.concatenate(cells, axis=1)
    others = classes_from_others(data, np.log(mean), draws.prevalence.mean(axis=1))
    annotators = pd.DataFrame(
        {
            **leading_annotator_columns(data, np.hstack(accuracies)),
            **named_interval("balanced_accuracy", np.hstack(balanced)),
            **chance_columns(data, others),
        }
    )
    index = pd.MultiIndex.from_product(
        [data.annotators, data.classes, data.classes], names=["annotator", "true_class", "label"]
    )
    columns = {"mean": mean.ravel(), "low": low.ravel(), "high": high.ravel()}
    return annotators, pd.DataFrame(columns, index=index).reset_index()


def leading_annotator_columns(data: LabelData, accuracy: Floats) -> dict[str, object]:
    return {
        "annotator": data.annotators,
        "n_labels": data.labels_by_annotator,
        **named_interval("accuracy", accuracy),
    }


def _average_confusions(
    data: LabelData, draws: Draws, rng: np.random.Generator
) -> Iterator[Floats]:
    """Yield [annotator, true class, answer, draw], a few annotators at a time."""
    n_annotators, n_classes = draws.log_confusion.shape[:2]
    if draws.model.has_difficulty:
        factors = _typical_factors(data, draws, rng)
    else:
        factors = np.zeros((n_classes, 1, len(draws)), dtype=np.float32)
    step = max(1, _BLOCK_VALUES // (factors.size * n_classes))
    for start in range(0, n_annotators, step):
        block = np.arange(start, min(start + step, n_annotators))
        rows = [draws.rows(block, k).probabilities(factors).mean(axis=2) for k in range(n_classes)]
        yield np.maximum(np.stack(rows, axis=1, dtype=float), np.finfo(np.float32).tiny)


def _typical_factors(data: LabelData, draws: Draws, rng: np.random.Generator) -> Singles:
    """Return [answer, node, draw]: new items, with predictors like those of the study's."""
    predictors, terms = data.standard_predictors, []
    for draw, sd in enumerate(draws.sd_difficulty):
        nodes = uniform_nodes(len(draws.basis) + 1, _NODES, 1, rng)[..., 0]
        effects = sd * ndtri(nodes[1:]).T
        if draws.coefficient is not None:
            expected = predictors @ draws.coefficient[..., draw]
            effects += expected[np.argsort(expected[:, 0])[(nodes[0] * len(expected)).astype(int)]]
        terms.append((effects @ draws.basis).T)
    return draws.link(np.ascontiguousarray(np.stack(terms, axis=-1), dtype=np.float32))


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
