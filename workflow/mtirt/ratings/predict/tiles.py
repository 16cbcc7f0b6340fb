"""Cut a study into tiles of one task's items by persons, whose draws fit in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mtirt.core.arrays import Indices
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.fit.posterior import AnyPosterior, Posterior
from mtirt.ratings.model import TERMS
from mtirt.ratings.predict import probabilities
from mtirt.ratings.predict.correction import ItemPull
from mtirt.ratings.predict.probabilities import Chunk

# Thresholds times draws in a tile, and the same for persons times their values.
TILE_VALUES = 24_000_000


@dataclass(frozen=True, eq=False)
class Tile:
    """`whole` numbers persons, items, traits and thresholds as `posterior` holds them."""

    posterior: Posterior
    whole: Chunk

    def chunks(self, places: Indices) -> Iterator[Chunk]:
        """Cut some of the tile's rows, given by their places in it, into chunks."""
        values = self.whole.task.n_categories * self.posterior.n_draws
        size = max(1, probabilities.CHUNK_VALUES // values)
        for start in range(0, len(places), size):
            yield self.whole.part(places[start : start + size])

    def thinned(self, draws: Indices) -> "Tile":
        return Tile(self.posterior.take(draws), self.whole)


def tiles(dataset: Dataset, source: AnyPosterior, task: int) -> Iterator[Tile]:
    """Yield tiles that hold each of the task's rows once, and in their order."""
    probabilities.keep_freed_memory()
    items, n_steps = dataset.items, dataset.tasks[task].n_thresholds
    trait, first = items["trait_index"].to_numpy(), items["first_threshold"].to_numpy()
    key = items["key"].to_numpy(dtype=np.float64)
    steps, style = np.arange(n_steps)[:, np.newaxis], 0 if source.model.multitask else task
    model = replace(source.model, multitask=True)  # within one task, a person has one style
    of_fit = partial(Posterior, model, source.priors, source.style_weights, source.n_chains)
    pull = ItemPull(dataset, source)
    room = TILE_VALUES // source.n_draws
    own = np.flatnonzero(dataset.task_index == task)
    for some_items, with_items in _bands(own, dataset.item_index, room // n_steps):
        thresholds = slice(first[some_items.start], first[some_items.stop - 1] + n_steps)
        traits = slice(trait[some_items].min(), trait[some_items].max() + 1)
        of_items: dict[str, Any] = {
            "beta": source.block("beta", thresholds),
            "alpha": source.block("alpha", some_items),
        }
        # A person has traits, terms of style, and a factor for each threshold.
        n_persons = room // (traits.stop - traits.start + len(TERMS) + n_steps)
        for persons, rows in _bands(with_items, dataset.person_index, n_persons):
            of_persons: dict[str, Any] = {
                term.name: source.block(term.name, persons, slice(style, style + 1))
                for term in source.model.terms
            }
            of_persons["theta"] = source.block("theta", persons, traits)
            of_persons["item_pull"] = pull.of(persons)
            item = dataset.item_index[rows]
            whole = Chunk(
                rows,
                task,
                dataset.tasks[task],
                dataset.person_index[rows] - persons.start,
                item - some_items.start,
                trait[item] - traits.start,
                key[item],
                first[item] - thresholds.start + steps,
            )
            yield Tile(of_fit(**of_items, **of_persons), whole)


def _bands(rows: Indices, index: Indices, width: int) -> Iterator[tuple[slice, Indices]]:
    """Group rows so that each group's `index` lies in a range of at most this width."""
    if not len(rows):
        return
    band = (index[rows] - index[rows].min()) // max(1, width)
    order = np.argsort(band, kind="stable")
    for part in np.split(rows[order], np.flatnonzero(np.diff(band[order])) + 1):
        yield slice(index[part].min(), index[part].max() + 1), part
