"""Two tiny studies through every stage. The chains are far too short to converge."""

import csv
import json
import logging
import os
import re
import shutil
import sys
import tempfile
import warnings
from copy import deepcopy
from functools import partial

import matplotlib
import numpy as np
import pandas as pd
import pytest
from finished_runs import assert_ends_with_findings, figures_in, shown_by_snakemake
from matplotlib.figure import Figure
from planned_studies import AFTER_FIT
from snakemake_runs import snakemake

import mtirt
from browser.browser_pages import check_report
from mtirt.io.tables import read_csv, read_own_csv
from mtirt.locations import ROOT

TASKS = {"{a} $b": {"scale": [1, 5], "reversed": ["007"]}, "気分": {"scale": [0, 3]}}
STUDIES = {
    "own": {
        "ratings": "my data.csv",
        "tasks": TASKS,
        "models": ["GPCM_RSt", "mtGPCM_RSt"],
        "missing": ["</script>"],
        "group": "site",
        "correct_with": "mtGPCM_RSt",
        "stimuli": ["気分"],
        "criterion": "outside.csv",
    },
    "other": {"simulate": {"design": "quick", "persons": 8}, "models": ["PCM"], "priors": "paper"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("end to end")
    random = np.random.default_rng(1)
    rows = [
        (person, task, item, random.integers(*entry["scale"], endpoint=True))
        for person in ("NA", "007", "7", "=1", "a/b", "<b>x</b>", "p6", "p7", "p8")
        for task, entry in TASKS.items()
        for item in ("007", "7", "c", "d")
    ]
    ratings = pd.DataFrame(rows, columns=["person", "task", "item", "rating"])
    ratings["rating"] = ratings["rating"].astype("Int64").mask(ratings.index == 5)
    ratings["site"] = np.where(ratings["person"].str.startswith("p"), "01", "=a")
    ratings.to_csv(folder / "my data.csv", index=False)
    outside = ratings[["person"]].drop_duplicates().assign(**{"<b>x</b>": np.arange(9)})
    outside.to_csv(folder / "outside.csv", index=False)
    shutil.copy(folder / "outside.csv", folder / "another.csv")
    return folder


@pytest.fixture(scope="module")
def config(folder):
    sampler = {"chains": 2, "warmup": 60, "draws": 50}
    return {"results": str(folder / "my results"), "sampler": sampler, "studies": STUDIES}


@pytest.fixture(scope="module")
def first_run(folder, config):
    return snakemake(folder, "-c2", config=config)


@pytest.fixture(scope="module")
def results(folder, first_run):
    assert first_run.jobs["fit"] == 3
    return folder / "my results"


def test_the_outputs_hold_the_users_rows_and_flag_the_short_chains(folder, results):
    given = read_own_csv(folder / "my data.csv").drop(columns="site")
    predicted = read_own_csv(results / "own/mtGPCM_RSt/ratings.csv")
    pd.testing.assert_frame_equal(predicted[given.columns], given)
    assert predicted["corrected"].isna().equals(given["rating"].isna())

    assert json.loads((results / "own/GPCM_RSt/diagnostics.json").read_text())["converged"] is False
    table = pd.read_csv(results / "own/table3.csv")
    assert table["model"].tolist() == ["GPCM_RSt", "mtGPCM_RSt"]
    assert np.isfinite(table[["waic", "loo", "{a} $b_kappa", "気分_mae"]]).all(axis=None)
    assert not table[["converged", "simulated"]].any(axis=None)
    assert pd.read_csv(results / "other/table3.csv")["simulated"].all()
    for figure in (
        "validity",
        "fig2",
        "fig3",
        "category_curves",
        "raw_corrected",
        "model_comparison",
    ):
        assert (results / f"own/figures/{figure}.pdf").read_bytes().startswith(b"%PDF")


@pytest.fixture(scope="module")
def from_python(folder, config, tmp_path_factory):
    """Return the call that fits the study `own` from data frames."""
    frame, outside = (read_own_csv(folder / name) for name in ("my data.csv", "outside.csv"))
    frame["site"] = pd.read_csv(folder / "my data.csv", dtype=str)["site"]
    settings = STUDIES["own"] | {"criterion": outside, "sampler": config["sampler"]}
    del settings["ratings"]
    return partial(mtirt.fit, frame, results=tmp_path_factory.mktemp("python") / "own", **settings)


def process_state():
    loggers = map(logging.getLogger, ("", "mtirt", "cmdstanpy"))
    return (
        [(each.handlers[:], each.level, each.propagate) for each in loggers],
        dict(dict.items(matplotlib.rcParams)),  # as they are, since a look-up would pick a backend
        {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"},
        (tempfile.gettempdir(), warnings.filters[:], warnings.showwarning, np.geterr(), sys.stdout),
    )


def test_python_gives_the_workflows_numbers_and_leaves_the_process_as_it_was(results, from_python):
    with warnings.catch_warnings(action="error"), matplotlib.rc_context({"font.size": 30}):
        before = process_state()
        study = from_python()
        assert process_state() == before
    files = [file for kind in ("csv", "png") for file in (results / "own").rglob(f"*.{kind}")]
    assert len(files) > 40
    for file in files:
        assert (study.path / file.relative_to(results / "own")).read_bytes() == file.read_bytes(), (
            file
        )


def test_python_fits_again_only_what_has_changed(from_python):
    def dates(study):
        return {log.stem: log.stat().st_mtime_ns for log in study.path.glob("logs/*.log")}

    before = dates(from_python())
    assert dates(from_python()) == before
    after = dates(from_python(reference_group="01"))
    changed = {job for job in after if after[job] != before.get(job)}
    assert "contrast_groups" in changed and not any(job.startswith("fit") for job in changed)


@pytest.mark.filterwarnings("ignore::mtirt.UnreliableResultWarning")
def test_a_study_shows_its_decision_first_and_draws_its_figures(results, tmp_path):
    study = mtirt.open_study(shutil.copytree(results / "own", tmp_path / "<i>\x1b"))
    lines = repr(study).splitlines()
    assert study.recommendation["reason"] in lines[1:3] and "NOT CONVERGED" in "".join(lines[1:4])
    assert "\x1b" not in repr(study)
    assert "&lt;i&gt;" in study._repr_html_() and "<i>" not in study._repr_html_()
    assert {f"{name}.png" for name in study.figures} == figures_in(study.path)
    with pytest.warns(mtirt.UnreliableResultWarning, match="did not converge"):
        figure = study.figure("raw_corrected")
    assert isinstance(figure, Figure) and figure._repr_png_().startswith(b"\x89PNG")
    assert "Fit not converged" in [text.get_text() for text in figure.texts]
    with pytest.raises(mtirt.InputError, match="Did you mean 'fig2'"):
        study.figure("fig 2")


def test_the_folder_says_which_files_matter_and_flags_them(results):
    own, other = ((results / name / "README.txt").read_text() for name in STUDIES)
    assert re.findall(r"^\S+\.\w+", own, re.M) == ["report.html", "item_means.csv", "corrected.csv"]
    assert "NOT CONVERGE" in own and "SIMULATED" not in own and "SIMULATED" in other


def test_no_cell_is_a_formula_and_ids_come_back_as_typed(results):
    for file in (results / "own").rglob("*.csv"):
        with file.open(encoding="utf-8", newline="") as text:
            assert not [cell for row in csv.reader(text) for cell in row if cell[:1] == "="], file
    with pytest.warns(mtirt.UnreliableResultWarning, match="converge"):
        persons = mtirt.open_study(results / "own").persons
    assert persons.set_index("person").loc["=1", "group"] == "=a"


def test_the_fits_logs_raise_no_alarm_that_the_diagnostics_lack(results):
    assert "max treedepth" not in (results / "own/logs/fit.mtGPCM_RSt.log").read_text()


def test_a_forced_correction_is_applied_and_flagged(results):
    corrected = read_own_csv(results / "own/corrected.csv")
    predicted = read_own_csv(results / "own/mtGPCM_RSt/ratings.csv")
    shared = ["person", "task", "item", "rating", "corrected"]
    assert list(corrected)[:6] == [*shared, "model"]
    pd.testing.assert_frame_equal(corrected[shared], predicted[shared])
    assert set(corrected["model"]) == {"mtGPCM_RSt"}
    assert not corrected["converged"].any()
    contrasts = read_csv(results / "own/group_contrasts.csv", dtype={"group": str})
    (gamma,) = contrasts.query("measure == 'gamma'").itertuples()
    assert (gamma.group, gamma.reference) == ("01", "=a")
    assert gamma.low < gamma.difference < gamma.high


def test_a_study_that_cannot_be_tested_keeps_its_ratings_and_is_told_why(results):
    corrected = read_own_csv(results / "other/corrected.csv")
    assert (corrected["corrected"] == corrected["rating"]).all()
    page = (results / "other/recommendation.md").read_text()
    assert "a multitask model" in page
    assert "To force a correction" in page


def test_the_run_ends_with_each_studys_findings_and_their_flags(first_run, results):
    assert_ends_with_findings(first_run, results / "own", results / "other")
    own, other = first_run.text.lower().split("\nstudy ")[-2:]
    assert "not converge" in own
    assert "simulated" in other and "simulated" not in own


def test_the_reports_work_in_a_browser_and_show_ids_as_typed(results):
    check_report(results / "own/report.html", ["<b>x</b>", "007", "=1", *TASKS])
    check_report(results / "other/report.html", [])


def test_snakemakes_own_report_shows_every_figure_and_says_what_is_simulated(
    folder, config, results
):
    shown = shown_by_snakemake(folder, config)
    of_both = {"report.html", "table3.csv", "model_comparison.csv", "transfer.csv"}
    of_both |= {"correction_summary.csv", "validity.csv"}
    assert shown == {
        "own": of_both | figures_in(results / "own") | {"group_contrasts.csv", "dif.csv"},
        "other (simulated data)": of_both | figures_in(results / "other"),
    }


def test_a_second_run_does_nothing_whatever_the_cores_and_tells_the_findings_again(
    folder, config, results
):
    run = snakemake(folder, "-c1", config=config, through_mtirt=True)
    assert "All is up to date" in run.text
    assert_ends_with_findings(run, results / "own", results / "other")


@pytest.mark.usefixtures("results")
@pytest.mark.parametrize(
    ("change", "rules", "fits"),
    [
        (
            {"criterion": "another.csv"},
            {"read_criterion", "judge_scores", "draw_evidence", "workbook"},
            0,
        ),
        ({"models": ["GPCM_RSt", "mtGPCM_RSt", "PCM"]}, {"fit", *AFTER_FIT}, 1),
        (
            {"missing": [99]},
            {"ingest", "read_criterion", "describe", "compile", "fit", *AFTER_FIT},
            2,
        ),
    ],
)
def test_a_change_reruns_only_what_depends_on_it(folder, config, change, rules, fits):
    """test_plan_progress.py has the other settings, without the cost of starting Snakemake."""
    changed = deepcopy(config)
    changed["studies"]["own"].update(change)
    run = snakemake(folder, "-n", config=changed)
    assert set(run.jobs) == rules | {"write_report"}
    assert (run.jobs["fit"], run.studies) == (fits, {"own"})
    assert "Report: " not in run.text


@pytest.mark.usefixtures("results")
def test_an_upgrade_reruns_nothing_unless_it_raises_a_version(folder, config, tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    for part in ("workflow", "stan", "envs"):
        shutil.copytree(ROOT / part, tmp_path / part, ignore=ignore)

    def jobs_after(**additions):
        for name, line in additions.items():
            with (tmp_path / name).open("a") as file:
                file.write(f"{line}\n")
        return snakemake(
            folder, "-n", config=config, snakefile=tmp_path / "workflow/Snakefile"
        ).jobs

    harmless = {
        "workflow/mtirt/__init__.py": '__version__ = "99"',
        "workflow/mtirt/sampling/nuts.py": "# A comment.",
        "workflow/mtirt/core/versions.py": "LABEL_MODELS = 99",
        "workflow/scripts/run_job.py": "# A comment.",
        "stan/rating_blocks.stan": "// A comment.",
    }
    assert jobs_after(**harmless) == {}
    jobs = jobs_after(**{"workflow/mtirt/core/versions.py": "RATING_MODELS = 99"})
    assert (jobs["fit"], jobs["ingest"]) == (3, 0)


@pytest.mark.usefixtures("results")
def test_another_config_in_the_same_results_folder_is_built_in_full(folder, config):
    studies = {"third": {"simulate": {"design": "quick"}, "models": ["PCM"]}}
    jobs = snakemake(folder, "-n", config={**config, "studies": studies}).jobs
    assert (jobs["simulate"], jobs["fit"], jobs["score"]) == (1, 1, 1)


@pytest.mark.long
def test_one_core_gives_the_numbers_of_two(folder, config, results):
    files = [f"own/mtGPCM_RSt/{name}.csv" for name in ("persons", "ratings", "pointwise")]
    targets = [f"serial/{file}" for file in files]
    assert (
        snakemake(folder, *targets, "-c1", config={**config, "results": "serial"}).jobs["fit"] == 1
    )
    for file in files:
        assert (folder / "serial" / file).read_bytes() == (results / file).read_bytes()


@pytest.mark.usefixtures("results")
def test_a_replaced_data_file_is_noticed_even_with_an_old_date(folder, config):
    file = folder / "my data.csv"
    original, dates = file.read_bytes(), file.stat()
    try:
        file.write_bytes(original.replace(b"p8", b"p9"))
        os.utime(file, (0, 0))
        assert snakemake(folder, "-n", config=config).jobs["fit"] == 2
    finally:
        file.write_bytes(original)
        os.utime(file, ns=(dates.st_atime_ns, dates.st_mtime_ns))
