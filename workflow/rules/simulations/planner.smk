PLANNER = SETTINGS.results / "planner"


rule planner:
    """Find by simulation how many questionnaire items are enough."""
    input:
        PLANNER / "planner.md",


rule planner_cell:
    input:
        wait_for=PLANNER / "stan/simulation.json",
    output:
        fits=PLANNER / "cells/{persons}x{side_items}.csv",
    log:
        PLANNER / "logs/planner_cell.{persons}x{side_items}.log",
    wildcard_constraints:
        persons=r"\d+",
        side_items=r"\d+",
    conda:
        ENVIRONMENT
    resources:
        **starting_at(mem_mb=2000, runtime=240),
    params:
        call=library("mtirt.simulation.planner.run_cell", versions.RATING_MODELS, versions.OUTPUTS),
        settings=job_settings(simulations.planner_cell),
    script:
        "../../scripts/call_library.py"


rule planner_grid:
    input:
        unpack(planned(simulations.planner_cells)),
    output:
        fits=PLANNER / "fits.csv",
        grid=PLANNER / "planner.csv",
    log:
        PLANNER / "logs/planner_grid.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.simulation.planner.write_grid"),
    script:
        "../../scripts/call_library.py"


rule planner_report:
    input:
        grid=PLANNER / "planner.csv",
    output:
        text=PLANNER / "planner.md",
        pdf=PLANNER / "planner.pdf",
        png=PLANNER / "planner.png",
    log:
        PLANNER / "logs/planner_report.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.simulation.planner.write_report"),
        settings=job_settings(simulations.planner_design),
    script:
        "../../scripts/call_library.py"
