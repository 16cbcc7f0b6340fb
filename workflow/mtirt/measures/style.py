"""The statistics of Fig. 2, Fig. 3 and section V-D of Kumano & Nomura (2019)."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from mtirt.data.dataset import Dataset
from mtirt.measures.correlation import correlate, join_notes
from mtirt.measures.person_estimates import PersonEstimates, person_estimates
from mtirt.measures.statistic import Statistic
from mtirt.measures.style_distribution import gamma_distribution
from mtirt.models import MODELS

# The models that the paper's figures and correlations use.
SINGLE_TASK = "GPCM_RSt"
MULTITASK = "mtGPCM_RSt"
SCALING = "PCM_RSj"

ARBITRARY_ZERO = "style is removed relative to a zero that only the priors place"


def style_statistics(
    dataset: Dataset, persons: dict[str, pd.DataFrame], truth: pd.DataFrame | None, priors: str
) -> list[Statistic]:
    """`persons` maps each model to its persons.csv; `truth` is a simulation's true_persons.csv."""
    gammas = {model: person_estimates(table, model, "gamma") for model, table in persons.items()}
    statistics = []
    for gamma in (gamma for by_task in gammas.values() for gamma in by_task):
        statistics += gamma_distribution(gamma, priors)
        shares = extreme_shares(dataset, gamma.task)
        statistics.append(_with_series("gamma_extreme_share_rho", gamma, shares, "spearman"))
        if truth is not None:
            shared = truth[(truth["parameter"] == "gamma") & truth["task"].isna()]
            true_style = shared.set_index("person")["value"]
            statistics.append(_with_series("gamma_true_style_r", gamma, true_style, "pearson"))

    single, multi = gammas.get(SINGLE_TASK, []), gammas.get(MULTITASK, [])
    scales = (
        person_estimates(persons[SCALING], SCALING, "gamma_scale") if SCALING in persons else []
    )
    return (
        statistics
        + _between_tasks(single)
        + _with_multitask(single, multi)
        + _with_scale(single, scales)
    )


def extreme_shares(dataset: Dataset, task: str = "") -> pd.Series:
    """Each person's share of answers at either end of the scale, in one task or in all.

    Tasks with two categories are left out, since every answer there is an end.
    """
    top = np.array([each.n_categories - 1 for each in dataset.tasks])[dataset.task_index]
    used = (dataset.category >= 0) & (top > 1)
    if task:
        used &= dataset.task_index == [each.name for each in dataset.tasks].index(task)
    extreme = pd.Series((dataset.category == 0) | (dataset.category == top))[used]
    shares = extreme.groupby(dataset.person_index[used]).mean()
    return shares.set_axis(pd.Index(dataset.persons)[shares.index]).sort_index()


def recovered_iccs(table: pd.DataFrame, model: str, priors: str) -> list[Statistic]:
    """Restate a recovered_icc.csv as statistics."""
    caveats = {"without": ARBITRARY_ZERO} if priors == "paper" and MODELS[model].has_style else {}
    return [
        Statistic(
            statistic=f"recovered_icc_{row['style']}_style",
            model=model,
            task=row["task"],
            value=row["mean"],
            low=row["low"],
            high=row["high"],
            note=join_notes(row["note"], caveats.get(row["style"], "")),
        )
        for row in table.assign(note=table["note"].astype("string").fillna("")).to_dict("records")
    ]


def _between_tasks(single: list[PersonEstimates]) -> list[Statistic]:
    name = "gamma_between_tasks_r"
    if len(single) < 2:
        why = "one task has no pair to correlate" if single else f"needs the model {SINGLE_TASK}"
        return [Statistic(statistic=name, model=SINGLE_TASK if single else "", note=why)]
    return [_with_estimates(name, *pair, "pearson") for pair in combinations(single, 2)]


def _with_multitask(single: list[PersonEstimates], multi: list[PersonEstimates]) -> list[Statistic]:
    name = "gamma_multitask_r"
    if not single or not multi:
        return [Statistic(statistic=name, note=f"needs the models {SINGLE_TASK} and {MULTITASK}")]
    return [_with_estimates(name, gamma, multi[0], "pearson") for gamma in single]


def _with_scale(single: list[PersonEstimates], scales: list[PersonEstimates]) -> list[Statistic]:
    name = "gamma_scale_rho"
    if not single or not scales:
        return [Statistic(statistic=name, note=f"needs the models {SINGLE_TASK} and {SCALING}")]
    scale_of = {scale.task: scale for scale in scales}
    per_task = [_with_estimates(name, gamma, scale_of[gamma.task], "spearman") for gamma in single]
    # Only the priors place each task's means, so they must not enter a correlation across tasks.
    gammas = pd.concat({gamma.task: gamma.mean for gamma in single})
    log_scales = np.log(pd.concat({scale.task: scale.mean for scale in scales}))
    note = join_notes(
        "all person-task pairs, with gamma and log gamma_scale centred within each task",
        "no p value, since a person's pairs are not independent",
        *(estimates.note for estimates in single + scales),
    )
    centred = [
        values - values.groupby(level=0).transform("mean") for values in (gammas, log_scales)
    ]
    overall = correlate(
        name, centred[0], centred[1], "spearman", note, model=SINGLE_TASK, other_model=SCALING
    )
    return [replace(overall, p_value=math.nan), *per_task]


def _with_series(name: str, gamma: PersonEstimates, values: pd.Series, method: str) -> Statistic:
    return correlate(
        name, gamma.mean, values, method, gamma.note, model=gamma.model, task=gamma.task
    )


def _with_estimates(
    name: str, first: PersonEstimates, second: PersonEstimates, method: str
) -> Statistic:
    return correlate(
        name,
        first.mean,
        second.mean,
        method,
        join_notes(first.note, second.note),
        model=first.model,
        task=first.task,
        other_model=second.model,
        other_task=second.task,
    )
