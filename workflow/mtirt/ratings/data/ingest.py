"""Read a user's ratings into the tidy data set."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.config.sources import Source
from mtirt.core.errors import InputError
from mtirt.core.names import Names, half_named
from mtirt.core.text import list_some, suggest
from mtirt.io.cells import Cells
from mtirt.io.findings import Findings, name_files
from mtirt.io.headers import aliases_of, personal_caution, personal_ids
from mtirt.io.limits import check_size
from mtirt.ratings.data.answers import Entry, Scorer, parse_answers, parse_trials, resolve_task
from mtirt.ratings.data.checks import (
    IDS,
    absent_task_problems,
    alike_item_cautions,
    check_columns,
    check_repeats,
    coverage_problems,
    id_problems,
    unknown_task_problems,
)
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.design import design_cautions
from mtirt.ratings.data.gather import Gathering
from mtirt.ratings.data.persons import check_join
from mtirt.ratings.settings import RatingsFile, Study

Tasks = Sequence[Mapping[str, Any]]
Excluded = Mapping[str, Sequence[str]]
_MOST_LISTED = 50


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    cautions: list[str]


def read_study(study: Study) -> Reading:
    """Read and check a study's files. Raise one InputError with every problem."""
    ratings = study.source
    if not isinstance(ratings, RatingsFile):
        raise InputError(f"study {study.name!r} is simulated, so it has no file to read.")
    return with_design(read_sources(ratings.sources, ratings.tasks, ratings.exclude))


def with_design(reading: Reading) -> Reading:
    return Reading(reading.dataset, [*reading.cautions, *design_cautions(reading.dataset)])


def read_sources(
    sources: Sequence[Source], tasks: Tasks, excluded: Excluded, downloads: Path | None = None
) -> Reading:
    findings = Findings()
    entries = [Entry(**task) for task in tasks]
    gathered = Gathering(sources, entries, findings, downloads)
    files = name_files(gathered.files)
    if not any(len(block.rows) for block in gathered.blocks):
        findings.stop_at_problems()
        raise InputError(f"{files}: no row holds a rating. Check `columns` and `tasks`.")
    cells = Cells(gathered.blocks)
    gathered.blocks.clear()
    all_items = _items_by_task(cells)
    check_size(
        files, persons=len(cells.distinct("person")), items=sum(map(len, all_items.values()))
    )

    everyone = cells.distinct("person")
    of_study = exclude(cells, excluded, gathered.skipped, findings)
    if gathered.unused_ids and excluded.get("persons"):
        header = gathered.unused_ids[0]
        of_study.append(
            f"`exclude` lists persons, who are numbered by row, but the column {header!r} looks "
            f"like their id. Add `columns: {{person: {header!r}}}` and list its ids. If you do "
            "mean row numbers, rename that column."
        )
    drop_non_trials(cells, entries, findings)
    names = Names(entry.name for entry in entries).without(excluded.get("tasks", []))
    entries = [entry for entry in entries if entry.name in names]
    findings.problems += [*id_problems(cells), *unknown_task_problems(cells, names)]
    expected = [name for name in names if name not in gathered.unfound]
    of_study += absent_task_problems(list(all_items), expected)
    codebook, kept = [], _items_by_task(cells)
    for entry in entries:
        items = all_items.get(entry.name, [])
        task, problems = resolve_task(entry, items, set(kept.get(entry.name, [])))
        codebook.append(task)
        of_study += problems
    if gathered.complete:
        findings.problems += [f"{files}: {problem}" for problem in of_study]

    ratings = _score(cells, entries, findings)
    groups = gathered.groups.of(cells.distinct("person"), findings)
    check_columns(cells, entries, findings)
    # A refused answer looks missing here, so coverage is judged only when all could be read.
    findings.stop_at_problems()
    findings.problems += [f"{files}, {text}" for text in coverage_problems(ratings, names)]
    findings.stop_at_problems()
    check_join(cells, findings)
    findings.cautions += alike_item_cautions(kept)
    ratings = ratings.astype(dict.fromkeys(IDS, str)).reset_index(drop=True)
    personal = personal_ids(everyone, gathered.person_headers)
    if aliases := aliases_of(personal, ratings["person"].unique(), "person"):
        findings.cautions.append(personal_caution("person", "persons.csv"))
    dataset = Dataset(ratings, codebook, gathered.simulated, groups, aliases)
    return Reading(dataset, findings.all_cautions())


