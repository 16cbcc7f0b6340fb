import numpy as np
import pytest
from page_study import POOLED, changed, made_up, said, voted
from scipy.special import expit

from mtirt.labels.report.annotators import annotators_answer
from mtirt.labels.report.difficulty import difficulty_answer
from mtirt.labels.report.items import changes_answer
from mtirt.labels.report.page import file_answer
from mtirt.labels.report.recommendation import model_answer

# Over 20 items, a difference with this noise has an SE of sqrt(20 * 20 / 19) / 10 = 0.46.
NOISE = np.tile([0.1, -0.1], 10)
NULL = "There is no clear evidence that items differ in difficulty."
MAYBE = "Items may differ in difficulty, but the evidence is not clean."
UNJUDGED = "Whether items differ in difficulty cannot be judged."


@pytest.mark.parametrize(
    ("elpd", "failed", "headline", "phrase"),
    [
        (
            {POOLED: -20, "dawid_skene": -22, "additive": -19.5 + 10 * NOISE, "flattening": -30},
            (),
            "Items differ in difficulty.",
            f"The best of 2 models with difficulty, additive, predicts left-out items better than "
            f"{POOLED}, the same model without it, by 10.0 in elpd (SE 4.6).",
        ),
        ({POOLED: -2.0, "additive": -1.95 + NOISE}, (), MAYBE, "from the models' priors alone"),
        ({POOLED: -2.0, "additive": -1.96 + NOISE}, (), NULL, "0.8 in elpd (SE 0.5), which could"),
        ({POOLED: -2.0, "additive": -2.5 + NOISE}, (), NULL, f"worse than {POOLED}"),
        (
            {POOLED: -3.0, "dawid_skene": -1.0, "additive": -2.0},
            (),
            NULL,
            "worse than dawid_skene,",
        ),
        ({"dawid_skene": -2.0, "additive": -1 + NOISE}, (), MAYBE, "may be from pooling"),
        ({POOLED: -3.0, "dawid_skene": -2.0, "additive": -1.99 + NOISE}, (), MAYBE, "is 0.2 (SE"),
        ({POOLED: -3.0, "dawid_skene": -3.0, "additive": -1.0}, [POOLED], MAYBE, "from pooling"),
        ({POOLED: -2.0, "additive": -1.0}, ["additive"], UNJUDGED, "No model with difficulty con"),
        ({POOLED: -2.0, "additive": -1.0}, [POOLED], UNJUDGED, "No model without difficulty con"),
        ({POOLED: -2.0, "additive": -1.0}, [POOLED, "additive"], UNJUDGED, "fits that converged"),
        ({POOLED: [np.nan] + [-2.0] * 19, "additive": -1.0}, (), UNJUDGED, "no standard error"),
        ({POOLED: -2.0, "dawid_skene": -1.0}, (), "Item difficulty was not tested.", "add one"),
    ],
)
def test_difficulty_is_claimed_only_after_a_clear_and_fair_gain(
    tmp_path, elpd, failed, headline, phrase
):
    answer = difficulty_answer(made_up(tmp_path, elpd=elpd, failed=failed))
    assert answer.headline == headline
    assert phrase in said(answer)
    assert ("does not show that the items are equally hard" in said(answer)) == (headline == NULL)


LENGTHS = {"predictors": np.arange(20.0)[:, None], "predictor_names": ["length"]}


@pytest.mark.parametrize(
    ("data", "model", "headline", "phrase"),
    [
        (voted([[1, 0], [0, 1]] * 10), "additive", UNJUDGED, "No item has two labels"),
        (voted([[1, 1]] * 20), "additive", MAYBE, "fewer than three labels"),
        (voted([[4, 2]] * 20), "additive", MAYBE, "agreeing with themselves"),
        (voted([[2, 1]] * 20, **LENGTHS), "additive", MAYBE, "merely goes with the class"),
        (voted([[2, 1]] * 20, **LENGTHS), "flattening", "Items differ in difficulty.", "copy"),
    ],
)
def test_a_gain_that_the_design_can_explain_is_not_called_difficulty(
    tmp_path, data, model, headline, phrase
):
    answer = difficulty_answer(made_up(tmp_path, data, {POOLED: -2.0, model: -1 + NOISE}))
    assert answer.headline == headline
    assert phrase in said(answer)


def with_accuracies(folder, log_odds, model=POOLED, **columns):
    """The intervals reach 1 either way in log odds. Of three annotators, the last is outvoted."""
    result = made_up(folder, voted([[2, 1]] * 20, len(log_odds)), {model: -1.0})
    mean, low, high = (expit(np.array(log_odds) + shift) for shift in (0, -1, 1))
    columns |= {"accuracy": mean, "accuracy_low": low, "accuracy_high": high}
    return annotators_answer(changed(result, "annotators.csv", **columns))


