import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from mtirt.sampling.diagnostics import bulk_ess, rank_rhat


@given(
    seed=st.integers(0, 999),
    chains=st.integers(2, 5),
    draws=st.integers(8, 61),
    decimals=st.sampled_from([0, 1, 7]),
)
def test_rhat_equals_arviz_with_ties_odd_lengths_and_unlike_chains(seed, chains, draws, decimals):
    rng = np.random.default_rng(seed)
    centres, spreads = rng.normal(size=(chains, 1, 6)), rng.uniform(1, 4, (chains, 1, 6))
    values = (centres + spreads * rng.standard_t(3, (chains, draws, 6))).round(decimals)
    expected = array_stats.rhat(values, chain_axis=0, draw_axis=1)
    np.testing.assert_allclose(rank_rhat(values), expected, rtol=1e-10)


@given(
    seed=st.integers(0, 999),
    chains=st.integers(1, 4),
    draws=st.integers(4, 201),
    memory=st.sampled_from([-0.9, 0, 0.5, 0.99]),
    decimals=st.sampled_from([1, 7]),
)
def test_ess_equals_arviz_for_quick_slow_and_antithetic_chains(
    seed, chains, draws, memory, decimals
):
    noise = np.random.default_rng(seed).normal(size=(chains, draws, 6))
    values = lfilter([1], [1, -memory], noise, axis=1).round(decimals)
    expected = array_stats.ess(values, chain_axis=0, draw_axis=1, method="bulk")
    np.testing.assert_allclose(bulk_ess(values), expected, rtol=1e-9)


@pytest.mark.parametrize("statistic", [rank_rhat, bulk_ess])
def test_a_missing_draw_or_too_few_give_no_figure(statistic):
    values = np.random.default_rng(1).normal(size=(2, 20, 2))
    values[0, 3, 1] = np.nan
    assert np.isnan(statistic(values)).tolist() == [False, True]
    assert np.isnan(statistic(values[:, :3])).all()
