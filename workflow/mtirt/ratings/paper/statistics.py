"""The measures of Table III and section V-A of Kumano & Nomura (2019)."""

import math
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtirt.core.text import counted
from mtirt.io.tables import TEXT_COLUMNS, read_own_csv
from mtirt.ratings.data.dataset import Dataset, Task, trial_number
from mtirt.ratings.icc import icc21, why_no_icc
from mtirt.sampling.psis import has_high_k

Ratings = NDArray[np.number]

RETEST = ("retest_agreement", "retest_fleiss_kappa", "retest_r", "accuracy_bound")
TASK_MEASURES = ("kappa", "cohen_kappa", "r", "mae", "icc")
HIGH_P_WAIC = 0.4


@dataclass(frozen=True, kw_only=True)
class Statistic:
    """A value that the design cannot support is NaN, and `note` then says why."""

    statistic: str
    model: str = ""
    task: str = ""
    other_model: str = ""
    other_task: str = ""
    value: float = math.nan
    se: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    n: int | None = None
    note: str = ""

    def __post_init__(self) -> None:
        if not math.isfinite(self.value) and not self.note:
            raise ValueError(f"{self.statistic} has neither a finite value nor a note saying why")


def statistics_table(
    statistics: list[Statistic], converged: dict[str, bool] | None, simulated: bool
) -> pd.DataFrame:
    """A row is `converged` when every fit that it uses is. None: the table uses no fit."""
    columns = [field.name for field in fields(Statistic)]
    table = pd.DataFrame(map(asdict, statistics), columns=columns).astype({"n": "Int64"})
    if converged is not None:
        table["converged"] = [
            all(converged[model] for model in (row.model, row.other_model) if model)
            for row in statistics
        ]
    return table.assign(simulated=simulated)


def read_statistics(path: Path) -> pd.DataFrame:
    """Read a `statistics_table`. Absent text is "", and an absent number NaN."""
    table = read_own_csv(path)
    return table.fillna({name: "" for name in table if name in TEXT_COLUMNS})


def percent_agreement(first: Ratings, second: Ratings) -> float:
    return float(np.mean(first == second))


def cohen_kappa(first: Ratings, second: Ratings) -> float:
    """Chance agreement comes from each series' own category shares."""
    chance = sum(np.mean(first == c) * np.mean(second == c) for c in np.unique(first))
    return _beyond_chance(percent_agreement(first, second), float(chance))


def fleiss_kappa(first: Ratings, second: Ratings) -> float:
    """Chance agreement comes from the category shares of both series together."""
    _, counts = np.unique(np.concatenate([first, second]), return_counts=True)
    chance = np.sum((counts / counts.sum()) ** 2)
    return _beyond_chance(percent_agreement(first, second), float(chance))


def pearson_r(first: Ratings, second: Ratings) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def accuracy_bound(kappa: float, largest_share: float, repeated_share: float) -> float:
    """Estimate the best in-sample agreement as in footnote 2 of Kumano & Nomura (2019).

    `kappa` is the test-retest Fleiss' kappa, and `repeated_share` the share of the answers that
    belong to an item which that person answered more than once.
    """
    return 1 - repeated_share + repeated_share * (kappa + (1 - kappa) * largest_share)


def _beyond_chance(agreement: float, chance: float) -> float:
    return (agreement - chance) / (1 - chance) if chance < 1 else math.nan


def inter_rater_icc(first_trials: pd.DataFrame, task: str) -> Statistic:
    """`first_trials` has the integer columns item, person and rating, with each cell once."""
    n = len(first_trials)
    row = partial(Statistic, statistic="inter_rater_icc", task=task, n=n)
    items, persons, ratings = (first_trials[name] for name in ("item", "person", "rating"))
    if why := why_no_icc(items, persons):
        return row(note=why)
    value = float(icc21(items, persons, ratings))
    if math.isnan(value):
        return row(note="the ratings have no positive variance estimate")

    n_items, n_persons = items.nunique(), persons.nunique()
    if n < n_items * n_persons:
        filled = f"{n} of {n_items * n_persons} cells filled"
        return row(value=value, note=f"first trials; Henderson's method I, {filled}")
    return row(value=value, note="first trials; two-way ANOVA")


