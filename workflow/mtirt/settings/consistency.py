"""Checks that compare one setting with another, which a schema cannot word well.

They run beside the schema's, so that the user sees every problem at once. A value of the wrong
type is therefore passed over here: the schema reports it.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from mtirt.models import DEFAULT_MODELS, MODELS
from mtirt.settings.fitting import PRIOR_PRESETS
from mtirt.settings.label_consistency import label_problems
from mtirt.settings.schema import typed
from mtirt.settings.sources import READING_KEYS, single_file_problems, source_problems
from mtirt.settings.study import DEFAULT_PRIORS, DEFAULT_RESULTS
from mtirt.settings.tasks import MAX_CATEGORIES, task_problems
from mtirt.spelling import suggest

__all__ = ["MAX_CATEGORIES", "consistency_problems"]

_FILE_KEYS = (
    *("columns", "missing", "tasks", "group", "reference_group", "exclude", "stimuli", "criterion"),
    *READING_KEYS,
)


def consistency_problems(
    config: Mapping[str, Any], label_studies: Collection[object] = ()
) -> Iterator[str]:
    results = Path(typed(config, "results", str) or DEFAULT_RESULTS).expanduser()
    # The two optional targets have folders too.
    names = [*typed(config, "studies", dict), "calibration", "planner"]
    outputs = [results / str(name) for name in names]
    folders: dict[str, object] = {}
    for name, study in typed(config, "studies", dict).items():
        twin = folders.setdefault(str(name).casefold(), name)
        if twin != name:
            yield f"studies: {twin!r} and {name!r} share a folder on some systems. Rename one."
        if name in label_studies:
            for problem in label_problems(study, outputs):
                yield f"studies.{name}{problem}"
        elif isinstance(study, dict):
            for problem in (
                *_source(study),
                *source_problems(study, outputs),
                *single_file_problems("criterion", study.get("criterion"), outputs),
                *task_problems(study),
                *_prior_scales(study),
                *_correct_with(study),
                *_reference_group(study),
            ):
                yield f"studies.{name}{problem}"


def _source(study: dict[str, Any]) -> Iterator[str]:
    if "simulate" not in study and "ratings" not in study:
        yield ": give either `ratings` or `labels` (your file), or `simulate`."
    elif "simulate" in study and "ratings" in study:
        yield ": give either `ratings` (your file) or `simulate`, and not both."
    elif "simulate" in study:
        for key in _FILE_KEYS:
            if key in study:
                yield f".{key}: describes a `ratings` file, but this study is simulated. Remove it."
    elif "tasks" not in study:
        yield ": add `tasks` with the scale of each, such as tasks: {valence: {scale: [1, 9]}}."


def _correct_with(study: dict[str, Any]) -> Iterator[str]:
    name = study.get("correct_with", "auto")
    if not isinstance(name, str) or name in ("auto", "none"):
        return
    fitted = typed(study, "models", list) or DEFAULT_MODELS
    valid = ["auto", "none", *(m.name for m in MODELS.values() if m.has_style and m.name in fitted)]
    if name not in MODELS:
        yield f".correct_with: {name!r} is not valid. {suggest(name, valid)}"
    elif not MODELS[name].has_style:
        yield f".correct_with: {name} has no style to remove. Choose from {', '.join(valid)}."
    elif name not in fitted:
        yield f".correct_with: {name} is not fitted in this study. Add it to `models`."


def _reference_group(study: dict[str, Any]) -> Iterator[str]:
    # A source may name the column too, so only the data can tell whether the group exists.
    if "reference_group" in study and "ratings" in study and "group" not in study:
        sources = typed(study, "ratings", list) or [study["ratings"]]
        if not any("group" in typed(each, "columns", dict) for each in (study, *sources)):
            yield ".reference_group: the study has no groups. Name their column in `group`."


def _prior_scales(study: dict[str, Any]) -> Iterator[str]:
    preset = str(study.get("priors", DEFAULT_PRIORS))
    if preset in PRIOR_PRESETS:
        known = [field.name for field in fields(PRIOR_PRESETS[preset])]
        for key in typed(study, "prior_scales", dict):
            if key not in known:
                yield f".prior_scales: the {preset} priors have no {key!r}. {suggest(key, known)}"
