"""Read what is known about the items into numbers that can predict their difficulty."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mtirt.arrays import Floats
from mtirt.data.findings import Findings
from mtirt.data.labels import means_no_answer
from mtirt.data.measurements import CODE_FOR_MISSING, as_number, is_number, number_fault
from mtirt.labels.data.classes import Classes, name_classes
from mtirt.labels.data.item_file import ItemFile
from mtirt.settings.label_source import LabelsFile
from mtirt.spelling import list_some, suggest

MOST_LEVELS = 30
_OR_LEAVE_OUT = "or leave the column out with `predictors: {file: ..., columns: [...]}`."


def read_predictors(source: LabelsFile, items: list[str], findings: Findings) -> dict[str, Floats]:
    """Return a value for each item by predictor. A column of text gives indicators."""
    if not source.predictors:
        return {}
    patterns = source.predictor_columns
    table = ItemFile(source.predictors, "predictors", items, source.columns, findings, patterns)
    if len(lacking := np.setdiff1d(np.arange(len(items)), table.item)):
        findings.problems.append(
            f"{table.name}: there is no row for the items "
            f"{list_some((items[at] for at in lacking), 5)}. Add a row for every item."
        )
    columns = _chosen_columns(table, patterns)
    findings.stop_at_problems()
    predictors: dict[str, Floats] = {}
    for position in columns:
        found = _read_column(table, position)
        if twice := sorted(found.keys() & predictors.keys()):
            findings.problems.append(
                f"{table.name}, header: two predictors are called {twice[0]!r}. Rename a column."
            )
        predictors |= found
    findings.stop_at_problems()
    return predictors


def _chosen_columns(table: ItemFile, patterns: Sequence[str]) -> list[int]:
    file = table.file
    chosen = [] if patterns else [at for at in table.others if table.header(at)]
    for pattern in patterns:
        if not (found := [at for at in file.headers.match(pattern) if at in table.others]):
            choices = suggest(pattern, map(table.header, table.others))
            file.fault(f"{pattern!r}, in the `columns` of `predictors`, matches nothing. {choices}")
        chosen += found
    if not patterns and not chosen:
        file.fault("there is no column beside the item. Add one, or remove `predictors`.")
    elif not patterns and len(chosen) < len(table.others):
        table.findings.note(table.name, "left out a column that has no header.")
    chosen = [at for at in dict.fromkeys(chosen) if file.claim(at, "predictor")]
    table.findings.problems += file.problems
    return chosen


def _read_column(table: ItemFile, position: int) -> dict[str, Floats]:
    header, texts, rows = table.header(position), table.texts(position), table.item >= 0
    labels = table.file.labels(position)
    if labels.keys() >= set(texts[rows]):
        texts = np.array([labels.get(text, text) for text in texts], dtype=object)
    counts = Counter(texts[rows])

    def place(values: Sequence[str]) -> str:
        return f"{table.place(rows & pd.Index(texts).isin(values))}, column {header!r}"

    def refuse(values: Sequence[str], fault: str) -> dict[str, Floats]:
        table.findings.problems.append(f"{place(values)}: {fault}, {_OR_LEAVE_OUT}")
        return {}

    if absent := list(filter(Classes([]).is_missing, counts)):
        return refuse(absent, f"the value is missing ({list_some(absent)}). Fill it in")
    numbers = [text for text in counts if is_number(text)]
    numeric = 2 * sum(counts[text] for text in numbers) >= counts.total()
    values: dict[str, float | str]
    if numeric:
        if fault := number_fault(list(counts)):
            return refuse(*fault)
        values = {text: as_number(text) for text in numbers}
    else:
        levels = Classes(name_classes(counts))
        if len(levels.names) > min(MOST_LEVELS, max(2, counts.total() - 1)):
            return refuse(
                list(counts),
                f"{len(levels.names):,} different texts, such as {levels.names[0][:30]!r}, are too "
                "many for categories. Write plain numbers, merge categories",
            )
        values = {text: levels.find(text)[0] for text in counts}
    if odd := [t for t in counts if means_no_answer(t) or CODE_FOR_MISSING.fullmatch(t)]:
        table.findings.cautions.append(
            f"{place(odd)}: {list_some(odd)} is read as a real value. If it means that the value "
            "is missing, fill it in."
        )
    read = pd.Index(texts).map(values).to_numpy(dtype=object)
    column = table.by_item(read, rows, f"value of {header!r}").sort_index().to_numpy()
    if len(set(column)) == 1:
        table.findings.note(table.name, f"left out {header!r}, which is the same for every item.")
        return {}
    if numeric:
        return {header: column.astype(float)}
    first, *rest = levels.names
    table.findings.note(
        table.name, f"{header!r} holds text, so each of {list_some(rest)} is set against {first!r}."
    )
    return {f"{header}={level}": (column == level).astype(float) for level in rest}
