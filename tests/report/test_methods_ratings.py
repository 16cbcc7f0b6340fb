from functools import partial

import pandas as pd
import pytest
from methods_studies import TASKS, TOO_SHORT, methods_text, rating_study

from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.report.methods import data_text

KEYED = {**TASKS, "joy": {"scale": [1, 5], "reversed": ["a"]}}
GROUPS = {"p": "x", "q": "x", "r": "y"}


@pytest.fixture
def write(tmp_path):
    return partial(methods_text, tmp_path, rating_study)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return methods_text(tmp_path_factory.mktemp("plain"), rating_study)


def joy(**task):
    return {"tasks": {**TASKS, "joy": task}}


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        (joy(scale=[0, 100], bins=7), "(3 items, scale 0 to 100, cut into 7 equal bins)"),
        (joy(categories=["no", "so-so", "yes"]), "(3 items, 3 ordered categories)"),
        (joy(scale=[1, 5], subscales={"u": ["a"], "v": ["b", "c"]}), "3 items in 2 subscales"),
        (joy(scale=[1, 5], reversed=["a", "b"]), "The 2 reverse-worded items were"),
        (joy(scale=[1, 5], reversed=["a"], recoded=True), "the recoding of 1 item"),
        (joy(scale=[1, 2]) | {"correct_with": "mtGPCM_RSt"}, "two categories stayed as they were"),
        ({"missing": [99]}, "The code “99” marked"),
        ({"exclude": {"persons": ["v", "w"], "items": ["d"]}}, "of 2 persons and the item “d”."),
        ({"exclude": {"persons": ["test*", ""]}}, "some persons and rows without a person id"),
        ({"groups": GROUPS}, "“x” (n = 2) and “y” (n = 1); 1 person had no group"),
        ({"groups": GROUPS, "prior_scales": {"group": 0.7}}, "normal prior of SD 0.7"),
        ({"groups": GROUPS}, "Persons without a group shared one more such mean."),
        ({"groups": GROUPS, "priors": "paper"}, "They ignored the groups."),
        ({"priors": "paper", "prior_scales": {"beta": 2.5}}, "mean 0 for β (SD 2.5), θ (SD 1)"),
        ({"priors": "paper"}, "a zero that only the priors place"),
        ({"prior_scales": {"gamma": 0.25}}, "0.25 for γ"),
        ({"prior_scales": {"lkj": 4}}, "LKJ prior of shape 4"),
        ({"style_weights": "as_printed"}, "(K + 1)/2 − s"),
        ({"sampler": {"chains": 3, "draws": 2500}}, "3 chains of 500 warm-up and 2,500 sampling"),
        ({"sampler": {"seed": 77, "adapt_delta": 0.95}}, "seed 77; target acceptance rate 0.95"),
        ({"tasks": KEYED}, "δ was removed too, as items keyed both ways"),
        ({"remove_shift": True}, "δ was removed too, as specified in the settings, although"),
        ({"tasks": KEYED, "remove_shift": False}, "not removed, as specified in the settings"),
        (
            {"tasks": KEYED, "models": ["PCM_RSj"], "correct_with": "PCM_RSj"},
            "δ was removed in “joy”. Elsewhere",
        ),
        ({"correct_with": "GPCM_RSt"}, "with GPCM_RSt. This model was specified in the settings"),
        ({"correct_with": "none"}, "left uncorrected, as specified in the settings"),
        ({"tasks": {f"t{n}": {"scale": [1, 3 + n % 2]} for n in range(13)}}, "3 to 4 ordered"),
    ],
)
def test_a_setting_shows_only_when_it_is_set(write, plain, settings, phrase):
    assert phrase in write(**settings)
    assert phrase not in plain


def test_a_shared_style_is_corrected_with_the_assumption_stated(plain):
    assert "24 ratings of 6 items by 4 persons, in 2 tasks" in plain
    assert "mtGPCM_RStj predicted best, ahead of mtGPCM_RSt" in plain
    assert "The gain was 12.3 nats (SE across persons 2.5;" in plain
    assert "therefore corrected for response style with mtGPCM_RStj." in plain
    assert "without changing its rank" in plain
    assert "(the term λδ) was not removed, because without items keyed both ways" in plain
    assert "simulated" not in plain


