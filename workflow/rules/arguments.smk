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


def downloads_folder(study):
    return SETTINGS.results / study / "downloads"


def trackable(files):
    """Snakemake reads braces and angle brackets as placeholders; the checksums cover such files."""
    return [file for file in files if not set(file) & set("{}<>")]


def checksum(files):
    """Snakemake would miss a replacement that keeps an older date, as from unzip or rsync."""
    digest = hashlib.sha256()
    for name in files:
        with open(name, "rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def ratings_files(wildcards):
    sources = STUDIES[wildcards.study].source.sources
    files = trackable(file for source in sources for file in source.files)
    folder = downloads_folder(wildcards.study)
    return files + [folder / source.download_name for source in sources if source.url]


def ratings_checksums(wildcards):
    sources = STUDIES[wildcards.study].source.sources
    return checksum(file for source in sources for file in source.files)


def every_local_core(wildcards):
    """A job that takes them all starts only after those of a higher priority have passed.

    Waiting for the other studies' data as ancient() inputs is no alternative: when such an input
    is out of date, Snakemake skips the jobs that follow it and reports success.
    """
    return 1 if workflow.non_local_exec else 1024  # Snakemake lowers this to --cores


def reference_group_settings(wildcards):
    return {"reference_group": STUDIES[wildcards.study].reference_group, "study": wildcards.study}


def download_settings(wildcards):
    sources = STUDIES[wildcards.study].source.sources
    source = next(each for each in sources if each.url and each.download_name == wildcards.file)
    return {"url": source.url, "sha256": source.sha256}


def true_persons_file(wildcards):
    if isinstance(STUDIES[wildcards.study].source, Simulation):
        return {"true_persons": SETTINGS.results / wildcards.study / "data/true_persons.csv"}
    return {}


def simulate_settings(wildcards):
    return asdict(STUDIES[wildcards.study].source)


def ingest_settings(wildcards):
    ratings = STUDIES[wildcards.study].source
    return {
        "sources": [asdict(source) for source in ratings.sources],
        "tasks": ratings.tasks,
        "excluded": ratings.exclude,
        "downloads": str(downloads_folder(wildcards.study)),
    }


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
