"""Score the models on answers that were held out of their fits.

A cell is an edge between a person's task and an item. Folds are colours of these edges, and a
bipartite graph can always be coloured evenly at every vertex: cut each vertex into slots of K
edges, fill the slots up with dummy edges, and take K perfect matchings.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.special import logsumexp

from mtirt.config.settings import Sampler
from mtirt.core.arrays import Floats, Indices
from mtirt.core.errors import InputError
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.fit.posterior import Posterior, posterior_of
from mtirt.ratings.model import Model
from mtirt.ratings.paper.statistics import TASK_MEASURES, in_sample_measures
from mtirt.ratings.predict.probabilities import Predictor, chunks

Selection = Indices | NDArray[np.bool_]  # row numbers from 0, or a mask of all rows
COLUMNS = [
    "model",
    "task",
    "n",
    "log_loss",
    "log_loss_se",
    "best",
    "difference",
    "difference_se",
    *TASK_MEASURES,
    "note",
    "converged",
]


def cell_index(dataset: Dataset) -> Indices:
    """Give each row a number that it shares with the person's repeats of the item."""
    return dataset.person_index * len(dataset.items) + dataset.item_index


def assign_folds(dataset: Dataset, n_folds: int, seed: int) -> Indices:
    """Return each row's fold from 1, or 0 where it has no answer.

    Within each person's task, and within each item, the folds differ by at most one cell.
    """
    answered = np.flatnonzero(dataset.category >= 0)
    _, first, cell = np.unique(
        cell_index(dataset)[answered], return_index=True, return_inverse=True
    )
    if not 2 <= n_folds <= len(first):
        raise InputError(
            f"`folds` is {n_folds}, but must be at least 2 and at most the number of person-item "
            f"pairs with an answer, which is {len(first):,}."
        )
    rows, rng = answered[first], np.random.default_rng(seed)
    person_task = dataset.person_index[rows] * len(dataset.tasks) + dataset.task_index[rows]
    slots = [_slots(vertex, n_folds, rng) for vertex in (person_task, dataset.item_index[rows])]
    colour = _colour(slots[0], slots[1], n_folds, rng)
    # Only if no vertex has K edges; an unused colour then suits any edge.
    for unused in np.setdiff1d(np.arange(n_folds), colour):
        colour[rng.choice(np.flatnonzero(colour == np.bincount(colour).argmax()))] = unused
    folds = np.zeros(len(dataset.ratings), dtype=np.int64)
    folds[answered] = colour[cell] + 1
    return folds


def _slots(vertex: Indices, size: int, rng: np.random.Generator) -> Indices:
    """Put each vertex's edges in full slots at random, and those left over in one more."""
    order = np.lexsort((rng.random(len(vertex)), vertex))
    _, counts = np.unique(vertex, return_counts=True)
    slots = np.empty(len(vertex), dtype=np.int64)
    n_slots = shared = room = 0
    for edges in np.split(order, counts.cumsum()[:-1]):
        n_full, n_left = divmod(len(edges), size)
        slots[edges[n_left:]] = n_slots + np.arange(n_full * size) // size
        n_slots += n_full
        # Neighbours share a slot for their left-overs, which evens out the folds' sizes.
        if n_left > room:
            shared, room, n_slots = n_slots, size, n_slots + 1
        slots[edges[:n_left]] = shared
        room -= n_left
    return slots


def _colour(left: Indices, right: Indices, n_colours: int, rng: np.random.Generator) -> Indices:
    """Colour the edges so that no slot has a colour twice."""
    n_edges, n_slots = len(left), int(max(left.max(), right.max())) + 1

    def filled(slots: Indices) -> Indices:
        gaps = np.repeat(np.arange(n_slots), n_colours - np.bincount(slots, minlength=n_slots))
        return rng.permutation(n_slots)[np.concatenate([slots, rng.permutation(gaps)])]

    left, right = filled(left), filled(right)
    colour = np.full(len(left), -1)
    remaining = rng.permutation(len(left))
    for each in rng.permutation(n_colours):
        ends = left[remaining], right[remaining]
        graph = csr_array((np.ones(len(remaining)), ends), shape=(n_slots, n_slots))
        partner = maximum_bipartite_matching(graph, perm_type="column")
        matched = remaining[partner[ends[0]] == ends[1]]
        _, one_a_slot = np.unique(left[matched], return_index=True)
        colour[matched[one_a_slot]] = each
        remaining = remaining[colour[remaining] < 0]
    return colour[:n_edges]


@dataclass(frozen=True, eq=False)
class HeldOut:
    rows: Indices  # the held-out rows that have an answer, in the data's order
    probabilities: Floats  # [row, category], posterior means; 0 beyond the task's scale
    log_loss: Floats  # minus the log of that probability at the answer
    diagnostics: dict[str, Any]


