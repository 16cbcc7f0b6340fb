"""The inferred labels against majority vote, and the table of items."""

import numpy as np
import pandas as pd

from mtirt.core.text import counted
from mtirt.labels.decide import class_probabilities
from mtirt.labels.relabel import SURE
from mtirt.labels.report.annotators import MOST_UNSEARCHED
from mtirt.labels.report.gold import gold_classes
from mtirt.labels.report.result import CHANGED, NO_VOTES, TIE_BROKEN, LabelResult
from mtirt.render.blocks import (
    Answer,
    Block,
    Cell,
    Code,
    Column,
    Notice,
    Paragraph,
    Section,
    Table,
    marked,
)
from mtirt.render.wording import percent

_QUESTION = "How much did the labels change against majority vote?"
MOST_ITEMS = 20_000  # about 1.5 MB of the page
_MOST_TIED, _MOST_TO_RELABEL = 3, 25
_COLUMNS = {
    "item": Column("Item"),
    "label": Column("Label"),
    "vote": Column("Vote"),
    "outcome": Column("Against the vote"),
    "gold": Column("Gold"),
    "probability": Column("Probability", 3),
    "n_labels": Column("Labels", 0),
    "difficulty": Column("Difficulty", 2),
    "rank": Column("Priority", 0),
}


def changes_answer(result: LabelResult) -> Answer:
    inferred, voted = result.inferred, result.voted
    if inferred.empty:
        headline, detail = (
            "Every item's label is known, so none was inferred.",
            "Nothing was compared.",
        )
        return Answer(_QUESTION, headline, detail, "neutral", "changes")
    changed, ties = (int((voted["outcome"] == kind).sum()) for kind in (CHANGED, TIE_BROKEN))
    unsure = int((inferred["probability"] < SURE).sum())
    if voted.empty:
        headline, detail = "Majority vote gives no label to any inferred item", ""
    else:
        headline = f"Majority vote is overruled on {changed:,} of {counted(len(voted), 'item')}"
        detail = f"That is {percent(changed / len(voted))} of the inferred items that have a vote"
        if not changed:
            headline = "Majority vote is overruled on no item"
            detail = "No label goes against the vote"
        detail += f"; on {counted(ties, 'item')} the result settles a tie. " if ties else ". "
    detail += (
        f"Of {counted(len(inferred), 'inferred item')}, {unsure:,} "
        f"{'has' if unsure == 1 else 'have'} no class with a probability of {SURE} or more. "
        if unsure
        else f"Every inferred label has a probability of {SURE} or more. "
    )
    detail += "A mistake that all annotators share cannot show in these probabilities."
    remain = counted(unsure, "item remains", "items remain") if unsure else "no item remains"
    headline += f". In all, {remain} uncertain." if unsure else f", and {remain} uncertain."
    return Answer(_QUESTION, headline, detail, "neutral", "changes")


def changes_section(result: LabelResult) -> Section:
    text = (
        "Majority vote counts every label alike. The models weigh a label by its annotator's "
        "record and by how common each class is, so they can overrule the vote. A changed label "
        "is not thereby right: only gold labels can show that."
    )
    if unvoted := int((result.items["outcome"] == NO_VOTES).sum()):
        text += f" Items with no vote, which get the class estimated to be commonest: {unvoted:,}."
    blocks: list[Block] = [Paragraph(text), _by_class(result)]
    if not (changed := result.voted[result.voted["outcome"] == CHANGED]).empty:
        blocks.append(_moves(changed))
    return Section("changes", "Votes against inferred labels", blocks)


def _by_class(result: LabelResult) -> Table:
    data, items = result.data, result.items
    given = dict(zip(data.classes, data.votes.sum(axis=0).tolist(), strict=True))
    counts = [items[column].value_counts() for column in ("vote", "label")]
    expected = class_probabilities(items, data.all_classes).sum(axis=0)
    rows: list[list[Cell]] = [
        [name, given.get(name, 0), *(int(own.get(name, 0)) for own in counts), total]
        for name, total in zip(data.all_classes, expected.tolist(), strict=True)
    ]
    columns = [
        Column("Class"),
        Column("Labels given", 0),
        Column("By the vote", 0, group="Items"),
        Column("In the result", 0, group="Items"),
        Column("Expected", 1, group="Items"),
    ]
    caption = "All items by class. The expected number is the sum of the class's probabilities."
    if undecided := int((items["vote"] == "").sum()):
        caption += f" The vote's column leaves out {counted(undecided, 'item')} with no one winner."
    if known := int((data.known >= 0).sum()):
        caption += f" The result includes {counted(known, 'item')} with a known label."
    return Table(caption, columns, rows, searchable=len(rows) > MOST_UNSEARCHED)


