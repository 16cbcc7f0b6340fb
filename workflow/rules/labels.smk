# The rules of a label study. mtirt/pipeline/label_jobs.py has each one's inputs and work.


rule ingest_labels:
    """Read and check a user's labels. It goes first, so that a bad file stops the run early."""
    input:
        inputs_of(label_jobs.ingest_labels),
    output:
        made(
            LABEL_STUDY,
            "data/labels.csv",
            "data/label_codebook.json",
            "data/applicable_models.json",
            "data/checks.txt",
        ),
    log:
        LABEL_STUDY / "logs/ingest_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/ingest_labels.tsv"
    wildcard_constraints:
        label_study=those(LABEL_STUDIES, label_outputs.has_own_data),
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(label_jobs.ingest_labels),
    script:
        RUN_JOB


rule ingest_gold:
    """Check the gold labels. No fit depends on them, so this job holds every core until it passes."""
    input:
        inputs_of(label_jobs.ingest_gold),
    output:
        made(LABEL_STUDY, "data/gold.csv"),
    log:
        LABEL_STUDY / "logs/ingest_gold.log",
    benchmark:
        LABEL_STUDY / "benchmarks/ingest_gold.tsv"
    wildcard_constraints:
        label_study=those(LABEL_STUDIES, studies.has_gold_file),
    priority: 1000
    conda:
        ENVIRONMENT
    threads: every_local_core
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(label_jobs.ingest_gold),
    script:
        RUN_JOB


rule simulate_labels:
    """Simulate a design, and keep its true classes and parameters."""
    input:
        inputs_of(label_jobs.simulate_labels),
    output:
        made(
            LABEL_STUDY,
            "data/labels.csv",
            "data/label_codebook.json",
            "data/applicable_models.json",
            "data/gold.csv",
            "data/true_annotators.csv",
            "data/true_items.csv",
        ),
    log:
        LABEL_STUDY / "logs/simulate_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/simulate_labels.tsv"
    wildcard_constraints:
        label_study=those(LABEL_STUDIES, studies.is_simulated),
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(label_jobs.simulate_labels),
    script:
        RUN_JOB


rule compile_labels:
    """Build the Stan program, once in the user's cache, when all studies' data have passed."""
    input:
        inputs_of(label_jobs.compile_labels),
    output:
        made(LABEL_STUDY, "stan/labels.json"),
    log:
        LABEL_STUDY / "logs/compile_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/compile_labels.tsv"
    conda:
        ENVIRONMENT
    threads: every_local_core
    resources:
        **FOR_COMPILER,
    params:
        plan=plan_of(label_jobs.compile_labels),
    script:
        RUN_JOB


rule fit_labels:
    """Sample one annotator model's posterior."""
    input:
        inputs_of(label_jobs.fit_labels),
    output:
        made(LABEL_STUDY, "{label_model}/posterior.nc", "{label_model}/diagnostics.json"),
    log:
        LABEL_STUDY / "logs/fit_labels.{label_model}.log",
    benchmark:
        LABEL_STUDY / "benchmarks/fit_labels.{label_model}.tsv"
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        plan=plan_of(label_jobs.fit_labels),
    script:
        RUN_JOB


rule predict_labels:
    """Tabulate the items' classes and the annotators, and score whole items left out."""
    input:
        inputs_of(label_jobs.predict_labels),
    output:
        made(
            LABEL_STUDY,
            "{label_model}/items.csv",
            "{label_model}/annotators.csv",
            "{label_model}/confusion.csv",
            "{label_model}/prevalence.csv",
            "{label_model}/pointwise.csv",
            "{label_model}/vote_check.csv",
            "{label_model}/coefficients.csv",
        ),
    log:
        LABEL_STUDY / "logs/predict_labels.{label_model}.log",
    benchmark:
        LABEL_STUDY / "benchmarks/predict_labels.{label_model}.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(label_jobs.predict_labels),
    script:
        RUN_JOB


rule count_votes:
    """Write the baseline that needs no fit."""
    input:
        inputs_of(label_jobs.count_votes),
    output:
        made(
            LABEL_STUDY,
            "majority_vote/items.csv",
            "majority_vote/annotators.csv",
            "majority_vote/diagnostics.json",
        ),
    log:
        LABEL_STUDY / "logs/count_votes.log",
    benchmark:
        LABEL_STUDY / "benchmarks/count_votes.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(label_jobs.count_votes),
    script:
        RUN_JOB


rule decide_labels:
    """Compare the models and recommend a result, without gold."""
    input:
        inputs_of(label_jobs.decide_labels),
    output:
        made(
            LABEL_STUDY,
            "comparison.csv",
            "recommendation.json",
            "items.csv",
            "annotators.csv",
            "needs_label.csv",
        ),
    log:
        LABEL_STUDY / "logs/decide_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/decide_labels.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(label_jobs.decide_labels),
    script:
        RUN_JOB


rule score_against_gold:
    """Score every model and the recommended result."""
    input:
        inputs_of(label_jobs.score_against_gold),
    output:
        made(LABEL_STUDY, "gold_scores.csv", "gold_calibration.csv"),
    log:
        LABEL_STUDY / "logs/score_against_gold.log",
    benchmark:
        LABEL_STUDY / "benchmarks/score_against_gold.tsv"
    wildcard_constraints:
        label_study=those(LABEL_STUDIES, label_outputs.has_gold),
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(label_jobs.score_against_gold),
    script:
        RUN_JOB


rule draw_labels:
    """Draw the confusion matrices, the items' difficulty, the votes and the model comparison."""
    input:
        inputs_of(label_jobs.draw_labels),
    output:
        made(LABEL_STUDY, *figure_files("confusion", "difficulty", "votes", "model_comparison")),
    log:
        LABEL_STUDY / "logs/draw_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/draw_labels.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(label_jobs.draw_labels),
    script:
        RUN_JOB


rule draw_gold_calibration:
    """Draw how often a class is right against its stated probability."""
    input:
        inputs_of(label_jobs.draw_gold_calibration),
    output:
        made(LABEL_STUDY, *figure_files("calibration")),
    log:
        LABEL_STUDY / "logs/draw_gold_calibration.log",
    benchmark:
        LABEL_STUDY / "benchmarks/draw_gold_calibration.tsv"
    wildcard_constraints:
        label_study=those(LABEL_STUDIES, label_outputs.has_gold),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(label_jobs.draw_gold_calibration),
    script:
        RUN_JOB


rule explain_labels:
    """Put the recommendation and its caveats in plain words."""
    input:
        inputs_of(label_jobs.explain_labels),
    output:
        made(LABEL_STUDY, "recommendation.md"),
    log:
        LABEL_STUDY / "logs/explain_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/explain_labels.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(label_jobs.explain_labels),
    script:
        RUN_JOB


rule write_label_report:
    """Write the study's page, and its few lines for the terminal."""
    input:
        inputs_of(label_jobs.write_label_report),
    output:
        made(LABEL_STUDY, "report.html", "summary.txt", "README.txt"),
    log:
        LABEL_STUDY / "logs/write_label_report.log",
    benchmark:
        LABEL_STUDY / "benchmarks/write_label_report.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(label_jobs.write_label_report),
    script:
        RUN_JOB
