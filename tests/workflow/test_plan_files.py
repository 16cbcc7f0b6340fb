import hashlib
import json
import os
import subprocess
import sys

import pytest
from planned_studies import ICE_CREAM, QUICK, own_labels, own_ratings, settings_of, study_of, write

from mtirt.locations import WORKFLOW
from mtirt.pipeline import label_files, rating_files, simulations, user_files


def figure(name):
    return {f"figures/{name}.pdf", f"figures/{name}.png"}


def outside_models(study):
    return {file for file in rating_files.targets(study) if "PCM" not in file}


@pytest.mark.parametrize(
    ("change", "added"),
    [
        ({"models": ["GPCM_RSt"]}, set()),
        ({"models": ["mtGPCM_RSt"]}, figure("fig3")),
        ({"models": ["mtGPCM_RSt", "GPCM_RSt"]}, figure("fig2") | figure("fig3")),
        ({"folds": 3}, {"cross_validation.csv", "cross_validation.md"}),
        ({"group": "site"}, {"group_contrasts.csv", *figure("groups")}),
    ],
)
def test_a_setting_adds_its_own_targets(tmp_path, change, added):
    plain = outside_models(own_ratings(tmp_path, models=["PCM"]))
    changed = outside_models(own_ratings(tmp_path, **{"models": ["PCM"]} | change))
    assert changed == plain | added and not plain & added


@pytest.mark.parametrize(("persons", "compared"), [(50, True), (51, False)])
def test_only_the_papers_own_design_is_set_beside_its_values(persons, compared):
    study = study_of({"simulate": {"design": "paper", "persons": persons}})
    assert ("published_comparison.csv" in rating_files.targets(study)) == compared


def test_a_rating_report_gets_the_studys_files_by_name(tmp_path):
    inputs = rating_files.report_inputs(own_ratings(tmp_path, models=["PCM"]))
    assert all(key == f"files.{file}" for key, file in inputs.items())
    files = set(inputs.values())
    assert {
        "data/checks.txt",
        "PCM/measures.csv",
        "table3.csv",
        "figures/raw_corrected.png",
    } <= files
    assert not files & {"report.html", "summary.txt", "figures/raw_corrected.pdf"}
    assert "files.data/checks.txt" not in rating_files.report_inputs(study_of(QUICK))


@pytest.mark.parametrize("applies", [True, False])
def test_a_two_class_model_has_files_only_once_it_is_known_to_apply(tmp_path, applies):
    study = own_labels(tmp_path, models=["binary_irt"])
    assert label_files.depends_on_classes(study)
    assert not any("binary_irt" in file for file in label_files.targets(study))
    suited = ["dawid_skene", "additive", *["binary_irt"] * applies]
    models = label_files.models_that_apply(study, write(tmp_path / "a.json", json.dumps(suited)))
    files = label_files.report_inputs(study, models).values()
    folders = {file.partition("/")[0] for file in files if file.endswith("vote_check.csv")}
    assert folders == {"dawid_skene", *["binary_irt"] * applies}
    assert ("binary_irt/items.csv" in files) == applies


def test_a_simulated_label_study_is_scored_against_its_truth(tmp_path):
    assert "gold_scores.csv" in label_files.targets(study_of(ICE_CREAM))
    assert "gold_scores.csv" not in label_files.targets(own_labels(tmp_path))


def test_a_checksum_follows_the_content_and_leaves_gold_apart(tmp_path):
    gold, known = write(tmp_path / "{g}.csv", "gold"), write(tmp_path / "k.csv", "known")
    study = own_labels(tmp_path, gold=str(gold), known=str(known))
    assert user_files.data_inputs(study, tmp_path) == [str(tmp_path / "l.csv"), str(known)]
    assert user_files.gold_inputs(study) == []
    assert user_files.input_checksums(study) == {
        str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in tmp_path.iterdir()
    }

    def checksums():
        return user_files.data_checksum(study), user_files.gold_checksum(study)

    for file, same in ((gold, [True, False]), (known, [False, True])):
        before = checksums()
        file.write_text("other")
        assert [one == other for one, other in zip(before, checksums(), strict=True)] == same


def test_an_address_is_waited_for_under_its_checksum(tmp_path):
    url, digest = "https://example.org/a.csv?b=c", "a" * 64
    study = own_ratings(tmp_path, ratings={"url": url, "sha256": digest})
    assert user_files.data_inputs(study, tmp_path) == [tmp_path / f"downloads/{digest}.csv"]
    assert user_files.input_checksums(study) == {"https://example.org/a.csv": digest}


@pytest.mark.parametrize(
    ("total", "spans"), [(25, ["1-25"]), (26, ["1-25", "26-26"]), (60, ["1-25", "26-50", "51-60"])]
)
def test_batches_hold_each_replication_once(total, spans):
    settings = settings_of(calibration={"replications": total, "models": ["mtGPCM_RSt"]})
    files = [file.name for file in simulations.calibration_batches(settings).values()]
    assert files == [f"mtGPCM_RSt.{s}.{table}.csv" for table in ("ranks", "fits") for s in spans]


def test_planning_imports_no_tables_plots_or_workflow_engine():
    code = """
import importlib, pkgutil, sys, mtirt.plan
for module in pkgutil.iter_modules(mtirt.plan.__path__, "mtirt.plan."):
    importlib.import_module(module.name)
print(*{"pandas", "scipy", "matplotlib", "xarray", "snakemake"} & set(sys.modules))
"""
    environment = os.environ | {"PYTHONPATH": str(WORKFLOW)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == []
