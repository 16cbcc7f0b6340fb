"""Simulated panels and surveys, written apart from the library."""

import numpy as np
import pandas as pd

from mtirt.ratings.data.dataset import Dataset, Task


def as_dataset(answers, high=9, **task_options):
    """`answers` is [item, person, task], with NaN for none."""
    item, person, task = np.indices(answers.shape).reshape(3, -1)
    table = pd.DataFrame({"person": person, "task": task, "item": item}).astype(str)
    table["rating"] = pd.array(answers.ravel(), "Int64")
    tasks = [Task(str(k), 1, high, **task_options) for k in range(answers.shape[2])]
    return Dataset(table, tasks, simulated=True)


def panel(seed, raters=15, items=40, tasks=3, correlation=0.6, item_sd=1.0, rater_sd=0.4):
    """Return the answers, and the true norms in the Dataset's order of items."""
    rng = np.random.default_rng(seed)
    covariance = np.where(np.eye(tasks), 1, correlation) * item_sd**2
    norms = 5 + rng.multivariate_normal(np.zeros(tasks), covariance, items)
    slope, noise = rng.normal(1, 0.2, (raters, 1)), rng.lognormal(0, 0.3, (raters, 1))
    answers = 5 + rng.normal(0, rater_sd, (raters, tasks)) + slope * (norms[:, None] - 5)
    answers += noise * rng.normal(size=answers.shape)
    return answers.round().clip(1, 9), norms.T.ravel()


def with_bad_raters(answers, seed):
    """Raters 0 and 1 answer at random, and rater 2 always gives 5."""
    answers = answers.copy()
    answers[:, :2] = np.random.default_rng(seed).integers(1, 10, answers[:, :2].shape)
    answers[:, 2] = 5
    return answers


def names(dataset):
    return [task.name for task in dataset.tasks]
