"""Fit a study from Python, by running the workflow's own jobs in this process."""

import atexit
import logging
import os
import re
import sys
import textwrap
import threading
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from tqdm import tqdm

from mtirt.api.results import LabelStudyResults, StudyResults
from mtirt.config.schema import typed
from mtirt.config.sources import Frame
from mtirt.core.errors import InputError
from mtirt.core.scratch import scratch_folder
from mtirt.io.formats.frames import (
    THE_FRAME,
    Data,
    as_source,
    frame_source,
)
from mtirt.io.provenance import PROVENANCE, read_provenance
from mtirt.io.records import RECORDS, digest
from mtirt.pipeline import label_jobs, rating_jobs, resources
from mtirt.pipeline.claims import Claim
from mtirt.pipeline.jobs import Job, needed_for, run
from mtirt.pipeline.progress import Progress
from mtirt.pipeline.settings import resolve_settings
from mtirt.pipeline.studies import AnyStudy, as_record, every_study, file_checksums, targets
from mtirt.ratings.settings import Study

Folder = str | os.PathLike[str] | None
_NAME = "study"
_TABLE_KEYS = ("ratings", "labels", "gold", "known", "predictors", "criterion")
# A job changes the process's logging and environment while it runs.
_ONE_AT_A_TIME = threading.Lock()


