"""Textbook simulators of the graded, tree and slider families, written apart from the library's."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from mtirt.ratings.data.dataset import Dataset, Task

KNOTS = [0.5, 16.5, 33.5, 49.5, 50.5, 66.5, 83.5, 99.5]
SLIDER_THRESHOLDS = np.array([-3, -1.7, -0.8, -0.2, 0.2, 0.8, 1.7, 3])


def partial_credit(level, beta, gamma, scale, uniform):
    """Arguments are [person, item, 1], or [item, threshold] for beta. Answers count from 1."""
    weights = (beta.shape[-1] + 1) / 2 - np.arange(1, beta.shape[-1] + 1)
    steps = level - scale * beta + weights * gamma
    chances = softmax(np.cumulative_sum(steps, axis=-1, include_initial=True), axis=-1)
    return 1 + (chances.cumsum(axis=-1)[..., :-1] < uniform).sum(axis=-1)


def _thresholds(beta, gamma, scale, reach):
    middle = np.median(beta, axis=-1, keepdims=True)
    return scale * (middle + np.exp(reach * gamma) * (beta - middle))


def graded(level, beta, gamma, scale, uniform):
    thresholds = _thresholds(beta, gamma, scale, ((beta.shape[-1] + 1) ** 2 - 4) / 45)
    return 1 + (level + np.log(uniform / (1 - uniform)) > thresholds).sum(axis=-1)


def slider(level, beta, gamma, scale, uniform):
    latent = (level + np.log(uniform / (1 - uniform)))[..., 0]
    answer = np.vectorize(lambda x, at: np.interp(x, at, KNOTS, 0, 100), signature="(),(k)->()")
    return answer(latent, _thresholds(beta, gamma, scale, 1)).round()


def tree(level, beta, gamma, scale, uniform):
    """Five categories."""
    rng = np.random.default_rng(int(1e9 * uniform.flat[0]))
    low, below, above, high = beta.T[..., None]
    middle, up, far = rng.random((3, *level.shape))
    is_up = up < expit(level - (below + above) / 2)
    is_far = far < expit(np.where(is_up, -high, low) - np.log(scale))
    answer = 3 + np.where(is_up, 1, -1) * (1 + is_far)
    return np.where(middle < expit(above - below + gamma), 3, answer)[..., 0]


def simulate(
    seed,
    families,
    persons=120,
    items=12,
    sd_gamma=0.5,
    sd_stretch=0.0,
    drift=(0, 0),
    one_order=False,
):
    """One task for each family. Return the data, the true parameters and the style-free answers.

    `drift` has the mean and SD of the change in gamma over the study. Each person takes the tasks,
    unless they have `one_order`, and the items of each in an order of their own.
    """
    rng = np.random.default_rng(seed)

    def centred(sd, size):
        return sd * (values := rng.normal(size=size)) - sd * values.mean()

    gamma, scale = centred(sd_gamma, persons), np.exp(centred(sd_stretch, persons))
    truth = {"gamma": gamma, "gamma_scale": scale, "theta": [], "alpha": [], "beta": []}
    slopes, parts, tasks = rng.normal(*drift, persons), [], []
    sizes = np.resize(items, len(families))
    turn = np.tile(np.arange(len(families)), (persons, 1))
    turn = turn if one_order else rng.permuted(turn, axis=1)
    for index, family in enumerate(families):
        own_items = sizes[index]
        common = SLIDER_THRESHOLDS if family is slider else np.array([-1.6, -0.6, 0.6, 1.6])
        common = np.array([-0.7, 0.4, -0.4, 0.7]) if family is tree else common
        beta = (
            common
            + rng.normal(0, 0.6, (own_items, 1))
            + rng.normal(0, 0.07, (own_items, len(common)))
        )
        theta, alpha = centred(0.8, persons), np.exp(centred(0.2, own_items))
        key = np.resize([1, 1, -1], own_items)
        level = np.outer(theta, key * alpha)[..., None]
        place = rng.permuted(np.tile(np.arange(own_items), (persons, 1)), axis=1)
        place += ((turn < turn[:, [index]]) @ sizes)[:, None]
        time = (place + 0.5) / sizes.sum() - 0.5
        style, uniform = (
            (gamma[:, None] + slopes[:, None] * time)[..., None],
            rng.random(level.shape),
        )
        names = [f"i{n}" for n in range(own_items)]
        cells = pd.MultiIndex.from_product(
            [[f"p{j}" for j in range(persons)], names], names=["person", "item"]
        )
        parts.append(
            cells.to_frame(index=False).assign(
                task=f"t{index}",
                rating=family(level, beta, style, scale[:, None, None], uniform).ravel(),
                trial=place.ravel(),
                style_free=family(level, beta, 0 * style, 1, uniform).ravel(),
            )
        )
        ends = (0, 100) if family is slider else (1, 5)
        tasks.append(Task(f"t{index}", *ends, names[2::3], slider=family is slider))
        for name, values in (("theta", theta), ("alpha", alpha), ("beta", beta.ravel())):
            truth[name].append(values)
    table = pd.concat(parts, ignore_index=True).astype({"rating": "Int64", "trial": "Int64"})
    style_free = table.pop("style_free").to_numpy()
    truth |= {name: np.concatenate(truth[name]) for name in ("alpha", "beta")}
    truth["theta"] = np.transpose(truth["theta"])
    return (
        Dataset(table[["person", "task", "item", "rating", "trial"]], tasks, True),
        truth,
        style_free,
    )
