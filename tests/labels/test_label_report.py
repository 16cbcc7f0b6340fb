from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from decide_study import Study, random_data
from matplotlib.text import Text
from page_study import read_result

from mtirt.io.tables import flagged, write_rounded
from mtirt.labels.fit.posterior import LabelPosterior
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.predict.votes import replicate_sampled, vote_check_table
from mtirt.labels.report.figures import select_annotators
from mtirt.pipeline import label_jobs as jobs
from mtirt.pipeline.figures import LABEL_FIGURES
from mtirt.pipeline.files import Files
from mtirt.render.figures import figure_names, print_style
from report.figure_faults import layout_faults


def test_figures_show_the_tables_and_their_flags(tmp_path):
    data = random_data(n_classes=4, n_annotators=2, simulated=True)
    study = Study(tmp_path, data)
    study.add("dawid_skene", -1.0, converged=False)
    study.decide()
    confusion = np.random.default_rng(1).dirichlet(np.ones(4), (1, 2, 4))
    posterior = LabelPosterior(LABEL_MODELS["dawid_skene"], np.full((1, 4), 0.25), confusion)
    cells = pd.MultiIndex.from_product(
        [data.annotators, data.classes, data.classes], names=["annotator", "true_class", "label"]
    )
    tables = {
        "confusion": pd.DataFrame({"mean": confusion.ravel()}, cells).reset_index()[::-1],
        "vote_check": vote_check_table(
            data, replicate_sampled(data, posterior, np.random.default_rng(1))
        ),
    }
    for name, table in tables.items():
        write_rounded(flagged(table, False, True), tmp_path / "dawid_skene" / f"{name}.csv")
    files = Files(tmp_path, read_result(tmp_path).files.paths)
    with print_style():
        drawn = {name: draw(files) for name, draw in LABEL_FIGURES.items() if name != "calibration"}

    for figure in drawn.values():
        texts = {text.get_text() for text in figure.findobj(Text)}
        assert "Simulated data · Fit not converged" in texts
        with print_style():
            assert layout_faults(figure) == []
    average, *own = (axes.images[0].get_array() for axes in drawn["confusion"].axes if axes.images)
    np.testing.assert_allclose(own, confusion[0])
    np.testing.assert_allclose(average, (98 * confusion[0, 0] + 97 * confusion[0, 1]) / 195)
    hardest = study.table("items")["difficulty"].nlargest(10)
    np.testing.assert_allclose(drawn["difficulty"].axes[1].lines[0].get_xdata(), hardest)
    by_class = drawn["votes"].axes[1:]
    assert [axes.get_title("left") for axes in by_class] == ["007", "NA", "<b>|", "$x^$"]
    without_votes = (data.votes[:-1] == 0).sum(axis=0)
    assert [axes.patches[0].get_height() for axes in by_class] == without_votes.tolist()


def test_of_many_annotators_the_busiest_and_the_surest_extremes_are_shown():
    accuracy = np.linspace(0.3, 0.9, 300)
    table = pd.DataFrame(
        {"n_labels": 10, "accuracy_low": accuracy - 0.1, "accuracy_high": accuracy + 0.1}
    )
    table.loc[[299, 7, 8], "n_labels"] = [500, 400, 300]
    table.loc[0] = [1, 0, 1]
    assert list(select_annotators(table).index) == [299, 7, 8, 298, 297, 296, 1, 2, 3]


def test_names_in_figures_stay_distinct():
    names = ["image_of_a_cat_0001.png", "image_of_a_dog_0001.png", "\U000e0fff", "Item #3", "NA"]
    shown = figure_names(names, names, "Item")
    assert list(shown.values()) == ["Item #1", "Item #2", "Item #3*", "Item #3", "NA"]


@pytest.mark.parametrize("converged", [True, False])
def test_summary_states_the_result_and_its_faults(tmp_path, converged):
    study = Study(tmp_path, random_data(known=[0] + [-1] * 39, simulated=True))
    p = [[1, 0, 0]] * 30 + [[0.2, 0.1, 0.7]] * 10
    study.add("additive", -1.0, p, converged, pareto_k=np.where(np.arange(40) < 3, 1, 0))
    study.add("dawid_skene", -2.0, p, switching=True)
    study.decide()
    page = study.do(jobs.explain_labels)[0].read_text(encoding="utf-8")
    for expected in (
        "These data are simulated",
        "The result is from additive" if converged else "additive 73%, dawid_skene 27%",
        "inferred: 39. Of these, 10 have",
        "; `needs_label.csv` ranks",
        r"| \<b\>\| | 10 | 7.0 |",
        f"| dawid_skene (did not converge) | -39.0 (0.0) | 0 | {0 if converged else 0.27:.2f} |",
        "| majority_vote | – | – | – |",
        "which class is which in dawid_skene",
        "recommended result: 3.",
    ):
        assert expected in page
    assert ("from fits that did not converge" in page) != converged


@pytest.mark.parametrize(
    ("n_annotators", "labels", "caveat"),
    [(1, 5, "There is one annotator"), (7, 2, "Most items have fewer than three"), (7, 3, None)],
)
def test_summary_says_when_the_priors_decide(tmp_path, n_annotators, labels, caveat):
    data = random_data(n_annotators=n_annotators)
    kept = np.arange(len(data.item)) % 5 < labels
    fewer = {name: getattr(data, name)[kept] for name in ("item", "annotator", "label")}
    study = Study(tmp_path, replace(data, **fewer))
    study.add("dawid_skene", -2.0)
    study.decide()
    page = study.do(jobs.explain_labels)[0].read_text(encoding="utf-8")
    assert caveat in page if caveat else "lean on the priors" not in page
