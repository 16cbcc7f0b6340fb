rule compile_for_simulation:
    output:
        record=SETTINGS.results / "{simulation}/stan/simulation.json",
    log:
        SETTINGS.results / "{simulation}/logs/compile_for_simulation.log",
    wildcard_constraints:
        simulation="calibration|planner",
    conda:
        ENVIRONMENT
    resources:
        **FOR_COMPILER,
    params:
        call=library("mtirt.sampling.compile.compile_program", versions.RATING_MODELS),
        settings={"name": "ratings"},
    script:
        "../../scripts/call_library.py"
