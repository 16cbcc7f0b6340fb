"""Category probabilities of the rating models, as arrays of [category, row, draw].

`Predictor` serves every family, in log space. `Odds` is a faster way for the tuned one, which takes
the exponentials of an item's and of a person's terms once. Its products can leave the range of
floating point: callers compute under `within_range`, and turn to `Predictor` if it raises.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.special import expit

from mtirt.core.arrays import Floats, Indices
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.families import SLIDER, Family
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import SHIFT, STRETCH, Term
from mtirt.sampling.draws import Draws

# Values in one [category, row, draw] array, so that the few in use stay in the CPU's cache.
CHUNK_VALUES = 131_072
Precision = type[np.floating]
# Ratings times draws up to which double precision costs too little time to give it up.
MOST_IN_DOUBLE = 8_000_000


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
    """A family's distribution at a predictor shaped [threshold, row, draw]."""

    def __init__(self, family: Family, predictor: Floats) -> None:
        self._family, self._predictor = family, predictor

    @cached_property
    def logits(self) -> Floats:
        """They stay finite where a probability underflows."""
        logits = self._family.logits(self._predictor)
        logits -= logits.max(axis=0)
        return logits

    @cached_property
    def probabilities(self) -> Floats:
        mass = np.exp(self.logits)
        mass *= 1 / mass.sum(axis=0)
        return mass

    def log_probability(self, category: Indices) -> Floats:
        """Return the log probability of one category a row, as [row, draw]."""
        # The likeliest category has a logit of 0.
        own = self.logits[category, np.arange(len(category))]
        return own + np.log(self.probabilities.max(axis=0))

    def simulate(self, uniform: Floats) -> Indices:
        """Return the categories at these quantiles."""
        return (accumulate(self.probabilities[:-1].copy()) <= uniform).sum(axis=0)


class SliderDistribution(Distribution):
    """A graded one over the slider's cells, whose predictor is interpolated between the knots."""

    def __init__(self, task: Task, at_knots: Floats) -> None:
        self._at_knots, edges = at_knots, np.arange(1, task.n_categories)
        units = np.eye(task.n_thresholds)
        self._between = np.column_stack([np.interp(edges, task.knots, unit) for unit in units])

    @cached_property
    def logits(self) -> Floats:
        return SLIDER.logits(np.tensordot(self._between, self._at_knots, 1))

    @cached_property
    def probabilities(self) -> Floats:
        below = expit(np.tensordot(-self._between, self._at_knots, 1))
        return np.diff(below, axis=0, prepend=0, append=1).clip(0)

    def log_probability(self, category: Indices) -> Floats:
        """From the cell's two edges alone."""
        top = len(self._between)
        edges = self._between[np.clip([category - 1, category], 0, top - 1)]
        logits = SLIDER.logits(np.einsum("erk,krd->erd", edges, self._at_knots))
        return logits[(category > 0) + 1 * (category == top), np.arange(len(category))]


class Predictor:
    """The model's predictor at some rows of one task."""

    def __init__(
        self, chunk: "Chunk", posterior: Posterior, precision: DTypeLike = np.float64
    ) -> None:
        self._chunk, self._posterior = chunk, posterior
        self._family = posterior.model.family_of(chunk.task)
        self._style = (chunk.person, 0 if posterior.model.multitask else chunk.task_index)
        self._beta = posterior.beta[chunk.thresholds].astype(precision)
        self._trait = posterior.theta[chunk.person, chunk.trait].astype(precision)
        self._trait *= chunk.key[:, np.newaxis]
        if posterior.alpha is not None:
            self._trait *= posterior.alpha[chunk.item]
        weights = posterior.model.weights(chunk.task, posterior.style_weights)
        self._weights = weights.astype(precision)

    @property
    def style_acts(self) -> bool:
        return self._posterior.model.style_acts(self._chunk.task, self._posterior.style_weights)

    @cached_property
    def with_style(self) -> Distribution:
        if not self.style_acts:
            return self.without_style
        scale, gamma = self._own(self._posterior.gamma_scale), self._own(self._posterior.gamma)
        return self._at(self._shifted_trait, scale, gamma)

    @cached_property
    def without_style(self) -> Distribution:
        return self._at(self._trait)

    def target(self, remove_shift: bool) -> Distribution:
        """The distribution that the correction carries an answer into."""
        if self._posterior.model.removes_all_style(remove_shift):
            return self.without_style
        level = self._trait if remove_shift else self._shifted_trait
        if self._posterior.model.keeps_item_pull and self._family.stretches:
            assert self._posterior.item_pull is not None
            pull = self._posterior.item_pull[self._chunk.person].astype(level.dtype)
            level = level + pull * self._beta.mean(axis=0)
        return self._at(level)

    def _at(
        self, level: Floats, scale: Floats | None = None, gamma: Floats | None = None
    ) -> Distribution:
        predictor = self._family.predictor(level, self._beta, scale, gamma, self._weights)
        if self._chunk.task.slider:
            return SliderDistribution(self._chunk.task, predictor)
        return Distribution(self._family, predictor)

    @cached_property
    def _shifted_trait(self) -> Floats:
        if (shift := self._own(self._posterior.gamma_shift)) is None:
            return self._trait
        scale = self._own(self._posterior.gamma_scale)
        return self._trait + (shift if scale is None else scale * shift)

    def _own(self, term: Draws | None) -> Floats | None:
        return None if term is None else term[self._style].astype(self._beta.dtype)


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some rows of one task, and where their parameters are."""

    rows: Indices
    task_index: int
    task: Task
    person: Indices
    item: Indices
    trait: Indices
    key: Floats
    thresholds: Indices  # threshold, row

    def part(self, places: Indices) -> "Chunk":
        person, item, trait = self.person[places], self.item[places], self.trait[places]
        key, thresholds = self.key[places], self.thresholds.take(places, axis=1)
        return Chunk(
            self.rows[places], self.task_index, self.task, person, item, trait, key, thresholds
        )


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
        steps = np.arange(task.n_thresholds)[:, np.newaxis]
        for start in range(0, len(own), size):
            part = own[start : start + size]
            person, item = dataset.person_index[part], dataset.item_index[part]
            yield Chunk(
                part, index, task, person, item, trait[item], key[item], first[item] + steps
            )


def predictors(
    dataset: Dataset, rows: Indices, posterior: Posterior
) -> Iterator[tuple[Chunk, Predictor]]:
    """A graded model's probabilities are differences, which need double precision."""
    precision = precision_for(len(rows), posterior.n_draws)
    for chunk in chunks(dataset, rows, posterior.n_draws):
        tuned = posterior.model.family_of(chunk.task).tuned
        yield chunk, Predictor(chunk, posterior, precision if tuned else np.float64)


