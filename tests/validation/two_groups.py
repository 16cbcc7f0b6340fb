"""A textbook simulator of two groups, written apart from the library's own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mtirt.ratings.data.dataset import Dataset, Task

TASKS = ("first", "second", "third")
N_ITEMS = 10
K = 7


@dataclass(frozen=True)
class Truth:
    """Each `_gap` is the mean of group b less that of group a."""

    persons: int = 60
    theta_sd: float = 0.3
    theta_correlation: float = 0.0
    theta_gap: float = 0.0
    gamma_sd: float = 0.3
    gamma_gap: float = 0.0
    log_scale_sd: float = 0.2
    log_scale_gap: float = 0.0
    item_location: float = -0.7  # items lean to the upper side


def answer(log_odds, uniform):
    weights = np.exp(np.concatenate([[0], np.cumsum(log_odds)]))
    return 1 + int((np.cumsum(weights)[:-1] / weights.sum() < uniform).sum())


def simulate(truth, seed):
    """Return the answers with style and those without. Each pair shares one uniform draw."""
    rng = np.random.default_rng(seed)
    steps = np.arange(1, K)
    locations = rng.normal(truth.item_location, 0.7, (len(TASKS), N_ITEMS))
    correlations = np.where(np.eye(len(TASKS)), 1, truth.theta_correlation)
    rows, groups = [], {}
    for person in range(truth.persons):
        side = person % 2 - 0.5
        groups[f"p{person}"] = "b" if side > 0 else "a"
        theta = truth.theta_sd * np.linalg.cholesky(correlations) @ rng.normal(size=len(TASKS))
        theta += side * truth.theta_gap
        gamma = rng.normal(side * truth.gamma_gap, truth.gamma_sd)
        scale = np.exp(rng.normal(side * truth.log_scale_gap, truth.log_scale_sd))
        for k, task in enumerate(TASKS):
            for item in range(N_ITEMS):
                beta = locations[k, item] + 0.5 * (steps - K / 2)
                uniform = rng.random()
                styled = answer(theta[k] - scale * beta + (K / 2 - steps) * gamma, uniform)
                free = answer(theta[k] - beta, uniform)
                rows.append((f"p{person}", task, f"i{item}", styled, free))
    table = pd.DataFrame(rows, columns=["person", "task", "item", "rating", "free"])
    ratings = table.drop(columns="free").astype({"rating": "Int64"})
    tasks = [Task(name, 1, K) for name in TASKS]
    return Dataset(ratings, tasks, simulated=True, groups=groups), table["free"].to_numpy(float)
