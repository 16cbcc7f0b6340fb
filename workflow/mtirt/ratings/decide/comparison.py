"""Paired differences in PSIS-LOO between models."""

import numpy as np
import pandas as pd

from mtirt.sampling.psis import has_high_k, se_of_sum

OVERALL = ""  # in a `task` column


def compare_models(
    pointwise: dict[str, pd.DataFrame], converged: dict[str, bool], tasks: list[str]
) -> pd.DataFrame:
    """Compare each model with the best, overall and then in each task.

    Models run from best to worst overall, the converged ones first.
    """
    elpd = {model: table["elpd_loo"].to_numpy(dtype=float) for model, table in pointwise.items()}
    totals = {model: np.nan_to_num(values.sum(), nan=-np.inf) for model, values in elpd.items()}
    ranked = sorted(elpd, key=lambda model: (not converged[model], -totals[model]))
    best = ranked[0]
    task_of_answer = pointwise[best]["task"].to_numpy()
    person = pd.factorize(pointwise[best]["person"])[0]
    rows = []
    for task in (OVERALL, *tasks):
        own = np.full(len(person), True) if task == OVERALL else task_of_answer == task
        raters = np.unique(person[own])
        for model in ranked:
            difference = elpd[model][own] - elpd[best][own]
            high_k = has_high_k(pointwise[model]).to_numpy()[own]
            rows.append(
                {
                    "task": task,
                    "model": model,
                    "reference": best,
                    "n_answers": int(own.sum()),
                    "elpd_loo": elpd[model][own].sum(),
                    "elpd_diff": difference.sum(),
                    "se_diff": se_of_sum(difference),
                    "se_diff_persons": se_of_sum(np.bincount(person[own], difference)[raters]),
                    "pareto_k_high": int(high_k.sum()),
                    "converged": converged[model],
                }
            )
    return pd.DataFrame(rows)


def ranked_models(comparison: pd.DataFrame) -> dict[str, bool]:
    """Return the models from best to worst, with whether each converged."""
    overall = comparison[comparison["task"] == OVERALL]
    return dict(zip(overall["model"], map(bool, overall["converged"]), strict=True))
