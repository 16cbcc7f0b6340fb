"""`check` on configs that `init` did not write."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_exports import block, check, mtirt, reading

RANDOM = np.random.default_rng(2)


def survey(table, items, scale=(1, 5), bins=None, **more):
    table.to_csv("a.csv", index=False)
    task = {"scale": list(scale), "items": items} | ({"bins": bins} if bins else {})
    return check({"ratings": "a.csv", "tasks": {"t": task}} | more)


@pytest.mark.parametrize(("stem", "stray"), [("E", "engnat"), ("A", "age"), ("a", "AGE")])
def test_a_glob_passes_over_a_word_that_starts_like_its_series(stem, stray):
    result = survey(block(stem + "{}").assign(**{stray: 2}), [f"{stem}*"])
    assert len(reading().dataset.items) == 5
    assert f"the pattern '{stem}*' also matches '{stray}'" in result.output


def test_an_error_names_the_pattern_that_took_the_column():
    result = survey(block("A{}").assign(A_total=40), ["A*"])
    assert result.exit_code == 1 and "'A_total' (taken by 'A*')" in result.output


@pytest.mark.parametrize(
    ("header", "values", "said"),
    [
        ("education", [1, 2, 3, 4, 5], "named like a fact"),
        ("m_mean", [2, 3, 4], "named like a total"),
        ("m6", [1, 2], "only the answers 1 and 2"),
    ],
)
def test_a_column_on_the_scale_that_is_no_item_is_named(header, values, said):
    table = block("m{}").assign(**{header: RANDOM.choice(values, 60)})
    assert said not in survey(table, list(table)[:5]).output
    assert said in survey(table, list(table)).output


def test_a_measurement_among_the_items_is_refused():
    table = block("m{}").assign(x=RANDOM.uniform(-4, 13, 60))
    result = survey(table, list(table), (-4, 13), bins=7)
    assert result.exit_code == 1 and "column 'x': its numbers are fractional" in result.output


def test_a_rare_zero_and_an_unrelated_item_are_named():
    table = block("m{}", 7).assign(m8=RANDOM.permutation(block("m{}")["m1"]))
    assert "no answer" not in survey(table, ["m*"], (1, 5)).output
    table.iloc[:2, 0] = 0
    said = survey(table, ["m*"], (0, 5)).output
    assert "0 is only 0.4% of the answers" in said and "scale: 'm8' (r =" in said


def test_the_items_that_a_group_never_saw_are_named():
    table = block("m{}").astype(object).assign(site=["x", "y"] * 30)
    table.loc[table["site"] == "y", ["m2", "m5"]] = ""
    assert "nobody in group 'y' answered 'm2', 'm5'" in survey(table, ["m*"], group="site").output


def test_counts_of_patterns_are_applied_or_named():
    Path("a.csv").write_text("r1,r2,Freq\nTRUE,TRUE,40\nTRUE,FALSE,2\nFALSE,TRUE,0\n")
    study = {"labels": "a.csv", "annotators": ["r*"]}
    assert "84 labels" in check(study).output
    pd.read_csv("a.csv").assign(word=list("abc")).to_csv("a.csv", index=False)
    said = check(study).output
    assert "6 labels" in said and "'Freq' is not used" in said


def test_true_and_false_may_not_be_mixed_with_one_and_zero():
    Path("a.csv").write_text("item,a,b\ni,TRUE,1\nj,FALSE,0\n")
    result = check({"labels": "a.csv", "annotators": ["a", "b"]})
    assert result.exit_code == 1 and "mix TRUE and FALSE with 1 and 0" in result.output


def test_gold_that_counts_from_zero_is_not_joined_to_numbered_rows():
    Path("a.csv").write_text("a,b\nx,x\ny,y\nx,y\n")
    Path("g.csv").write_text("item,truth\n0,x\n1,y\n2,x\n")
    assert (
        "one row off"
        in check({"labels": "a.csv", "annotators": ["a", "b"], "gold": "g.csv"}).output
    )


def test_an_input_in_another_studys_folder_is_refused():
    Path("results/b/data").mkdir(parents=True)
    Path("results/b/data/labels.csv").write_text("item,annotator,label\n")
    Path("c.yaml").write_text(
        "studies: {a: {labels: results/b/data/labels.csv}, b: {simulate: {design: ice_cream}}}"
    )
    assert "in the output folder results/b" in mtirt("check", "c.yaml").output
