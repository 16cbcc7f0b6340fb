"""What a run takes for due, done and failed, with jobs that only write their names."""

import os
from dataclasses import replace
from logging import NullHandler

import pytest
from planned_studies import AFTER_FIT, DECISION, QUICK, STYLE, own_ratings, study_of, write

from mtirt.core import versions
from mtirt.core.errors import InputError
from mtirt.io.provenance import read_provenance
from mtirt.pipeline import rating_jobs
from mtirt.pipeline.claims import Claim, registered_run
from mtirt.pipeline.jobs import needed_for, run
from mtirt.pipeline.progress import Progress
from mtirt.pipeline.studies import targets

STUDY = QUICK | {"models": ["PCM", "GPCM"]}


def started(folder, claim=None, **changes):
    study = study_of(STUDY | changes)
    progress = Progress(study, folder, claim or Claim())
    jobs = needed_for(targets(study), rating_jobs.jobs_of(study, folder))
    for job in reversed(jobs):  # as Snakemake meets them
        progress.ask(job)
    progress.set_out()
    return progress, jobs


def pretend(job, text="made"):
    def work(files):
        for name in job.outputs:
            files[name].write_text(f"{text} <b>気</b>\n100%s\n", encoding="utf-8")

    run(replace(job, work=work), 1, NullHandler())


@pytest.fixture
def finished(tmp_path):
    progress, jobs = started(tmp_path / "s")
    for job in jobs:
        pretend(job)
    progress.end(succeeded=True)
    return progress


def test_findings_are_told_only_from_a_report_that_is_up_to_date(finished):
    report = finished.folder / "report.html"
    assert finished.findings() == f"\nStudy s\n  made <b>気</b>\n  100%s\n  Report: {report}"
    assert finished.unfinished() == ""
    changed, _ = started(finished.folder, remove_shift=True)
    assert changed.findings() == "" and "corrected.csv" in changed.unfinished()
    assert "report.html" in read_provenance(finished.folder)["unfinished"]


def test_a_change_makes_due_only_what_depends_on_it(tmp_path):
    folder, scale = tmp_path / "s", {"scale": [1, 5]}
    given = {"tasks": {"a": scale, "b": scale}, "group": "g", "models": ["GPCM_RSt", "mtGPCM_RSt"]}

    def due(**change):
        study = own_ratings(tmp_path, **given | change)
        jobs = needed_for(targets(study), rating_jobs.jobs_of(study, folder))
        return list(filter(Progress(study, folder, Claim()).is_due, jobs))

    for job in due():
        pretend(job)
    assert due() == []
    for change, rules in (
        ({"tasks": {"a": scale, "b": scale | {"main": True}}}, {"measure", "table3"}),
        ({"correct_with": "none"}, DECISION),
        ({"stimuli": []}, DECISION),
        ({"remove_shift": True}, AFTER_FIT),
        ({"models": ["mtGPCM_RSt", "GPCM_RSt"]}, {"table3", *STYLE}),
        ({"prior_scales": {"gamma": 2}}, {"fit", *AFTER_FIT}),
    ):
        assert {job.rule for job in due(**change)} == rules | {"write_report"}, change


def test_a_raised_version_of_the_outputs_makes_the_data_again(finished):
    job = rating_jobs.simulate(finished.study, finished.folder)
    assert list(job.versions) == [versions.OUTPUTS] and job.recipe.is_recorded()
    assert not replace(job, versions=[versions.OUTPUTS + 1]).recipe.is_recorded()


@pytest.mark.parametrize("forced", [False, True])
def test_a_job_keeps_its_current_outputs_unless_the_run_is_forced(finished, forced):
    _, jobs = started(finished.folder, Claim(forced=forced))
    pretend(jobs[0], "anew")
    assert ("anew" in (finished.folder / "data/ratings.csv").read_text("utf-8")) == forced


def test_only_a_job_that_began_and_did_not_end_has_crashed(tmp_path):
    progress, jobs = started(tmp_path / "s")
    fits = {job.wildcards["model"]: job for job in jobs if job.rule == "fit"}
    for job in (*jobs[:2], fits["PCM"]):
        pretend(job)
    os.utime(write(jobs[-1].log, "An earlier run's failure"), (0, 0))
    assert progress.failed() == progress.crashed_models() == []
    with pytest.raises(ZeroDivisionError):
        run(replace(fits["GPCM"], work=lambda files: 1 / 0), 1, NullHandler())
    assert (progress.failed(), progress.crashed_models()) == ([fits["GPCM"]], ["GPCM"])


def test_a_live_runs_study_is_refused_to_one_with_other_settings(finished):
    with registered_run(finished.folder / ".made_from/runs"):
        assert started(finished.folder)[0].findings()
        with pytest.raises(InputError, match="Another run"):
            started(finished.folder, remove_shift=True)
    assert started(finished.folder, remove_shift=True)[0].unfinished()


def test_what_follows_a_deleted_file_is_due(finished):
    (finished.folder / "PCM/posterior.nc").unlink()
    progress, jobs = started(finished.folder)
    due = {job.name for job in progress.due(jobs)}
    assert due >= {"fit.PCM", "predict.PCM", "write_report"} and "predict.GPCM" not in due


def test_what_an_earlier_config_left_is_named(tmp_path):
    for name in ("PCM", "figures/fig2.png", "mtGPCM_RSt", "figures/fig3.png"):
        write(tmp_path / name)
    (text,) = Progress(study_of(QUICK, models=["mtGPCM_RSt"]), tmp_path, Claim()).warnings()
    assert text.replace(f"{tmp_path}/", "").endswith(": PCM, figures/fig2.png")
