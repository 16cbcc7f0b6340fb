"""The tables of groups that a paper reports: means, overall tests, every pair, and item means."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mtirt.core.arrays import Floats
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.scores.groups import UNLINKED, Contrast, Expected, GroupPairs, Measure, contrasts
from mtirt.ratings.scores.means import Cells
from mtirt.ratings.scores.versions import Version
from mtirt.scores.pooling import NO_VARIANCE, pool

MOST_PAIRED_GROUPS = 30
_NAMES = ["measure", "scale", "version", "model"]


def _members(groups: GroupPairs, measure: Measure) -> Iterator[tuple[str, Floats, Floats]]:
    """Yield each group that has answers, with its persons' values and [person, set] sets."""
    answered = groups.answered(measure.rows)
    for index, name in enumerate(groups.names):
        if (own := answered & (groups.of_person == index)).any():
            yield name, measure.value[own], measure.sets[own]


def group_means(
    groups: GroupPairs, measures: Sequence[Measure], expected: Sequence[Expected]
) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for measure in measures:
        for name, value, sets in _members(groups, measure):
            n, mean = len(value), value.mean()
            variance = sets.var(axis=0, ddof=1).mean() if n > 1 else np.nan
            ends = pool(sets.mean(axis=0), variance / n, n - 1).interval(mean)
            rows.append((*measure.names, name, n, mean, np.sqrt(variance), *map(float, ends)))
    sizes = np.bincount(groups.of_person)
    for each in expected:
        for name, size, draws in zip(groups.names, sizes, each.draws, strict=False):
            low, high = np.quantile(draws, [0.025, 0.975])
            rows.append((*each.names, name, size, draws.mean(), np.nan, low, high))
    return pd.DataFrame(rows, columns=[*_NAMES, "group", "n_persons", "mean", "sd", "low", "high"])


def _wald(means: Floats, covariance: Floats) -> float:
    """Return the chi-square that all means are equal, over its degrees of freedom."""
    steps = np.diff(np.eye(len(means)), axis=0)
    gaps = steps @ means
    return float(gaps @ np.linalg.pinv(steps @ covariance @ steps.T) @ gaps / len(gaps))


def welch_anova(values: Sequence[Floats], sets: Sequence[Floats]) -> tuple[float, int, float]:
    """Return F and its degrees of freedom. What the sets differ by is added to the errors."""
    n, k, n_sets = np.array([len(each) for each in values]), len(values), sets[0].shape[1]
    errors = np.array([each.var(axis=0, ddof=1).mean() for each in sets]) / n
    if errors.min() < NO_VARIANCE:
        return np.nan, k - 1, np.nan
    covariance = np.diag(errors)
    if n_sets > 1:
        covariance += (1 + 1 / n_sets) * np.cov([each.mean(axis=0) for each in sets])
    unevenness = ((1 - (1 / errors) / (1 / errors).sum()) ** 2 / (n - 1)).sum() / (k**2 - 1)
    plain = _wald(np.array([each.mean() for each in values]), covariance)
    return plain / (1 + 2 * (k - 2) * unevenness), k - 1, 1 / (3 * unevenness)


def group_tests(
    groups: GroupPairs, measures: Sequence[Measure], expected: Sequence[Expected]
) -> pd.DataFrame:
    """Groups of one person are left out, and so is a measure whose items do not link them."""
    rows = []
    for measure in measures:
        sides = [(value, sets) for _, value, sets in _members(groups, measure) if len(value) > 1]
        if len(sides) > 1 and all(p.obstacle != UNLINKED for p in groups.among(measure.rows)):
            rows.append((*measure.names, *welch_anova(*zip(*sides, strict=True))))
    for each in expected:
        df, n_draws = len(each.draws) - 1, each.draws.shape[1]
        if 2 * df < n_draws:  # Hotelling's form, since the covariance is itself from the draws
            f = _wald(each.draws.mean(axis=1), np.cov(each.draws)) * (n_draws - df) / (n_draws - 1)
            rows.append((*each.names, f, df, n_draws - df))
    table = pd.DataFrame(rows, columns=[*_NAMES, "f", "df_between", "df"])
    return table.assign(p_value=fdtrc(*table[["df_between", "df", "f"]].to_numpy(float).T))


def group_pairs(groups: GroupPairs, measures: Sequence[Measure]) -> pd.DataFrame:
    """`p_holm` allows for the number of pairs within a scale and version."""
    few = len(groups.names) <= MOST_PAIRED_GROUPS
    rows = map(asdict, contrasts(groups, measures if few else [], every_pair=True))
    table = pd.DataFrame(rows, columns=[field.name for field in fields(Contrast)])
    table.insert(list(table).index("p_value") + 1, "p_holm", np.nan)
    for _, p_values in table.groupby(_NAMES)["p_value"]:
        ordered = p_values.dropna().sort_values()
        adjusted = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
        table.loc[ordered.index, "p_holm"] = adjusted
    return table


def group_item_means(
    dataset: Dataset, groups: GroupPairs, versions: Sequence[Version]
) -> pd.DataFrame:
    names, items = pd.DataFrame({"group": groups.names}), dataset.items[["task", "item"]]
    table, group = items.merge(names, how="cross"), groups.of_person[dataset.person_index]
    cell = dataset.item_index * len(names) + group
    cells = Cells(dataset, cell, len(table), dataset.person_index, group < len(names))
    table["n_persons"] = cells.n_units
    for version in versions:
        name = version.name
        table[name] = value = cells.average([version.ratings[:, np.newaxis]]).means[:, 0]
        sets = cells.average(version.blocks(dataset))
        pooled = pool(sets.means, sets.variance, cells.n_units - 1)
        table[f"{name}_low"], table[f"{name}_high"] = pooled.interval(value)
    return table
