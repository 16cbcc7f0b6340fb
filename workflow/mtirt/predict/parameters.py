"""Posterior summaries of the person and item parameters."""

from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.data.dataset import Dataset, Indices
from mtirt.fit.posterior import Draws, Posterior, read_posterior
from mtirt.models import threshold_weights
from mtirt.predict.correction import RemoveShift
from mtirt.predict.notes import model_notes
from mtirt.predict.tables import item_scores, read_converged, write_flagged

_BLOCK_VALUES = 2_000_000


def summarise_parameters(
    ratings: Path,
    codebook: Path,
    posterior: Path,
    diagnostics: Path,
    persons: Path,
    items: Path,
    notes: Path,
    remove_shift: RemoveShift = "auto",
) -> None:
    """Write one model's persons.csv, items.csv and notes.md.

    `remove_shift` must be what `predict_model` was given, since the notes describe `corrected`.
    """
    dataset, draws = Dataset.read(ratings, codebook), read_posterior(posterior)
    converged = read_converged(diagnostics)
    write_flagged(person_table(dataset, draws), converged, dataset.simulated, persons)
    write_flagged(item_table(dataset, draws), converged, dataset.simulated, items)
    notes.write_text(model_notes(dataset, draws, converged, remove_shift), encoding="utf-8")


def person_table(dataset: Dataset, posterior: Posterior) -> pd.DataFrame:
    """One row for each person, parameter and task; `prior_only` where no answer informs it."""
    answered = dataset.category >= 0
    n_persons = len(dataset.persons)

    def count(column: Indices, n_columns: int) -> Indices:
        cells = (dataset.person_index * n_columns + column)[answered]
        return np.bincount(cells, minlength=n_persons * n_columns).reshape(n_persons, n_columns)

    def rows(name: str, tasks: list[str], n_ratings: Indices, informing: Indices) -> pd.DataFrame:
        draws = getattr(posterior, name)
        return pd.DataFrame(
            {
                "person": np.repeat(np.array(dataset.persons, dtype=object), len(tasks)),
                "parameter": name,
                "task": tasks * n_persons,
                **_summary(draws.reshape(-1, draws.shape[-1])),
                "n_ratings": n_ratings.ravel(),
                "prior_only": informing.ravel() == 0,
            }
        )

    trait_index = dataset.items["trait_index"].to_numpy()[dataset.item_index]
    per_trait = count(trait_index, len(dataset.traits))
    parts = [rows("theta", list(dataset.traits["task"]), per_trait, per_trait)]

    tasks = [task.name for task in dataset.tasks]
    counts = count(dataset.task_index, len(tasks))
    weighted = counts * np.array(
        [threshold_weights(t.n_categories, posterior.style_weights).any() for t in dataset.tasks]
    )
    if posterior.model.multitask:
        tasks = [""]
        counts, weighted = counts.sum(axis=1), weighted.sum(axis=1)
    for name, informing in (("gamma", weighted), ("gamma_scale", counts), ("gamma_shift", counts)):
        if getattr(posterior, name) is not None:
            parts.append(rows(name, tasks, counts, informing))
    return pd.concat(parts, ignore_index=True)


def item_table(dataset: Dataset, posterior: Posterior) -> pd.DataFrame:
    """One row a threshold or slope, item by item.

    A threshold is `prior_only` if a category beside it was never used for the item: the data then
    bound it on one side at most. A slope is if the item has no answers.
    """
    items, scores = dataset.items, item_scores(dataset)
    answered = dataset.category >= 0
    used = np.zeros(scores.shape, dtype=bool)
    used[dataset.item_index[answered], dataset.category[answered]] = True
    item = np.repeat(np.arange(len(items)), items["n_categories"] - 1)
    lower = np.arange(len(item)) - items["first_threshold"].to_numpy()[item]
    pairs = zip(scores[item, lower], scores[item, lower + 1], strict=True)
    names = items[["task", "item"]]
    table = names.iloc[item].assign(
        parameter="beta",
        threshold=[f"{below}|{above}" for below, above in pairs],
        **_summary(posterior.beta),
        prior_only=~(used[item, lower] & used[item, lower + 1]),
    )
    if posterior.alpha is not None:
        slopes = names.assign(
            parameter="alpha", threshold="", **_summary(posterior.alpha), prior_only=~used.any(1)
        )
        table = pd.concat([slopes, table]).sort_index(kind="stable")
    return table.reset_index(drop=True)


def _summary(draws: Draws) -> dict[str, Draws]:
    """Mean, SD and 95% equal-tailed interval of each row of [parameter, draw]."""
    parts = []
    for stored in np.array_split(draws, min(len(draws), 1 + draws.size // _BLOCK_VALUES)):
        block = stored.astype(np.float64)
        interval = np.quantile(block, [0.025, 0.975], axis=1)
        parts.append(np.vstack([block.mean(axis=1), block.std(axis=1, ddof=1), interval]))
    return dict(zip(("mean", "sd", "low", "high"), np.hstack(parts), strict=True))
