"""The settings that a label study passes to its jobs. See common_settings for the principle."""

from typing import Any

from mtirt.labels.settings import LabelsFile, LabelStudy


def ingest_gold(study: LabelStudy) -> dict[str, Any]:
    assert isinstance(study.source, LabelsFile)
    return {"file": study.gold, "columns": study.source.columns}


def find_models(study: LabelStudy) -> dict[str, Any]:
    return {"label": study.name}


def check_classes(study: LabelStudy, model: str) -> dict[str, Any]:
    return {"label": study.name, "model": model}


def decide(study: LabelStudy) -> dict[str, Any]:
    return {"label": study.name}
