"""One value of an annotator model's parameters, and the answer probabilities that it implies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from mtirt.core.arrays import Floats
from mtirt.labels.model import LabelModel


@dataclass(frozen=True, eq=False)
class Parameters:
    """An item's effects are `predictors @ coefficient + sd_difficulty * standard normals`."""

    model: LabelModel
    prevalence: Floats  # class
    confusion: Floats  # annotator, true class, answer; on an item whose effects are zero
    sd_difficulty: float = 1.0  # binary_irt fixes it at 1
    coefficient: Floats | None = None  # predictor, effect
    discrimination: Floats | None = None  # annotator, true class; binary_irt only

    @cached_property
    def basis(self) -> Floats:
        return self.model.basis(len(self.prevalence))

    @cached_property
    def base(self) -> Floats:
        return np.zeros_like(self.confusion) if self.model.exponential else np.log(self.confusion)

    @cached_property
    def slope(self) -> Floats:
        if self.discrimination is not None:
            return self.discrimination[..., np.newaxis] * np.eye(2)
        return np.log(self.confusion) if self.model.exponential else np.ones_like(self.confusion)

    def expected_effects(self, predictors: Floats) -> Floats:
        """Turn [item, predictor] into [item, effect]."""
        if self.coefficient is None:
            return np.zeros((len(predictors), len(self.basis)))
        return predictors @ self.coefficient

    def factors(self, effects: Floats) -> Floats:
        """Turn [..., effect] into [..., answer]."""
        terms = effects @ self.basis
        return np.exp(terms) if self.model.exponential else terms

    def log_confusion(self, annotator: NDArray[np.integer], factors: Floats) -> Floats:
        """Return [label, true class, answer], given factors that broadcast to that shape."""
        return log_softmax(self.base[annotator] + self.slope[annotator] * factors, axis=-1)
