"""The correction removes a difference in style, and leaves real differences and correlations.

It corrects with mtGPCM_RStj, the model with the most freedom to do harm. Each fit has two chains
and the usual retry, and only those that converge count.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from two_groups import TASKS, Truth, simulate

from mtirt.config.settings import Sampler
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.fit.posterior import posterior_of
from mtirt.ratings.model import MODELS
from mtirt.ratings.scores.groups import GroupPairs, contrasts, scale_measures
from mtirt.ratings.scores.means import person_scores, scale_correlations
from mtirt.ratings.scores.versions import (
    Version,
    all_versions,
    corrected_ratings,
    style_free_answers,
)
from mtirt.sampling.compile import build_program

pytestmark = pytest.mark.long

MODEL = MODELS["mtGPCM_RStj"]
SAMPLER = Sampler(chains=2, warmup=300, draws=700)
TESTED_SCALE = TASKS[0]
CORRELATED = Truth(persons=300, theta_sd=0.5, theta_correlation=0.5, gamma_sd=0.5)


def replicate(truth, seed, declared=True):
    dataset, free = simulate(truth, seed)
    seen = dataset if declared else replace(dataset, groups={})
    fitted = fit(seen, MODEL, replace(SAMPLER, seed=seed))
    posterior = posterior_of(fitted.tree)
    sets = style_free_answers(seen, posterior, "auto", 200, seed).sets
    versions = all_versions(dataset, corrected_ratings(seen, posterior), sets)
    versions.append(Version("style_free", free))
    found = contrasts(GroupPairs(dataset, "a"), scale_measures(dataset, versions, MODEL.name))
    scores = {version.name: person_scores(dataset, version) for version in versions}
    return (
        pd.DataFrame(map(asdict, found)),
        scale_correlations(dataset, scores),
        fitted.diagnostics,
    )


def replications(truth, count, declared=True):
    build_program("ratings")
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        results = list(pool.map(partial(replicate, truth, declared=declared), range(1, count + 1)))
    converged = [result for result in results if result[-1]["converged"]]
    contrasts, correlations, fits = zip(*converged, strict=True)
    retried = sum(each["attempts"] > 1 for each in fits)
    print(f"\n{truth}\n{len(fits)} of {count} fits converged, {retried} of them after the retry")
    assert len(fits) >= 0.9 * count
    return pd.concat(contrasts, ignore_index=True), pd.concat(correlations, ignore_index=True)


def coverage_of_zero(truth, count, declared=True):
    contrasts, _ = replications(truth, count, declared)
    contrasts = contrasts[contrasts["version"] != "z"]  # its scale scores are all equal
    assert contrasts["low"].notna().all()
    table = (
        contrasts.eval("covers = low <= 0 <= high")
        .groupby(["scale", "version"])
        .agg(mean=("difference", "mean"), se=("difference", "sem"), covers=("covers", "mean"))
    )
    print(table.round(3))
    return table.loc[TESTED_SCALE]


def test_a_difference_in_gamma_alone_is_removed():
    table = coverage_of_zero(Truth(gamma_gap=0.8), 50)
    assert table.loc["raw", "covers"] < 0.5
    assert table.loc["corrected", "covers"] >= 0.86


def test_a_difference_in_lambda_alone_is_removed():
    table = coverage_of_zero(Truth(log_scale_gap=0.7), 30)
    assert abs(table.loc["raw", "mean"]) > 3 * table.loc["raw", "se"]
    assert table.loc["corrected", "covers"] >= 0.86


def test_a_difference_in_lambda_between_undeclared_groups_does_not_grow():
    table = coverage_of_zero(Truth(log_scale_gap=0.7), 20, declared=False)
    assert table.loc["corrected", "mean"] < table.loc["raw", "mean"] + 2 * table.loc["raw", "se"]


def mean_correlations(persons):
    _, correlations = replications(replace(CORRELATED, persons=persons), 4)
    table = correlations.groupby(["scale", "other_scale"])
    table = table[["style_free", "raw", "corrected", "z_overall"]].mean()
    print(table.round(3))
    return table


def test_a_correlation_between_traits_comes_through():
    table = mean_correlations(CORRELATED.persons)
    np.testing.assert_allclose(table["corrected"], table["style_free"], rtol=0.15)


def test_a_group_difference_on_every_task_comes_through():
    contrasts, _ = replications(replace(CORRELATED, theta_gap=0.5), 4)
    table = contrasts.pivot_table("difference", "scale", "version")
    print(table.round(3))
    np.testing.assert_allclose(table["corrected"], table["style_free"], rtol=0.15)
