import numpy as np
import pandas as pd
import pytest
from page_study import POOLED, changed, made_up, prose, read_result, tables, voted

from mtirt.io.findings import with_cautions
from mtirt.labels.report import items
from mtirt.labels.report.annotators import confusion_section
from mtirt.labels.report.difficulty import predictor_blocks
from mtirt.labels.report.items import changes_section
from mtirt.labels.report.page import design_section
from mtirt.labels.report.recommendation import vote_check_section
from mtirt.render.blocks import plain

STUDY = {"source": {"files": ["/home/ann/<b>x</b>/birds.csv"]}}


@pytest.fixture
def mixed(tmp_path):
    """One item of each kind, and a declared class that nobody used."""
    votes = [[3, 0, 0], [2, 1, 0], [1, 1, 0], [0, 0, 3], [0, 0, 0]]
    p = [[0.9, 0.1, 0], [0.2, 0.8, 0], [0, 1, 0], [1, 0, 0], [0.3, 0.3, 0.4]]
    data = voted(votes, known=[-1, -1, -1, 0, -1], all_classes=["-", "007", "NA", "<b>|"])
    result = made_up(tmp_path, data, p=np.pad(p, ((0, 0), (1, 0))), gold=["NA", "007", *[None] * 3])
    return changed(result, "needs_label.csv", item=["<b>|", "=x", "007", "NA"])


def test_each_item_has_its_own_label_vote_and_gold(mixed):
    (rows,) = tables(items.items_section(mixed).blocks)
    assert [[*row[:7], row[8]] for row in rows] == [
        ["<b>|", "NA", "007 or NA", "tie broken", None, 1, 2, 1],
        ["=x", "<b>|", None, "no votes", None, 0.4, 0, 2],
        ["007", "007", "007", "same", "NA", 0.9, 3, 3],
        ["NA", "NA", "007", "changed", "007", 0.8, 3, 4],
        ["$x^$", "007", "<b>|", "known", None, 1, 3, None],
    ]


def test_a_cut_table_keeps_the_changed_items_and_says_so(mixed, monkeypatch):
    assert "keep this page small" not in prose(items.items_section(mixed).blocks)
    monkeypatch.setattr(items, "MOST_ITEMS", 3)
    blocks = items.items_section(mixed).blocks
    assert [row[0] for row in tables(blocks)[0]] == ["<b>|", "=x", "NA"]
    assert "has 3 of 5 items: the 1 whose label changed, and of the rest" in prose(blocks)


def test_classes_are_counted_by_vote_and_by_result(mixed):
    blocks = changes_section(mixed).blocks
    by_class, moves = tables(blocks)
    assert [row[:4] for row in by_class] == [
        ["-", 0, 0, 0],
        ["007", 6, 2, 2],
        ["NA", 2, 0, 2],
        ["<b>|", 3, 1, 1],
    ]
    assert [row[4] for row in by_class] == pytest.approx([0, 2.4, 2.2, 0.4])
    assert moves == [["007", "NA", 1, 0.8]]
    assert "leaves out 2 items with no one winner" in prose(blocks)


def test_the_average_confusion_weights_annotators_by_their_labels(tmp_path):
    result = made_up(tmp_path, voted([[2, 1]], 2))
    result = changed(
        result, f"{POOLED}/confusion.csv", mean=[0.9, 0.1, 0.4, 0.6, 0.6, 0.4, 0.7, 0.3]
    )
    assert tables(confusion_section(result).blocks)[0] == [
        ["007", "NA", pytest.approx(0.8), pytest.approx(0.2)],
        ["NA", "007", pytest.approx(0.5), pytest.approx(0.5)],
    ]


def test_the_design_counts_the_labels_of_each_unit(mixed):
    assert tables(design_section(mixed, STUDY).blocks)[0] == [
        ["Items", 5, 0, 3, 3],
        ["Annotators", 3, 3, 4, 4],
        ["Classes in use", 3, 2, 3, 6],
    ]


def test_cautions_come_from_the_checks_file_or_else_from_the_design(mixed):
    assert "Items with no label: 1 of 5 ('=x')" in prose(design_section(mixed, STUDY).blocks)
    caution = "- /home/ann/<b>x</b>/birds.csv: left out\u2028'NA'."
    path = mixed.files.folder / "data/checks.txt"
    path.write_text(with_cautions("", [caution]), encoding="utf-8")
    listed = design_section(read_result(mixed.files.folder), STUDY).blocks[-1].items
    assert [plain(caution) for caution in listed] == ["- birds.csv: left out 'NA'."]


@pytest.mark.parametrize(
    ("columns", "phrases", "missed"),
    [
        ({}, ["6, which is within the 2 to 10", "no proof"], "0 of 2"),
        ({"observed": [9, 11]}, ["11, which is more than", "misses 2 of 2"], "2 of 2"),
        ({"observed": [18, 1]}, ["1, which is fewer than", "misses 1 of 2"], "1 of 2"),
        ({"observed": 0, "low": 0, "high": 0}, ["cannot be checked"], "0 of 0"),
    ],
)
def test_the_check_of_votes_reports_its_misses(tmp_path, columns, phrases, missed):
    result = changed(made_up(tmp_path), f"{POOLED}/vote_check.csv", **columns)
    blocks = vote_check_section(result).blocks
    assert all(phrase in prose(blocks) for phrase in phrases)
    assert tables(blocks)[0][0][4] == missed


def test_a_miss_by_any_model_in_the_mixture_is_named(tmp_path):
    result = made_up(tmp_path, elpd={POOLED: -2.0, "additive": -1.0})
    assert "Also in the result" not in prose(vote_check_section(result).blocks)
    result = changed(result, f"{POOLED}/vote_check.csv", observed=[9, 11])
    assert f"one level of agreement: {POOLED}." in prose(vote_check_section(result).blocks)


def test_a_coefficient_is_read_by_its_own_models_sign(tmp_path):
    data = voted([[2, 1]] * 20, predictors=np.arange(20.0)[:, None], predictor_names=["007"])
    lows = {"binary_irt": 0.1, "flattening": 0.1, "additive": -0.1}
    made_up(tmp_path, data, dict.fromkeys(lows, -1.0), failed=["flattening"])
    for model, low in lows.items():
        row = {"predictor": "007", "class": "NA", "mean": 0.3, "low": low, "high": 0.5}
        pd.DataFrame([row]).to_csv(tmp_path / model / "coefficients.csv", index=False)
    assert tables(predictor_blocks(read_result(tmp_path)))[0] == [
        ["binary_irt", "007", "", 0.3, 0.1, 0.5, "easier"],
        ["flattening (did not converge)", "007", "", 0.3, 0.1, 0.5, "harder"],
        ["additive", "007", "NA", 0.3, -0.1, 0.5, "unclear"],
    ]
