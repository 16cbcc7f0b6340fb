"""The items in the order that the kernels read them."""

from dataclasses import dataclass

import numpy as np

from mtirt.labels.data.dataset import Indices, LabelData
from mtirt.labels.data.patterns import patterns_of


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
        own = {
            item: pattern
            for pattern in patterns_of(data, with_predictors=False)
            if len(pattern.label) or pattern.known >= 0
            for item in pattern.items[: 1 if merge else None]
        }

        def place(item: int) -> tuple[int, list[int], int]:
            # Neighbours that share annotators also share cache lines.
            cells = own[item].annotator * len(data.classes) + own[item].label
            return len(cells), cells.tolist(), item

        items = sorted(own, key=place)
        ordered = [own[item] for item in items]
        return cls(
            np.array(items),
            np.array([len(pattern.items) if merge else 1 for pattern in ordered]),
            data.known[items],
            np.cumulative_sum([len(pattern.label) for pattern in ordered], include_initial=True),
            np.concatenate([pattern.annotator for pattern in ordered]),
            np.concatenate([pattern.label for pattern in ordered]),
        )
