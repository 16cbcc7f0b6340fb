"""The jobs that deal the folds, and fit one model without one of them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.crossval.folds import assign_folds
from mtirt.crossval.held_out import fit_held_out
from mtirt.data.dataset import Dataset
from mtirt.errors import InputError
from mtirt.models import MODELS
from mtirt.own_csv import write_csv
from mtirt.predict.tables import write_flagged
from mtirt.settings.fitting import Sampler


def write_folds(ratings: Path, codebook: Path, n_folds: int, seed: int, output: Path) -> None:
    """Write one row for each row of the data; `fold` is empty where there is no answer."""
    dataset = Dataset.read(ratings, codebook)
    folds = pd.Series(assign_folds(dataset, n_folds, seed), dtype="Int64")
    table = dataset.ratings[["person", "task", "item"]]
    table = table.assign(fold=folds.mask(folds == 0), simulated=dataset.simulated)
    write_csv(table, output)


def fit_fold(
    ratings: Path,
    codebook: Path,
    folds: Path,
    fold: int,
    model: str,
    priors: str,
    prior_scales: dict[str, float],
    style_weights: str,
    sampler: dict[str, Any],
    threads: int,
    label: str,
    predictions: Path,
    diagnostics: Path,
) -> None:
    dataset = Dataset.read(ratings, codebook)
    held_out = (pd.read_csv(folds, usecols=["fold"])["fold"] == fold).to_numpy()
    if not held_out.any():
        raise InputError(f"{folds} has no fold {fold}. Ask for a lower one, or raise `folds`.")
    result = fit_held_out(
        dataset,
        held_out,
        MODELS[model],
        Sampler(**sampler),
        priors,
        prior_scales,
        style_weights,
        threads,
        label,
    )
    likeliest = np.zeros(len(held_out), dtype=np.int64)
    likeliest[result.rows] = result.probabilities.argmax(axis=1)
    table = dataset.ratings.iloc[result.rows][["person", "task", "item", "rating"]].assign(
        row=result.rows + 1,
        predicted=dataset.to_rating(likeliest)[result.rows],
        log_loss=result.log_loss,
    )
    write_flagged(table, result.diagnostics["converged"], dataset.simulated, predictions)
    diagnostics.write_text(json.dumps(result.diagnostics, indent=2) + "\n", encoding="utf-8")
