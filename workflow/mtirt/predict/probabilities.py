"""Category probabilities of the rating models, as arrays of [category, row, draw]."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mtirt.arrays import Floats
from mtirt.data.dataset import Dataset, Indices
from mtirt.fit.posterior import Posterior
from mtirt.models import threshold_weights

# Values in one [category, row, draw] array, so that the few in use stay in the CPU's cache.
CHUNK_VALUES = 131_072


def keep_freed_memory() -> None:
    """Stop glibc from handing each chunk's arrays back to the system, only to ask for them again.

    It keeps up to twice the largest block that it has seen freed, if that is under 32 MiB.
    """
    np.empty(30 * 2**20, dtype=np.uint8)


def accumulate(values: NDArray) -> NDArray:
    """Sum cumulatively over the first axis, in place: several times faster than np.cumsum."""
    for index in range(1, len(values)):
        values[index] += values[index - 1]
    return values


class Distribution:
    """The distribution with the given log P(s)/P(s-1), shaped [threshold, row, draw]."""

    def __init__(self, log_odds: Floats) -> None:
        logits = np.empty((len(log_odds) + 1, *log_odds.shape[1:]))
        logits[0] = 0
        for index, step in enumerate(log_odds):
            np.add(logits[index], step, out=logits[index + 1])
        logits -= logits.max(axis=0)
        # Kept because they stay finite where a probability underflows.
        self.logits = logits
        self.probabilities = np.exp(logits)
        self._total = self.probabilities.sum(axis=0)
        self.probabilities *= 1 / self._total

    def log_probability(self, category: Indices) -> Floats:
        """Return the log probability of one category a row, as [row, draw]."""
        return self.logits[category, np.arange(len(category))] - np.log(self._total)


class Predictor:
    """The model's predictor at some rows of one task."""

    def __init__(self, chunk: "Chunk", posterior: Posterior) -> None:
        self._chunk, self._posterior = chunk, posterior
        self._style = (chunk.person, 0 if posterior.model.multitask else chunk.task_index)
        self._beta = posterior.beta[chunk.thresholds].astype(np.float64)
        self._trait = posterior.theta[chunk.person, chunk.trait] * chunk.key[:, np.newaxis]
        if posterior.alpha is not None:
            self._trait *= posterior.alpha[chunk.item]
        self._weights = threshold_weights(len(self._beta) + 1, posterior.style_weights)

    @property
    def style_acts(self) -> bool:
        return self._posterior.model.style_acts(self._weights)

    @cached_property
    def with_style(self) -> Distribution:
        if not self.style_acts:
            return self.without_style
        scale, gamma = self._posterior.gamma_scale, self._posterior.gamma
        if scale is None:
            log_odds = self._trait - self._beta
        else:
            log_odds = self._beta * -scale[self._style].astype(np.float64)
            log_odds += self._shifted_trait
        if gamma is not None:
            log_odds += np.multiply.outer(self._weights, gamma[self._style].astype(np.float64))
        return Distribution(log_odds)

    @cached_property
    def without_style(self) -> Distribution:
        return Distribution(self._trait - self._beta)

    def target(self, remove_shift: bool) -> Distribution:
        """The distribution that the correction carries an answer into."""
        scale, keeps_pull = self._posterior.gamma_scale, self._posterior.model.keeps_item_pull
        if scale is None or (remove_shift and not keeps_pull):
            return self.without_style
        level = self._trait if remove_shift else self._shifted_trait
        if keeps_pull:
            assert self._posterior.item_pull is not None
            level = level + self._posterior.item_pull[self._chunk.person] * self._beta.mean(axis=0)
        return Distribution(level - self._beta)

    @cached_property
    def _shifted_trait(self) -> Floats:
        scale, shift = self._posterior.gamma_scale, self._posterior.gamma_shift
        if scale is None or shift is None:
            return self._trait
        return self._trait + scale[self._style].astype(np.float64) * shift[self._style]


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some rows of one task, and where their parameters are."""

    rows: Indices
    task_index: int
    person: Indices
    item: Indices
    trait: Indices
    key: Floats
    thresholds: Indices  # threshold, row

    def part(self, places: Indices) -> "Chunk":
        person, item, trait = self.person[places], self.item[places], self.trait[places]
        key, thresholds = self.key[places], self.thresholds.take(places, axis=1)
        return Chunk(self.rows[places], self.task_index, person, item, trait, key, thresholds)


def chunks(dataset: Dataset, rows: Indices, n_draws: int) -> Iterator[Chunk]:
    """Cut `rows` into chunks, task after task, keeping their order within a task."""
    keep_freed_memory()
    items = dataset.items
    trait, first = items["trait_index"].to_numpy(), items["first_threshold"].to_numpy()
    key = items["key"].to_numpy(dtype=np.float64)
    tasks = dataset.task_index[rows]
    for index, task in enumerate(dataset.tasks):
        own = rows[tasks == index]
        size = max(1, CHUNK_VALUES // (task.n_categories * n_draws))
        steps = np.arange(task.n_categories - 1)[:, np.newaxis]
        for start in range(0, len(own), size):
            part = own[start : start + size]
            person, item = dataset.person_index[part], dataset.item_index[part]
            yield Chunk(part, index, person, item, trait[item], key[item], first[item] + steps)


def log_likelihood(dataset: Dataset, posterior: Posterior) -> Floats:
    """Return [answered rows, draws], in the data's order. Large: meant for small problems."""
    answered = np.flatnonzero(dataset.category >= 0)
    n_draws = posterior.n_draws
    result = np.empty((len(answered), n_draws))
    for chunk in chunks(dataset, answered, n_draws):
        distribution = Predictor(chunk, posterior).with_style
        places = np.searchsorted(answered, chunk.rows)
        result[places] = distribution.log_probability(dataset.category[chunk.rows])
    return result
