import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from page_study import made_up, prose, said, tables, voted
from scipy.stats import binomtest

from mtirt.labels.report.gold import gold_answer, gold_section, overconfidence, paired_difference


def scored(folder, vote_wrong, result_wrong, sureness, **fields):
    """All 100 items are of the class 007. The vote fails on the first, the result on the last."""
    votes = [[1, 2]] * vote_wrong + [[2, 1]] * (100 - vote_wrong)
    right = [sureness, 1 - sureness]
    p = [right] * (100 - result_wrong) + [right[::-1]] * result_wrong
    return made_up(folder, voted(votes, **fields), p=p, gold=["007"] * 100)


def test_a_better_result_reads_as_better(tmp_path):
    answer = gold_answer(scored(tmp_path, 25, 5, 0.95))
    assert answer.headline == "On gold labels, the result is more accurate than majority vote."
    assert answer.tone == "good"
    # The SE is sqrt((30 - 100 * 0.2 ** 2) / 99 / 100), and the vote's shares are 0.6 and 0.4.
    assert (
        "95.0% and the vote for 75.0%, a gain of 20.0 percentage points (paired SE 5.1)."
        in said(answer)
    )
    assert "0.199 against 0.612 for smoothed vote shares: better" in said(answer)
    assert "within chance of its accuracy" in said(answer)


def test_a_worse_result_reads_as_worse(tmp_path):
    answer = gold_answer(scored(tmp_path, 5, 25, 0.999))
    assert answer.headline == (
        "On gold labels, the result is less accurate than majority vote; its probabilities are "
        "too confident and score worse than the vote's."
    )
    assert "a loss of 20.0 percentage points" in said(answer)
    assert answer.tone == "bad"


@pytest.mark.parametrize(("vote_wrong", "result_wrong"), [(12, 9), (9, 12), (5, 0)])
def test_a_difference_within_chance_reads_as_such(tmp_path, vote_wrong, result_wrong):
    answer = gold_answer(scored(tmp_path, vote_wrong, result_wrong, 0.9))
    assert answer.headline.startswith("On gold labels, the result is not clearly more or less")
    assert "could be chance" in said(answer)
    assert answer.tone == "neutral"


def test_an_accurate_but_overconfident_result_is_not_called_good(tmp_path):
    answer = gold_answer(scored(tmp_path, 40, 10, 0.99))
    assert answer.headline.endswith(
        "more accurate than majority vote; its probabilities are too confident."
    )
    assert answer.tone == "caution"


def test_known_items_are_not_scored(tmp_path):
    result = made_up(tmp_path, voted([[2, 1]] * 2, known=[0, -1]), gold=["007", None])
    assert gold_answer(result).headline == "No item could be scored against gold labels."
    assert not tables(gold_section(result).blocks)


def test_a_gold_class_that_nobody_used_is_a_miss(tmp_path):
    result = made_up(tmp_path, voted([[2, 1]] * 3), p=[[1, 0]] * 3, gold=["007", "7", None])
    assert "On 2 items with a gold label, the result is right for 50.0%" in said(
        gold_answer(result)
    )
    for text in (prose(gold_section(result).blocks), said(gold_answer(result))):
        assert "For 1 item the gold class is one that nobody used" in text


def test_one_gold_item_has_no_standard_error(tmp_path):
    result = made_up(tmp_path, voted([[2, 1]] * 2), p=[[0.4, 0.6]] * 2, gold=["007", None])
    text = said(gold_answer(result))
    assert "a loss of 100.0 percentage points that could be chance" in text
    assert "SE" not in text


def test_a_few_errors_refute_near_certainty(tmp_path):
    # At 0.9999, three errors in 100 have a chance of 2e-7, yet they are within 2 SEs of none.
    assert gold_answer(scored(tmp_path, 20, 3, 0.9999)).headline.endswith("too confident.")


@pytest.mark.parametrize("simulated", [False, True])
def test_gold_that_an_annotator_repeats_is_flagged(tmp_path, simulated):
    data = voted([[3, 0], [0, 3]] * 10, simulated=simulated)
    result = made_up(tmp_path, data, gold=["007", "NA"] * 10)
    assert gold_answer(result).headline.startswith("Gold may have reached") != simulated
    assert ("gave every scored item" in prose(gold_section(result).blocks)) != simulated


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 8), st.integers(0, 8), st.integers(0, 300))
def test_on_few_differing_items_a_clear_difference_is_mcnemars(wins, losses, same):
    first = pd.Series([1.0] * wins + [0.0] * losses + [1.0] * same)
    second = pd.Series([0.0] * wins + [1.0] * (losses + same))
    expected = binomtest(wins, wins + losses).pvalue < 0.05
    assert paired_difference(first, second).clear == expected
    assert paired_difference(second, first).clear == expected


def test_calibrated_probabilities_are_seldom_faulted():
    rng, faulted = np.random.default_rng(1), []
    for _ in range(300):
        claimed = rng.beta(20, 0.5, 60)
        scores = pd.DataFrame({"confidence": claimed, "accuracy": rng.random(60) < claimed})
        faulted.append(overconfidence(scores).clear)
    assert np.mean(faulted) < 0.05
    assert overconfidence(scores.assign(confidence=0.6)).clear
