"""The rule that chooses a model or a mixture. It never sees gold labels."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from mtirt.labels.decide.stacking import stack

STACKED = "stacked"
DAWID_SKENE = "dawid_skene"


@dataclass(frozen=True)
class LabelRecommendation:
    model: str  # one model's name, or STACKED
    leading: str  # the heaviest model, which describes the annotators
    weights: dict[str, float]
    not_converged: list[str]
    label_switching: list[str]
    reason: str
    converged: bool
    simulated: bool

    def write(self, path: Path) -> None:
        text = json.dumps(asdict(self), indent=2, ensure_ascii=False)
        path.write_text(text + "\n", encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> "LabelRecommendation":
        return cls(**json.loads(path.read_text(encoding="utf-8")))


def is_converged(diagnostics: dict) -> bool:
    """Chains that disagreed on the classes count against a fit, however well the rest mixed."""
    return bool(diagnostics["converged"]) and not diagnostics.get("label_switching", False)


def recommend(
    elpd: pd.DataFrame, diagnostics: dict[str, dict], simulated: bool
) -> LabelRecommendation:
    """`elpd` has one row an item and one column a model."""
    converged = [model for model in elpd if is_converged(diagnostics[model])]
    candidates = converged or list(elpd)
    weights = stack(elpd[candidates])
    leading = next(iter(weights))
    return LabelRecommendation(
        model=leading if len(weights) == 1 else STACKED,
        leading=leading,
        weights=weights,
        not_converged=[model for model in elpd if model not in converged],
        label_switching=[model for model in elpd if diagnostics[model].get("label_switching")],
        reason=_reason(weights, len(candidates), bool(converged)),
        converged=bool(converged),
        simulated=simulated,
    )


def _reason(weights: dict[str, float], n_candidates: int, converged: bool) -> str:
    kind = "converged" if converged else "fitted"
    leading = next(iter(weights))
    if n_candidates == 1:
        choice = f"The result is from {leading}, the only {kind} model."
    elif len(weights) == 1:
        choice = (
            f"The result is from {leading}: mixing in the other {kind} models adds next to "
            "nothing in predicting the labels of left-out items."
        )
    else:
        parts = ", ".join(f"{model} {weight:.0%}" for model, weight in weights.items())
        choice = (
            f"The result is the mixture of {kind} models that best predicts the labels of "
            f"left-out items: {parts}."
        )
    return choice if converged else f"No fit converged, so do not report these numbers. {choice}"
