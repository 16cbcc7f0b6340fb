"""Checks of a tidy table, whatever shape its file had. The table's index holds row numbers."""

from collections.abc import Iterator, Sequence

import pandas as pd

from mtirt.data.dataset import Task
from mtirt.data.sheet import name_rows
from mtirt.spelling import list_some, suggest

IDS = ["person", "task", "item"]
_MOST_TASKS_NAMED = 10


def id_problems(table: pd.DataFrame) -> Iterator[str]:
    for role in IDS:
        column = table[role]
        ids = pd.Series(column.unique())
        bare = ids.str.strip()
        for faulty, advice in (
            (bare == "", "is empty. Fill it in."),
            (
                ids.str.contains(r"[\r\n\x00]"),
                "holds a line break or a null. Look for a stray quotation mark.",
            ),
            (
                bare.duplicated(keep=False) & (bare != ids) & (bare != ""),
                "differs from another only by spaces around it. Remove them.",
            ),
        ):
            if faulty.any():
                yield f"{name_rows(table.index[column.isin(ids[faulty])])}: the {role} {advice}"


def task_problems(table: pd.DataFrame, tasks: Sequence[Task]) -> Iterator[str]:
    declared = [task.name for task in tasks]
    present = [name for name in table["task"].unique() if name.strip()]
    unknown = [name for name in present if name not in declared]
    for name in unknown[:_MOST_TASKS_NAMED]:
        yield (
            f"{name_rows(table.index[table['task'] == name])}: task {name!r} is not in the "
            f"config. {suggest(name, declared)} Add it to `tasks`, or correct the name."
        )
    if rest := unknown[_MOST_TASKS_NAMED:]:
        yield f"task column: the config also lacks {list_some(rest)}. Check `columns`."
    for task in tasks:
        items = list(table.loc[table["task"] == task.name, "item"].unique())
        if not items:
            yield (
                f"task column: no row has the config's task {task.name!r}. "
                f"{suggest(task.name, present)} Correct the name, or remove it from `tasks`."
            )
            continue
        for item in sorted(set(task.reversed) - set(items)):
            quoting = " In the config, put ids such as 007 in quotes." if item.isdigit() else ""
            yield (
                f"item column: `reversed` lists {item!r}, which is not an item of task "
                f"{task.name!r}. {suggest(item, items)}{quoting}"
            )


def trial_problems(table: pd.DataFrame) -> Iterator[str]:
    repeated = table.duplicated(IDS, keep=False)
    unordered = repeated & (table.duplicated([*IDS, "trial"], keep=False) | table["trial"].isna())
    if unordered.any():
        yield (
            f"{name_rows(table.index[unordered])}: a person has an item more than once, with the "
            "same trial number or none. Number the repeats, or remove the copies."
        )


def coverage_problems(table: pd.DataFrame) -> Iterator[str]:
    answered = table[table["rating"].notna()].groupby("task")["person"].nunique()
    for task in table["task"].unique():
        if answered.get(task, 0) < 2:
            yield (
                f"task {task!r}: fewer than two persons answered, so nothing can be estimated. "
                "Check `missing` and `columns`, or remove the task."
            )


def cautions(table: pd.DataFrame) -> Iterator[str]:
    """Say what is allowed but may not be meant."""
    answered = table["rating"].notna()
    persons = answered.groupby(table["person"], sort=False).any()
    if not persons.all():
        yield f"these persons gave no answer: {list_some(persons.index[~persons])}."
    items = answered.groupby([table["task"], table["item"]], sort=False).any()
    if not items.all():
        yield f"these items (task, item) got no answer: {list_some(items.index[~items])}."
    if "trial" not in table and (repeats := table.duplicated(IDS)).any():
        yield (
            f"{name_rows(table.index[repeats])}: a person has an item again, which is read as a "
            "repeated trial. Remove any copies; a `trial` column confirms real repeats."
        )
