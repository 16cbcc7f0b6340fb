PREDICTIVE_CHECKS = {
    "shares": STUDY / "checks/category_shares.csv",
    "rates": STUDY / "checks/person_rates.csv",
}
FIT_FLAGS = {
    "person_fit": STUDY / "checks/person_fit.csv",
    "item_fit": STUDY / "checks/item_fit.csv",
}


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
        call=library("mtirt.ratings.study.check_fit"),
        settings=job_settings(common_settings.seed),
    script:
        "../../scripts/call_library.py"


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
        call=library("mtirt.ratings.study.check_priors"),
        settings=job_settings(rating_settings.headlines),
    script:
        "../../scripts/call_library.py"


rule draw_checks:
    """Draw the posterior predictive checks."""
    input:
        **PREDICTIVE_CHECKS,
    output:
        shares_pdf=STUDY / "figures/category_shares.pdf",
        shares_png=shown(STUDY / "figures/category_shares.png"),
        rates_pdf=STUDY / "figures/person_rates.pdf",
        rates_png=shown(STUDY / "figures/person_rates.png"),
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
        call=library("mtirt.ratings.exhibits.draw_checks"),
    script:
        "../../scripts/call_library.py"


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
        call=library("mtirt.ratings.exhibits.summarise_checks"),
    script:
        "../../scripts/call_library.py"
