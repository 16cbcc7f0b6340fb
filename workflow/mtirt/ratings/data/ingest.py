"""Read a user's ratings into the tidy data set."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.core.errors import InputError
from mtirt.core.names import Names, half_named
from mtirt.core.text import list_some, meaning, suggest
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
from mtirt.ratings.data.persons import Covariate, Groups, check_join, covariate_problems
from mtirt.ratings.settings import RatingsFile, Study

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
    return with_design(read_sources(ratings))


def with_design(reading: Reading) -> Reading:
    return Reading(reading.dataset, [*reading.cautions, *design_cautions(reading.dataset)])


def _gather(
    source: RatingsFile, findings: Findings, downloads: Path | None = None, whole: bool = True
) -> tuple[Gathering, Cells, list[Entry]]:
    entries = [Entry(**task) for task in source.tasks]
    covariates = [Covariate(*each, source.missing) for each in source.covariates.items()]
    gathered = Gathering(source.sources, entries, findings, downloads, covariates, whole)
    if not any(len(block.rows) for block in gathered.blocks):
        findings.stop_at_problems()
        files = name_files(gathered.files)
        raise InputError(f"{files}: no row holds a rating. Check `columns` and `tasks`.")
    cells = Cells(gathered.blocks)
    gathered.blocks.clear()
    return gathered, cells, entries


def read_sources(source: RatingsFile, downloads: Path | None = None) -> Reading:
    findings, excluded = Findings(), source.exclude
    gathered, cells, entries = _gather(source, findings, downloads)
    files = name_files(gathered.files)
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
    persons = cells.distinct("person")
    groups = gathered.groups.of(persons, findings)
    covariates = {each.name: each.of(persons, findings) for each in gathered.covariates}
    check_columns(cells, entries, findings)
    # A refused answer looks missing here, so coverage is judged only when all could be read.
    findings.stop_at_problems()
    findings.problems += [f"{files}, {text}" for text in coverage_problems(ratings, names)]
    findings.problems += [f"{files}: {text}" for text in covariate_problems(covariates)]
    findings.stop_at_problems()
    check_join(cells, findings)
    findings.cautions += alike_item_cautions(kept)
    ratings = ratings.astype(dict.fromkeys(IDS, str)).reset_index(drop=True)
    personal = personal_ids(everyone, gathered.person_headers)
    if aliases := aliases_of(
        personal, ratings["person"].unique(), "person", excluded.get("persons", [])
    ):
        findings.cautions.append(personal_caution("person", "persons.csv"))
    dataset = Dataset(ratings, codebook, gathered.simulated, groups, aliases, covariates)
    return Reading(dataset, findings.all_cautions())


def read_new_persons(source: RatingsFile, study: Dataset) -> Reading:
    """Read any of the study's items and covariates, as its own files were read."""
    kinds = {
        name: "categorical" if isinstance(next(iter(values.values())), str) else "numeric"
        for name, values in study.covariates.items()
    }
    findings, names = Findings(), [task.name for task in study.tasks]
    gathered, cells, entries = _gather(replace(source, covariates=kinds), findings, whole=False)
    files = name_files(gathered.files)
    exclude(cells, {k: ids for k, ids in source.exclude.items() if k != "persons"}, (), findings)
    drop_non_trials(cells, entries, findings)
    findings.problems += [*id_problems(cells), *unknown_task_problems(cells, names)]
    findings.stop_at_problems()
    ratings = _score(cells, entries, findings).astype(dict.fromkeys(IDS, str))
    for task, items in _items_by_task(cells).items():
        known, own = (
            Names(study.items["item"][study.items["task"] == task]),
            ratings["task"] == task,
        )
        same = {item: known.select(item)[0] for item in items if known.find(item)}
        if unknown := [item for item in items if item not in same]:
            findings.problems.append(
                f"{cells.place(own & ratings['item'].isin(unknown), columns=True)}: task {task!r} "
                f"of the study has no item {list_some(unknown)}, so it cannot be scored. "
                f"{suggest(unknown[0], known.names)} Correct the name, or take it out of the file."
            )
        ratings.loc[own, "item"] = ratings["item"][own].map(same)

    def as_in_study(name: str, column: Groups | Covariate, known: Mapping[str, Any]) -> dict:
        values: dict[str, Any] = column.of(cells.distinct("person"), findings)
        if known and not column.has_column:
            findings.cautions.append(
                f"{files} has no column {name!r}, so its persons have no value of it."
            )
        levels = {meaning(level): level for level in set(known.values()) if isinstance(level, str)}
        if levels and (new := sorted({v for v in values.values() if meaning(v) not in levels})):
            findings.problems.append(
                f"{files}, column {name!r}: the study has no {list_some(new)}. "
                f"{suggest(new[0], sorted(levels.values()))} Correct it, or empty those cells."
            )
        if known and not levels and not findings.problems:
            low, high = min(known.values()), max(known.values())
            if far := [p for p, v in values.items() if abs(v - (low + high) / 2) > high - low]:
                findings.problems.append(
                    f"{files}, column {name!r}: person {far[0]!r} has {values[far[0]]:g}, far from "
                    f"the study's {low:g} to {high:g}. Correct it, or empty that cell."
                )
        return {p: levels.get(meaning(v), v) for p, v in values.items()} if levels else values

    for covariate in gathered.covariates:
        covariate.keep(set(study.covariates[covariate.name].values()))
    groups = as_in_study(source.columns.get("group", "group"), gathered.groups, study.groups)
    covariates = {
        c.name: as_in_study(c.name, c, study.covariates[c.name]) for c in gathered.covariates
    }
    if ratings["rating"].isna().all() and not findings.problems:
        findings.problems.append(f"{files}: no row holds an answer to an item of the study.")
    findings.stop_at_problems()
    simulated, ratings = study.simulated or gathered.simulated, ratings.reset_index(drop=True)
    dataset = Dataset(ratings, study.tasks, simulated, groups, {}, covariates, study.items)
    answered = dataset.trait_index[dataset.in_scale & (dataset.category >= 0)]
    if unscored := dataset.traits["trait"].drop(np.unique(answered)).tolist():
        findings.cautions.append(f"{files} has no answers to the scales {list_some(unscored)}.")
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
