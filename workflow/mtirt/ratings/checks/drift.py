"""Does a person's style change from their first trial to their last?

This is a score test at the posterior's mean, so it needs no other fit. Each answer pulls on the
style, and a drift shows as a trend in those pulls. The trend within tasks counts in full. That
between tasks counts only as far as a style that is particular to each task could not explain it.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy  # loads its slow parts on first use
from scipy.special import chdtrc, stdtr

from mtirt.core.arrays import Floats, Indices
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.fit.posterior import EFFECTS, Posterior
from mtirt.ratings.model import Term
from mtirt.ratings.predict.correction import (
    RemoveShift,
    corrected_category,
    shift_is_removed,
    with_item_pull,
)
from mtirt.ratings.predict.probabilities import Predictor, chunks

COLUMNS = ["parameter", "kind", "n_persons", "drift", "p_value", "flagged", "share_of_correction"]
FALSE_ALARMS = 0.05  # over all of a study's tests
FEWEST_TRIALS, _FEWEST_PERSONS = 10, 5
_STEP, _TINY, _LEAST_VARIED = 1e-3, 1e-12, 0.01


def trial_positions(dataset: Dataset) -> tuple[Floats, bool]:
    """Place each answer from -0.5 to 0.5 in time, or NaN if its order is unknown.

    Time is the person's whole study, unless the numbers start anew in each task; the flag says so.
    A column that merely counts an item's repeats has too few values to be an order.
    """
    if "trial" not in dataset.ratings:
        return np.full(len(dataset.ratings), np.nan), False
    trial = dataset.ratings["trial"].astype(float).where(dataset.category >= 0)
    # One stimulus that is rated on several scales at once is one trial.
    at_once = dataset.ratings[["task", "item"]].groupby([dataset.person_index, trial]).nunique()
    restarts = bool((at_once > 1).all(axis=1).any())
    own = trial.groupby([dataset.person_index, dataset.task_index * restarts])
    position = (own.rank() - 0.5) / own.transform("count") - 0.5
    return position.where(own.transform("nunique") >= FEWEST_TRIALS).to_numpy(), restarts


def drift_table(dataset: Dataset, posterior: Posterior, remove_shift: RemoveShift) -> pd.DataFrame:
    """`drift` is in SDs of the style: the mean change over that time, or the SD of persons' own."""
    position, restarts = trial_positions(dataset)
    between = posterior.model.multitask and not restarts
    rows = np.flatnonzero(~np.isnan(position))
    terms = [term for term in posterior.model.terms if term.extreme and len(rows)]
    arrays: dict[str, Any] = {
        name: values.mean(axis=-1, keepdims=True, dtype=np.float64)
        for name in EFFECTS
        if (values := getattr(posterior, name)) is not None
    }
    point, records = with_item_pull(dataset, replace(posterior, **arrays)), []
    person, time = dataset.person_index[rows], position[rows]
    for term in terms:
        pull, information, change, response = _pulls(dataset, rows, point, term, remove_shift)
        score, precision = _trends(dataset, rows, time, pull, information, between)
        if (n_persons := int((precision > _TINY).sum())) < _FEWEST_PERSONS:
            continue
        sd = term.link(getattr(posterior, term.name)).std(axis=0).mean()
        left = score - score.sum() / precision.sum() * precision
        # The items' thresholds have taken up whatever goes with an item's usual place.
        unusual = time - pd.Series(time).groupby(dataset.item_index[rows]).transform("mean")
        each, weight = _trends(dataset, rows, unusual.to_numpy(), pull, information, between)
        mean = each.sum() / weight.sum().clip(_TINY)
        error = np.sqrt(((each - mean * weight) ** 2).sum() * n_persons / (n_persons - 1))
        error /= weight.sum().clip(_TINY)
        squares = (left**2 / precision.clip(_TINY)).sum()
        variance = max(0.0, float((left @ left - precision.sum()) / (precision @ precision)))
        own = variance * left / (1 + variance * precision)
        tests = {
            "common": (mean, 2 * stdtr(n_persons - 1, -abs(mean) / max(error, _TINY)), mean),
            "individual": (np.sqrt(variance), chdtrc(n_persons - 1, squares), own[person]),
        }
        if weight.sum() < _LEAST_VARIED * precision.sum():  # all saw the items in one order
            del tests["common"]
        for kind, (size, p_value, slope) in tests.items():
            share = np.abs(response * slope * time).sum() / max(np.abs(change).sum(), _TINY)
            records.append((term.linked_name, kind, n_persons, size / sd, p_value, False, share))
    table = pd.DataFrame(records, columns=COLUMNS)
    table.insert(2, "over", "task" if restarts else "study")
    return table.assign(flagged=table["p_value"] * len(table) < FALSE_ALARMS)


