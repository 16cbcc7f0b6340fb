"""Parameters stacked with draws on the last axis, so that one item is a few long array sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mtirt.core.arrays import Floats, Indices
from mtirt.labels.fit.posterior import LabelPosterior
from mtirt.labels.model import LabelModel
from mtirt.labels.parameters import Parameters

_LARGEST_LOG = 80.0  # its exponential, and sums of them, fit single precision
_CACHED_VALUES = 100_000
_DRAWS_WITH_DIFFICULTY, _DRAWS_WITHOUT, _FEWEST_DRAWS = 400, 2000, 100
_MOST_VALUES = 20_000_000
Singles = NDArray[np.float32]
_CANDIDATES = 128
_EDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Rows:
    """Some annotators' rows of the confusion matrix, for one true class."""

    model: LabelModel
    log_confusion: Singles  # annotator, answer, draw
    discrimination: Singles | None  # annotator, draw
    truth: int

    def probabilities(self, factors: Singles) -> Singles:
        """Turn [answer, node, draw] into [annotator, answer, node, draw]."""
        logits = self._logits(slice(None), factors)
        logits -= logits.max(axis=1, keepdims=True)
        np.exp(logits, out=logits)
        logits /= logits.sum(axis=1, keepdims=True)
        return logits

    def log_likelihood(self, answers: Indices, factors: Singles) -> Floats:
        """Turn [answer, node, draw] into [node, draw], given one answer for each row."""
        total = np.zeros(factors.shape[1:])
        step = max(1, _CACHED_VALUES // factors.size)
        for start in range(0, len(answers), step):
            given = answers[start : start + step]
            logits = self._logits(slice(start, start + step), factors)
            logits -= logits[np.arange(len(given)), given][:, np.newaxis]
            np.minimum(logits, _LARGEST_LOG, out=logits)
            total -= np.log(np.exp(logits, out=logits).sum(axis=1)).sum(axis=0)
        return total

    def _logits(self, rows: slice, factors: Singles) -> Singles:
        log_confusion = self.log_confusion[rows, :, np.newaxis]
        if self.model.exponential:
            return log_confusion * factors
        if self.discrimination is None:
            return log_confusion + factors
        logits = np.repeat(log_confusion, factors.shape[1], axis=2)
        logits[:, self.truth] += self.discrimination[rows, np.newaxis] * factors[self.truth]
        return logits


@dataclass(frozen=True, eq=False)
class Draws:
    model: LabelModel
    basis: Floats  # effect, answer
    prevalence: Floats  # class, draw
    log_confusion: Singles  # annotator, true class, answer, draw
    sd_difficulty: Floats  # draw
    coefficient: Floats | None  # predictor, effect, draw
    discrimination: Singles | None  # annotator, true class, draw

    def __len__(self) -> int:
        return len(self.sd_difficulty)

    def __getitem__(self, draws: slice) -> "Draws":
        return Draws(
            self.model,
            self.basis,
            self.prevalence[..., draws],
            self.log_confusion[..., draws],
            self.sd_difficulty[draws],
            None if self.coefficient is None else self.coefficient[..., draws],
            None if self.discrimination is None else self.discrimination[..., draws],
        )

    def rows(self, annotators: Indices, truth: int) -> Rows:
        slopes = None if self.discrimination is None else self.discrimination[annotators, truth]
        return Rows(self.model, self.log_confusion[annotators, truth], slopes, truth)

    def rows_by_draw(self, annotators: Indices, truth: int) -> Rows:
        """Take other annotators in each draw, given as [annotator, draw]."""
        log_confusion = np.take_along_axis(self.log_confusion[:, truth], annotators[:, None], 0)
        if self.discrimination is None:
            return Rows(self.model, log_confusion, None, truth)
        slopes = np.take_along_axis(self.discrimination[:, truth], annotators, 0)
        return Rows(self.model, log_confusion, slopes, truth)

    def expected_effects(self, predictors: Floats) -> Floats:
        """Turn one item's predictors into [effect, draw]."""
        if self.coefficient is None:
            return np.zeros((len(self.basis), len(self)))
        return np.einsum("p,ped->ed", predictors, self.coefficient)

    def link(self, terms: Singles) -> Singles:
        return np.exp(np.clip(terms, -30, 30)) if self.model.exponential else terms


def draws_to_use(posterior: LabelPosterior) -> int:
    wanted = _DRAWS_WITH_DIFFICULTY if posterior.model.has_difficulty else _DRAWS_WITHOUT
    return min(wanted, max(_FEWEST_DRAWS, _MOST_VALUES // posterior.confusion[0].size))


def stack(draws: Sequence[Parameters]) -> Draws:
    first = draws[0]

    def stacked(name: str, dtype: type = np.float64) -> NDArray:
        return np.stack([getattr(draw, name) for draw in draws], axis=-1, dtype=dtype)

    confusion = stacked("confusion", np.float32)
    np.maximum(confusion, np.finfo(np.float32).tiny, out=confusion)
    return Draws(
        first.model,
        first.basis,
        stacked("prevalence"),
        np.log(confusion, out=confusion),
        stacked("sd_difficulty"),
        None if first.coefficient is None else stacked("coefficient"),
        None if first.discrimination is None else stacked("discrimination", np.float32),
    )


def uniform_nodes(dimensions: int, size: int, groups: int, rng: np.random.Generator) -> Floats:
    """Return [dimension, node, group]. Each group is a rule, and all together are a finer one."""
    shifted = _lattice(dimensions, size, groups) + rng.random((dimensions, 1, 1))
    return np.clip(shifted - (shifted >= 1), _EDGE, 1 - _EDGE)


def logistic_nodes(
    dimensions: int, size: int, groups: int, rng: np.random.Generator
) -> tuple[Singles, Singles]:
    """Return nodes for a density of roughly unit variance, and the log of 1 / their own density.

    Logistic tails outlast those of any normal prior. So the weights are bounded and vanish at the
    lattice's edges, which is when such a rule converges fastest.
    """
    scale = 0.55 + 0.3 / dimensions  # 0.55 has unit variance; few dimensions can afford more
    uniform = uniform_nodes(dimensions, size, groups, rng).astype(np.float32)
    below, above = np.log(uniform), np.log(1 - uniform)
    return scale * (below - above), (np.float32(np.log(scale)) - below - above).sum(axis=0)


@cache
def _lattice(dimensions: int, size: int, groups: int) -> Floats:
    """Search Korobov's generators for one that suits both the groups and the whole."""
    total = size * groups

    def points(generator: int) -> Floats:
        powers = np.array([pow(generator, power, total) for power in range(dimensions)])
        return np.outer(powers, np.arange(total)) % total / total

    def worst_error(generator: int) -> float:
        nodes = points(generator)
        kernel = np.prod(1 + 12 / dimensions * (nodes**2 - nodes + 1 / 6), axis=0)
        return float((kernel.mean() - 1) * (kernel[::groups].mean() - 1))

    odd = np.random.default_rng(0).permutation(np.arange(1, total, 2))[:_CANDIDATES]
    return points(min(odd.tolist(), key=worst_error)).reshape(dimensions, size, groups)


def named_interval(name: str, summary: Floats) -> dict[str, Floats]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), summary, strict=True))


def mean_and_interval(values: Floats) -> Floats:
    """Turn [..., draw] into [(mean, low, high), ...]."""
    return np.array([values.mean(axis=-1), *np.quantile(values, [0.025, 0.975], axis=-1)])


def weighted_mean_and_interval(values: Floats, weights: Floats) -> Floats:
    """Do the same for one set of probabilities, with weights that sum to one."""
    order = np.argsort(values)
    low, high = values[order[np.searchsorted(weights[order].cumsum(), [0.025, 0.975])]]
    return np.clip([values @ weights, low, high], 0, 1)