@pytest.mark.parametrize(
    ("log_odds", "model", "differ", "phrase"),
    [
        ([0, 1, 1.9], POOLED, False, "does not show that they are alike"),
        ([0, 1, 2.1], POOLED, True, "0.50 (0.27 to 0.73) and 0.89 (0.75 to 0.96)"),
        ([0, 1, 2.5], "dawid_skene", True, "from 0.50 to 0.92, with a median of 0.73"),
        ([0, *[1] * 38, 2.5], "dawid_skene", False, "could be chance"),
        ([0, 0, 0, 9], "dawid_skene", False, "the pull of the prior"),
    ],
)
def test_annotators_differ_only_if_their_intervals_say_so(
    tmp_path, log_odds, model, differ, phrase
):
    answer = with_accuracies(tmp_path, log_odds, model)
    assert answer.headline == f"Annotators {'' if differ else 'do not clearly '}differ in accuracy."
    assert phrase in said(answer)


def test_a_flagged_annotator_reaches_the_headline(tmp_path):
    answer = with_accuracies(
        tmp_path, [0, 1, 1], guesses=[True, False, False], inverts=[False, True, False]
    )
    assert answer.headline.endswith("Of 3, 1 may be guessing and 1 swaps classes.")
    assert answer.tone == "caution"


def test_one_annotator_is_compared_with_nobody(tmp_path):
    result = made_up(tmp_path, voted([[1, 0], [0, 1]], 1))
    assert annotators_answer(result).headline == "There is only one annotator."
    assert "leans on the priors" in file_answer(result).headline


def test_ties_known_items_and_items_without_votes_are_not_changes(tmp_path):
    votes = [[3, 0, 0], [2, 1, 0], [1, 1, 0], [1, 1, 0], [0, 0, 3], [0, 0, 0]]
    p = [[0.9, 0.1, 0], [0.2, 0.8, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0], [0.3, 0.3, 0.4]]
    answer = changes_answer(made_up(tmp_path, voted(votes, known=[-1] * 4 + [0, -1]), p=p))
    assert answer.headline == (
        "Majority vote is overruled on 2 of 4 items. In all, 2 items remain uncertain."
    )
    assert "50.0%" in said(answer)
    assert "on 1 item the result settles a tie" in said(answer)
    assert "Of 5 inferred items, 2 have no class" in said(answer)


def test_no_change_reads_as_none(tmp_path):
    answer = changes_answer(made_up(tmp_path, p=[[1, 0]] * 20))
    assert (
        answer.headline == "Majority vote is overruled on no item, and no item remains uncertain."
    )
    assert "Every inferred label has a probability of 0.9 or more" in said(answer)


def test_nothing_is_inferred_if_every_label_is_known(tmp_path):
    result = made_up(tmp_path, voted([[2, 1]] * 2, known=[0, 1]), p=np.eye(2))
    assert changes_answer(result).headline == "Every item's label is known, so none was inferred."


def test_the_recommendation_names_a_model_or_a_mixture(tmp_path):
    single = model_answer(made_up(tmp_path / "one", elpd={POOLED: -1.0, "additive": -9.0}))
    assert single.headline == f"The recommended model is {POOLED}."
    mixture = model_answer(made_up(tmp_path / "two", elpd={POOLED: -2.0, "additive": -1.0}))
    assert mixture.headline == "A mixture of 2 models is recommended."
    assert "additive 73%" in said(mixture)
    assert "No gold label had a part" in said(mixture)


def test_a_model_without_a_rival_is_not_called_recommended(tmp_path):
    alone = model_answer(made_up(tmp_path / "one"))
    assert alone.headline == f"Only {POOLED} was fitted, so no models were compared."
    result = made_up(tmp_path / "two", elpd={POOLED: -2.0, "additive": -1.0}, failed=["additive"])
    assert model_answer(result).headline.endswith(f"{POOLED}, the only model that converged.")


@pytest.mark.parametrize(("n_known", "thin"), [(9, True), (10, False), (20, False)])
def test_known_classes_make_up_for_few_annotators(tmp_path, n_known, thin):
    data = voted([[1, 1]] * 20, 2, known=[0] * n_known + [-1] * (20 - n_known))
    assert ("two annotators" in said(file_answer(made_up(tmp_path, data)))) == thin


def test_without_convergence_nothing_is_recommended_or_concluded(tmp_path):
    result = made_up(tmp_path, failed=[POOLED])
    answers = [answer(result) for answer in (model_answer, annotators_answer, file_answer)]
    assert [answer.headline for answer in answers] == [
        "No model can be recommended.",
        "Whether annotators differ cannot be judged.",
        "Do not use items.csv until a fit converges.",
    ]
    assert {answer.tone for answer in answers} == {"bad"}
