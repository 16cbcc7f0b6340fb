rule predict_labels:
    """Tabulate the items' classes and the annotators, and score whole items left out."""
    input:
        **TIDY_LABELS,
        posterior=LABEL_MODEL / "posterior.nc",
        diagnostics=LABEL_MODEL / "diagnostics.json",
    output:
        items_=LABEL_MODEL / "items.csv",
        annotators=LABEL_MODEL / "annotators.csv",
        confusion=LABEL_MODEL / "confusion.csv",
        prevalence=LABEL_MODEL / "prevalence.csv",
        pointwise=LABEL_MODEL / "pointwise.csv",
        vote_check=LABEL_MODEL / "vote_check.csv",
        coefficients=LABEL_MODEL / "coefficients.csv",
    log:
        LABEL_STUDY / "logs/predict_labels.{label_model}.log",
    benchmark:
        LABEL_STUDY / "benchmarks/predict_labels.{label_model}.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.labels.study.predict_labels"),
        settings=job_settings(common_settings.seed),
    script:
        "../../scripts/call_library.py"


rule count_votes:
    """Write the baseline that needs no fit."""
    input:
        **TIDY_LABELS,
    output:
        items_=LABEL_STUDY / MAJORITY_VOTE / "items.csv",
        annotators=LABEL_STUDY / MAJORITY_VOTE / "annotators.csv",
        diagnostics=LABEL_STUDY / MAJORITY_VOTE / "diagnostics.json",
    log:
        LABEL_STUDY / "logs/count_votes.log",
    benchmark:
        LABEL_STUDY / "benchmarks/count_votes.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.labels.study.write_majority_vote"),
    script:
        "../../scripts/call_library.py"
