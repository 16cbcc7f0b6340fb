# Optional targets that need no data. mtirt/pipeline/simulation_jobs.py has their inputs and work.


rule compile_for_simulation:
    input:
        inputs_of(simulation_jobs.compile_for_simulation),
    output:
        made(SIMULATION, "stan/simulation.json"),
    log:
        SIMULATION / "logs/compile_for_simulation.log",
    wildcard_constraints:
        simulation="calibration|planner",
    conda:
        ENVIRONMENT
    resources:
        **FOR_COMPILER,
    params:
        plan=plan_of(simulation_jobs.compile_for_simulation),
    script:
        RUN_JOB


rule calibration:
    """Check by simulation that the sampler returns the stated model's posterior."""
    input:
        SETTINGS.results / "calibration/summary.md",


rule calibration_batch:
    input:
        inputs_of(simulation_jobs.calibration_batch),
    output:
        made(SIMULATION, "batches/{model}.{span}.ranks.csv", "batches/{model}.{span}.fits.csv"),
    log:
        SIMULATION / "logs/calibration_batch.{model}.{span}.log",
    wildcard_constraints:
        simulation="calibration",
        span=r"\d+-\d+",
    conda:
        ENVIRONMENT
    resources:
        **starting_at(mem_mb=1000, runtime=30),
    params:
        plan=plan_of(simulation_jobs.calibration_batch),
    script:
        RUN_JOB


rule calibration_summary:
    input:
        inputs_of(simulation_jobs.calibration_summary),
    output:
        made(SIMULATION, "ranks.csv", "fits.csv", "summary.csv"),
    log:
        SIMULATION / "logs/calibration_summary.log",
    wildcard_constraints:
        simulation="calibration",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(simulation_jobs.calibration_summary),
    script:
        RUN_JOB


rule calibration_report:
    input:
        inputs_of(simulation_jobs.calibration_report),
    output:
        made(SIMULATION, "summary.md", "ecdf.pdf", "ecdf.png"),
    log:
        SIMULATION / "logs/calibration_report.log",
    wildcard_constraints:
        simulation="calibration",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(simulation_jobs.calibration_report),
    script:
        RUN_JOB


rule planner:
    """Find by simulation how many questionnaire items are enough."""
    input:
        SETTINGS.results / "planner/planner.md",


rule planner_cell:
    input:
        inputs_of(simulation_jobs.planner_cell),
    output:
        made(SIMULATION, "cells/{cell}.csv"),
    log:
        SIMULATION / "logs/planner_cell.{cell}.log",
    wildcard_constraints:
        simulation="planner",
        cell=r"\d+x\d+",
    conda:
        ENVIRONMENT
    resources:
        **starting_at(mem_mb=2000, runtime=240),
    params:
        plan=plan_of(simulation_jobs.planner_cell),
    script:
        RUN_JOB


rule planner_grid:
    input:
        inputs_of(simulation_jobs.planner_grid),
    output:
        made(SIMULATION, "fits.csv", "planner.csv"),
    log:
        SIMULATION / "logs/planner_grid.log",
    wildcard_constraints:
        simulation="planner",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(simulation_jobs.planner_grid),
    script:
        RUN_JOB


rule planner_report:
    input:
        inputs_of(simulation_jobs.planner_report),
    output:
        made(SIMULATION, "planner.md", "planner.pdf", "planner.png"),
    log:
        SIMULATION / "logs/planner_report.log",
    wildcard_constraints:
        simulation="planner",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(simulation_jobs.planner_report),
    script:
        RUN_JOB
