# What each rule passes to its library function; scripts/call_library.py makes the call.
#
# A job reruns when its `params` change, so each gets only the settings that it uses, as plain data.
# They come from functions because Snakemake would expand braces in a literal's text.

import hashlib
from dataclasses import asdict
from functools import cache

from mtirt.fingerprint import code_fingerprint
from mtirt.locations import STAN


def library(function, *folders):
    """Name a function, with a digest of its code so that a change to the code reruns the job."""
    code = cache(lambda: code_fingerprint(function.rpartition(".")[0], *folders))
    return lambda wildcards: {"function": function, "code": code()}


def each_model(**files):
    """Give the function, for each argument, a dictionary from the study's models to this file."""

    def inputs(wildcards):
        return {
            f"{argument}.{model}": SETTINGS.results / wildcards.study / model / file
            for argument, file in files.items()
            for model in STUDIES[wildcards.study].models
        }

    return inputs


def ratings_file(wildcards):
    return STUDIES[wildcards.study].source.path


def ratings_checksum(wildcards):
    """Snakemake would miss a replacement that keeps an older date, as from unzip or rsync."""
    with ratings_file(wildcards).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def true_persons_file(wildcards):
    if isinstance(STUDIES[wildcards.study].source, Simulation):
        return {"true_persons": SETTINGS.results / wildcards.study / "data/true_persons.csv"}
    return {}


def chains(wildcards):
    return STUDIES[wildcards.study].sampler.chains


def simulate_settings(wildcards):
    return asdict(STUDIES[wildcards.study].source)


def ingest_settings(wildcards):
    source = STUDIES[wildcards.study].source
    return {"columns": source.columns, "tasks": source.tasks}


def fit_settings(wildcards):
    study = STUDIES[wildcards.study]
    return {
        "model": wildcards.model,
        "priors": study.priors,
        "prior_scales": study.prior_scales,
        "style_weights": study.style_weights,
        "sampler": asdict(study.sampler),
        "label": f"{study.name}/{wildcards.model}",
    }


def predict_settings(wildcards):
    study = STUDIES[wildcards.study]
    return {"remove_shift": study.remove_shift, "seed": study.sampler.seed}


def summarise_settings(wildcards):
    return {"remove_shift": STUDIES[wildcards.study].remove_shift}


def measure_settings(wildcards):
    return {"model": wildcards.model, "main_tasks": STUDIES[wildcards.study].main_tasks}


def style_settings(wildcards):
    study = STUDIES[wildcards.study]
    no_truth = {} if true_persons_file(wildcards) else {"true_persons": None}
    return {"priors": study.priors, **no_truth}


def model_order(wildcards):
    """Snakemake compares inputs as a set, so it would miss a new order of rows."""
    return STUDIES[wildcards.study].models
