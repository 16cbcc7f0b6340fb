"""One simulated study with groups, covariates, vignettes and a biased item, against its truth."""

import numpy as np
import pandas as pd
import pingouin
import pytest
from click.testing import CliRunner
from culture_cases import EFFECTS, survey
from scipy import stats

import mtirt
from browser.browser_pages import check_report
from manual.documented_outputs import RATING_PAGES, undocumented
from mtirt.cli.main import main
from mtirt.io.tables import read_own_csv
from mtirt.ratings.scores.bias import purified

pytestmark = pytest.mark.filterwarnings("ignore::mtirt.UnreliableResultWarning")
FRAME, TASKS = survey(1, persons=300, items=6, bias={"trust2": 1.2}, vignettes=3)
FRAME.loc[::6, "culture"] = "c"  # in truth, more of a


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    settings = {"models": ["mtGPCM_RStj"], "sampler": {"method": "laplace", "draws": 400}}
    settings |= {"group": "culture", "reference_group": "a", "covariates": ["age", "hand"]}
    folder = tmp_path_factory.mktemp("cultures") / "s"
    return mtirt.fit(FRAME, tasks=TASKS, correct_with="mtGPCM_RStj", results=folder, **settings)


def test_the_biased_item_alone_is_flagged_and_its_scale_is_compared_without_it(study):
    (row,) = study.dif.query("flagged").itertuples()
    assert (row.item, row.group, row.reference) == ("trust2", "b", "a") and row.low > 0.3
    without = study.group_contrasts.query("measure == 'scale_score_without_biased_items'")
    others = study.corrected.query("scale == 'trust' and item != 'trust2'")
    means = others.groupby("group")["keyed"].mean()
    (row,) = without.query("group == 'b' and version == 'corrected'").itertuples()
    assert row.difference == pytest.approx(means["b"] - means["a"])


def test_a_biased_item_lends_nothing_to_its_neighbours():
    slopes, bias = np.linspace(0.5, 1.5, 9), np.eye(9)[1] * 0.5 + np.eye(9)[7] * 0.4
    gaps = bias - slopes * (slopes @ bias) / (slopes @ slopes)
    found, _ = purified(gaps, np.full(9, 1e-3), slopes[:, None], np.zeros(9, int), np.full(9, 99))
    np.testing.assert_allclose(found, bias, atol=1e-12)


def test_effects_are_per_unit_and_against_the_commonest_level(study):
    effects = study.covariate_effects.query("parameter == 'theta'").set_index(
        ["covariate", "scale"]
    )
    age, hand = effects.loc["age", "calm"], effects.loc["hand", "trust"]
    assert 0 < age["low"] < EFFECTS["age"][0] < age["high"]
    assert (hand["level"], hand["reference"]) == ("left", "right")
    # Within 3 SDs: one interval in 20 misses, and the long test measures that rate.
    assert abs(hand["mean"] - EFFECTS["hand"][1]) < 0.75 * (hand["high"] - hand["low"])
    assert hand["low"] > 0
    assert study.persons[["age", "hand"]].values.tolist() == FRAME[["age", "hand"]].values.tolist()


def test_the_groups_styles_are_told_apart_at_equal_trait(study):
    rows = study.group_contrasts.set_index(["measure", "group"]).sort_index()
    for measure, sign in (("extreme", -1), ("midpoint", 1), ("agreement", 1)):
        b, c = (rows.loc[[(f"expected_{measure}_rate", name)]].iloc[0] for name in "bc")
        assert min(sign * b["low"], sign * b["high"]) > 0 and c["low"] < 0 < c["high"]
    assert "The groups differ in response style" in (study.path / "summary.txt").read_text()
    assert not study.group_contrasts["note"].str.contains("keyed both ways").any()


