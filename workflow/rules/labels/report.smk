rule draw_labels:
    """Draw the confusion matrices, the items' difficulty, the votes and the model comparison."""
    input:
        unpack(each_model(confusion="confusion.csv", vote_check="vote_check.csv")),
        unpack(each_model(diagnostics="diagnostics.json")),
        **TIDY_LABELS,
        recommendation=LABEL_STUDY / "recommendation.json",
        items_=LABEL_STUDY / "items.csv",
        annotators=LABEL_STUDY / "annotators.csv",
        comparison=LABEL_STUDY / "comparison.csv",
    output:
        **shown_figures(LABEL_STUDY, *label_files.FIGURES),
    log:
        LABEL_STUDY / "logs/draw_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/draw_labels.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.labels.study.draw_figures"),
    script:
        "../../scripts/call_library.py"


rule draw_gold_calibration:
    """Draw how often a class is right against its stated probability."""
    input:
        calibration=LABEL_STUDY / "gold_calibration.csv",
        scores=LABEL_STUDY / "gold_scores.csv",
    output:
        pdf=LABEL_STUDY / "figures/calibration.pdf",
        png=shown(LABEL_STUDY / "figures/calibration.png"),
    log:
        LABEL_STUDY / "logs/draw_gold_calibration.log",
    benchmark:
        LABEL_STUDY / "benchmarks/draw_gold_calibration.tsv"
    wildcard_constraints:
        label_study=those(LABEL_STUDIES, studies.has_gold),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.labels.study.draw_calibration"),
    script:
        "../../scripts/call_library.py"


rule explain_labels:
    """Put the recommendation and its caveats in plain words."""
    input:
        codebook=TIDY_LABELS["codebook"],
        recommendation=LABEL_STUDY / "recommendation.json",
        comparison=LABEL_STUDY / "comparison.csv",
        items_=LABEL_STUDY / "items.csv",
        annotators=LABEL_STUDY / "annotators.csv",
    output:
        output=LABEL_STUDY / "recommendation.md",
    log:
        LABEL_STUDY / "logs/explain_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/explain_labels.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.labels.study.explain_labels"),
    script:
        "../../scripts/call_library.py"


rule write_label_report:
    """Write the study's page, and its few lines for the terminal."""
    input:
        unpack(study_files(label_files.report_inputs)),
    output:
        html=shown(LABEL_STUDY / common_files.REPORT),
        summary=LABEL_STUDY / common_files.SUMMARY,
    log:
        LABEL_STUDY / "logs/write_label_report.log",
    benchmark:
        LABEL_STUDY / "benchmarks/write_label_report.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.labels.study.write_report"),
        settings=job_settings(common_settings.report),
    script:
        "../../scripts/call_library.py"
