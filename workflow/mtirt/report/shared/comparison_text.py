"""Which model predicted best, for a paper."""

import math

import pandas as pd

from mtirt.decide.verdict import STANDARD_ERRORS
from mtirt.report.number_format import fixed
from mtirt.report.shared.wording import sentences
from mtirt.spelling import counted


def best_model_text(ranked: pd.DataFrame, unit: str) -> str:
    """`ranked` has a row for each model, best first. `unit` is what was left out."""
    converged = ranked[ranked["converged"]]
    if converged.empty:
        return "As no fit converged, this comparison is unreliable."
    if len(converged) == 1:
        return f"Only {converged['model'].iloc[0]} converged, so it had no rival."
    best, second = converged.iloc[0], converged.iloc[1]
    lead, error = -float(second["elpd_diff"]), float(second["se_diff"])
    among = "" if len(converged) == len(ranked) else "Of the models that converged, "
    margin = doubt = ""
    if math.isfinite(lead) and math.isfinite(error):
        clear = "ahead of" if lead > STANDARD_ERRORS * error else "but not clearly better than"
        margin = (
            f", {clear} {second['model']} (difference in expected log predictive density "
            f"{fixed(lead, 1)}, SE {fixed(error, 1)})"
        )
        # A person's ratings are not independent, so other persons could well reverse a lead.
        across = float(second.get("se_diff_persons", math.nan))
        if STANDARD_ERRORS * error < lead <= STANDARD_ERRORS * across:
            doubt = (
                f"The SE across persons was {fixed(across, 1)}, so that lead may not hold for "
                "other raters."
            )
    high = int(best["pareto_k_high"])
    return sentences(
        f"{among}{best['model']} predicted best{margin}.",
        doubt,
        f"The leave-one-out estimate of {best['model']} was unreliable for {counted(high, unit)} "
        "(a high Pareto k)."
        if high
        else "",
    )
