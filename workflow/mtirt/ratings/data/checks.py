"""Checks of the gathered answers, and of the columns that they came from.

An age or a mean may lie on the task's scale, and then no single answer gives it away.
"""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from mtirt.core.names import near_misses
from mtirt.core.text import list_some, meaning, suggest
from mtirt.io.cells import Cells, Origin
from mtirt.io.findings import Findings
from mtirt.io.headers import is_worded, names_a_fact, names_a_summary, original_of
from mtirt.ratings.data.answers import Entry, Scorer
from mtirt.ratings.data.persons import FROM_FILE_NAMES

IDS = ["person", "task", "item"]
_MOST_TASKS_NAMED = 10
_MOST_POINTS = 11
_FEWEST_ANSWERS = 20
_ADVICE = "If it is no item of this task, take it out of `items`."


def id_problems(cells: Cells) -> Iterator[str]:
    several = len({origin.file for origin in cells.origins}) > 1
    for role in IDS:
        ids = pd.Series(cells.distinct(role), dtype=str)
        bare = ids.str.strip()
        otherwise = f' To leave such rows out, add `exclude: {{{role}s: [""]}}`.'
        if role == "person" and several:
            otherwise = FROM_FILE_NAMES
        spaced = bare.duplicated(keep=False) & (bare != ids) & (bare != "")
        for faulty, advice in (
            (bare == "", f"is empty. Fill it in.{otherwise}"),
            (
                ids.str.contains(r"[\r\n\x00]"),
                "holds a line break or a null. Look for a stray quotation mark.",
            ),
            (
                spaced,
                "differs from another only by spaces around it: "
                f"{list_some(zip(ids[spaced], bare[spaced], strict=True))}. Remove them.",
            ),
        ):
            if faulty.any():
                yield f"{cells.place(cells.table[role].isin(ids[faulty]))}: the {role} {advice}"


def alike_item_cautions(items: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for task, ids in items.items():
        if twins := near_misses(ids):
            yield (
                f"In task {task!r}, these ids look alike, but are read as different items: "
                f"{list_some(twins)}. If they are one item, make the ids the same in the files."
            )


def unknown_task_problems(cells: Cells, declared: Sequence[str]) -> Iterator[str]:
    tasks = cells.table["task"]
    unknown = [name for name in cells.distinct("task") if name.strip() and name not in declared]
    for name in unknown[:_MOST_TASKS_NAMED]:
        yield (
            f"{cells.place(tasks == name)}: task {name!r} is not in the config. "
            f"{suggest(name, declared)} Add it to `tasks` or to `exclude`, or correct the name."
        )
    if rest := unknown[_MOST_TASKS_NAMED:]:
        yield (
            f"{cells.place(tasks.isin(rest))}: the config also lacks the tasks "
            f"{list_some(rest)}. Check `columns`."
        )


def absent_task_problems(present: Sequence[str], declared: Sequence[str]) -> Iterator[str]:
    for name in declared:
        if name not in present:
            yield (
                f"no row has the config's task {name!r}. {suggest(name, present)} Correct the "
                "name, give the task its `items` or `column`, or remove it from `tasks`."
            )


def coverage_problems(ratings: pd.DataFrame, tasks: Sequence[str]) -> Iterator[str]:
    answered = ratings[ratings["rating"].notna()].groupby("task", observed=True)["person"].nunique()
    for task in tasks:
        if answered.get(task, 0) < 2:
            yield (
                f"task {task!r}: fewer than two persons answered, so nothing can be estimated. "
                "Check `missing`, `columns` and `exclude`, or remove the task."
            )


def check_repeats(cells: Cells, ratings: pd.DataFrame, findings: Findings) -> None:
    known = ~(cells.blank("person") | cells.blank("item") | cells.blank("task"))
    repeated = ratings.duplicated(IDS, keep=False) & known
    if not repeated.any():
        return
    if "trial" in ratings:
        # A file with no trial numbers is judged as it would be alone.
        files = cells.of_origin("file")
        numbered = files.isin(files[ratings["trial"].notna()].unique())
        numbered = numbered.groupby([ratings[id_] for id_ in IDS], observed=True).transform("any")
        same = ratings.duplicated([*IDS, "trial"], keep=False)
        if (unordered := repeated & numbered & (same | ratings["trial"].isna())).any():
            findings.problems.append(
                f"{cells.place(unordered)}: a person has an item more than once, with the "
                "same trial number or none. Number the repeats, or remove the copies."
            )
        repeated &= ~numbered
    wide = repeated & (cells.of_origin("shape") == "wide")
    if wide.any():
        _check_wide_repeats(cells, ratings, wide, findings)
    if (again := ratings.duplicated(IDS) & repeated & ~wide).any():
        findings.cautions.append(
            f"{cells.place(again)}: a person has an item again, which is read as a repeated "
            f"trial ({list_some(cells.distinct('person', again), 5)}). Remove any copies; a "
            "`trial` column confirms real repeats."
        )


def _check_wide_repeats(
    cells: Cells, ratings: pd.DataFrame, rows: pd.Series, findings: Findings
) -> None:
    persons = ratings["person"]
    differs = rows & ~ratings.duplicated([*IDS, "rating"], keep=False)
    real = rows & persons.isin(cells.distinct("person", differs))
    if (copies := rows & ~real).any():
        findings.problems.append(
            f"{cells.place(copies)}: the same row is there twice for "
            f"{list_some(cells.distinct('person', copies))}. Remove the duplicate, or number real "
            "repeats in a `trial` column."
        )
    if real.any():
        findings.cautions.append(
            f"{cells.place(real)}: these persons have more than one row, with different answers: "
            f"{list_some(cells.distinct('person', real))}. The later rows are read as repeated "
            "trials. If they are not, remove them or correct the ids."
        )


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
                "the ends of the others. A slider needs a task of its own."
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
