"""Turn a config into checked settings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtirt.errors import InputError
from mtirt.models import DEFAULT_MODELS
from mtirt.settings.as_typed import as_typed
from mtirt.settings.config_files import read_config
from mtirt.settings.consistency import consistency_problems
from mtirt.settings.fitting import PRIOR_PRESETS, Sampler
from mtirt.settings.label_study import resolve_label_study
from mtirt.settings.repeated_keys import repeated_key_problems
from mtirt.settings.schema import label_study_names, load_schema, schema_problems
from mtirt.settings.simulations import Calibration, Planner
from mtirt.settings.sources import find_files, resolve_sources
from mtirt.settings.study import (
    DEFAULT_PRIORS,
    DEFAULT_RESULTS,
    RatingsFile,
    Settings,
    Simulation,
    Study,
)
from mtirt.settings.tasks import main_tasks, named_stimuli

Designs = Mapping[str, Sequence[str]]


def load_settings(
    files: Sequence[Path], designs: Designs, label_designs: Collection[str] = ()
) -> Settings:
    """Read config files, of which a later one overrides an earlier one, and check them."""
    return resolve_settings(read_config(files), designs, files, label_designs)


def resolve_settings(
    config: Mapping[str, Any],
    designs: Designs,
    files: Sequence[Path] = (),
    label_designs: Collection[str] = (),
) -> Settings:
    """Raise one InputError with every problem, or return the settings.

    `designs` gives the main tasks of each design that can be simulated. `files` are the files
    that the config was read from. `label_designs` names the designs of label studies.
    """
    config = as_typed(config, files)
    if config.get("separate_chains") in ("true", "false"):  # as Snakemake's --config gives them
        config = {**config, "separate_chains": config["separate_chains"] == "true"}
    schema = load_schema(designs, label_designs)
    about_labels = label_study_names(config, schema)
    problems = [
        *(problem for file in files for problem in repeated_key_problems(file)),
        *schema_problems(config, schema),
        *consistency_problems(config, about_labels),
    ]
    if problems:
        origin = ", ".join(map(str, files)) or "config"
        raise InputError(*(f"{origin}: {problem}" for problem in dict.fromkeys(problems)))
    studies, label_studies = {}, {}
    for name, study in config["studies"].items():
        sampler = Sampler(**{**config.get("sampler", {}), **study.get("sampler", {})})
        if name in about_labels:
            label_studies[name] = resolve_label_study(name, study, sampler)
        else:
            studies[name] = _study(name, study, sampler, designs)
    return Settings(
        results=Path(config.get("results", DEFAULT_RESULTS)).expanduser(),
        studies=studies,
        planner=Planner(**config.get("planner", {})),
        calibration=Calibration(**config.get("calibration", {})),
        label_studies=label_studies,
        separate_chains=config.get("separate_chains", "auto"),
    )


def _study(name: str, study: dict[str, Any], sampler: Sampler, designs: Designs) -> Study:
    source: Simulation | RatingsFile
    stimuli = named_stimuli(study)
    if "simulate" in study:
        source = Simulation(**study["simulate"])
        main = list(designs[source.design])
        if source.design == "paper":  # faces, beside questionnaires
            stimuli = main
    else:
        source = _ratings_file(study)
        main = main_tasks(study)
    priors = study.get("priors", DEFAULT_PRIORS)
    scales = {key: float(value) for key, value in study.get("prior_scales", {}).items()}
    return Study(
        name=name,
        source=source,
        main_tasks=main,
        models=list(study.get("models", DEFAULT_MODELS)),
        priors=priors,
        prior_scales=asdict(PRIOR_PRESETS[priors](**scales)),
        style_weights=study.get("style_weights", "centred"),
        remove_shift=study.get("remove_shift", "auto"),
        sampler=sampler,
        correct_with=study.get("correct_with", "auto"),
        reference_group=str(study["reference_group"]) if "reference_group" in study else None,
        folds=study.get("folds"),
        stimuli=stimuli,
        criterion=find_files(study["criterion"])[0] if "criterion" in study else None,
    )


def _ratings_file(study: dict[str, Any]) -> RatingsFile:
    sources = resolve_sources(study)
    tasks = [
        _task(str(name), task, study.get("missing", [])) for name, task in study["tasks"].items()
    ]
    exclude = {kind: sorted(map(str, ids)) for kind, ids in study.get("exclude", {}).items()}
    first = sources[0]
    path = Path(first.files[0] if first.files else first.download_name)
    return RatingsFile(path, first.columns, tasks, sources, dict(sorted(exclude.items())))


def _task(name: str, task: dict[str, Any], missing: list[Any]) -> dict[str, Any]:
    # Lists whose order means nothing are sorted, so that reordering them reruns nothing.
    low, high = task.get("scale") or (1, len(task["categories"]))
    return {
        "name": name,
        "low": low,
        "high": high,
        "reversed": sorted(map(str, task.get("reversed", []))),
        "missing": sorted(map(str, [*missing, *task.get("missing", [])])),
        "categories": list(map(str, task.get("categories", []))),
        "bins": task.get("bins"),
        "items": list(map(str, task.get("items", []))),
        "column": str(task["column"]) if "column" in task else None,
        "recoded": task.get("recoded", False),
        "subscales": {
            str(subscale): sorted(map(str, items))
            for subscale, items in task.get("subscales", {}).items()
        },
    }
