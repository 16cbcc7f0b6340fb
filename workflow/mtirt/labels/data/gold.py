"""Gold labels, which score a result and inform no fit."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.data.findings import Findings
from mtirt.labels.data.classes import Classes
from mtirt.labels.data.dataset import Indices, LabelData, positions, read_text_csv
from mtirt.labels.data.gold_copies import gold_copies
from mtirt.labels.data.true_classes import read_true_classes
from mtirt.own_csv import write_csv
from mtirt.spelling import list_some

logger = logging.getLogger(__name__)


def check_gold(
    data: LabelData, file: Path | str, columns: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the user's gold as a table of item and truth, and the cautions about it."""
    findings = Findings()
    classes = Classes(data.all_classes, data.missing)
    truth = read_true_classes(str(file), "gold", data.items, classes, columns, findings)
    if both := [item for item in truth.index if data.known[item] >= 0]:
        shown = list_some((data.items[at] for at in both), 5)
        differ = [data.items[at] for at in both if data.classes[data.known[at]] != truth[at]]
        findings.cautions.append(
            f"{file}: {len(both):,} of its {len(truth):,} items are also in `known`. The fit is "
            f"told their class, so they are not scored: {shown}."
            + (f" The two files disagree on {list_some(differ, 5)}." if differ else "")
        )
    findings.cautions += [f"{file}: {caution}" for caution in gold_copies(data, truth)]
    table = pd.DataFrame({"item": [data.items[at] for at in truth.index], "truth": list(truth)})
    return table, findings.all_cautions()


def ingest_gold(
    labels: Path, codebook: Path, file: Path | str, columns: Mapping[str, str], output: Path
) -> None:
    data = LabelData.read(labels, codebook)
    table, cautions = check_gold(data, file, columns)
    for caution in cautions:
        logger.warning("%s", caution)
    write_csv(table.assign(**{"simulated": True} if data.simulated else {}), output)


def read_gold(path: Path, data: LabelData) -> Indices:
    """Return each item's true class in `all_classes`, or -1 if it has no gold or is `known`.

    A class that the study lacks is `len(all_classes)`: every model gives it probability 0.
    """
    table = read_text_csv(path)
    classes = positions(data.all_classes, table["truth"])
    items = positions(data.items, table["item"])
    gold = np.full(len(data.items), -1)
    gold[items[items >= 0]] = np.where(classes < 0, len(data.all_classes), classes)[items >= 0]
    return np.where(data.known < 0, gold, -1)
