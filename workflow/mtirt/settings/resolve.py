"""Turn a config into checked settings."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtirt.errors import InputError
from mtirt.models import DEFAULT_MODELS
from mtirt.settings.consistency import consistency_problems
from mtirt.settings.fitting import PRIOR_PRESETS, Sampler
from mtirt.settings.repeated_keys import repeated_key_problems
from mtirt.settings.schema import schema_problems
from mtirt.settings.study import (
    DEFAULT_PRIORS,
    DEFAULT_RESULTS,
    RatingsFile,
    Settings,
    Simulation,
    Study,
)

Designs = Mapping[str, Sequence[str]]


def resolve_settings(
    config: Mapping[str, Any], designs: Designs, files: Sequence[Path] = ()
) -> Settings:
    """Raise one InputError with every problem, or return the settings.

    `designs` gives the main tasks of each design that can be simulated. `files` are the files
    that the config was read from.
    """
    problems = [
        *(problem for file in files for problem in repeated_key_problems(file)),
        *schema_problems(config, designs),
        *consistency_problems(config),
    ]
    if problems:
        origin = ", ".join(map(str, files)) or "config"
        raise InputError(*(f"{origin}: {problem}" for problem in dict.fromkeys(problems)))
    studies = {
        name: _study(name, study, config.get("sampler", {}), designs)
        for name, study in config["studies"].items()
    }
    return Settings(Path(config.get("results", DEFAULT_RESULTS)).expanduser(), studies)


def _study(name: str, study: dict[str, Any], sampler: dict[str, Any], designs: Designs) -> Study:
    source: Simulation | RatingsFile
    if "simulate" in study:
        source = Simulation(**study["simulate"])
        main_tasks = list(designs[source.design])
    else:
        source = _ratings_file(study)
        marked = [task for task, entry in study["tasks"].items() if entry.get("main")]
        main_tasks = [str(task) for task in marked or study["tasks"]]
    priors = study.get("priors", DEFAULT_PRIORS)
    scales = {key: float(value) for key, value in study.get("prior_scales", {}).items()}
    return Study(
        name=name,
        source=source,
        main_tasks=main_tasks,
        models=list(study.get("models", DEFAULT_MODELS)),
        priors=priors,
        prior_scales=asdict(PRIOR_PRESETS[priors](**scales)),
        style_weights=study.get("style_weights", "centred"),
        remove_shift=study.get("remove_shift", "auto"),
        sampler=Sampler(**{**sampler, **study.get("sampler", {})}),
    )


def _ratings_file(study: dict[str, Any]) -> RatingsFile:
    # Lists whose order means nothing are sorted, so that reordering them reruns nothing.
    tasks = [
        {
            "name": str(name),
            "low": task["scale"][0],
            "high": task["scale"][1],
            "reversed": sorted(map(str, task.get("reversed", []))),
            "missing": sorted(map(str, [*study.get("missing", []), *task.get("missing", [])])),
        }
        for name, task in study["tasks"].items()
    ]
    columns = {role: str(header) for role, header in sorted(study.get("columns", {}).items())}
    return RatingsFile(Path(study["ratings"]).expanduser(), columns, tasks)
