SCORE_TABLES = {f"tables.{name}": STUDY / f"{name}.csv" for name in rating_files.SCORE_TABLES}
SCORE_TABLES["tables.correction_summary"] = shown(STUDY / "correction_summary.csv")


rule score:
    """Apply the recommended correction, and compute means, scores and correlations."""
    input:
        unpack(each_model(posteriors="posterior.nc", diagnostics="diagnostics.json")),
        unpack(each_model(predictions="ratings.csv")),
        **TIDY_DATA,
        recommendation=STUDY / "recommendation.json",
    output:
        **SCORE_TABLES,
    log:
        STUDY / "logs/score.log",
    benchmark:
        STUDY / "benchmarks/score.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.ratings.study.write_scores"),
        settings=job_settings(rating_settings.predict),
    script:
        "../../scripts/call_library.py"


rule judge_scores:
    """Set the scores against held-out raters and the criterion."""
    input:
        unpack(study_files(rating_files.criterion)),
        recommendation=STUDY / "recommendation.json",
        held_out=STUDY / "checks/held_out_raters.csv",
        item_means=STUDY / "item_means.csv",
        scale_scores=STUDY / "scale_scores.csv",
    output:
        output=shown(STUDY / "validity.csv"),
    log:
        STUDY / "logs/judge_scores.log",
    benchmark:
        STUDY / "benchmarks/judge_scores.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.write_validity"),
    script:
        "../../scripts/call_library.py"


rule tabulate_persons:
    """Gather each person's scores, style, weight and flags in one row."""
    input:
        unpack(each_model(parameters="persons.csv")),
        **TIDY_DATA,
        recommendation=STUDY / "recommendation.json",
        scale_scores=STUDY / "scale_scores.csv",
        person_fit=STUDY / "checks/person_fit.csv",
    output:
        output=STUDY / "persons.csv",
    log:
        STUDY / "logs/tabulate_persons.log",
    benchmark:
        STUDY / "benchmarks/tabulate_persons.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.write_persons"),
    script:
        "../../scripts/call_library.py"


rule contrast_groups:
    """Compare each group with the reference group, before and after correction."""
    input:
        unpack(each_model(posteriors="posterior.nc", diagnostics="diagnostics.json")),
        unpack(each_model(predictions="ratings.csv")),
        **TIDY_DATA,
        recommendation=STUDY / "recommendation.json",
    output:
        output=shown(STUDY / "group_contrasts.csv"),
    log:
        STUDY / "logs/contrast_groups.log",
    benchmark:
        STUDY / "benchmarks/contrast_groups.tsv"
    wildcard_constraints:
        study=those(STUDIES, studies.has_groups),
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        call=library("mtirt.ratings.study.write_group_contrasts"),
        settings=job_settings(rating_settings.contrast_groups),
    script:
        "../../scripts/call_library.py"


rule group_figure:
    """Draw the group contrasts in scale scores."""
    input:
        contrasts=STUDY / "group_contrasts.csv",
        codebook=TIDY_DATA["codebook"],
    output:
        pdf=STUDY / "figures/groups.pdf",
        png=shown(STUDY / "figures/groups.png"),
    log:
        STUDY / "logs/group_figure.log",
    benchmark:
        STUDY / "benchmarks/group_figure.tsv"
    wildcard_constraints:
        study=those(STUDIES, studies.has_groups),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.ratings.exhibits.draw_groups"),
    script:
        "../../scripts/call_library.py"


rule workbook:
    """Gather the score tables in one workbook."""
    input:
        unpack(study_files(rating_files.workbook_tables)),
        recommendation=STUDY / "recommendation.json",
    output:
        output=STUDY / "corrected.xlsx",
    log:
        STUDY / "logs/workbook.log",
    benchmark:
        STUDY / "benchmarks/workbook.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.exhibits.write_workbook"),
    script:
        "../../scripts/call_library.py"
