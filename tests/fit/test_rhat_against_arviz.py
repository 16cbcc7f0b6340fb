import numpy as np
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st

from mtirt.sampling.diagnostics import rank_rhat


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


def test_a_missing_draw_or_too_few_give_no_figure():
    values = np.random.default_rng(1).normal(size=(2, 20, 2))
    values[0, 3, 1] = np.nan
    assert np.isnan(rank_rhat(values)).tolist() == [False, True]
    assert np.isnan(rank_rhat(values[:, :3])).all()
