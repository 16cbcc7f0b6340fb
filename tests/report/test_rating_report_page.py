"""Whole reports of awkward studies, from the files that the earlier stages write."""

import re
import warnings
from dataclasses import replace

import pandas as pd
import pytest

from mtirt.io.findings import with_cautions
from mtirt.io.tables import read_own_csv
from mtirt.ratings.data.dataset import Task
from mtirt.ratings.report.page import build_page
from mtirt.render.blocks import Bullets, Code, Notice, Table, plain
from mtirt.render.html import write_page
from mtirt.render.markup import write_summary
from mtirt.render.provenance import StudyFiles
from predict.predict_cases import small_dataset
from report.rating_report_cases import whole_study

TASKS = [
    Task("person", 1, 5, ["i1"], subscales={"mean": ["i0", "i1"]}),
    Task("<b>x</b>", 0, 1),
    Task("NA", -3, 3),
]
GROUPS = {"000": "007", "001": "007", "002": "NA", "003": "NA", "004": "alone"}
GROUPED = replace(small_dataset(TASKS, n_persons=6), groups=GROUPS)
# The last person gave no answer.
GROUPED.ratings.loc[GROUPED.ratings["person"] == "005", "rating"] = pd.NA
STUDIES = {
    "grouped": (GROUPED, ["GPCM", "mtGPCM_RStj"], "mtGPCM_RStj"),
    "not converged": (GROUPED, ["GPCM_RSj"], "GPCM_RSj", False),
    "two categories": (small_dataset([Task("loo", 0, 1)]), ["mtPCM_RSt"]),
    "no style": (replace(GROUPED, groups={"000": "only"}), ["PCM"]),
}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return {
        name: whole_study(tmp_path_factory.mktemp("study"), *arguments)
        for name, arguments in STUDIES.items()
    }


def sections(files, study):
    return {each.anchor: each.blocks for each in build_page(StudyFiles(files), study).sections}


def first_table(blocks):
    table = next(block for block in blocks if isinstance(block, Table))
    names = [f"{column.group} {column.title}".strip() for column in table.columns]
    return pd.DataFrame(table.rows, columns=names)


@pytest.fixture(scope="module")
def grouped(studies):
    return sections(*studies["grouped"])


@pytest.mark.parametrize("name", STUDIES)
def test_an_awkward_study_has_a_report(name, studies, tmp_path):
    html, summary = tmp_path / "report.html", tmp_path / "summary.txt"
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        files, study = studies[name]
        built = build_page(StudyFiles(files), study)
    write_page(built, html)
    write_summary(built, summary)
    page = html.read_text(encoding="utf-8")
    assert "<b>x</b>" not in page
    assert not re.search(r"[ >(]nan\b", page)
    assert "simulated" in summary.read_text(encoding="utf-8").lower()


def test_the_evidence_comes_in_order(grouped):
    expected = "design style models figures curves correction groups checks persons items"
    assert list(grouped) == [*expected.split(), "sampler", "methods"]


def test_the_design_counts_the_rows(grouped):
    shown = first_table(grouped["design"]).set_index("Task")
    for task, rows in GROUPED.ratings.groupby("task"):
        answers = rows.dropna()
        counts = (
            len(answers),
            len(rows) - len(answers),
            answers.duplicated(["person", "item"]).sum(),
        )
        assert tuple(shown.loc[task, ["Answers", "Missing", "Repeats"]]) == counts
    assert list(shown["Persons"]) == [5, 5, 5]
    assert list(shown["Reversed"]) == [1, 0, 0]


def test_each_person_has_their_own_numbers(grouped, studies):
    shown = first_table(grouped["persons"]).set_index("Person")
    assert shown["Group"].dropna().to_dict() == GROUPS
    fitted = read_own_csv(studies["grouped"][0]["mtGPCM_RStj/persons.csv"])
    for column, rows, value in (
        ("Style γ Low", "parameter == 'gamma'", "low"),
        ("Stretch λ Mean", "parameter == 'gamma_scale'", "mean"),
        ("Trait θ person: mean", "subscale == 'mean'", "mean"),
        ("Trait θ NA", "task == 'NA'", "mean"),
    ):
        expected = fitted.query(f"{rows} and person != '005'").set_index("person")[value]
        assert shown[column].dropna().to_dict() == expected.to_dict()


def test_each_item_has_its_own_numbers(grouped, studies):
    shown = first_table(grouped["items"]).set_index(["Task", "Item"])
    files = studies["grouped"][0]
    means = read_own_csv(files["corrected.csv"]).groupby(["task", "item"])["corrected"].mean()
    assert shown["Mean Corrected"].to_dict() == pytest.approx(means.to_dict())
    slopes = read_own_csv(files["mtGPCM_RStj/items.csv"]).query("parameter == 'alpha'")
    slopes = slopes[~slopes["prior_only"]].set_index(["task", "item"])["mean"]
    assert shown["Slope"].dropna().to_dict() == slopes.to_dict()


def test_a_failed_fit_is_flagged_ahead_of_its_numbers(studies, grouped):
    failed = sections(*studies["not converged"])
    for anchor in ("models", "curves", "correction", "groups", "checks", "persons", "items"):
        assert isinstance(failed[anchor][0], Notice), anchor
        assert "GPCM_RSj did not converge" in plain(failed[anchor][0].text)
        assert not isinstance(grouped[anchor][0], Notice)


def test_only_a_converged_correction_has_findings(studies, grouped):
    assert "Ratings moved by" in plain(grouped["correction"][0].items[0])
    failed = sections(*studies["not converged"])["correction"]
    assert not any(isinstance(block, Bullets) for block in failed)


def test_warnings_about_the_data_name_no_folder(studies, tmp_path):
    files, study = studies["no style"]
    checks = tmp_path / "checks.txt"
    checks.write_text(with_cautions("", ["/home/me/a.csv: odd. See `exclude`."]), encoding="utf-8")
    study = study | {"source": study["source"] | {"files": ["/home/me/a.csv"]}}
    design = sections(files | {"data/checks.txt": checks}, study)["design"]
    assert design[-1].items == [["a.csv: odd. See ", Code("exclude"), "."]]


def test_different_reasons_for_no_contrast_are_not_run_together(studies, tmp_path):
    files, study = studies["grouped"]
    table = read_own_csv(files["group_contrasts.csv"])
    reasons = table["group"].map({"alone": "one person"}).fillna("`nobody`")
    table = table.assign(difference=None, low=None, high=None, note=reasons)
    table.to_csv(path := tmp_path / "c.csv", index=False)
    blocks = sections(files | {"group_contrasts.csv": path}, study)["groups"]
    (traits,) = [b for b in blocks if getattr(b, "title", "") == "Differences in traits"]
    shown = first_table(traits.blocks)
    caption = plain(traits.blocks[0].caption)
    assert shown["Note"].nunique() == 2
    for group, number in zip(shown["Group"], shown["Note"], strict=True):
        assert f"Note {number}: {'one person' if group == 'alone' else 'nobody'}." in caption


def test_nothing_is_called_corrected_where_nothing_was(studies):
    unchanged = sections(*studies["no style"])
    for anchor in ("correction", "items"):
        assert not any("Corrected" in name for name in first_table(unchanged[anchor]))
    assert "no correction was applied" in plain(unchanged["persons"][0].text)
    assert "Add GPCM_RSt and mtGPCM_RSt" in plain(unchanged["figures"][0].text)
