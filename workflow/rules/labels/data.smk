rule ingest_labels:
    """Read and check a user's labels. It goes first, so that a bad file stops the run early."""
    input:
        wait_for=planned(user_files.data_inputs),
    output:
        **TIDY_LABELS,
        report=LABEL_STUDY / "data/checks.txt",
    log:
        LABEL_STUDY / "logs/ingest_labels.log",
    benchmark:
        LABEL_STUDY / "benchmarks/ingest_labels.tsv"
    wildcard_constraints:
        label_study=those(LABEL_STUDIES, studies.has_own_data),
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.labels.study.ingest_labels"),
        settings=job_settings(common_settings.source),
        content=planned(user_files.data_checksum),
    script:
        "../../scripts/call_library.py"


rule ingest_gold:
    """Check the gold labels. No fit depends on them, so this job holds every core until it passes."""
    input:
        **TIDY_LABELS,
        wait_for=planned(user_files.gold_inputs),
    output:
        output=LABEL_STUDY / "data/gold.csv",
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
        call=library("mtirt.labels.study.ingest_gold"),
        settings=job_settings(label_settings.ingest_gold),
        content=planned(user_files.gold_checksum),
    script:
        "../../scripts/call_library.py"


rule simulate_labels:
    """Simulate a design, and keep its true classes and parameters."""
    output:
        **TIDY_LABELS,
        gold=LABEL_STUDY / "data/gold.csv",
        true_annotators=LABEL_STUDY / "data/true_annotators.csv",
        true_items=LABEL_STUDY / "data/true_items.csv",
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
        call=library("mtirt.labels.study.write_simulation"),
        settings=job_settings(common_settings.source),
    script:
        "../../scripts/call_library.py"


checkpoint find_label_models:
    """Find the models that suit the number of classes, and say which are left out."""
    input:
        codebook=TIDY_LABELS["codebook"],
    output:
        output=LABEL_STUDY / label_files.APPLICABLE_MODELS,
    log:
        LABEL_STUDY / "logs/find_label_models.log",
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
        runtime=10,
    params:
        call=library("mtirt.labels.model.write_applicable"),
        settings=job_settings(label_settings.find_models),
    script:
        "../../scripts/call_library.py"


rule check_classes:
    """Refuse a request for the files of a model that does not suit the number of classes."""
    input:
        codebook=TIDY_LABELS["codebook"],
    output:
        passed=LABEL_STUDY / "data/.{label_model}_applies",
    log:
        LABEL_STUDY / "logs/check_classes.{label_model}.log",
    wildcard_constraints:
        label_model=one_of(label_files.TWO_CLASS_MODELS),
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
        runtime=10,
    params:
        call=library("mtirt.labels.model.require_applicable"),
        settings=job_settings(label_settings.check_classes),
    script:
        "../../scripts/call_library.py"
