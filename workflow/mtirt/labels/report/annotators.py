"""Whether annotators differ, and which classes they mistake for which.

If they are, an item's labels could have been dealt to its annotators in any order. Chernoff's
inequality bounds the chance that dealing gives anyone so much or so little agreement with the rest.
Unlike a normal approximation, it holds for an annotator with only a few labels.
"""

import numpy as np
import pandas as pd

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.report.result import (
    LabelResult,
    accuracy_with_interval,
    annotators_in_brief,
    flags_of,
    thin_design,
)
from mtirt.render.blocks import (
    Answer,
    Cell,
    Column,
    Paragraph,
    Picture,
    Section,
    Table,
    Tone,
    marked,
)

_QUESTION = "Do annotators differ?"
_INTERVAL = ["accuracy", "accuracy_low", "accuracy_high"]
_TILTS = np.geomspace(0.01, 100, 20)
MOST_UNSEARCHED = 20  # rows


def annotators_answer(result: LabelResult) -> Answer:
    table, model = result.annotators, result.decision.leading
    if len(table) == 1:
        detail = "With nobody to compare them with, their accuracy rests largely on the priors."
        return Answer(_QUESTION, "There is only one annotator.", detail, "caution", "annotators")
    accuracy = table["accuracy"]
    detail = (
        f"Under {model}, the estimated accuracy of the {len(table):,} annotators runs from "
        f"{accuracy.min():.2f} to {accuracy.max():.2f}, with a median of {accuracy.median():.2f}."
    )
    if not result.decision.converged:
        headline = "Whether annotators differ cannot be judged."
        return Answer(_QUESTION, headline, detail, "bad", "annotators")

    differ, why = _difference(result)
    headline = f"Annotators {'' if differ else 'do not clearly '}differ in accuracy"
    tone: Tone = "neutral"
    guess, invert = (int(table[flag].sum()) for flag in ("guesses", "inverts"))
    if guess or invert:
        found = [f"{guess:,} may be guessing"] * (guess > 0)
        found += [f"{invert:,} {'swaps' if invert == 1 else 'swap'} classes"] * (invert > 0)
        headline += f". Of {len(table):,}, {' and '.join(found)}"
        tone = "caution"
    if thin := thin_design(result.items, len(table)):
        why, tone = " ".join([why, *thin]), "caution"
    return Answer(_QUESTION, f"{headline}.", f"{detail} {why}", tone, "annotators")


def _difference(result: LabelResult) -> tuple[bool, str]:
    """Annotators differ if no one accuracy lies in all their intervals."""
    table, model = result.annotators, LABEL_MODELS[result.decision.leading]
    best, worst = (
        table.loc[table["accuracy_low"].idxmax()],
        table.loc[table["accuracy_high"].idxmin()],
    )
    if best["accuracy_low"] <= worst["accuracy_high"]:
        return False, (
            "Their 95% intervals all overlap, which does not show that they are alike: the labels "
            "may be too few to tell, or they may differ in which classes they confuse."
        )
    # Pooling draws equal annotators together. Without it, two of many are apart by luck, and a
    # fixed prior draws those with few labels away from those with many.
    if (not model.pooled or model.row_weight) and interchangeable_p(result.data) >= 0.05:
        return False, (
            "Some of their 95% intervals do not overlap, but that could be chance, or the pull of "
            "the prior on those with few labels. Nobody agrees with the rest clearly more or less "
            "often than others do on the same items."
        )
    return True, (
        f"Some 95% intervals do not overlap, such as {accuracy_with_interval(worst)} and "
        f"{accuracy_with_interval(best)}."
    )


