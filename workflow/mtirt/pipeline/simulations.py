"""The jobs of the calibration and the planner, which belong to no study."""

from pathlib import Path
from typing import Any

from mtirt.pipeline.settings import Settings

# Enough that starting Python is a small part of a job. No result depends on it.
_REPLICATIONS_IN_A_BATCH = 25


def calibration_batches(settings: Settings) -> dict[str, Path]:
    total = settings.calibration.replications
    batches = [
        f"{model}.{first}-{min(first + _REPLICATIONS_IN_A_BATCH - 1, total)}"
        for model in settings.calibration.models
        for first in range(1, total + 1, _REPLICATIONS_IN_A_BATCH)
    ]
    return {
        f"batch_{table}.{batch}": settings.results / f"calibration/batches/{batch}.{table}.csv"
        for table in ("ranks", "fits")
        for batch in batches
    }


def calibration_batch(settings: Settings, model: str, first: str, last: str) -> dict[str, Any]:
    seed = settings.calibration.seed
    return {"model": model, "seed": seed, "first": int(first), "last": int(last)}


def planner_cells(settings: Settings) -> dict[str, Path]:
    return {
        f"cells.{persons}x{items}": settings.results / f"planner/cells/{persons}x{items}.csv"
        for persons in sorted(settings.planner.persons)
        for items in sorted(settings.planner.items)
    }


def planner_design(settings: Settings) -> dict[str, Any]:
    names = ("main_items", "categories", "style_sd", "task_style_sd")
    return {"design": {name: getattr(settings.planner, name) for name in names}}


def planner_cell(settings: Settings, persons: str, side_items: str) -> dict[str, Any]:
    size = {"persons": int(persons), "items": int(side_items)}
    return {
        "design": planner_design(settings)["design"] | size,
        "replications": settings.planner.replications,
        "seed": settings.planner.seed,
    }