def _moves(changed: pd.DataFrame) -> Table:
    moves = changed.groupby(["vote", "label"])["probability"].agg(["size", "median"])
    moves = moves.sort_values("size", ascending=False, kind="stable").reset_index()
    rows: list[list[Cell]] = [
        [vote or None, label, size, median] for vote, label, size, median in moves.to_numpy(object)
    ]
    columns = [
        Column("Vote"),
        Column("Result"),
        Column("Items", 0),
        Column("Median probability", 3),
    ]
    caption = "Where the result overrules the vote, the commonest change first."
    if (moves["vote"] == "").any():
        caption += " A dash is a tie between other classes."
    return Table(caption, columns, rows, searchable=len(rows) > MOST_UNSEARCHED)


def relabel_section(result: LabelResult) -> Section:
    needs, title = result.table("needs_label.csv"), "Which items to label next"
    if needs.empty:
        return Section("relabel", title, [Paragraph("None: every item's class is known.")])
    text = marked(
        f"Uncertain, with no class at a probability of {SURE} or more: "
        f"{needs['uncertain'].sum():,} of {counted(len(needs), 'item')}. They come first, by how "
        "much one more label is expected to tell about their class. `needs_label.csv` has the "
        "whole list. Add the new labels to your file, or an expert's to `known`, and run again."
    )
    first = needs[:_MOST_TO_RELABEL].assign(
        mark=needs["uncertain"].map({True: "uncertain", False: ""})
    )
    shown = ["item", "mark", "label", "probability", "n_labels", "value_of_label", "rank"]
    rows = first[shown].to_numpy(object).tolist()
    caption = f"The first {counted(len(rows), 'item')} of the list."
    columns = _COLUMNS | {"mark": Column("Doubt"), "value_of_label": Column("Worth, in bits", 3)}
    table = Table(caption, [columns[name] for name in shown], rows)
    return Section("relabel", title, [Paragraph(text), table])


def items_section(result: LabelResult) -> Section:
    ranks = result.table("needs_label.csv").set_index("item")["rank"].astype("Int64")
    items = result.items.assign(rank=result.items["item"].map(ranks))
    if "data/gold.csv" in result.files:
        items = items.assign(gold=gold_classes(result))
    items = items.sort_values("rank", kind="stable")
    blocks: list[Block] = []
    if len(items) > MOST_ITEMS:
        kept = np.argsort(items["outcome"].to_numpy() != CHANGED, kind="stable")[:MOST_ITEMS]
        blocks.append(_cut_notice(items))
        items = items.iloc[np.sort(kept)]

    items = items.assign(vote=[_vote(result, item) for item in items.index])
    shown = items[[name for name in _COLUMNS if name in items]].astype(object)
    caption = (
        "Probability is that of the result's label. Priority is the place in the list of items to "
        "label next; an item with a known label has none. Search for "
        f"“{CHANGED}” to find where the vote is overruled."
    )
    columns = [_COLUMNS[name] for name in shown]
    rows = shown.where(shown.notna(), None).to_numpy().tolist()
    return Section("items", "The items", [*blocks, Table(caption, columns, rows, searchable=True)])


def _vote(result: LabelResult, item: int) -> str | None:
    names = [result.data.classes[k] for k in np.flatnonzero(result.winners[item])]
    if len(names) > _MOST_TIED:
        return f"{len(names)} classes tied"
    return " or ".join(names) or None


def _cut_notice(items: pd.DataFrame) -> Notice:
    changed = int((items["outcome"] == CHANGED).sum())
    if changed >= MOST_ITEMS:
        which = f"those of the highest priority among the {changed:,} whose label changed"
    elif changed:
        which = (
            f"the {changed:,} whose label changed, and of the rest those of the highest priority"
        )
    else:
        which = "those of the highest priority"
    text = (
        f"To keep this page small, the table has {MOST_ITEMS:,} of {len(items):,} items: {which}."
    )
    return Notice(
        [f"{text} A search finds only these. All are in ", Code("items.csv"), "."], "neutral"
    )
