import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mtirt.io.tables import write_csv
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.paper.statistics import Statistic, read_statistics, statistics_table
from mtirt.ratings.paper.style import (
    PersonEstimates,
    extreme_shares,
    gamma_distribution,
    recovered_iccs,
    style_statistics,
)

PERSONS = [f"{number:03}" for number in range(12)]
SHARED, FIRST, SECOND = np.random.default_rng(3).normal(-0.5, 1, (3, 12))


def dataset():
    """Person j gives j extreme answers out of 12 in task a. Task b has two categories."""
    rows = [(p, "a", str(i), 5 if i < j else 3) for j, p in enumerate(PERSONS) for i in range(12)]
    rows += [(p, "b", "0", 1) for p in PERSONS] + [("000", "a", "12", None)]
    table = pd.DataFrame(rows, columns=["person", "task", "item", "rating"])
    return Dataset(table.astype({"rating": "Int64"}), [Task("a", 1, 5), Task("b", 1, 2)])


def estimates(task, mean, parameter="gamma", prior_only=False):
    columns = {"parameter": parameter, "task": task, "mean": mean, "prior_only": prior_only}
    return pd.DataFrame({"person": PERSONS, "sd": 0.3, **columns})


def measure(persons, truth=None, priors="paper"):
    rows = style_statistics(dataset(), persons, truth, priors)
    return {(row.statistic, row.model, row.task): row for row in rows}


def test_extreme_shares_skip_two_categories_and_missing_answers():
    assert extreme_shares(dataset())[PERSONS].tolist() == pytest.approx(np.arange(12) / 12)


def test_paper_priors_give_a_signed_test_with_its_caveat():
    result = measure({"mtGPCM_RSt": estimates(None, SHARED)})
    mean, t, d = (result[f"gamma_{name}", "mtGPCM_RSt", ""] for name in ("mean", "t", "d"))
    expected = stats.ttest_1samp(SHARED, 0)
    assert (mean.value, mean.se) == pytest.approx((SHARED.mean(), stats.sem(SHARED)))
    assert (t.value, t.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    assert d.value == pytest.approx(expected.statistic / math.sqrt(12))
    assert d.value < 0
    assert all("priors alone" in row.note for row in (mean, t, d))


def test_reliability_is_the_squared_correlation_with_the_truth():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=20_000)
    # Unit prior and unit noise: the posterior has half the observation as mean, and variance 1/2.
    mean = pd.Series((truth + rng.normal(size=len(truth))) / 2)
    gamma = PersonEstimates("m", "", mean, pd.Series(math.sqrt(0.5), index=mean.index), 0)
    result = {row.statistic: row for row in gamma_distribution(gamma, "pooled")}
    expected = np.corrcoef(truth, mean)[0, 1] ** 2
    assert result["gamma_reliability"].value == pytest.approx(expected, abs=0.02)
    assert math.isnan(result["gamma_t"].value)


def test_correlations_pair_by_person_and_leave_out_prior_only_rows():
    single = pd.concat(
        [estimates("a", FIRST, prior_only=np.arange(12) < 2), estimates("b", SECOND)[::-1]]
    )
    truth = estimates(None, FIRST).rename(columns={"mean": "value"})[::-1]
    result = measure({"GPCM_RSt": single, "mtGPCM_RSt": estimates(None, SHARED)}, truth)
    pair = result["gamma_between_tasks_r", "GPCM_RSt", "a"]
    assert pair.value == pytest.approx(stats.pearsonr(FIRST[2:], SECOND[2:]).statistic)
    assert (pair.n, pair.other_task) == (10, "b")
    assert "2 of 12 persons left out" in pair.note
    for key, expected in {
        ("gamma_multitask_r", "GPCM_RSt", "b"): stats.pearsonr(SECOND, SHARED),
        ("gamma_true_style_r", "mtGPCM_RSt", ""): stats.pearsonr(FIRST, SHARED),
        ("gamma_extreme_share_rho", "mtGPCM_RSt", ""): stats.spearmanr(range(12), SHARED),
    }.items():
        assert (result[key].value, result[key].p_value) == pytest.approx(tuple(expected))


def test_task_means_do_not_enter_the_correlation_with_gamma_scale():
    gamma = pd.concat([estimates("a", FIRST + 9), estimates("b", SECOND)])
    scale = pd.concat(
        [estimates(t, np.exp(g), "gamma_scale") for t, g in (("a", FIRST), ("b", SECOND + 9))]
    )
    result = measure({"GPCM_RSt": gamma, "PCM_RSj": scale})
    assert result["gamma_scale_rho", "GPCM_RSt", ""].value == pytest.approx(1)


def test_one_uninformed_task_gives_reasons_and_no_numbers():
    result = measure({"GPCM_RSt": estimates("b", FIRST, prior_only=True)})
    assert all(math.isnan(row.value) for row in result.values())
    assert "prior alone" in result["gamma_sd", "GPCM_RSt", "b"].note
    assert "one task" in result["gamma_between_tasks_r", "GPCM_RSt", ""].note


def test_the_table_keeps_text_and_flags_a_row_by_both_its_fits(tmp_path):
    rows = [
        Statistic(statistic="r", model="A", task="NA", other_model="B", other_task="007", value=1),
        Statistic(statistic="r", model="A", value=1),
    ]
    write_csv(statistics_table(rows, {"A": True, "B": False}, True), tmp_path / "table.csv")
    table = read_statistics(tmp_path / "table.csv")
    assert table[["task", "other_task", "converged", "simulated"]].to_numpy().tolist() == [
        ["NA", "007", False, True],
        ["", "", True, True],
    ]


@pytest.mark.parametrize(
    ("model", "priors", "warned"),
    [("PCM_RSt", "paper", True), ("PCM_RSt", "pooled", False), ("PCM", "paper", False)],
)
def test_the_icc_without_style_warns_of_an_arbitrary_zero(model, priors, warned):
    columns = {"task": "a", "mean": 0.3, "low": 0.2, "high": 0.4, "note": np.nan}
    rows = recovered_iccs(pd.DataFrame({"style": ["with", "without"], **columns}), model, priors)
    assert [bool(row.note) for row in rows] == [False, warned]
