"""The memory, time and threads that a job asks for. No result depends on them.

A first request is generous for a usual fit, yet one that a site would grant. The rare longest retry
is left to the cluster's next attempts, which each double it.

The workflow asks before every job, so nothing here imports pandas.
"""

import csv
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

import psutil

from mtirt.config.settings import Sampler
from mtirt.labels.data.designs import LABEL_DESIGNS
from mtirt.labels.model import LABEL_MODELS, LabelModel
from mtirt.labels.settings import LabelsFile, LabelSimulation
from mtirt.pipeline.files import LABELS, RATINGS
from mtirt.pipeline.studies import AnyStudy, data_files
from mtirt.ratings.data.designs import DESIGNS
from mtirt.ratings.model import MIDPOINT, MODELS, Model
from mtirt.ratings.settings import Simulation, Study

WHOLE_FITS = ("fit", "fit_fold", "prior_refit", "fit_labels")
SAMPLING_RULES = (*WHOLE_FITS, "warm_up", "sample_chain", "gather_chains")
_SEPARATE_CHAINS_FROM = 250_000  # ratings
_RATINGS_A_THREAD = 50_000
_MOST_THREADS_A_CHAIN = 16
_GRADIENTS_AN_ITERATION = 60
_LONGER = 2  # a fit that has not converged usually goes on to this many times the draws
_LONGEST_MINUTES = 2 * 24 * 60  # a common limit of a partition
_SLIDER_SIZE = 21  # a slider costs about as much as this many categories
_FAST_DRAWS = 200  # of a variational fit
_PILOT_ITERATIONS, _PILOT_BYTES = 110, 12_000  # of a fast fit; the bytes are for each parameter
_SLOW_NODE = 2
_TABLE_SECONDS_A_RATING = 100e-6
_BASE_MB = 800  # Python, and the Snakemake processes around a cluster job
_BASE_MINUTES = 10

# Between a wide file's 2 and a long file's 25 or more.
_BYTES_A_RATING = 8
# The tidy files may be absent, or half written by a running job.
_UNREADABLE = (OSError, ValueError, LookupError, csv.Error)


@dataclass(frozen=True)
class Request:
    mem_mb: float
    runtime: float  # minutes

    def on_attempt(self, attempt: int) -> dict[str, int]:
        """Double both with each attempt, since an executor does not say which ran out."""
        factor = 2 ** (attempt - 1)
        return {
            "mem_mb": 100 * math.ceil(self.mem_mb / 100) * factor,
            "runtime": min(math.ceil(self.runtime), _LONGEST_MINUTES) * factor,
        }


@dataclass(frozen=True)
class Size:
    ratings: int  # or labels
    persons: int  # or annotators
    items: int
    categories: float  # of the average item, or the number of classes
    traits: int = 1  # tasks and subscales


def parameters(size: Size, model: Model | LabelModel) -> float:
    """Count the values that are stored for a draw."""
    if isinstance(model, LabelModel):
        effects = model.has_difficulty * (size.categories if model.by_class else 1)
        return size.persons * size.categories**2 + size.items * effects
    styles = len(model.terms) * (1 if model.multitask else size.traits)
    return size.items * (size.categories - 1 + model.slopes) + size.persons * (size.traits + styles)


def gradient_seconds(size: Size, model: Model | LabelModel) -> float:
    if isinstance(model, LabelModel):
        # Some models integrate each item's difficulty over a grid.
        each_rating = 10 * size.categories * (6 if model.has_difficulty else 1)
    elif model.family.tuned:
        each_rating = 25 if model.moves_thresholds else 15
    else:
        each_rating = 80
    return 1e-9 * (each_rating * size.ratings + 60 * parameters(size, model))


def slowness(model: Model | LabelModel) -> int:
    """Rank the models from 0 to 8 by the time that a fit usually takes."""
    if isinstance(model, LabelModel):
        return 4 * model.has_difficulty + 2 * model.exponential + model.by_class
    if not model.family.tuned:
        return 8
    return 4 * model.moves_thresholds + 3 * model.slopes + model.has(MIDPOINT)


def table_request(size: Size) -> Request:
    """For a job that holds tables with a row for each rating."""
    seconds = _SLOW_NODE * _TABLE_SECONDS_A_RATING * size.ratings
    return Request(_BASE_MB + 1e-3 * size.ratings, _BASE_MINUTES + seconds / 60)


def posterior_request(size: Size, model: Model | LabelModel, sampler: Sampler) -> Request:
    """For a job that passes over every rating in every draw."""
    draws, tables = sampler.draws_in_all, table_request(size)
    each_rating = 120e-9 * (size.categories if isinstance(model, LabelModel) else 1)
    seconds = _SLOW_NODE * _LONGER * each_rating * size.ratings * draws
    megabytes = 8e-6 * draws * parameters(size, model)
    return Request(tables.mem_mb + megabytes, tables.runtime + seconds / 60)


def fit_request(size: Size, model: Model | LabelModel, sampler: Sampler, threads: int) -> Request:
    """For a whole fit, with room for its longer second try."""
    values = parameters(size, model)
    if isinstance(model, LabelModel):
        if model.is_fast(sampler.is_fast):
            return posterior_request(size, model, replace(sampler, chains=1, draws=_FAST_DRAWS))
        sampler = replace(sampler, method="nuts")
    if sampler.is_fast:
        megabytes = 1e-6 * (_PILOT_BYTES + 12 * sampler.draws) * values
        return _sampling(size, model, megabytes, _PILOT_ITERATIONS, 2, threads)
    megabytes = _LONGER * 8e-6 * sampler.draws_in_all * values
    iterations = (1 + _LONGER) * (sampler.warmup + sampler.draws)
    return _sampling(size, model, megabytes, iterations, sampler.chains, threads)


