"""Compare the annotator models, and choose one or a mixture. Nothing here sees gold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp

from mtirt.core.errors import MtirtError
from mtirt.core.files import AsJson
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE
from mtirt.sampling.psis import se_of_sum

STACKED = "stacked"
SMALLEST_WEIGHT = 0.01
_SMALLEST_DENSITY = 1e-12  # keeps the gradient finite where a weight reaches zero
_OPTIMALITY_GAP = 1e-4  # in elpd an item
TIE = 1e-9  # tables hold ten digits


@dataclass(frozen=True)
class LabelRecommendation(AsJson):
    model: str  # one model's name, or STACKED
    leading: str  # the heaviest in the best-predicting mixture; it describes the annotators
    weights: dict[str, float]
    not_converged: list[str]
    label_switching: list[str]
    reason: str
    converged: bool
    simulated: bool


def is_converged(diagnostics: dict) -> bool:
    """Chains that disagreed on the classes count against a fit, however well the rest mixed."""
    return bool(diagnostics["converged"]) and not diagnostics.get("label_switching", False)


def recommend(
    elpd: pd.DataFrame, diagnostics: dict[str, dict], simulated: bool
) -> LabelRecommendation:
    """`elpd` has one row an item and one column a model."""
    converged = [model for model in elpd if is_converged(diagnostics[model])]
    candidates = converged or list(elpd)
    predictive = stack(elpd[candidates])
    plain = [model for model in candidates if not LABEL_MODELS[model].has_difficulty]
    # Annotators who agree against the usual may share a mistake, or see the class. Models with
    # difficulty assume the first and the others the second, and labels cannot tell which is so.
    weights = _halves(predictive, stack(elpd[plain])) if plain else predictive
    leading = next(iter(predictive))
    return LabelRecommendation(
        model=leading if len(weights) == 1 else STACKED,
        leading=leading,
        weights=weights,
        not_converged=[model for model in elpd if model not in converged],
        label_switching=[model for model in elpd if diagnostics[model].get("label_switching")],
        reason=_reason(predictive, weights, len(candidates), bool(converged)),
        converged=bool(converged),
        simulated=simulated,
    )


def _halves(first: dict[str, float], second: dict[str, float]) -> dict[str, float]:
    mixed = {model: (first.get(model, 0) + second.get(model, 0)) / 2 for model in first | second}
    return dict(sorted(mixed.items(), key=lambda entry: -entry[1]))


def _listed(weights: dict[str, float]) -> str:
    return ", ".join(f"{model} {weight:.0%}" for model, weight in weights.items())


def _reason(
    predictive: dict[str, float], weights: dict[str, float], n_candidates: int, converged: bool
) -> str:
    kind = "converged" if converged else "fitted"
    leading = next(iter(weights))
    if n_candidates == 1:
        choice = f"The result is from {leading}, the only {kind} model."
    elif len(weights) == 1:
        choice = (
            f"The result is from {leading}: mixing in the other {kind} models adds next to "
            "nothing in predicting the labels of left-out items."
        )
    elif len({LABEL_MODELS[model].has_difficulty for model in weights}) == 1:
        choice = (
            f"The result is the mixture of {kind} models that best predicts the labels of "
            f"left-out items: {_listed(weights)}."
        )
    else:
        choice = (
            f"The result is a mixture of {kind} models: {_listed(weights)}. Half of it is what "
            f"best predicts the labels of left-out items ({_listed(predictive)}). The other half "
            "is the best without item difficulty, since labels cannot show whether annotators who "
            "agree share a mistake or see the class."
        )
    return choice if converged else f"No fit converged, so do not report these numbers. {choice}"


def stacking_weights(elpd: NDArray[np.float64]) -> NDArray[np.float64]:
    """Maximise the mixture's log score over the simplex. `elpd` is [item, model]."""
    from scipy.optimize import Bounds, LinearConstraint, minimize  # slow to import

    n_items, n_models = elpd.shape
    equal = np.full(n_models, 1 / n_models)
    if n_items == 0 or n_models == 1:
        return equal
    # An item with a thousand labels has a density that underflows; only ratios matter.
    density = np.exp(elpd - elpd.max(axis=1, keepdims=True)).clip(_SMALLEST_DENSITY)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        mixed = (density @ weights).clip(_SMALLEST_DENSITY)
        return -np.log(mixed).mean(), -(1 / mixed) @ density / n_items

    weights = equal
    for _ in range(10):
        found = minimize(
            loss,
            weights,
            jac=True,
            method="SLSQP",
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(np.ones(n_models), 1, 1),
            options={"ftol": 1e-15, "maxiter": 500},
        ).x.clip(0)
        weights = found / found.sum()
        # The loss is convex, so its steepest slope bounds the distance from the optimum.
        if -loss(weights)[1].min() - 1 < _OPTIMALITY_GAP:
            return weights
        # SLSQP can stall at the boundary. Steps of EM never worsen the score, and lead it away.
        weights = 0.99 * weights + 0.01 * equal
        for _ in range(200):
            weights = -weights * loss(weights)[1]
    raise MtirtError("The stacking weights could not be found. Please report this.")


def stack(elpd: pd.DataFrame) -> dict[str, float]:
    """Return the weights that are not negligible, the heaviest first, scaled to sum to one."""
    predicted = elpd[np.isfinite(elpd).any(axis=1)]
    weights = pd.Series(stacking_weights(predicted.to_numpy(dtype=float)), elpd.columns)
    kept = weights[weights >= SMALLEST_WEIGHT].sort_values(ascending=False, kind="stable")
    return {model: float(weight / kept.sum()) for model, weight in kept.items()}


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
    tables: dict[str, pd.DataFrame], weights: dict[str, float], classes: list[str]
) -> pd.DataFrame:
    """Mix tables that list the same items in the same order.

    Averaged ends of intervals would be no interval. So the ends are the outermost of the models',
    which hold at least 95% of the mixture. A model's own effects have no place in a mixture.
    """
    parts = [tables[model] for model in weights]
    if len(parts) == 1:
        return parts[0].drop(columns=["converged", "simulated"])
    shares = class_columns(classes)
    averaged = [*shares, "difficulty", "value_of_label"]
    mean: pd.DataFrame = sum(tables[model][averaged] * weight for model, weight in weights.items())
    return pd.DataFrame(
        {
            "item": parts[0]["item"],
            "label": [classes[k] for k in choices(mean[shares].to_numpy()).argmax(axis=1)],
            **mean[shares],
            "n_labels": parts[0]["n_labels"],
            "known": parts[0]["known"],
            "difficulty": mean["difficulty"],
            "difficulty_low": np.min([part["difficulty_low"] for part in parts], axis=0),
            "difficulty_high": np.max([part["difficulty_high"] for part in parts], axis=0),
            "value_of_label": mean["value_of_label"],
        }
    )


def rank_for_labelling(open_items: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """Put first the items about whose class one more label is expected to tell most."""
    ranked = open_items.assign(probability=open_items[class_columns(classes)].max(axis=1))
    ranked = ranked.sort_values(
        ["value_of_label", "probability"], ascending=[False, True], kind="stable"
    )
    columns = ["rank", "item", "value_of_label", "label", "probability", "n_labels", "difficulty"]
    return ranked.assign(rank=np.arange(len(ranked)) + 1)[columns]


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
