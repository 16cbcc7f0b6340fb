"""Which model or mixture is recommended, and the comparison and checks behind it."""

import pandas as pd

from mtirt.labels.decide import STACKED
from mtirt.labels.model import MAJORITY_VOTE
from mtirt.labels.report.recommendation import caveats, comparison_table
from mtirt.labels.report.result import WITHOUT_GOLD, LabelResult
from mtirt.render.blocks import (
    Answer,
    Block,
    Bullets,
    Cell,
    Code,
    Column,
    Details,
    Heading,
    Paragraph,
    Picture,
    Section,
    Table,
    Text,
)
from mtirt.render.wording import listing

_ACCOUNTS = {
    STACKED: "The models' probabilities, averaged with the weights in the table.",
    "dawid_skene": "Each annotator has their own confusion matrix. Items do not differ otherwise "
    "than by class.",
    "dawid_skene_pooled": "Dawid-Skene, with annotators drawn around a typical one. Each model "
    "with difficulty builds on it.",
    "binary_irt": "An item's ease raises or lowers the chance of a right answer. Two classes only.",
    "flattening": "A hard item moves the answers toward guessing among all classes.",
    "additive": "An item pulls toward particular answers, by adding to their log odds.",
    "multiplicative": "An item pulls toward particular answers, by raising their probabilities "
    "to a power.",
    MAJORITY_VOTE: "The class with the most labels. Nothing is fitted.",
}
_UNANIMOUS = "1"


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