def warm_up_request(size: Size, model: Model, sampler: Sampler, threads: int) -> Request:
    megabytes = 24e-6 * sampler.chains * sampler.warmup * parameters(size, model)
    # Early iterations take more steps than later ones.
    return _sampling(size, model, megabytes, 3 * sampler.warmup, sampler.chains, threads)


def chain_request(size: Size, model: Model, sampler: Sampler, threads: int) -> Request:
    megabytes = 24e-6 * sampler.draws * parameters(size, model)
    return _sampling(size, model, megabytes, sampler.warmup + sampler.draws, 1, threads)


def _sampling(
    size: Size,
    model: Model | LabelModel,
    megabytes: float,
    iterations: int,
    chains: int,
    threads: int,
) -> Request:
    rounds = math.ceil(chains / threads)
    within = min(max(1, threads // chains), threads_a_chain(size, model))
    gradients = rounds * iterations * _GRADIENTS_AN_ITERATION
    seconds = _SLOW_NODE * gradients * gradient_seconds(size, model) / ((1 + within) / 2)
    tables = table_request(size)
    return Request(tables.mem_mb + megabytes, tables.runtime + _BASE_MINUTES + seconds / 60)


def threads_a_chain(size: Size, model: Model | LabelModel) -> int:
    """Return the most threads that one chain can use well."""
    if isinstance(model, LabelModel):
        return 1
    return max(1, min(_MOST_THREADS_A_CHAIN, size.ratings // _RATINGS_A_THREAD))


def worth_separate_chains(size: Size, sampler: Sampler) -> bool:
    """On a cluster, whether a chain takes long enough to be worth a wait in the queue."""
    return sampler.chains > 1 and size.ratings >= _SEPARATE_CHAINS_FROM


def local_threads(cores: int, fits: int, room: int, chains: int, a_chain: int) -> int:
    """Share one machine's cores among `fits`, of which `room` fit in its memory at once.

    Part of a fit is serial, so fits side by side beat chains side by side.
    """
    share = math.ceil(cores / max(1, fits))
    threads = chains * min(a_chain, share // chains) or share
    # A fit holds cores that it cannot use if that keeps out those for which there is no room.
    return max(threads, cores // (max(1, room) + 1) + 1) if room < fits else threads


def study_size(study: AnyStudy, folder: Path) -> Size:
    """Use the design, or else the tidy files, or else the length of the user's files."""
    source = study.source
    if isinstance(source, Simulation):
        design = DESIGNS[source.design]
        persons = source.persons or design.persons
        items = sum(task.items for task in design.tasks)
        categories = sum(task.items * task.n_categories for task in design.tasks) / items
        answers = persons * sum(task.ratings_each for task in design.tasks)
        return Size(answers, persons, items, categories, len(design.tasks))
    if isinstance(source, LabelSimulation):
        crowd = LABEL_DESIGNS[source.design]
        count = crowd.items * crowd.labels_per_item
        return Size(count, crowd.annotators, crowd.items, len(crowd.classes))
    if isinstance(source, LabelsFile):
        measure, tidy, own = _tidy_labels, LABELS, source.files
    else:
        measure, tidy, own = _tidy_ratings, RATINGS, data_files(study)
    table, codebook = (folder / name for name in tidy)
    try:
        return measure(table, codebook, _version(table, codebook))
    except _UNREADABLE:
        return _guess(own)


def _version(*files: Path) -> tuple[tuple[int, int], ...]:
    return tuple((status.st_mtime_ns, status.st_size) for status in map(Path.stat, files))


@cache
def _tidy_ratings(ratings: Path, codebook: Path, version: object) -> Size:
    tasks = json.loads(codebook.read_bytes())["tasks"]
    categories = {
        task["name"]: _SLIDER_SIZE if task.get("slider") else task["high"] - task["low"] + 1
        for task in tasks
    }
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


Facts = tuple[Size, Model | LabelModel, Sampler]


def job_facts(study: AnyStudy, folder: Path, model: str | None = None) -> Facts:
    """A job with no model of its own is measured by the study's largest."""
    size, table = study_size(study, folder), MODELS if isinstance(study, Study) else LABEL_MODELS
    models = [table[name] for name in ([model] if model else study.models)]
    return size, max(models, key=lambda each: parameters(size, each)), study.sampler


def fit_priority(facts: Facts) -> int:
    """Fits go before the short jobs and the slowest first, so that no core idles at the end."""
    return 10 + slowness(facts[1])


def useful_threads(facts: Facts, chains: int) -> int:
    _, model, sampler = facts
    if isinstance(model, LabelModel) and model.is_fast(sampler.is_fast):
        return 1
    return chains * threads_a_chain(*facts[:2])


def shared_threads(facts: Facts, chains: int, cores: int, fits: int) -> int:
    """Return the threads of one among `fits` jobs that share this machine's cores and memory."""
    room = int(psutil.virtual_memory().total / 1e6 / fit_request(*facts, 1).mem_mb)
    return local_threads(cores, fits, room, chains, useful_threads(facts, 1))


def separates_chains(
    study: Study, folder: Path, setting: Literal["auto"] | bool, on_cluster: bool
) -> bool:
    if study.sampler.is_fast:
        return False
    if setting != "auto":
        return setting
    return on_cluster and worth_separate_chains(study_size(study, folder), study.sampler)
