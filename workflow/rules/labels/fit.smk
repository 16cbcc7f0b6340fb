rule compile_labels:
    """Build the Stan program, once in the user's cache, when all studies' data have passed."""
    input:
        wait_for=TIDY_LABELS["labels"],
    output:
        record=LABEL_STUDY / "stan/labels.json",
    log:
        LABEL_STUDY / "logs/compile_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/compile_labels.tsv"
    conda:
        ENVIRONMENT
    threads: every_local_core
    resources:
        **FOR_COMPILER,
    params:
        call=library("mtirt.sampling.compile.compile_program", versions.LABEL_MODELS),
        settings={"name": "labels"},
    script:
        "../../scripts/call_library.py"


rule fit_labels:
    """Sample one annotator model's posterior."""
    input:
        **TIDY_LABELS,
        wait_for=study_files(label_files.before_fit),
    output:
        posterior=LABEL_MODEL / "posterior.nc",
        diagnostics=LABEL_MODEL / "diagnostics.json",
    log:
        LABEL_STUDY / "logs/fit_labels.{label_model}.log",
    benchmark:
        LABEL_STUDY / "benchmarks/fit_labels.{label_model}.tsv"
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        call=library("mtirt.labels.study.fit_labels", versions.LABEL_MODELS),
        settings=job_settings(common_settings.fit),
    script:
        "../../scripts/call_library.py"
