import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtirt.sampling.steps import LONGEST_STEP, extra_force, retuned


@given(st.floats(0.01, LONGEST_STEP), st.integers(0, 999))
def test_leapfrog_steps_keep_the_energy_of_a_standard_normal(step, seed):
    position, momentum = np.random.default_rng(seed).normal(size=(2, 50))
    energy, kick = position @ position + momentum @ momentum, step / 2 * (1 + extra_force(step))
    for _ in range(7):
        momentum -= kick * position
        position += step * momentum
        momentum -= kick * position
    assert position @ position + momentum @ momentum == pytest.approx(energy, rel=1e-12)


@pytest.mark.parametrize("acceptance", [0, 0.5, 0.79, 0.81, 1])
def test_a_step_shrinks_if_too_few_are_accepted_and_never_runs_away(acceptance):
    step = retuned(0.2, acceptance, 0.8)
    assert (step < 0.2) == (acceptance < 0.8) and 0.05 < step < 0.8
