CALIBRATION = SETTINGS.results / "calibration"


rule calibration:
    """Check by simulation that the sampler returns the stated model's posterior."""
    input:
        CALIBRATION / "summary.md",


rule calibration_batch:
    input:
        wait_for=CALIBRATION / "stan/simulation.json",
    output:
        ranks=CALIBRATION / "batches/{model}.{first}-{last}.ranks.csv",
        fits=CALIBRATION / "batches/{model}.{first}-{last}.fits.csv",
    log:
        CALIBRATION / "logs/calibration_batch.{model}.{first}-{last}.log",
    wildcard_constraints:
        first=r"\d+",
        last=r"\d+",
    conda:
        ENVIRONMENT
    resources:
        **starting_at(mem_mb=1000, runtime=30),
    params:
        call=library(
            "mtirt.simulation.calibration.run_batch", versions.RATING_MODELS, versions.OUTPUTS
        ),
        settings=job_settings(simulations.calibration_batch),
    script:
        "../../scripts/call_library.py"


rule calibration_summary:
    input:
        unpack(planned(simulations.calibration_batches)),
    output:
        ranks=CALIBRATION / "ranks.csv",
        fits=CALIBRATION / "fits.csv",
        summary=CALIBRATION / "summary.csv",
    log:
        CALIBRATION / "logs/calibration_summary.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.simulation.calibration.write_summary"),
    script:
        "../../scripts/call_library.py"


rule calibration_report:
    input:
        ranks=CALIBRATION / "ranks.csv",
        fits=CALIBRATION / "fits.csv",
        summary=CALIBRATION / "summary.csv",
    output:
        text=CALIBRATION / "summary.md",
        pdf=CALIBRATION / "ecdf.pdf",
        png=CALIBRATION / "ecdf.png",
    log:
        CALIBRATION / "logs/calibration_report.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.simulation.calibration.write_report"),
    script:
        "../../scripts/call_library.py"
