"""The verdict and the correction, on simulated ratings whose style-free answers are known."""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest
from planned_studies import do, rating_study, write_data

from decide.decide_cases import known_study, three_tasks
from mtirt.config.settings import Sampler
from mtirt.io.tables import read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.simulate import simulate_design
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.decide.transfer import transfer_test
from mtirt.ratings.scores.versions import z_scores
from mtirt.sampling.compile import build_program

pytestmark = pytest.mark.long

MODELS = ("mtGPCM_RSt", "mtGPCM_RStj")
SAMPLER = Sampler(warmup=300, draws=400)
STYLE_SDS = {"shared": (0.5, 0), "none": (0, 0), "independent": (0, 0.5)}


def workers():
    return ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn"))


def fit_and_predict(folder, model):
    study = rating_study(model, name=folder.name, sampler=SAMPLER)
    do(jobs.fit(study, folder, model))
    do(jobs.predict(study, folder, model))


def recommendation(folder, models):
    outputs = do(jobs.decide(rating_study(*models, name=folder.name), folder))
    print(f"\n{folder.name}", read_own_csv(outputs[0]).head(len(models)).to_string(), sep="\n")
    print(read_own_csv(outputs[1]).to_string())
    print(read_own_csv(outputs[3]).to_string())
    return Recommendation.read(outputs[-1])


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    build_program("ratings")
    made = {}
    for name, sds in STYLE_SDS.items():
        folder, simulation = tmp_path_factory.mktemp(name), simulate_design(three_tasks(*sds))
        write_data(simulation.dataset, folder)
        made[name] = folder, simulation
    with workers() as pool:
        fits = [(folder, model) for model in reversed(MODELS) for folder, _ in made.values()]
        list(pool.map(fit_and_predict, *zip(*fits, strict=True)))
    return {name: (*each, recommendation(each[0], MODELS)) for name, each in made.items()}


def corrected(folder, model):
    return read_own_csv(folder / model / "ratings.csv")["corrected"].to_numpy()


def test_a_shared_style_is_found_and_its_correction_beats_raw_answers_and_z_scores(studies):
    folder, simulation, decision = studies["shared"]
    assert decision.verdict == "shared"
    truth, dataset = simulation.true_ratings["style_free"].to_numpy(float), simulation.dataset
    estimates = {
        "raw": dataset.ratings["rating"].to_numpy(float),
        "z within tasks": z_scores(dataset).rating,
        "z over all tasks": z_scores(dataset, per_task=False).rating,
        **{model: corrected(folder, model) for model in MODELS},
    }
    rmse = {name: np.sqrt(np.mean((values - truth) ** 2)) for name, values in estimates.items()}
    print(f"\nRMSE; {decision.model} is recommended", pd.Series(rmse).round(3), sep="\n")
    assert rmse[decision.model] <= 0.7 * rmse["raw"]
    assert rmse[decision.model] < min(rmse["z within tasks"], rmse["z over all tasks"])


def test_without_style_the_verdict_says_so_and_a_forced_correction_moves_little(studies):
    folder, simulation, decision = studies["none"]
    raw = simulation.dataset.ratings["rating"].to_numpy(float)
    moves = pd.Series({model: np.abs(corrected(folder, model) - raw).mean() for model in MODELS})
    print("\nMean absolute move of a forced correction", moves.round(4), sep="\n")
    assert (decision.verdict, decision.model) == ("too small to matter", None)
    assert moves.max() < 0.05


def test_independent_styles_are_task_specific(studies):
    decision = studies["independent"][-1]
    assert (decision.verdict, decision.model) == ("task-specific", None)


def verdict_with_true_items(design, seed):
    return transfer_test(*known_study(design, seed), "auto").table["verdict"].iloc[0]


@pytest.mark.parametrize(
    ("design", "right", "least_right"),
    [
        (three_tasks(0.5, 0), "shared", 38),
        (three_tasks(0, 0), "too small to matter", 38),
        (three_tasks(0, 0.5), "task-specific", 38),
        (three_tasks(0.5, 0.2, 12), "shared", 20),
        (three_tasks(0, 0.5, 12), "task-specific", 20),
        (three_tasks(0.5, 0.2, 40, (150, 5, 5), 5), "shared", 20),
    ],
    ids=["shared", "none", "independent", "few shared", "few independent", "short side tasks"],
)
def test_the_verdict_is_seldom_wrong_over_many_seeds(design, right, least_right, request):
    with workers() as pool:
        counts = Counter(pool.map(verdict_with_true_items, [design] * 40, range(100, 140)))
    print(f"\n{request.node.callspec.id}: {dict(counts)}")
    assert counts[right] >= least_right
    assert counts[right] + counts["not tested"] >= 38
