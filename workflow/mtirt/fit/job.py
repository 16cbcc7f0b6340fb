"""Fit one rating model to one data set."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import xarray as xr

from mtirt.data.dataset import Dataset
from mtirt.fit.attempts import Fit, longer, sample_and_judge
from mtirt.fit.compile import build_program
from mtirt.fit.diagnostics import Convergence, judge
from mtirt.fit.layout import Layout
from mtirt.fit.naming import PERSON_PARAMETERS, STAN_VARIABLES, name_draws
from mtirt.fit.nuts import Run
from mtirt.fit.problem import build_problem
from mtirt.models import MODELS, Model
from mtirt.settings.fitting import PRIOR_PRESETS, Sampler

__all__ = ["Fit", "fit", "fit_model", "longer"]


def fit(
    dataset: Dataset,
    model: Model,
    sampler: Sampler,
    priors: str = "pooled",
    prior_scales: dict[str, float] | None = None,
    style_weights: str = "centred",
    threads: int = 1,
    label: str = "fit",
) -> Fit:
    scales = PRIOR_PRESETS[priors](**(prior_scales or {}))
    layout = Layout.of(dataset, model, style_weights)
    problem = build_problem(layout, scales)
    executable = build_program("ratings")

    def judged(run: Run) -> tuple[xr.Dataset, Convergence]:
        draws = name_draws(run.draws, dataset, layout)
        arrays = {str(name): values.to_numpy() for name, values in draws.items()}
        divergences = int(run.statistics["diverging"].sum())
        return draws, judge(arrays, PERSON_PARAMETERS, divergences, threads)

    result = sample_and_judge(
        executable,
        lambda failed: problem,
        judged,
        sampler,
        STAN_VARIABLES,
        threads,
        label,
        dataset.simulated,
    )
    result.tree.attrs.update(
        model=model.name,
        priors=priors,
        prior_scales=json.dumps(asdict(scales)),
        style_weights=style_weights,
    )
    return result


def fit_model(
    ratings: Path,
    codebook: Path,
    model: str,
    priors: str,
    prior_scales: dict[str, float],
    style_weights: str,
    sampler: dict[str, Any],
    threads: int,
    posterior: Path,
    diagnostics: Path,
    label: str,
) -> None:
    dataset = Dataset.read(ratings, codebook)
    result = fit(
        dataset,
        MODELS[model],
        Sampler(**sampler),
        priors,
        prior_scales,
        style_weights,
        threads,
        label,
    )
    result.write(posterior, diagnostics)
