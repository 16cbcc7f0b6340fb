"""Models recover a simulated truth, and their correction removes the style that they describe."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from mtirt.config.settings import Sampler
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.fit.posterior import posterior_of
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict.predictions import predict

PERSONS, ITEMS, CATEGORIES = 200, 12, (5, 4)
KEYS = np.tile([1, 1, -1], ITEMS // 3)


def partial_credit(predictor):
    return softmax(np.append(0, np.cumsum(predictor))).cumsum()[:-1]


def graded(predictor):
    return 1 - expit(predictor)


# P(answer <= each category), and the SD of log gamma_scale.
CASES = {"mtGPCM_RSa": (partial_credit, 0.0), "mtGRM_RSj": (graded, 0.4)}


def simulate(name, seed=1):
    """Return the data, the truth, and the answers of the same uniform draws without style."""
    (cumulative, scale_sd), rng = CASES[name], np.random.default_rng(seed)

    def centred(sd, *shape):
        values = rng.normal(0, sd, shape)
        return values - values.mean(axis=0)

    theta, shift = centred(1.0, PERSONS, len(CATEGORIES)), centred(0.6, PERSONS)
    scale = np.exp(centred(scale_sd, PERSONS))
    # A graded item's log slope has an error of 0.16 even if all else is known, so a narrow or a
    # random spread of slopes would leave their correlation with the truth to chance.
    alpha = np.exp([rng.permutation(np.linspace(-0.55, 0.55, ITEMS)) for _ in CATEGORIES])
    rows, betas = [], []
    for task, size in enumerate(CATEGORIES):
        for item, key in enumerate(KEYS):
            beta = 1.2 * (np.arange(1, size) - size / 2) + rng.normal(0, 0.2, size - 1)
            betas.append(beta := np.sort(beta) + rng.normal(0, 0.7))
            for person in range(PERSONS):
                trait, uniform = key * alpha[task, item] * theta[person, task], rng.random()
                both = trait - scale[person] * (beta - shift[person]), trait - beta
                answers = [1 + (cumulative(each) < uniform).sum() for each in both]
                rows.append((f"p{person:03}", f"t{task}", f"i{item:02}", *answers))
    table = pd.DataFrame(rows, columns=["person", "task", "item", "rating", "free"])
    ratings = table.drop(columns="free").astype({"rating": "Int64"})
    ratings["rating"] = ratings["rating"].mask(rng.random(len(ratings)) < 0.05)
    reverse = [f"i{item:02}" for item in np.flatnonzero(KEYS < 0)]
    tasks = [Task(f"t{task}", 1, size, reverse) for task, size in enumerate(CATEGORIES)]
    truth = {"beta": np.concatenate(betas), "alpha": alpha, "theta": theta, "gamma_shift": shift}
    truth |= {"gamma_scale": scale} if scale_sd else {}
    return Dataset(ratings, tasks, simulated=True), truth, table["free"]


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_the_truth_is_recovered_and_the_style_removed(name):
    dataset, truth, free = simulate(name)
    fitted = fit(dataset, MODELS[name], Sampler(chains=2, warmup=300, draws=700), threads=2)
    print(f"\n{name}: {fitted.diagnostics}")
    posterior, found = posterior_of(fitted.tree), {}
    for key, true in truth.items():
        draws, true = getattr(posterior, key).reshape(true.size, -1), true.ravel()
        low, high = np.quantile(draws, [0.025, 0.975], axis=1)
        r = np.corrcoef(draws.mean(axis=1), true)[0, 1]
        found[key] = {"n": true.size, "r": r, "coverage": np.mean((low < true) & (true < high))}
    found = pd.DataFrame(found).T

    table = predict(dataset, posterior, "auto", 1).ratings.assign(free=free).dropna(subset="rating")
    errors = table[["rating", "corrected"]].astype(float).sub(table["free"], axis=0)
    rmse = (errors**2).mean() ** 0.5
    # How many points a person's answers lie above their style-free ones, for each unit of shift.
    by_person = errors.groupby(table["person"]).mean()
    left = by_person.apply(lambda error: np.polyfit(truth["gamma_shift"], error, 1)[0])
    print(found.round(3), pd.DataFrame({"rmse": rmse, "by shift": left}).round(3), sep="\n")

    assert fitted.diagnostics["converged"]
    assert (found["r"] > 0.7).all()
    assert (found["coverage"] > 0.95 - 3 * np.sqrt(0.95 * 0.05 / found["n"])).all()
    assert rmse["corrected"] < rmse["rating"]
    assert abs(left["corrected"]) < left["rating"] / 2
