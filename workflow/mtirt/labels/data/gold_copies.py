"""Find inputs of the fit that repeat the gold labels, whatever they are called."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mtirt.labels.data.dataset import LabelData, positions
from mtirt.spelling import list_some

_FEWEST_ITEMS = 20


def gold_copies(data: LabelData, truth: pd.Series) -> Iterator[str]:
    """Yield cautions. `truth` holds class names by the item's position."""
    scored = truth[data.known[truth.index] < 0]
    if len(scored) < _FEWEST_ITEMS or scored.nunique() < 2:
        return
    if names := list(_predictors(data, scored)):
        yield (
            f"the predictor {list_some(names)} has one value for each gold class. If it holds the "
            "true classes, it carries gold into the fit: choose the other `columns` of "
            "`predictors`."
        )
    if names := _annotators(data, scored):
        yield (
            f"the annotator {list_some(names)} gave every scored item its gold class. If gold was "
            "copied from there, the scores are too good: take that annotator out of `labels`."
        )


def _predictors(data: LabelData, scored: pd.Series) -> Iterator[str]:
    """A column of text has become several indicators, which are judged together."""
    columns: dict[str, list[int]] = {}
    for position, name in enumerate(data.predictor_names):
        columns.setdefault(name.partition("=")[0], []).append(position)
    classes = pd.factorize(scored)[0]
    for header, own in columns.items():
        values = data.predictors[np.ix_(scored.index, own)]
        pairs = np.unique(np.column_stack([values, classes]), axis=0)
        if len(pairs) == len(np.unique(values, axis=0)) == scored.nunique():
            yield header


def _annotators(data: LabelData, scored: pd.Series) -> list[str]:
    gold = positions(data.classes, scored.reindex(range(len(data.items)), fill_value=""))
    labels = pd.DataFrame({"item": data.item, "right": data.label == gold[data.item]})
    on_scored = np.isin(data.item, scored.index)
    own = labels[on_scored].groupby(data.annotator[on_scored])
    copies = own["right"].all() & (own["item"].nunique() == len(scored))
    return [data.annotators[at] for at in copies.index[copies]]
