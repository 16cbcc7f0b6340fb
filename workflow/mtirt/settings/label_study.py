"""The settings of one label study, with every default filled in."""

from dataclasses import asdict, dataclass, field
from typing import Any

from mtirt.labels.models import DAWID_SKENE, LABEL_MODELS
from mtirt.settings.fitting import LabelPriors, Sampler
from mtirt.settings.label_source import LabelsFile
from mtirt.settings.sources import READING_KEYS, find_files

BASELINE = DAWID_SKENE  # fitted in every study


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

    @property
    def has_gold(self) -> bool:
        return self.gold is not None or isinstance(self.source, LabelSimulation)


def resolve_label_study(name: str, study: dict[str, Any], sampler: Sampler) -> LabelStudy:
    """Fill in the defaults of settings that have passed their checks."""
    listed = {BASELINE, *study.get("models", LABEL_MODELS)}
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
        known=_one_file(study.get("known")),
        predictors=_one_file(predictors["file"]),
        predictor_columns=list(map(str, predictors.get("columns", []))),
        **{key: value for key, value in (study | labels).items() if key in READING_KEYS},
    )


def _one_file(path: str | None) -> str | None:
    return None if path is None else find_files(path)[0]
