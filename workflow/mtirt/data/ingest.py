"""Read a user's ratings into the tidy data set."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mtirt.data import checks
from mtirt.data.answers import parse_answers, parse_trials
from mtirt.data.dataset import Dataset, Task
from mtirt.data.links import link_caution
from mtirt.data.long import select_long
from mtirt.data.sheet import read_sheet
from mtirt.errors import InputError
from mtirt.job_log import progress

logger = logging.getLogger(__name__)


def read_ratings(
    source: Path, columns: Mapping[str, str], tasks: Sequence[Mapping[str, Any]]
) -> Dataset:
    """Read a long CSV file. Each task has a name, low, high, reversed items and missing codes."""
    table = select_long(source, read_sheet(source), columns)
    codebook = [Task(task["name"], task["low"], task["high"], task["reversed"]) for task in tasks]
    problems = [*checks.id_problems(table), *checks.task_problems(table, codebook)]

    answers = []
    for task, entry in zip(codebook, tasks, strict=True):
        cells = table.loc[table["task"] == task.name, "rating"]
        parsed, refused = parse_answers(cells, task, entry["missing"])
        answers.append(parsed)
        problems += refused
    table["rating"] = pd.concat(answers)
    if "trial" in table:
        table["trial"], refused = parse_trials(table["trial"])
        problems += refused or checks.trial_problems(table)

    # A refused answer looks missing here, so coverage is judged only when all could be read.
    if problems := problems or list(checks.coverage_problems(table)):
        raise InputError(*(f"{source}, {problem}" for problem in problems))
    for caution in checks.cautions(table):
        logger.warning("%s: %s", source, caution)
    return Dataset(table.reset_index(drop=True), codebook)


def ingest_ratings(
    source: Path,
    columns: Mapping[str, str],
    tasks: Sequence[Mapping[str, Any]],
    ratings: Path,
    codebook: Path,
) -> None:
    dataset = read_ratings(source, columns, tasks)
    if caution := link_caution(dataset):
        logger.warning("%s: %s", source, caution)
    dataset.write(ratings, codebook)
    progress.info(
        f"{source}: read {len(dataset.ratings):,} rows, "
        f"{dataset.ratings['rating'].isna().sum():,} without an answer; "
        f"persons: {len(dataset.persons):,}, items: {len(dataset.items):,}, tasks: {len(tasks)}"
    )
