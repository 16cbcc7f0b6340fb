"""Fit one model to one data set, with one longer retry if it does not converge."""

import json
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import xarray as xr

from mtirt.data.dataset import Dataset
from mtirt.fit.compile import build_program
from mtirt.fit.diagnostics import ESS_NEEDED, judge
from mtirt.fit.layout import Layout
from mtirt.fit.naming import PERSON_PARAMETERS, STAN_VARIABLES, name_draws
from mtirt.fit.nuts import run_nuts
from mtirt.fit.posterior import write_posterior
from mtirt.fit.problem import build_problem
from mtirt.job_log import progress
from mtirt.models import MODELS, Model
from mtirt.settings.fitting import PRIOR_PRESETS, Sampler


@dataclass(frozen=True, eq=False)
class Fit:
    tree: xr.DataTree
    diagnostics: dict[str, Any]


def longer(sampler: Sampler, ess: float | None) -> Sampler:
    """Two to four times the draws, as the ESS asks, and smaller steps against divergences."""
    factor = min(4, max(2, math.ceil(2 * ESS_NEEDED / (ess or ESS_NEEDED))))
    return replace(
        sampler,
        warmup=2 * sampler.warmup,
        draws=factor * sampler.draws,
        adapt_delta=1 - (1 - sampler.adapt_delta) / 4,
    )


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
    evaluations, seconds = 0, 0.0
    settings = sampler
    for attempt in (1, 2):
        run = run_nuts(executable, problem, settings, STAN_VARIABLES, threads, label)
        evaluations, seconds = evaluations + run.gradient_evaluations, seconds + run.seconds
        draws = name_draws(run.draws, dataset, layout)
        convergence = judge(
            {str(name): values.to_numpy() for name, values in draws.items()},
            PERSON_PARAMETERS,
            int(run.statistics["diverging"].sum()),
            threads,
        )
        if not convergence.faults:
            break
        faults = "; ".join(convergence.faults)
        if attempt == 1:
            progress.info("%s: %s. Trying once more, for longer.", label, faults)
            settings = longer(sampler, convergence.ess_bulk_min)
        else:
            progress.warning("%s did not converge: %s. Its outputs are flagged.", label, faults)

    statistics = xr.Dataset(
        {name: (["chain", "draw"], values) for name, values in run.statistics.items()},
        coords={"chain": draws["chain"], "draw": draws["draw"]},
    )
    statistics["diverging"] = statistics["diverging"].astype(bool)
    tree = xr.DataTree.from_dict({"posterior": draws, "sample_stats": statistics})
    tree.attrs.update(
        model=model.name,
        priors=priors,
        prior_scales=json.dumps(asdict(scales)),
        style_weights=style_weights,
        converged=int(not convergence.faults),
        simulated=int(dataset.simulated),
    )
    diagnostics = {
        "converged": not convergence.faults,
        **asdict(convergence),
        "gradient_evaluations": evaluations,
        "sampler_seconds": round(seconds, 3),
        "attempts": attempt,
        "at_max_treedepth": int((run.statistics["tree_depth"] >= settings.max_treedepth).sum()),
        "sampler": asdict(settings),
        "simulated": dataset.simulated,
    }
    return Fit(tree, diagnostics)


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
    write_posterior(result.tree, posterior)
    diagnostics.write_text(json.dumps(result.diagnostics, indent=2) + "\n", encoding="utf-8")
