include: "checks_arguments.smk"


rule check_fit:
    """Compare predictions with the answers, and flag persons and items."""
    input:
        unpack(each_model(posteriors="posterior.nc", diagnostics="diagnostics.json")),
        **TIDY_DATA,
        recommendation=STUDY / "recommendation.json",
    output:
        **PREDICTIVE_CHECKS,
        **FIT_FLAGS,
    log:
        STUDY / "logs/check_fit.log",
    benchmark:
        STUDY / "benchmarks/check_fit.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.checks.job.check_fit"),
        settings=check_fit_settings,
    script:
        "../scripts/call_library.py"


rule check_priors:
    """Reweight the draws to narrower and wider priors."""
    input:
        unpack(each_model(posteriors="posterior.nc", diagnostics="diagnostics.json")),
        **TIDY_DATA,
        recommendation=STUDY / "recommendation.json",
    output:
        sensitivity=STUDY / "checks/prior_sensitivity.csv",
    log:
        STUDY / "logs/check_priors.log",
    benchmark:
        STUDY / "benchmarks/check_priors.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.checks.sensitivity.check_priors"),
        settings=headline_settings,
    script:
        "../scripts/call_library.py"


rule draw_checks:
    """Draw the posterior predictive checks."""
    input:
        **PREDICTIVE_CHECKS,
    output:
        shares_pdf=STUDY / "figures/category_shares.pdf",
        shares_png=STUDY / "figures/category_shares.png",
        rates_pdf=STUDY / "figures/person_rates.pdf",
        rates_png=STUDY / "figures/person_rates.png",
    log:
        STUDY / "logs/draw_checks.log",
    benchmark:
        STUDY / "benchmarks/draw_checks.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.report.predictive_figures.draw_checks"),
    script:
        "../scripts/call_library.py"


rule summarise_checks:
    """Say what the checks found."""
    input:
        **PREDICTIVE_CHECKS,
        **FIT_FLAGS,
        sensitivity=STUDY / "checks/prior_sensitivity.csv",
    output:
        summary=STUDY / "checks/summary.md",
    log:
        STUDY / "logs/summarise_checks.log",
    benchmark:
        STUDY / "benchmarks/summarise_checks.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.report.check_summary.write_summary"),
    script:
        "../scripts/call_library.py"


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
        change=one_of(PRIOR_CHANGES),
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        call=library("mtirt.checks.refits.refit"),
        settings=prior_refit_settings,
    script:
        "../scripts/call_library.py"


rule compare_prior_refits:
    """Set the refits' headline numbers beside the first fit's. No plain run builds this."""
    input:
        unpack(prior_refit_files),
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
        call=library("mtirt.checks.refits.compare_refits"),
        settings=headline_settings,
    script:
        "../scripts/call_library.py"
