"""The sampler's coordinates are built on the mode, so one that drifts spoils every chain."""

import numpy as np
import pytest
from stan_points import ALL_TERMS

from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.fit.mode import find_mode
from mtirt.ratings.settings import PooledPriors
from norms.norm_cases import as_dataset, panel, with_bad_raters


@pytest.mark.parametrize("seed", range(4))
def test_it_stays_put_in_a_small_panel_with_careless_raters(seed):
    answers = with_bad_raters(panel(seed, raters=8)[0], seed)
    mode = find_mode(Layout.of(as_dataset(answers), ALL_TERMS, "centred"), PooledPriors())
    # The raters' levels have an SD of 0.4 points, and their noise one of about 1.
    assert max(*mode.sd["theta"], *mode.sd["gamma_shift"]) < 1
    log_scale = np.log(mode.point.scale[0])
    assert log_scale[:2].max() < log_scale[3:].min()
    for effects in (mode.point.theta, mode.point.gamma, log_scale):
        np.testing.assert_allclose(effects.sum(axis=-1), 0, atol=0.02)
