import math

import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, cohen_kappa_score, mean_absolute_error
from statsmodels.stats import inter_rater

from mtirt.ratings.paper.statistics import (
    accuracy_bound,
    cohen_kappa,
    fleiss_kappa,
    in_sample_measures,
    information_criteria,
)

PAIRS = st.lists(st.tuples(st.integers(-2, 3), st.integers(-2, 3)), min_size=2, max_size=30)


def measures(observed, predicted):
    table = pd.DataFrame({"task": "t", "rating": observed, "predicted": predicted})
    other = pd.DataFrame({"task": ["t", "u"], "rating": [np.nan, 1], "predicted": [9, 9]})
    return {s.statistic: s for s in in_sample_measures(pd.concat([table, other]), ["t"], "PCM")}


@given(PAIRS)
def test_kappas_match_their_peers(pairs):
    table = np.array(pairs)
    assume(np.ptp(table) > 0)
    assert cohen_kappa(*table.T) == pytest.approx(cohen_kappa_score(*table.T))
    counts, _ = inter_rater.aggregate_raters(table)
    assert fleiss_kappa(*table.T) == pytest.approx(inter_rater.fleiss_kappa(counts))


@pytest.mark.parametrize(("kappa", "share", "printed"), [(0.345, 0.35, 0.83), (0.3, 0.31, 0.81)])
def test_accuracy_bound_gives_the_published_values(kappa, share, printed):
    assert round(accuracy_bound(kappa, share, 60 / 150), 2) == printed


def test_in_sample_measures_match_their_peers():
    rng = np.random.default_rng(0)
    observed = rng.integers(1, 6, 60)
    predicted = np.clip(observed + rng.integers(-1, 3, 60), 1, 5)
    long = pd.DataFrame({"a": observed, "b": predicted}).reset_index().melt("index")
    icc = pingouin.intraclass_corr(long, "index", "variable", "value").set_index("Type")
    assert {name: s.value for name, s in measures(observed, predicted).items()} == pytest.approx(
        {
            "kappa": accuracy_score(observed, predicted),
            "cohen_kappa": cohen_kappa_score(observed, predicted),
            "r": pingouin.corr(observed, predicted)["r"].item(),
            "mae": mean_absolute_error(observed, predicted),
            "icc": icc.loc["ICC(A,1)", "ICC"],
        }
    )


def test_constant_predictions_have_no_correlation_and_say_why():
    result = measures([1, 2, 2, 3], [2, 2, 2, 2])
    assert math.isnan(result["r"].value)
    assert result["r"].note == "every prediction is the same"
    assert (result["kappa"].value, result["cohen_kappa"].value) == (0.5, 0)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), max_size=4))
def test_a_tiny_task_gets_a_value_or_a_reason(pairs):
    result = measures(*np.array(pairs).reshape(-1, 2).T)
    assert len(result) == 5
    assert all(math.isfinite(s.value) == (s.note == "in-sample") for s in result.values())


def criteria(elpd_loo):
    table = pd.DataFrame(
        {
            "elpd_waic": [-1.0, -2, -3, -6],
            "p_waic": [0.1, 0.2, 0.5, 0.2],
            "elpd_loo": elpd_loo,
            "p_loo": 0.5,
            "pareto_k": [0.7, 0.8, 1.5, np.nan],
            "pareto_k_limit": 0.7,
        }
    )
    return {s.statistic: s for s in information_criteria(table, "PCM")}


def test_criteria_are_on_the_deviance_scale():
    result = criteria([-2.0, -2, -4, -8])
    assert {name: s.value for name, s in result.items()} == pytest.approx(
        {
            "waic": 24,
            "p_waic": 1,
            "loo": 32,
            "p_loo": 2,
            "pareto_k_high": 2,
            "pareto_k_undefined": 1,
            "pareto_k_above_1": 1,
            "pareto_k_max": 1.5,
            "p_waic_high": 1,
        }
    )
    assert result["loo"].note == "Pareto k is high for 2 ratings"
    # The squared deviations of the elpd sum to 14 and to 24.
    assert result["waic"].se == pytest.approx(2 * math.sqrt(4 * 14 / 3))
    assert result["loo"].se == pytest.approx(2 * math.sqrt(4 * 24 / 3))


def test_a_broken_pointwise_value_is_not_skipped():
    result = criteria([-2.0, np.nan, -4, -8])
    assert math.isnan(result["loo"].value)
    assert result["loo"].note == "not finite for 1 of 4 ratings"


@pytest.mark.parametrize(("k", "note"), [(0.1, ""), (0.6, "Pareto k is high for 1 rating")])
def test_the_note_on_pareto_k_counts_in_english(k, note):
    table = pd.DataFrame({"pareto_k": [0.1, k]}).assign(
        elpd_waic=-1, p_waic=0, elpd_loo=-1, p_loo=0, pareto_k_limit=0.5
    )
    notes = {s.statistic: s.note for s in information_criteria(table, "PCM")}
    assert (notes["loo"], notes["waic"]) == (note, "")
