rule compile:
    """Build the Stan program, once in the user's cache, when all studies' data have passed."""
    input:
        wait_for=TIDY_DATA["ratings"],
    output:
        record=STUDY / "stan/ratings.json",
    log:
        STUDY / "logs/compile.log",
    benchmark:
        STUDY / "benchmarks/compile.tsv"
    conda:
        ENVIRONMENT
    threads: every_local_core
    resources:
        **FOR_COMPILER,
    params:
        call=library("mtirt.sampling.compile.compile_program", versions.RATING_MODELS),
        settings={"name": "ratings"},
    script:
        "../../scripts/call_library.py"


rule fit:
    """Sample one model's posterior."""
    input:
        unpack(unless_chains_are_separate),
        **TIDY_DATA,
        wait_for=STUDY / "stan/ratings.json",
    output:
        posterior=MODEL / "posterior.nc",
        diagnostics=MODEL / "diagnostics.json",
    log:
        STUDY / "logs/fit.{model}.log",
    benchmark:
        STUDY / "benchmarks/fit.{model}.tsv"
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        call=library("mtirt.ratings.study.fit_model", versions.RATING_MODELS),
        settings=job_settings(common_settings.fit),
    script:
        "../../scripts/call_library.py"
