import numpy as np
import pytest
import xarray as xr
from arviz_stats import loo
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from mtirt.sampling.psis import pareto_limit, smoothed_loo


@given(st.integers(25, 5000), st.floats(0.001, 12), st.integers(0, 1000))
def test_it_gives_arviz_results_for_light_and_heavy_tails(n_draws, spread, seed):
    log_likelihood = -np.logaddexp(0, np.random.default_rng(seed).normal(0, spread, (3, n_draws)))
    log_weights, pareto_k = array_stats.psislw(log_likelihood)
    elpd, ours = smoothed_loo(log_likelihood)
    np.testing.assert_allclose(elpd, logsumexp(log_weights + log_likelihood, axis=1), atol=1e-8)
    np.testing.assert_allclose(ours, pareto_k, atol=1e-6)


@pytest.mark.parametrize("n_draws", [100, 400, 4000])
def test_the_limit_on_k_is_that_of_arviz(n_draws):
    values = np.random.default_rng(1).normal(size=(1, n_draws, 3))
    tree = xr.DataTree.from_dict(
        {"log_likelihood": xr.Dataset({"y": (["chain", "draw", "n"], values)})}
    )
    assert pareto_limit(n_draws) == pytest.approx(loo(tree, reff=1.0).good_k)
