# Turn the functions of mtirt.plan into the inputs and params of jobs. scripts/call_library.py passes
# those on to the library.

import inspect

from mtirt.core import versions
from mtirt.pipeline import common_files
from mtirt.pipeline import common_settings
from mtirt.pipeline import label_files
from mtirt.pipeline import label_settings
from mtirt.pipeline import rating_files
from mtirt.pipeline import rating_settings
from mtirt.pipeline import simulations
from mtirt.pipeline import user_files


def library(function, *version):
    """Name a function, and the versions in mtirt.versions that its result depends on."""
    usual = [versions.OUTPUTS, *[versions.REPORTS] * (".report." in function)]
    return {"function": function, "version": list(version or usual)}


def study_of(wildcards):
    name = wildcards.get("study")
    return STUDIES[name] if name else LABEL_STUDIES[wildcards.label_study]


def folder_of(study):
    return SETTINGS.results / study.name


def fitted_models(study):
    """Return the listed models that suit the data; Snakemake may have to read the labels first."""
    if study.name in STUDIES or not label_files.depends_on_classes(study):
        return study.models
    record = checkpoints.find_label_models.get(label_study=study.name).output.output
    return label_files.models_that_apply(study, Path(record))


# What a function of mtirt.plan gets for a parameter of this name. Any other name is a wildcard's.
JOB_FACTS = {
    "settings": lambda wildcards: SETTINGS,
    "study": study_of,
    "folder": lambda wildcards: folder_of(study_of(wildcards)),
    "model": lambda wildcards: wildcards.get("model") or wildcards.get("label_model"),
    "models": lambda wildcards: fitted_models(study_of(wildcards)),
}


def planned(function):
    """Call a function of mtirt.plan for each job. Snakemake would expand braces in a literal."""
    names = inspect.signature(function).parameters

    def fact(name, wildcards):
        return JOB_FACTS[name](wildcards) if name in JOB_FACTS else wildcards[name]

    return lambda wildcards: function(*(fact(name, wildcards) for name in names))


def job_settings(function):
    """Like `planned`, for the settings of a job."""
    values = planned(function)
    return lambda wildcards: common_settings.Unshown(values(wildcards))


def within(folder, files):
    """Put a list of file names, or a dictionary of them, in a folder."""
    if isinstance(files, dict):
        return {key: folder / file for key, file in files.items()}
    return [folder / file for file in files]


def study_files(function):
    """Like `planned`, for a function that names files in the study's folder."""
    files = planned(function)
    return lambda wildcards: within(folder_of(study_of(wildcards)), files(wildcards))


def each_model(*also, **files):
    """Give the job, for each argument, a dictionary from the fitted models to this file."""
    return study_files(lambda models: common_files.by_model([*also, *models], **files))


def two_class_targets(study):
    return lambda _: within(folder_of(study), label_files.two_class_targets(fitted_models(study)))
