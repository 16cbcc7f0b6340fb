"""What the sampler is given, whichever Stan program it runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtirt.arrays import Floats

Part = tuple[Floats, Floats]  # guessed means and SDs of some sampled parameters


@dataclass(frozen=True, eq=False)
class Problem:
    data: dict[str, Any]
    # A guess at each sampled parameter's posterior mean and SD.
    centre: Floats
    spread: Floats
    may_choose_paths: bool = False  # by the shape that the warm-up finds
    also_read: tuple[str, ...] = ()  # Stan variables that are needed only to judge the chains

    def start(self, rng: np.random.Generator) -> Floats:
        """Draw a starting point that is more dispersed than the posterior is expected to be."""
        return self.centre + self.spread * rng.uniform(-2, 2, len(self.centre))


def standard_part(size: int) -> Part:
    return np.zeros(size), np.ones(size)


def join_parts(parts: Iterable[Part]) -> Part:
    """The parts must come in the order of the Stan program's parameter vector."""
    means, sds = zip(*parts, strict=True)
    return np.concatenate(means, axis=None), np.concatenate(sds, axis=None)
