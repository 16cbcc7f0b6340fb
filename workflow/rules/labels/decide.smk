rule decide_labels:
    """Compare the models and recommend a result, without gold."""
    input:
        unpack(each_model(MAJORITY_VOTE, model_items="items.csv")),
        unpack(each_model(MAJORITY_VOTE, model_annotators="annotators.csv")),
        unpack(each_model(pointwise="pointwise.csv", diagnostics="diagnostics.json")),
        **TIDY_LABELS,
    output:
        comparison=shown(LABEL_STUDY / "comparison.csv"),
        recommendation=LABEL_STUDY / "recommendation.json",
        items_=shown(LABEL_STUDY / "items.csv"),
        annotators=LABEL_STUDY / "annotators.csv",
        needs_label=LABEL_STUDY / "needs_label.csv",
    log:
        LABEL_STUDY / "logs/decide_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/decide_labels.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.labels.study.decide"),
        settings=job_settings(label_settings.decide),
    script:
        "../../scripts/call_library.py"


rule score_against_gold:
    """Score every model and the recommended result."""
    input:
        unpack(each_model(MAJORITY_VOTE, model_items="items.csv")),
        unpack(each_model(diagnostics="diagnostics.json")),
        **TIDY_LABELS,
        gold=LABEL_STUDY / "data/gold.csv",
        items_=LABEL_STUDY / "items.csv",
    output:
        scores=shown(LABEL_STUDY / "gold_scores.csv"),
        calibration=LABEL_STUDY / "gold_calibration.csv",
    log:
        LABEL_STUDY / "logs/score_against_gold.log",
    benchmark:
        LABEL_STUDY / "benchmarks/score_against_gold.tsv"
    wildcard_constraints:
        label_study=those(LABEL_STUDIES, studies.has_gold),
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.labels.study.score_against_gold"),
    script:
        "../../scripts/call_library.py"
