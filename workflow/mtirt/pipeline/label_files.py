"""The files that a label study builds, and those that its jobs gather.

Whether a two-class model is fitted is known only once the labels are read. So some functions take
`models`, those of the study that turned out to apply.
"""

import json
from collections.abc import Collection
from pathlib import Path

from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE, applicable_models
from mtirt.labels.settings import LabelStudy
from mtirt.pipeline.common_files import REPORT, SUMMARY, figures, for_report, in_folders
from mtirt.pipeline.studies import has_own_data

APPLICABLE_MODELS = "data/applicable_models.json"
TWO_CLASS_MODELS = [name for name, model in LABEL_MODELS.items() if not model.applies_to(3)]
FIGURES = ("confusion", "difficulty", "votes", "model_comparison")
_OF_EACH_MODEL = (
    "posterior.nc",
    "diagnostics.json",
    "items.csv",
    "annotators.csv",
    "confusion.csv",
    "prevalence.csv",
    "coefficients.csv",
)
_OF_EVERY_STUDY = (
    "comparison.csv",
    "items.csv",
    "annotators.csv",
    "needs_label.csv",
    "recommendation.json",
    "recommendation.md",
    *in_folders([MAJORITY_VOTE], ["items.csv", "annotators.csv"]),
    *figures(*FIGURES).values(),
    REPORT,
    SUMMARY,
)
_WITH_GOLD = (
    "data/gold.csv",
    "gold_scores.csv",
    "gold_calibration.csv",
    *figures("calibration").values(),
)


def depends_on_classes(study: LabelStudy) -> bool:
    return any(model in TWO_CLASS_MODELS for model in study.models)


def models_that_apply(study: LabelStudy, record: Path) -> list[str]:
    """`record` is the study's APPLICABLE_MODELS."""
    applicable = json.loads(record.read_text(encoding="utf-8"))
    return [model for model in study.models if model in applicable]


def targets(study: LabelStudy) -> list[str]:
    """List the files that a plain run builds, whatever the classes."""
    models = [model for model in study.models if model not in TWO_CLASS_MODELS]
    gold = _WITH_GOLD if study.has_gold else ()
    return [*_OF_EVERY_STUDY, *in_folders(models, _OF_EACH_MODEL), *gold]


def two_class_targets(models: Collection[str]) -> list[str]:
    return in_folders([model for model in models if model in TWO_CLASS_MODELS], _OF_EACH_MODEL)


def label_leftovers(study: LabelStudy, folder: Path) -> list[Path]:
    """List what an earlier config built, and no plain run updates."""
    codebook = folder / "data/label_codebook.json"
    current = applicable_models(study.models, codebook) if codebook.exists() else study.models
    names = [model for model in LABEL_MODELS if model not in (*current, *study.crashed)]
    names += [] if study.has_gold else _WITH_GOLD
    return [folder / name for name in names if (folder / name).exists()]


def report_inputs(study: LabelStudy, models: Collection[str]) -> dict[str, str]:
    data = ["data/labels.csv", "data/label_codebook.json"]
    if has_own_data(study):
        data.append("data/checks.txt")
    checks = in_folders(models, ["vote_check.csv"])
    return for_report([*targets(study), *two_class_targets(models), *data, *checks])


def before_fit(model: str) -> list[str]:
    return ["stan/labels.json", *([f"data/.{model}_applies"] if model in TWO_CLASS_MODELS else [])]
