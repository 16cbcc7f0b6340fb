"""Draw labels from an annotator model, and keep the truth behind them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from mtirt.core.arrays import Floats, Indices
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.data.designs import LABEL_DESIGNS, LabelDesign
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.parameters import Parameters

_LABELS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class SimulatedLabels:
    data: LabelData
    truth: Indices  # item
    effects: Floats  # item, effect


def simulate_labels(
    parameters: Parameters,
    n_items: int,
    labels_per_item: int,
    rng: np.random.Generator,
    predictors: Floats | None = None,
) -> SimulatedLabels:
    """Give each item to annotators at random; one labels it again only after all have done so.

    The coefficients act on the standardised predictors, as in a fit. The data keep every annotator
    and class of `parameters`, drawn or not, so that the indices of the two agree.
    """
    n_annotators, n_classes = parameters.confusion.shape[:2]
    item = np.repeat(np.arange(n_items), labels_per_item)
    distinct = min(n_annotators, labels_per_item)
    chosen = np.array([rng.choice(n_annotators, distinct, replace=False) for _ in range(n_items)])
    annotator = chosen[:, np.arange(labels_per_item) % distinct].ravel()
    data = LabelData(
        _numbered("item", n_items),
        _numbered("annotator", n_annotators),
        _numbered("class", n_classes),
        item,
        annotator,
        np.zeros_like(item),
        predictors=np.zeros((n_items, 0)) if predictors is None else predictors,
        simulated=True,
    )
    truth = rng.choice(n_classes, n_items, p=parameters.prevalence)
    expected = parameters.expected_effects(data.standard_predictors)
    effects = expected + parameters.sd_difficulty * rng.standard_normal(expected.shape)
    log_chances = log_answers(parameters, annotator, truth[item], effects[item])
    label = np.argmax(log_chances + rng.gumbel(size=log_chances.shape), axis=1)
    return SimulatedLabels(replace(data, label=label), truth, effects)


def simulate_design(design: str, seed: int) -> tuple[SimulatedLabels, Parameters]:
    plan, rng = LABEL_DESIGNS[design], np.random.default_rng(seed)
    parameters = _draw_parameters(plan, rng)
    drawn = simulate_labels(parameters, plan.items, plan.labels_per_item, rng)
    named = replace(drawn.data, classes=list(plan.classes), all_classes=list(plan.classes))
    return replace(drawn, data=named), parameters


def _draw_parameters(design: LabelDesign, rng: np.random.Generator) -> Parameters:
    model, n_classes = LABEL_MODELS[design.model], len(design.classes)
    scatter = rng.normal(0, design.annotator_sd, (design.annotators, n_classes, n_classes))
    confusion = softmax(np.log(design.confusion) + scatter, axis=-1)
    confusion[design.annotators - design.guessers :] = 1 / n_classes
    discrimination = None
    if model.action == "eases":
        discrimination = rng.lognormal(0, design.log_discrimination_sd, confusion.shape[:2])
    prevalence = np.array(design.prevalence)
    return Parameters(model, prevalence, confusion, design.sd_difficulty, None, discrimination)


def log_answers(
    parameters: Parameters, annotator: Indices, truth: Indices, effects: Floats
) -> Floats:
    """Return [label, answer]."""
    parts = []
    for start in range(0, len(annotator), _LABELS_AT_ONCE):
        part = slice(start, start + _LABELS_AT_ONCE)
        factors = parameters.factors(effects[part])[:, np.newaxis]
        rows = parameters.log_confusion(annotator[part], factors)
        parts.append(rows[np.arange(len(rows)), truth[part]])
    return np.concatenate(parts)


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}_{number:0{len(str(count))}}" for number in range(1, count + 1)]
