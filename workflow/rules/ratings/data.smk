rule download:
    """Fetch a published data file, and verify its checksum."""
    output:
        output=STUDY / "downloads/{file}",
    log:
        STUDY / "logs/download.{file}.log",
    wildcard_constraints:
        study=those(STUDIES, studies.has_own_data),
        file=r"[0-9a-f]{64}(\.\w+)?",
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
        runtime=30,
    params:
        # No version: the checksum alone decides the result.
        call={"function": "mtirt.io.files.download", "version": []},
        settings=job_settings(rating_settings.download),
    script:
        "../../scripts/call_library.py"


rule ingest:
    """Read and check a user's ratings. It goes first, so that a bad file stops the run early."""
    input:
        wait_for=planned(user_files.data_inputs),
    output:
        **TIDY_DATA,
        report=STUDY / "data/checks.txt",
    log:
        STUDY / "logs/ingest.log",
    benchmark:
        STUDY / "benchmarks/ingest.tsv"
    wildcard_constraints:
        study=those(STUDIES, studies.has_own_data),
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.ingest_study"),
        settings=job_settings(rating_settings.ingest),
        content=planned(user_files.data_checksum),
    script:
        "../../scripts/call_library.py"


rule check_reference_group:
    """Refuse a name that is no group. It is apart from ingest, so that a new name refits nothing."""
    input:
        codebook=TIDY_DATA["codebook"],
    output:
        passed=STUDY / rating_files.REFERENCE_CHECKED,
    log:
        STUDY / "logs/check_reference_group.log",
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
        runtime=10,
    params:
        call=library("mtirt.ratings.study.check_codebook"),
        settings=job_settings(rating_settings.check_reference_group),
    script:
        "../../scripts/call_library.py"


rule read_criterion:
    """Read and check the criterion. Only validity.csv depends on it, so it informs no choice."""
    input:
        **TIDY_DATA,
        wait_for=planned(user_files.gold_inputs),
    output:
        output=STUDY / rating_files.CRITERION,
    log:
        STUDY / "logs/read_criterion.log",
    wildcard_constraints:
        study=those(STUDIES, studies.has_criterion),
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.write_criterion"),
        settings=job_settings(rating_settings.read_criterion),
        content=planned(user_files.gold_checksum),
    script:
        "../../scripts/call_library.py"


rule simulate:
    """Simulate a design, and keep its true parameters."""
    output:
        **TIDY_DATA,
        true_persons=STUDY / "data/true_persons.csv",
        true_items=STUDY / "data/true_items.csv",
        true_ratings=STUDY / "data/true_ratings.csv",
    log:
        STUDY / "logs/simulate.log",
    benchmark:
        STUDY / "benchmarks/simulate.tsv"
    wildcard_constraints:
        study=those(STUDIES, studies.is_simulated),
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        call=library("mtirt.ratings.study.write_simulation"),
        settings=job_settings(common_settings.source),
    script:
        "../../scripts/call_library.py"
