rule describe:
    """Compute the statistics that need no model."""
    input:
        **TIDY_DATA,
    output:
        output=STUDY / "basic_statistics.csv",
    log:
        STUDY / "logs/describe.log",
    benchmark:
        STUDY / "benchmarks/describe.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.describe_ratings"),
    script:
        "../../scripts/call_library.py"


rule measure:
    """Compute one model's row of Table III."""
    input:
        **TIDY_DATA,
        predictions=MODEL / "ratings.csv",
        pointwise=MODEL / "pointwise.csv",
        diagnostics=MODEL / "diagnostics.json",
    output:
        output=MODEL / "measures.csv",
    log:
        STUDY / "logs/measure.{model}.log",
    benchmark:
        STUDY / "benchmarks/measure.{model}.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.measure_model"),
        settings=job_settings(rating_settings.measure),
    script:
        "../../scripts/call_library.py"


rule measure_style:
    """Compare the models' estimates of style."""
    input:
        unpack(each_model(persons="persons.csv", diagnostics="diagnostics.json")),
        unpack(each_model(recovered_icc="recovered_icc.csv")),
        unpack(study_files(rating_files.true_persons)),
        **TIDY_DATA,
    output:
        output=STUDY / "style_statistics.csv",
    log:
        STUDY / "logs/measure_style.log",
    benchmark:
        STUDY / "benchmarks/measure_style.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.measure_style"),
        settings=job_settings(rating_settings.measure_style),
        order=planned(rating_settings.model_order),
    script:
        "../../scripts/call_library.py"
