import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mtirt
from mtirt.locations import WORKFLOW
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.sampling.draws import write_posterior

PERSONS = ["007", "7", "NA", "1e3"]

pytestmark = pytest.mark.filterwarnings("error::mtirt.UnreliableResultWarning")


def write_draws(path, value):
    draws = xr.Dataset({"gamma": (["chain", "draw", "person"], np.full((1, 2, 4), value))})
    write_posterior(xr.DataTree.from_dict({"posterior": draws.assign_coords(person=PERSONS)}), path)


@pytest.fixture
def folder(tmp_path):
    """Made-up results, in which GPCM did not converge and PCM has left the config."""
    folder = tmp_path / "results/films"
    (folder / "data").mkdir(parents=True)
    answers = pd.array([1, None, 3, 2], dtype="Int64")
    ratings = pd.DataFrame({"person": PERSONS, "task": "01", "item": "1.0", "rating": answers})
    Dataset(ratings, [Task("01", 1, 3)]).write(
        folder / "data/ratings.csv", folder / "data/codebook.json"
    )
    for name in ("mtGPCM_RSt", "GPCM", "PCM"):
        (folder / name).mkdir()
        (folder / name / "diagnostics.json").write_text(json.dumps({"converged": name != "GPCM"}))
        persons = pd.DataFrame({"person": PERSONS, "mean": 0.125, "converged": name != "GPCM"})
        persons.to_csv(folder / name / "persons.csv", index=False)
    write_draws(folder / "mtGPCM_RSt/posterior.nc", 1.0)
    (folder / "table3.csv").write_text("model,converged\nGPCM,False\nmtGPCM_RSt,True\n")
    (folder / "style_statistics.csv").write_text("task,other_task,converged\n01,02,True\n,,\n")
    return folder


def test_ids_stay_text(folder):
    study = mtirt.open_study(folder)
    assert study.ratings["person"].tolist() == PERSONS
    assert study.ratings.iloc[1].tolist() == ["7", "01", "1.0", pd.NA]
    assert study.style_statistics["other_task"][0] == "02"
    persons = study.model("mtGPCM_RSt").persons
    assert (persons["person"].tolist(), persons["mean"][0]) == (PERSONS, 0.125)
    pd.testing.assert_frame_equal(study.table("data/ratings"), study.ratings)


def test_an_unconverged_fit_warns_wherever_its_numbers_are_read(folder):
    study = mtirt.open_study(folder)
    assert "GPCM (NOT CONVERGED), PCM, mtGPCM_RSt" in repr(study)
    with pytest.warns(mtirt.UnreliableResultWarning, match="did not converge") as seen:
        assert len(study.model("GPCM").persons) == 4
        assert len(study.table3) == 2
    assert [warning.filename for warning in seen] == [__file__] * 3


def test_the_report_is_a_path_once_it_is_written(folder):
    study = mtirt.open_study(folder)
    with pytest.raises(mtirt.InputError, match=r"report\.html is not there yet"):
        _ = study.report
    (folder / "report.html").write_text("<!doctype html>")
    assert study.report == folder / "report.html"


def test_a_warning_of_an_old_file_points_at_the_line_that_reads_it(folder):
    old = ["report.html", "data/ratings.csv", "data/codebook.json", "PCM/diagnostics.json"]
    (folder / "report.html").write_text("<!doctype html>")
    record = {"study": "films", "unfinished": old, "files": old, "earlier_runs": []}
    (folder / "provenance.json").write_text(json.dumps(record))
    study = mtirt.open_study(folder)
    with pytest.warns(mtirt.UnreliableResultWarning) as seen:
        _ = study.report, study.ratings, study.codebook, study.simulated, study.model("PCM")
    assert all(any(name in str(warning.message) for warning in seen) for name in old)
    assert {warning.filename for warning in seen} == {__file__}


def test_a_model_that_left_the_config_warns(folder):
    with pytest.warns(mtirt.UnreliableResultWarning, match="earlier config"):
        mtirt.open_study(folder).model("PCM")


def test_draws_in_hand_do_not_block_a_rerun(folder):
    model = mtirt.open_study(folder).model("mtGPCM_RSt")
    first = model.posterior
    write_draws(model.path / "posterior.nc", 2.0)
    gammas = [tree["posterior/gamma"].sel(person="NA").mean() for tree in (first, model.posterior)]
    assert gammas == [1, 2]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda folder: mtirt.open_study(folder.parent), "'films'"),
        (lambda folder: mtirt.open_study(folder.with_name("flims")), "Did you mean 'films'"),
        (lambda folder: mtirt.open_study(folder).model("mtgpcm_rst"), "mean 'mtGPCM_RSt'"),
        (lambda folder: mtirt.open_study(folder).table("tabel3"), "Did you mean 'table3'"),
        (lambda folder: mtirt.open_study(folder).model("mtGPCM_RSt").items, "not there yet"),
    ],
)
def test_a_mistake_gets_its_fix(folder, mistake, message):
    with pytest.raises(mtirt.InputError, match=message):
        mistake(folder)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, mtirt; print({'numpy', 'pandas', 'snakemake'} & set(sys.modules))"
    variables = os.environ | {"PYTHONPATH": str(WORKFLOW)}
    assert subprocess.check_output([sys.executable, "-c", code], env=variables) == b"set()\n"
