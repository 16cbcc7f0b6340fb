"""Answers drawn anew from the posterior, set beside the observed ones.

The step is a whole number, so the count is only near `most_draws`. No draw is repeated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from mtirt.core.arrays import Floats, Indices, summer
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.fit.posterior import EFFECTS, Posterior, posterior_of
from mtirt.ratings.predict.probabilities import predictors
from mtirt.sampling.draws import Draws, all_draws, open_posterior

# [row, set]. Set 0 holds the observed categories and the others one draw each; -1 is no answer.
Answers = NDArray[np.int16]
_BLOCK_VALUES = 2_000_000


def category_shares(dataset: Dataset, answers: Answers) -> pd.DataFrame:
    """One row for each score or band, as in the user's file, of each task that has answers."""
    parts = []
    for index, task in enumerate(dataset.tasks):
        rows = np.flatnonzero((dataset.task_index == index) & (dataset.category >= 0))
        if not len(rows):
            continue
        size, recoded = task.n_thresholds + 1, dataset.recoded[rows]
        counts = [
            np.bincount(np.where(recoded, size - 1 - given, given), minlength=size)
            for given in map(task.band, answers[rows].T)
        ]
        names = {
            "task": task.name,
            "rating": task.band_scores,
            "n_ratings": len(rows),
        }
        parts.append(pd.DataFrame(names | _comparison(np.column_stack(counts) / len(rows))))
    return pd.concat(parts, ignore_index=True)


def person_rates(dataset: Dataset, answers: Answers) -> pd.DataFrame:
    """Each person's share of extreme and of midpoint answers, over tasks of 3 or more categories.

    The midpoint of a scale with an even number of categories is its two middle ones.
    """
    rows = np.flatnonzero((dataset.category >= 0) & (top_category(dataset) > 1))
    top = top_category(dataset)[rows, np.newaxis]
    persons, unit = np.unique(dataset.person_index[rows], return_inverse=True)
    by_person, counts = summer(unit, len(persons)), np.bincount(unit)
    sums: dict[str, list[Floats]] = {"extreme": [], "midpoint": []}
    for block in blocks(answers):
        off_centre = np.abs(2 * block[rows] - top)
        sums["extreme"].append(by_person @ (off_centre == top))
        sums["midpoint"].append(by_person @ (off_centre <= 1))
    names = np.array(dataset.persons, dtype=object)[persons]
    parts = [
        pd.DataFrame(
            {"person": names, "rate": rate, "n_ratings": counts}
            | _comparison(np.hstack(values) / counts[:, np.newaxis])
        )
        for rate, values in sums.items()
    ]
    return pd.concat(parts, ignore_index=True)


def _comparison(values: Floats) -> dict[str, np.ndarray]:
    observed, replicated = values[:, 0], values[:, 1:]
    # Shares are discrete: an interpolated limit would leave out a value that replicates reach.
    low = np.quantile(replicated, 0.025, axis=1, method="lower")
    high = np.quantile(replicated, 0.975, axis=1, method="higher")
    return {
        "observed": observed,
        "predicted": replicated.mean(axis=1),
        "low": low,
        "high": high,
        "outside": (observed < low) | (observed > high),
    }


def replicate(dataset: Dataset, posterior: Posterior, seed: int) -> Answers:
    """Answer again wherever there is an answer, with the same persons and items."""
    random, n_draws = np.random.default_rng(seed), posterior.n_draws
    answers = np.full((len(dataset.ratings), 1 + n_draws), -1, dtype=np.int16)
    answers[:, 0] = dataset.category
    for chunk, predictor in predictors(dataset, np.flatnonzero(dataset.category >= 0), posterior):
        uniform = random.random((len(chunk.rows), n_draws))
        answers[chunk.rows, 1:] = predictor.with_style.simulate(uniform)
    return answers


def blocks(answers: Answers) -> Iterator[Answers]:
    """Give a few sets at a time, so that arithmetic on them takes little memory."""
    size = max(1, _BLOCK_VALUES // max(1, len(answers)))
    for start in range(0, answers.shape[1], size):
        yield answers[:, start : start + size]


def top_category(dataset: Dataset) -> Indices:
    return dataset.items["n_categories"].to_numpy()[dataset.item_index] - 1


def ratio(above: NDArray, below: NDArray) -> Floats:
    result = np.full(np.broadcast_shapes(above.shape, below.shape), np.nan)
    return np.divide(above, below, out=result, where=below > 0)


@dataclass(frozen=True, eq=False)
class ThinnedFit:
    """The same draws twice: the effects for prediction, and the hyperparameters by name."""

    posterior: Posterior
    hyperparameters: dict[str, xr.DataArray]  # draws on the last axis, called sample


def read_for_checks(path: Path, most_draws: int) -> ThinnedFit:
    with open_posterior(path) as tree:
        return thin(tree, most_draws)


def thin(tree: xr.DataTree, most_draws: int) -> ThinnedFit:
    stored = tree["posterior"].to_dataset()
    step = -(-stored.sizes["draw"] * stored.sizes["chain"] // most_draws)

    def some_draws(variable: xr.DataArray) -> Draws:
        return all_draws(variable.isel(draw=slice(None, None, step)))

    hyperparameters = {}
    for name, variable in stored.drop_vars(EFFECTS, errors="ignore").items():
        values, axes = np.moveaxis(some_draws(variable), 0, -1), variable.dims[2:]
        labels = {axis: stored[axis].to_numpy() for axis in axes}
        hyperparameters[str(name)] = xr.DataArray(
            values.astype(np.float64), labels, (*axes, "sample")
        )
    return ThinnedFit(posterior_of(tree, some_draws), hyperparameters)
