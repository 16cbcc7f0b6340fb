"""Table III as Markdown: the information criteria, then a block per main task."""

from mtirt.report.markdown import escape_markdown, markdown_table
from mtirt.report.table3 import Table3

CRITERIA_HEADER = ["Model", "WAIC ↓", "SE", "LOO ↓", "SE", "High Pareto k"]
TASK_HEADER = ["Model", "Agree ↑", "Cohen's κ ↑", "r ↑", "MAE ↓", "ICC ↑"]


def table3_markdown(table: Table3) -> str:
    rows = [[table.model_label(model), *table.criteria_cells(model)] for model in table.models]
    parts = [f"# {table.title}", "## All tasks", markdown_table(CRITERIA_HEADER, rows)]
    for task in table.tasks:
        rows = [
            [table.model_label(model), *table.task_cells(model, task)] for model in table.models
        ]
        parts += [f"## {escape_markdown(task)} (in-sample)", markdown_table(TASK_HEADER, rows)]
    notes = table.notes({task: task for task in table.tasks})
    parts += ["## Notes", "\n".join(f"- {escape_markdown(note)}" for note in notes)]
    return "\n\n".join(parts) + "\n"
