"""Entry points of the report stage. Paths in the docstrings start at the study's folder.

The inputs carry their own `converged` and `simulated` flags.
"""

from pathlib import Path

from mtirt.data.dataset import read_own_csv
from mtirt.measures.statistic import read_statistics
from mtirt.own_csv import write_csv
from mtirt.report.published_comparison import compare, comparison_markdown
from mtirt.report.table3 import Table3
from mtirt.report.table3_latex import table3_latex
from mtirt.report.table3_markdown import table3_markdown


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
    from mtirt.report.fig2 import fig2
    from mtirt.report.figure_style import print_style, save

    with print_style():
        save(fig2(read_statistics(style_statistics)), pdf, png)


def draw_fig3(style_statistics: Path, persons: Path, pdf: Path, png: Path) -> None:
    """Draw Fig. 3. Only for a study that has mtGPCM_RSt.

    Reads: style_statistics style_statistics.csv, persons mtGPCM_RSt/persons.csv.
    Writes: pdf figures/fig3.pdf, png figures/fig3.png.
    """
    from mtirt.report.fig3 import fig3
    from mtirt.report.figure_style import print_style, save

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