def test_the_reviewers_tables_agree_with_other_software(study):
    scores, where = (
        study.scale_scores.query("scale == 'calm'"),
        "scale == 'calm' and version == 'raw'",
    )
    items = FRAME[[f"calm{i}" for i in range(1, 7)]]  # not the vignettes
    items = items.assign(calm3=6 - items["calm3"], calm6=6 - items["calm6"])
    np.testing.assert_allclose(scores["raw"], items.mean(axis=1))
    alpha = study.scale_reliability.set_index("scale").loc["calm", "alpha_raw"]
    assert alpha == pytest.approx(pingouin.cronbach_alpha(items)[0])
    test = study.group_tests.query(f"measure == 'scale_score' and {where}")
    expected = pingouin.welch_anova(scores, "raw", "group").iloc[0, 1:5].to_numpy(float)
    np.testing.assert_allclose(test[["df_between", "df", "f", "p_value"]].iloc[0], expected, 1e-6)
    by_group, pairs = dict(list(scores.groupby("group")["raw"])), study.group_pairs.query(where)
    welch = [
        stats.ttest_ind(by_group[row.group], by_group[row.reference], equal_var=False).pvalue
        for row in pairs.itertuples()
    ]
    assert len(pairs) == 3
    np.testing.assert_allclose(pairs["p_holm"], pingouin.multicomp(welch, method="holm")[1], 1e-6)
    means = study.group_means.query(f"measure == 'scale_score' and {where} and group == 'b'")
    interval = stats.ttest_1samp(by_group["b"], 0).confidence_interval()
    np.testing.assert_allclose(means[["low", "high"]].iloc[0], interval)
    by_item = study.group_item_means.query("item == 'drive3'").set_index("group")["raw"]
    np.testing.assert_allclose(by_item.sort_index(), FRAME.groupby("culture")["drive3"].mean())


def test_the_studys_own_persons_score_as_they_did_in_the_fit(study):
    new, keys = study.score(FRAME[::-2]), ["person", "item"]
    both = new.corrected.merge(study.corrected, on=keys, suffixes=("", "_fit"))
    assert len(both) == 150 * 21 and (both["rating"] == both["rating_fit"]).all()
    assert (both["corrected"] - both["rating"]).corr(both["corrected_fit"] - both["rating"]) > 0.99
    both = new.scale_scores.merge(study.scale_scores, on=["person", "scale"], suffixes=("", "_fit"))
    for name in ("estimate", "estimate_low", "estimate_high"):
        assert (both[name] - both[f"{name}_fit"]).abs().mean() < 0.02


def test_one_person_with_some_items_is_scored_by_the_command(study, tmp_path):
    FRAME[["person", "calm1", "trust3"]][:1].rename(columns=str.upper).to_csv(
        tmp_path / "new.csv", sep=";", index=False
    )
    command = ["score", str(study.path), str(tmp_path / "new.csv"), "--output", str(tmp_path)]
    run = CliRunner().invoke(main, command)
    assert run.exit_code == 0 and "no column 'culture'" in run.output, run.output
    assert "no answers to the scales 'drive'" in run.output
    scores = read_own_csv(tmp_path / "scale_scores.csv")
    assert scores["n_items"].tolist() == [1, 1, 0]
    assert (scores["estimate_low"] < scores["estimate_high"]).tolist() == [True, True, False]
    assert "--force" in CliRunner().invoke(main, command).output
    assert (
        "holds a study"
        in CliRunner().invoke(main, [*command[:-1], str(study.path), "--force"]).output
    )


def test_a_repeated_item_counts_once(study):
    long = study.ratings.query("person == 'p1' and task == 'trust'").drop(columns="simulated")
    new = study.score(pd.concat([long, long[:1], long[:1]]))
    by_item = new.corrected.groupby("item")["keyed"].mean()
    assert len(new.corrected) == 8
    assert new.scale_scores["estimate"].dropna().item() == pytest.approx(by_item.mean())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"calm99": 3}, "has no item 'calm99'"),
        ({"calm1": 6}, "'6' is not on the scale"),
        ({"culture": "z"}, "the study has no 'z'"),
        ({"age": "old"}, "'old' is no number"),
        ({"age": 999}, "'p0' has 999, far from the study's 18 to 69"),
    ],
)
def test_new_persons_must_fit_the_study(study, change, message):
    with pytest.raises(mtirt.InputError, match=message):
        study.score(FRAME[:2].assign(**change))


def test_the_page_works_and_the_manual_names_every_column(study):
    check_report(study.path / "report.html", ["trust2", "left less right", "Item differentiation"])
    page = (study.path / "report.html").read_text()
    assert "ithout items keyed both ways" not in page
    assert undocumented(study.path, RATING_PAGES) == ["persons.csv: age", "persons.csv: hand"]
    assert pd.notna(study.scale_correlations["latent"]).all()
