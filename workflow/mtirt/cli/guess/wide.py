"""Guess the tasks of a table with one row for each person.

A column joins a task only if its header and its answers both tie it to the others. A set of
columns with less evidence than that is a suggestion. Neither depends on the order of the columns.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mtirt.cli.guess.entries import Entry
from mtirt.cli.guess.same_scale import doubt_about, is_one_of, on_one_scale, unrelated
from mtirt.cli.guess.table import (
    CERTAIN,
    SLIGHT,
    STRONG,
    Doubt,
    FoundTask,
    Shape,
    Table,
    holds_no_answers,
    named_column,
)
from mtirt.core.errors import InputError
from mtirt.core.names import Names
from mtirt.core.text import fold, list_some
from mtirt.io.headers import (
    asks_for_a_fact,
    ends_in_a_fact,
    is_worded,
    names_a_fact,
    names_a_rater,
    names_a_time,
    original_of,
)

# A grid's question in Google Forms; a name before a counter; a name before a separator.
_PREFIXES = (
    r"(?s)(.+?)\s*\[.+\](?: #\d+)?",
    r"(\S+?)[-_. ]?(?:(?<=[-_.])[qi])?\d+_?[a-z]?(?: #\d+)?",
    r"([^\s_.]+)[_.]\S+",
)
_UNNAMED = {"", "q", "v", "x", "var", "item", "question"}
_LIST_OF_WORDS = 6  # columns, from which plain names on one scale are no chance
_PARTS = re.compile(r"(.+)([-_.: ])([^-_.: ]+)")
_GRID = re.compile(r"(?s)([^[]+)( \[)([^[\]]+)\]")
_QUESTION_STEMS = {"", "q", "i", "item"}


def wide_shape(table: Table, person: str | None) -> Shape | None:
    taken = (person, named_column(table, "group"))
    possible = [n for n in table.headers if n not in taken and table.seen(n).could_be_ratings]
    headers = [
        name
        for name in possible
        if not holds_no_answers(table, name)
        and not asks_for_a_fact(table.sheet.questions.get(name, ""))
        and not _is_recoded_copy(table, name)
    ]
    raters = [name for name in headers if names_a_rater(name)]
    if len(raters) > max(1, len(headers) / 2):
        raise InputError(
            f"{table.files[0]}: the columns {list_some(raters, 3)} look like raters, and a row "
            "must be a person or an answer. Transpose the table."
        )
    # Religion or income may be among the things rated, and mean among the adjectives.
    named_otherwise = [
        name
        for name in possible
        if (names_a_fact(name) or fold(name) == "mean") and not table.sheet.is_bookkeeping(name)
    ]
    crossed = crossed_tasks(headers, table.sheet.questions)
    odd = _odd_items(table, crossed)
    tasks = [_crossed_task(table, task, odd) for task in crossed]
    rest = [name for name in headers if not any(name in task.items for task in crossed)]
    tasks += _listed_tasks(table, rest, named_otherwise)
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


@dataclass(frozen=True)
class CrossedTask:
    name: str
    pattern: str
    items: dict[str, str]  # header -> item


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


def _listed_tasks(
    table: Table, headers: Sequence[str], named_otherwise: list[str]
) -> Iterator[FoundTask]:
    by_prefix: dict[str, list[str]] = {}
    for header in headers:
        by_prefix.setdefault(fold(_prefix(header)), []).append(header)
    numbered, loose = [], []
    for prefix, members in by_prefix.items():
        if prefix and prefix in _UNNAMED:
            numbered += members
        elif not prefix or len(members) < (2 if _are_counted(members) else 3):
            loose += members
        else:
            yield from _series(table, members)
    why = "these only have the same kind of answers; split them by what they measure"
    # Shared value labels, answers in words and headers that are statements are evidence too.
    by_labels: dict[tuple[str, ...], list[str]] = {}
    for header in [*numbered, *loose]:
        if len(labels := table.labels([header])) > 2:
            by_labels.setdefault(tuple(map(fold, labels.values())), []).append(header)
    tied = [members for members in by_labels.values() if len(members) > 2]
    numbered, loose = (
        [h for h in part if not any(h in s for s in tied)] for part in (numbered, loose)
    )
    worded = [name for name in loose if is_worded(name) or not table.seen(name).numeric]
    tied += [found for part in (numbered, worded) for found in on_one_scale(table, part, True)]
    plain = [name for name in loose if name not in worded]
    doubted = [name for name in plain if ends_in_a_fact(name) or names_a_time(name)]
    untied = _plain_sets(
        table, [h for h in plain if h not in doubted], [*doubted, *named_otherwise]
    )
    sets = sorted([*tied, *untied], key=lambda s: (s not in tied, -len(s), min(s)))
    for number, members in enumerate(sets, start=1):
        task = _listed_task(
            table, "questions" if number == 1 else f"questions_{number}", members, why
        )
        if members not in tied and len(members) < _LIST_OF_WORDS:
            task = replace(task, doubt=Doubt(SLIGHT, "their headers have nothing in common"))
        yield task


def _plain_sets(table: Table, headers: list[str], doubted: list[str]) -> Iterator[list[str]]:
    """Where headers say nothing, or the wrong thing, the answers must go together."""
    for members in on_one_scale(table, headers, strictly=True):
        strays = unrelated(table, members)
        kept = [name for name in members if name not in strays]
        joined = [name for name in doubted if is_one_of(table, name, kept)]
        doubted = [name for name in doubted if name not in joined]
        yield [name for name in table.headers if name in kept or name in joined]


def _are_counted(headers: list[str]) -> bool:
    return all(re.search(r"\d|\[", header) for header in headers)


def _is_recoded_copy(table: Table, header: str) -> bool:
    """As q3_r is beside q3. The answers as given are those that show style."""
    original = original_of(header, table.headers)
    if original is None or not table.seen(header).numeric:
        return False
    sums = table.numbers(header) + table.numbers(original)
    return len(np.unique(sums[~np.isnan(sums)])) == 1


def _series(table: Table, headers: list[str]) -> Iterator[FoundTask]:
    name = _prefix(min(headers))[:40].strip()
    sets = sorted(
        on_one_scale(table, headers, strictly=not _are_counted(headers)),
        key=lambda s: (-len(s), min(s)),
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


def crossed_tasks(headers: Sequence[str], questions: Mapping[str, str]) -> list[CrossedTask]:
    matches = {
        name: _GRID.fullmatch(name.strip()) or _PARTS.fullmatch(name.strip())
        for name in headers
        if " #" not in name
    }
    parts = {name: match.groups() for name, match in matches.items() if match}
    if not parts:
        return []
    mark = Counter(mark for _, mark, _ in parts.values()).most_common(1)[0][0]
    pairs = {name: (left, right) for name, (left, used, right) in parts.items() if used == mark}
    lefts, rights = (Counter(pair[side] for pair in pairs.values()) for side in (0, 1))
    pairs = {name: (a, b) for name, (a, b) in pairs.items() if lefts[a] > 1 and rights[b] > 1}
    lefts, rights = (Counter(pair[side] for pair in pairs.values()) for side in (0, 1))
    if min(len(lefts), len(rights)) < 2 or len(pairs) < 0.9 * len(lefts) * len(rights):
        return []

    names = _row_labels(pairs, questions)
    left_stem, right_stem = _counted_stem(lefts), _counted_stem(rights)
    if mark == " [":
        task_side = int(left_stem is not None and right_stem is None)
    elif names or left_stem == "" or (left_stem is not None and right_stem is None):
        task_side = 1
    elif right_stem in _QUESTION_STEMS:
        return []  # mood_1 and worry_1 are different questions
    else:
        task_side = int(right_stem is None and len(rights) <= len(lefts))
    return [
        CrossedTask(
            names.get(task, task),
            (f"{{item}}{mark}{task}" if task_side else f"{task}{mark}{{item}}")
            + "]" * ("[" in mark),
            {name: pair[1 - task_side] for name, pair in pairs.items() if pair[task_side] == task},
        )
        for task in (rights if task_side else lefts)
    ]


def _counted_stem(names: Counter[str]) -> str | None:
    """Return 'film' for film1, film2 and so on, or None if most names are not of such a series."""
    stems = Counter(re.sub(r"\d+", "", name).lower() for name in names if re.search(r"\d", name))
    stem, count = (stems.most_common(1) or [("", 0)])[0]
    return stem if count > max(1, 0.7 * len(names)) else None


def _row_labels(
    pairs: Mapping[str, tuple[str, str]], questions: Mapping[str, str]
) -> dict[str, str]:
    """Name the rows of a Qualtrics matrix that is asked again for each stimulus."""
    labels: dict[str, str] = {}
    for header, (_, row) in pairs.items():
        _, dash, label = questions.get(header, "").rpartition(" - ")
        if not dash or labels.setdefault(row, label.strip()) != label.strip():
            return {}
    return labels if len(set(labels.values())) == len(labels) else {}
