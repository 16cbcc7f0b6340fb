# What each rule of a label study passes to its library function.

import json

from mtirt.labels.applicable import applicable_models
from mtirt.settings.label_source import LabelsFile
from mtirt.settings.label_study import LabelSimulation

TWO_CLASS_MODELS = [name for name, model in LABEL_MODELS.items() if not model.applies_to(3)]
LABEL_FIGURES = ("confusion", "difficulty", "votes")


def label_studies_where(condition):
    return one_of(name for name, study in LABEL_STUDIES.items() if condition(study))


LABELS_READ = label_studies_where(lambda study: isinstance(study.source, LabelsFile))
LABELS_SIMULATED = label_studies_where(lambda study: isinstance(study.source, LabelSimulation))
GOLD_READ = label_studies_where(lambda study: study.gold is not None)
GOLD_SCORED = label_studies_where(lambda study: study.has_gold)


def fitted_models(study):
    """Return the listed models that suit the classes; Snakemake may have to read them first."""
    if not set(study.models) & set(TWO_CLASS_MODELS):
        return study.models
    record = checkpoints.find_label_models.get(label_study=study.name).output.output
    applicable = json.loads(Path(record).read_text(encoding="utf-8"))
    return [model for model in study.models if model in applicable]


def each_label_model(*also, **files):
    """Give the function, for each argument, a dictionary from the fitted models to this file."""

    def inputs(wildcards):
        study = LABEL_STUDIES[wildcards.label_study]
        return {
            f"{argument}.{model}": SETTINGS.results / study.name / model / file
            for argument, file in files.items()
            for model in (*also, *fitted_models(study))
        }

    return inputs


def label_sources(wildcards):
    source = LABEL_STUDIES[wildcards.label_study].source
    return [*source.files, *filter(None, [source.known, source.predictors])]


def label_files(wildcards):
    return trackable(label_sources(wildcards))


def label_checksums(wildcards):
    return checksum(label_sources(wildcards))


def label_source_settings(wildcards):
    return asdict(LABEL_STUDIES[wildcards.label_study].source)


def gold_file(wildcards):
    return trackable([LABEL_STUDIES[wildcards.label_study].gold])


def gold_checksum(wildcards):
    return checksum([LABEL_STUDIES[wildcards.label_study].gold])


def gold_settings(wildcards):
    study = LABEL_STUDIES[wildcards.label_study]
    return {"file": study.gold, "columns": study.source.columns}


def label_study_name(wildcards):
    return {"study": wildcards.label_study}


def decide_labels_settings(wildcards):
    return {"label": wildcards.label_study}


def class_check_settings(wildcards):
    return {"study": wildcards.label_study, "model": wildcards.label_model}


def before_label_fit(wildcards):
    folder, model = SETTINGS.results / wildcards.label_study, wildcards.label_model
    checked = [folder / f"data/.{model}_applies"] if model in TWO_CLASS_MODELS else []
    return [folder / "stan/labels.json", *checked]


def label_fit_settings(wildcards):
    study = LABEL_STUDIES[wildcards.label_study]
    return {
        "model": wildcards.label_model,
        "prior_scales": study.prior_scales,
        "sampler": asdict(study.sampler),
        "label": f"{study.name}/{wildcards.label_model}",
    }


def label_seed(wildcards):
    return {"seed": LABEL_STUDIES[wildcards.label_study].sampler.seed}
