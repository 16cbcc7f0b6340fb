"""Recognise headers that carry both an item and a task, such as 140-V."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_PARTS = re.compile(r"(.+)([-_.: ])([^-_.: ]+)")
_GRID = re.compile(r"(?s)([^[]+)( \[)([^[\]]+)\]")
_QUESTION_STEMS = {"", "q", "i", "item"}


@dataclass(frozen=True)
class CrossedTask:
    name: str
    pattern: str
    items: dict[str, str]  # header -> item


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
