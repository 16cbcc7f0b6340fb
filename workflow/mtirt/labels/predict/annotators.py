"""Each annotator's confusion matrix and accuracy, and whether they guess or invert.

The posterior of their accuracy cannot show that: pooling pulls a guesser above chance, and a
guesser is at chance, not below it. So accounts of their labels are weighed. In one they ignore the
item. In another they see the class on a share s of the items and guess on the rest, which makes
their balanced accuracy s + (1 - s) / K. In the third they see it, but swap the classes' names. All
let them guess with any preference among the classes.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy  # loads its slow parts on first use
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp, ndtri, softmax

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
_SKILLS = (np.arange(25) + 0.5) / 25
_SKILL_PRIOR = _SKILLS**2 / (_SKILLS**2).sum()


def annotator_tables(
    data: LabelData, posterior: LabelPosterior, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of annotators, and that of their confusion matrices."""
    draws = stack(list(posterior.thinned(draws_to_use(posterior))))
    size, cells, rates = len(data.classes), [], defaultdict(list)
    for confusion in _average_confusions(data, draws, np.random.default_rng(seed)):
        cells.append(mean_and_interval(confusion))
        correct = np.einsum("jkkd->jkd", confusion)
        own = {
            "accuracy": (correct * draws.prevalence).sum(axis=1),
            "balanced_accuracy": correct.mean(axis=1),
        }
        said = np.einsum("jkcd,kd->jcd", confusion, draws.prevalence)
        false = (said - correct * draws.prevalence) / (1 - draws.prevalence).clip(1e-7)
        # With two classes, the first's rates are the second's, exchanged.
        for k in range(size == 2, size):
            own[f"sensitivity_{data.classes[k]}"] = correct[:, k]
            own[f"specificity_{data.classes[k]}"] = (1 - false[:, k]).clip(0, 1)
        for name, values in own.items():
            rates[name].append(mean_and_interval(values))
    mean, low, high = np.concatenate(cells, axis=1)
    others = classes_from_others(data, np.log(mean), draws.prevalence.mean(axis=1))
    columns = leading_annotator_columns(data, np.hstack(rates.pop("accuracy")))
    for name, blocks in rates.items():
        # The names of several classes' intervals could clash, as with risk and risk_low.
        bare = size > 2 and name != "balanced_accuracy"
        columns |= {name: np.hstack(blocks)[0]} if bare else named_interval(name, np.hstack(blocks))
    annotators = pd.DataFrame(columns | chance_columns(data, others))
    index = pd.MultiIndex.from_product(
        [data.annotators, data.classes, data.classes], names=["annotator", "true_class", "label"]
    )
    by_cell = {"mean": mean.ravel(), "low": low.ravel(), "high": high.ravel()}
    return annotators, pd.DataFrame(by_cell, index=index).reset_index()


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
    honest = _evidence_of_sight(annotator, label, weight, others, size)
    # By annotator, answer and class; the likeliest swap pairs them off.
    n_classes = len(one_hot)
    met = _sums(annotator * n_classes + label, weight[:, None] * others, size * n_classes)
    swaps = np.array(
        [
            scipy.optimize.linear_sum_assignment(own, maximize=True)[1]
            for own in met.reshape(size, n_classes, -1)
        ]
    )
    swaps_any = (swaps != np.arange(n_classes)).any(axis=1)
    own = swaps_any[annotator]
    meant = swaps[annotator[own], label[own]]
    swapped = _evidence_of_sight(annotator[own], meant, weight[own], others[own], size)
    # The swap was the best of K! - 1, which share its prior.
    n_orders = gammaln(n_classes + 1)
    swapped -= (n_orders + np.log1p(-np.exp(-n_orders))) / np.log(10)
    enough, clear = n_items >= _FEWEST_ITEMS, np.log10(_ODDS)
    at_chance = enough & (-honest >= clear)
    inverts = enough & swaps_any & (swapped - honest.clip(0) >= clear)
    return {
        "at_or_below_chance": at_chance,
        "guesses": at_chance & ~inverts,
        "inverts": inverts,
        "chance_evidence": -honest.round(6) + 0.0,
        "n_checked": n_items,
    }


def _evidence_of_sight(
    annotator: Indices, label: Indices, weight: Floats, others: Floats, size: int
) -> Floats:
    """Return each annotator's log10 Bayes factor for seeing the class, against ignoring it."""
    n_classes = others.shape[1]
    n_items = np.bincount(annotator, weight, size).clip(1)[:, None]
    cell = annotator * n_classes + label
    said = np.bincount(cell, weight, size * n_classes).reshape(size, -1) / n_items
    seen = _sums(annotator, weight[:, None] * others, size) / n_items
    agreement, frequency = others[np.arange(len(label)), label], said.take(cell)
    log_ratios = []
    for skill in _SKILLS:
        # The guesses that bring their answers nearest to the frequencies observed
        guess = np.maximum(said - skill * seen, 0)
        guessed = (guess / guess.sum(axis=1, keepdims=True).clip(1e-12)).take(cell)
        ratio = (skill * agreement + (1 - skill) * guessed) / frequency
        log_ratios.append(np.bincount(annotator, weight * np.log(np.maximum(ratio, 1e-12)), size))
    return logsumexp(log_ratios, b=_SKILL_PRIOR[:, None], axis=0) / np.log(10)


def _pairs(data: LabelData) -> Indices:
    codes = data.item.astype(np.int64) * len(data.annotators) + data.annotator
    return np.unique(codes, return_inverse=True)[1]


def _sums(group: Indices, values: Floats, size: int = 0) -> Floats:
    return np.column_stack([np.bincount(group, column, size) for column in values.T])
