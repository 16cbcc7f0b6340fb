rule predict:
    """Predict each rating with and without style, and correct it."""
    input:
        **TIDY_DATA,
        posterior=MODEL / "posterior.nc",
        diagnostics=MODEL / "diagnostics.json",
    output:
        out_ratings=MODEL / "ratings.csv",
        out_pointwise=MODEL / "pointwise.csv",
        out_recovered=MODEL / "recovered_icc.csv",
    log:
        STUDY / "logs/predict.{model}.log",
    benchmark:
        STUDY / "benchmarks/predict.{model}.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.ratings.study.predict_model"),
        settings=job_settings(rating_settings.predict),
    script:
        "../../scripts/call_library.py"


rule summarise:
    """Tabulate the person and item parameters."""
    input:
        **TIDY_DATA,
        posterior=MODEL / "posterior.nc",
        diagnostics=MODEL / "diagnostics.json",
    output:
        persons=MODEL / "persons.csv",
        items_=MODEL / "items.csv",
        notes=MODEL / "notes.md",
    log:
        STUDY / "logs/summarise.{model}.log",
    benchmark:
        STUDY / "benchmarks/summarise.{model}.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.ratings.study.summarise_parameters"),
        settings=job_settings(rating_settings.summarise),
    script:
        "../../scripts/call_library.py"
