"""Table III for pdfLaTeX with booktabs. The file compiles alone, and also through \\input."""

from typing import TypeVar

from mtirt.measures.in_sample import TASK_MEASURES
from mtirt.report.latex import can_typeset, escape_latex
from mtirt.report.table3 import Table3
from mtirt.report.task_labels import task_labels

T = TypeVar("T")

# These fit the narrow text block of the article class, with a row for every model.
TASKS_PER_BLOCK = 2
BLOCKS_PER_FLOAT = 2
# LaTeX holds back only so many floats before it gives up.
FLOATS_PER_FLUSH = 10

# \begin{document} sets \@nodocument to \relax, which tells the two uses apart.
OPENING = r"""% Run pdflatex on this file, or \input it into a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\mtirtfinish{}
\else
  \documentclass{article}
  \usepackage{booktabs}
  \pagestyle{empty}
  \def\mtirtfinish{\end{document}}
  \begin{document}
\fi"""
RENAMED_NOTE = "A task whose name pdfLaTeX cannot set is numbered by its position in table3.csv."
CRITERIA_HEADER = r"Model & WAIC & SE & LOO & SE & High Pareto $k$ \\"
TASK_HEADER = r" & Agree & $\kappa_{\mathrm{Cohen}}$ & $r$ & MAE & ICC"


def table3_latex(table: Table3) -> str:
    labels = task_labels(table.tasks, can_typeset)
    renamed = {task: label for task, label in labels.items() if task != label}
    # The first block, which has no task, holds the information criteria.
    blocks = [[], *_batches(table.tasks, TASKS_PER_BLOCK)]

    lines = [OPENING, *(f"% {label} is {task!r}" for task, label in renamed.items())]
    for number, batch in enumerate(_batches(blocks, BLOCKS_PER_FLOAT)):
        tabulars = [
            _task_block(table, tasks, labels) if tasks else _criteria_block(table)
            for tasks in batch
        ]
        shown = {task: labels[task] for tasks in batch for task in tasks}
        # A float may land on a page of its own, so each has its notes.
        notes = table.notes(shown)
        if shown.keys() & renamed.keys():
            notes.append(RENAMED_NOTE)
        if number and number % FLOATS_PER_FLUSH == 0:
            lines.append(r"\clearpage")
        lines += [
            r"\begin{table*}[tp]",
            rf"\caption{{{table.title}{', continued' if number else ''}}}",
            r"\smallskip\centering\footnotesize\setlength{\tabcolsep}{2pt}",
            "\n\\par\\medskip\n".join(tabulars),
            r"\par\medskip\parbox{\linewidth}{\raggedright",
            *map(escape_latex, notes),
            "}",
            r"\end{table*}",
        ]
    return "\n".join([*lines, r"\mtirtfinish", ""])


def _criteria_block(table: Table3) -> str:
    rows = [_row(table, model, table.criteria_cells(model)) for model in table.models]
    return _tabular("lrrrrr", [CRITERIA_HEADER], rows)


def _task_block(table: Table3, tasks: list[str], labels: dict[str, str]) -> str:
    width = len(TASK_MEASURES)
    names = "".join(
        rf" & \multicolumn{{{width}}}{{c}}{{\parbox[b]{{13em}}{{\centering "
        rf"{escape_latex(labels[task])} (in-sample)}}}}"
        for task in tasks
    )
    rules = "".join(
        rf"\cmidrule(lr){{{2 + width * index}-{1 + width * (index + 1)}}}"
        for index in range(len(tasks))
    )
    header = [names + r" \\", rules, "Model" + TASK_HEADER * len(tasks) + r" \\"]
    rows = [
        _row(table, model, [cell for task in tasks for cell in table.task_cells(model, task)])
        for model in table.models
    ]
    return _tabular("l" + "r" * width * len(tasks), header, rows)


def _row(table: Table3, model: str, numbers: list[str]) -> str:
    cells = [number.replace("-", "$-$").replace("–", "--") for number in numbers]
    return " & ".join([escape_latex(table.model_label(model)), *cells]) + r" \\"


def _tabular(columns: str, header: list[str], rows: list[str]) -> str:
    body = [r"\toprule", *header, r"\midrule", *rows, r"\bottomrule"]
    opening = rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{columns}@{{}}}}"
    return "\n".join([opening, *body, r"\end{tabular*}"])


def _batches(values: list[T], size: int) -> list[list[T]]:
    return [values[start : start + size] for start in range(0, len(values), size)]
