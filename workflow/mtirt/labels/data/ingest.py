"""Read a user's labels, known labels and predictors into the tidy data."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.data.cells import Cells
from mtirt.data.findings import Findings, name_files
from mtirt.data.personal import aliases_of, personal_caution, personal_ids
from mtirt.errors import InputError
from mtirt.job_log import progress
from mtirt.labels.data.answers import read_classes
from mtirt.labels.data.checks import checks_text, design_cautions
from mtirt.labels.data.classes import Classes, sort_classes
from mtirt.labels.data.dataset import LabelData, positions
from mtirt.labels.data.gather import LabelGathering
from mtirt.labels.data.predictors import read_predictors
from mtirt.labels.data.true_classes import read_true_classes
from mtirt.settings.label_source import LabelsFile
from mtirt.spelling import list_some

logger = logging.getLogger(__name__)


def read_labels(source: LabelsFile) -> tuple[LabelData, str]:
    """Return the data, and a text with the summary of the design and one line a caution."""
    data, cautions = check_labels(source)
    return data, checks_text(data, cautions)


def ingest_labels(labels: Path, codebook: Path, report: Path, **source: Any) -> None:
    """`source` has the fields of a LabelsFile."""
    data, cautions = check_labels(LabelsFile(**source))
    for caution in cautions:
        logger.warning("%s", caution)
    data.write(labels, codebook)
    report.write_text(checks_text(data, cautions), encoding="utf-8")
    progress.info(
        f"{name_files(source['files'])}: read {len(data.label):,} {'simulated ' * data.simulated}"
        f"labels; items: {len(data.items):,}, annotators: {len(data.annotators):,}, "
        f"classes: {len(data.all_classes):,}"
    )


def check_labels(source: LabelsFile) -> tuple[LabelData, list[str]]:
    """Return the data and the cautions about them, or raise an InputError with the problems."""
    findings = Findings()
    gathered = LabelGathering(source, findings)
    cells, items = gathered.cells, gathered.ids["item"]
    labels, all_classes = read_classes(cells, source, findings)
    if labels.empty:
        raise InputError(
            f"{gathered.files}: every label is missing. Check `missing` and `columns`."
        )

    known = pd.Series(dtype=object)
    if source.known:
        choices, closed = Classes(all_classes, source.missing), bool(source.classes)
        known = read_true_classes(
            source.known, "known", items, choices, source.columns, findings, closed
        )
    used = {*labels.unique(), *known}
    all_classes = list(source.classes) or sort_classes(used)
    classes = [name for name in all_classes if name in used]
    if len(classes) < 2:
        raise InputError(
            f"{gathered.files}: every label is {classes[0]!r}, and a model needs two classes in "
            "use. Check `columns` and `missing`. If an empty cell or NA is an answer, write it out "
            "and list it in `classes`."
        )

    active = set(cells.distinct("person"))
    annotators = [name for name in gathered.ids["annotator"] if name in active]
    if idle := [name for name in gathered.ids["annotator"] if name not in active]:
        findings.note(gathered.files, f"left out annotators with no label: {list_some(idle)}.")
    _note_repeats(cells, labels, findings)
    predictors = read_predictors(source, items, findings)
    personal = personal_ids(gathered.ids["annotator"], [source.columns.get("annotator", "")])
    if aliases := aliases_of(personal, annotators, "annotator"):
        findings.cautions.append(personal_caution("annotator", "annotators.csv"))
    data = LabelData(
        items,
        annotators,
        classes,
        positions(items, cells.table["item"]),
        positions(annotators, cells.table["person"]),
        positions(classes, labels),
        all_classes,
        positions(classes, known.reindex(range(len(items)), fill_value="")),
        np.array(list(predictors.values())).T,
        list(predictors),
        gathered.simulated,
        list(source.missing),
        aliases,
    )
    return data, [*findings.all_cautions(), *design_cautions(data)]


def _note_repeats(cells: Cells, labels: pd.Series, findings: Findings) -> None:
    pairs = cells.table[["item", "person"]]
    if (again := pairs.duplicated()).any():
        same = pairs.assign(label=labels).duplicated().sum()
        findings.cautions.append(
            f"{cells.place(again)}: an annotator labels an item again. Each repeat counts as "
            f"another label; {same:,} of {again.sum():,} equal an earlier one. Remove any that are "
            "copies, which would make the results too sure."
        )
