"""A study folder with invented fits, taken through the measures stage."""

import json

import numpy as np
import pandas as pd
from planned_studies import do, rating_study, write_data

from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import RatingsFile

AWKWARD_TASKS = [
    "007",
    "NA",
    "感情価",
    r"$x_1$ 50% {a|b} <c> \d #&~^",
    '=naïve/../"q"--Größe',
    "a_very_long_task_name_without_any_space_in_it_at_all",
    "two\nlines",
]


def make_study(
    folder, tasks, models, n_persons=20, priors="paper", simulated=True, unconverged=(), binary=()
):
    """Return the study's settings. `binary` tasks have two categories."""
    rng = np.random.default_rng(1)
    persons = [f"{number:03}" for number in range(n_persons)]
    cells = pd.MultiIndex.from_product([persons, tasks, list("abc")]).to_frame(index=False)
    cells.columns = ["person", "task", "item"]
    high = np.where(cells["task"].isin(binary), 2, 5)
    ratings = cells.assign(rating=rng.integers(1, high + 1))
    codebook = [Task(task, 1, 2 if task in binary else 5) for task in tasks]
    write_data(Dataset(ratings, codebook, simulated), folder)
    study = rating_study(*models, main_tasks=[], priors=priors, source=RatingsFile([], []))

    style = rng.normal(0.3, 0.5, n_persons)
    for model in models:
        fit = folder / model
        fit.mkdir()
        (fit / "diagnostics.json").write_text(json.dumps({"converged": model not in unconverged}))
        predicted = 2 if model == "PCM" else rng.integers(1, high + 1)
        ratings.assign(predicted=predicted).to_csv(fit / "ratings.csv", index=False)
        elpd = -rng.exponential(100, len(cells))
        k = 0.9 if model == "GPCM" else 0.1
        pointwise = cells.assign(
            elpd_waic=elpd, p_waic=0.1, elpd_loo=elpd - 1, p_loo=1, pareto_k=k, pareto_k_limit=0.7
        )
        pointwise.to_csv(fit / "pointwise.csv", index=False)
        _persons(rng, MODELS[model], persons, style, tasks, binary).to_csv(fit / "persons.csv")
        recovered = pd.DataFrame({"task": tasks, "style": "with", "mean": 0.3, "note": ""})
        recovered.assign(low=0.2, high=0.4).to_csv(fit / "recovered_icc.csv", index=False)
        do(jobs.measure(study, folder, model))
    do(jobs.measure_style(study, folder))
    return study


def _persons(rng, model, persons, style, tasks, binary):
    parameter = model.terms[0].name if model.terms else "theta"
    parts = []
    for task in [""] if model.multitask else tasks:
        sd = 0.1 if model.multitask else rng.uniform(0.15, 0.5)
        mean = style + rng.normal(0, sd, len(persons))
        columns = {
            "mean": np.exp(mean) if parameter == "gamma_scale" else mean,
            "sd": sd * rng.uniform(0.7, 1.3, len(persons)),
            "prior_only": task in binary if task else set(binary) == set(tasks),
        }
        parts.append(
            pd.DataFrame({"person": persons, "parameter": parameter, "task": task, **columns})
        )
    return pd.concat(parts)
