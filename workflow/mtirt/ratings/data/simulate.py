"""Simulate ratings from a GPCM with Tutz's response style, keeping the truth behind them.

The probabilities are computed here from the textbook formula, so that a simulation is an
independent check of the fit and of the predictions.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri, softmax

from mtirt.core.arrays import Floats, Indices
from mtirt.core.errors import InputError
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.data.designs import DESIGNS, Design, TaskDesign


@dataclass(frozen=True, eq=False)
class Simulation:
    """A simulated data set and its truth.

    true_persons: person, parameter, task, value. `gamma` with task "" is the shared style; with a
        task, it is the shared plus the task-specific part.
    true_items: task, item, parameter, threshold, value. A `beta` has a threshold such as "1|2".
    true_ratings: the data set's rows plus `style_free`, the answer that the same uniform draw
        gives when gamma is 0.
    """

    dataset: Dataset
    true_persons: pd.DataFrame
    true_items: pd.DataFrame
    true_ratings: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Items:
    names: NDArray[np.str_]
    key: Indices
    alpha: Floats
    beta: Floats  # item by threshold


def simulate(design: str, seed: int = 1, persons: int | None = None) -> Simulation:
    """Simulate a named design, with its own number of persons unless one is given."""
    if design not in DESIGNS:
        raise InputError(f"simulate: there is no design {design!r}; use {' or '.join(DESIGNS)}.")
    chosen = DESIGNS[design]
    return simulate_design(chosen if persons is None else replace(chosen, persons=persons), seed)


def simulate_design(design: Design, seed: int = 1) -> Simulation:
    if design.persons < 2:
        raise InputError(f"simulate: persons is {design.persons}; use at least 2.")
    rng = np.random.default_rng(seed)
    persons = _numbered("p", design.persons)
    shared = _normal_scores(rng, design.persons, design.shared_style_sd)
    true_persons = [_person_rows(persons, "gamma", "", shared)]
    tasks, true_items, ratings = [], [], []
    for task in design.tasks:
        gamma = shared + _normal_scores(rng, design.persons, design.task_style_sd)
        theta = _normal_scores(rng, design.persons, task.theta_sd)
        items = _draw_items(rng, task)
        tasks.append(Task(task.name, 1, task.n_categories, items.names[items.key < 0].tolist()))
        true_persons.append(_person_rows(persons, "gamma", task.name, gamma))
        true_persons.append(_person_rows(persons, "theta", task.name, theta))
        true_items.append(_item_rows(task, items))
        ratings.append(_draw_ratings(rng, task, items, persons, theta, gamma))
    true_ratings = pd.concat(ratings, ignore_index=True)
    return Simulation(
        Dataset(true_ratings.drop(columns="style_free"), tasks, simulated=True),
        pd.concat(true_persons, ignore_index=True),
        pd.concat(true_items, ignore_index=True),
        true_ratings,
    )


def _normal_scores(rng: np.random.Generator, count: int, sd: float) -> Floats:
    """Return evenly spaced normal quantiles in random order, with mean 0 and exactly this SD.

    Independent draws would make a small study's descriptive figures a matter of the seed.
    """
    scores = rng.permutation(ndtri((np.arange(count) + 0.5) / count))
    return sd * scores / scores.std() if count > 1 else scores


def _uncorrelated_scores(rng: np.random.Generator, count: int, columns: int) -> Floats:
    """Return columns of unit normal scores, rid of chance correlation if there are rows enough."""
    scores = np.column_stack([_normal_scores(rng, count, 1.0) for _ in range(columns)])
    if count <= 2 * columns:
        return scores
    basis, triangle = np.linalg.qr(scores)
    return basis * np.copysign(np.sqrt(count), np.diag(triangle))


def _numbered(prefix: str, count: int) -> NDArray[np.str_]:
    return np.array([f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)])


def _draw_items(rng: np.random.Generator, task: TaskDesign) -> _Items:
    steps = np.arange(1, task.n_categories)
    common = 0.5 * (steps - task.n_categories / 2) if task.thresholds is None else task.thresholds
    scores = _uncorrelated_scores(rng, task.items, 1 + len(steps))
    beta = task.location_sd * scores[:, :1] + common + task.threshold_sd * scores[:, 1:]
    alpha = np.exp(_normal_scores(rng, task.items, task.log_alpha_sd))
    key = np.ones(task.items, dtype=np.int64)
    key[rng.choice(task.items, task.reversed_items, replace=False)] = -1
    return _Items(_numbered(f"{task.name}_", task.items), key, alpha, beta)


def _draw_ratings(
    rng: np.random.Generator,
    task: TaskDesign,
    items: _Items,
    persons: NDArray[np.str_],
    theta: Floats,
    gamma: Floats,
) -> pd.DataFrame:
    person = np.repeat(np.arange(len(persons)), task.ratings_each)
    item = np.concatenate([_items_of_a_person(rng, task) for _ in persons])
    weights = task.n_categories / 2 - np.arange(1, task.n_categories)
    content = (items.key[item] * items.alpha[item] * theta[person])[:, None] - items.beta[item]
    uniform = rng.random(len(item))
    return pd.DataFrame(
        {
            "person": persons[person],
            "task": task.name,
            "item": items.names[item],
            "rating": _answer(content + np.outer(gamma[person], weights), uniform),
            "style_free": _answer(content, uniform),
        }
    ).astype({"rating": "Int64", "style_free": "Int64"})


def _items_of_a_person(rng: np.random.Generator, task: TaskDesign) -> Indices:
    if task.items_each is None:
        rated = np.arange(task.items)
    else:
        rated = rng.choice(task.items, task.items_each, replace=False)
    return np.append(rated, rng.choice(rated, task.repeats, replace=False))


def _answer(log_odds: Floats, uniform: Floats) -> Indices:
    """Return the answer 1..K at each uniform's quantile, given each row's log P(s)/P(s-1)."""
    probabilities = softmax(np.pad(log_odds.cumsum(axis=1), ((0, 0), (1, 0))), axis=1)
    return 1 + (uniform[:, None] >= probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)


def _person_rows(
    persons: NDArray[np.str_], parameter: str, task: str, values: Floats
) -> pd.DataFrame:
    return pd.DataFrame({"person": persons, "parameter": parameter, "task": task, "value": values})


def _item_rows(task: TaskDesign, items: _Items) -> pd.DataFrame:
    rows = []
    for name, alpha, betas in zip(items.names.tolist(), items.alpha, items.beta, strict=True):
        rows.append((task.name, name, "alpha", "", alpha))
        rows += [(task.name, name, "beta", f"{s}|{s + 1}", b) for s, b in enumerate(betas, 1)]
    return pd.DataFrame(rows, columns=["task", "item", "parameter", "threshold", "value"])
