from dataclasses import replace

import pandas as pd
import pytest
from planned_studies import do, rating_study

from mtirt.io.tables import read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.dataset import Task
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.model import MODELS, style_free_rival
from mtirt.ratings.study import StoredFit, compare_refits
from predict.predict_cases import random_posterior, small_dataset, write_fit


def with_ratings(dataset, change):
    rating = pd.Series(change(dataset.ratings), dataset.ratings.index, dtype="Int64")
    return replace(dataset, ratings=dataset.ratings.assign(rating=rating))


def inputs(folder, dataset, models, converged):
    for name in models:
        write_fit(dataset, random_posterior(dataset, MODELS[name], n_draws=120), folder, converged)
    choice = folder / "recommendation.json"
    Recommendation(None, models[0], "not tested", False, "", converged, True).write(choice)
    return rating_study(*models), folder


ODD = small_dataset()
STUDIES = {
    "odd names": (ODD, ["mtGPCM_RStj", "GPCM"]),
    "two categories": (small_dataset([Task("$x", 0, 1)], n_persons=3), ["PCM"]),
    "constant": (with_ratings(small_dataset(n_items=12), lambda table: 1), ["GPCM_RSj"]),
    "no answers from a person or in a task": (
        with_ratings(ODD, lambda t: t["rating"].mask((t["person"] == "001") | (t["task"] == "NA"))),
        ["GPCM_RSt"],
    ),
    "one rater an item": (
        replace(ODD, ratings=ODD.ratings.assign(item=lambda t: t["item"] + t["person"])),
        ["mtPCM_RSt"],
    ),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("study", STUDIES)
def test_odd_studies_give_flagged_tables(study, tmp_path):
    dataset, models = STUDIES[study]
    given = inputs(tmp_path, dataset, models, converged=False)
    tables = do(jobs.check_fit(*given)) + do(jobs.check_priors(*given))
    do(jobs.summarise_checks(*given))
    for table in map(read_own_csv, tables):
        assert list(table)[-2:] == ["converged", "simulated"]
        assert table["simulated"].all() and not table["converged"].any()
    assert list(read_own_csv(tables[0])["model"].unique()) == models
    assert list(read_own_csv(tables[2])["person"]) == dataset.persons
    summary = (tmp_path / "checks/summary.md").read_text()
    assert "did not converge" in summary and "simulated" in summary and "nan" not in summary
    if study in ("odd names", "two categories"):
        figures = do(jobs.draw_checks(*given))
        assert all(figure.stat().st_size > 1000 for figure in figures)


def test_a_refit_that_equals_the_fit_shifts_nothing_and_keeps_its_flag(tmp_path):
    draws = write_fit(ODD, random_posterior(ODD, MODELS["mtGPCM_RSt"], n_draws=120), tmp_path)
    refits = {"halved": StoredFit(draws, False), "doubled": StoredFit(draws, True)}
    table = compare_refits(ODD, "mtGPCM_RSt", StoredFit(draws, True), refits, "auto", None)
    assert set(table["shift"]) == {0}
    assert list(table["converged"]) == list(table["factor"] == 2)


def test_the_rival_differs_in_style_alone():
    assert style_free_rival("mtGPCM_RSt", ["PCM", "GPCM", "mtGPCM_RSt"]) == "GPCM"
    assert style_free_rival("mtGPCM_RSt", ["PCM", "mtGPCM_RSt"]) == "PCM"
    assert style_free_rival("GPCM", ["PCM", "GPCM"]) is None


def test_the_summary_names_what_the_tables_flag(tmp_path):
    given = inputs(tmp_path, ODD, ["PCM"], converged=True)
    tables = [*do(jobs.check_fit(*given)), tmp_path / "checks/prior_sensitivity.csv"]
    persons = read_own_csv(tables[2])
    persons.assign(flagged=persons["person"] == "002", flags="noisy").to_csv(tables[2], index=False)
    tables[-1].write_text(
        "quantity,of,versus,group,prior,factor,changed,shift,sensitive\n"
        "sd_theta,NA,,,all,2,1.2,0.2,True\nsd_gamma,,,,all,2,0.5,0.01,False\n"
        "sd_theta,NA,,,all,0.5,,,\nsd_gamma,,,,all,0.5,,,\n"
    )
    do(jobs.summarise_checks(*given))
    summary = (tmp_path / "checks/summary.md").read_text()
    for phrase in ("1 of 4 flagged (1 `noisy`): 002.", "1 of 2 headline", ": sd_theta / NA."):
        assert phrase in summary
    assert "For 1 of 2 changes" in summary
