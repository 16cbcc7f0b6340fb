"""The one table of rating models.

Each is this predictor with terms switched on:
log P(s)/P(s-1) = key * alpha * theta - gamma_scale * (beta_s - gamma_shift) + w_s * gamma
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_WEIGHT_OFFSETS = {"centred": 0.0, "as_printed": 0.5}


@dataclass(frozen=True)
class Model:
    name: str
    slopes: bool = False  # alpha
    tutz: bool = False  # gamma
    jonas: bool = False  # gamma_scale and gamma_shift
    multitask: bool = False  # one style per person, not one per person and task

    @property
    def has_style(self) -> bool:
        return self.tutz or self.jonas

    @property
    def keeps_item_pull(self) -> bool:
        """Whether part of the scale's effect stays in the correction; see predict.item_pull."""
        return self.tutz and self.jonas

    def style_acts(self, weights: NDArray[np.floating]) -> bool:
        """Can style change an answer? Gamma cannot where its threshold weights are all zero."""
        return self.jonas or (self.tutz and bool(weights.any()))


MODELS = {
    model.name: model
    for model in (
        Model("PCM"),
        Model("GPCM", slopes=True),
        Model("PCM_RSt", tutz=True),
        Model("GPCM_RSt", slopes=True, tutz=True),
        Model("mtPCM_RSt", tutz=True, multitask=True),
        Model("mtGPCM_RSt", slopes=True, tutz=True, multitask=True),
        Model("mtPCM_RSj", jonas=True, multitask=True),
        Model("mtGPCM_RSj", slopes=True, jonas=True, multitask=True),
        Model("PCM_RSj", jonas=True),
        Model("GPCM_RSj", slopes=True, jonas=True),
        Model("mtGPCM_RStj", slopes=True, tutz=True, jonas=True, multitask=True),
    )
}
TABLE3_MODELS = tuple(MODELS)[:8]  # the paper's models come first, so a new one goes last
DEFAULT_MODELS = (*TABLE3_MODELS, "PCM_RSj", "mtGPCM_RStj")


def style_free_rival(examined: str, models: Collection[str]) -> str | None:
    """Choose the study's model without style that is most like the examined one."""
    if not MODELS[examined].has_style:
        return None
    plain = [name for name in models if not MODELS[name].has_style]
    return min(plain, key=lambda name: MODELS[name].slopes != MODELS[examined].slopes, default=None)


def threshold_weights(n_categories: int, style_weights: str = "centred") -> NDArray[np.float64]:
    """Return w_s, the weight of gamma at thresholds s = 1..K-1."""
    steps = np.arange(1, n_categories, dtype=np.float64)
    return n_categories / 2 - steps + _WEIGHT_OFFSETS[style_weights]
