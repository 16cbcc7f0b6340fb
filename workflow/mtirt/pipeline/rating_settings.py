"""The settings that a rating study passes to its jobs. See common_settings for the principle."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtirt.pipeline.common_settings import fit, sampling, seed
from mtirt.pipeline.rating_files import fold_count
from mtirt.pipeline.studies import is_simulated, rating_sources
from mtirt.pipeline.user_files import DOWNLOADS
from mtirt.ratings.settings import RatingsFile, Study


def download(study: Study, file: str) -> dict[str, Any]:
    source = next(each for each in rating_sources(study) if each.url and each.download_name == file)
    return {"url": source.url, "sha256": source.sha256}


def ingest(study: Study, folder: Path) -> dict[str, Any]:
    assert isinstance(study.source, RatingsFile)
    return {
        "sources": [asdict(source) for source in study.source.sources],
        "tasks": study.source.tasks,
        "excluded": study.source.exclude,
        "downloads": str(folder / DOWNLOADS),
    }


def check_reference_group(study: Study) -> dict[str, Any]:
    return {"reference_group": study.reference_group, "label": study.name}


def read_criterion(study: Study) -> dict[str, Any]:
    assert isinstance(study.source, RatingsFile)
    return {"file": study.criterion, "columns": study.source.columns}


def sample_chain(chain: str) -> dict[str, Any]:
    return {"chain": int(chain)}


def summarise(study: Study) -> dict[str, Any]:
    return {"remove_shift": study.remove_shift}


def predict(study: Study) -> dict[str, Any]:
    return summarise(study) | seed(study)


def measure(study: Study, model: str) -> dict[str, Any]:
    return {"model": model, "main_tasks": study.main_tasks}


def measure_style(study: Study) -> dict[str, Any]:
    return {"priors": study.priors, **({} if is_simulated(study) else {"true_persons": None})}


def model_order(study: Study) -> list[str]:
    """A job's inputs are compared as a set, which would miss a new order of rows."""
    return study.models


def decide(study: Study) -> dict[str, Any]:
    return dict(
        predict(study),
        correct_with=study.correct_with,
        stimuli=study.stimuli,
        priors=study.priors,
        prior_scales=study.prior_scales,
        style_weights=study.style_weights,
        label=study.name,
    )


def explain_decision(study: Study) -> dict[str, Any]:
    return {"priors": study.priors}


def contrast_groups(study: Study) -> dict[str, Any]:
    return predict(study) | {"reference_group": study.reference_group}


def headlines(study: Study) -> dict[str, Any]:
    return {"remove_shift": study.remove_shift, "reference_group": study.reference_group}


def prior_refit(study: Study, change: str) -> dict[str, Any]:
    return {"change": change, **sampling(study), "label": study.name}


def assign_folds(study: Study) -> dict[str, Any]:
    return {"n_folds": fold_count(study), **seed(study)}


def fit_fold(study: Study, model: str, fold: str) -> dict[str, Any]:
    label = f"{study.name}/{model}, fold {fold}"
    return fit(study, model) | {"fold": int(fold), "label": label}


def summarise_folds(study: Study) -> dict[str, Any]:
    return {"models": study.models, "n_folds": fold_count(study)}
