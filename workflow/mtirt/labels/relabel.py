"""What one more label would tell about each item, and the list of those to label next."""

import numpy as np
import pandas as pd
from scipy.special import entr

from mtirt.core.arrays import Floats
from mtirt.labels.calibration import confusion_given
from mtirt.labels.data.dataset import LabelData

SURE = 0.9  # an item is uncertain if no class has this probability
PANEL = 32
_COLUMNS = ["item", "value_of_label", "label", "probability", "uncertain", "n_labels", "difficulty"]


def value_of_label(data: LabelData, probabilities: Floats) -> Floats:
    """Return the mutual information, in bits, of an item's class and its next label.

    It starts from the probabilities as given, so an item on which two sure models disagree is in
    doubt. The annotator is drawn by workload; a panel from worst to best stands in for them all.
    """
    confusion = confusion_given(data, probabilities)
    order = np.argsort(np.einsum("jkk->j", confusion), kind="stable")
    workload = data.labels_by_annotator[order].cumsum() / len(data.label)
    seats = order[np.searchsorted(workload[:-1], (np.arange(PANEL) + 0.5) / PANEL)]
    nats = np.zeros(len(probabilities))
    for member, n_seats in zip(*np.unique(seats, return_counts=True), strict=True):
        rows = confusion[member]
        noise = probabilities @ entr(rows).sum(axis=1)
        nats += n_seats * (entr(probabilities @ rows) @ np.ones(len(rows)) - noise)
    return np.where(data.known < 0, nats.clip(0), 0) / PANEL / np.log(2)


def rank_for_labelling(open_items: pd.DataFrame, probability: Floats) -> pd.DataFrame:
    """Put first the items about whose class one more label is expected to tell most."""
    table = open_items.assign(probability=probability, uncertain=probability < SURE)[_COLUMNS]
    keys = ["uncertain", "value_of_label", "probability"]
    ranked = table.sort_values(keys, ascending=[False, False, True], kind="stable")
    ranked.insert(0, "rank", np.arange(len(ranked)) + 1)
    return ranked
