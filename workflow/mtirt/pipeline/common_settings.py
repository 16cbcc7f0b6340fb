"""The settings that both kinds of study pass to their jobs.

A job runs again when its settings change, so each gets only those that it uses, as plain data.
Even their order counts.
"""

from dataclasses import asdict
from typing import Any

from mtirt.io.records import digest
from mtirt.pipeline.studies import AnyStudy, as_record
from mtirt.ratings.settings import Study


class Unshown(dict[str, Any]):
    """Settings that print as their digest.

    Snakemake prints a job's params in its own report, which is sent on. Settings hold the user's
    paths, ids, and the password or token of a download.
    """

    def __repr__(self) -> str:
        return f"(digest {digest(self)})"


def source(study: AnyStudy) -> dict[str, Any]:
    return asdict(study.source)


def seed(study: AnyStudy) -> dict[str, Any]:
    return {"seed": study.sampler.seed}


def sampling(study: AnyStudy) -> dict[str, Any]:
    """Return what decides a fit, apart from the data and the model."""
    if not isinstance(study, Study):
        return {"prior_scales": study.prior_scales, "sampler": asdict(study.sampler)}
    return {
        "priors": study.priors,
        "prior_scales": study.prior_scales,
        "style_weights": study.style_weights,
        "sampler": asdict(study.sampler),
    }


def fit(study: AnyStudy, model: str) -> dict[str, Any]:
    return {"model": model, **sampling(study), "label": f"{study.name}/{model}"}


def report(study: AnyStudy) -> dict[str, Any]:
    """The report states every setting, so any change writes it again."""
    return {"study": as_record(study)}
