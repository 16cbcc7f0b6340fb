"""Which annotator models suit a study's classes. That is known only once its labels are read."""

import json
from collections.abc import Iterable
from pathlib import Path

from mtirt.errors import InputError
from mtirt.job_log import progress
from mtirt.labels.models import LABEL_MODELS


def applicable_models(models: Iterable[str], codebook: Path) -> list[str]:
    n_classes = _count_classes(codebook)
    return [model for model in models if LABEL_MODELS[model].applies_to(n_classes)]


def why_left_out(model: str, n_classes: int) -> str:
    return f"{model} is left out: it needs two classes, and the labels have {n_classes}."


def write_applicable(codebook: Path, output: Path, label: str) -> None:
    """List every model that applies, so that a study's choice among them reruns nothing here."""
    models = applicable_models(LABEL_MODELS, codebook)
    for model in LABEL_MODELS:
        if model not in models:
            progress.info("%s: %s", label, why_left_out(model, _count_classes(codebook)))
    output.write_text(json.dumps(models) + "\n", encoding="utf-8")


def require_applicable(codebook: Path, passed: Path, model: str, label: str) -> None:
    if not applicable_models([model], codebook):
        raise InputError(
            f"{label}: {why_left_out(model, _count_classes(codebook))} It has no files; ask for "
            "those of another model, such as additive."
        )
    passed.touch()


def _count_classes(codebook: Path) -> int:
    return len(json.loads(codebook.read_text(encoding="utf-8"))["classes"])
