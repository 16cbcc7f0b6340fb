"""The stages that present a rating study: its printed tables, figures and pages.

The inputs carry their own `converged` and `simulated` flags.
"""

import json
from functools import partial
from pathlib import Path
from typing import Any

from mtirt.io.tables import read_own_csv, write_csv
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.decide.comparison import OVERALL
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.paper.published import compare, comparison_markdown
from mtirt.ratings.paper.statistics import read_statistics
from mtirt.ratings.paper.table3 import Table3, table3_latex, table3_markdown
from mtirt.ratings.report.checks import check_summary
from mtirt.ratings.report.figures import (
    curves_figure,
    group_figure,
    movement_figure,
    rates_figure,
    shares_figure,
    validity_figure,
)
from mtirt.ratings.report.page import build_page
from mtirt.ratings.report.recommendation import recommendation_markdown
from mtirt.ratings.scores.workbook import (
    write_xlsx,
)
from mtirt.render.comparison import comparison_figure
from mtirt.render.figures import print_style, save
from mtirt.render.html import write_page
from mtirt.render.markup import write_summary
from mtirt.render.provenance import StudyFiles

_OF_CORRECTED = ["task", "rating", "corrected", "model", "converged", "simulated"]
_TEXT = ("flags", "of", "versus", "group", "reference")
_TEXT_COLUMNS = (
    *("person", "task", "item", "subscale", "scale", "other_scale", "group", "reference"),
    *("answer_in_file", "model", "reason", "measure", "version", "note", "assumption"),
    *("level", "criterion", "other_task", "flags"),
)


def write_table3(measures: dict[str, Path], csv: Path, markdown: Path, latex: Path) -> None:
    """Write Table III, with rows in the order of `measures`.

    Reads: measures <model>/measures.csv, for every model of the study.
    Writes: csv table3.csv, markdown table3.md, latex table3.tex.
    """
    table = Table3({model: read_statistics(path) for model, path in measures.items()})
    write_csv(table.wide(), csv)
    markdown.write_text(table3_markdown(table), encoding="utf-8")
    latex.write_text(table3_latex(table), encoding="utf-8")


def draw_fig2(style_statistics: Path, pdf: Path, png: Path) -> None:
    """Draw Fig. 2 a and b. Only for a study that has both GPCM_RSt and mtGPCM_RSt.

    Reads: style_statistics style_statistics.csv.
    Writes: pdf figures/fig2.pdf, png figures/fig2.png.
    """
    # Matplotlib is slow to import, and the table jobs do without it.
    from mtirt.ratings.paper.figures import fig2
    from mtirt.render.figures import print_style, save

    with print_style():
        save(fig2(read_statistics(style_statistics)), pdf, png)


def draw_fig3(style_statistics: Path, persons: Path, pdf: Path, png: Path) -> None:
    """Draw Fig. 3. Only for a study that has mtGPCM_RSt.

    Reads: style_statistics style_statistics.csv, persons mtGPCM_RSt/persons.csv.
    Writes: pdf figures/fig3.pdf, png figures/fig3.png.
    """
    from mtirt.ratings.paper.figures import fig3
    from mtirt.render.figures import print_style, save

    with print_style():
        save(fig3(read_statistics(style_statistics), read_own_csv(persons)), pdf, png)


def compare_published(
    basic_statistics: Path,
    style_statistics: Path,
    measures: dict[str, Path],
    csv: Path,
    markdown: Path,
) -> None:
    """Set each published value beside ours. Only for the `paper` design, with any set of models.

    Reads: basic_statistics basic_statistics.csv, style_statistics style_statistics.csv,
        measures <model>/measures.csv for every model of the study.
    Writes: csv published_comparison.csv, markdown published_comparison.md.
    """
    paths = [basic_statistics, style_statistics, *measures.values()]
    comparison = compare([read_statistics(path) for path in paths])
    write_csv(comparison, csv)
    markdown.write_text(comparison_markdown(comparison), encoding="utf-8")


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


def draw_checks(
    shares: Path, rates: Path, shares_pdf: Path, shares_png: Path, rates_pdf: Path, rates_png: Path
) -> None:
    by_category = read_own_csv(shares)
    with print_style():
        save(shares_figure(by_category), shares_pdf, shares_png)
        save(rates_figure(read_own_csv(rates), by_category), rates_pdf, rates_png)


def summarise_checks(
    shares: Path, rates: Path, person_fit: Path, item_fit: Path, sensitivity: Path, summary: Path
) -> None:
    paths = shares, rates, person_fit, item_fit, sensitivity
    tables = [read_own_csv(path, text=_TEXT) for path in paths]
    summary.write_text(check_summary(*tables), encoding="utf-8")


def draw_groups(contrasts: Path, codebook: Path, pdf: Path, png: Path) -> None:
    table = read_own_csv(contrasts, text=("scale", "group", "reference", "model"))
    simulated = json.loads(codebook.read_text(encoding="utf-8"))["simulated"]
    with print_style():
        save(group_figure(table, simulated), pdf, png)


def write_report(files: dict[str, Path], study: dict[str, Any], html: Path, summary: Path) -> None:
    """`files` maps paths in the study's folder to files, and `study` is its resolved config."""
    page = build_page(StudyFiles(files), study)
    write_page(page, html)
    write_summary(page, summary)


def write_recommendation_page(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    comparison: Path,
    transfer: Path,
    priors: str,
    output: Path,
    reliability: Path | None = None,
) -> None:
    dataset, decision = Dataset.read(ratings, codebook), Recommendation.read(recommendation)
    compared, tested = (read_own_csv(p).fillna({"task": OVERALL}) for p in (comparison, transfer))
    measured = read_own_csv(reliability).fillna({"task": OVERALL}) if reliability else None
    page = recommendation_markdown(dataset, decision, compared, tested, measured, priors)
    output.write_text(page, encoding="utf-8")


def write_workbook(recommendation: Path, tables: dict[str, Path], output: Path) -> None:
    """`tables` maps names in SHEETS to CSV files."""
    read = {name: partial(read_own_csv, path, _TEXT_COLUMNS) for name, path in tables.items()}
    write_xlsx(Recommendation.read(recommendation), read, output)
