"""Posterior summaries of the person and item parameters."""

import numpy as np
import pandas as pd

from mtirt.core.arrays import Indices, Mask
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.design import (
    category_counts,
    constant_answers,
    person_counts,
)
from mtirt.ratings.fit.posterior import AnyPosterior, parameter_blocks
from mtirt.sampling.draws import Draws


def person_table(dataset: Dataset, posterior: AnyPosterior) -> pd.DataFrame:
    """One row for each person, parameter and task or subscale.

    `prior_only` is true where no answer informs it.
    """
    n_persons = len(dataset.persons)

    def rows(name: str, labels: pd.DataFrame, column: Indices, informs: Mask) -> pd.DataFrame:
        """`column` is each rating's row of `labels`; `informs` marks the ratings that count."""
        n_columns = len(labels)
        counts = person_counts(dataset, 2 * column + informs, 2 * n_columns).reshape(-1, 2)
        return pd.DataFrame(
            {
                "person": np.repeat(np.array(dataset.persons, dtype=object), n_columns),
                "parameter": name,
                "task": list(labels["task"]) * n_persons,
                **_summary(posterior, name),
                "n_ratings": counts.sum(axis=1),
                "prior_only": counts[:, 1] == 0,
                "subscale": list(labels["subscale"]) * n_persons,
                "constant_answer": constant_answers(dataset, column, n_columns).ravel(),
            }
        )

    parts = [rows("theta", dataset.traits, dataset.trait_index, dataset.in_scale)]

    tasks, column = [task.name for task in dataset.tasks], dataset.task_index
    if posterior.model.multitask:
        tasks, column = [""], np.zeros_like(column)
    styles = pd.DataFrame({"task": tasks, "subscale": ""})
    for term in posterior.model.terms:
        acts = [posterior.model.acts(term, task, posterior.style_weights) for task in dataset.tasks]
        informs = np.array(acts)[dataset.task_index]
        parts.append(rows(term.name, styles, column, informs))
    return pd.concat(parts, ignore_index=True)


def item_table(dataset: Dataset, posterior: AnyPosterior) -> pd.DataFrame:
    """One row a threshold or slope, item by item, with thresholds running as in the user's file.

    A threshold is `prior_only` if a category beside it was never used for the item: the data then
    bound it on one side at most. A slope is if the item's answers do not vary.
    """
    items, used = dataset.items, category_counts(dataset) > 0
    item = np.repeat(np.arange(len(items)), items["n_thresholds"])
    first, n_thresholds, recoded = (
        items[name].to_numpy()[item] for name in ("first_threshold", "n_thresholds", "recoded")
    )
    step = np.arange(len(item)) - first
    # Going up a recoded item's scores passes its thresholds backwards, which changes their sign.
    lower = np.where(recoded, n_thresholds - 1 - step, step)
    beta = {name: values[first + lower] for name, values in _summary(posterior, "beta").items()}
    for name, turned in {"mean": -beta["mean"], "low": -beta["high"], "high": -beta["low"]}.items():
        beta[name] = np.where(recoded, turned, beta[name])
    by_task = [task.threshold_names() for task in dataset.tasks]
    names = items[["task", "item"]]
    table = names.iloc[item].assign(
        parameter="beta",
        threshold=[name for task in items["task_index"] for name in by_task[task]],
        **beta,
        prior_only=~(used[item, lower] & used[item, lower + 1]),
    )
    if posterior.shape("alpha"):
        slopes = names.assign(
            parameter="alpha",
            threshold="",
            **_summary(posterior, "alpha"),
            prior_only=(used.sum(1) < 2) | (items["key"] == 0),
        )
        table = pd.concat([slopes, table]).sort_index(kind="stable")
    table["subscale"] = items["subscale"].to_numpy()[table.index]
    return table.reset_index(drop=True)


def _summary(posterior: AnyPosterior, name: str) -> dict[str, Draws]:
    """Mean, SD and 95% equal-tailed interval of each of an effect's values."""
    # np.quantile's interpolation, after a sort that is several times faster than its selection.
    share, lower = np.modf(np.array([0.025, 0.975]) * (posterior.n_draws - 1))
    places = np.minimum(np.array([lower, lower + 1], dtype=int), posterior.n_draws - 1)
    parts = []
    for block in parameter_blocks(posterior, name):
        below, above = np.sort(block, axis=1)[:, places].astype(np.float64).swapaxes(0, 1)
        mean = block.mean(axis=1, dtype=np.float64)
        deviations = block - mean[:, np.newaxis]
        sd = np.sqrt(np.vecdot(deviations, deviations) / (posterior.n_draws - 1))
        parts.append(np.vstack([mean, sd, (below + share * (above - below)).T]))
    return dict(zip(("mean", "sd", "low", "high"), np.hstack(parts), strict=True))
