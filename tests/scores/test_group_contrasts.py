from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from score_cases import read, run_jobs

from mtirt.core.errors import InputError
from mtirt.ratings.report.group_figures import group_figure
from mtirt.ratings.scores.group_tables import group_tests
from mtirt.ratings.scores.groups import GroupPairs, Measure, Pair, welch
from mtirt.render.figures import print_style
from predict.predict_cases import TASKS, small_dataset

MODEL = "mtGPCM_RStj"
# In sorted order, which sets their made-up means. The last person has no group.
LABELS = ["007"] * 4 + ["NA"] * 6 + ["lacks"] * 2 + ["one"]


def grouped():
    dataset = small_dataset(TASKS, len(LABELS) + 1, 4)
    groups = {f"00{person}": label for person, label in enumerate(LABELS)}
    table = dataset.ratings
    table.loc[(table["person"].map(groups) == "lacks") & (table["task"] == "NA"), "rating"] = pd.NA
    return replace(dataset, groups=groups)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    files = run_jobs(grouped(), folder, MODEL, ["PCM", "GPCM", MODEL], group_means=True)
    return {name: read(path) for name, path in files.items()}


def contrast(table, **wanted):
    rows = table[(table[list(wanted)].fillna("") == pd.Series(wanted)).all(axis=1)]
    assert len(rows) == 1
    return rows.iloc[0]


def test_scale_scores_follow_welch_against_the_largest_group(study):
    scores = study["scale_scores"].query("scale == '気分'")
    a, b = (scores[scores["group"] == name] for name in ("007", "NA"))
    place = {"measure": "scale_score", "scale": "気分", "group": "007"}
    row = contrast(study["group_contrasts"], version="raw", **place)
    test = stats.ttest_ind(a["raw"], b["raw"], equal_var=False)
    assert row["reference"] == "NA"
    assert list(row[["low", "high", "df", "p_value"]]) == pytest.approx(
        [*test.confidence_interval(), test.df, test.pvalue]
    )
    row = contrast(study["group_contrasts"], version="corrected", **place)
    assert row["difference"] == pytest.approx(a["corrected"].mean() - b["corrected"].mean())


def test_a_shift_that_varies_between_sets_adds_its_variance():
    rng = np.random.default_rng(0)
    first, value, shift = np.arange(4000) < 2000, rng.normal(size=4000), rng.normal(0, 0.03, 200)
    pair = Pair("a", "b", first, ~first, "", True)
    sets = value[:, np.newaxis] + np.outer(first, shift)
    found = welch(pair.contrast("", "", "", ""), pair, value, sets)
    variance = stats.sem(value[first]) ** 2 + stats.sem(value[~first]) ** 2 + shift.var(ddof=1)
    assert found.high - found.low == pytest.approx(2 * 1.96 * np.sqrt(variance), rel=0.01)


@pytest.mark.parametrize(
    ("measure", "scores"), [("extreme_rate", (1, 5, -3, 3)), ("midpoint_rate", (3, 3, 0, 0))]
)
def test_rates_count_the_tasks_that_have_such_answers(study, measure, scores):
    table = study["corrected"].query("task != 'yes|no'").dropna(subset="rating")
    such = table["rating"].isin(scores[:2]).where(table.task == "NA", table.rating.isin(scores[2:]))
    rates = such.groupby(table["person"]).mean().groupby(grouped().groups).mean()
    row = contrast(study["group_contrasts"], measure=measure, scale="", group="007", version="raw")
    assert row["difference"] == pytest.approx(rates["007"] - rates["NA"])


def test_parameters_come_from_the_group_means(study):
    table = study["group_contrasts"]
    for version, model in (("raw", "GPCM"), ("corrected", MODEL)):
        row = contrast(table, measure="theta", scale="気分", group="007", version=version)
        found = row[["model", "difference", "low", "high", "standardised"]]
        assert list(found) == [model, -3.5, -4, -3, -1.75]
    assert contrast(table, measure="theta_with_shift", scale="気分", group="007").difference == -5
    assert table.query("measure == 'theta_with_shift' and scale == 'NA'").empty  # keyed both ways
    row = contrast(table, measure="gamma", group="lacks")
    assert row["difference"] == 1.5
    assert "centring" in row["note"]
    assert table["assumption"].str.contains("work alike").all()


def test_what_cannot_be_estimated_is_marked_and_empty(study):
    table = study["group_contrasts"]
    for query, why in (
        ("group == 'one'", "only one"),
        ("group == 'lacks' & scale == 'NA'", "nobody"),
    ):
        rows = table.query(query)
        assert set(rows["note"].str[: len(why)]) == {why}
        assert not rows["estimable"].any()
        assert rows["low"].isna().all()


def test_single_task_style_and_another_reference(tmp_path):
    files = run_jobs(grouped(), tmp_path, None, ["GPCM_RSt"], "007", group_means=True)
    table = read(files["group_contrasts"])
    assert contrast(table, measure="gamma", scale="気分", group="NA")["difference"] == 3.5
    assert "two categories" in contrast(table, measure="gamma", scale="yes|no", group="NA")["note"]


def test_a_fit_without_group_means_says_so(tmp_path):
    table = read(run_jobs(grouped(), tmp_path, MODEL, converged=False)["group_contrasts"])
    assert "priors: pooled" in contrast(table, measure="gamma", group="007")["note"]
    assert table["converged"].isna().equals(table["model"].isna())
    with print_style():
        texts = [text.get_text() for text in group_figure(table, True).texts]
    assert "Simulated data · Fit not converged" in texts


def test_only_a_model_links_groups_through_others():
    dataset = grouped()
    table, group = dataset.ratings, dataset.ratings["person"].map(dataset.groups)
    early = table["item"].isin(["i0", "i1"])
    table.loc[((group == "007") & early) | ((group == "NA") & ~early), "rating"] = pd.NA
    groups, rows = GroupPairs(dataset, None), np.ones(len(table), dtype=bool)
    for through_others, obstacle in ((False, "the groups have no item in common"), (True, "")):
        pairs = {pair.group: pair for pair in groups.among(rows, through_others)}
        assert pairs["007"].obstacle == obstacle
    value = np.arange(len(dataset.persons), dtype=float)
    measure = Measure(("scale_score", "a", "raw", ""), rows, value, np.tile(value, (2, 1)).T)
    assert group_tests(groups, [measure], []).empty
    assert len(group_tests(GroupPairs(grouped(), None), [measure], [])) == 1


def test_an_unknown_reference_is_refused():
    with pytest.raises(InputError, match=r"reference_group: '7'.*007"):
        GroupPairs(grouped(), "7")
