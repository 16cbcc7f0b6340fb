"""Small awkward data sets, and the Stan programs evaluated at chosen points."""

from functools import cache

import numpy as np
import pandas as pd
from cmdstanpy import CmdStanModel

from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.fit.problem import build_problem
from mtirt.ratings.model import MIDPOINT, MODELS, SHIFT, STRETCH, Model
from mtirt.ratings.settings import PRIOR_PRESETS
from mtirt.sampling.compile import build_program
from mtirt.sampling.whitening import Whitening

ALL_TERMS = MODELS["mtGPCM_RStj"]
# Each term has a switch of its own, so the kernel also meets sets that no named model has.
UNNAMED = [
    Model("stretch alone", (STRETCH,), slopes=True),
    Model("midpoint and shift", (MIDPOINT, SHIFT), multitask=True),
]
TUNED_MODELS = [model for model in MODELS.values() if model.family.tuned] + UNNAMED
# For awkward_dataset: unequal groups, one that lacks a task, and persons without any.
AWKWARD_GROUPS = {f"p{j}": "ab"[j % 4 == 0] for j in range(60)} | {"p0": "c", "p3": "c"}
AWKWARD_COVARIATES = {
    "age": {f"p{j}": 20.0 + j % 17 for j in range(5, 70)},
    "hand": {f"p{j}": "lr"[j % 3 > 0] for j in range(70)},
}


@cache
def program(name):
    return CmdStanModel(exe_file=build_program(name))


def complete_dataset(seed=0, persons=4, tasks=((3, 2), (4, 2))):
    """`tasks` holds each task's numbers of categories and of items."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"p{j}", f"t{k}", f"i{i}", rng.integers(1, categories + 1))
        for k, (categories, items) in enumerate(tasks)
        for i in range(items)
        for j in range(persons)
    ]
    ratings = pd.DataFrame(rows, columns=["person", "task", "item", "rating"])
    codebook = [Task(f"t{k}", 1, categories, ["i1"]) for k, (categories, _) in enumerate(tasks)]
    return Dataset(ratings.astype({"rating": "Int64"}), codebook)


def awkward_dataset(seed=0, persons=70):
    """Missing cells, repeats, reversed keys, K = 2 and 11, an unrated item and a one-item task."""
    base = complete_dataset(seed, persons, ((2, 3), (5, 4), (11, 3), (4, 1)))
    rng = np.random.default_rng(seed)
    repeats = base.ratings.sample(frac=0.2, random_state=seed).assign(rating=2)
    ratings = pd.concat([base.ratings, repeats], ignore_index=True).astype({"rating": "Int64"})
    ratings["rating"] = ratings["rating"].mask(
        (rng.random(len(ratings)) < 0.15)
        | ((ratings["task"] == "t1") & (ratings["item"] == "i2"))
        | ((ratings["task"] == "t2") & ratings["person"].isin(["p0", "p3"]))
        | (ratings["person"] == f"p{persons - 1}")
    )
    return Dataset(ratings.sample(frac=1, random_state=seed, ignore_index=True), base.tasks)


def problem_for(dataset, model, priors, style_weights="centred"):
    return build_problem(Layout.of(dataset, model, style_weights), PRIOR_PRESETS[priors]())


def unwhitened_data(problem):
    return problem.data | Whitening.diagonal(np.ones_like(problem.spread)).stan_data()


def density_and_gradient(name, data, white):
    row = program(name).log_prob({"white": white}, data, sig_figs=18).to_numpy()[0]
    return row[0], row[1:]


def natural_values(data, points, name="ratings"):
    """Return the program's output variables, with the points on the first axis."""
    fit = program(name).sample(
        data,
        chains=len(points),
        inits=[{"white": point} for point in points],
        fixed_param=True,
        adapt_engaged=False,
        iter_sampling=1,
        sig_figs=18,
        show_progress=False,
    )
    variables = fit.stan_variables()
    for step in ("along", "task_thresholds", "by_trait"):  # on the way to the parameters
        variables.pop(step, None)
    return {name: values for name, values in variables.items() if values.size}
