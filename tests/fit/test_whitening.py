import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mtirt.sampling.whitening import Whitening


def test_it_tames_a_wide_and_a_narrow_direction_from_fewer_draws_than_dimensions():
    rng, size = np.random.default_rng(0), 400
    directions = np.linalg.qr(rng.normal(size=(size, 2))).Q
    stretch = np.eye(size) + directions * [9, -0.9] @ directions.T
    root = np.exp(rng.normal(size=(size, 1))) * stretch
    covariance = root @ root.T
    positions = rng.normal(size=(4, 60, size)) @ root.T
    whitening = Whitening.estimate(positions, -positions @ np.linalg.inv(covariance))
    diagonal_only = Whitening.diagonal(whitening.spread)
    assert (
        np.linalg.cond(whitening.white(root.T)) < np.linalg.cond(diagonal_only.white(root.T)) / 10
    )


@given(st.integers(0, 1000))
def test_its_maps_are_consistent(seed):
    rng = np.random.default_rng(seed)
    directions = np.linalg.qr(rng.normal(size=(6, 2))).Q
    whitening = Whitening(rng.lognormal(size=6), directions, rng.lognormal(size=2))
    white, gradient = rng.normal(size=(2, 6))
    np.testing.assert_allclose(whitening.white(whitening.position(white)), white)
    carried = whitening.position_gradient(gradient) @ whitening.position(white)
    np.testing.assert_allclose(carried, gradient @ white)


def test_stuck_chains_give_no_estimate():
    stuck = np.repeat(np.random.default_rng(0).normal(size=(4, 1, 5)), 20, axis=1)
    assert Whitening.estimate(stuck, -stuck) is None
