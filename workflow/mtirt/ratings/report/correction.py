"""The sections on the corrected ratings and on differences between groups."""

import pandas as pd

from mtirt.ratings.report.changes import (
    SIGNIFICANCE_CAUTION,
    change_findings,
    correlations,
    paired_contrasts,
    rank_agreement,
)
from mtirt.ratings.report.results import (
    STYLE_NAMES,
    Results,
    interval_columns,
    or_all_tasks,
    quoted_list,
    table_of,
)
from mtirt.ratings.scores.means import ICC_CAVEAT
from mtirt.render.blocks import (
    Block,
    Bullets,
    Column,
    Details,
    Heading,
    Paragraph,
    Picture,
    Section,
    Table,
)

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
_RATES = {"extreme_rate": "extreme answers", "midpoint_rate": "midpoint answers"}
_TRAITS = {"theta": "θ (trait)", "theta_with_shift": "θ with the shift δ"}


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
    rho = rank_agreement(results.table("item_means.csv"), "task")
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
    scores = rank_agreement(results.table("scale_scores.csv"), "scale")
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
    pairs, model = correlations(results), results.decision.model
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
        caption += f" {SIGNIFICANCE_CAUTION}"
    if not pairs["compared"].all():
        caption += " A dash means too few persons with both scores, or scores that do not vary."
    return [Heading("Correlations between scales"), table_of(caption, pairs, columns, crossed)]


def group_sections(results: Results) -> list[Section]:
    """Return no section for a study without groups."""
    contrasts = results.contrasts
    if contrasts is None:
        return []
    if contrasts.empty:
        return [Section("groups", "Groups", [Paragraph("There are fewer than two groups.")])]
    # The notes, which hold no user's text, put settings between backticks.
    contrasts = contrasts.assign(note=contrasts["note"].str.replace("`", ""))
    unit = "scale points" if results.scored_as_given else "categories"
    model = results.decision.model
    source = f"raw and corrected with {model}" if model else "which were left uncorrected"
    rates = _counted(contrasts, list(_RATES), model, "the share of such answers")
    blocks: list[Block] = [
        *results.unconverged(contrasts["model"].unique()),
        Paragraph(
            f"Each difference is a group less {quoted_list(contrasts['reference'].iloc[:1])}, "
            "with a 95% interval that is not adjusted for the number of comparisons. The items are "
            "assumed to work alike in all groups, and nothing here tests that."
        ),
        Picture(
            results.files.paths["figures/groups.png"],
            f"Differences in scale scores, {source}. A line that crosses zero leaves the "
            "direction of the difference open.",
            "A forest plot of the differences between groups",
        ),
        _counted(contrasts, ["scale_score"], model, f"scale scores, in {unit}"),
    ]
    if len(style := contrasts[contrasts["measure"].isin(list(STYLE_NAMES))]):
        caption = (
            f"Differences in style under {results.examined}."
            + " A positive γ means that the group favours the middle more than the reference does."
            * bool((style["measure"] == "gamma").any())
        )
        blocks += [Heading("Do the groups differ in style?"), _fitted(style, caption, results)]
    if rates.rows:
        blocks.append(Details("Differences in extreme and midpoint answers", [rates]))
    traits = contrasts[contrasts["measure"].isin(list(_TRAITS))]
    caption = "Differences in traits. Models differ in their units, so compare them in SDs."
    blocks.append(Details("Differences in traits", [_fitted(traits, caption, results)]))
    return [Section("groups", "Groups", blocks)]


def _counted(contrasts: pd.DataFrame, measures: list[str], model: str | None, what: str) -> Table:
    paired = paired_contrasts(contrasts, measures)
    frame = paired.assign(
        measure=paired["measure"].map(_RATES), scale=or_all_tasks(paired["scale"])
    )
    columns = {"measure": Column("Share of")} if len(measures) > 1 else {}
    columns |= {"scale": Column("Scale"), "group": Column("Group")}
    columns |= interval_columns("raw", "Difference", "Raw", "raw_")
    caption = f"Differences in {what}, with Welch's intervals."
    if model:
        columns |= interval_columns("corrected", "Difference", "Corrected", "corrected_")
        caption += f" The corrected ones pool the plausible sets of {model}."
    if (crossed := paired["change"] != "").any():
        columns["change"] = Column("The interval")
        caption += f" {SIGNIFICANCE_CAUTION}"
    return _with_notes(caption, frame, columns, crossed)


def _fitted(rows: pd.DataFrame, caption: str, results: Results) -> Block:
    # Different reasons belong to different groups or scales, which only the table can show.
    if rows["difference"].isna().all() and rows["note"].nunique() == 1:
        return Paragraph(f"This cannot be estimated, because {rows['note'].iloc[0]}.")
    frame = rows.assign(
        measure=rows["measure"].map(STYLE_NAMES | _TRAITS),
        scale=or_all_tasks(rows["scale"]),
        model=rows["model"].map(results.label),
    )
    columns = {
        "model": Column("Model"),
        "measure": Column("Parameter"),
        "scale": Column("Scale"),
        "group": Column("Group"),
        **interval_columns("difference", "Mean", "Posterior difference"),
        "standardised": Column("In SDs", 2),
    }
    return _with_notes(f"{caption} The SD is that within groups.", frame, columns)


def _with_notes(
    caption: str, frame: pd.DataFrame, columns: dict[str, Column], marked: pd.Series | None = None
) -> Table:
    """Number the notes, since a few long ones recur on many rows."""
    notes = [note for note in frame["note"].unique() if note]
    numbers = {note: str(number) for number, note in enumerate(notes, start=1)}
    caption += "".join(f" Note {number}: {note}." for note, number in numbers.items())
    columns = columns | ({"note": Column("Note")} if notes else {})
    frame = frame.assign(note=frame["note"].map({"": "", **numbers}))
    return table_of(caption, frame, columns, marked)
