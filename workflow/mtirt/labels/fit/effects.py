"""The items' effects: summed out over a grid, or sampled through guides.

The trapezoid rule converges geometrically on such integrands, so a finer grid measures its error.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax, logsumexp, softmax

from mtirt.core.arrays import Floats, Indices, summer
from mtirt.labels.data.dataset import LabelData, patterns_of
from mtirt.labels.parameters import Parameters

# Of the whole log likelihood. A grid is chosen to the first, and must keep to the second.
_ERROR_SOUGHT = 0.03
ERROR_ALLOWED = 0.25
_REACH = 5.0  # in SDs
_NODES_ACROSS = (12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128, 192, 256)
_MOST_EFFECTS = 3
_NEGLIGIBLE, _CHEAP, _BEARABLE = 15_000, 150_000, 1_000_000  # nanoseconds a gradient
_CELLS_AT_ONCE = 2**21
_STEPS = 25
_LONGEST_STEP = 1.0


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


@dataclass(frozen=True, eq=False)
class Grid:
    across: int
    nodes: Floats  # node, effect; for a standard normal
    log_weight: Floats

    @classmethod
    def of(cls, n_effects: int, across: int = 1, reach: float = _REACH) -> "Grid":
        line = (2 * np.arange(across) + 1 - across) * reach / across
        nodes = np.array(list(itertools.product(line, repeat=n_effects)))
        squares = (nodes**2).sum(axis=1)
        inside = squares <= reach**2
        return cls(across, nodes[inside], log_softmax(-squares[inside] / 2))

    def log_likelihood(self, patterns: Patterns, parameters: Parameters) -> float:
        n_annotators, size, _ = parameters.confusion.shape
        cells = patterns.annotator * size + patterns.answer
        shape = len(patterns.item), n_annotators * size
        counts = csr_array((np.ones(len(cells)), cells, patterns.first_label), shape=shape)
        factors = parameters.factors(parameters.sd_difficulty * self.nodes)
        by_class = np.full((shape[0], size), -np.inf)
        n_parts = 1 + max(shape) * size * len(factors) // _CELLS_AT_ONCE
        for part in np.array_split(np.arange(len(factors)), min(n_parts, len(factors))):
            logits = parameters.base[..., None] + parameters.slope[..., None] * factors[part].T
            table = log_softmax(logits, axis=2).transpose(0, 2, 1, 3).reshape(shape[1], -1)
            joint = (counts @ table).reshape(shape[0], size, -1) + self.log_weight[part]
            by_class = np.logaddexp(by_class, logsumexp(joint, axis=2))
        allowed = (patterns.known[:, None] < 0) | (patterns.known[:, None] == np.arange(size))
        by_item = logsumexp(by_class + np.log(parameters.prevalence), axis=1, b=allowed)
        return float(patterns.copies @ by_item)

    def error(self, patterns: Patterns, parameters: Parameters) -> float:
        finer = Grid.of(self.nodes.shape[1], 7 * self.across // 4, 1.2 * _REACH)
        return self.log_likelihood(patterns, parameters) - finer.log_likelihood(
            patterns, parameters
        )


def choose_grid(data: LabelData, patterns: Patterns, draws: list[Parameters]) -> Grid | None:
    """Return the coarsest grid that is accurate at the draws, or None if sampling is cheaper."""
    n_effects, size = draws[0].basis.shape
    if n_effects == 0:
        return Grid.of(0)
    if data.predictor_names or n_effects > _MOST_EFFECTS:
        return None
    # Rough nanoseconds a gradient. Sampled effects also take three to ten times the gradients.
    by_node = size * (
        0.4 * len(patterns.answer) + len(patterns.item) + 1.5 * size * len(data.annotators)
    )
    sampling = 1.5 * size**2 * len(data.item) + 80 * n_effects * len(data.items)
    chosen = None
    for across in _NODES_ACROSS:
        grid = Grid.of(n_effects, across)
        cost = by_node * len(grid.nodes)
        if cost > max(3 * sampling, min(10 * sampling, _BEARABLE), _CHEAP):
            break
        # Few labels leave the SD's tail far beyond any draw so far, and make nodes all but free.
        if cost < _NEGLIGIBLE and across < _NODES_ACROSS[-1]:
            continue
        if all(abs(grid.error(patterns, draw)) < _ERROR_SOUGHT for draw in reversed(draws)):
            chosen = grid
            if cost > 2 * _CHEAP or abs(grid.error(patterns, _wider(draws[-1]))) < _ERROR_SOUGHT:
                break
    return chosen


def _wider(draw: Parameters) -> Parameters:
    """A short run misses the tails, so a grid allows for more spread where that is affordable."""
    return replace(draw, sd_difficulty=1.5 * draw.sd_difficulty)


@dataclass(frozen=True, eq=False)
class EffectGuide:
    information: Floats  # item, true class, effect
    score: Floats
    by_confusion: Floats  # true class, effect, answer

    @classmethod
    def at(cls, data: LabelData, centre: Parameters) -> "EffectGuide":
        modes = effect_modes(data, centre)
        information = np.maximum(np.diagonal(modes.information, axis1=2, axis2=3), 0)
        expected = centre.expected_effects(data.standard_predictors)[:, np.newaxis]
        average = np.einsum("j,jkc->kc", data.workload, np.log(centre.confusion))
        by_confusion = _effects_like_a_change_of_confusion(centre, average)
        peak = modes.mode + np.einsum("kdc,kc->kd", by_confusion, average)
        score = information * peak + (modes.mode - expected) / centre.sd_difficulty**2
        return cls(information, score, by_confusion)


def _effects_like_a_change_of_confusion(centre: Parameters, log_confusion: Floats) -> Floats:
    """Regress a change in the average annotator's logits on what the effects could do instead."""
    size = len(log_confusion)
    chance = softmax(log_confusion, axis=1)
    fisher = chance[:, :, None] * (np.eye(size) - chance[:, None, :])
    slope = np.log(chance) if centre.model.exponential else centre.slope.mean(axis=0)
    rates = slope[:, None, :] * centre.basis
    weighted = rates @ fisher
    # The cut-off leaves out effects that barely move the answers.
    return np.linalg.pinv(weighted @ rates.transpose(0, 2, 1), rcond=1e-3) @ weighted


