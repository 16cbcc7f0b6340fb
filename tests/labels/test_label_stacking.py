import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax
from scipy.stats import norm

from mtirt.labels.decide import stack, stacking_weights


def test_weights_match_an_unconstrained_search_and_the_true_mixture():
    rng = np.random.default_rng(1)
    centres, shares = np.array([-2.0, 0, 3]), [0.5, 0.3, 0.2]
    elpd = norm.logpdf(rng.normal(rng.choice(centres, 4000, p=shares))[:, None], centres)
    found = minimize(lambda x: -logsumexp(elpd + log_softmax(x), axis=1).sum(), np.zeros(3))
    assert stacking_weights(elpd) == pytest.approx(softmax(found.x), abs=1e-4)
    assert stacking_weights(elpd) == pytest.approx(shares, abs=0.03)
    # Items with thousands of labels have densities that underflow.
    assert stacking_weights(elpd - 5000) == pytest.approx(softmax(found.x), abs=1e-4)


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.floats(-900, 0)),
)
def test_no_other_weights_score_better(elpd):
    weights = stacking_weights(elpd)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    size = elpd.shape[1]
    for other in [*np.eye(size), *np.random.default_rng(1).dirichlet(np.ones(size), 5)]:
        gain = logsumexp(elpd, b=other, axis=1) - logsumexp(elpd, b=weights, axis=1)
        assert gain.mean() < 1e-4


@pytest.mark.parametrize(("n_rare", "expected"), [(9, {"a": 1}), (11, {"a": 0.989, "b": 0.011})])
def test_weights_under_a_hundredth_are_dropped(n_rare, expected):
    rare = np.arange(1000) < n_rare
    elpd = pd.DataFrame({"b": np.where(rare, 0, -np.inf), "a": np.where(rare, -np.inf, 0)})
    assert stack(elpd) == pytest.approx(expected, abs=1e-5)
    assert list(stack(elpd)) == list(expected)
