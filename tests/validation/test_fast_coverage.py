"""The fast fit's 95% intervals cover a simulated truth. Flagged fits count too."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from mtirt.config.settings import Sampler
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.fit.posterior import posterior_of
from mtirt.ratings.model import MODELS, STRETCH

PERSONS, ITEMS, CATEGORIES, STUDIES = 200, 10, (5, 4, 7), 12
KEYS = np.resize([1, 1, -1], ITEMS)


def simulate(stretches, seed):
    rng = np.random.default_rng(seed)

    def centred(sd, *shape):
        values = rng.normal(0, sd, shape)
        return values - values.mean(axis=0)

    theta, gamma = centred(0.8, PERSONS, len(CATEGORIES)), centred(0.4, PERSONS, 1, 1)
    scale, shift = (
        np.exp(centred(0.3 * stretches, PERSONS, 1, 1)),
        centred(0.3 * stretches, PERSONS, 1, 1),
    )
    alpha, betas, tables = np.exp(centred(0.25, ITEMS, len(CATEGORIES))).T, [], []
    for task, size in enumerate(CATEGORIES):
        weights = size / 2 - np.arange(1, size)
        beta = rng.normal(0, 0.7, (ITEMS, 1)) + rng.normal(-0.6 * weights, 0.25, (ITEMS, size - 1))
        trait = np.outer(theta[:, task], KEYS * alpha[task])[..., None]
        steps = trait - scale * (beta - shift) + weights * gamma
        chances = softmax(np.cumulative_sum(steps, axis=2, include_initial=True), axis=2)
        answers = pd.DataFrame(1 + rng.multinomial(1, chances).argmax(axis=2)).rename(
            index="p{:03}".format, columns="i{}".format
        )
        long = answers.stack().rename_axis(["person", "item"]).reset_index(name="rating")
        tables.append(long.assign(task=f"t{task}").astype({"rating": "Int64"}))
        betas.append(beta.ravel())
    reverse = [f"i{item}" for item in np.flatnonzero(KEYS < 0)]
    tasks = [Task(f"t{task}", 1, size, reverse) for task, size in enumerate(CATEGORIES)]
    truth = {"theta": theta, "gamma": gamma, "beta": np.concatenate(betas), "alpha": alpha}
    truth |= {"gamma_scale": scale, "gamma_shift": shift} if stretches else {}
    return Dataset(pd.concat(tables, ignore_index=True), tasks, simulated=True), truth


@pytest.mark.long
@pytest.mark.parametrize("name", ["mtGPCM_RSt", "mtGPCM_RStj"])
def test_intervals_cover_the_truth(name):
    rows = []
    for seed in range(STUDIES):
        dataset, truth = simulate(MODELS[name].has(STRETCH), seed)
        fitted = fit(dataset, MODELS[name], Sampler(method="laplace", seed=seed))
        posterior, row = posterior_of(fitted.tree), {"passed": fitted.diagnostics["converged"]}
        for key, true in truth.items():
            draws = getattr(posterior, key).reshape(true.size, -1)
            low, high = np.quantile(draws, [0.025, 0.975], axis=1)
            row[key] = np.mean((low < true.ravel()) & (true.ravel() < high))
        rows.append(row)
    found = pd.DataFrame(rows).mean()
    print(f"\n{name}\n{found.round(3)}")
    assert found.drop("passed").between(0.92, 0.98).all()
