"""The items in the order that the kernels read them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from mtirt.labels.data.dataset import Indices, LabelData


@dataclass(frozen=True, eq=False)
class Patterns:
    """Items with few labels come first. Those with neither a label nor a known class are absent."""

    item: Indices  # the first item that has each pattern
    copies: Indices
    known: Indices
    first_label: Indices
    annotator: Indices
    answer: Indices

    @classmethod
    def of(cls, data: LabelData, merge: bool) -> "Patterns":
        """With `merge`, items that have the same labels and known class come once."""
        size = len(data.classes)
        cells = data.annotator * size + data.label
        ends = np.cumsum(data.votes.sum(axis=1))[:-1]
        by_item = np.split(cells[np.lexsort((cells, data.item))], ends)
        first: dict[object, int] = {}
        copies: Counter[int] = Counter()
        for item, (own, known) in enumerate(zip(by_item, data.known, strict=True)):
            if len(own) or known >= 0:
                copies[first.setdefault((own.tobytes(), known) if merge else item, item)] += 1
        # Neighbours that share annotators also share cache lines.
        items = sorted(copies, key=lambda item: (len(by_item[item]), by_item[item].tolist()))
        annotator, answer = np.divmod(np.concatenate([by_item[item] for item in items]), size)
        return cls(
            np.array(items),
            np.array([copies[item] for item in items]),
            data.known[items],
            np.cumulative_sum([len(by_item[item]) for item in items], include_initial=True),
            annotator,
            answer,
        )