def basic_statistics(dataset: Dataset) -> list[Statistic]:
    coded = pd.DataFrame(
        {
            "person": dataset.person_index,
            "item": dataset.item_index,
            "rating": dataset.to_rating(dataset.category),
            "trial": trial_number(dataset),
        }
    )
    statistics = []
    for index, task in enumerate(dataset.tasks):
        answers = coded[(dataset.task_index == index) & (dataset.category >= 0)]
        statistics += _shares(answers, task)
        statistics += _retest(answers, task.name)
        statistics.append(inter_rater_icc(answers[answers["trial"] == 1], task.name))
    return statistics


def _shares(answers: pd.DataFrame, task: Task) -> list[Statistic]:
    row = partial(
        Statistic, task=task.name, n=len(answers), note="" if len(answers) else "no answers"
    )
    band = task.band(((answers["rating"] - task.low) / task.step).round().to_numpy(int))
    return [
        row(statistic=f"share_{score:.10g}", value=pd.Series(band == at).mean())
        for at, score in enumerate(task.band_scores)
    ]


def _retest(answers: pd.DataFrame, task: str) -> list[Statistic]:
    """Pair each person's first and second answer to an item."""
    cell = ["person", "item"]
    pairs = answers[answers["trial"] == 1].merge(answers[answers["trial"] == 2], on=cell)
    row = partial(Statistic, task=task, n=len(pairs))
    if pairs.empty:
        return [row(statistic=name, note="no person answered an item twice") for name in RETEST]

    first, second = pairs["rating_x"].to_numpy(), pairs["rating_y"].to_numpy()
    kappa = fleiss_kappa(first, second)
    largest_share = answers["rating"].value_counts(normalize=True).max()
    repeated_share = answers.duplicated(cell, keep=False).mean()
    values = (
        percent_agreement(first, second),
        kappa,
        pearson_r(first, second),
        accuracy_bound(kappa, largest_share, repeated_share),
    )
    constant = "the first or the second answers are all the same"
    return [
        row(statistic=name, value=value, note=constant if math.isnan(value) else "")
        for name, value in zip(RETEST, values, strict=True)
    ]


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
    n = len(observed)
    targets, raters = np.tile(np.arange(n), 2), np.repeat([0, 1], n)
    return float(icc21(targets, raters, np.concatenate([observed, predicted])))


def _why_undefined(observed: Ratings, predicted: Ratings) -> str:
    if np.ptp(observed) == 0:
        return "every answer is the same"
    if np.ptp(predicted) == 0:
        return "every prediction is the same"
    return "the estimated variance is not positive"


def information_criteria(pointwise: pd.DataFrame, model: str) -> list[Statistic]:
    n = len(pointwise)
    row = partial(Statistic, model=model, n=n)
    k = pointwise["pareto_k"].astype(float)
    n_high = int(has_high_k(pointwise).sum())
    high_k = f"Pareto k is high for {counted(n_high, 'rating')}"
    statistics = []
    for name in ("waic", "loo"):
        deviance = -2 * pointwise[f"elpd_{name}"].to_numpy(dtype=float)
        penalty = pointwise[f"p_{name}"].to_numpy(dtype=float)
        broken = int((~np.isfinite(deviance + penalty)).sum())
        if broken or n < 2:
            why = f"not finite for {broken} of {n} ratings" if broken else "fewer than two ratings"
            statistics += [row(statistic=name, note=why), row(statistic=f"p_{name}", note=why)]
        else:
            se = np.sqrt(n * deviance.var(ddof=1))
            note = high_k if name == "loo" and n_high else ""
            statistics.append(row(statistic=name, value=deviance.sum(), se=se, note=note))
            statistics.append(row(statistic=f"p_{name}", value=penalty.sum()))

    failed = "" if np.isfinite(k.max()) else "the Pareto tail could not be fitted"
    return [
        *statistics,
        row(statistic="pareto_k_high", value=n_high),
        row(statistic="pareto_k_undefined", value=int(k.isna().sum())),
        row(statistic="pareto_k_above_1", value=int((k > 1).sum())),
        row(statistic="pareto_k_max", value=k.max(), note=failed),
        row(statistic="p_waic_high", value=int((pointwise["p_waic"] > HIGH_P_WAIC).sum())),
    ]
