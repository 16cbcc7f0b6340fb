"""Simulated crowds for the fast fit, written apart from the library's own simulator."""

import numpy as np
import pandas as pd

from mtirt.config.settings import Sampler
from mtirt.labels import study
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.fit.fitting import fit
from mtirt.labels.model import LABEL_MODELS

FAST = [name for name, model in LABEL_MODELS.items() if model.is_fast(True)]


def crowd(kind, seed=1, items=600, annotators=20, classes=2, each=5):
    """Return the data, the true classes and each annotator's true accuracy."""
    rng, right = np.random.default_rng(seed), np.eye(classes)
    accuracy = 1 / classes + (1 - 1 / classes) * rng.beta(3, 2, annotators)
    steps = abs(np.subtract.outer(np.arange(classes), np.arange(classes)))
    wrong = (steps > 0) * (0.25**steps if kind == "ordered" else 1.0)
    wrong /= wrong.sum(axis=1, keepdims=True)
    confusion = wrong + accuracy[:, None, None] * (right - wrong)
    if kind == "biased":
        confusion = rng.gamma(8 * confusion) + 1e-9
        confusion /= confusion.sum(axis=2, keepdims=True)
    truth = rng.integers(classes, size=items)
    item = np.repeat(np.arange(items), each)
    # A start and a stride below annotators / each give distinct annotators.
    stride = rng.integers(1, max(2, annotators // each), items)[item]
    who = rng.integers(annotators, size=items)[item] + stride * np.tile(np.arange(each), items)
    who %= annotators
    chances = confusion[who, truth[item]]
    if kind == "shared":  # two in five annotators take the same items of class 0 for class 1
        fooled = ((truth == 0) & (rng.random(items) < 0.4))[item] & (who % 5 < 2)
        chances[fooled] = confusion[who[fooled], 1] * 0.2 + right[1] * 0.8
    label = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(item), 1))).sum(axis=1)
    used, who = np.unique(who, return_inverse=True)
    names = ([str(n) for n in range(count)] for count in (items, len(used), classes))
    data = LabelData(*names, item, who, label, simulated=True)
    return data, truth, np.einsum("jkk->j", confusion)[used] / classes


def fitted(data, name, folder):
    """Return the model's tables and diagnostics."""
    result = fit(data, LABEL_MODELS[name], Sampler(method="laplace"))
    result.write(folder / "posterior.nc", folder / "diagnostics.json")
    tables = study.predict(data, folder / "posterior.nc", result.diagnostics["converged"], 1)
    return tables, result.diagnostics


def decided(data, folder):
    """Return the decision, and each model's tables."""
    names = [name for name in FAST if LABEL_MODELS[name].applies_to(len(data.classes))]
    fits = {name: fitted(data, name, folder) for name in names}
    items, annotators, pointwise = (
        {name: own[table] for name, (own, _) in fits.items()}
        for table in ("items", "annotators", "pointwise")
    )
    items["majority_vote"] = study.count_votes(data)[0]
    diagnostics = {name: own for name, (_, own) in fits.items()}
    decision = study.decide(data, items, annotators, pointwise, diagnostics, "crowd")
    return decision, {name: own for name, (own, _) in fits.items()}


def chances(items: pd.DataFrame):
    return items.filter(regex="^p_").to_numpy()