def annotators_section(result: LabelResult) -> Section:
    table = result.annotators.assign(flag=flags_of(result.annotators))
    table = table.sort_values(["flag", "accuracy"], ascending=[False, True], kind="stable")
    classes = result.data.classes
    rates = ["Sensitivity", "Specificity"] * (len(classes) == 2)
    own = [*_INTERVAL, "balanced_accuracy", *(f"{rate.lower()}_{classes[-1]}" for rate in rates)]
    shown = table[["annotator", "flag", "n_labels", *own, "n_checked"]]
    rows: list[list[Cell]] = shown.to_numpy(object).tolist()
    columns = [
        Column("Annotator"),
        Column("Flag"),
        Column("Labels", 0),
        *(Column(title, 2, group="Accuracy, 95% interval") for title in ("Mean", "Low", "High")),
        Column("Balanced accuracy", 2),
        *(Column(rate, 2) for rate in rates),
        Column("Items checked", 0),
    ]
    caption = (
        "Every annotator: any who are flagged first, then from the least accurate. Accuracy is "
        "the model's chance of a right answer on a new item, and uses no gold label. Balanced "
        "accuracy counts all classes equally, so that guessing scores "
        f"{1 / len(result.data.classes):.2f}. The flag rests on the items checked: those that "
        "someone else labelled too, or whose class is known. One who has few and no flag may "
        "still be guessing."
    )
    caption += f" Sensitivity and specificity are for the class “{classes[-1]}”." * bool(rates)
    brief = marked(annotators_in_brief(result.annotators, result.decision.leading))
    return Section(
        "annotators",
        "The annotators",
        [Paragraph(brief), Table(caption, columns, rows, searchable=True)],
    )


def interchangeable_p(data: LabelData) -> float:
    """Return a conservative p-value, which allows for the number of annotators."""
    scores = _agreement(data)
    item, annotator, score = (scores[name].to_numpy() for name in ("item", "annotator", "score"))
    size = np.maximum(np.bincount(item), 1)
    least = 0.0
    for tilt in (*_TILTS, *-_TILTS):
        if_dealt = np.bincount(item, np.exp(tilt * score)) / size
        least = min(least, np.bincount(annotator, np.log(if_dealt[item]) - tilt * score).min())
    return min(1.0, 2 * len(data.annotators) * float(np.exp(least)))


def _agreement(data: LabelData) -> pd.DataFrame:
    """Score each annotator once an item: against its known class, or else its shares of votes."""
    known = data.known[data.item]
    shares = data.votes[data.item, data.label] / data.votes.sum(axis=1)[data.item]
    score = np.where(known >= 0, data.label == known, shares)
    labels = pd.DataFrame({"item": data.item, "annotator": data.annotator, "score": score})
    return labels.groupby(["item", "annotator"]).mean().reset_index()


def confusion_section(result: LabelResult) -> Section:
    model, average = result.decision.leading, _average_confusion(result)
    rows: list[list[Cell]] = []
    for name in result.data.classes:
        wrong = average.loc[name].drop(name)
        rows.append([name, wrong.idxmax(), average.loc[name, name], wrong.max()])
    columns = [
        Column("True class"),
        Column("Likeliest wrong label"),
        Column("Right label", 2, group="Chance"),
        Column("That wrong label", 2, group="Chance"),
    ]
    picture = Picture(
        result.files.paths["figures/confusion.png"],
        "A row is a true class, and its cells are the chances of each label. A good annotator "
        "has a dark diagonal; a dark column is a label given whatever the truth. The true "
        "classes are the model's estimates, not gold labels.",
        "Confusion matrices of the average annotator and of up to nine single annotators.",
    )
    caption = f"The average annotator under {model}, with annotators weighted by their labels."
    table = Table(caption, columns, rows, searchable=len(rows) > MOST_UNSEARCHED)
    return Section("confusion", "Which classes are confused", [picture, table])


def _average_confusion(result: LabelResult) -> pd.DataFrame:
    """Return true classes by labels."""
    cells = result.table(f"{result.decision.leading}/confusion.csv")
    n_labels = result.annotators.set_index("annotator")["n_labels"]
    weighted = cells.assign(mean=cells["mean"] * cells["annotator"].map(n_labels / n_labels.sum()))
    return weighted.pivot_table("mean", "true_class", "label", "sum")
