rule prior_refit:
    """Fit the examined model again, with every prior scale halved or doubled."""
    input:
        **TIDY_DATA,
        recommendation=STUDY / "recommendation.json",
        wait_for=STUDY / "stan/ratings.json",
    output:
        posterior=STUDY / "checks/refits/{change}/posterior.nc",
        diagnostics=STUDY / "checks/refits/{change}/diagnostics.json",
    log:
        STUDY / "logs/prior_refit.{change}.log",
    benchmark:
        STUDY / "benchmarks/prior_refit.{change}.tsv"
    wildcard_constraints:
        change=one_of(rating_files.PRIOR_CHANGES),
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        call=library("mtirt.ratings.study.refit", versions.RATING_MODELS),
        settings=job_settings(rating_settings.prior_refit),
    script:
        "../../scripts/call_library.py"


rule compare_prior_refits:
    """Set the refits' headline numbers beside the first fit's. No plain run builds this."""
    input:
        unpack(study_files(rating_files.prior_refits)),
        unpack(each_model(posteriors="posterior.nc", diagnostics="diagnostics.json")),
        **TIDY_DATA,
        recommendation=STUDY / "recommendation.json",
    output:
        sensitivity=STUDY / "checks/prior_refits.csv",
    log:
        STUDY / "logs/compare_prior_refits.log",
    benchmark:
        STUDY / "benchmarks/compare_prior_refits.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.ratings.study.compare_refits"),
        settings=job_settings(rating_settings.headlines),
    script:
        "../../scripts/call_library.py"
