"""Run the stage's jobs on a made-up posterior."""

import numpy as np
import xarray as xr
from planned_studies import do, rating_study

from mtirt.io.tables import read_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.model import MODELS
from mtirt.sampling.draws import open_posterior, write_posterior
from predict.predict_cases import random_posterior, write_fit

TEXT = ("person", "task", "item", "subscale", "scale", "other_scale", "group", "reference")


def read(path):
    return read_csv(path, dtype=dict.fromkeys(TEXT, str))


def add_group_means(path, dataset, model):
    """The mean of the g-th group is g times 1, 2, ... along the last axis, plus 0 or 1 by draw."""
    with open_posterior(path) as stored:
        tree = stored.load().copy()
    groups = sorted(set(dataset.groups.values()))
    draws = tree["posterior"].to_dataset()
    place = xr.DataArray(np.arange(len(groups)), coords={"group": groups})
    odd = xr.DataArray([np.arange(draws.sizes["draw"]) % 2], dims=["chain", "draw"])
    style = 1 if model.multitask else xr.DataArray(1 + np.arange(len(dataset.tasks)), dims="task")
    factors = {"theta": xr.DataArray(1 + np.arange(len(dataset.traits)), dims="trait")}
    factors |= {term.linked_name: style for term in model.terms}
    for name, factor in factors.items():
        draws[f"group_{name}"] = odd * place + place * factor + 10 * odd
        draws[f"sd_{name}"] = 0 * odd * factor + 2
    tree["posterior"] = draws
    write_posterior(tree, path)


def run_jobs(dataset, folder, model, models=("mtGPCM_RStj",), reference=None, **options):
    """Return the files by table. The last of `models` is the examined one."""
    converged = options.get("converged", True)
    study = rating_study(*models, reference_group=reference)
    for name in models:
        posterior = random_posterior(dataset, MODELS[name], n_draws=30, spread=0.5)
        draws = write_fit(dataset, posterior, folder, converged)
        do(jobs.predict(study, folder, name))
        if options.get("group_means"):
            add_group_means(draws, dataset, MODELS[name])
    advice = folder / "recommendation.json"
    Recommendation(model, models[-1], "shared", False, "=Because.", converged, True).write(advice)
    tables = do(jobs.score(study, folder)) + do(jobs.contrast_groups(study, folder))
    return {path.stem: path for path in tables}