@dataclass(frozen=True, eq=False)
class EffectModes:
    mode: Floats  # item, true class, effect
    information: Floats  # item, true class, effect, effect; Fisher's, of the labels alone


def effect_modes(data: LabelData, parameters: Parameters) -> EffectModes:
    """Run Fisher scoring. The result only guides sampling and integration, so it may be rough."""
    n_effects, n_classes = parameters.basis.shape
    expected = parameters.expected_effects(data.standard_predictors)[:, np.newaxis]
    precision = parameters.sd_difficulty**-2
    mode = np.repeat(expected, n_classes, axis=1)
    for number in range(_STEPS):
        score, information = _derivatives(data, parameters, mode)
        pull = score - precision * (mode - expected)
        step = np.linalg.solve(information + precision * np.eye(n_effects), pull[..., None])[..., 0]
        # Shorter and shorter steps settle the few items on which scoring oscillates.
        longest = _LONGEST_STEP * 0.85**number
        mode += step * longest / np.maximum(np.abs(step).max(axis=-1, keepdims=True), longest)
    return EffectModes(mode, information)


def _derivatives(data: LabelData, parameters: Parameters, effects: Floats) -> tuple[Floats, Floats]:
    basis, n_labels = parameters.basis, len(data.item)
    factors = parameters.factors(effects)[data.item]
    chance = np.exp(parameters.log_confusion(data.annotator, factors))
    rate = parameters.slope[data.annotator] * (factors if parameters.model.exponential else 1)
    labels_of = summer(data.item, len(effects))

    def by_item(values: Floats) -> Floats:
        return (labels_of @ values.reshape(n_labels, -1)).reshape(-1, *values.shape[1:])

    given = np.eye(basis.shape[1])[data.label][:, np.newaxis]
    mean = (chance * rate) @ basis.T
    information = np.einsum("ikc,dc,ec->ikde", by_item(chance * rate**2), basis, basis)
    for effect in range(len(basis)):
        information[:, :, effect] -= by_item(mean[..., [effect]] * mean)
    return by_item((given - chance) * rate) @ basis.T, information
