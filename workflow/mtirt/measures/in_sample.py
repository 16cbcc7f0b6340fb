"""How well a model's predictions match the ratings that it was fitted to."""

import math
from functools import partial

import numpy as np
import pandas as pd

from mtirt.icc import icc21
from mtirt.measures.agreement import Ratings, cohen_kappa, pearson_r, percent_agreement
from mtirt.measures.statistic import Statistic

TASK_MEASURES = ("kappa", "cohen_kappa", "r", "mae", "icc")


def in_sample_measures(predictions: pd.DataFrame, tasks: list[str], model: str) -> list[Statistic]:
    """Compare `rating` with `predicted` over each task's answers, repeats included."""
    answered = predictions.dropna(subset="rating")
    statistics = []
    for task in tasks:
        rows = answered[answered["task"] == task]
        row = partial(Statistic, model=model, task=task, n=len(rows))
        if len(rows) < 2:
            statistics += [row(statistic=m, note="fewer than two answers") for m in TASK_MEASURES]
            continue
        observed, predicted = (rows[name].to_numpy(dtype=float) for name in ("rating", "predicted"))
        values = {
            "kappa": percent_agreement(observed, predicted),
            "cohen_kappa": cohen_kappa(observed, predicted),
            "r": pearson_r(observed, predicted),
            "mae": float(np.abs(observed - predicted).mean()),
            "icc": _icc(observed, predicted),
        }
        for name, value in values.items():
            note = _why_undefined(observed, predicted) if math.isnan(value) else "in-sample"
            statistics.append(row(statistic=name, value=value, note=note))
    return statistics


def _icc(observed: Ratings, predicted: Ratings) -> float:
    # pingouin gives the same, but fits a dummy variable for each of these thousands of targets.
    n = len(observed)
    targets, raters = np.tile(np.arange(n), 2), np.repeat([0, 1], n)
    return float(icc21(targets, raters, np.concatenate([observed, predicted])))


def _why_undefined(observed: Ratings, predicted: Ratings) -> str:
    if np.ptp(observed) == 0:
        return "every answer is the same"
    if np.ptp(predicted) == 0:
        return "every prediction is the same"
    return "the estimated variance is not positive"