def fit(
    frame: Data,
    *,
    results: Folder = None,
    cores: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> StudyResults:
    """Fit the rating models, decide whether to correct for response style, and score.

    The numbers, checks and files are those of `mtirt run` on the same data.

    Parameters
    ----------
    frame
        The answers: long, with the columns person, task, item and rating, or wide, with one row a
        person. A named index counts as columns, and in a wide frame as the persons' ids. The path
        of a file serves too.
    results
        The study's own folder, which `open_study` opens later. Another call with it makes only
        what has changed. Without one, the files last until Python ends.
    cores
        How many cores the chains may use; by default all. No number depends on it.
    progress
        Whether to show a progress bar. Cautions are shown either way.
    **settings
        A study's config keys, such as `tasks` (required), `models`, `columns`, `group` and
        `sampler`. `criterion` may be a data frame.

    Raises
    ------
    InputError
        With every problem in the settings, or else in the data, before anything is fitted.

    Examples
    --------
    >>> tasks = {name: {"scale": [1, 7], "items": [f"{name}*"]} for name in ("mood", "worry")}
    >>> study = mtirt.fit(frame, tasks=tasks, models=["GPCM", "mtGPCM_RSt"], results="survey")
    >>> study.recommendation["reason"]
    >>> study.scale_scores
    >>> study.figure("raw_corrected")
    """
    tasks = typed(settings, "tasks", dict).values()
    is_wide = tasks and all(isinstance(task, Mapping) and "items" in task for task in tasks)
    rows = "person" if is_wide and "person_from" not in settings else None
    study = _study("mtirt.fit", "ratings", frame, rows, settings)
    return StudyResults(_make(study, results, cores, progress))


def fit_labels(
    frame: Data,
    *,
    results: Folder = None,
    cores: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> LabelStudyResults:
    """Fit the annotator models, and infer each item's true class.

    The numbers, checks and files are those of `mtirt run` on the same data.

    Parameters
    ----------
    frame
        The labels: long, with the columns item, annotator and label, or wide, with `annotators` or
        `items` naming the columns. A named index counts as columns, and in a wide frame as the
        rows' ids. The path of a file serves too.
    results, cores, progress
        As for `fit`.
    **settings
        A label study's config keys, such as `columns`, `classes`, `models` and `sampler`. `gold`,
        `known` and `predictors` may be data frames.

    Raises
    ------
    InputError
        With every problem in the settings, or else in the data, before anything is fitted.

    Examples
    --------
    >>> study = mtirt.fit_labels(frame, columns={"annotator": "worker"}, gold=truth)
    >>> study.items[["item", "label"]]
    >>> study.figure("confusion")
    """
    rows = "item" if "annotators" in settings else "annotator" if "items" in settings else None
    study = _study("mtirt.fit_labels", "labels", frame, rows, settings)
    return LabelStudyResults(_make(study, results, cores, progress))


def _study(caller: str, key: str, data: Data, rows: str | None, given: dict[str, Any]) -> AnyStudy:
    """Check the keywords as a study of a config. `rows` is what a row is, if the data are wide."""
    for name in given:
        if name in ("ratings", "labels", "simulate"):
            raise InputError(f"{caller}: the first argument gives the data. Remove `{name}`.")
        if near := get_close_matches(name, ["results", "cores", "progress"], 1, 0.8):
            raise InputError(f"{caller}: unknown key {name!r}. Did you mean {near[0]!r}?")
    if not all(map(_is_source, data if isinstance(data, list | tuple) else [data])):
        raise InputError(
            f"{caller}: the data must be a pandas DataFrame or the path of a file, not "
            f"{type(data).__name__}. Convert them, for example with pandas.DataFrame(...)."
        )
    entry = {
        name: _plain(value, name, f"the {name} data frame")
        for name, value in given.items()
        if value is not None
    }
    if rows and isinstance(data, pd.DataFrame):
        indexed = [name for name in _TABLE_KEYS if _has_numbers_as_ids(given.get(name))]
        entry[key] = frame_source(data, rows, entry, indexed)
    else:
        entry[key] = _plain(data, key, THE_FRAME)
    # The folder is not yet known, so `_check_folder` keeps the user's files apart from the outputs.
    config = {"results": os.devnull, "studies": {_NAME: entry}}
    try:
        return every_study(resolve_settings(config))[_NAME]
    except InputError as error:
        place = re.compile(rf"^config: studies\.{_NAME}(\.|: )")
        raise InputError(*(place.sub(f"{caller}: ", each) for each in error.problems)) from None


def _is_source(data: object) -> bool:
    if isinstance(data, Mapping):
        return "path" in data or "url" in data
    return isinstance(data, pd.DataFrame | str | os.PathLike)


def _plain(value: Any, key: str, name: str) -> Any:
    """Return what a config file would hold. A data frame stands for a file called `name`."""
    if isinstance(value, pd.DataFrame | pd.Series) and key in _TABLE_KEYS:
        return as_source(name, value if isinstance(value, pd.DataFrame) else value.to_frame())
    if isinstance(value, Mapping):
        return {_plain(k, key, name): _plain(each, key, name) for k, each in value.items()}
    if isinstance(value, np.generic):
        value = value.item()
        return int(value) if isinstance(value, float) and value.is_integer() else value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | bytes | pd.DataFrame) or not isinstance(value, Collection):
        return value
    if isinstance(value, np.ndarray) and not value.ndim:
        return _plain(value[()], key, name)
    entries = sorted(value, key=str) if isinstance(value, set | frozenset) else value
    return [_plain(each, key, f"{name} {at}") for at, each in enumerate(entries, start=1)]


def _has_numbers_as_ids(table: object) -> bool:
    return isinstance(table, pd.DataFrame | pd.Series) and (
        table.index.name is not None and table.index.dtype.kind in "iu"
    )


def _make(study: AnyStudy, results: Folder, cores: int | None, shows_bar: bool) -> Path:
    """Bring the study's folder up to date, and return it."""
    if cores is not None and (not isinstance(cores, int | np.integer) or cores < 1):
        raise InputError(f"cores: {cores!r} is not valid. Give a whole number of at least 1.")
    if results is None:
        # An earlier call's results stay as they are, and the same call finds its own again.
        folder = _until_exit() / digest([as_record(study), file_checksums(study)]) / _NAME
    else:
        folder = Path(results).expanduser().resolve()
    study = replace(study, name=folder.name)
    every = (
        rating_jobs.jobs_of(study, folder)
        if isinstance(study, Study)
        else label_jobs.jobs_of(study, folder)
    )
    jobs = needed_for(targets(study), every)
    _check_folder(study, folder, jobs)
    try:
        with _ONE_AT_A_TIME, FileLock(folder / RECORDS / "fit.lock", timeout=0):
            _run_due(Progress(study, folder, Claim()), jobs, int(cores or _all_cores()), shows_bar)
    except Timeout:
        raise InputError(
            f"results: another process is fitting in {folder}. Wait for it, or name another folder."
        ) from None
    except InputError as error:
        if re.search(r"data frame.*\brows? \d", str(error)):
            error.add_note("The rows of a data frame count from 1: row 1 is frame.iloc[0].")
        raise
    return folder


@cache
def _until_exit() -> Path:
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder()).resolve()


