"""Compare the votes on each item with those of studies simulated from the posterior."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from mtirt.labels.data.dataset import Indices, LabelData
from mtirt.labels.fit.posterior import LabelPosterior
from mtirt.labels.parameters import Floats, Parameters

_REPLICATES = 200
_STEPS = 5
_BINS = ("0", "(0, 0.2]", "(0.2, 0.4]", "(0.4, 0.6]", "(0.6, 0.8]", "(0.8, 1)", "1")


def vote_check_table(data: LabelData, posterior: LabelPosterior, seed: int) -> pd.DataFrame:
    rng, predictors = np.random.default_rng(seed), data.standard_predictors
    replicated = [
        _histograms(data, _replicate(data, predictors, parameters, rng))
        for parameters in posterior.thinned(_REPLICATES)
    ]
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


def _replicate(
    data: LabelData, predictors: Floats, parameters: Parameters, rng: np.random.Generator
) -> Indices:
    """Give every item a new class, unless known, and new effects; keep who labelled it."""
    drawn = _choose(np.tile(parameters.prevalence, (len(data.items), 1)), rng)
    truth = np.where(data.known >= 0, data.known, drawn)[data.item]
    expected = parameters.expected_effects(predictors)
    factors = parameters.factors(rng.normal(expected, parameters.sd_difficulty))[data.item]
    rows = data.annotator, truth
    return _choose(softmax(parameters.base[rows] + parameters.slope[rows] * factors, axis=1), rng)


def _choose(chances: Floats, rng: np.random.Generator) -> Indices:
    return (chances[:, :-1].cumsum(axis=1) < rng.random((len(chances), 1))).sum(axis=1)


def _histograms(data: LabelData, label: Indices) -> Indices:
    shape = len(data.items), len(data.classes)
    cells = np.ravel_multi_index((data.item, label), shape)
    votes = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    total = votes.sum(axis=1)

    def histogram(counts: Indices, fewest: int) -> Indices:
        part, whole = counts[total >= fewest], total[total >= fewest]
        return np.bincount(-(-_STEPS * part // whole) + (part == whole), minlength=len(_BINS))

    return np.concatenate([histogram(votes.max(axis=1), 2), *(histogram(v, 1) for v in votes.T)])
