"""Whether items differ in difficulty, and what predicts it."""

import math

import pandas as pd

from mtirt.labels.model import DAWID_SKENE, LABEL_MODELS
from mtirt.labels.report.annotators import MOST_UNSEARCHED
from mtirt.labels.report.result import LabelResult, count_repeats, thin_design
from mtirt.render.blocks import (
    Answer,
    Block,
    Bullets,
    Cell,
    Code,
    Column,
    Heading,
    Paragraph,
    Picture,
    Section,
    Table,
    Text,
    Tone,
)
from mtirt.render.wording import fixed, with_named_se
from mtirt.sampling.psis import STANDARD_ERRORS

_POOLED = "dawid_skene_pooled"
_UNJUDGED = "Whether items differ in difficulty cannot be judged."
_NULL = "There is no clear evidence that items differ in difficulty."
_MAYBE = "Items may differ in difficulty, but the evidence is not clean."
# Where items are much alike the SE is tiny, and the priors alone can give a gain of several SEs.
_SMALLEST_GAIN = 4
_NOT_PROOF = "That does not show that the items are equally hard."

# The signs differ between the models, so each row is also put in words.
_SCALES = {
    "binary_irt": ("the item's ease, on a standard normal scale", "easier", "harder"),
    "flattening": ("the log of alpha, which flattens the answers", "harder", "easier"),
    "additive": ("the log odds of answering this class", "answered more", "answered less"),
    "multiplicative": (
        "the log of the power on the probability of answering this class",
        "higher power",
        "lower power",
    ),
}
_OF_POWERS = (
    " A higher power makes the answer rarer, unless the other classes' powers rise too; when all "
    "rise, the item is easier."
)
_UNCLEAR = "unclear"


def difficulty_answer(result: LabelResult) -> Answer:
    if result.decision.converged:
        headline, detail, tone = _verdict(result)
    else:
        headline, detail, tone = _UNJUDGED, "The test needs fits that converged.", "bad"
    return Answer("Do items differ in difficulty?", headline, detail, tone, "comparison")


def _verdict(result: LabelResult) -> tuple[str, str, Tone]:
    if result.data.votes.sum(axis=1).max() < 2:
        detail = "No item has two labels, and a single label cannot show how hard an item is."
        return _UNJUDGED, detail, "caution"
    comparison = result.comparison
    fitted = comparison[comparison["model"].isin(LABEL_MODELS)].set_index("model")
    usable = fitted[fitted["converged"]]  # from best to worst, so the first is the reference
    hard = [model for model in usable.index if LABEL_MODELS[model].items_differ]
    plain = [model for model in (_POOLED, DAWID_SKENE) if model in usable.index]
    if not any(LABEL_MODELS[model].items_differ for model in fitted.index):
        detail = "No model with difficulty was fitted. To test it, add one, such as additive."
        return "Item difficulty was not tested.", detail, "neutral"
    if not hard or not plain:
        detail = f"No model {'without' if hard else 'with'} difficulty converged."
        return _UNJUDGED, f"{detail} The test compares one of each kind.", "caution"

    best, reference = hard[0], usable.index[0]
    other = plain[0] if reference == best else reference
    row = usable.loc[other if reference == best else best]
    gap, se = -row["elpd_diff"], row["se_diff"]
    if not math.isfinite(gap + se):
        detail = f"The difference between {best} and {other} has no standard error."
        return _UNJUDGED, detail, "caution"

    clear = gap > STANDARD_ERRORS * se
    detail = (
        (f"The best of {len(hard)} models" if len(hard) > 1 else "The model")
        + f" with difficulty, {best}, predicts left-out items "
        + f"{'better' if reference == best else 'worse'} than {other}, "
        + (
            "the same model without it"
            if other == _POOLED and LABEL_MODELS[best].has_difficulty
            else "which has none"
        )
        + f", by {fixed(gap, 1)} in elpd (SE {fixed(se, 1)})"
        + ("." if clear else ", which could be chance.")
    )
    if unreliable := int(usable.loc[[best, other], "pareto_k_high"].max()):
        detail += f" Items whose elpd is unreliable in one of the two: at least {unreliable:,}."
    if reference != best or not clear:
        return _NULL, f"{detail} {_NOT_PROOF}", "neutral"
    if doubt := _unfair_comparison(usable) or _other_cause(result, best, gap):
        return _MAYBE, f"{detail} {doubt}", "caution"
    meaning = (
        "So the labels of an item have more in common than its class explains. A missing class, "
        "or annotators who copy each other, would look the same."
    )
    return "Items differ in difficulty.", f"{detail} {meaning}", "neutral"