def _all_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _check_folder(study: AnyStudy, folder: Path, jobs: list[Job]) -> None:
    """Refuse a folder in which a job would replace a file that mtirt did not make."""
    names = {"logs", PROVENANCE, *(name.split("/")[0] for job in jobs for name in job.outputs)}
    ours = [folder / name for name in sorted(names)]
    for file in file_checksums(study):
        if not isinstance(file, Frame) and any(map(Path(file).resolve().is_relative_to, ours)):
            raise InputError(
                f"results: {file} is among the outputs in {folder}, where it could be overwritten. "
                "Move or copy it elsewhere, or name another folder."
            )
    is_study = folder.is_dir() and ((folder / RECORDS).is_dir() or read_provenance(folder))
    if not is_study and (taken := [path for path in ours if os.path.lexists(path)]):
        raise InputError(
            f"results: {folder} holds {taken[0].name}, which mtirt did not make and would write "
            f"over. Name a new folder, such as {folder / _NAME}."
        )
    try:
        (folder / RECORDS).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"results: {folder} cannot be made a folder ({error.strerror}). Name another."
        ) from None


def _run_due(state: Progress, jobs: list[Job], cores: int, shows_bar: bool) -> None:
    for job in jobs:
        state.ask(job)
    state.set_out()
    due, succeeded = list(state.due(jobs)), False
    layout = "{n}/{total} steps |{bar:20}| {elapsed} {desc}{postfix}"
    bar = tqdm(total=len(due), bar_format=layout, disable=not (shows_bar and due))
    shown = _OnBar(bar)
    try:
        for job in due:
            bar.set_postfix_str("", refresh=False)
            bar.set_description_str(" ".join([job.stage, *job.wildcards.values()]))
            with _as_in_a_new_process():
                run(job, _threads(job, cores), shown)
            bar.update()
        bar.set_postfix_str("", refresh=False)
        bar.set_description_str("Done")
        succeeded = True
    finally:
        bar.close()
        state.end(succeeded)
        for text in state.warnings():
            print(f"Warning: {text}", file=sys.stderr)


def _threads(job: Job, cores: int) -> int:
    if job.rule not in resources.WHOLE_FITS or not job.study:
        return 1
    model = job.wildcards.get("model") or job.wildcards.get("label_model")
    facts = resources.job_facts(job.study, job.folder, model)
    return min(cores, resources.useful_threads(facts, job.study.sampler.chains))


@contextmanager
def _as_in_a_new_process() -> Iterator[None]:
    """The caller's choices about warnings must not stop a job, nor CmdStan's variables stay."""
    variables = dict(os.environ)
    try:
        with warnings.catch_warnings(action="default"), np.errstate(all="warn", under="ignore"):
            for kind in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
                warnings.simplefilter("ignore", kind)
            yield
    finally:
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables)


class _OnBar(logging.Handler):
    """Show news beside the bar, and warnings above it. An error is raised, and so shows itself."""

    def __init__(self, bar: tqdm) -> None:
        super().__init__()
        self._bar = bar

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            tqdm.write(f"Warning: {record.getMessage()}", file=sys.stderr)
        elif record.levelno < logging.WARNING:
            self._bar.set_postfix_str(textwrap.shorten(record.getMessage(), 70))
