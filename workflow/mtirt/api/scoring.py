"""Score new persons from a stored study."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from mtirt.config.sources import READING_KEYS, Frame, Source, find_files
from mtirt.core.errors import InputError
from mtirt.io.formats.frames import Data, frame_source
from mtirt.pipeline.files import Files
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.ingest import read_new_persons
from mtirt.ratings.settings import RatingsFile
from mtirt.ratings.study import score_new_persons


@dataclass(frozen=True, eq=False)
class NewScores:
    """What `StudyResults.score` returns. The columns mean what they do in the study's tables."""

    corrected: pd.DataFrame
    scale_scores: pd.DataFrame


def score(files: Files, config: dict[str, Any], data: Data | Sequence[Data]) -> NewScores:
    """`config` is the record of the study's settings."""
    study, advice = files.ratings(), files.recommendation()
    reading = read_new_persons(_reading(config["source"], study, data), study)
    for caution in reading.cautions:
        print(f"Warning: {caution}", file=sys.stderr)
    fit = files.fits([advice.model])[advice.model] if advice.model else None
    corrected = files.table("corrected.csv", ["corrected"])["corrected"].to_numpy()
    settings = config["remove_shift"], config["sampler"]["seed"]
    tables = score_new_persons(study, advice, fit, corrected, reading.dataset, *settings)
    method = files.diagnostics(advice.examined).get("method")
    return NewScores(*(table.assign(method=method) if method else table for table in tables))


def _reading(stored: dict[str, Any], study: Dataset, data: Data | Sequence[Data]) -> RatingsFile:
    """A file is read like the source that it is named after, or else the one in the same place.

    Its place does not give it that source's tasks, since a shell's glob may turn the order.
    """
    own = [Source(**each) for each in stored.get("sources", [{"files": []}])]
    tasks = stored.get("tasks") or [
        {key: asdict(task)[key] for key in ("name", "low", "high")} for task in study.tasks
    ]
    given = list(data) if isinstance(data, list | tuple) else [data]
    sources = []
    for place, each in enumerate(given):
        stem = Path(each).stem.casefold() if isinstance(each, str | os.PathLike) else ""
        named = [s for s in own if any(Path(f).stem.casefold() in stem for f in s.files)]
        like = named[0] if len(named) == 1 else own[place if len(own) == len(given) else 0]
        entry, names = {"columns": like.columns}, list[str]()
        if isinstance(each, pd.DataFrame):
            is_wide = all(task.get("items") for task in tasks)
            names.append(frame_source(each, "person" if is_wide else None, entry))
        elif not isinstance(each, str | os.PathLike):
            raise InputError(
                "score: the data must be a pandas DataFrame or the path of a file, not "
                f"{type(each).__name__}."
            )
        elif not (names := find_files(os.fspath(each))):
            raise InputError(f"{each}: there is no such file. Check its path.")
        source = Source(names, entry["columns"], like.tasks if 1 in (len(own), len(named)) else [])
        if not isinstance(names[0], Frame):
            suffixes = {Path(name).suffix.lower() for name in (*names, *like.files)}
            # A separator or a sheet holds for one kind of file.
            keys = READING_KEYS if len(suffixes) == 1 else ["person_from"]
            source = replace(source, **{key: getattr(like, key) for key in keys})
        sources.append(source)
    return RatingsFile(sources, tasks, stored.get("exclude", {}), missing=stored.get("missing", []))
