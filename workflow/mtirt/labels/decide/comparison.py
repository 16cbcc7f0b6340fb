"""Compare annotator models by how well they predict all the labels of a left-out item."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtirt.decide.comparison import se_of_sum
from mtirt.labels.decide.recommendation import STACKED, LabelRecommendation
from mtirt.labels.decide.scores import choices
from mtirt.labels.decide.stacking import stacked_elpd
from mtirt.labels.models import MAJORITY_VOTE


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
