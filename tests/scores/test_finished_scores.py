"""The files that users are sent to: estimates, persons.csv, the keyed columns and validity.csv."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from score_cases import read

from mtirt.ratings.data.dataset import Task
from mtirt.ratings.report.page import build_page
from mtirt.render.blocks import plain
from mtirt.render.provenance import StudyFiles
from predict.predict_cases import small_dataset
from report.rating_report_cases import whole_study

MODEL = "mtGPCM_RStj"
TASKS = [Task("group", 1, 5, ["i1"]), Task("B", 0, 3, ["i2"], recoded=True), Task("faces", 1, 7)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    dataset = small_dataset(TASKS, 14, 6)
    ratings = dataset.ratings.drop_duplicates(["person", "task", "item"], ignore_index=True)
    # Only B keeps its missing answers.
    ratings["rating"] = ratings["rating"].fillna(2).where(ratings["task"] != "B", ratings["rating"])
    groups = {person: "0" + str(n % 2) for n, person in enumerate(dataset.persons)}
    criterion = pd.DataFrame({"person": dataset.persons[::-1], "test": np.arange(14) ** 2})
    files, settings = whole_study(
        folder,
        replace(dataset, ratings=ratings, groups=groups),
        [MODEL],
        MODEL,
        stimuli=["faces"],
        criterion=criterion,
        withheld=["faces"],
    )
    tables = {file.stem: read(file) for file in folder.glob("*.csv")}
    return tables | {"page": build_page(StudyFiles(files), settings)}


def test_averaging_the_keyed_column_gives_the_scores_and_the_group_gap(study):
    long, scores = study["corrected"], study["scale_scores"].set_index(["person", "scale"])
    assert set(long.loc[long["key"] < 0, "task"] + long.loc[long["key"] < 0, "item"]) == {"groupi1"}
    means = long.groupby(["person", "scale"])[["keyed_rating", "keyed"]].mean().loc[scores.index]
    np.testing.assert_allclose(means, scores[["raw", "corrected"]])
    by_group = long[long["scale"] == "group"].groupby("group")["keyed"].mean()
    rows = study["group_contrasts"].query("measure == 'scale_score' and version == 'corrected'")
    row = rows.set_index("scale").loc["group"]
    assert row["difference"] == pytest.approx(by_group[row["group"]] - by_group[row["reference"]])
    sets = study["plausible"]
    turned = sets["plausible_3"].where(sets["key"] > 0, 6 - sets["plausible_3"])
    pd.testing.assert_series_equal(sets["keyed_3"], turned, check_names=False)


def test_a_withheld_task_is_unchanged_everywhere(study):
    for name in ("corrected", "plausible", "item_means", "scale_scores", "correction_summary"):
        models = study[name].groupby("task")["model"].agg(set).to_dict()
        assert models == {"group": {MODEL}, "B": {MODEL}, "faces": {"none"}}
    long = study["corrected"].dropna(subset="rating")
    moved = (long["corrected"] != long["rating"]) | (long["corrected_sd"] > 0)
    assert moved.groupby(long["task"]).any().to_dict() == {"group": True, "B": True, "faces": False}
    sets = study["plausible"].query("task == 'faces'")
    assert sets.filter(like="plausible_").eq(sets["rating"], axis=0).all(axis=None)


def test_with_complete_answers_a_questionnaires_estimates_are_its_corrected_means(study):
    ends = pd.DataFrame([(t.name, t.low, t.high) for t in TASKS], columns=["task", "low", "high"])
    for name in ("item_means", "scale_scores"):
        table = study[name].merge(ends).dropna(subset="raw")
        ordered = table[["low", "estimate_low", "estimate", "estimate_high", "high"]]
        assert (np.diff(ordered, axis=1) >= 0).all()
        whole = table[table["task"] == "group"]
        np.testing.assert_allclose(whole["estimate"], whole["corrected"])


def test_persons_has_one_row_each_whatever_the_scales_are_called(study):
    persons, scores = study["persons"].set_index("person"), study["scale_scores"]
    assert list(persons.index) == list(scores["person"].unique())
    for name in ("estimate", "estimate_low", "raw"):
        wide = scores.pivot(index="person", columns="scale", values=name).loc[persons.index]
        np.testing.assert_allclose(persons[[f"{scale}_{name}" for scale in wide]], wide)
    assert set(persons["group"]) == {"00", "01"}
    assert persons[["gamma", "gamma_scale", "gamma_shift", "flagged"]].notna().all(axis=None)
    assert persons["weight"].mean() == pytest.approx(1)
    odd = study["corrected"].query("task != 'B'")
    middle = (odd["rating"] == odd["task"].map({"group": 3, "faces": 4})).groupby(odd["person"])
    np.testing.assert_allclose(persons["midpoint_rate"], middle.mean()[persons.index])


def test_the_criterion_is_joined_by_id(study):
    row = study["validity"].query("level == 'person' and task == 'group' and version == 'raw'")
    theirs = stats.pearsonr(study["persons"]["group_raw"], np.arange(14)[::-1] ** 2)
    assert row["r"].item() == pytest.approx(theirs.statistic)


def test_the_page_opens_with_the_file_and_the_decision_in_plain_words(study):
    first, second, third, *_ = study["page"].answers
    assert "item_means.csv" in first.headline and "take keyed" in plain(first.detail)
    assert "in 2 of 3 tasks" in second.headline and "“faces”" in plain(second.detail)
    assert "your criterion" in third.headline
    text = " ".join(each.headline + plain(each.detail) for each in (first, second, third))
    assert [word for word in ("R-hat", "elpd", "PCM") if word in text] == []