def _unfair_comparison(usable: pd.DataFrame) -> str:
    if _POOLED not in usable.index:
        return (
            f"But {DAWID_SKENE} does not pool annotators either, so the gain may be from pooling. "
            f"A converged fit of {_POOLED} would tell."
        )
    for model, row in usable.iterrows():
        gap, se = -row["elpd_diff"], row["se_diff"]
        if not LABEL_MODELS[str(model)].items_differ and gap <= STANDARD_ERRORS * se:
            return (
                f"But its lead over {model}, which has no difficulty either, is "
                f"{with_named_se(gap, se)} and could be chance."
            )
    return ""


def _other_cause(result: LabelResult, model: str, gain: float) -> str:
    data = result.data
    if gain < _SMALLEST_GAIN:
        return f"But a gain below {_SMALLEST_GAIN} can come from the models' priors alone."
    if count_repeats(data):
        return (
            "But some annotators labelled an item more than once, and the gain may be from their "
            "agreeing with themselves."
        )
    if data.predictor_names and LABEL_MODELS[model].by_class:
        return (
            "But only the models with difficulty see the predictors, and this one also gains from "
            "a predictor that merely goes with the class. A run without predictors would tell."
        )
    return " ".join(thin_design(result.items, len(data.annotators)))


def difficulty_section(result: LabelResult) -> Section:
    difficulty, weights = result.items["difficulty"], result.decision.weights
    text = (
        "An item's difficulty is the chance that one more of this study's annotators mislabels "
        f"it. The estimates run from {difficulty.min():.2f} to {difficulty.max():.2f}, with a "
        f"median of {difficulty.median():.2f}. "
    )
    if any(LABEL_MODELS[model].items_differ for model in weights):
        text += (
            "Classes can differ in how hard they are, so this spread alone does not show that "
            "items of one class differ. The comparison of models tests that."
        )
    else:
        text += "This result has no item difficulty, so they vary only with an item's likely class."
    picture = Picture(
        result.files.paths["figures/difficulty.png"],
        "Above, the items from the hardest to the easiest; below, the hardest by name. Points "
        "are estimates and bars their intervals. Where bars overlap widely, the order of the "
        "items is uncertain.",
        "Items ranked by their estimated difficulty, with intervals.",
    )
    blocks: list[Block] = [Paragraph(text), picture]
    return Section("difficulty", "How hard the items are", [*blocks, *predictor_blocks(result)])


def predictor_blocks(result: LabelResult) -> list[Block]:
    if not result.data.predictor_names:
        return []
    heading = Heading("Predictors of difficulty")
    models = [model for model in result.diagnostics if LABEL_MODELS[model].has_difficulty]
    if not models:
        return [heading, Paragraph("The predictors went unused: no fitted model has difficulty.")]
    rows = [row for model in models for row in _rows(result, model)]
    columns = [
        *map(Column, ("Model", "Predictor", "Class")),
        *(Column(title, 2, group="Change, 95% interval") for title in ("Mean", "Low", "High")),
        Column("With more of it"),
    ]
    caption = (
        f"The change for one SD of a predictor, with the others held fixed. It is {_UNCLEAR} where "
        "the interval holds zero. No allowance is made for the number of rows, and a predictor "
        "need not be a cause."
    )
    scales: list[Text] = [
        [
            Code(model),
            f": a change in {_SCALES[model][0]}." + _OF_POWERS * (model == "multiplicative"),
        ]
        for model in models
    ]
    table = Table(caption, columns, rows, searchable=len(rows) > MOST_UNSEARCHED)
    return [heading, table, Bullets(scales)]


def _rows(result: LabelResult, model: str) -> list[list[Cell]]:
    table = result.files.table(f"{model}/coefficients.csv")
    _, above, below = _SCALES[model]
    return [
        [
            result.model_name(model),
            row["predictor"],
            row["class"] if LABEL_MODELS[model].by_class else "",
            *row[["mean", "low", "high"]],
            above if row["low"] > 0 else below if row["high"] < 0 else _UNCLEAR,
        ]
        for _, row in table.iterrows()
    ]
