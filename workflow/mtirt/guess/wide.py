"""Guess the tasks of a table with one row for each person.

A column joins a task only if its header and its answers both tie it to the others. A set of
columns with less evidence than that is a suggestion. Neither depends on the order of the columns.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mtirt.data.headers import asks_for_a_fact, ends_in_a_fact, is_worded, names_a_time
from mtirt.guess.crossed import CrossedTask, crossed_tasks
from mtirt.guess.entries import Entry
from mtirt.guess.found import CERTAIN, SLIGHT, STRONG, Doubt, FoundTask, Shape
from mtirt.guess.roles import holds_no_answers, named_column
from mtirt.guess.same_scale import doubt_about, on_one_scale
from mtirt.guess.table import Table
from mtirt.names import Names
from mtirt.text import fold

# A grid's question in Google Forms; a name before a counter; a name before a separator.
_PREFIXES = (
    r"(?s)(.+?)\s*\[.+\](?: #\d+)?",
    r"(\S+?)[-_. ]?(?:(?<=[-_.])[qi])?\d+_?[a-z]?(?: #\d+)?",
    r"([^\s_.]+)[_.]\S+",
)
_UNNAMED = {"", "q", "v", "x", "var", "item", "question"}
_LIST_OF_WORDS = 6  # columns, from which plain names on one scale are no chance


def wide_shape(table: Table, person: str | None) -> Shape | None:
    taken = (person, named_column(table, "group"))
    headers = [
        name
        for name in table.headers
        if name not in taken
        and not holds_no_answers(table, name)
        and not asks_for_a_fact(table.sheet.questions.get(name, ""))
        and table.seen(name).could_be_ratings
    ]
    crossed = crossed_tasks(headers, table.sheet.questions)
    odd = _odd_items(table, crossed)
    tasks = [_crossed_task(table, task, odd) for task in crossed]
    rest = [name for name in headers if not any(name in task.items for task in crossed)]
    tasks += _listed_tasks(table, rest)
    description = "wide, with one row a person"
    if crossed:
        description += ", and both item and task in the headers"
    return Shape(description, _judged(table, tasks), odd_items=odd) if tasks else None


def _judged(table: Table, tasks: list[FoundTask]) -> list[FoundTask]:
    """Weak evidence is enough only where the file has nothing stronger."""
    tasks = [replace(t, doubt=doubt_about(table, t.headers) or t.doubt) for t in tasks]
    least = min(task.doubt.weight if task.doubt else -1 for task in tasks)
    best = [t for t in tasks if t.doubt and t.doubt.weight == least != CERTAIN]
    most = max((len(task.headers) for task in best), default=0)
    taken = {task.name for task in best if 3 * len(task.headers) > 2 * most}
    return [replace(task, doubt=None) if task.name in taken else task for task in tasks]


def _odd_items(table: Table, tasks: Sequence[CrossedTask]) -> list[str]:
    """Return the few items that share no answer with most others, as a practice block may."""
    values: dict[str, set[float | str]] = {}
    for task in tasks:
        for header, item in task.items.items():
            if table.seen(header).slider:
                return []
            values.setdefault(item, set()).update(table.seen(header).values)
    return [
        item
        for item, own in values.items()
        if len(own) > 2
        and sum(own.isdisjoint(other) for other in values.values()) > 0.75 * len(values)
    ]


def _crossed_task(table: Table, task: CrossedTask, odd: Sequence[str]) -> FoundTask:
    items = {header: item for header, item in task.items.items() if item not in odd}
    why = f"{len(task.items)} headers such as {next(iter(task.items)).strip()}"
    place = [Entry("items", [task.pattern], why)]
    return FoundTask(task.name, place, list(items), _answers(table, items), rates_stimuli=True)


def _listed_tasks(table: Table, headers: Sequence[str]) -> Iterator[FoundTask]:
    by_prefix: dict[str, list[str]] = {}
    for header in headers:
        by_prefix.setdefault(fold(_prefix(header)), []).append(header)
    numbered, loose = [], []
    for prefix, members in by_prefix.items():
        if prefix and prefix in _UNNAMED:
            numbered += members
        elif not prefix or len(members) == 1:
            loose += members
        else:
            yield from _series(table, members)
    why = "these only have the same kind of answers; split them by what they measure"
    # Answers in words, or headers that are whole statements, are evidence of their own.
    worded = [name for name in loose if is_worded(name) or not table.seen(name).numeric]
    plain = [
        name
        for name in loose
        if name not in worded and not ends_in_a_fact(name) and not names_a_time(name)
    ]
    tied = [found for part in (numbered, worded) for found in on_one_scale(table, part, True)]
    sets = sorted(
        [*tied, *on_one_scale(table, plain, True)], key=lambda s: (s not in tied, -len(s), min(s))
    )
    for number, members in enumerate(sets, start=1):
        task = _listed_task(
            table, "questions" if number == 1 else f"questions_{number}", members, why
        )
        if members not in tied and len(members) < _LIST_OF_WORDS:
            task = replace(task, doubt=Doubt(SLIGHT, "their headers have nothing in common"))
        yield task


def _series(table: Table, headers: list[str]) -> Iterator[FoundTask]:
    name = _prefix(min(headers))[:40].strip()
    counted = all(re.search(r"\d|\[", header) for header in headers)
    sets = sorted(
        on_one_scale(table, headers, strictly=not counted), key=lambda s: (-len(s), min(s))
    )
    for number, members in enumerate(sets, start=1):
        why = "the headers start alike, and have the same kind of answers"
        task = _listed_task(table, name if number == 1 else f"{name}_{number}", members, why)
        if 2 * sum(map(ends_in_a_fact, members)) >= len(members):
            task = replace(task, doubt=Doubt(STRONG, "they are named like facts about the person"))
        yield task


def _prefix(header: str) -> str:
    matches = (re.fullmatch(pattern, header.strip(), re.IGNORECASE) for pattern in _PREFIXES)
    return next((match[1] for match in matches if match), "")


def _listed_task(table: Table, name: str, headers: list[str], why: str) -> FoundTask:
    items = {header: header.strip() for header in headers}
    listed, names = list(items.values()), Names(table.headers)
    if len(headers) > 3 and re.fullmatch(r"[\w.-]+", name) and not any(" #" in h for h in headers):
        matches = names.match(f"{name}*")
        if [table.headers[at] for at in matches] == headers and not names.by_chance(
            f"{name}*", matches
        ):
            listed, why = [f"{name}*"], f"{len(headers)} columns: {why}"
    return FoundTask(name, [Entry("items", listed, why)], headers, _answers(table, items))


def _answers(table: Table, items: dict[str, str]) -> pd.DataFrame:
    rows = len(table.cells)
    return pd.DataFrame(
        {
            "person": np.repeat(np.arange(rows), len(items)),
            "item": list(items.values()) * rows,
            "answer": table.cells[list(items)].to_numpy().ravel(),
        }
    )
