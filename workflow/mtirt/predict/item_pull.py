"""What the combined model's correction keeps of lambda's effect on an item's location.

A person with a large lambda follows the items' leaning further, and so gets another scale score.
That may be style or trait, and the ratings cannot tell. Taken all for style, real scale scores
came out less valid than raw ones. Taken all for trait, a difference in style alone grew. So half
of it is kept, and nothing of what the person's whole group shares.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from mtirt.data.dataset import Dataset
from mtirt.fit.posterior import Draws, Posterior
from mtirt.fit.stored import AnyPosterior

_KEPT = 0.5
_PERSONS_AT_ONCE = 1000


class ItemPull:
    def __init__(self, dataset: Dataset, source: AnyPosterior) -> None:
        self._source = source
        groups = pd.Series([dataset.groups.get(person, "") for person in dataset.persons])
        self._group, names = pd.factorize(groups)
        self._log_means = np.zeros((len(names), source.n_draws))
        # Without groups the typical lambda is 1.
        if source.model.keeps_item_pull and len(names) > 1:
            for start in range(0, len(groups), _PERSONS_AT_ONCE):
                persons = slice(start, start + _PERSONS_AT_ONCE)
                np.add.at(self._log_means, self._group[persons], np.log(self._scale(persons)))
            self._log_means /= np.bincount(self._group)[:, np.newaxis]

    def of(self, persons: slice) -> Draws | None:
        """Return [person, draw]: the multiple of an item's location that stays in the target."""
        if not self._source.model.keeps_item_pull:
            return None
        return _KEPT * (np.exp(self._log_means[self._group[persons]]) - self._scale(persons))

    def _scale(self, persons: slice) -> Draws:
        values = self._source.block("gamma_scale", persons)
        assert values is not None
        return values[:, 0]


def with_item_pull(dataset: Dataset, posterior: Posterior) -> Posterior:
    return replace(posterior, item_pull=ItemPull(dataset, posterior).of(slice(None)))