def test_persons_and_answers_without_a_rating_are_not_counted_as_data(write):
    text = write(blank=range(7))
    assert "17 ratings of 6 items by 3 persons" in text
    assert "Of the 18 pairs of person and item, 17 had a rating." in text
    assert "The 7 answers recorded as missing, including all those of 1 further person," in text


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"verdict": "task-specific"}, "judged to be task-specific"),
        ({"verdict": "too small to matter"}, "too small to matter"),
        ({"verdict": "not tested"}, "too few to rule a shared style out"),
        ({"tasks": {"joy": TASKS["joy"]}}, "because there was only one task"),
        ({"models": ["GPCM_RSt"]}, "because no multitask model was fitted"),
        ({"models": ["PCM"]}, "Response style was not modelled."),
        ({"models": ["mtPCM_RSt"], "fits": {"mtPCM_RSt": TOO_SHORT}}, "no multitask model conv"),
    ],
)
def test_a_null_result_claims_no_correction(write, settings, phrase):
    text = write(**settings)
    assert phrase in text
    assert "The ratings were therefore left uncorrected. A person's scale score" in text
    assert "judged to be shared" not in text


def test_terms_that_no_model_has_are_not_mentioned(write):
    text = write(models=["PCM"])
    assert not set("αγλδ") & set(text)
    assert "LKJ" not in text  # one trait a task leaves nothing to correlate
    assert "compared" not in text


def test_a_failed_fit_is_named_and_does_not_win(write):
    text = write(fits={"mtGPCM_RStj": TOO_SHORT})
    assert "mtGPCM_RStj did not converge (effective sample size of 123 for theta)." in text
    assert (
        "The other 3 fits converged (largest R-hat 1.004, smallest effective sample size 1,5"
        in text
    )
    assert "Of the models that converged, mtGPCM_RSt predicted best" in text


def test_a_forced_correction_with_a_failed_fit_is_called_unreliable(write):
    text = write(fits={"GPCM_RSt": TOO_SHORT}, correct_with="GPCM_RSt")
    assert "As it did not converge, the corrected ratings are unreliable." in text


def test_retries_give_the_lengths_that_were_run(write):
    again = {"warmup": 1000, "draws": 4000, "adapt_delta": 0.95}
    fits = {
        "GPCM": {"attempts": 2, "sampler": {"draws": 2000}},
        "mtGPCM_RSt": {"attempts": 2, "sampler": again, "depth_limit": 4},
    }
    text = write(fits=fits)
    assert "first run with 4 chains of 500 warm-up and 1,000 sampling" in text
    assert "GPCM did not meet this rule at first and was continued to 2,000 sampling" in text
    assert "again with 1,000 warm-up and 4,000 sampling iterations per chain (target" in text
    assert "acceptance rate 0.95)" in text
    assert "in some of the fits, and limited the depth to 4." in text


def test_a_lead_within_two_standard_errors_is_not_called_clear(write):
    table = {"task": "", "model": ["PCM", "GPCM"], "converged": True, "pareto_k_high": [3, 0]}
    table |= {"elpd_diff": [0, -5.9], "se_diff": [0, 3]}
    text = write(models=["GPCM", "PCM"], tables={"model_comparison.csv": table})
    assert "PCM predicted best, but not clearly better than GPCM" in text
    assert "unreliable for 3 ratings" in text


@pytest.mark.parametrize(("across", "doubted"), [(14.9, False), (15.1, True)])
def test_a_lead_that_rests_on_few_persons_is_qualified(write, across, doubted):
    table = {"task": "", "model": ["PCM", "GPCM"], "converged": True, "pareto_k_high": 0}
    table |= {"elpd_diff": [0, -30], "se_diff": [0, 3], "se_diff_persons": [0, across]}
    text = write(models=["GPCM", "PCM"], tables={"model_comparison.csv": table})
    assert (f"across persons was {across}, so that lead may not hold" in text) == doubted


def test_a_task_without_answers_is_not_counted():
    tasks = ["joy", "other"]
    rows = pd.MultiIndex.from_product([list("pq"), tasks, ["a"]], names=["person", "task", "item"])
    ratings = rows.to_frame(index=False).assign(rating=pd.array([1, None] * 2, dtype="Int64"))
    dataset = Dataset(ratings, [Task(name, 1, 5) for name in tasks])
    assert "in 1 task: “joy” (1 item, scale 1 to 5)." in data_text(dataset, {})


def test_cross_validation_is_described_with_its_failures(write):
    table = {"task": "", "model": ["PCM", "GPCM"], "best": "PCM", "converged": [True, False]}
    table |= {"log_loss": [1.5, 1.4], "log_loss_se": 0.02}
    text = write(models=["PCM", "GPCM"], folds=3, tables={"cross_validation.csv": table})
    assert "In 3-fold cross-validation" in text
    assert "GPCM failed to converge in at least one fold." in text
    assert "log loss of PCM was 1.500" in text
    assert "lowest" not in text


def test_group_tests_are_pooled_only_if_the_ratings_were_corrected(write):
    tables = {"group_contrasts.csv": {"group": ["7"], "reference": ["007"], "p_value": [0.2]}}
    assert "“007” by two-sided Welch's tests, pooled" in write("a", tables=tables)
    assert "“007” by two-sided Welch's tests, without" in write("b", tables, correct_with="none")
