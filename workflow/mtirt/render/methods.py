"""The last section of a report: text for a paper, its references, and the provenance."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from mtirt.core.text import counted
from mtirt.render.blocks import Block, Copyable, Heading, Notice, Paragraph, Section
from mtirt.render.provenance import Runs, provenance_blocks
from mtirt.render.references import cited_in
from mtirt.render.wording import fixed, listing, quoted, sentences
from mtirt.sampling.psis import STANDARD_ERRORS

_INTRODUCTION = (
    "This text is written from the study's settings and results, for the methods section of a "
    "paper. It cannot know how the data were collected, or why anything was left out: add that."
)


def assemble_methods(
    paragraphs: Iterable[str], converged: Mapping[str, bool], runs: Runs, study: Mapping[str, Any]
) -> Section:
    text = "\n\n".join(filter(None, paragraphs))
    models = list(converged)
    blocks: list[Block] = [Paragraph(_INTRODUCTION)]
    if failed := [model for model in models if not converged[model]]:
        warning = f"{listing(failed)} did not converge, and the text says so."
        blocks.append(Notice(warning))
    blocks += [Copyable(text), Heading("References"), Copyable("\n\n".join(cited_in(text)))]
    return Section(
        "methods", "Methods and provenance", [*blocks, *provenance_blocks(runs, models, study)]
    )


def simulation_text(simulated: bool, source: Mapping[str, Any]) -> str:
    """A file of the user's can be marked as simulated too."""
    if not simulated:
        return ""
    how = ""
    if "design" in source:
        how = f" (mtirt's design {quoted(source['design'])}, seed {source['seed']})"
    return f"The data were simulated{how} and describe no real people."


def missing_codes_text(codes: Iterable[str]) -> str:
    if not (listed := sorted(set(codes) - {""})):
        return ""
    noun = "code" if len(listed) == 1 else "codes"
    return f"The {noun} {listing(map(quoted, listed), most=8)} marked missing answers."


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