def _items_by_task(cells: Cells) -> dict[str, list[str]]:
    pairs = cells.table[["task", "item"]].drop_duplicates()
    return {task: ids.tolist() for task, ids in pairs.groupby("task", observed=True)["item"]}


def _score(cells: Cells, entries: Sequence[Entry], findings: Findings) -> pd.DataFrame:
    table = cells.table
    ratings = table[IDS].assign(rating=parse_answers(cells, entries, findings))
    earlier = len(findings.problems)
    if "trial" in table:
        ratings["trial"] = parse_trials(cells, findings)
    if len(findings.problems) == earlier:
        check_repeats(cells, ratings, findings)
    if binned := [entry.name for entry in entries if entry.bins]:
        shown = table["task"].isin(binned) & ratings["rating"].notna()
        ratings["answer_in_file"] = table["answer"].astype(str).str.strip().where(shown)
    return ratings


def exclude(
    cells: Cells, excluded: Excluded, skipped: Collection[str], findings: Findings
) -> list[str]:
    """Drop the rows, and return a problem for each name that is not in the data.

    `skipped` holds the texts of rows that are left out already.
    """
    table, problems = cells.table, []
    dropped = pd.Series(False, index=table.index)
    for kind, patterns in excluded.items():
        role = kind.removesuffix("s")
        ids = cells.distinct(role)
        names = Names(ids)
        headers = Names({origin.header for origin in cells.origins if origin.shape == "wide"})
        chosen, columns = set(), set()
        for pattern in patterns:
            found = names.select(pattern)
            if role == "person" and names.find(pattern):
                found = [name for name in found if name.strip() == pattern.strip()]
            # In a wide file an item may be named by its whole header, as in 140-V.
            whole = headers.select(pattern) if role == "item" and not found else []
            chosen.update(found)
            columns.update(whole)
            if not (found or whole or (role == "person" and Names(skipped).select(pattern))):
                problems.append(
                    f"`exclude` lists the {role} {pattern!r}, which is not in the data. "
                    f"{suggest(pattern, ids)}"
                )
        if role == "item" and chosen:
            for task in cells.distinct("task", table["item"].isin(chosen)):
                own = cells.distinct("item", table["task"] == task)
                problems += half_named("exclude", task, chosen.intersection(own), own)
        rows = table[role].isin(chosen) | cells.of_origin("header").isin(columns)
        if rows.any():
            findings.cautions.append(
                f"Excluded {rows.sum():,} rows of these {kind}: "
                f"{list_some(sorted(chosen | columns), _MOST_LISTED)}."
            )
        dropped |= rows
    cells.drop(dropped)
    return problems


def drop_non_trials(cells: Cells, entries: Sequence[Entry], findings: Findings) -> None:
    """With one row a trial, an empty cell is a missing answer only if its task was asked there."""
    trials = cells.of_origin("shape") == "trials"
    if not trials.any():
        return
    table, answered = cells.table, ~cells.blank("answer")
    for entry in entries:
        own, scorer = trials & (table["task"] == entry.name), Scorer(entry)
        codes = [text for text in cells.distinct("answer", own) if np.isnan(scorer.score(text))]
        answered &= ~(own & table["answer"].isin(codes))

    def any_answer(*keys: pd.Series) -> pd.Series:
        return answered.groupby(list(keys), observed=True).transform("any")

    task, item = table["task"], table["item"]
    unasked = trials & ~any_answer(task, item) & any_answer(task)
    for name in cells.distinct("task", unasked):
        items = [text[:60] for text in cells.distinct("item", unasked & (task == name))]
        findings.cautions.append(
            f"In task {name!r}, nobody has an answer in the rows of {list_some(items)}. "
            "They are skipped as not trials."
        )
    # Tasks that ran in separate loops have separate rows for one item.
    elsewhere = any_answer(table["person"], task, item)
    other_task = trials & ~answered & elsewhere & any_answer(cells.of_origin("file"), table["row"])
    if other_task.any():
        findings.cautions.append(
            f"{cells.place(other_task)}: skipped {other_task.sum():,} empty cells in rows of other "
            "tasks, since the person rated the item in another row."
        )
    cells.drop(unasked | other_task)
