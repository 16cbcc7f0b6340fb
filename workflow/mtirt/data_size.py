"""How large a study is, as far as can be told at the moment. It only guides requests for resources.

The workflow asks before every job, so nothing here imports pandas.
"""

import csv
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mtirt.data.designs import DESIGNS
from mtirt.labels.data.designs import LABEL_DESIGNS
from mtirt.settings.label_study import LabelSimulation, LabelStudy
from mtirt.settings.study import Simulation, Study

# Between a wide file's 2 and a long file's 25 or more.
_BYTES_A_RATING = 8
# The tidy files may be absent, or half written by a running job.
_UNREADABLE = (OSError, ValueError, LookupError, csv.Error)


@dataclass(frozen=True)
class Size:
    ratings: int  # or labels
    persons: int  # or annotators
    items: int
    categories: float  # of the average item, or the number of classes
    traits: int = 1  # tasks and subscales


def rating_study_size(study: Study, ratings: Path, codebook: Path) -> Size:
    """Use the design, or else the tidy files, or else the length of the user's files."""
    if isinstance(study.source, Simulation):
        design = DESIGNS[study.source.design]
        persons = study.source.persons or design.persons
        items = sum(task.items for task in design.tasks)
        categories = sum(task.items * task.n_categories for task in design.tasks) / items
        answers = persons * sum(task.ratings_each for task in design.tasks)
        return Size(answers, persons, items, categories, len(design.tasks))
    try:
        return _tidy_ratings(ratings, codebook, _version(ratings, codebook))
    except _UNREADABLE:
        return _guess(file for source in study.source.sources for file in source.files)


def label_study_size(study: LabelStudy, labels: Path, codebook: Path) -> Size:
    if isinstance(study.source, LabelSimulation):
        design = LABEL_DESIGNS[study.source.design]
        count = design.items * design.labels_per_item
        return Size(count, design.annotators, design.items, len(design.classes))
    try:
        return _tidy_labels(labels, codebook, _version(labels, codebook))
    except _UNREADABLE:
        return _guess(study.source.files)


def _version(*files: Path) -> tuple[tuple[int, int], ...]:
    return tuple((status.st_mtime_ns, status.st_size) for status in map(Path.stat, files))


@cache
def _tidy_ratings(ratings: Path, codebook: Path, version: object) -> Size:
    tasks = json.loads(codebook.read_bytes())["tasks"]
    categories = {task["name"]: task["high"] - task["low"] + 1 for task in tasks}
    persons, items, count = set(), set(), 0
    with ratings.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        person, task, item = map(next(rows, []).index, ("person", "task", "item"))
        for row in rows:
            persons.add(row[person])
            items.add((row[task], row[item]))
            count += 1
    # A name that is not found has the apostrophe that guards it.
    average = sum(categories.get(name) or categories[name[1:]] for name, _ in items) / max(
        1, len(items)
    )
    traits = sum(max(1, len(task["subscales"])) for task in tasks)
    return Size(count, len(persons), len(items), average, traits)


@cache
def _tidy_labels(labels: Path, codebook: Path, version: object) -> Size:
    names = json.loads(codebook.read_bytes())
    with labels.open(encoding="utf-8", newline="") as file:
        count = max(0, sum(1 for _ in csv.reader(file)) - 1)
    return Size(count, len(names["annotators"]), len(names["items"]), len(names["classes"]))


def _guess(files: Iterable[str]) -> Size:
    paths = [Path(file) for file in files]
    ratings = sum(path.stat().st_size for path in paths if path.is_file()) // _BYTES_A_RATING
    side = round(ratings**0.5)
    return Size(ratings, side, side, categories=5)