def _pulls(
    dataset: Dataset, rows: Indices, point: Posterior, term: Term, remove_shift: RemoveShift
) -> Floats:
    """Return each answer's score and information, its correction, and how the term moves that."""
    values = getattr(point, term.name)
    removed = shift_is_removed(dataset, point.model, remove_shift)
    changes: list[dict[str, Any]] = [
        {term.name: values * np.exp(step) if term.log_link else values + step}
        for step in (-_STEP, _STEP)
    ]
    found = np.zeros((4, len(dataset.ratings)))
    for chunk in chunks(dataset, rows, 1):
        category, top = dataset.category[chunk.rows], chunk.task.n_categories - 1
        target = Predictor(chunk, point).target(removed[chunk.task_index])
        pair = [Predictor(chunk, replace(point, **change)).with_style for change in changes]
        before, after = (each.probabilities[..., 0] + _TINY for each in pair)
        slopes = np.log(after / before) / (2 * _STEP)
        low, high = ((corrected_category(category, each, target) - category) / top for each in pair)
        found[:, chunk.rows] = (
            slopes[category, np.arange(len(category))],
            (after * slopes**2).sum(axis=0),
            (low + high) / 2,
            (high - low) / (2 * _STEP),
        )
    return found[:, rows]


def _trends(
    dataset: Dataset, rows: Indices, time: Floats, pull: Floats, information: Floats, between: bool
) -> tuple[Floats, Floats]:
    """Return each person's score for a slope on time, and its variance if there is no drift."""
    shape, task = (len(dataset.persons), len(dataset.tasks)), dataset.task_index[rows]
    cell = dataset.person_index[rows] * shape[1] + task

    def by_cell(values: Floats) -> Floats:
        return np.bincount(cell, values, shape[0] * shape[1]).reshape(shape)

    # Real answers scatter more or less than the model says.
    total = by_cell(information).clip(_TINY)
    scatter = (by_cell(pull**2).sum(axis=0) / total.sum(axis=0)).clip(_TINY)
    when = by_cell(information * time) / total
    since = time - when.ravel()[cell]
    score = (by_cell(pull * since) / scatter).sum(axis=1)
    precision = (by_cell(information * since**2) / scatter).sum(axis=1)
    if not between:
        return score, precision
    seen, level = total > 1e3 * _TINY, by_cell(pull) / total

    def weights(sd: float) -> Floats:
        return seen / (scatter / total + sd**2)

    def centred(values: Floats, weight: Floats) -> Floats:
        return values - (np.vecdot(weight, values) / weight.sum(axis=1).clip(_TINY))[:, None]

    def deviance(sd: float) -> float:
        weight = weights(sd)
        spread = np.log(weight.sum(axis=1)[seen.any(axis=1)]).sum() - np.log(weight[seen]).sum()
        return float(spread + (weight * centred(level, weight) ** 2).sum())

    weight = weights(scipy.optimize.minimize_scalar(deviance, bounds=(0, 3)).x)
    apart = centred(when, weight)
    return score + (weight * apart * level).sum(axis=1), precision + (weight * apart**2).sum(axis=1)
