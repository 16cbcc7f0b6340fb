"""The headline numbers under narrower and wider priors, by fitting again."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.checks.headlines import LABELS, Headlines, headlines
from mtirt.checks.sensitivity import FACTORS, comparison, read_fit
from mtirt.data.dataset import Dataset
from mtirt.decide.recommendation import Recommendation
from mtirt.fit.job import fit_model
from mtirt.predict.correction import RemoveShift
from mtirt.predict.tables import read_converged, write_flagged
from mtirt.settings.fitting import PRIOR_PRESETS

_NO_SCALES = ("lkj", "lkj_unkeyed", "alpha_limit", "gamma_scale_limit")


def multiplied_scales(priors: str, scales: dict[str, float], factor: float) -> dict[str, float]:
    """Multiply every scale, the defaults too. The shapes and the limits stay."""
    every = asdict(PRIOR_PRESETS[priors](**scales))
    return {name: value * (1 if name in _NO_SCALES else factor) for name, value in every.items()}


def refit(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    change: str,
    priors: str,
    prior_scales: dict[str, float],
    style_weights: str,
    sampler: dict[str, Any],
    threads: int,
    posterior: Path,
    diagnostics: Path,
    label: str,
) -> None:
    model = Recommendation.read(recommendation).examined
    fit_model(
        ratings=ratings,
        codebook=codebook,
        model=model,
        priors=priors,
        prior_scales=multiplied_scales(priors, prior_scales, FACTORS[change]),
        style_weights=style_weights,
        sampler=sampler,
        threads=threads,
        posterior=posterior,
        diagnostics=diagnostics,
        label=f"{label}/{model} with {change} priors",
    )


def compare_refits(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    posteriors: dict[str, Path],
    diagnostics: dict[str, Path],
    refits: dict[str, Path],
    refit_diagnostics: dict[str, Path],
    remove_shift: RemoveShift,
    reference_group: str | None,
    sensitivity: Path,
) -> None:
    """A row counts as converged only if both of its fits did."""
    dataset = Dataset.read(ratings, codebook)
    model = Recommendation.read(recommendation).examined

    def numbers_of(path: Path) -> Headlines:
        return headlines(dataset, read_fit(path, dataset)[0], remove_shift, reference_group)

    numbers, parts = numbers_of(posteriors[model]), []
    for change, factor in FACTORS.items():
        again = numbers_of(refits[change])
        means = again.labels.assign(mean=again.draws.mean(axis=1)).drop_duplicates(LABELS)
        changed = numbers.labels.merge(means, "left", LABELS)["mean"].to_numpy(dtype=np.float64)
        converged = read_converged(diagnostics[model]) and read_converged(refit_diagnostics[change])
        parts.append(
            comparison(numbers, "all", factor, changed).assign(model=model, converged=converged)
        )
    table = pd.concat(parts, ignore_index=True)
    write_flagged(table, table["converged"], dataset.simulated, sensitivity)
