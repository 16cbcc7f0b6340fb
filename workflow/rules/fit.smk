rule compile:
    """Install the Stan program, built once in the user's cache, when the data have passed."""
    input:
        wait_for=TIDY_DATA["ratings"],
    output:
        executable=STUDY / "stan/ratings",
    log:
        STUDY / "logs/compile.log",
    benchmark:
        STUDY / "benchmarks/compile.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        call=library("mtirt.fit.compile.install_program", STAN),
        settings={"name": "ratings"},
    script:
        "../scripts/call_library.py"


rule fit:
    """Sample one model's posterior."""
    input:
        **TIDY_DATA,
        executable=STUDY / "stan/ratings",
    output:
        posterior=MODEL / "posterior.nc",
        diagnostics=MODEL / "diagnostics.json",
    log:
        STUDY / "logs/fit.{model}.log",
    benchmark:
        STUDY / "benchmarks/fit.{model}.tsv"
    conda:
        ENVIRONMENT
    threads: chains
    resources:
        mem_mb=2000,
        runtime=240,
    params:
        call=library("mtirt.fit.job.fit_model"),
        settings=fit_settings,
    script:
        "../scripts/call_library.py"
