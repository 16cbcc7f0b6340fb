"""The statistics of section V-A of Kumano & Nomura (2019), which need no model."""

import math
from functools import partial

import pandas as pd

from mtirt.data.dataset import Dataset, Task
from mtirt.data.trials import trial_number
from mtirt.measures.agreement import accuracy_bound, fleiss_kappa, pearson_r, percent_agreement
from mtirt.measures.inter_rater import inter_rater_icc
from mtirt.measures.statistic import Statistic

RETEST = ("retest_agreement", "retest_fleiss_kappa", "retest_r", "accuracy_bound")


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
    return [
        row(statistic=f"share_{score}", value=(answers["rating"] == score).mean())
        for score in range(task.low, task.high + 1)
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
