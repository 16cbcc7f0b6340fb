"""Read a user's ratings into the tidy data set."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mtirt.data import checks
from mtirt.data.answers import parse_answers, parse_trials
from mtirt.data.cells import Cells
from mtirt.data.codebook import Entry, resolve_task
from mtirt.data.dataset import Dataset
from mtirt.data.design_cautions import design_cautions
from mtirt.data.design_summary import design_summary
from mtirt.data.exclusions import drop_non_trials, exclude
from mtirt.data.findings import Findings, name_files, with_cautions
from mtirt.data.gather import Gathering
from mtirt.data.limits import check_size
from mtirt.data.personal import aliases_of, personal_caution, personal_ids
from mtirt.data.persons import check_join
from mtirt.data.stray_columns import check_columns
from mtirt.errors import InputError
from mtirt.job_log import progress
from mtirt.names import Names
from mtirt.settings.study import RatingsFile, Source, Study

logger = logging.getLogger(__name__)

Tasks = Sequence[Mapping[str, Any]]
Excluded = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    cautions: list[str]


def read_study(study: Study) -> Reading:
    """Read and check a study's files. Raise one InputError with every problem."""
    ratings = study.source
    if not isinstance(ratings, RatingsFile):
        raise InputError(f"study {study.name!r} is simulated, so it has no file to read.")
    sources = ratings.sources or [Source([str(ratings.path)], ratings.columns)]
    return _with_design(_read(sources, ratings.tasks, ratings.exclude))


def ingest_study(
    sources: Sequence[Mapping[str, Any]],
    tasks: Tasks,
    excluded: Excluded,
    ratings: Path,
    codebook: Path,
    report: Path | None = None,
    downloads: str | None = None,
) -> None:
    """Write the tidy data. `report` gets the summary of the design, and one line a caution."""
    resolved = [Source(**source) for source in sources]
    reading = _with_design(_read(resolved, tasks, excluded, Path(downloads) if downloads else None))
    dataset = reading.dataset
    for caution in reading.cautions:
        logger.warning("%s", caution)
    dataset.write(ratings, codebook)
    if report:
        text = with_cautions(design_summary(dataset), reading.cautions)
        report.write_text(text, encoding="utf-8")
    files = name_files(
        file for source in resolved for file in source.files or [source.download_name]
    )
    progress.info(
        f"{files}: read {len(dataset.ratings):,} {'simulated ' * dataset.simulated}rows, "
        f"{dataset.ratings['rating'].isna().sum():,} without an answer; persons: "
        f"{len(dataset.persons):,}, items: {len(dataset.items):,}, tasks: {len(dataset.tasks)}"
    )


def read_ratings(source: Path, columns: Mapping[str, str], tasks: Tasks) -> Dataset:
    """Read one file without a config. Each task has the fields of a codebook Entry."""
    reading = _read([Source([str(source)], dict(columns))], tasks, {})
    for caution in (*reading.cautions, *checks.unanswered_cautions(reading.dataset.ratings)):
        logger.warning("%s", caution)
    return reading.dataset


def ingest_ratings(
    source: Path, columns: Mapping[str, str], tasks: Tasks, ratings: Path, codebook: Path
) -> None:
    """Write the tidy data of one file, without a config."""
    ingest_study([{"files": [str(source)], "columns": columns}], tasks, {}, ratings, codebook)


def _with_design(reading: Reading) -> Reading:
    return Reading(reading.dataset, [*reading.cautions, *design_cautions(reading.dataset)])


def _read(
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
    findings.problems += [*checks.id_problems(cells), *checks.unknown_task_problems(cells, names)]
    expected = [name for name in names if name not in gathered.unfound]
    of_study += checks.absent_task_problems(list(all_items), expected)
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
    findings.problems += [f"{files}, {text}" for text in checks.coverage_problems(ratings, names)]
    findings.stop_at_problems()
    check_join(cells, findings)
    findings.cautions += checks.alike_item_cautions(kept)
    ratings = ratings.astype(dict.fromkeys(checks.IDS, str)).reset_index(drop=True)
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
    ratings = table[checks.IDS].assign(rating=parse_answers(cells, entries, findings))
    earlier = len(findings.problems)
    if "trial" in table:
        ratings["trial"] = parse_trials(cells, findings)
    if len(findings.problems) == earlier:
        checks.check_repeats(cells, ratings, findings)
    if binned := [entry.name for entry in entries if entry.bins]:
        shown = table["task"].isin(binned) & ratings["rating"].notna()
        ratings["answer_in_file"] = table["answer"].astype(str).str.strip().where(shown)
    return ratings
