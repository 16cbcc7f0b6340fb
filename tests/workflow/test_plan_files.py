import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from planned_studies import ICE_CREAM, QUICK, own_labels, own_ratings, settings_of, study_of, write
from snakemake_runs import snakemake

from mtirt.locations import WORKFLOW
from mtirt.pipeline import label_jobs, rating_jobs, simulation_jobs
from mtirt.pipeline.jobs import needed_for
from mtirt.pipeline.studies import input_checksums, targets

GROUP_TABLES = [f"group_{n}.csv" for n in ("contrasts", "means", "tests", "pairs", "item_means")]


def figure(name):
    return {f"figures/{name}.pdf", f"figures/{name}.png"}


def outside_models(study):
    return {file for file in targets(study) if "PCM" not in file}


@pytest.mark.parametrize(
    ("change", "added"),
    [
        ({"models": ["GPCM_RSt"]}, set()),
        ({"models": ["mtGPCM_RSt"]}, figure("fig3")),
        ({"models": ["mtGPCM_RSt", "GPCM_RSt"]}, figure("fig2") | figure("fig3")),
        ({"folds": 3}, {"cross_validation.csv", "cross_validation.md"}),
        ({"group": "site"}, {"dif.csv", *GROUP_TABLES, *figure("groups"), *figure("group_styles")}),
        ({"covariates": ["age"]}, {"covariate_effects.csv", *figure("covariates")}),
    ],
)
def test_a_setting_adds_its_own_targets(tmp_path, change, added):
    plain = outside_models(own_ratings(tmp_path, models=["PCM"]))
    changed = outside_models(own_ratings(tmp_path, **{"models": ["PCM"]} | change))
    assert changed == plain | added and not plain & added


@pytest.mark.parametrize(("persons", "compared"), [(50, True), (51, False)])
def test_only_the_papers_own_design_is_set_beside_its_values(persons, compared):
    study = study_of({"simulate": {"design": "paper", "persons": persons}})
    assert ("published_comparison.csv" in targets(study)) == compared


def test_a_rating_report_gets_the_studys_files_by_name(tmp_path):
    files = set(rating_jobs.write_report(own_ratings(tmp_path, models=["PCM"]), tmp_path).inputs)
    assert {
        "data/checks.txt",
        "PCM/measures.csv",
        "table3.csv",
        "figures/raw_corrected.png",
    } <= files
    assert not files & {"report.html", "summary.txt", "figures/raw_corrected.pdf"}
    assert "data/checks.txt" not in rating_jobs.write_report(study_of(QUICK), tmp_path).inputs


def test_the_job_list_is_in_order_and_is_what_snakemake_plans(tmp_path):
    data, other = (str(write(tmp_path / name)) for name in ("r.csv", "other.csv"))
    own = {"tasks": {"t": {"scale": [1, 5]}}, "group": "g", "reference_group": "a", "folds": 2}
    sources = [data, {"url": "https://example.org/a.csv", "sha256": "a" * 64}]
    studies = {
        "paper": {"simulate": {"design": "paper"}},
        "own": own | {"ratings": sources, "criterion": other, "models": ["PCM"]},
        "ice": ICE_CREAM,
        "labels": {"labels": data, "gold": other},
    }
    settings, planned, more = settings_of(studies=studies), [], "checks/prior_refits.csv"
    for kind, jobs_of in (
        (settings.studies, rating_jobs.jobs_of),
        (settings.label_studies, label_jobs.jobs_of),
    ):
        for name, study in kind.items():
            jobs, made = jobs_of(study, Path("results", name)), set()
            for job in jobs:
                assert made >= set(job.inputs) and made.isdisjoint(job.outputs), job.name
                made.update(job.outputs)
            assert made >= set(targets(study))
            planned += needed_for([*targets(study), *[more] * (name == "own")], jobs)
    run = snakemake(tmp_path, "all", f"results/own/{more}", "-n", config={"studies": studies})
    text = run.text.replace(" (update)", "")
    found = re.findall(r"rule (\w+):\n(?:.*\n)?    output: (.*)\n    log: (.*)", text)
    assert {log: (rule, set(files.split(", "))) for rule, files, log in found} == {
        str(job.log): (job.rule, {str(job.folder / name) for name in job.outputs})
        for job in planned
    }


def test_a_simulated_label_study_is_scored_against_its_truth(tmp_path):
    assert "gold_scores.csv" in targets(study_of(ICE_CREAM))
    assert "gold_scores.csv" not in targets(own_labels(tmp_path))


def test_a_checksum_follows_the_content_and_leaves_gold_apart(tmp_path):
    gold, known = write(tmp_path / "{g}.csv", "gold"), write(tmp_path / "k.csv", "known")
    study = own_labels(tmp_path, gold=str(gold), known=str(known))
    rules = label_jobs.ingest_labels, label_jobs.ingest_gold
    files = [rule(study, tmp_path).user_files for rule in rules]
    assert files == [[str(tmp_path / "l.csv"), str(known)], [str(gold)]]
    assert input_checksums(study) == {
        str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in tmp_path.iterdir()
    }

    def checksums():
        return [rule(study, tmp_path).recipe.settings for rule in rules]

    for file, same in ((gold, [True, False]), (known, [False, True])):
        before = checksums()
        file.write_text("other")
        assert [one == other for one, other in zip(before, checksums(), strict=True)] == same


def test_an_address_is_waited_for_under_its_checksum(tmp_path):
    url, digest = "https://example.org/a.csv?b=c", "a" * 64
    study = own_ratings(tmp_path, ratings={"url": url, "sha256": digest})
    assert rating_jobs.ingest(study, tmp_path).inputs == [f"downloads/{digest}.csv"]
    assert input_checksums(study) == {"https://example.org/a.csv": digest}


@pytest.mark.parametrize(
    ("total", "spans"), [(25, ["1-25"]), (26, ["1-25", "26-26"]), (60, ["1-25", "26-50", "51-60"])]
)
def test_batches_hold_each_replication_once(total, spans):
    settings = settings_of(calibration={"replications": total, "models": ["mtGPCM_RSt"]})
    files = [
        Path(file).name for file in simulation_jobs.calibration_summary(settings, Path()).inputs
    ]
    assert files == [f"mtGPCM_RSt.{s}.{table}.csv" for table in ("ranks", "fits") for s in spans]


def test_planning_imports_no_tables_plots_or_workflow_engine():
    code = """
import importlib, pkgutil, sys, mtirt.pipeline
for module in pkgutil.iter_modules(mtirt.pipeline.__path__, "mtirt.pipeline."):
    if module.name != "mtirt.pipeline.figures":  # only a job's work imports it
        importlib.import_module(module.name)
print(*{"pandas", "scipy", "matplotlib", "xarray", "snakemake"} & set(sys.modules))
"""
    environment = os.environ | {"PYTHONPATH": str(WORKFLOW)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == []
