"""Turn the text of answers and trial numbers into whole numbers."""

import re
from collections.abc import Sequence
from decimal import Decimal

import pandas as pd

from mtirt.data.dataset import Task
from mtirt.data.sheet import name_rows

ALWAYS_MISSING = ("", "NA", "NaN")
_NUMBER = re.compile(r"[+-]?[0-9]{1,15}(\.[0-9]*)?")
_MOST_VALUES_NAMED = 10


def parse_answers(
    cells: pd.Series, task: Task, missing: Sequence[str]
) -> tuple[pd.Series, list[str]]:
    """Return one task's answers, and a problem for each value that is not on its scale."""
    codes = {_meaning(code) for code in (*ALWAYS_MISSING, *missing)}
    answers, refused = {}, []
    for text in cells.unique():
        if _meaning(text) in codes:
            continue
        number = _whole_number(text)
        if number is not None and task.low <= number <= task.high:
            answers[text] = number
        else:
            refused.append(text)

    scale = f"the scale of task {task.name!r}, the whole numbers {task.low} to {task.high}"
    problems = [
        f"{name_rows(cells.index[cells == text])}: the answer {text[:60]!r} is not on {scale}. "
        "Correct the answer or `scale`, or list it in `missing` if it means no answer."
        for text in refused[:_MOST_VALUES_NAMED]
    ]
    if rest := refused[_MOST_VALUES_NAMED:]:
        rows = name_rows(cells.index[cells.isin(rest)])
        problems.append(f"{rows}: {len(rest):,} other values are not on {scale}.")
    return cells.map(answers).astype("Int64"), problems


def parse_trials(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return the trial numbers. An item that is not repeated needs none."""
    blanks = {_meaning(code) for code in ALWAYS_MISSING}
    numbers = {text: _whole_number(text) for text in cells.unique() if _meaning(text) not in blanks}
    problems = []
    if refused := [text for text, number in numbers.items() if number is None]:
        problems.append(
            f"{name_rows(cells.index[cells.isin(refused)])}: the trial is not a whole number "
            f"(the first is {refused[0][:60]!r}). Number the trials, or rename the column to "
            "take repeats in row order."
        )
    return cells.map(numbers).astype("Int64"), problems


def _meaning(text: str) -> Decimal | str:
    """Make 99 and 99.0 equal, and likewise 'Skip' and ' skip'."""
    text = text.strip()
    return Decimal(text) if _NUMBER.fullmatch(text) else text.casefold()


def _whole_number(text: str) -> int | None:
    value = _meaning(text)
    return int(value) if isinstance(value, Decimal) and value == int(value) else None
