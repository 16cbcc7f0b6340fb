"""A label study's result and its evidence, in plain words."""

import json
from pathlib import Path

import pandas as pd

from mtirt.labels.decide.recommendation import STACKED, LabelRecommendation
from mtirt.labels.decide.tables import class_probabilities, read_table
from mtirt.measures.criteria import HIGH_PARETO_K
from mtirt.report.markdown import escape_markdown, markdown_table
from mtirt.report.number_format import ABSENT, fixed

_SURE = 0.9
_MOST_LISTED = 10


def write_summary(
    recommendation: Path,
    comparison: Path,
    items: Path,
    annotators: Path,
    codebook: Path,
    output: Path,
) -> None:
    decision, compared = LabelRecommendation.read(recommendation), read_table(comparison)
    by_item, by_annotator = read_table(items), read_table(annotators)
    caveats = [*_thin_design(by_item, len(by_annotator)), *_caveats(decision, compared)]
    content = json.loads(codebook.read_text(encoding="utf-8"))
    parts = ["# Which labels should be used?"]
    if decision.simulated:
        parts.append("**These data are simulated.**")
    if not decision.converged:
        parts.append("**Every number on this page is from fits that did not converge.**")
    parts += [
        escape_markdown(decision.reason) + " No gold label had a part in this choice.",
        *_items_section(by_item, content["all_classes"], list(content["known"])),
        *_annotators_section(by_annotator, decision.leading),
        *_comparison_section(compared),
        "## Caveats",
        "\n".join(f"- {escape_markdown(each)}" for each in caveats),
    ]
    output.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _items_section(items: pd.DataFrame, classes: list[str], known: list[str]) -> list[str]:
    inferred = items[~items["item"].isin(known)]
    sureness = class_probabilities(inferred, classes).max(axis=1)
    text = (
        f"Items whose class is inferred: {len(inferred):,}. Of these, {(sureness < _SURE).sum():,} "
        f"have no class with a probability of {_SURE} or more; `needs_label.csv` ranks them all by "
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
    return ["## Items", text, markdown_table(header, rows)]


def _annotators_section(annotators: pd.DataFrame, model: str) -> list[str]:
    flagged = annotators[annotators["at_or_below_chance"]].sort_values("accuracy", kind="stable")
    parts = [
        "## Annotators",
        f"Under {model}, the median accuracy is {fixed(annotators['accuracy'].median(), 2)}. "
        f"At or below chance: {len(flagged):,} of {len(annotators):,}. That flag rests on an "
        "annotator's own labels, while priors pull the accuracy of those with few labels upward."
        + " One who is flagged may be merely weak." * (len(flagged) > 0)
        + f" The {_MOST_LISTED} least accurate follow." * (len(flagged) > _MOST_LISTED),
    ]
    rows = [
        [
            row.annotator,
            f"{row.n_labels:,}",
            f"{row.accuracy:.2f} ({row.accuracy_low:.2f} to {row.accuracy_high:.2f})",
        ]
        for row in flagged[:_MOST_LISTED].itertuples()
    ]
    header = ["Annotator", "Labels", "Accuracy (95% interval)"]
    return [*parts, markdown_table(header, rows)] if rows else parts


def _comparison_section(compared: pd.DataFrame) -> list[str]:
    def difference(row: pd.Series) -> str:
        if pd.isna(row["elpd_diff"]):
            return ABSENT
        with_se = f"{fixed(row['elpd_diff'], 1)} ({fixed(row['se_diff'], 1)})"
        return "reference" if row["model"] == row["reference"] else with_se

    rows = [
        [
            row["model"] + ("" if row["converged"] else " (did not converge)"),
            difference(row),
            fixed(row["pareto_k_high"], 0),
            fixed(row["weight"], 2),
            f"{row['agreement']:.1%}",
        ]
        for _, row in compared.iterrows()
    ]
    header = ["Model", "Difference (SE)", "Items with a high Pareto k", "Weight", "Same label"]
    return [
        "## Which model predicts best?",
        "Log predictive density (elpd) of each item's labels when the whole item is left out, "
        "against the best single model, converged ones first. A difference within 2 SEs could be "
        "chance. Majority vote predicts no labels, so it has no elpd. The last column is the "
        "share of items that get the recommended label.",
        markdown_table(header, rows),
    ]


def _thin_design(items: pd.DataFrame, n_annotators: int) -> list[str]:
    """Such fits converge as well as any, so nothing else on the page would warn of them."""
    counts = items.loc[~items["known"] & (items["n_labels"] > 0), "n_labels"]
    if n_annotators < 3:
        fault = f"There {'is one annotator' if n_annotators == 1 else 'are two annotators'}"
    elif 2 * (counts < 3).sum() > len(counts):
        fault = "Most items have fewer than three labels"
    else:
        return []
    return [
        f"{fault}, so the labels say little about who is right. Accuracies, probabilities and the "
        "choice of model lean on the priors."
    ]


def _caveats(decision: LabelRecommendation, compared: pd.DataFrame) -> list[str]:
    found = []
    if decision.converged and decision.not_converged:
        found.append(f"Not converged, and so given no weight: {', '.join(decision.not_converged)}.")
    if decision.label_switching:
        found.append(
            f"Chains disagreed on which class is which in {', '.join(decision.label_switching)}. "
            "Known labels for a few items of each class help to settle this."
        )
    if high := int(compared.loc[compared["recommended"], "pareto_k_high"].sum()):
        found.append(
            f"Items with a Pareto k above {HIGH_PARETO_K} in the recommended result: {high:,}. "
            "Their elpd is unreliable, and the weights rest on it in part."
        )
    if decision.model == STACKED:
        found.append("The mixture's elpd is a little optimistic: the same items set its weights.")
    found.append(
        "The models are judged on predicting annotators. Where annotators make the same mistake "
        "on an item, their labels cannot reveal it, and the probabilities are too confident."
    )
    return found
