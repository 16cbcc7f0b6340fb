"""Find a wide file's columns that a task takes, and that are unlike its items.

An age or a mean may lie on the task's scale, and then no single answer gives it away.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from mtirt.data.cells import Cells, Origin
from mtirt.data.codebook import Entry
from mtirt.data.findings import Findings
from mtirt.data.headers import is_worded, names_a_fact, names_a_summary, original_of
from mtirt.data.scorer import Scorer
from mtirt.text import meaning

_MOST_POINTS = 11
_FEWEST_ANSWERS = 20
_ADVICE = "If it is no item of this task, take it out of `items`."


def check_columns(cells: Cells, entries: Sequence[Entry], findings: Findings) -> None:
    table = cells.table[(cells.of_origin("shape") == "wide").to_numpy()]
    by_name = {entry.name: entry for entry in entries}
    for task, rows in table.groupby("task", observed=True):
        if task not in by_name:
            continue
        origins = {
            rows.at[at, "item"]: cells.origins[o]
            for at, o in rows["origin"].drop_duplicates().items()
        }
        counts = _count_numbers(rows, Scorer(by_name[task]))
        measured = set(_measurements(counts))
        for item in measured:
            findings.problems.append(
                f"{_place(origins[item])}: its numbers are fractional, unlike those "
                f"of the other items of task {task!r}. Take it out of `items`, and give `scale` "
                "the ends of the others, without `bins`. A slider needs a task of its own."
            )
        odd = dict(_odd_ranges(counts))
        headers = [origin.header for origin in origins.values()]
        # Among plain words, religion or mean may be one more thing rated. In a series it is not.
        by_header = sum(map(_is_numbered, headers)) > len(headers) / 2
        for item, origin in origins.items():
            if original := original_of(origin.header, headers):
                odd[item] = f"it is named like a recoded copy of {original!r}, which is there too"
        for item, origin in origins.items():
            if item not in measured and (why := _by_name(origin, by_header) or odd.get(item)):
                findings.cautions.append(
                    f"{_place(origin)} is in task {task!r}, but {why}. {_ADVICE}"
                )


def _is_numbered(header: str) -> bool:
    return any(map(str.isdigit, header)) or is_worded(header)


def _place(origin: Origin) -> str:
    taken = f" (taken by {origin.pattern!r})" if origin.pattern else ""
    return f"{origin.file}, column {origin.header!r}{taken}"


def _by_name(origin: Origin, by_header: bool) -> str:
    if origin.bookkeeper:
        return f"it is {origin.bookkeeper}'s own bookkeeping"
    if by_header and names_a_fact(origin.header):
        return "it is named like a fact about the person or the session"
    if by_header and names_a_summary(origin.header) and not origin.header.lower().endswith("score"):
        return "it is named like a total or a mean"
    return ""


def _count_numbers(rows: pd.DataFrame, scorer: Scorer) -> dict[str, pd.Series]:
    """Count each item's answers by their number in the file."""
    counts = rows.groupby(["item", "answer"], observed=True).size().reset_index(name="count")
    texts = counts["answer"].unique()
    numbers = {
        t: float(v) for t in texts if isinstance(v := meaning(t), Decimal) and scorer.accepts(t)
    }
    counts["number"] = counts["answer"].astype(object).map(numbers).astype(float)
    totals = counts.groupby(["item", "number"], observed=True)["count"].sum()
    return {item: own.droplevel(0) for item, own in totals.groupby(level=0, observed=True)}


def _measurements(counts: dict[str, pd.Series]) -> Iterator[str]:
    """Name the few columns of fine fractions among columns of a few whole ones."""
    coarse = [
        own
        for own in counts.values()
        if not (own.index % 1).any() and np.ptp(own.index) < _MOST_POINTS and len(own) > 1
    ]
    if len(coarse) < max(3, len(counts) / 2) or sum(map(sum, coarse)) < 3 * _FEWEST_ANSWERS:
        return
    for item, own in counts.items():
        if own[own.index % 0.5 != 0].sum() > max(own.sum() / 2, 5):
            yield item


def _odd_ranges(counts: dict[str, pd.Series]) -> Iterator[tuple[str, str]]:
    full = {item: own for item, own in counts.items() if own.sum() >= _FEWEST_ANSWERS}
    if len(full) < 4:
        return
    ends = np.sort([[own.index[0], own.index[-1]] for own in full.values()], axis=0)
    if not 3 <= np.median([len(own) for own in full.values()]) <= _MOST_POINTS:
        return
    # The range of all but the one item that goes furthest.
    low, high = ends[1, 0], ends[-2, 1]
    narrow = [item for item, own in full.items() if len(own) == 2 and own.min() > own.sum() / 5]
    for item, own in full.items():
        if own[(own.index < low) | (own.index > high)].sum() > own.sum() / 4:
            yield item, f"many of its answers lie outside the others' range, {low:g} to {high:g}"
        elif narrow == [item] and sum(len(each) < 4 for each in full.values()) == 1:
            yield item, f"it has only the answers {own.index[0]:g} and {own.index[1]:g}"
