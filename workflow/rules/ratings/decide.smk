rule decide:
    """Compare the models, test whether style is shared, and choose a correction that does no harm."""
    input:
        unpack(each_model(pointwise="pointwise.csv", diagnostics="diagnostics.json")),
        unpack(each_model(posterior="posterior.nc")),
        **TIDY_DATA,
    output:
        comparison=shown(STUDY / "model_comparison.csv"),
        transfer=shown(STUDY / "transfer.csv"),
        reliability=STUDY / "style_reliability.csv",
        held_out=STUDY / "checks/held_out_raters.csv",
        recommendation=STUDY / "recommendation.json",
    log:
        STUDY / "logs/decide.log",
    benchmark:
        STUDY / "benchmarks/decide.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.ratings.study.decide"),
        settings=job_settings(rating_settings.decide),
    script:
        "../../scripts/call_library.py"


rule explain_decision:
    """Put the recommendation, its evidence and its caveats in plain words."""
    input:
        **TIDY_DATA,
        recommendation=STUDY / "recommendation.json",
        comparison=STUDY / "model_comparison.csv",
        transfer=STUDY / "transfer.csv",
        reliability=STUDY / "style_reliability.csv",
    output:
        output=STUDY / "recommendation.md",
    log:
        STUDY / "logs/explain_decision.log",
    benchmark:
        STUDY / "benchmarks/explain_decision.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.ratings.exhibits.write_recommendation_page"),
        settings=job_settings(rating_settings.explain_decision),
    script:
        "../../scripts/call_library.py"
