"""The jobs of the calibration and the planner, which belong to no study.

A study may share their folders, so their files are named unlike any of a study's.
"""

from pathlib import Path
from typing import Any

from mtirt.core import versions
from mtirt.pipeline.files import Files
from mtirt.pipeline.jobs import Job
from mtirt.pipeline.settings import Settings

PROGRAM = "stan/simulation.json"
_FITTED = versions.RATING_MODELS, versions.OUTPUTS
# Enough that starting Python is a small part of a job. No result depends on it.
_REPLICATIONS_IN_A_BATCH = 25


def compile_for_simulation(settings: Settings, folder: Path) -> Job:
    def work(files: Files) -> None:
        from mtirt.sampling.compile import compile_program

        compile_program("ratings", files[PROGRAM])

    given, version = {"name": "ratings"}, [versions.RATING_MODELS]
    return Job("compile_for_simulation", None, folder, work, [], [PROGRAM], given, version)


def calibration_batch(settings: Settings, folder: Path, model: str, span: str) -> Job:
    (first, last), seed = map(int, span.split("-")), settings.calibration.seed
    outputs = [f"batches/{model}.{span}.{table}.csv" for table in ("ranks", "fits")]

    def work(files: Files) -> None:
        from mtirt.simulation.calibration import run_batch

        run_batch(model, seed, first, last, *files.at(*outputs))

    given = {"model": model, "seed": seed, "first": first, "last": last}
    wildcards = {"model": model, "span": span}
    return Job(
        "calibration_batch", None, folder, work, [PROGRAM], outputs, given, _FITTED, wildcards
    )


def calibration_summary(settings: Settings, folder: Path) -> Job:
    total, outputs = settings.calibration.replications, ["ranks.csv", "fits.csv", "summary.csv"]
    batches = [
        f"batches/{model}.{first}-{min(first + _REPLICATIONS_IN_A_BATCH - 1, total)}"
        for model in settings.calibration.models
        for first in range(1, total + 1, _REPLICATIONS_IN_A_BATCH)
    ]
    ranks, fits = ([f"{batch}.{table}.csv" for batch in batches] for table in ("ranks", "fits"))

    def work(files: Files) -> None:
        from mtirt.simulation.calibration import write_summary

        own_ranks, own_fits = ({name: files[name] for name in each} for each in (ranks, fits))
        write_summary(own_ranks, own_fits, *files.at(*outputs))

    return Job("calibration_summary", None, folder, work, [*ranks, *fits], outputs)


def calibration_report(settings: Settings, folder: Path) -> Job:
    inputs = ["summary.csv", "ranks.csv", "fits.csv"]
    outputs = ["summary.md", "ecdf.pdf", "ecdf.png"]

    def work(files: Files) -> None:
        from mtirt.simulation.calibration import write_report

        write_report(*files.at(*inputs, *outputs))

    return Job("calibration_report", None, folder, work, inputs, outputs)


def _design(settings: Settings) -> dict[str, Any]:
    names = ("main_items", "categories", "style_sd", "task_style_sd")
    return {name: getattr(settings.planner, name) for name in names}


def planner_cell(settings: Settings, folder: Path, cell: str) -> Job:
    (persons, items), output = map(int, cell.split("x")), f"cells/{cell}.csv"
    design = _design(settings) | {"persons": persons, "items": items}
    replications, seed = settings.planner.replications, settings.planner.seed

    def work(files: Files) -> None:
        from mtirt.simulation.planner import run_cell

        run_cell(design, replications, seed, files[output])

    given = {"design": design, "replications": replications, "seed": seed}
    return Job(
        "planner_cell", None, folder, work, [PROGRAM], [output], given, _FITTED, {"cell": cell}
    )


def planner_grid(settings: Settings, folder: Path) -> Job:
    outputs = ["fits.csv", "planner.csv"]
    cells = [
        f"cells/{persons}x{items}.csv"
        for persons in sorted(settings.planner.persons)
        for items in sorted(settings.planner.items)
    ]

    def work(files: Files) -> None:
        from mtirt.simulation.planner import write_grid

        write_grid({cell: files[cell] for cell in cells}, *files.at(*outputs))

    return Job("planner_grid", None, folder, work, cells, outputs)


def planner_report(settings: Settings, folder: Path) -> Job:
    grid, outputs = "planner.csv", ["planner.md", "planner.pdf", "planner.png"]
    design = _design(settings)

    def work(files: Files) -> None:
        from mtirt.simulation.planner import write_report

        write_report(files[grid], design, *files.at(*outputs))

    return Job("planner_report", None, folder, work, [grid], outputs, {"design": design})
