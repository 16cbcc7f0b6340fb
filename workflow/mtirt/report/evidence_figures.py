"""The job that draws the evidence on a rating study's models and correction."""

import json
from pathlib import Path

from mtirt.data.dataset import Task, read_own_csv
from mtirt.report.comparison_figure import comparison_figure
from mtirt.report.curves_figure import curves_figure
from mtirt.report.figure_style import print_style, save
from mtirt.report.movement_figure import movement_figure
from mtirt.report.validity_figure import validity_figure

_OF_CORRECTED = ["task", "rating", "corrected", "model", "converged", "simulated"]


def draw_evidence(
    codebook: Path,
    curves: Path,
    corrected: Path,
    validity: Path,
    comparison: Path,
    figures: dict[str, Path],
) -> None:
    """`figures` has the keys `<name>_pdf` and `<name>_png` for each figure."""
    content = json.loads(codebook.read_text(encoding="utf-8"))
    tasks = [Task(**task) for task in content["tasks"]]
    compared = read_own_csv(comparison)
    with print_style():
        drawn = {
            "validity": validity_figure(
                read_own_csv(validity, ("criterion",)), content["simulated"]
            ),
            "category_curves": curves_figure(read_own_csv(curves), tasks, content["simulated"]),
            "raw_corrected": movement_figure(read_own_csv(corrected, columns=_OF_CORRECTED), tasks),
            "model_comparison": comparison_figure(compared[compared["task"].isna()], "answer"),
        }
        for name, figure in drawn.items():
            save(figure, figures[f"{name}_pdf"], figures[f"{name}_png"])
