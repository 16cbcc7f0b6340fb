"""Reweighted draws against real refits, on a study small enough for the priors to show."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from mtirt.config.settings import Sampler
from mtirt.ratings.checks.predictive import thin
from mtirt.ratings.checks.priors import headlines, multiplied_scales, reweighted
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.designs import Design, TaskDesign
from mtirt.ratings.data.simulate import simulate_design
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.model import MODELS

TINY = Design(persons=16, tasks=(TaskDesign("a", 5, 8), TaskDesign("b", 4, 8)))


def numbers_under(factor):
    plain = simulate_design(TINY).dataset
    groups = {person: "xy"[index % 2] for index, person in enumerate(plain.persons)}
    dataset = Dataset(plain.ratings, plain.tasks, True, groups)
    scales = multiplied_scales("pooled", {}, factor)
    sampler = Sampler(chains=2, warmup=300, draws=2000, adapt_delta=0.9)
    thinned = thin(fit(dataset, MODELS["mtGPCM_RSt"], sampler, "pooled", scales).tree, 4000)
    return headlines(dataset, thinned, "auto", None), thinned, scales


@pytest.mark.long
def test_reweighting_agrees_with_refitting():
    with ProcessPoolExecutor(2) as pool:
        original, *refits = pool.map(numbers_under, [1, 0.5, 2])
    table = reweighted(*original).query("prior == 'all'")
    table["refit"] = np.concatenate([numbers.draws.mean(axis=1) for numbers, *_ in refits])
    print(table.drop(columns=["versus", "reference", "prior", "note"]).round(3).to_string())
    shown = table.dropna(subset="changed")
    error = (shown["changed"] - shown["refit"]).abs() / shown["sd"]
    moved = (shown["estimate"] - shown["refit"]).abs() / shown["sd"]
    print(f"In posterior SDs: largest shift {moved.max():.2f}, largest error {error.max():.2f}")
    assert error.max() < 0.25
    assert error.mean() < moved.mean() / 2
