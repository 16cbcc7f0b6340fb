"""Guess the tasks of a table with many rows for each person: long, or one row a trial."""

import re
from dataclasses import replace

import pandas as pd

from mtirt.data.formats.exporters import JSPSYCH
from mtirt.guess.entries import Entry
from mtirt.guess.found import FoundTask, Shape
from mtirt.guess.roles import exporters_columns, hints_at, holds_no_answers, named_column
from mtirt.guess.table import Table
from mtirt.text import fold

_MOST_TASKS = 100


def stacked_shape(table: Table, persons: pd.Series, person: str | None) -> Shape | None:
    taken = [person] if person else []
    rating = named_column(table, "rating", taken)
    task = named_column(table, "task", taken)
    item = item_column(table, persons, [*taken, rating or "", task or ""])
    if item is None:
        return None
    columns = {"item": item}
    if rating and task and table.cells[task].nunique() <= _MOST_TASKS:
        columns = {"task": task, "item": item, "rating": rating}
        for header in table.headers:
            if fold(header) == "trial" and header != item:
                columns["trial"] = header
        return _long(table, persons, columns)
    in_trial = (table.cells[item].str.strip() != "").to_numpy()
    headers = [name for name in table.headers if name not in [*taken, item]]
    headers = [name for name in headers if _holds_ratings(table, name, persons, item)]
    # Where some names say that they hold answers, columns with other values are conditions.
    if hinted := [name for name in headers if hints_at(name, "rating")]:
        values = set().union(*(table.seen(name).values for name in hinted))
        alike = [name for name in headers if len(table.seen(name).values & values) > 2]
        headers = [name for name in headers if name in hinted or name in alike]
    tasks = [
        FoundTask(
            _task_name(header),
            [Entry("column", header)],
            [header],
            _answers(table, persons, item, header)[in_trial],
            rates_stimuli=len(headers) > 1,
        )
        for header in headers
    ]
    if not tasks:
        return None
    screens = _screens(tasks) if table.sheet.exporter is JSPSYCH else []
    tasks = [replace(t, answers=t.answers[~t.answers["item"].isin(screens)]) for t in tasks]
    return Shape("one row a trial, with a column for each task", tasks, columns, screens)


def _screens(tasks: list[FoundTask]) -> list[str]:
    """Return the stimuli at which everyone gave the answer 0: a screen's one button."""
    answers = pd.concat(task.answers for task in tasks).query("answer not in ('', 'null')")
    by_item = (answers["answer"] == "0").groupby(answers["item"], sort=False).agg(["all", "size"])
    found = by_item.index[by_item["all"] & (by_item["size"] > 2)]
    return list(found) if len(found) < len(by_item) / 2 else []


def unnamed_long_shape(table: Table) -> Shape | None:
    """Recognise person, task, item and rating under any headers, from what the cells hold."""
    if len(table.headers) not in (3, 4):
        return None
    person, *middle, rating = table.headers
    cells = table.cells
    if cells.duplicated([person, *middle]).any() or cells[person].nunique() > len(cells) / 2:
        return None
    if all(table.seen(name).numeric for name in middle) and len(cells) < 30:
        return None
    *task, item = sorted(middle, key=lambda name: cells[name].nunique())
    if task:
        roles = {"person": person, "task": task[0], "item": item, "rating": rating}
        return _long(table, cells[person], roles)
    answers = _answers(table, cells[person], item, rating)
    only = FoundTask(rating.strip(), [Entry("column", rating)], [rating], answers)
    return Shape("one row an answer, in one task", [only], {"person": person, "item": item})


def _long(table: Table, persons: pd.Series, columns: dict[str, str]) -> Shape:
    answers = _answers(table, persons, columns["item"], columns["rating"])
    names = table.cells[columns["task"]].str.strip().to_numpy()
    shared = (pd.Series(names).groupby(answers["item"].to_numpy()).nunique() > 1).all()
    folded = pd.Series(names).map({name: fold(name) for name in pd.unique(names)}).to_numpy()
    tasks, others = [], []
    for _, rows in answers.groupby(folded, sort=False):
        name = pd.Series(names[rows.index]).mode().iloc[0]
        seen = table.see(rows["answer"], [columns["rating"]])
        if name and (seen.could_be_ratings or seen.numeric):
            tasks.append(FoundTask(name, [], [columns["rating"]], rows, rates_stimuli=shared))
        # Of rows without a task, the reader skips the unanswered, and must report any rating.
        elif name or (seen.words and not seen.numbers):
            others.append(name)
    return Shape("long, with one row an answer", tasks, columns, other_tasks=others)


def _answers(table: Table, persons: pd.Series, item: str, rating: str) -> pd.DataFrame:
    columns = {"person": persons, "item": table.cells[item], "answer": table.cells[rating]}
    return pd.DataFrame({role: cells.to_numpy() for role, cells in columns.items()})


def item_column(table: Table, persons: pd.Series, taken: list[str]) -> str | None:
    """Return one that is named so, or whose values recur across persons and seldom within one."""
    if own := exporters_columns(table, "item"):
        # Of the inputs that tell all items apart, the shortest is the id.
        counts = table.cells[own].nunique()
        telling = counts.index[counts == counts.max()]
        return min(telling, key=lambda name: ("." not in name, table.cells[name].str.len().max()))
    if named := named_column(table, "item", taken):
        return named
    candidates = []
    for header in table.headers:
        filled = (table.cells[header] != "").to_numpy()
        if header in taken or holds_no_answers(table, header) or filled.mean() < 0.3:
            continue
        values = table.cells[header][filled]
        pairs = pd.MultiIndex.from_arrays([persons[filled], values]).nunique()
        shared = persons.nunique() == 1 or pairs > 1.5 * values.nunique()
        if shared and values.nunique() > 1 and pairs > 1.5 * persons.nunique():
            hinted, words = hints_at(header, "item"), not table.seen(header).numeric
            if hinted or words or pairs == len(values):
                candidates.append((hinted, words, pairs, header))
    return max(candidates)[-1] if candidates else None


def _holds_ratings(table: Table, header: str, persons: pd.Series, item: str) -> bool:
    seen = table.seen(header)
    if hints_at(header, "rating") and not holds_no_answers(table, header) and len(seen.values) > 1:
        return seen.could_be_ratings or len(seen.numbers) > 1
    if holds_no_answers(table, header) or not seen.could_be_ratings:
        return False
    # A column that is fixed by the person or by the item describes them.
    cells = table.cells[header][(table.cells[header] != "").to_numpy()]
    filled = (table.cells[header] != "").to_numpy()
    keys = [persons, table.cells[item]] if persons.nunique() > 1 else [persons]
    return all(cells.groupby(key.to_numpy()[filled]).nunique().max() > 1 for key in keys)


def _task_name(header: str) -> str:
    return re.sub(r"(?i)(?<=.)([_ ]?slider)?\.(response|rating|keys)$", "", header.strip())
