"""Turn a config into the checked settings of its studies, of either kind.

The checks here run beside the schema's, so that the user sees every problem at once. A value of
the wrong type is therefore passed over here: the schema reports it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import yaml

from mtirt.config.files import as_typed, read_config, repeated_key_problems
from mtirt.config.schema import SCHEMA, Validator, schema_problems, typed
from mtirt.config.settings import DEFAULT_RESULTS, Calibration, Planner, Sampler
from mtirt.config.sources import (
    READING_KEYS,
    find_files,
    resolve_sources,
    single_file_problems,
    source_problems,
)
from mtirt.core.errors import InputError
from mtirt.core.text import suggest
from mtirt.labels.data.designs import LABEL_DESIGNS
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE
from mtirt.labels.settings import LabelStudy, label_problems, resolve_label_study
from mtirt.ratings.data.designs import DESIGNS
from mtirt.ratings.model import DEFAULT_MODELS, MODELS
from mtirt.ratings.settings import (
    DEFAULT_PRIORS,
    PRIOR_PRESETS,
    RatingsFile,
    Simulation,
    Study,
    main_tasks,
    named_stimuli,
    task_problems,
)

_FILE_KEYS = (
    *("columns", "missing", "tasks", "group", "reference_group", "exclude", "stimuli", "criterion"),
    "covariates",
    *READING_KEYS,
)


@dataclass(frozen=True)
class Settings:
    results: Path
    studies: dict[str, Study]  # the rating studies
    planner: Planner = field(default_factory=Planner)
    calibration: Calibration = field(default_factory=Calibration)
    label_studies: dict[str, LabelStudy] = field(default_factory=dict)
    separate_chains: Literal["auto"] | bool = "auto"


def load_settings(files: Sequence[Path]) -> Settings:
    """Read config files, of which a later one overrides an earlier one, and check them."""
    return resolve_settings(read_config(files), files)


def resolve_settings(config: Mapping[str, Any], files: Sequence[Path] = ()) -> Settings:
    """Raise one InputError with every problem, or return the settings. `files` gave the config."""
    config = as_typed(config, files)
    if config.get("separate_chains") in ("true", "false"):  # as Snakemake's --config gives them
        config = {**config, "separate_chains": config["separate_chains"] == "true"}
    schema = load_schema()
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
            studies[name] = _study(name, study, sampler)
    return Settings(
        results=Path(config.get("results", DEFAULT_RESULTS)).expanduser(),
        studies=studies,
        planner=Planner(**config.get("planner", {})),
        calibration=Calibration(**config.get("calibration", {})),
        label_studies=label_studies,
        separate_chains=config.get("separate_chains", "auto"),
    )


def _study(name: str, study: dict[str, Any], sampler: Sampler) -> Study:
    source: Simulation | RatingsFile
    stimuli = named_stimuli(study)
    if "simulate" in study:
        source = Simulation(**study["simulate"])
        main = DESIGNS[source.design].main_tasks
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
    named = study.get("covariates", {})
    kinds = named if isinstance(named, dict) else dict.fromkeys(named, "auto")
    covariates = {str(name): kind for name, kind in kinds.items()}
    missing = sorted(map(str, study.get("missing", [])))
    return RatingsFile(sources, tasks, dict(sorted(exclude.items())), covariates, missing)


def _task(name: str, task: dict[str, Any], missing: list[Any]) -> dict[str, Any]:
    # Lists whose order means nothing are sorted, so that reordering them reruns nothing.
    low, high = task.get("scale") or task.get("range") or (1, len(task["categories"]))
    return {
        "name": name,
        "low": low,
        "high": high,
        "reversed": sorted(map(str, task.get("reversed", []))),
        "vignettes": sorted(map(str, task.get("vignettes", []))),
        "missing": sorted(map(str, [*missing, *task.get("missing", [])])),
        "categories": list(map(str, task.get("categories", []))),
        "bins": task.get("bins"),
        "slider": "range" in task,
        "family": task.get("family", ""),
        "items": list(map(str, task.get("items", []))),
        "column": str(task["column"]) if "column" in task else None,
        "recoded": task.get("recoded", False),
        "subscales": {
            str(subscale): sorted(map(str, items))
            for subscale, items in task.get("subscales", {}).items()
        },
    }


def consistency_problems(
    config: Mapping[str, Any], label_studies: Collection[object]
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
                *_covariates(study),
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
    elif MODELS[name].shift_alone and _keeps_shift(study):
        yield (
            f".correct_with: {name} would change nothing. Its only style is the shift, which is "
            "kept without reverse-worded items, or if `remove_shift` is false. List such items in "
            "their task's `reversed`, set `remove_shift: true`, or choose another model."
        )


def _keeps_shift(study: dict[str, Any]) -> bool:
    """As far as the config can tell. The data may show that it is kept in other cases too."""
    if isinstance(choice := study.get("remove_shift"), bool):
        return not choice
    tasks = typed(study, "tasks", dict).values()
    return bool(tasks) and not any(
        typed(task, key, list) for task in tasks for key in ("reversed", "vignettes")
    )


def _reference_group(study: dict[str, Any]) -> Iterator[str]:
    # A source may name the column too, so only the data can tell whether the group exists.
    if "reference_group" in study and "ratings" in study and "group" not in study:
        sources = typed(study, "ratings", list) or [study["ratings"]]
        if not any("group" in typed(each, "columns", dict) for each in (study, *sources)):
            yield ".reference_group: the study has no groups. Name their column in `group`."


def _covariates(study: dict[str, Any]) -> Iterator[str]:
    if study.get("covariates") and study.get("priors") == "paper":
        yield ".covariates: the paper priors have no place for them. Set `priors: pooled`."


def _prior_scales(study: dict[str, Any]) -> Iterator[str]:
    preset = str(study.get("priors", DEFAULT_PRIORS))
    if preset in PRIOR_PRESETS:
        known = [field.name for field in fields(PRIOR_PRESETS[preset])]
        for key in typed(study, "prior_scales", dict):
            if key not in known:
                yield f".prior_scales: the {preset} priors have no {key!r}. {suggest(key, known)}"


def load_schema() -> dict[str, Any]:
    schema = yaml.safe_load(SCHEMA.read_text(encoding="utf-8"))
    parts = schema["$defs"]
    parts["model"]["enum"] = list(MODELS)
    parts["label_model"]["enum"] = [MAJORITY_VOTE, *LABEL_MODELS]
    parts["design"]["enum"] = [*DESIGNS, *LABEL_DESIGNS]
    parts["label_design"]["enum"] = list(LABEL_DESIGNS)
    for name in ("study", "source", "columns", "simulate", "model"):
        ratings, labels = parts[name], parts[f"label_{name}"]
        ratings["other_kind"] = (_names(labels), "label studies")
        labels["other_kind"] = (_names(ratings), "rating studies")
    return schema


def label_study_names(config: Mapping[str, Any], schema: dict[str, Any]) -> list[Any]:
    """Return the studies that are about labels, whether or not their settings are valid."""
    about_labels = Validator({"$defs": schema["$defs"], "$ref": "#/$defs/about_labels"})
    studies = typed(config, "studies", dict)
    return [name for name, study in studies.items() if about_labels.is_valid(study)]


def _names(part: dict[str, Any]) -> list[str]:
    return list(part.get("enum") or part["properties"])
