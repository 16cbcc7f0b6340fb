"""False alarms and hits of the person and item flags, after real fits to simulated data."""

from concurrent.futures import ProcessPoolExecutor
from itertools import product

import pandas as pd
import pytest

from checks.planted_faults import DESIGN, ITEMS, PERSONS, plant
from mtirt.config.settings import Sampler
from mtirt.ratings.checks.flags import fit_flags
from mtirt.ratings.checks.predictive import replicate, thin
from mtirt.ratings.data.simulate import simulate_design
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.model import MODELS
from mtirt.ratings.study import N_DRAWS


def flags_after_fit(case):
    model, planted, seed = case
    dataset = simulate_design(DESIGN, seed).dataset
    dataset = plant(dataset, seed) if planted else dataset
    fitted = fit(dataset, MODELS[model], Sampler(chains=2, warmup=200, draws=500, seed=seed))
    posterior = thin(fitted.tree, N_DRAWS).posterior
    persons, items = fit_flags(dataset, posterior, replicate(dataset, posterior, seed), seed)
    persons["kind"] = persons["person"].map(PERSONS if planted else {}).fillna("sound person")
    items["kind"] = items["item"].map(ITEMS if planted else {}).fillna("sound item")
    converged = fitted.diagnostics["converged"]
    return pd.concat([persons, items]).assign(model=model, planted=planted, converged=converged)


@pytest.mark.long
def test_flags_find_planted_faults_and_spare_the_rest():
    cases = product(["mtGPCM_RSt", "mtGPCM_RStj"], [False, True], [1, 2, 3])
    with ProcessPoolExecutor(2) as pool:
        table = pd.concat(pool.map(flags_after_fit, cases))
    print(table.groupby(["planted", "kind", "model"])["flagged"].agg(["sum", "size"]))
    print(f"Share of fits that converged: {table['converged'].mean():.2f}")
    rates = table.groupby(["kind", "planted"])["flagged"].mean()
    assert rates[["sound person", "sound item"]].max() < 0.02
    assert rates[[*PERSONS.values(), "miskeyed"]].min() >= 0.8
    assert rates["random item", True] >= 0.5