def fit_held_out(
    dataset: Dataset,
    held_out: Selection,
    model: Model,
    sampler: Sampler,
    priors: str = "pooled",
    prior_scales: dict[str, float] | None = None,
    style_weights: str = "centred",
    threads: int = 1,
    label: str = "fit",
) -> HeldOut:
    """The arguments after `held_out` are those of `fit`."""
    from mtirt.ratings.fit.fitting import fit  # slow to import

    training = blank(dataset, held_out)
    result = fit(training, model, sampler, priors, prior_scales, style_weights, threads, label)
    posterior, diagnostics = posterior_of(result.tree), result.diagnostics
    rows = np.flatnonzero(training.category != dataset.category)
    return HeldOut(rows, *predict_rows(dataset, posterior, rows), diagnostics)


def blank(dataset: Dataset, held_out: Selection) -> Dataset:
    """Remove the answers but keep their rows, so that persons and items keep their numbers."""
    hidden = np.zeros(len(dataset.ratings), dtype=bool)
    hidden[held_out] = True
    ratings = dataset.ratings.drop(columns="answer_in_file", errors="ignore")
    return replace(dataset, ratings=ratings.assign(rating=ratings["rating"].mask(hidden, pd.NA)))


def predict_rows(dataset: Dataset, posterior: Posterior, rows: Indices) -> tuple[Floats, Floats]:
    """Return the mean probabilities and the log loss of answered rows, given in rising order."""
    n_draws = posterior.n_draws
    probabilities = np.zeros((len(rows), dataset.items["n_categories"].max()))
    log_loss = np.empty(len(rows))
    for chunk in chunks(dataset, rows, n_draws):
        distribution = Predictor(chunk, posterior).with_style
        places = np.searchsorted(rows, chunk.rows)
        means = distribution.probabilities.mean(axis=2)
        probabilities[places, : len(means)] = means.T
        log_probability = distribution.log_probability(dataset.category[chunk.rows])
        log_loss[places] = np.log(n_draws) - logsumexp(log_probability, axis=1)
    return probabilities, log_loss


def compare(predictions: Mapping[str, pd.DataFrame], tasks: list[str]) -> pd.DataFrame:
    """Return a row for each model over all tasks (`task` is ""), then for each task.

    Every model's table lists the same answers in the same order, with the columns person, task,
    item, rating, predicted, log_loss and converged.
    """
    answers = next(iter(predictions.values()))
    cells = answers.groupby(["person", "task", "item"], sort=False).ngroup().to_numpy()
    losses = pd.DataFrame({m: table["log_loss"].to_numpy() for m, table in predictions.items()})
    converged = {model: bool(table["converged"].all()) for model, table in predictions.items()}
    agreement = {model: _agreement(table, tasks) for model, table in predictions.items()}
    candidates = [model for model in predictions if converged[model]] or list(predictions)
    rows = []
    for task in ("", *tasks):
        own = (answers["task"] == task).to_numpy() if task else np.ones(len(answers), dtype=bool)
        loss = losses[own]
        best = loss[candidates].mean().idxmin()
        for model in predictions:
            difference = loss[model] - loss[best]
            rows.append(
                {
                    "model": model,
                    "task": task,
                    "n": len(loss),
                    "log_loss": loss[model].mean(),
                    "log_loss_se": _standard_error(loss[model], cells[own]),
                    "best": best,
                    "difference": difference.mean(),
                    "difference_se": _standard_error(difference, cells[own]),
                    **agreement[model][task],
                    "converged": converged[model],
                }
            )
    return pd.DataFrame(rows, columns=COLUMNS)


def _standard_error(values: pd.Series, cells: np.ndarray) -> float:
    """Of the mean, with the cell as the unit, since a person's repeats are not independent."""
    sums = (values - values.mean()).groupby(cells).sum().to_numpy()
    n_cells = len(sums)
    if n_cells < 2:
        return math.nan
    return math.sqrt(n_cells / (n_cells - 1) * (sums @ sums)) / len(values)


def _agreement(predictions: pd.DataFrame, tasks: list[str]) -> dict[str, dict[str, Any]]:
    by_task: dict[str, dict[str, Any]] = {}
    sizes = []
    for task in tasks:
        statistics = in_sample_measures(predictions, [task], model="")
        reasons = dict.fromkeys(each.note for each in statistics if math.isnan(each.value))
        by_task[task] = {each.statistic: each.value for each in statistics}
        by_task[task]["note"] = "; ".join(reasons)
        sizes.append(int((predictions["task"] == task).sum()))
    # Pooling the answers would credit a model with the differences between the tasks' scales.
    overall = {
        name: float(np.average([by_task[task][name] for task in tasks], weights=sizes))
        for name in TASK_MEASURES
    }
    note = "undefined in a task" if any(map(math.isnan, overall.values())) else ""
    return {"": {**overall, "note": note}, **by_task}
