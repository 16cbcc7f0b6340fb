"""Guess how to read one table: its persons, its shape and its tasks."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from mtirt.cli.guess.entries import Entry, Section
from mtirt.cli.guess.table import (
    FoundTask,
    Shape,
    Table,
    exporters_columns,
    hints_at,
    holds_no_answers,
    named_column,
)
from mtirt.cli.guess.wide import wide_shape
from mtirt.core.errors import InputError
from mtirt.core.text import fold, list_some
from mtirt.io.exporters import JSPSYCH
from mtirt.io.headers import personal_ids

_MOST_GROUPS = 12
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "median", "合計", "平均"}
_MOST_TASKS = 100


@dataclass(frozen=True)
class Source:
    table: Table
    shape: Shape
    reading: list[Entry]  # `columns` and `person_from`
    group: str | None
    summary_rows: list[str]  # ids such as Total, which are not persons
    persons: int

    @property
    def tasks(self) -> list[FoundTask]:
        """Those that are in force, and not only suggested."""
        return [task for task in self.shape.tasks if not task.doubt]

    @property
    def left_out(self) -> list[str]:
        used = {*self.shape.columns.values(), *(h for t in self.tasks for h in t.headers)}
        return [name.strip() for name in self.table.headers if name not in used]


def guess_sources(table: Table, alone: bool) -> list[Source]:
    """Return one source, or one for each file if the files seem to be different tasks.

    A table that is not `alone` needs its ids, whatever they are, to be joined with the others.
    """
    source = _source(table, alone)
    person = source.shape.columns.get("person")
    if len(table.files) == 1 or person is None or "task" in source.shape.columns:
        return [source]
    ids = table.cells[person].groupby(level=0).unique()
    if ids.map(len).min() < 3 or ids.map(len).sum() < 1.5 * table.cells[person].nunique():
        return [source]
    return [_named_by_file(_source(part, alone=False)) for part in table.by_file()]


def _named_by_file(source: Source) -> Source:
    stem, tasks = source.table.files[0].stem, source.shape.tasks
    tasks = [
        replace(t, name=stem if len(source.tasks) == 1 and not t.doubt else f"{stem}_{t.name}")
        for t in tasks
    ]
    description = f"{source.shape.description}; the same persons recur, so a file is a task"
    return replace(source, shape=replace(source.shape, tasks=tasks, description=description))


def _source(table: Table, alone: bool) -> Source:
    person = _person_column(table)
    summaries = _summary_rows(table, person)
    if person and summaries:
        cells = table.cells[~table.cells[person].isin(summaries)]
        table = Table(table.files, cells, table.sheet)
    files = pd.Series(table.cells.index, index=table.cells.index)
    by_file = len(table.files) > 1 and not _tells_files_apart(table, person)
    persons = files if by_file or person is None else table.cells[person]

    shape = None
    if person is None and not by_file:
        shape = unnamed_long_shape(table)
    many_rows = len(persons) >= 1.5 * persons.nunique()
    always_wide = table.sheet.exporter is not None and table.sheet.exporter.wide
    if (
        shape is None
        and many_rows
        and not always_wide
        and (person or by_file or named_column(table, "item"))
    ):
        shape = stacked_shape(table, persons, person)
        by_file = by_file or (shape is not None and person is None)
    if shape is None:
        shape = wide_shape(table, person)
        by_file = by_file and not many_rows
        # Where a row is a person, its number does as well as a name or an address.
        if (
            person
            and alone
            and not (many_rows or summaries or table.files[1:])
            and _is_personal(table, person)
        ):
            person = _person_column(table, personal=False)
    if (
        shape
        and shape.tasks
        and (doubt := shape.tasks[0].doubt)
        and all(t.doubt for t in shape.tasks)
    ):
        raise InputError(
            f"{table.files[0]}: found no columns of ratings. "
            f"{list_some(shape.tasks[0].headers, 4)} are not, as {doubt.why}. Give each question "
            "one column that holds its answer, or write the config yourself."
        )
    if shape is None or not shape.tasks:
        raise InputError(
            f"{table.files[0]}: found no columns that look like ratings among "
            f"{list_some(table.headers)}. A long file needs columns for person, item and rating, "
            "and a wide one two or more columns with the same answers. Check the sheet and the "
            "header, or write the config yourself. True classes or a criterion are not for `init`: "
            "name their file in the config, as `gold` or `criterion`."
        )
    if person and not by_file:
        shape = replace(shape, columns={"person": person, **shape.columns})
    if "person" in shape.columns:
        persons = table.cells[shape.columns["person"]]
    elif not by_file:
        persons = pd.Series(range(len(table.cells)))
    group = _group_column(table, persons, shape)
    return Source(table, shape, _reading(shape, by_file), group, summaries, persons.nunique())


def _summary_rows(table: Table, person: str | None) -> list[str]:
    """Return the ids of the last rows, if they name totals or means."""
    last = table.cells[person].iloc[1:].tail(5).unique() if person else []
    return [name for name in last if fold(name).rstrip(":") in _SUMMARIES]


def _is_personal(table: Table, header: str) -> bool:
    return bool(personal_ids(table.cells[header].unique(), [header]))


def _person_column(table: Table, personal: bool = True) -> str | None:
    passed: list[str] = []
    while named := named_column(table, "person", passed):
        if not _is_personal(table, named):
            break
        passed.append(named)
    # The user's own ids come before an exporter's, which join no other file.
    own = exporters_columns(table, "person")
    if found := [*filter(None, [named]), *own, *passed[: int(personal)]]:
        return found[0]
    for header in table.headers[:2]:
        cells = table.cells[header]
        if holds_no_answers(table, header) or (not personal and _is_personal(table, header)):
            continue
        # An id is one word. Free text and measurements differ from row to row too.
        is_id = _is_personal(table, header) or cells.str.fullmatch(r"\s*[\w-]+\s*").all()
        if cells.is_unique and is_id:
            counts_rows = list(cells) == [str(row + 1) for row in range(len(cells))]
            if counts_rows or (len(cells) > 12 and not table.seen(header).could_be_ratings):
                return header
    return None


def _tells_files_apart(table: Table, person: str | None) -> bool:
    """Whether every file has ids, and none has those of another."""
    if person is None:
        return False
    ids = table.cells[person].groupby(level=0).unique()
    if ids.map(len).max() > 2:
        return True  # files of many persons, such as one for each task
    found = [name for names in ids for name in names]
    return "" not in found and len(set(found)) == len(found)


def _reading(shape: Shape, by_file: bool) -> list[Entry]:
    entries = []
    if by_file:
        why = "a file holds one person, and no column gives each an id of their own"
        entries.append(Entry("person_from", "filename", why))
    elif "person" not in shape.columns:
        why = "no column looks like an id, so persons are numbered by row; name one if there is"
        entries.append(Entry("columns", Section([Entry("person", "id")]), why, suggested=True))
    if shape.columns:
        roles = Section([Entry(role, header.strip()) for role, header in shape.columns.items()])
        entries.append(Entry("columns", roles, "from the headers and what the columns hold"))
    return entries


def _group_column(table: Table, persons: pd.Series, shape: Shape) -> str | None:
    passed = [
        *shape.columns.values(),
        *(name for task in shape.tasks if not task.doubt for name in task.headers),
    ]
    while header := named_column(table, "group", passed):
        cells = table.cells[header]
        fixed = cells.groupby(persons.to_numpy()).nunique().max() == 1
        if fixed and 1 < cells[(cells != "").to_numpy()].nunique() <= _MOST_GROUPS:
            return header.strip()
        passed.append(header)
    return None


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
