"""Guess how to read one table: its persons, its shape and its tasks."""

from dataclasses import dataclass, replace

import pandas as pd

from mtirt.data.personal import personal_ids
from mtirt.errors import InputError
from mtirt.guess.entries import Entry, Section
from mtirt.guess.found import FoundTask, Shape
from mtirt.guess.roles import exporters_columns, holds_no_answers, named_column
from mtirt.guess.stacked import stacked_shape, unnamed_long_shape
from mtirt.guess.table import Table
from mtirt.guess.wide import wide_shape
from mtirt.spelling import list_some
from mtirt.text import fold

_MOST_GROUPS = 12
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "median", "合計", "平均"}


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
            "header, or write the config yourself."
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
