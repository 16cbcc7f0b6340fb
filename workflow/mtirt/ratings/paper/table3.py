"""Table III, as CSV, Markdown and LaTeX."""

from typing import TypeVar

import pandas as pd

from mtirt.config.settings import FAST_NOTE
from mtirt.core.errors import InputError
from mtirt.ratings.paper.statistics import HIGH_P_WAIC, TASK_MEASURES
from mtirt.render.blocks import (
    Block,
    Bullets,
    Heading,
    Table,
    text_then_numbers,
)
from mtirt.render.markup import (
    can_typeset,
    escape_latex,
    markdown,
    task_labels,
)
from mtirt.render.wording import fixed

COUNTS = ("pareto_k_high", "pareto_k_above_1", "pareto_k_undefined", "p_waic_high")
DIAGNOSTICS = ("p_waic", "p_loo", "pareto_k_max", *COUNTS)
NOT_CONVERGED_MARK = "†"
CRITERIA_HEADER = ["Model", "WAIC ↓", "SE", "LOO ↓", "SE", "High Pareto k"]
TASK_HEADER = ["Model", "Agree ↑", "Cohen's κ ↑", "r ↑", "MAE ↓", "ICC ↑"]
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
_LATEX_CRITERIA = r"Model & WAIC & SE & LOO & SE & High Pareto $k$ \\"
_LATEX_TASKS = r" & Agree & $\kappa_{\mathrm{Cohen}}$ & $r$ & MAE & ICC"


class Table3:
    def __init__(self, measures: dict[str, pd.DataFrame]) -> None:
        """`measures` maps each model to its measures.csv."""
        self._long = pd.concat(measures.values(), ignore_index=True)
        self._rows = self._long.set_index(["model", "task", "statistic"]).to_dict("index")
        self.models = list(measures)
        self.tasks = [task for task in self._long["task"].unique() if task]
        self.converged = {model: bool(rows["converged"].all()) for model, rows in measures.items()}
        self.simulated = bool(self._long["simulated"].any())

    @property
    def title(self) -> str:
        return "Predictive performance of the models" + (" (simulated data)" * self.simulated)

    def wide(self) -> pd.DataFrame:
        for task in self.tasks:
            if f"{task}_cohen" in self.tasks:
                raise InputError(
                    f"table3.csv: the main tasks {task!r} and {task + '_cohen'!r} would share the "
                    f"column {task + '_cohen_kappa'!r}. Rename one of them."
                )
        table = pd.DataFrame([self._wide_row(model) for model in self.models])
        return table.astype(dict.fromkeys(COUNTS, int))

    def model_label(self, model: str) -> str:
        return model if self.converged[model] else model + NOT_CONVERGED_MARK

    def criteria_cells(self, model: str) -> list[str]:
        """WAIC, its SE, LOO, its SE, and the count of high Pareto k."""
        numbers = [*self._criteria(model).values(), self._value(model, "pareto_k_high")]
        return [fixed(number, 0) for number in numbers]

    def task_cells(self, model: str, task: str) -> list[str]:
        return [fixed(self._value(model, name, task), 3) for name in TASK_MEASURES]

    def notes(self, task_labels: dict[str, str]) -> list[str]:
        """Plain sentences to print below a table of the tasks in `task_labels`."""
        notes = [
            "WAIC and LOO (PSIS) cover all tasks, on the deviance scale; lower is better.",
            "The measures per task are in-sample: they compare the ratings that were fitted with "
            "their predictions. Agree is percent agreement as a share (the kappa of Kumano & "
            "Nomura, 2019), and ICC is ICC(2,1).",
        ]
        if "method" in self._long:
            notes.insert(0, FAST_NOTE)
        if self.simulated:
            notes.insert(0, "The data are simulated.")
        if not all(self.converged.values()):
            notes.append(f"{NOT_CONVERGED_MARK} Not converged: do not rely on these rows.")
        if models := self._models_with("pareto_k_high"):
            notes.append(f"High Pareto k makes LOO unreliable for some ratings in {models}.")
        if models := self._models_with("pareto_k_undefined"):
            notes.append(f"Pareto k could not be estimated for some ratings in {models}.")
        if models := self._models_with("p_waic_high"):
            notes.append(
                f"Some ratings have a WAIC penalty above {HIGH_P_WAIC} in {models}; prefer LOO."
            )
        shown = self._long["task"].isin(["", *task_labels])
        absent = self._long[shown & self._long["value"].isna()]
        for (task, why), rows in absent.groupby(["task", "note"], sort=False):
            names, models = (", ".join(rows[column].unique()) for column in ("statistic", "model"))
            where = f" in {task_labels[task]}" if task else ""
            notes.append(f"No {names}{where} for {models}: {why}.")
        return notes

    def _value(self, model: str, statistic: str, task: str = "") -> float:
        return self._rows[model, task, statistic]["value"]

    def _criteria(self, model: str) -> dict[str, float]:
        return {
            name + suffix: self._rows[model, "", name][column]
            for name in ("waic", "loo")
            for suffix, column in (("", "value"), ("_se", "se"))
        }

    def _models_with(self, count: str) -> str:
        return ", ".join(model for model in self.models if self._value(model, count))

    def _wide_row(self, model: str) -> dict[str, object]:
        absent = self._long[(self._long["model"] == model) & self._long["value"].isna()]
        reasons = [
            f"{row.task}{'_' if row.task else ''}{row.statistic}: {row.note}"
            for row in absent.itertuples()
        ]
        return {
            "model": model,
            **self._criteria(model),
            **{
                f"{task}_{name}": self._value(model, name, task)
                for task in self.tasks
                for name in TASK_MEASURES
            },
            **{name: self._value(model, name) for name in DIAGNOSTICS},
            "n_ratings": int(self._rows[model, "", "waic"]["n"]),
            "note": "; ".join(["the measures per task are in-sample", *reasons]),
            "converged": self.converged[model],
            "simulated": self.simulated,
        }


def table3_markdown(table: Table3) -> str:
    rows = [[table.model_label(model), *table.criteria_cells(model)] for model in table.models]
    blocks: list[Block] = [
        Heading("All tasks"),
        Table("", text_then_numbers(CRITERIA_HEADER), rows),
    ]
    for task in table.tasks:
        rows = [
            [table.model_label(model), *table.task_cells(model, task)] for model in table.models
        ]
        blocks += [Heading(f"{task} (in-sample)"), Table("", text_then_numbers(TASK_HEADER), rows)]
    notes = table.notes({task: task for task in table.tasks})
    return markdown(table.title, [*blocks, Heading("Notes"), Bullets(notes)])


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
    return _tabular("lrrrrr", [_LATEX_CRITERIA], rows)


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
    header = [names + r" \\", rules, "Model" + _LATEX_TASKS * len(tasks) + r" \\"]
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
