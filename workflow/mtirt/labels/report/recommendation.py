"""Which model or mixture is recommended, and the comparison, checks and caveats behind it."""

import pandas as pd

from mtirt.labels.decide import STACKED, LabelRecommendation, class_probabilities
from mtirt.labels.model import MAJORITY_VOTE
from mtirt.labels.relabel import SURE
from mtirt.labels.report.result import (
    WITHOUT_GOLD,
    LabelResult,
    accuracy_with_interval,
    annotators_in_brief,
    flagged_name,
    flags_of,
    thin_design,
)
from mtirt.render.blocks import (
    Answer,
    Block,
    Bullets,
    Cell,
    Code,
    Column,
    Details,
    Heading,
    Notice,
    Paragraph,
    Picture,
    Section,
    Table,
    Text,
    marked,
    text_then_numbers,
)
from mtirt.render.markup import markdown
from mtirt.render.wording import ABSENT, fixed, listing, percent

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
_ACCOUNTS = {
    STACKED: "The models' probabilities, averaged with the weights in the table, then calibrated.",
    "dawid_skene": "Each annotator has their own confusion matrix. Items do not differ otherwise "
    "than by class.",
    "dawid_skene_pooled": "Dawid-Skene, with annotators drawn around a typical one. Each model "
    "with difficulty builds on it.",
    "ability": "Each annotator has one accuracy, and errs evenly. It suits those with few labels.",
    "ordinal": "Errors may be likelier between classes that are listed close together.",
    "subtypes": "Each class has up to three kinds of item, on which annotators can err together.",
    "binary_irt": "An item's ease raises or lowers the chance of a right answer. Two classes only.",
    "flattening": "A hard item moves the answers toward guessing among all classes.",
    "additive": "An item pulls toward particular answers, by adding to their log odds.",
    "multiplicative": "An item pulls toward particular answers, by raising their probabilities "
    "to a power.",
    MAJORITY_VOTE: "The class with the most labels. Nothing is fitted.",
}
_UNANIMOUS = "1"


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
        *[Paragraph("Some or all of it is from the fast, approximate fit.")] * ("method" in items),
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
    return [Heading("Items"), Paragraph(marked(text)), Table("", text_then_numbers(header), rows)]


def _annotators_section(annotators: pd.DataFrame, model: str) -> list[Block]:
    flagged = annotators.assign(flag=flags_of(annotators)).query("flag != ''")
    flagged = flagged.sort_values("accuracy", kind="stable")
    parts: list[Block] = [
        Heading("Annotators"),
        Paragraph(
            marked(
                annotators_in_brief(annotators, model)
                + f" The {_MOST_LISTED} least accurate follow." * (len(flagged) > _MOST_LISTED)
            )
        ),
    ]
    rows = [
        [row["annotator"], f"{row['n_labels']:,}", accuracy_with_interval(row), row["flag"]]
        for _, row in flagged[:_MOST_LISTED].iterrows()
    ]
    header = ["Annotator", "Labels", "Accuracy (95% interval)", "Flag"]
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
        "The models are judged on predicting annotators, not the truth. Beyond what its class "
        f"explains, two labels of an item correlate {fixed(decision.error_correlation, 2)}, and "
        "the result's probabilities are softened to allow for that. A mistake that all annotators "
        "share stays unseen."
    )
    if decision.power != 1:
        found.append(
            f"To suit the known labels, the probabilities were raised to the power "
            f"{fixed(decision.power, 2)} and normalised."
        )
    return found


def model_answer(result: LabelResult) -> Answer:
    decision = result.decision
    detail = f"{decision.reason} {WITHOUT_GOLD}"
    if not decision.converged:
        headline = "No model can be recommended."
    elif len(result.diagnostics) == 1:
        headline = f"Only {decision.model} was fitted, so no models were compared."
        detail = "To compare it with others, add them to the study's models."
    elif len(result.diagnostics) - len(decision.not_converged) == 1:
        headline = f"The result is from {decision.model}, the only model that converged."
        detail = "It had no rival, so this does not show that it is the best."
    elif decision.model == STACKED:
        headline = f"A mixture of {len(decision.weights)} models is recommended."
    else:
        headline = f"The recommended model is {decision.model}."
    return Answer(
        "Which model is recommended?",
        headline,
        detail,
        "neutral" if decision.converged else "bad",
        "comparison",
    )


