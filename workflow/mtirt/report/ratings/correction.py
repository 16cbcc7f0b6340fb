"""The section that sets the corrected ratings against the raw ones."""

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
from mtirt.report.ratings import changes
from mtirt.report.ratings.change_answer import change_findings
from mtirt.report.ratings.results import Results
from mtirt.report.ratings.tables import interval_columns, table_of
from mtirt.report.ratings.wording import quoted_list
from mtirt.scores.movement import ICC_CAVEAT

_MOVED, _ICC = "Change in scale points", "Agreement between raters (ICC)"
_MOVEMENT = {
    "task": Column("Task"),
    "mean_absolute_change": Column("Mean size", 2, group=_MOVED),
    "mean_change": Column("Net", 2, group=_MOVED),
    "largest_change": Column("Largest", 2, group=_MOVED),
    "percent_moved": Column("% moved", 1),
    "rho": Column("Item order ρ", 3),
    "icc_raw": Column("Raw", 3, group=_ICC),
    "icc_corrected": Column("Corrected", 3, group=_ICC),
    "icc_plausible": Column("Plausible", 3, group=_ICC),
    "icc_z": Column("z-scores", 3, group=_ICC),
}


def correction_section(results: Results) -> Section:
    model = results.decision.model
    blocks: list[Block]
    if model is None:
        text = "No correction was applied, so the corrected ratings equal the raw ones."
        blocks = [Paragraph(text)]
    else:
        # No conclusion is drawn from a fit that failed.
        blocks = [*results.unconverged([model])] or [Bullets(change_findings(results))]
        blocks += _movement(results, model)
    return Section("correction", "Raw against corrected", [*blocks, *_correlations(results)])


def _movement(results: Results, model: str) -> list[Block]:
    tasks = results.table("correction_summary.csv")
    rho = changes.rank_agreement(results.table("item_means.csv"), "task")
    frame = tasks.assign(percent_moved=100 * tasks["share_moved"], rho=tasks["task"].map(rho))
    caption = (
        f"What the correction with {model} did. “% moved” counts changes of half a point or more. "
        "ρ is Spearman's correlation between the items' raw and corrected means. Corrected ratings "
        "are averages and so smoother than real answers; the plausible sets are not. z-scores "
        f"within each person and task are the baseline that needs no model. {ICC_CAVEAT}."
    )
    if withheld := results.decision.withheld:
        caption += f" The correction was withheld in {quoted_list(withheld)}."
    if not results.scored_as_given:
        caption += " Where answers are binned or listed as categories, a point is one category."
    picture = Picture(
        results.files.paths["figures/raw_corrected.png"],
        f"How far {model} moved the answers of each raw rating. Above zero they were raised, and "
        "below it lowered. A long bar means that the same answer moved by different amounts.",
        "The change from raw to corrected, for each raw rating",
    )
    scores = changes.rank_agreement(results.table("scale_scores.csv"), "scale")
    order = table_of(
        f"Spearman's correlation between the persons' raw scores and those corrected with {model}. "
        "At 1, everyone keeps their rank.",
        scores.rename_axis("scale").reset_index(name="rho"),
        {"scale": Column("Scale"), "rho": Column("Person order ρ", 3)},
    )
    return [
        picture,
        table_of(caption, frame, _MOVEMENT),
        Details("Did the persons keep their order?", [order]),
    ]


def _correlations(results: Results) -> list[Block]:
    pairs, model = changes.correlations(results), results.decision.model
    if pairs.empty:
        return []
    columns = {
        "scale": Column("Scale"),
        "other_scale": Column("Other scale"),
        "n_persons": Column("Persons", 0),
        **interval_columns("raw", "r", "Raw", "raw_"),
    }
    caption = "Pearson's r between the persons' scores, with 95% intervals."
    if model:
        columns |= interval_columns("corrected", "r", "Corrected", "corrected_")
        caption += f" The corrected values pool the plausible sets of {model}."
    if (crossed := pairs["change"] != "").any():
        columns["change"] = Column("The interval")
        caption += f" {changes.SIGNIFICANCE_CAUTION}"
    if not pairs["compared"].all():
        caption += " A dash means too few persons with both scores, or scores that do not vary."
    return [Heading("Correlations between scales"), table_of(caption, pairs, columns, crossed)]
