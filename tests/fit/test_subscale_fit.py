import numpy as np
import pandas as pd
import pytest
from stan_points import (
    ALL_TERMS,
    awkward_dataset,
    density_and_gradient,
    problem_for,
    unwhitened_data,
)

from mtirt.config.settings import Sampler
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.fit.posterior import open_stored
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict.parameters import person_table
from mtirt.sampling.draws import write_posterior


@pytest.mark.parametrize("priors", ["paper", "pooled"])
@pytest.mark.parametrize("model", [ALL_TERMS, MODELS["GPCM_RSt"]], ids=["multitask", "single"])
def test_subscales_match_the_textbook(model, priors):
    base = awkward_dataset(persons=12)
    subscales = {"a": ["i0", "i3"], "b": ["i2"]}
    tasks = [Task(t.name, t.low, t.high, t.reversed, subscales=subscales) for t in base.tasks]
    problem = problem_for(Dataset(base.ratings, tasks), model, priors)
    assert problem.data["n_traits"] == 10
    data, point = unwhitened_data(problem), problem.start(np.random.default_rng(1))
    ours, oracle = (density_and_gradient(name, data, point) for name in ("ratings", "textbook"))
    assert np.isfinite(oracle[0])
    np.testing.assert_allclose(np.hstack(ours), np.hstack(oracle), rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("model", ["GPCM_RSt", pytest.param("mtGPCM_RSj", marks=pytest.mark.long)])
def test_two_unrelated_subscales_are_recovered_from_a_recoded_file(model, tmp_path):
    """Simulated partial credit answers; the subscales' items alternate in the file."""
    rng = np.random.default_rng(0)
    theta = rng.normal(size=(80, 2))
    items = [f"i{number}" for number in range(14)]
    rows = []
    for person, traits in enumerate(theta):
        for number, item in enumerate(items):
            key = -1 if number < 4 else 1
            odds = np.exp(np.cumsum([0, *(key * traits[number % 2] - np.array([-1, 0, 1]))]))
            answer = rng.choice(4, p=odds / odds.sum())
            rows.append((f"p{person}", "t", item, answer if key == 1 else 3 - answer))
    ratings = pd.DataFrame(rows, columns=["person", "task", "item", "rating"])
    task = Task("t", 0, 3, items[:4], True, {"even": items[::2], "odd": items[1::2]})
    dataset = Dataset(ratings.astype({"rating": "Int64"}), [task], simulated=True)

    result = fit(dataset, MODELS[model], Sampler(chains=2, warmup=200, draws=400))
    write_posterior(result.tree, tmp_path / "fit.nc")
    with open_stored(tmp_path / "fit.nc") as stored:
        persons = person_table(dataset, stored)
    means = [persons.loc[persons["subscale"] == name, "mean"] for name in task.subscales]
    r = np.corrcoef(means, theta.T)[:2, 2:]
    assert r.diagonal().min() > 0.8
    assert max(abs(r[0, 1]), abs(r[1, 0])) < 0.3
    correlation = result.tree["posterior"]["correlation"].sel(pair="t: even ~ t: odd")
    assert correlation.quantile(0.025) < np.corrcoef(theta.T)[0, 1] < correlation.quantile(0.975)
