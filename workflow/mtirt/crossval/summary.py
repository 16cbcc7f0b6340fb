"""Gather the folds' predictions into cross_validation.csv and cross_validation.md."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from mtirt.crossval.comparison import compare
from mtirt.data.dataset import Dataset, read_own_csv
from mtirt.errors import InputError
from mtirt.measures.in_sample import TASK_MEASURES
from mtirt.own_csv import write_csv
from mtirt.report.markdown import escape_markdown, markdown_table
from mtirt.report.number_format import fixed

_HEADER = ["Model", "Log loss ↓", "SE", "Above best", "SE"]
_HEADER += ["Agree ↑", "Cohen's κ ↑", "r ↑", "MAE ↓", "ICC ↑"]
_LOSSES = ("log_loss", "log_loss_se", "difference", "difference_se")
_NOTES = [
    "Every answer is predicted by a fit that saw neither it nor the person's repeats of the item.",
    "Log loss is the mean of minus the natural log of an answer's posterior mean probability.",
    "Above best is the paired difference from the model with the lowest log loss, among those "
    "that converged if any did. A difference within about two SEs does not separate two models.",
    "The other measures compare the answer with the most probable category. Over all tasks they "
    "are the means of the tasks' values, weighted by their answers.",
]


def summarise_folds(
    ratings: Path,
    codebook: Path,
    predictions: Mapping[str, Path],
    models: list[str],
    n_folds: int,
    csv: Path,
    markdown: Path,
) -> None:
    """`predictions` has the keys "<model>.<fold>", with folds from 1."""
    dataset = Dataset.read(ratings, codebook)
    folds = range(1, n_folds + 1)
    gathered = {
        model: _gather([predictions[f"{model}.{fold}"] for fold in folds], dataset)
        for model in models
    }
    table = compare(gathered, [task.name for task in dataset.tasks])
    write_csv(table.assign(simulated=dataset.simulated), csv, float_format="%.10g")
    failed = {m: sorted(set(rows["fold"][~rows["converged"]])) for m, rows in gathered.items()}
    markdown.write_text(_markdown(table, failed, n_folds, dataset.simulated), encoding="utf-8")


def _gather(files: list[Path], dataset: Dataset) -> pd.DataFrame:
    parts = [read_own_csv(file).assign(fold=fold) for fold, file in enumerate(files, start=1)]
    table = pd.concat(parts).sort_values("row", ignore_index=True)
    if (table["row"] - 1).tolist() != (dataset.category >= 0).nonzero()[0].tolist():
        raise InputError(
            f"{files[0].parent}: the folds do not hold each answer once, so they are from other "
            "data or another number of folds. Delete the folder, and run again."
        )
    return table


def _markdown(
    table: pd.DataFrame, failed: Mapping[str, list[int]], n_folds: int, simulated: bool
) -> str:
    parts = [f"# {n_folds}-fold cross-validation{' (simulated data)' if simulated else ''}"]
    for task, block in table.groupby("task", sort=False):
        rows = [
            [
                row["model"] + ("" if row["converged"] else " (not converged)"),
                *(fixed(row[name], 4) for name in _LOSSES),
                *(fixed(row[name], 3) for name in TASK_MEASURES),
            ]
            for row in block.to_dict("records")
        ]
        title = escape_markdown(str(task)) or "All tasks"
        parts.append(f"## {title} (out-of-sample, {block['n'].iloc[0]:,} answers)")
        parts.append(markdown_table(_HEADER, rows))
    notes = [
        f"{model} did not converge in {len(folds)} of {n_folds} folds "
        f"({', '.join(map(str, folds))}). Do not report its numbers; raise `sampler: draws`."
        for model, folds in failed.items()
        if folds
    ]
    notes += [
        f"{row.model} lacks a measure in {row.task}: {row.note}."
        for row in table.itertuples()
        if row.task and row.note
    ]
    parts += ["## Notes", "\n".join(f"- {escape_markdown(note)}" for note in notes + _NOTES)]
    return "\n\n".join(parts) + "\n"
