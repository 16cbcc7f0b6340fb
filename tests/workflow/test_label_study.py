"""A tiny label study through every stage. The chains are short, and need not converge."""

import shutil

import numpy as np
import pandas as pd
import pytest
from finished_runs import assert_ends_with_findings, figures_in, shown_by_snakemake
from snakemake_runs import snakemake

import mtirt
from browser.browser_pages import check_report
from manual.documented_outputs import LABEL_PAGES, undocumented

pytestmark = pytest.mark.filterwarnings("ignore::mtirt.UnreliableResultWarning")

CLASSES = ["007", "NA", "<b>$猫"]
ITEMS = ["007", "7", "NA", "=1", "a/b", "<b>x</b>", *(f"i{number}" for number in range(18))]
ANNOTATORS = ["01", "1", "null", "{w}"]
TRUTH = [CLASSES[at % 3] for at in range(len(ITEMS))]
STUDY = {
    "labels": "my {labels}.csv",
    "columns": {"annotator": "worker"},
    "classes": CLASSES,
    "gold": "gold.csv",
    "models": ["additive", "binary_irt", "ordinal"],
    "sampler": {"chains": 2, "warmup": 80, "draws": 60},
}
PROBABILITIES = [f"p_{name}" for name in CLASSES]


def write_gold(folder, truth):
    pd.DataFrame({"item": ITEMS, "truth": truth}).to_csv(folder / "gold.csv", index=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The annotators are right, but for one of them on every other item."""
    folder = tmp_path_factory.mktemp("label study")
    rows = [
        (item, annotator, CLASSES[(at + (at % 8 == 2 * number)) % 3])
        for at, item in enumerate(ITEMS)
        for number, annotator in enumerate(ANNOTATORS)
    ]
    labels = pd.DataFrame(rows, columns=["item", "worker", "label"])
    labels.to_csv(folder / STUDY["labels"], index=False)
    write_gold(folder, TRUTH)
    run = snakemake(folder, "-c2", config={"studies": {"s": STUDY}})
    assert (run.jobs["fit_labels"], run.jobs["compile"]) == (4, 0)
    assert "binary_irt is left out" in run.text
    assert_ends_with_findings(run, folder / "results/s")
    return folder


def test_the_outputs_agree_with_the_truth_and_with_each_other(folder):
    study = mtirt.open_study(folder / "results/s")
    assert study.models == ["additive", "dawid_skene", "ordinal"]
    with pytest.raises(mtirt.InputError, match="needs two classes, and the labels have 3"):
        study.model("binary_irt")
    assert "binary_irt" not in set(study.comparison["model"]) | set(study.gold_scores["model"])
    assert {"majority_vote", *study.models} <= set(study.comparison["model"])
    for result in (study, study.majority_vote, *map(study.model, study.models)):
        items = result.items.set_index("item").loc[ITEMS]
        assert items["label"].tolist() == TRUTH
        np.testing.assert_allclose(items[PROBABILITIES].sum(axis=1), 1, atol=1e-4)
        assert sorted(result.annotators["annotator"]) == ANNOTATORS

    weights = study.recommendation["weights"]
    mixed = sum(weights[name] * study.model(name).items[PROBABILITIES] for name in weights)
    softened = mixed.max(axis=1) - study.items[PROBABILITIES].max(axis=1)
    assert softened.between(0, 0.15).all()
    converged = all(study.model(name).converged for name in weights)
    assert set(study.items["converged"]) == {converged}
    assert not study.items["simulated"].any()
    assert study.gold_scores.set_index("model").loc["recommended", "accuracy"] == 1
    assert set(study.model("additive").confusion["true_class"]) == set(CLASSES)
    assert study.model("additive").posterior["posterior"].sizes["draw"] >= 60
    for name in ("confusion", "difficulty", "votes", "model_comparison", "calibration"):
        assert (study.path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_python_gives_the_workflows_numbers(folder):
    frame, gold = (
        pd.read_csv(folder / STUDY[key], dtype=str, keep_default_na=False)
        for key in ("labels", "gold")
    )
    settings = {key: value for key, value in STUDY.items() if key != "labels"}
    study = mtirt.fit_labels(frame, **settings | {"gold": gold})
    files = list((folder / "results/s").rglob("*.csv"))
    assert len(files) > 20
    for file in files:
        ours = study.path / file.relative_to(folder / "results/s")
        assert ours.read_bytes() == file.read_bytes(), file
    assert study.figure("confusion").axes


def test_the_report_works_in_a_browser_and_shows_ids_as_typed(folder):
    check_report(folder / "results/s/report.html", ["<b>x</b>", "=1", "{w}", *CLASSES])


def test_the_manual_names_every_file_and_column(folder):
    assert undocumented(folder / "results/s", LABEL_PAGES) == []


def test_snakemakes_own_report_shows_every_figure_and_the_main_tables(folder):
    tables = {f"{name}.csv" for name in ("comparison", "items", "gold_scores")}
    expected = {"report.html", *tables, *figures_in(folder / "results/s")}
    assert shown_by_snakemake(folder, {"studies": {"s": STUDY}}) == {"s": expected}


@pytest.mark.long
def test_new_gold_or_fewer_models_refit_nothing(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    write_gold(copy, [CLASSES[0]] * len(ITEMS))
    run = snakemake(copy, "-c2", config={"studies": {"s": STUDY}})
    scoring = {"ingest_gold", "score_against_gold", "draw_gold_calibration"}
    assert set(run.jobs) == {*scoring, "write_label_report"}
    scores = mtirt.open_study(copy / "results/s").gold_scores.set_index("model")
    assert scores.loc["recommended", "accuracy"] == pytest.approx(1 / 3)

    fewer = {key: value for key, value in STUDY.items() if key != "gold"}
    fewer["models"] = ["majority_vote"]
    run = snakemake(copy, "-c2", config={"studies": {"s": fewer}})
    assert set(run.jobs) == {"decide_labels", "draw_labels", "explain_labels", "write_label_report"}
    assert_ends_with_findings(run, copy / "results/s")
    pages = [(each / "results/s/report.html").read_bytes() for each in (folder, copy)]
    assert [b'id="gold"' in page for page in pages] == [True, False]
    (warning,) = (line for line in run.text.splitlines() if "no longer updated" in line)
    assert "s/additive" in warning and "gold_scores.csv" in warning
