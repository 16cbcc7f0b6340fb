"""Leave out what the config excludes and what is not a trial, and say so."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from mtirt.data.cells import Cells
from mtirt.data.codebook import Entry
from mtirt.data.findings import Findings
from mtirt.data.lookalikes import half_named
from mtirt.data.scorer import Scorer
from mtirt.names import Names
from mtirt.spelling import list_some, suggest

_MOST_LISTED = 50


def exclude(
    cells: Cells,
    excluded: Mapping[str, Sequence[str]],
    skipped: Collection[str],
    findings: Findings,
) -> list[str]:
    """Drop the rows, and return a problem for each name that is not in the data.

    `skipped` holds the texts of rows that are left out already.
    """
    table, problems = cells.table, []
    dropped = pd.Series(False, index=table.index)
    for kind, patterns in excluded.items():
        role = kind.removesuffix("s")
        ids = cells.distinct(role)
        names = Names(ids)
        headers = Names({origin.header for origin in cells.origins if origin.shape == "wide"})
        chosen, columns = set(), set()
        for pattern in patterns:
            found = names.select(pattern)
            if role == "person" and names.find(pattern):
                found = [name for name in found if name.strip() == pattern.strip()]
            # In a wide file an item may be named by its whole header, as in 140-V.
            whole = headers.select(pattern) if role == "item" and not found else []
            chosen.update(found)
            columns.update(whole)
            if not (found or whole or (role == "person" and Names(skipped).select(pattern))):
                problems.append(
                    f"`exclude` lists the {role} {pattern!r}, which is not in the data. "
                    f"{suggest(pattern, ids)}"
                )
        if role == "item" and chosen:
            for task in cells.distinct("task", table["item"].isin(chosen)):
                own = cells.distinct("item", table["task"] == task)
                problems += half_named("exclude", task, chosen.intersection(own), own)
        rows = table[role].isin(chosen) | cells.of_origin("header").isin(columns)
        if rows.any():
            findings.cautions.append(
                f"Excluded {rows.sum():,} rows of these {kind}: "
                f"{list_some(sorted(chosen | columns), _MOST_LISTED)}."
            )
        dropped |= rows
    cells.drop(dropped)
    return problems


def drop_non_trials(cells: Cells, entries: Sequence[Entry], findings: Findings) -> None:
    """With one row a trial, an empty cell is a missing answer only if its task was asked there."""
    trials = cells.of_origin("shape") == "trials"
    if not trials.any():
        return
    table, answered = cells.table, ~cells.blank("answer")
    for entry in entries:
        own, scorer = trials & (table["task"] == entry.name), Scorer(entry)
        codes = [text for text in cells.distinct("answer", own) if np.isnan(scorer.score(text))]
        answered &= ~(own & table["answer"].isin(codes))

    def any_answer(*keys: pd.Series) -> pd.Series:
        return answered.groupby(list(keys), observed=True).transform("any")

    task, item = table["task"], table["item"]
    unasked = trials & ~any_answer(task, item) & any_answer(task)
    for name in cells.distinct("task", unasked):
        items = [text[:60] for text in cells.distinct("item", unasked & (task == name))]
        findings.cautions.append(
            f"In task {name!r}, nobody has an answer in the rows of {list_some(items)}. "
            "They are skipped as not trials."
        )
    # Tasks that ran in separate loops have separate rows for one item.
    elsewhere = any_answer(table["person"], task, item)
    other_task = trials & ~answered & elsewhere & any_answer(cells.of_origin("file"), table["row"])
    if other_task.any():
        findings.cautions.append(
            f"{cells.place(other_task)}: skipped {other_task.sum():,} empty cells in rows of other "
            "tasks, since the person rated the item in another row."
        )
    cells.drop(unasked | other_task)