def comparison_section(result: LabelResult) -> Section:
    compared = result.comparison
    accounts: list[Text] = [
        [Code(model), f": {_ACCOUNTS[model]}"] for model in compared["model"] if model in _ACCOUNTS
    ]
    return Section(
        "comparison",
        "Which model predicts best",
        [
            comparison_table(compared),
            Picture(
                result.files.paths["figures/model_comparison.png"],
                "Each model's elpd less that of the best single model: further right predicts "
                "left-out items better. Where a line crosses zero, the difference could be chance.",
                "The models' differences in elpd, with error bars.",
            ),
            Paragraph(
                "Weight is a model's share of the result. It is not the probability that the "
                "model is true."
            ),
            Details("What each model assumes", [Bullets(accounts)]),
            Heading("Caveats"),
            Bullets(caveats(result.decision, compared)),
        ],
    )


def vote_check_section(result: LabelResult) -> Section:
    models = [model for model in result.comparison["model"] if model in result.diagnostics]
    checks = {model: result.table(f"{model}/vote_check.csv") for model in models}
    picture = Picture(
        result.files.paths["figures/votes.png"],
        "Bars count the items by how their labels divide. Points and lines are the means and 95% "
        "intervals of studies simulated from a model. A line that misses the top of its bar "
        "marks something that the model does not reproduce.",
        "Observed and simulated numbers of items, by the share of their labels in a class.",
    )
    leading = result.decision.leading
    blocks: list[Block] = [
        Paragraph(_finding(checks[leading], result.model_name(leading))),
        picture,
    ]
    others = [model for model in result.decision.weights if model != leading]
    if missing := [model for model in others if _missed(checks[model], "agreement")[0]]:
        text = (
            f"Also in the result, and missing at least one level of agreement: {listing(missing)}."
        )
        blocks.insert(1, Paragraph(text))
    columns = [
        Column("Model"),
        *(Column(title, 0, group="Unanimous items") for title in ("Observed", "Low", "High")),
        Column("Agreement", right=True, group="Bins missed"),
        Column("Share of a class", right=True, group="Bins missed"),
    ]
    caption = (
        "Low and high bound the 95% interval of the simulated studies. A bin is missed when its "
        "observed count is outside that interval; bins that are empty in both are not counted. "
        "Agreement is the upper panel of the figure, and covers items with two labels or more."
    )
    rows = [_row(result.model_name(model), check) for model, check in checks.items()]
    return Section(
        "vote-check", "Do the models reproduce the votes?", [*blocks, Table(caption, columns, rows)]
    )


def _missed(check: pd.DataFrame, statistic: str) -> tuple[int, int]:
    """Return the number of bins missed, and of those in use."""
    bins = check[(check["statistic"] == statistic) & (check["observed"] + check["high"] > 0)]
    return int((~bins["observed"].between(bins["low"], bins["high"])).sum()), len(bins)


def _unanimous(check: pd.DataFrame) -> list[int]:
    row = check[(check["statistic"] == "agreement") & (check["bin"] == _UNANIMOUS)].iloc[0]
    return [int(row[column]) for column in ("observed", "low", "high")]


def _row(name: str, check: pd.DataFrame) -> list[Cell]:
    misses = (_missed(check, statistic) for statistic in ("agreement", "vote_share"))
    return [name, *_unanimous(check), *(f"{missed:,} of {used:,}" for missed, used in misses)]


def _finding(check: pd.DataFrame, name: str) -> str:
    missed, used = _missed(check, "agreement")
    if not used:
        return "No item has two labels, so agreement between annotators cannot be checked."
    observed, low, high = _unanimous(check)
    place = "more than" if observed > high else "fewer than" if observed < low else "within"
    text = (
        f"Items whose labels are unanimous: {observed:,}, which is {place} the {low:,} to "
        f"{high:,} expected under {name}. "
    )
    if not missed:
        return text + (
            "That model reproduces every level of agreement. It was fitted to these same labels, "
            "so this is no proof that it is right."
        )
    return text + (
        f"That model misses {missed} of {used} levels of agreement, where chance alone would miss "
        "at most 1 in 20. A model that misjudges agreement may misjudge how sure its labels are."
    )
