"""The pooled prior and the likelihood on a small complete design, as the manual states them.

Nothing here is shared with the Stan program, since a shared mistake would pass the calibration.
"""

import numpy as np
import pandas as pd
from scipy.special import log_softmax, ndtr, ndtri

from mtirt.core.arrays import Floats, Indices
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.families import Family
from mtirt.ratings.model import MIDPOINT, SHIFT, STRETCH, Model
from mtirt.ratings.settings import PooledPriors

# Named and shaped as in the Stan program. Draws add leading axes.
Parameters = dict[str, Floats]
PERSONS = 14
ITEMS = 4  # in each task
CATEGORIES = (4, 5)
_KEYS = np.array([[1, 1, 1, -1], [1, 1, 1, 1]])  # task, item
_TASKS = len(CATEGORIES)


def draw_correlations(rng: np.random.Generator, size: int, shape: float) -> Floats:
    """Draw from LKJ(shape), the law of a Wishart matrix's correlations at these degrees of freedom.

    The shape must be a multiple of 0.5.
    """
    degrees = size - 1 + 2 * shape
    if degrees != int(degrees):
        raise ValueError(f"the LKJ shape is {shape}; give a multiple of 0.5.")
    rows = rng.standard_normal((size, int(degrees)))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows @ rows.T


def _centred(rng: np.random.Generator, count: int, columns: int) -> Floats:
    """Centring independent normals leaves count - 1 independent contrasts of the same SD."""
    values = rng.standard_normal((count, columns))
    return values - values.mean(axis=0)


def _half_normal(
    rng: np.random.Generator, scale: float, count: int, limit: float = np.inf
) -> Floats:
    return scale * ndtri(rng.uniform(0.5, ndtr(limit / scale), count))


def draw_parameters(rng: np.random.Generator, model: Model, priors: PooledPriors) -> Parameters:
    return _draw_items(rng, model, priors) | _draw_persons(rng, model, priors)


def _draw_items(rng: np.random.Generator, model: Model, priors: PooledPriors) -> Parameters:
    location = _half_normal(rng, priors.item_location, _TASKS)
    threshold = _half_normal(rng, priors.item_threshold, _TASKS)
    taus = [rng.normal(0, priors.task_threshold, k - 1) for k in CATEGORIES]
    betas = [
        rng.normal(0, location[task], (ITEMS, 1))
        + rng.normal(tau, threshold[task], (ITEMS, len(tau)))
        for task, tau in enumerate(taus)
    ]
    drawn = {
        "beta": np.concatenate([model.family.thresholds(b.T).T for b in betas], axis=None),
        "tau": np.concatenate(taus),
        "sd_item_location": location,
        "sd_item_threshold": threshold,
    }
    if model.slopes:
        sd = drawn["sd_log_alpha"] = _half_normal(rng, priors.alpha, _TASKS, priors.alpha_limit)
        drawn["alpha"] = np.exp(sd * _centred(rng, ITEMS, _TASKS)).T.ravel()
    return drawn


def _draw_persons(rng: np.random.Generator, model: Model, priors: PooledPriors) -> Parameters:
    styles = 1 if model.multitask else _TASKS
    traits = _TASKS // styles
    size = traits + model.has(MIDPOINT)
    matrices = [draw_correlations(rng, size, priors.lkj) for _ in range(styles)]
    scores = [_centred(rng, PERSONS, size) @ np.linalg.cholesky(each).T for each in matrices]
    drawn = {"sd_theta": _half_normal(rng, priors.theta, _TASKS)}
    drawn["theta"] = drawn["sd_theta"] * np.hstack([each[:, :traits] for each in scores])
    if size > 1:
        below = np.tril_indices(size, -1)
        drawn["correlation"] = np.concatenate([each[below] for each in matrices])
    if model.has(MIDPOINT):
        sd = drawn["sd_gamma"] = _half_normal(rng, priors.gamma, styles)
        drawn["gamma"] = sd * np.hstack([each[:, traits:] for each in scores])
    if model.has(STRETCH):
        sd = drawn["sd_log_gamma_scale"] = _half_normal(
            rng, priors.gamma_scale, styles, priors.gamma_scale_limit
        )
        drawn["gamma_scale"] = np.exp(sd * _centred(rng, PERSONS, styles))
    if model.has(SHIFT):
        sd = drawn["sd_gamma_shift"] = _half_normal(rng, priors.gamma_shift, styles)
        if not model.multitask:  # the second task is keyed one way
            sd[1] = drawn["sd_theta"][1]
        drawn["gamma_shift"] = sd * _centred(rng, PERSONS, styles)
    return drawn


def _log_probabilities(family: Family, values: Parameters, task: int) -> Floats:
    """Return [..., person, item, category]."""

    def of_person(name: str, absent: float = 0.0) -> Floats | float:
        if name not in values:
            return absent
        return values[name][..., min(task, values[name].shape[-1] - 1), None, None]

    steps = np.arange(1, CATEGORIES[task])
    first = ITEMS * sum(k - 1 for k in CATEGORIES[:task])
    beta = values["beta"][..., first : first + ITEMS * len(steps)]
    beta = beta.reshape(*beta.shape[:-1], 1, ITEMS, len(steps))
    alpha = values.get("alpha", np.ones(_KEYS.size))
    slope = (_KEYS[task] * alpha[..., task * ITEMS : (task + 1) * ITEMS])[..., None, :, None]
    scale, cells = of_person("gamma_scale", 1.0), np.ones((PERSONS, ITEMS, 1))
    level = slope * of_person("theta") + scale * of_person("gamma_shift")
    # The family wants thresholds first.
    parts = np.broadcast_arrays(level * cells, scale, of_person("gamma"))
    level, scale, gamma = (part[..., 0] for part in parts)
    weights = family.weights(CATEGORIES[task], "centred")
    predictor = family.predictor(level, np.moveaxis(beta, -1, 0), scale, gamma, weights)
    return log_softmax(np.moveaxis(family.logits(predictor), 0, -1), axis=-1)


def draw_answers(rng: np.random.Generator, family: Family, truth: Parameters) -> Indices:
    """Return [task, person, item], counted from 0."""
    tasks = [np.exp(_log_probabilities(family, truth, task)) for task in range(_TASKS)]
    return np.stack([rng.multinomial(1, each).argmax(axis=-1) for each in tasks])


def log_likelihood(family: Family, values: Parameters, answers: Indices) -> Floats:
    person, item = np.indices((PERSONS, ITEMS))
    each = [
        _log_probabilities(family, values, k)[..., person, item, answers[k]] for k in range(_TASKS)
    ]
    return np.sum(each, axis=(0, -2, -1))


def as_dataset(answers: Indices) -> Dataset:
    task, person, item = np.indices(answers.shape).reshape(3, -1)
    ratings = pd.DataFrame({"person": person, "task": task, "item": item}).astype(str)
    tasks = [
        Task(str(index), 0, k - 1, [str(item) for item in np.flatnonzero(_KEYS[index] < 0)])
        for index, k in enumerate(CATEGORIES)
    ]
    return Dataset(ratings.assign(rating=pd.array(answers.ravel(), "Int64")), tasks, simulated=True)
