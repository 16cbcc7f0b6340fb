"""Checks that compare one setting with another, which a schema cannot word well.

They run beside the schema's, so that the user sees every problem at once. A value of the wrong
type is therefore passed over here: the schema reports it.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from mtirt.settings.fitting import PRIOR_PRESETS
from mtirt.settings.study import DEFAULT_PRIORS, DEFAULT_RESULTS
from mtirt.spelling import suggest

MAX_CATEGORIES = 21
_FILE_KEYS = ("columns", "missing", "tasks")


def consistency_problems(config: Mapping[str, Any]) -> Iterator[str]:
    results = Path(_typed(config, "results", str) or DEFAULT_RESULTS).expanduser()
    folders: dict[str, object] = {}
    for name, study in _typed(config, "studies", dict).items():
        twin = folders.setdefault(str(name).casefold(), name)
        if twin != name:
            yield f"studies: {twin!r} and {name!r} share a folder on some systems. Rename one."
        if isinstance(study, dict):
            for problem in (
                *_source(study),
                *_ratings_file(study, results, str(name)),
                *_tasks(study),
                *_prior_scales(study),
            ):
                yield f"studies.{name}{problem}"


def _typed(section: Any, key: str, kind: type) -> Any:
    """Return the value if it has this type, and the type's empty value otherwise."""
    value = section.get(key) if isinstance(section, Mapping) else None
    return value if isinstance(value, kind) else kind()


def _source(study: dict[str, Any]) -> Iterator[str]:
    if ("simulate" in study) == ("ratings" in study):
        yield ": give either `ratings` (your file) or `simulate`, and not both."
    elif "simulate" in study:
        for key in _FILE_KEYS:
            if key in study:
                yield f".{key}: describes a `ratings` file, but this study is simulated. Remove it."
    elif "tasks" not in study:
        yield ": add `tasks` with the scale of each, such as tasks: {valence: {scale: [1, 9]}}."


def _ratings_file(study: dict[str, Any], results: Path, name: str) -> Iterator[str]:
    if not (typed := _typed(study, "ratings", str)):
        return
    path = Path(typed).expanduser()
    if path.resolve().is_relative_to((results / name).resolve()):
        yield (
            f".ratings: {typed} is in the study's output folder, where it could be overwritten. "
            "Move it, or change `results`."
        )
    elif not path.is_file():
        yield f".ratings: there is no file {typed}. Relative paths start at {Path.cwd()}."


def _tasks(study: dict[str, Any]) -> Iterator[str]:
    for name, task in _typed(study, "tasks", dict).items():
        scale = _typed(task, "scale", list)
        if [type(end) for end in scale] != [int, int]:
            continue
        low, high = scale
        if not 2 <= high - low + 1 <= MAX_CATEGORIES:
            yield (
                f".tasks.{name}.scale: {scale} must run from the lowest answer up to the highest, "
                f"over 2 to {MAX_CATEGORIES} categories."
            )
        for code in _typed(study, "missing", list):
            with suppress(TypeError, ValueError):
                if float(code).is_integer() and low <= float(code) <= high:
                    yield (
                        f".missing: {code!r} is an answer on the scale of task {name!r}. Move the "
                        "code to `missing` under each task in which it means no answer."
                    )


def _prior_scales(study: dict[str, Any]) -> Iterator[str]:
    preset = str(study.get("priors", DEFAULT_PRIORS))
    if preset in PRIOR_PRESETS:
        known = [field.name for field in fields(PRIOR_PRESETS[preset])]
        for key in _typed(study, "prior_scales", dict):
            if key not in known:
                yield f".prior_scales: the {preset} priors have no {key!r}. {suggest(key, known)}"
