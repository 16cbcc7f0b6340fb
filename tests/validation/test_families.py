"""Sliders, trees, a family for each task and drift, against simulated truths."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest

from fit.answer_families import graded, partial_credit, simulate, slider, tree
from mtirt.config.settings import Sampler
from mtirt.ratings.checks.drift import drift_table
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.designs import DESIGNS
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.fit.mode import find_mode
from mtirt.ratings.fit.posterior import posterior_of, thin
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict.predictions import predict
from mtirt.ratings.scores.versions import corrected_ratings
from mtirt.ratings.settings import PooledPriors
from mtirt.sampling.compile import build_program

pytestmark = pytest.mark.long


def in_parallel(work, seeds):
    build_program("ratings")
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        return list(pool.map(work, seeds))


def fitted(dataset, name, seed):
    result = fit(dataset, MODELS[name], Sampler(warmup=300, draws=500, seed=seed))
    return posterior_of(result.tree), result.diagnostics["converged"]


RECOVERED = {
    "graded": ("mtGRM_RSj", [graded] * 2, {"sd_gamma": 0, "sd_stretch": 0.3}),
    "tree": ("mtIRTree", [tree] * 2, {"sd_gamma": 0.8, "sd_stretch": 0.5}),
    "slider": ("mtGPCM_RSt", [slider] * 2, {}),
    "mixed": ("mtGPCM_RSt", [partial_credit, graded, tree], {}),
}


def coverage(case, seed):
    name, families, style = RECOVERED[case]
    dataset, truth, _ = simulate(seed, families, **style)
    if case == "mixed":
        tasks = [
            replace(task, family=f.__name__)
            for task, f in zip(dataset.tasks, families, strict=True)
        ]
        dataset = replace(dataset, tasks=tasks)
    posterior, converged = fitted(dataset, name, seed)
    found = {"converged": converged}
    for parameter, values in truth.items():
        if (draws := getattr(posterior, parameter)) is not None:
            low, high = np.quantile(draws, [0.025, 0.975], axis=-1).reshape(2, -1)
            found[parameter] = np.mean((low < values.ravel()) & (values.ravel() < high))
    return found


@pytest.mark.parametrize("case", RECOVERED)
def test_each_family_recovers_its_parameters(case):
    means = pd.DataFrame(in_parallel(partial(coverage, case), range(24))).mean()
    print(f"\n{case} (simulated): {means.round(3).to_dict()}")
    assert means.pop("converged") == 1 and means.between(0.92, 0.98).all()


def slider_errors(seed):
    """The slider has five items, so it can say little about style itself."""
    dataset, _, free = simulate(seed, [slider, *[partial_credit] * 2], items=[5, 30, 30])
    own = dataset.task_index == 0
    alone = Dataset(dataset.ratings[own], dataset.tasks[:1], True)
    versions, converged = {"raw": dataset.ratings["rating"].to_numpy(float)}, []
    for name, data in (("alone", alone), ("shared", dataset)):
        posterior, good = fitted(data, "mtGPCM_RSt", seed)
        versions[name], converged = corrected_ratings(data, posterior), [*converged, good]
    errors = {
        name: np.sqrt(np.mean((v[: own.sum()] - free[own]) ** 2)) for name, v in versions.items()
    }
    return errors | {"converged": all(converged)}


def test_style_from_likert_tasks_corrects_a_slider():
    means = pd.DataFrame(in_parallel(slider_errors, range(4))).mean()
    print(f"\nRMSE (simulated): {means.round(2).to_dict()}")
    assert means["converged"] == 1 and means["shared"] < 0.75 * min(means["raw"], means["alone"])


def gain_of_the_tree(family, seed):
    style = {"sd_gamma": 0.8, "sd_stretch": 0.8} if family is tree else {}
    dataset, elpd = simulate(seed, [family] * 2, **style)[0], {}
    for name in ("mtIRTree", "mtGPCM_RSt", "mtGPCM_RStj"):
        posterior, converged = fitted(dataset, name, seed)
        assert converged
        elpd[name] = predict(dataset, thin(posterior, 1000), "auto", 1).pointwise["elpd_loo"]
    gains = [elpd["mtIRTree"] - elpd[name] for name in ("mtGPCM_RSt", "mtGPCM_RStj")]
    return [(round(gain.sum()), round(gain.sem() * len(gain))) for gain in gains]


@pytest.mark.parametrize("family", [tree, partial_credit])
def test_the_tree_wins_only_if_midpoint_and_extreme_styles_are_apart(family):
    found = np.array(in_parallel(partial(gain_of_the_tree, family), range(2)))
    print(f"\n{family.__name__} (simulated): gains in elpd, and SEs: {found.tolist()}")
    assert ((found[..., 0] > 2 * found[..., 1]) == (family is tree)).all()


def drifts(drift, one_order, seed):
    """The paper's numbers of persons, tasks and answers, with a task-specific part of style."""
    design, rng = DESIGNS["paper"], np.random.default_rng(seed)
    sizes = [task.ratings_each for task in design.tasks]

    def with_own_style(level, beta, gamma, scale, uniform):
        own = rng.normal(0, 0.2, (len(level), 1, 1))
        return partial_credit(level, beta, gamma + own, scale, uniform)

    dataset = simulate(
        seed, [with_own_style] * len(sizes), design.persons, sizes, drift=drift, one_order=one_order
    )[0]
    model = MODELS["mtGPCM_RSt"]
    point = find_mode(Layout.of(dataset, model, "centred"), PooledPriors()).as_draw(
        model, "centred"
    )
    table = drift_table(dataset, point, "auto").set_index("kind")
    return {
        "flagged": table["flagged"].any(),
        **table["drift"],
        "share": table["share_of_correction"].max(),
    }


@pytest.mark.parametrize("drift", [(0, 0), (0.5, 0), (0, 0.5)], ids=["none", "common", "own"])
@pytest.mark.parametrize("one_order", [False, True])
def test_drift_is_found_where_there_is_some(drift, one_order):
    """The mode stands in for the posterior's mean, which allows many studies."""
    means = pd.DataFrame(in_parallel(partial(drifts, drift, one_order), range(40))).mean()
    print(
        f"\ndrift {drift}, one order of tasks {one_order} (simulated): {means.round(3).to_dict()}"
    )
    if drift[0] and one_order:  # only the trend within tasks can show, so the power is low
        assert means["common"] == pytest.approx(1, abs=0.3)
    else:
        assert means["flagged"] >= 0.8 if any(drift) else means["flagged"] <= 0.1
