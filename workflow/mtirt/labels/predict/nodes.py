"""Randomly shifted lattice rules, for integrals over an item's effects."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from mtirt.labels.parameters import Floats

Singles = NDArray[np.float32]

_CANDIDATES = 128
_EDGE = 1e-6


def uniform_nodes(dimensions: int, size: int, groups: int, rng: np.random.Generator) -> Floats:
    """Return [dimension, node, group]. Each group is a rule, and all together are a finer one."""
    shifted = _lattice(dimensions, size, groups) + rng.random((dimensions, 1, 1))
    return np.clip(shifted - (shifted >= 1), _EDGE, 1 - _EDGE)


def logistic_nodes(
    dimensions: int, size: int, groups: int, rng: np.random.Generator
) -> tuple[Singles, Singles]:
    """Return nodes for a density of roughly unit variance, and the log of 1 / their own density.

    Logistic tails outlast those of any normal prior. So the weights are bounded and vanish at the
    lattice's edges, which is when such a rule converges fastest.
    """
    scale = 0.55 + 0.3 / dimensions  # 0.55 has unit variance; few dimensions can afford more
    uniform = uniform_nodes(dimensions, size, groups, rng).astype(np.float32)
    below, above = np.log(uniform), np.log(1 - uniform)
    return scale * (below - above), (np.float32(np.log(scale)) - below - above).sum(axis=0)


@cache
def _lattice(dimensions: int, size: int, groups: int) -> Floats:
    """Search Korobov's generators for one that suits both the groups and the whole."""
    total = size * groups

    def points(generator: int) -> Floats:
        powers = np.array([pow(generator, power, total) for power in range(dimensions)])
        return np.outer(powers, np.arange(total)) % total / total

    def worst_error(generator: int) -> float:
        nodes = points(generator)
        kernel = np.prod(1 + 12 / dimensions * (nodes**2 - nodes + 1 / 6), axis=0)
        return float((kernel.mean() - 1) * (kernel[::groups].mean() - 1))

    odd = np.random.default_rng(0).permutation(np.arange(1, total, 2))[:_CANDIDATES]
    return points(min(odd.tolist(), key=worst_error)).reshape(dimensions, size, groups)
