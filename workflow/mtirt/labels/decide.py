"""Compare the annotator models, and choose one or a mixture. Nothing here sees gold."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp

from mtirt.core.files import AsJson
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE
from mtirt.labels.predict.items import item_table
from mtirt.labels.relabel import value_of_label
from mtirt.sampling.psis import STANDARD_ERRORS, se_of_sum

STACKED = "stacked"
SMALLEST_WEIGHT = 0.01
# One makes an annotator's rates equal in all classes. The other's fast fit draws annotators too
# close together, as it does not see that one who is good in a class tends to be good in all.
_TOO_TIED = ("ability", "dawid_skene_pooled")
_HOPELESS = -1e9  # the score of a model that failed to predict an item
TIE = 1e-9  # tables hold ten digits


@dataclass(frozen=True)
class LabelRecommendation(AsJson):
    model: str  # one model's name, or STACKED
    leading: str  # the heaviest that can describe the annotators
    weights: dict[str, float]
    not_converged: list[str]
    label_switching: list[str]
    reason: str
    converged: bool
    simulated: bool
    set_aside: list[str] = field(default_factory=list)  # their classes are other classes
    error_correlation: float = 0.0
    power: float = 1.0  # to which known labels raised the probabilities


def is_converged(diagnostics: dict) -> bool:
    """Chains that disagreed on the classes count against a fit, however well the rest mixed."""
    return bool(diagnostics["converged"]) and not diagnostics.get("label_switching", False)


def recommend(
    elpd: pd.DataFrame,
    probabilities: Mapping[str, NDArray[np.float64]],
    diagnostics: dict[str, dict],
    simulated: bool,
) -> LabelRecommendation:
    """`elpd` has one row an item and one column a model. `probabilities` has the vote's too.

    Labels show how well a model predicts labels, and not where it draws the line between classes.
    Continuous item terms can move that line at no cost, and a model that lacks subtypes moves it
    to explain shared errors. So the best predictor without such terms sets the classes' shares,
    and a model that differs by two standard errors is set aside. The others count by their
    likelihood of one item: evidence on the labels does not pile up as evidence on the truth.
    """
    converged = [model for model in elpd if is_converged(diagnostics[model])]
    candidates = converged or list(elpd)
    score = elpd.loc[np.isfinite(elpd).any(axis=1), candidates].mean().fillna(0).clip(_HOPELESS)
    anchors = [model for model in candidates if not LABEL_MODELS[model].has_difficulty]
    shares = {model: probabilities[model].mean(axis=0) for model in candidates}
    best = score[anchors or candidates].idxmax()
    gaps = elpd[anchors or candidates].rsub(elpd[best], axis=0)
    # With a rare class, very different shares can predict alike. Then the vote's are the guide.
    level = [
        m
        for m in gaps
        if m == best or gaps[m].sum() <= STANDARD_ERRORS * se_of_sum(gaps[m]) < np.inf
    ]
    voted = choices(probabilities[MAJORITY_VOTE]).mean(axis=0)
    anchor = min(level, key=lambda model: (abs(shares[model] - voted).sum(), -score[model]))
    apart = [m for m in candidates if abs(shares[m] - shares[anchor]).max() > len(elpd) ** -0.5]
    likelihood = np.exp(score.drop(apart) - score.drop(apart).max())
    kept = likelihood[likelihood >= SMALLEST_WEIGHT * likelihood.sum()]
    weights = (kept / kept.sum()).sort_values(ascending=False, kind="stable").to_dict()
    telling = [m for m in weights if "method" not in diagnostics[m] or m not in _TOO_TIED]
    leading = next(iter(telling or weights))
    reason = _reason(weights, apart, anchor)
    return LabelRecommendation(
        model=leading if len(weights) == 1 else STACKED,
        leading=leading,
        weights=weights,
        not_converged=[model for model in elpd if model not in converged],
        label_switching=[model for model in elpd if diagnostics[model].get("label_switching")],
        reason="No fit converged, so do not report these numbers. " * (not converged) + reason,
        converged=bool(converged),
        simulated=simulated,
        set_aside=apart,
    )


def _reason(weights: dict[str, float], apart: list[str], anchor: str) -> str:
    listed = ", ".join(f"{model} {weight:.0%}" for model, weight in weights.items())
    text = (
        f"The result mixes the models by how well they predict a left-out item: {listed}."
        if len(weights) > 1
        else f"The result is from {next(iter(weights))}."
    )
    if apart:
        text += (
            f" No weight goes to {', '.join(apart)}, whose shares of the classes differ from those "
            f"of {anchor}, the yardstick."
        )
    return text


def stacked_elpd(elpd: pd.DataFrame, weights: dict[str, float]) -> NDArray[np.float64]:
    return logsumexp(elpd[list(weights)].to_numpy(dtype=float), b=list(weights.values()), axis=1)


def compare_models(
    elpd: pd.DataFrame,
    high_k: pd.DataFrame,
    probabilities: dict[str, NDArray[np.float64]],
    decision: LabelRecommendation,
) -> pd.DataFrame:
    """List the mixture, if there is one, the models from best to worst, and majority vote.

    Differences are from the best single model; those that converged rank first.
    """
    failed = set(decision.not_converged)
    ranked = sorted(elpd, key=lambda model: (model in failed, -elpd[model].sum()))
    best = ranked[0]
    if decision.model == STACKED:
        elpd = elpd.assign(**{STACKED: stacked_elpd(elpd, decision.weights)})
        high_k = high_k.assign(**{STACKED: high_k[list(decision.weights)].any(axis=1)})
        ranked.insert(0, STACKED)
        failed |= set() if decision.converged else {STACKED}

    rows = []
    for model in ranked:
        difference = elpd[model] - elpd[best]
        rows.append(
            {
                "model": model,
                "elpd_loo": elpd[model].sum(),
                "elpd_se": se_of_sum(elpd[model]),
                "reference": best,
                "elpd_diff": difference.sum(),
                "se_diff": se_of_sum(difference),
                "pareto_k_high": high_k[model].sum(),
                "weight": np.nan if model == STACKED else decision.weights.get(model, 0.0),
            }
        )
    table = pd.DataFrame([*rows, {"model": MAJORITY_VOTE}]).astype({"pareto_k_high": "Int64"})
    chosen = choices(probabilities[decision.model])
    return table.assign(
        agreement=[
            np.minimum(choices(probabilities[model]), chosen).sum(axis=1).mean()
            for model in table["model"]
        ],
        recommended=table["model"] == decision.model,
        converged=~table["model"].isin(failed),
        simulated=decision.simulated,
    )


def mix_items(
    data: LabelData,
    tables: dict[str, pd.DataFrame],
    weights: dict[str, float],
    probabilities: NDArray[np.float64],
) -> pd.DataFrame:
    """Give the result's probabilities the difficulty that the models' tables have.

    Averaged ends of intervals would be no interval. So the ends are the outermost of the models',
    which hold at least 95% of the mixture. A model's own effects have no place in a mixture.
    """
    parts = [tables[model] for model in weights]
    difficulty = [
        sum(tables[model]["difficulty"] * weight for model, weight in weights.items()),
        np.min([part["difficulty_low"] for part in parts], axis=0),
        np.max([part["difficulty_high"] for part in parts], axis=0),
    ]
    value, no_terms = value_of_label(data, probabilities), np.zeros((len(data.items), 0))
    mixed = item_table(data, probabilities, np.column_stack(difficulty), no_terms, value)
    return mixed if parts[1:] else mixed.join(parts[0].filter(regex="^alpha"))


def in_order(table: pd.DataFrame, items: list[str]) -> pd.DataFrame:
    """Return one row for each of `items`, in their order."""
    return table.set_index("item").loc[items].reset_index()


def class_columns(classes: list[str]) -> list[str]:
    return [f"p_{name}" for name in classes]


def class_probabilities(items: pd.DataFrame, classes: list[str]) -> NDArray[np.float64]:
    """An item without probabilities, as when it has no vote, counts as a tie of all classes."""
    return items[class_columns(classes)].astype(float).fillna(1 / len(classes)).to_numpy()


def choices(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Share each item's one choice between its most probable classes."""
    top = probabilities >= probabilities.max(axis=1, keepdims=True) - TIE
    return top / top.sum(axis=1, keepdims=True)
