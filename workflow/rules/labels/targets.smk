GOLD_FILES = (
    "data/gold.csv",
    "gold_scores.csv",
    "gold_calibration.csv",
    "figures/calibration.pdf",
    "figures/calibration.png",
)


def label_model_files(models):
    tables = ("items", "annotators", "confusion", "prevalence", "coefficients")
    files = ["posterior.nc", "diagnostics.json", *(f"{table}.csv" for table in tables)]
    return [f"{model}/{file}" for model in models for file in files]


def label_targets(study):
    """List the files that a plain run builds for a label study, whatever its classes."""
    files = [
        "comparison.csv",
        "items.csv",
        "annotators.csv",
        "needs_label.csv",
        "recommendation.json",
        "recommendation.md",
        f"{MAJORITY_VOTE}/items.csv",
        f"{MAJORITY_VOTE}/annotators.csv",
        *label_model_files(model for model in study.models if model not in TWO_CLASS_MODELS),
        *(f"figures/{name}.{kind}" for name in LABEL_FIGURES for kind in ("pdf", "png")),
        *(GOLD_FILES if study.has_gold else ()),
    ]
    return [SETTINGS.results / study.name / file for file in files]


def two_class_targets(study):
    def inputs(wildcards):
        models = [model for model in fitted_models(study) if model in TWO_CLASS_MODELS]
        return [SETTINGS.results / study.name / file for file in label_model_files(models)]

    return inputs


def label_leftovers(study):
    folder = SETTINGS.results / study.name
    codebook = folder / "data/label_codebook.json"
    current = applicable_models(study.models, codebook) if codebook.exists() else study.models
    left = [model for model in LABEL_MODELS if model not in current]
    return [folder / name for name in (*left, *(() if study.has_gold else GOLD_FILES))]
