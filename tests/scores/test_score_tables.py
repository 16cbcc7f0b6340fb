"""The tables against pandas, SciPy and textbook formulas, on simulated answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from score_cases import read, run_jobs

from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.icc import icc21
from mtirt.ratings.scores.means import correlate, item_means, person_scores, scale_scores
from mtirt.ratings.scores.versions import Version, z_scores
from mtirt.scores.pooling import pool
from predict.predict_cases import small_dataset

MODEL = "mtGPCM_RStj"
TASKS = [
    Task("NA", 1, 5, ["i1"]),
    Task("=1+1", 0, 3, ["i2"], recoded=True, subscales={"007": ["i2", "i3"]}),
    Task("気分", -3, 3),
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    files = run_jobs(small_dataset(TASKS, 12, 4), folder, MODEL, converged=False)
    tables = {name: read(path) for name, path in files.items()}
    return tables | {"model": read(folder / MODEL / "ratings.csv")}


def test_corrected_is_the_models_own_and_every_table_is_flagged(study):
    first = ["person", "task", "item", "rating", "corrected"]
    corrected = study["corrected"]
    assert list(corrected)[:6] == [*first, "model"]
    pd.testing.assert_frame_equal(corrected[first], study["model"][first], check_exact=True)
    answered = corrected.dropna(subset="rating")
    assert (
        answered["corrected"]
        .between(answered.corrected_low - 0.2, answered.corrected_high + 0.2)
        .all()
    )
    sets = study["plausible"].filter(like="plausible_")
    assert sets.shape[1] == 20
    assert sets.isna().eq(corrected["rating"].isna(), axis=0).all(axis=None)
    for name in {name for name, table in study.items() if len(table)} - {"norm_correlations"}:
        assert study[name].iloc[:, -2:].drop_duplicates().to_dict("records") == [
            {"converged": False, "simulated": True}
        ]


def test_item_means_and_raw_intervals(study):
    for row in study["item_means"].itertuples():
        own = study["corrected"].query("task == @row.task and item == @row.item").dropna()
        assert [row.raw, row.corrected, row.z] == pytest.approx(
            list(own[["rating", "corrected", "z_rating"]].mean())
        )
        if row.item != "i0":
            expected = stats.ttest_1samp(own["rating"], 0).confidence_interval()
            assert (row.raw_low, row.raw_high) == pytest.approx(tuple(expected))


def test_repeats_that_agree_do_not_narrow_an_interval():
    once = small_dataset(TASKS, 8).ratings.drop_duplicates(["person", "task", "item"])
    widths = []
    for table in (once, pd.concat([once, once])):
        dataset = Dataset(table.reset_index(drop=True), TASKS)
        raw = Version("raw", table["rating"].to_numpy(float, na_value=np.nan))
        widths.append(item_means(dataset, [raw]).eval("raw_high - raw_low"))
    np.testing.assert_allclose(*widths)


def test_scale_scores_turn_only_the_items_that_the_file_has_not(study):
    table = study["corrected"].copy()
    turned = (table["task"] == "NA") & (table["item"] == "i1")
    table.loc[turned, ["rating", "corrected"]] = 6 - table.loc[turned, ["rating", "corrected"]]
    in_subscale = (table["task"] == "=1+1") & table["item"].isin(["i2", "i3"])
    table["scale"] = table["task"].mask(in_subscale, "=1+1: 007")
    expected = table.groupby(["person", "scale"])[["rating", "corrected"]].mean()
    found = study["scale_scores"].set_index(["person", "scale"]).loc[expected.index]
    np.testing.assert_allclose(found[["raw", "corrected"]], expected, atol=1e-8)


def test_a_scores_interval_is_the_pooled_error_of_measurement_within_the_scale(study):
    answers = study["corrected"].query("task == '気分'").dropna(subset="rating")
    answers = answers.drop_duplicates(["person", "item"])
    dataset = Dataset(
        answers[["person", "task", "item", "rating"]].reset_index(drop=True), TASKS[2:]
    )
    raw = Version("raw", answers["rating"].to_numpy(float))
    table = scale_scores(dataset, {"raw": person_scores(dataset, raw)})
    residuals = answers["rating"] - answers.groupby("person")["rating"].transform("mean")
    df = len(answers) - answers["person"].nunique()
    half = stats.t.ppf(0.975, df) * np.sqrt((residuals**2).sum() / df / table["n_items"])
    np.testing.assert_allclose(table["raw_low"], (table["raw"] - half).clip(lower=-3))
    np.testing.assert_allclose(table["raw_high"], (table["raw"] + half).clip(upper=3))
    short = study["scale_scores"].query("scale == '=1+1: 007'").dropna(subset="corrected")
    assert (short["corrected_high"] - short["corrected_low"]).between(0.1, 3).all()


def test_raw_correlations_are_scipys(study):
    scores = study["scale_scores"].pivot(index="person", columns="scale", values="raw")
    assert len(study["scale_correlations"]) == 6
    for row in study["scale_correlations"].itertuples():
        expected = stats.pearsonr(*scores[[row.scale, row.other_scale]].dropna().to_numpy().T)
        assert (row.raw, row.raw_low, row.raw_high) == pytest.approx(
            (expected.statistic, *expected.confidence_interval())
        )
        if "気分" in (row.scale, row.other_scale):
            assert np.isnan(row.z)
            assert row.note.endswith("in: z")


def test_noise_between_sets_widens_a_correlations_interval():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 103, 1)) + rng.normal(size=(2, 103, 200))
    z = np.arctanh([stats.pearsonr(a, b).statistic for a, b in zip(x.T, y.T, strict=True)])
    half = 1.96 * np.sqrt(1 / 100 + 1.005 * z.var(ddof=1))
    expected = np.tanh(z.mean() + np.array([0, -half, half]))
    np.testing.assert_allclose(correlate(x, y), expected, atol=1e-3)


def test_summary_gives_the_change_and_the_icc_of_first_answers(study):
    for row in study["correction_summary"].itertuples():
        own = study["corrected"].query("task == @row.task").dropna(subset="rating")
        assert row.mean_absolute_change == pytest.approx((own.corrected - own.rating).abs().mean())
        first = own.drop_duplicates(["person", "item"])
        assert row.icc_corrected == pytest.approx(
            icc21(first["item"], first.person, first.corrected)
        )
        assert "no proof" in row.note


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=20), st.floats(0.1, 9), st.integers(2, 99))
def test_pooling_is_barnard_and_rubins(estimates, within, df):
    m, between = len(estimates), np.var(estimates, ddof=1)
    total = within + (1 + 1 / m) * between
    expected = df
    if between:
        r = (1 + 1 / m) * between / within
        old, observed = (m - 1) * (1 + 1 / r) ** 2, (df + 1) / (df + 3) * df / (1 + r)
        expected = max(old * observed / (old + observed), min(df, 3))
    pooled = pool(np.array(estimates, dtype=float), within, df)
    assert (pooled.variance, pooled.df) == pytest.approx((total, expected))


def test_z_scores_are_scipys_of_the_answers_as_given():
    dataset = small_dataset(TASKS, 5, 4)
    table = dataset.ratings.assign(
        given=dataset.category, z=z_scores(dataset).z, overall=z_scores(dataset, False).z
    )
    table.loc[dataset.recoded, ["z", "overall"]] *= -1
    assert table["z"].isna().equals(table["rating"].isna())
    table = table.dropna()
    for _, own in table.groupby(["person", "task"]):
        np.testing.assert_allclose(own["z"], stats.zscore(own["given"], ddof=1), atol=1e-12)
    for _, own in table.groupby("person"):
        place = own["given"] / own["task"].map({"NA": 4, "=1+1": 3, "気分": 6})
        np.testing.assert_allclose(own["overall"], stats.zscore(place, ddof=1), atol=1e-12)


def test_z_scores_map_back_and_a_constant_person_gets_the_mean():
    table = pd.DataFrame({"person": [*"aaabbb"], "task": "t", "item": [*"xyzxyz"]})
    table["rating"] = pd.array([1, 3, 5, 2, 2, 2], dtype="Int64")
    found = z_scores(Dataset(table, [Task("t", 1, 7)]))
    np.testing.assert_allclose(found.z, [-1, 0, 1, 0, 0, 0], atol=1e-12)
    np.testing.assert_allclose(found.rating, 2.5 + np.sqrt(2) * found.z)


def test_without_a_correction_nothing_moves(tmp_path):
    files = run_jobs(small_dataset(TASKS, 6), tmp_path, None, ["PCM"])
    corrected = read(files["corrected"])
    assert corrected["corrected"].equals(corrected["rating"])
    assert set(corrected["model"]) == {"none"}
    assert read(files["plausible"])["plausible_20"].equals(corrected["rating"])
    for name in ("item_means", "scale_scores", "scale_correlations"):
        table = read(files[name])
        np.testing.assert_array_equal(table["raw_low"], table["corrected_low"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("design", ["one binary task", "constant", "gaps"])
def test_thin_designs_give_empty_cells_and_no_infinite_ones(design, tmp_path):
    dataset = small_dataset([Task("t", 0, 1)] if design == "one binary task" else TASKS, 3, 3)
    table = dataset.ratings
    if design == "constant":
        table["rating"] = pd.array([1] * len(table), dtype="Int64")
    if design == "gaps":
        table.loc[(table["person"] == "000") | (table["task"] == "NA"), "rating"] = pd.NA
    dataset = replace(dataset, groups={"000": "a", "001": "b", "002": "b"})
    files = run_jobs(dataset, tmp_path, MODEL, group_means=True)
    for path in files.values():
        assert not np.isinf(read(path).select_dtypes("number").to_numpy(float)).any()
    assert read(files["scale_correlations"])["raw"].isna().all()
    assert not read(files["group_contrasts"])["estimable"].any()
