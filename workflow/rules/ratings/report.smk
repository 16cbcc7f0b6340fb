rule category_curves:
    """Tabulate the answers to expect from an extreme, an average and a midpoint responder."""
    input:
        unpack(each_model(posterior="posterior.nc", diagnostics="diagnostics.json")),
        **TIDY_DATA,
        recommendation=STUDY / "recommendation.json",
        comparison=STUDY / "model_comparison.csv",
    output:
        output=STUDY / "category_curves.csv",
    log:
        STUDY / "logs/category_curves.log",
    benchmark:
        STUDY / "benchmarks/category_curves.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.ratings.study.write_category_curves"),
    script:
        "../../scripts/call_library.py"


rule draw_evidence:
    """Draw validity, the category curves, raw against corrected ratings, and the model comparison."""
    input:
        codebook=TIDY_DATA["codebook"],
        curves=STUDY / "category_curves.csv",
        corrected=STUDY / "corrected.csv",
        validity=STUDY / "validity.csv",
        comparison=STUDY / "model_comparison.csv",
    output:
        **shown_figures(STUDY, *rating_files.EVIDENCE_FIGURES),
    log:
        STUDY / "logs/draw_evidence.log",
    benchmark:
        STUDY / "benchmarks/draw_evidence.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.exhibits.draw_evidence"),
    script:
        "../../scripts/call_library.py"


# A report also reads provenance.json and the jobs' receipts. As inputs, they would put it out of
# date after every run.
rule write_report:
    """Write the study's page, and its few lines for the terminal."""
    input:
        unpack(study_files(rating_files.report_inputs)),
    output:
        html=shown(STUDY / common_files.REPORT),
        summary=STUDY / common_files.SUMMARY,
    log:
        STUDY / "logs/write_report.log",
    benchmark:
        STUDY / "benchmarks/write_report.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.exhibits.write_report"),
        settings=job_settings(common_settings.report),
    script:
        "../../scripts/call_library.py"
