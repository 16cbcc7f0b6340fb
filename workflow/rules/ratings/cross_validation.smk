FOLDS = STUDY / "cross_validation/folds.csv"


rule cross_validation:
    """Cross-validate every study, whether or not it sets `folds`."""
    input:
        [SETTINGS.results / name / "cross_validation.csv" for name in STUDIES],
    localrule: True


rule assign_folds:
    """Deal the person-item cells into folds."""
    input:
        **TIDY_DATA,
    output:
        output=FOLDS,
    log:
        STUDY / "logs/assign_folds.log",
    benchmark:
        STUDY / "benchmarks/assign_folds.tsv"
    priority: 50
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.write_folds"),
        settings=job_settings(rating_settings.assign_folds),
    script:
        "../../scripts/call_library.py"


rule fit_fold:
    """Fit one model without one fold, and keep only its predictions of that fold."""
    input:
        **TIDY_DATA,
        folds=FOLDS,
        wait_for=STUDY / "stan/ratings.json",
    output:
        predictions=STUDY / "cross_validation/{model}/fold{fold}.csv",
        diagnostics=STUDY / "cross_validation/{model}/fold{fold}.json",
    log:
        STUDY / "logs/fit_fold.{model}.{fold}.log",
    benchmark:
        STUDY / "benchmarks/fit_fold.{model}.{fold}.tsv"
    wildcard_constraints:
        fold=r"[1-9]\d*",
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        call=library("mtirt.ratings.study.fit_fold", versions.RATING_MODELS, versions.OUTPUTS),
        settings=job_settings(rating_settings.fit_fold),
    script:
        "../../scripts/call_library.py"


rule summarise_folds:
    """Compare the models on their held-out predictions."""
    input:
        unpack(study_files(rating_files.fold_predictions)),
        **TIDY_DATA,
    output:
        csv=shown(STUDY / "cross_validation.csv"),
        markdown=STUDY / "cross_validation.md",
    log:
        STUDY / "logs/summarise_folds.log",
    benchmark:
        STUDY / "benchmarks/summarise_folds.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.summarise_folds"),
        settings=job_settings(rating_settings.summarise_folds),
        asked_for=planned(lambda study: study.folds),
    script:
        "../../scripts/call_library.py"