def precision_for(n_ratings: int, n_draws: int) -> Precision:
    return np.float64 if n_ratings * n_draws <= MOST_IN_DOUBLE else np.float32


def within_range() -> np.errstate:
    """Raise FloatingPointError on any overflow or underflow."""
    return np.errstate(all="raise")


class Factors:
    """What the rows of one tile share."""

    def __init__(self, posterior: Posterior, task: Task, precision: Precision) -> None:
        self.posterior, self.precision = posterior, precision
        self.tuned = posterior.model.family_of(task).tuned
        self.weights = posterior.model.weights(task, posterior.style_weights).astype(precision)
        self.style_acts = posterior.model.style_acts(task, posterior.style_weights)

    @cached_property
    def thresholds(self) -> Draws:
        """exp(-beta), as [threshold, draw]."""
        return _exp_or_nan(np.negative(self.posterior.beta, dtype=self.precision))

    @cached_property
    def gamma(self) -> Draws | None:
        """exp(w_s * gamma), as [threshold, person, draw]."""
        if (gamma := self.posterior.gamma) is None:
            return None
        return _exp_or_nan(np.multiply.outer(self.weights, gamma[:, 0]))


class Odds:
    """P(s)/P(s-1) at some rows of a tile, as [threshold, row, draw]. NaN if out of range."""

    def __init__(self, chunk: Chunk, factors: Factors) -> None:
        self._chunk, self._factors, posterior = chunk, factors, factors.posterior
        trait = posterior.theta[chunk.person, chunk.trait].astype(factors.precision, copy=False)
        if chunk.key.min() < 1:
            trait *= chunk.key.astype(factors.precision)[:, np.newaxis]
        if posterior.alpha is not None:
            trait *= posterior.alpha[chunk.item]
        self._trait = trait
        self.without_style = factors.thresholds[chunk.thresholds]
        self.without_style *= np.exp(trait)
        if posterior.model.moves_thresholds:
            self._scale = self._own(STRETCH).astype(trait.dtype, copy=False)
            self._lift = self._scale * self._own(SHIFT)

    def _own(self, term: Term) -> Draws:
        if (values := getattr(self._factors.posterior, term.name)) is None:
            return np.full_like(self._trait, term.neutral)
        return values[self._chunk.person, 0]

    def with_style(self) -> Draws:
        chunk, factors = self._chunk, self._factors
        if not factors.posterior.model.moves_thresholds:
            if factors.gamma is None:
                return self.without_style
            odds = factors.gamma.take(chunk.person, axis=1)
            odds *= self.without_style
            return odds
        odds = factors.posterior.beta[chunk.thresholds].astype(factors.precision, copy=False)
        odds *= self._scale
        np.exp(np.subtract(self._trait + self._lift, odds, out=odds), out=odds)
        if factors.gamma is not None:
            odds *= factors.gamma.take(chunk.person, axis=1)
        return odds

    def target(self, remove_shift: bool) -> Draws:
        """As `Predictor.target`. Only for a model that moves the thresholds."""
        posterior = self._factors.posterior
        kept = np.zeros_like(self._lift) if remove_shift else self._lift
        if posterior.item_pull is not None:
            location = posterior.beta[self._chunk.thresholds].mean(axis=0, dtype=kept.dtype)
            kept = kept + posterior.item_pull[self._chunk.person].astype(kept.dtype) * location
        return self.without_style * np.exp(kept)


def category_weights(odds: Draws, anchor: int = 0) -> Draws:
    """Return P(category) / P(anchor), as [category, row, draw]."""
    weights = np.empty((len(odds) + 1, *odds.shape[1:]), odds.dtype)
    weights[anchor] = 1
    for step in range(anchor, len(odds)):
        np.multiply(weights[step], odds[step], out=weights[step + 1])
    for step in reversed(range(anchor)):
        np.divide(weights[step + 1], odds[step], out=weights[step])
    return weights


def _exp_or_nan(values: Draws) -> Draws:
    """In place. NaN marks what would lose precision, so that only its own rows are given up."""
    limit = -np.log(np.finfo(values.dtype).tiny) - 1
    if max(values.max(), -values.min()) > limit:
        values[np.abs(values) > limit] = np.nan
    return np.exp(values, out=values)
