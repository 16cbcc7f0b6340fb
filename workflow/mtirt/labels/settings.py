"""The settings of a label study, with every default filled in, and their problems.

A value of the wrong type is passed over here: the schema reports it.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mtirt.config.schema import typed
from mtirt.config.settings import Sampler
from mtirt.config.sources import READING_KEYS, find_files, path_problems, single_file_problems
from mtirt.core.text import tidy
from mtirt.labels.model import DAWID_SKENE, LABEL_MODELS

BASELINE = DAWID_SKENE  # fitted in every study
_FOR_PREDICTORS = "flattening"  # no fast model uses them
_FILE_KEYS = (
    *("columns", "annotators", "items", "classes", "missing", "gold", "known", "predictors"),
    *("exclude", "encoding", "separator", "sheet", "header_row"),
)


@dataclass(frozen=True)
class LabelsFile:
    """Plain data, so that a rule can pass it to its job. Gold is not here: it informs no fit.

    `columns` maps item, annotator and label to headers. `annotators` or `items` holds names or
    patterns of the columns of a wide file. The options for reading apply to `files` alone.
    """

    files: list[str]
    columns: dict[str, str] = field(default_factory=dict)
    annotators: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    exclude: dict[str, list[str]] = field(default_factory=dict)
    known: str | None = None
    predictors: str | None = None
    predictor_columns: list[str] = field(default_factory=list)
    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None


@dataclass(frozen=True)
class LabelSimulation:
    design: str
    seed: int = 1


@dataclass(frozen=True)
class LabelStudy:
    name: str
    source: LabelSimulation | LabelsFile
    models: list[str]  # those to fit, in the order of LABEL_MODELS; majority vote needs no fit
    prior_scales: dict[str, float]
    sampler: Sampler
    gold: str | None = None  # the user's file; it is not in `source`, so that it refits nothing
    crashed: list[str] = field(default_factory=list)  # models that this run has given up


def resolve_label_study(name: str, study: dict[str, Any], sampler: Sampler) -> LabelStudy:
    """Fill in the defaults of settings that have passed their checks."""
    usual = [name for name, m in LABEL_MODELS.items() if not (sampler.is_fast and m.has_difficulty)]
    usual += [_FOR_PREDICTORS] * ("predictors" in study)
    listed = {BASELINE, *study.get("models", usual)}
    scales = {key: float(value) for key, value in study.get("prior_scales", {}).items()}
    return LabelStudy(
        name=name,
        source=LabelSimulation(**study["simulate"]) if "simulate" in study else _files(study),
        models=[model for model in LABEL_MODELS if model in listed],
        prior_scales=asdict(LabelPriors(**scales)),
        sampler=sampler,
        gold=_one_file(study.get("gold")),
    )


def long_form(study: dict[str, Any], key: str, path_key: str) -> dict[str, Any]:
    """Return a setting as a mapping, whether it is given as one or as a path alone."""
    entry = study.get(key)
    return entry if isinstance(entry, dict) else {path_key: entry}


def _files(study: dict[str, Any]) -> LabelsFile:
    labels = long_form(study, "labels", "path")
    predictors = long_form(study, "predictors", "file")
    columns = study.get("columns", {}) | labels.get("columns", {})
    return LabelsFile(
        files=find_files(labels["path"]),
        columns={role: str(header) for role, header in sorted(columns.items())},
        annotators=list(map(str, study.get("annotators", []))),
        items=list(map(str, study.get("items", []))),
        classes=list(map(str, study.get("classes", []))),
        missing=sorted(map(str, study.get("missing", []))),
        exclude={key: list(map(str, ids)) for key, ids in study.get("exclude", {}).items()},
        known=_one_file(study.get("known")),
        predictors=_one_file(predictors["file"]),
        predictor_columns=list(map(str, predictors.get("columns", []))),
        **{key: value for key, value in (study | labels).items() if key in READING_KEYS},
    )


def _one_file(path: str | None) -> str | None:
    return None if path is None else find_files(path)[0]


def label_problems(study: dict[str, Any], outputs: list[Path]) -> Iterator[str]:
    if ("simulate" in study) == ("labels" in study):
        yield ": give either `labels` (your file) or `simulate`, and not both."
    elif "simulate" in study:
        for key in _FILE_KEYS:
            if key in study:
                yield f".{key}: goes with a `labels` file, but this study is simulated. Remove it."
        return
    yield from _file_problems(study, outputs)
    yield from _classes(study)
    if "annotators" in study and "items" in study:
        yield (
            ": give `annotators` if a row is an item, or `items` if a row is an annotator, and "
            "not both."
        )


def _file_problems(study: dict[str, Any], outputs: list[Path]) -> Iterator[str]:
    labels = typed(long_form(study, "labels", "path"), "path", str)
    if labels and "\0" not in labels:
        yield from path_problems("labels", labels, outputs)
    predictors = long_form(study, "predictors", "file").get("file")
    yield from single_file_problems("gold", study.get("gold"), outputs)
    yield from single_file_problems("known", study.get("known"), outputs)
    yield from single_file_problems("predictors", predictors, outputs)


def _classes(study: dict[str, Any]) -> Iterator[str]:
    if not isinstance(classes := study.get("classes"), list):
        return
    if len(classes) < 2:
        yield ".classes: list at least two, or remove the key to take those in the data."
    names = {tidy(str(name)) for name in classes}
    for code in typed(study, "missing", list):
        if tidy(str(code)) in names:
            yield f".missing: {code!r} is one of the `classes` too. Remove it from one list."


@dataclass(frozen=True)
class LabelPriors:
    """Priors of the annotator models. Scales are half-normal, except where noted."""

    prevalence: float = 3.0  # Dirichlet count of each class
    correct: float = 4.8  # dawid_skene: Dirichlet count on the diagonal
    wrong: float = 3.2  # dawid_skene: the counts off the diagonal, in all
    accuracy: float = 0.8  # pooled models: centre of the typical annotator's accuracy
    typical: float = 1.0  # the SD of the typical annotator's log odds around that
    annotator: float = 1.0  # SDs between annotators
    discrimination: float = 0.5  # binary_irt: the SD of log discrimination
    difficulty: float = 1.0  # additive: the SD between items
    log_difficulty: float = 0.5  # the same for flattening and multiplicative
    coefficient: float = 1.0  # the SD itself of a standardised predictor's coefficient
    lead: float = 0.3  # pooled models: how far a typical right answer may miss a clear lead
