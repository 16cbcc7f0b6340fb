"""The recommendation, its evidence and its caveats, in plain words."""

import pandas as pd

from mtirt.labels.decide import STACKED, LabelRecommendation, class_probabilities
from mtirt.labels.report.result import (
    SURE,
    WITHOUT_GOLD,
    accuracy_with_interval,
    annotators_in_brief,
    flagged_name,
    thin_design,
)
from mtirt.render.blocks import (
    Block,
    Bullets,
    Heading,
    Notice,
    Paragraph,
    Table,
    text_then_numbers,
)
from mtirt.render.markup import markdown
from mtirt.render.wording import ABSENT, fixed, percent

_MOST_LISTED = 10
_COMPARISON_HEADER = [
    "Model",
    "Difference (SE)",
    "Items with a high Pareto k",
    "Weight",
    "Same label",
]
_COMPARISON_NOTE = (
    "Log predictive density (elpd) of each item's labels when the whole item is left out, "
    "against the best single model, converged ones first. A difference within 2 SEs could be "
    "chance. Majority vote predicts no labels, so it has no elpd. The last column is the "
    "share of items that get the recommended label."
)


def recommendation_markdown(
    decision: LabelRecommendation,
    compared: pd.DataFrame,
    items: pd.DataFrame,
    annotators: pd.DataFrame,
    classes: list[str],
    known: list[str],
) -> str:
    blocks: list[Block] = [Notice("These data are simulated.")] if decision.simulated else []
    if not decision.converged:
        blocks.append(Notice("Every number on this page is from fits that did not converge."))
    blocks += [
        Paragraph(f"{decision.reason} {WITHOUT_GOLD}"),
        *_items_section(items, classes, known),
        *_annotators_section(annotators, decision.leading),
        Heading("Which model predicts best?"),
        comparison_table(compared),
        Heading("Caveats"),
        Bullets([*thin_design(items, len(annotators)), *caveats(decision, compared)]),
    ]
    return markdown("Which labels should be used?", blocks)


def _items_section(items: pd.DataFrame, classes: list[str], known: list[str]) -> list[Block]:
    inferred = items[~items["item"].isin(known)]
    unsure = class_probabilities(inferred, classes).max(axis=1) < SURE
    text = (
        f"Items whose class is inferred: {len(inferred):,}. Of these, {unsure.sum():,} have no "
        f"class with a probability of {SURE} or more; `needs_label.csv` ranks them all by "
        "the worth of another label."
    )
    if known:
        text += f" Items with a known label: {len(known):,}."
    counts = items["label"].value_counts()
    expected = class_probabilities(items, classes).sum(axis=0)
    rows = [
        [name, f"{counts.get(name, 0):,}", fixed(total, 1)]
        for name, total in zip(classes, expected, strict=True)
    ]
    header = ["Class", "Items with this label", "Expected number of items"]
    return [Heading("Items"), Paragraph(text), Table("", text_then_numbers(header), rows)]


def _annotators_section(annotators: pd.DataFrame, model: str) -> list[Block]:
    flagged = annotators[annotators["at_or_below_chance"]].sort_values("accuracy", kind="stable")
    parts: list[Block] = [
        Heading("Annotators"),
        Paragraph(
            annotators_in_brief(annotators, model)
            + f" The {_MOST_LISTED} least accurate follow." * (len(flagged) > _MOST_LISTED)
        ),
    ]
    rows = [
        [row["annotator"], f"{row['n_labels']:,}", accuracy_with_interval(row)]
        for _, row in flagged[:_MOST_LISTED].iterrows()
    ]
    header = ["Annotator", "Labels", "Accuracy (95% interval)"]
    return [*parts, Table("", text_then_numbers(header), rows)] if rows else parts


def comparison_table(compared: pd.DataFrame) -> Table:
    def difference(row: pd.Series) -> str:
        if pd.isna(row["elpd_diff"]):
            return ABSENT
        with_se = f"{fixed(row['elpd_diff'], 1)} ({fixed(row['se_diff'], 1)})"
        return "reference" if row["model"] == row["reference"] else with_se

    rows = [
        [
            flagged_name(row["model"], row["converged"]),
            difference(row),
            fixed(row["pareto_k_high"], 0),
            fixed(row["weight"], 2),
            percent(row["agreement"]),
        ]
        for _, row in compared.iterrows()
    ]
    in_use = compared.index[compared["recommended"] & compared["converged"]].tolist()
    return Table(_COMPARISON_NOTE, text_then_numbers(_COMPARISON_HEADER), rows, False, in_use)


def caveats(decision: LabelRecommendation, compared: pd.DataFrame) -> list[str]:
    found = []
    if decision.converged and decision.not_converged:
        found.append(f"Not converged, and so given no weight: {', '.join(decision.not_converged)}.")
    if decision.label_switching:
        found.append(
            "Chains disagreed, with each other or with the votes, on which class is which in "
            f"{', '.join(decision.label_switching)}. Known labels for a few items of each class "
            "help to settle this."
        )
    if high := int(compared.loc[compared["recommended"], "pareto_k_high"].sum()):
        found.append(
            f"Items with a high Pareto k in the recommended result: {high:,}. "
            "Their elpd is unreliable"
            + (", and the weights rest on it in part." if compared["weight"].count() > 1 else ".")
        )
    if decision.model == STACKED:
        found.append("The mixture's elpd is a little optimistic: the same items set its weights.")
    found.append(
        "The models are judged on predicting annotators. Where annotators make the same mistake "
        "on an item, their labels cannot reveal it, and the probabilities are too confident."
    )
    return found
