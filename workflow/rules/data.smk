rule ingest:
    """Read and check a user's ratings. It goes first, so that a bad file stops the run early."""
    input:
        source=ratings_file,
    output:
        **TIDY_DATA,
    log:
        STUDY / "logs/ingest.log",
    benchmark:
        STUDY / "benchmarks/ingest.tsv"
    wildcard_constraints:
        study=studies_from(RatingsFile),
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.data.ingest.ingest_ratings"),
        settings=ingest_settings,
        content=ratings_checksum,
    script:
        "../scripts/call_library.py"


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
        study=studies_from(Simulation),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.data.simulate.write_simulation"),
        settings=simulate_settings,
    script:
        "../scripts/call_library.py"
