"""Item bias: how much higher a group answers an item than the reference, at equal trait and style.

The fit has taken trait and style out of the residuals, so the groups' mean residuals should agree.
But a biased item also drags the group's trait along, which hides part of its bias and lends the
opposite to its neighbours. So the pattern that a trait, or a shift, would leave is fitted to the
items that look unbiased, the anchors, and taken out of all.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from mtirt.core.arrays import Floats, Mask
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import SHIFT
from mtirt.ratings.predict.correction import keyed_both_ways
from mtirt.ratings.predict.probabilities import predictors
from mtirt.ratings.scores.groups import GroupPairs
from mtirt.ratings.scores.means import Cells

COLUMNS = ["task", "item", "group", "reference", "difference", "low", "high", "flagged"]
COLUMNS += ["p_value", "q_value", "n_persons", "n_reference", "model", "note"]
FALSE_DISCOVERIES = 0.05
SMALLEST_BIAS = 0.1  # SDs of the item's answers
FEWEST_PERSONS = 10
_LEAVES_THE_ANCHOR = 0.01  # a p-value
_NO_LEVERAGE_LEFT = 1e-6


@dataclass(frozen=True, eq=False)
class _Residuals:
    """Each array is [group, item], in categories as they were answered."""

    mean: Floats
    error: Floats  # the variance of the mean
    slope: Floats  # how far a unit of the predictor moves an answer
    n_persons: Floats


def _residuals(dataset: Dataset, posterior: Posterior, groups: GroupPairs) -> _Residuals:
    values = np.zeros((len(dataset.ratings), 3))
    for chunk, predictor in predictors(dataset, np.flatnonzero(dataset.category >= 0), posterior):
        mass = predictor.with_style.probabilities
        scale = chunk.task.step * np.arange(len(mass), dtype=mass.dtype)
        expected = np.tensordot(scale, mass, 1)
        variance = np.tensordot(scale**2, mass, 1) - expected**2
        residual = scale[dataset.category[chunk.rows]] - expected.mean(axis=1)
        values[chunk.rows] = np.column_stack([residual, expected.var(1), variance.mean(1)])
    shape = len(groups.names) + 1, len(dataset.items)
    cell = groups.of_person[dataset.person_index] * shape[1] + dataset.item_index
    cells = Cells(dataset, cell, shape[0] * shape[1], dataset.person_index)
    mean, absorbed, slope = cells.average([values]).means.T
    # The persons' parameters absorb some of each answer's noise, and their draws give it back.
    error = cells.average([values[:, :1]]).variance + absorbed / cells.n_units.clip(1)
    return _Residuals(*np.reshape([mean, error, slope, cells.n_units], (4, *shape)))


def _patterns(dataset: Dataset, posterior: Posterior) -> Floats:
    """Return [item, cause]: how a group's trait or identified shift moves each predictor."""
    items, model = dataset.items, posterior.model
    slopes = 1 if posterior.alpha is None else posterior.alpha.mean(axis=1)
    traits = np.eye(len(dataset.traits))[items["trait_index"]].T * items["key"].to_numpy() * slopes
    tasks = np.eye(len(dataset.tasks))[items["task_index"]] * keyed_both_ways(dataset, model)
    shifts = tasks.sum(axis=1, keepdims=True) if model.multitask else tasks
    return np.hstack([traits.T, shifts * model.has(SHIFT)])


def _against(
    anchors: Mask, gaps: Floats, errors: Floats, patterns: Floats
) -> tuple[Floats, Floats]:
    """Return each item's bias and its variance, judged by the other anchors; NaN without any."""
    weighted = patterns.T * (anchors / errors)
    covariance = np.linalg.pinv(weighted @ patterns, 1e-10, hermitian=True)
    left = gaps - patterns @ (covariance @ (weighted @ gaps))
    fitted = np.vecdot(patterns @ covariance, patterns)
    free = np.where(anchors, 1 - fitted / errors, 1)
    free[free < _NO_LEVERAGE_LEFT] = np.nan
    return left / free, np.where(anchors, errors / free, errors + fitted)


def _p_value(bias: Floats, variance: Floats, df: Floats) -> Floats:
    return 2 * stdtr(df, -np.abs(bias) / np.sqrt(variance))


def purified(
    gaps: Floats, errors: Floats, patterns: Floats, trait: np.ndarray, df: Floats
) -> tuple[Floats, Floats]:
    """Drop each trait's worst anchor, round after round, while most of its items remain."""
    anchors = np.ones(len(gaps), dtype=bool)
    while True:
        bias, variance = _against(anchors, gaps, errors, patterns)
        p_value = _p_value(bias, variance, df)
        spare = 2 * (np.bincount(trait, anchors) - 1) > np.bincount(trait)
        doubtful = anchors & spare[trait] & (p_value < _LEAVES_THE_ANCHOR)
        if not doubtful.any():
            return bias, variance
        size = pd.Series(bias**2 / variance)[doubtful]
        anchors[size.groupby(trait[doubtful]).idxmax()] = False


def item_bias(dataset: Dataset, posterior: Posterior, groups: GroupPairs) -> pd.DataFrame:
    """One row for each item and each group but the reference, running as in the user's file."""
    from scipy.stats import false_discovery_control  # slow to import

    if len(groups.names) < 2:
        return pd.DataFrame(columns=COLUMNS)
    found, patterns = _residuals(dataset, posterior, groups), _patterns(dataset, posterior)
    items, base, parts = dataset.items, groups.names.index(groups.reference), []
    for index, name in enumerate(groups.names):
        if index == base:
            continue
        sizes = found.n_persons[[index, base]]
        errors, df = found.error[[index, base]].sum(axis=0), sizes.min(axis=0) - 1
        enough = (sizes.min(axis=0) >= FEWEST_PERSONS) & (errors > 0)
        reach = patterns * found.slope[[index, base]].mean(axis=0)[:, np.newaxis]
        given = found.mean[index] - found.mean[base], errors, reach, items["trait_index"], df
        bias, variance = np.full((2, len(items)), np.nan)
        bias[enough], variance[enough] = purified(*(np.asarray(each)[enough] for each in given))
        bias = np.where(items["recoded"], -bias, bias)
        margin = stdtrit(df, 0.975) * np.sqrt(variance)
        notes = f"a group has fewer than {FEWEST_PERSONS} answers", "no other item shows its trait"
        part = items[["task", "item"]].assign(
            group=name,
            difference=bias,
            low=bias - margin,
            high=bias + margin,
            p_value=_p_value(bias, variance, df),
            n_persons=sizes[0],
            n_reference=sizes[1],
            note=np.select([~enough, np.isnan(bias)], notes, ""),
        )
        parts.append(part)
    table = pd.concat(parts).sort_index(kind="stable")
    tested, q_value = table["p_value"].notna().to_numpy(), np.full(len(table), np.nan)
    q_value[tested] = false_discovery_control(table["p_value"][tested].to_numpy())
    answers = pd.Series(dataset.category * dataset.step).where(dataset.category >= 0)
    sd = answers.groupby(dataset.item_index).std().reindex(table.index).to_numpy()
    flagged = (q_value < FALSE_DISCOVERIES) & (table["difference"].abs() >= SMALLEST_BIAS * sd)
    model = posterior.model.name
    table = table.assign(reference=groups.reference, q_value=q_value, flagged=flagged, model=model)
    return table[COLUMNS].reset_index(drop=True)
