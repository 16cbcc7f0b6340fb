import json
from dataclasses import asdict, replace

import pandas as pd
import pytest
import xarray as xr

from mtirt.io.tables import read_own_csv
from mtirt.ratings.data.dataset import Task
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.exhibits import draw_checks, summarise_checks
from mtirt.ratings.model import MODELS, style_free_rival
from mtirt.ratings.settings import PaperPriors
from mtirt.ratings.study import check_fit, check_priors, compare_refits
from mtirt.sampling.draws import write_posterior
from predict.predict_cases import random_posterior, small_dataset, write_inputs


def with_ratings(dataset, change):
    rating = pd.Series(change(dataset.ratings), dataset.ratings.index, dtype="Int64")
    return replace(dataset, ratings=dataset.ratings.assign(rating=rating))


def inputs(folder, dataset, models, converged):
    posteriors, diagnostics = {}, {}
    for name in models:
        (folder / name).mkdir()
        posterior = random_posterior(dataset, MODELS[name], n_draws=120)
        *data, posteriors[name], diagnostics[name] = write_inputs(
            dataset, posterior, folder / name, converged
        )
        tree = xr.load_datatree(posteriors[name], engine="h5netcdf")
        tree.attrs["prior_scales"] = json.dumps(asdict(PaperPriors()))
        write_posterior(tree, posteriors[name])
    choice = folder / "recommendation.json"
    Recommendation(None, models[0], "not tested", False, "", converged, True).write(choice)
    return *data, choice, posteriors, diagnostics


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
    tables = [tmp_path / f"{number}.csv" for number in range(5)]
    check_fit(*given, 1, *tables[:4])
    check_priors(*given, "auto", None, tables[4])
    summarise_checks(*tables, tmp_path / "summary.md")
    for table in map(read_own_csv, tables):
        assert list(table)[-2:] == ["converged", "simulated"]
        assert table["simulated"].all() and not table["converged"].any()
    assert list(read_own_csv(tables[0])["model"].unique()) == models
    assert list(read_own_csv(tables[2])["person"]) == dataset.persons
    summary = (tmp_path / "summary.md").read_text()
    assert "did not converge" in summary and "simulated" in summary and "nan" not in summary
    if study in ("odd names", "two categories"):
        figures = [tmp_path / name for name in ("a.pdf", "a.png", "b.pdf", "b.png")]
        draw_checks(*tables[:2], *figures)
        assert all(figure.stat().st_size > 1000 for figure in figures)


def test_a_refit_that_equals_the_fit_shifts_nothing_and_keeps_its_flag(tmp_path):
    given = inputs(tmp_path, ODD, ["mtGPCM_RSt"], converged=True)
    (tmp_path / "failed.json").write_text('{"converged": false}')
    refits = dict.fromkeys(["halved", "doubled"], given[3]["mtGPCM_RSt"])
    diagnostics = {"halved": tmp_path / "failed.json", "doubled": given[4]["mtGPCM_RSt"]}
    compare_refits(*given, refits, diagnostics, "auto", None, tmp_path / "out.csv")
    table = read_own_csv(tmp_path / "out.csv")
    assert set(table["shift"]) == {0}
    assert list(table["converged"]) == list(table["factor"] == 2)


def test_the_rival_differs_in_style_alone():
    assert style_free_rival("mtGPCM_RSt", ["PCM", "GPCM", "mtGPCM_RSt"]) == "GPCM"
    assert style_free_rival("mtGPCM_RSt", ["PCM", "mtGPCM_RSt"]) == "PCM"
    assert style_free_rival("GPCM", ["PCM", "GPCM"]) is None


def test_the_summary_names_what_the_tables_flag(tmp_path):
    given = inputs(tmp_path, ODD, ["PCM"], converged=True)
    tables = [tmp_path / f"{number}.csv" for number in range(5)]
    check_fit(*given, 1, *tables[:4])
    persons = read_own_csv(tables[2])
    persons.assign(flagged=persons["person"] == "002", flags="noisy").to_csv(tables[2], index=False)
    tables[4].write_text(
        "quantity,of,versus,group,prior,factor,changed,shift,sensitive\n"
        "sd_theta,NA,,,all,2,1.2,0.2,True\nsd_gamma,,,,all,2,0.5,0.01,False\n"
        "sd_theta,NA,,,all,0.5,,,\nsd_gamma,,,,all,0.5,,,\n"
    )
    summarise_checks(*tables, tmp_path / "summary.md")
    summary = (tmp_path / "summary.md").read_text()
    for phrase in ("1 of 4 flagged (1 `noisy`): 002.", "1 of 2 headline", ": sd_theta / NA."):
        assert phrase in summary
    assert "For 1 of 2 changes" in summary
