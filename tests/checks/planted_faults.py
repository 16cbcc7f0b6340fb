"""Simulated studies with known careless persons and faulty items."""

from dataclasses import replace

import numpy as np

from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.designs import Design, TaskDesign
from mtirt.ratings.data.simulate import simulate_design
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import MODELS

DESIGN = Design(
    persons=80,
    tasks=(
        TaskDesign("a", 5, 20),
        TaskDesign("b", 7, 20),
        TaskDesign("c", 4, 20, reversed_items=6, theta_sd=1.0),
    ),
    task_style_sd=0.0,
)
PERSONS = {
    "p01": "random",
    "p02": "random",
    "p03": "random",
    "p04": "straight-liner",
    "p05": "straight-liner in one task",
    "p06": "run of 14",
    "p07": "scale upside down",
}
ITEMS = {"c_01": "miskeyed", "c_02": "random item"}


def plant(dataset, seed):
    rng, table = np.random.default_rng(seed), dataset.ratings
    high = np.array([task.high for task in dataset.tasks])[dataset.task_index]
    rating, random = table["rating"].to_numpy(dtype=int), rng.integers(1, high + 1)
    kind, fault = table["person"].map(PERSONS), table["item"].map(ITEMS)
    rating = np.where(fault == "miskeyed", high + 1 - rating, rating)
    rating = np.where((fault == "random item") | (kind == "random"), random, rating)
    rating = np.where(kind == "scale upside down", high + 1 - rating, rating)
    rating[kind == "straight-liner"] = 3
    rating[(kind == "straight-liner in one task") & (table["task"] == "b")] = 4
    rating[(kind == "run of 14") & table["item"].between("a_07", "a_20")] = 2
    return replace(dataset, ratings=table.assign(rating=rating).astype({"rating": "Int64"}))


def known_truth(seed, n_draws=200) -> tuple[Dataset, Posterior]:
    """A study, and a posterior whose every draw is the truth."""
    simulation = simulate_design(DESIGN, seed)

    def draws(table, name, *shape):
        values = table.loc[(table["parameter"] == name), "value"].to_numpy()
        values = values.reshape(*shape).T if shape else values
        return np.repeat(values[..., np.newaxis], n_draws, axis=-1)

    persons, items = simulation.true_persons, simulation.true_items
    return simulation.dataset, Posterior(
        MODELS["mtGPCM_RSt"],
        "pooled",
        "centred",
        1,
        beta=draws(items, "beta"),
        alpha=draws(items, "alpha"),
        theta=draws(persons, "theta", 3, -1),
        gamma=draws(persons[persons["task"] == ""], "gamma", 1, -1),
    )
