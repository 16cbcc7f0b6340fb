"""Leapfrog steps that are exact for a standard normal, and so can be longer.

In the sampler's coordinates a rating model's posterior is nearly a standard normal, and most of a
step's error in energy is what it would be in an exact one. There, steps of size e with the gradient
multiplied by k conserve p^2 + k (1 - k e^2 / 4) q^2, which for the right k is the true energy.
Leapfrog steps are reversible and keep volume under any force, and NUTS weighs them by the true
density, so the posterior is unchanged. Stan cannot tune such a step, since k must follow it.
"""

import math

from scipy.special import ndtri

# Longer steps would save little, and meet more of the cliffs that a small study has.
LONGEST_STEP = 0.4


def extra_force(step: float) -> float:
    """Return k - 1."""
    return 2 / (1 + math.sqrt(1 - step**2)) - 1


def retuned(step: float, acceptance: float, target: float) -> float:
    """The SD of the energy's error is -2 ndtri(acceptance / 2), and grows about as step^3."""
    seen = min(max(acceptance, 0.02), 0.995)
    return step * float(ndtri(target / 2) / ndtri(seen / 2)) ** (1 / 3)
