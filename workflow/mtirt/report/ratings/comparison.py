"""The section that compares the models: Table III, LOO, cross-validation and the paper's values."""

import pandas as pd

from mtirt.decide.caveats import caveats
from mtirt.decide.comparison import OVERALL
from mtirt.decide.verdict import STANDARD_ERRORS
from mtirt.report.page.blocks import (
    Block,
    Bullets,
    Column,
    Details,
    Heading,
    Paragraph,
    Picture,
    Section,
)
from mtirt.report.ratings.further_comparisons import cross_validation, published_comparison
from mtirt.report.ratings.results import Results
from mtirt.report.ratings.table3 import table3_blocks
from mtirt.report.ratings.tables import table_of

_DIFFERENCES = {
    "model": Column("Model"),
    "elpd_loo": Column("elpd", 1),
    "elpd_diff": Column("Difference", 1),
    "se_diff": Column("SE over answers", 1),
    "se_diff_persons": Column("SE over persons", 1),
    "pareto_k_high": Column("High Pareto k", 0),
}


def comparison_section(results: Results) -> Section:
    found = caveats(
        results.dataset,
        results.decision,
        results.comparison,
        results.transfer,
        results.study["priors"],
    )
    blocks: list[Block] = [
        *results.unconverged(results.study["models"]),
        Paragraph(
            "A model's name lists its parts. GPCM gives each item a slope, and PCM does not. RSt "
            "adds a style that favours the middle or the ends (γ), RSj one that stretches and "
            "shifts the thresholds (λ, δ), and RStj both. With mt, for multitask, a person has "
            "one style for all tasks."
        ),
        *table3_blocks(results),
        *_differences(results),
        *cross_validation(results),
        Heading("The recommendation and its caveats" if found else "The recommendation"),
        Paragraph(results.decision.reason),
        *([Bullets(found)] if found else []),
        *published_comparison(results),
    ]
    return Section("models", "Which model predicts best?", blocks)


def _differences(results: Results) -> list[Block]:
    if len(results.ranked) == 1:
        return [Paragraph("The study has one model, so there is none to compare it with.")]
    table, best = results.comparison, next(iter(results.ranked))
    overall = table["task"] == OVERALL
    frame = table.assign(model=table["model"].map(results.label))
    frame.loc[table["model"] == best, ["se_diff", "se_diff_persons"]] = float("nan")
    kind = "converged model" if len(set(results.ranked.values())) > 1 else "model"
    caption = (
        f"Leave-one-out log predictive density (elpd; higher is better), less that of {best}, the "
        f"best {kind}. A difference within {STANDARD_ERRORS} SEs could be chance. Use the SE over "
        "persons for a claim about other raters. The last column counts the answers with a "
        "Pareto k above the limit for so many draws, whose LOO is unreliable."
    )
    blocks: list[Block] = [
        Heading("Differences between the models"),
        table_of(caption, frame[overall], _DIFFERENCES),
        *_picture(results, best),
    ]
    if len(results.dataset.tasks) > 1:
        blocks.append(_by_task(frame[~overall], best))
    return blocks


def _picture(results: Results, best: str) -> list[Block]:
    if not (png := results.files.paths.get("figures/model_comparison.png")):
        return []
    caption = (
        f"Each model's elpd less that of {best}. Further left is worse, and a line that reaches "
        "zero does not separate the two models."
    )
    return [Picture(png, caption, "The models' differences in elpd, with error bars")]


def _by_task(frame: pd.DataFrame, best: str) -> Details:
    caption = f"Each task's elpd, less that of {best}, which another model can beat in one task."
    table = table_of(caption, frame, {"task": Column("Task"), **_DIFFERENCES})
    return Details("Differences by task", [table])
