"""The one table of annotator models, and which of them suit a study's classes.

When the truth is k, annotator j answers c with probability softmax_c(base_jkc + slope_jkc * f_ic).
The item's factor f is link(effects @ basis), and its effects are normal around a regression.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

MAJORITY_VOTE = "majority_vote"
DAWID_SKENE = "dawid_skene"
_RIGID = 1e9  # a prior weight that no number of labels moves


@dataclass(frozen=True)
class LabelModel:
    name: str
    pooled: bool = True  # annotators' rows are drawn around common ones
    # What an item's factor does: adds to the log confusions, multiplies them, or adds to the log
    # odds of a correct answer in proportion to the annotator's discrimination.
    action: Literal["adds", "multiplies", "eases"] | None = None
    by_class: bool = False  # an item has an effect for each answer, not one for all
    # The rest describes the fast fit, which the models without an action have.
    # With one ability each: where errors fall. Evenly, on near classes, or as the crowd's do.
    errors: Literal["even", "near", "typical"] | None = None
    row_weight: float | None = None  # that of a row's prior, in labels; None is learned
    subtypes: int = 1

    @property
    def has_difficulty(self) -> bool:
        """Each item has continuous terms of its own."""
        return self.action is not None

    @property
    def items_differ(self) -> bool:
        return self.has_difficulty or self.subtypes > 1

    def is_fast(self, asked: bool) -> bool:
        """Whether the fit is variational, given whether the study `asked` for the fast fit."""
        return self.errors is not None or (asked and not self.has_difficulty)

    @property
    def exponential(self) -> bool:
        """The link is exp, not the identity."""
        return self.action == "multiplies"

    def applies_to(self, n_classes: int) -> bool:
        if self.errors == "near":
            return n_classes > 2
        return self.action != "eases" or n_classes == 2

    def basis(self, n_classes: int) -> NDArray[np.float64]:
        """Return the matrix that turns an item's effects into one term for each answer."""
        if self.action is None:
            return np.zeros((0, n_classes))
        if self.by_class:
            return contrasts(n_classes) if self.action == "adds" else np.eye(n_classes)
        # Flattening's effect is log alpha, and its power 1 / alpha.
        return np.full((1, n_classes), -1.0 if self.exponential else 1.0)


LABEL_MODELS = {
    model.name: model
    for model in (
        LabelModel(DAWID_SKENE, pooled=False),
        LabelModel("dawid_skene_pooled"),
        LabelModel("ability", errors="even", row_weight=_RIGID),
        LabelModel("ordinal", errors="near"),
        LabelModel("subtypes", errors="typical", row_weight=5, subtypes=3),
        LabelModel("binary_irt", action="eases"),
        LabelModel("flattening", action="multiplies"),
        LabelModel("additive", action="adds", by_class=True),
        LabelModel("multiplicative", action="multiplies", by_class=True),
    )
}


def contrasts(size: int) -> NDArray[np.float64]:
    """Return orthonormal rows that sum to zero. The first sets entry 0 against all the others."""
    rows = np.triu(-np.ones((size - 1, size)), 1)
    np.fill_diagonal(rows, np.arange(size - 1, 0, -1))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def applicable_models(models: Iterable[str], n_classes: int) -> list[str]:
    return [model for model in models if LABEL_MODELS[model].applies_to(n_classes)]


def why_left_out(model: str, n_classes: int) -> str:
    needed = "two classes" if n_classes > 2 else "three classes or more"
    return f"{model} is left out: it needs {needed}, and the labels have {n_classes}."
