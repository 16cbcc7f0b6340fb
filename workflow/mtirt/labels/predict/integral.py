"""The likelihood of an item's labels under each class, with its effects integrated out.

This is importance sampling on a lattice. A pilot at the posterior's centre finds the mean and
covariance of the effects. Each draw then gets a small rule, moved to suit its own prior. Noise in
those rules would bias leave-one-out downward, so the same rules are also applied at the centre,
where together they make a fine one, and each rule's error there is taken off its draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mtirt.core.arrays import Floats
from mtirt.labels.data.dataset import LabelData, Pattern
from mtirt.labels.fit.effects import EffectModes, effect_modes
from mtirt.labels.parameters import Parameters
from mtirt.labels.predict.draws import Draws, Singles, logistic_nodes, stack

_GROUPS = 32
_NODES = {1: 16, 2: 32}  # for each draw, by the number of effects
_NODES_OTHERWISE, _NODES_IF_UNLIKELY, _MOST_NODES = 64, 4, 512
_UNLIKELY = np.log(1e-4)
_MANY_LABELS = 16
FEW_LABELS = 4
_EASY_PILOTS, _HARD_PILOTS = (256,), (1024, 2048)
_DEFENCE = 0.1  # of the prior's variance; the posterior may be a funnel, far wider than at its mode
_BLOCK_VALUES = 500_000


@dataclass(frozen=True, eq=False)
class Integral:
    log_likelihood: Floats  # draw
    factors: Singles  # answer, node, draw
    weights: Singles  # node, draw; the effects' posterior


@dataclass(frozen=True, eq=False)
class Normal:
    mean: Floats
    variances: Floats
    axes: Floats  # as columns


class Integrator:
    def __init__(
        self, centre: Parameters, draws: list[Parameters], rng: np.random.Generator
    ) -> None:
        self._pilot, self._rng = Pilot(centre, rng), rng
        self._all = stack([centre] * _GROUPS + draws)
        self.draws = self._all[_GROUPS:]

    def integrate(self, patterns: list[Pattern]) -> Iterator[dict[int, Integral]]:
        """Yield for each pattern the integral under each class that it may have."""
        for pattern, pilots in zip(patterns, self._pilot.run(patterns), strict=True):
            best = max(log_joint for log_joint, _ in pilots.values())
            size = _nodes_for(pattern, len(self._all.basis))
            yield {
                k: self._run(
                    pattern, k, normal, size if log - best > _UNLIKELY else _NODES_IF_UNLIKELY
                )
                for k, (log, normal) in pilots.items()
            }

    def _run(self, pattern: Pattern, truth: int, normal: Normal, size: int) -> Integral:
        draws, n_effects = self._all, len(normal.mean)
        expected = draws.expected_effects(pattern.predictors)
        offset, spread = _under_each_prior(normal, expected, draws)
        nodes, log_volume = logistic_nodes(n_effects, size, _GROUPS, self._rng)
        group = np.arange(len(draws)) % _GROUPS

        # Along the normal's axes, in units of the prior's SD
        deviations = nodes.take(group, axis=-1)
        deviations *= spread.astype(np.float32)[:, None]
        deviations += offset.astype(np.float32)[:, None]
        turn = (draws.basis.T @ normal.axes).astype(np.float32)
        terms = np.dot(turn, deviations.reshape(n_effects, -1)).reshape(-1, size, len(draws))
        terms *= draws.sd_difficulty.astype(np.float32)
        if draws.coefficient is not None:
            terms += (draws.basis.T @ expected).astype(np.float32)[:, None]
        factors = draws.link(terms)

        log = draws.rows(pattern.annotator, truth).log_likelihood(pattern.label, factors)
        log += log_volume.take(group, axis=-1) - (deviations**2).sum(axis=0) / 2
        highest = log.max(axis=0)
        weights = np.exp((log - highest).astype(np.float32))
        total = weights.sum(axis=0)
        weights /= total
        estimate = highest + np.log(total * spread.prod(axis=0) / size)
        estimate -= n_effects / 2 * np.log(2 * np.pi)
        at_centre = estimate[:_GROUPS]
        estimate += np.logaddexp.reduce(at_centre) - np.log(_GROUPS) - at_centre[group]
        if len(pattern.label) == 0:
            estimate[:] = 0
        return Integral(estimate[_GROUPS:], factors[..., _GROUPS:], weights[:, _GROUPS:])


def _nodes_for(pattern: Pattern, n_effects: int) -> int:
    size = _NODES.get(n_effects, _NODES_OTHERWISE)
    if n_effects > 1 and len(pattern.label) <= FEW_LABELS:
        size //= 2
    elif n_effects > 1 and len(pattern.label) >= _MANY_LABELS:
        size *= 4
    # An error counts once for every item that shares the pattern.
    return min(size << int(np.log2(len(pattern.items))), _MOST_NODES)


def _under_each_prior(normal: Normal, expected: Floats, draws: Draws) -> tuple[Floats, Floats]:
    """Swap the first draw's prior for each one's, as if the likelihood were normal.

    Return the mean and SD as [axis, draw], standardised by that draw's prior.
    """
    sd = draws.sd_difficulty
    relative = normal.variances[:, None] / sd[0] ** 2
    kept, growth = np.minimum(relative, 1), (sd / sd[0]) ** 2
    gain = 1 / (kept + (1 - kept) * growth)
    prior, mean = normal.axes.T @ expected, (normal.mean @ normal.axes)[:, None]
    offset = gain * growth * (mean - kept * prior[:, :1] - (1 - kept) * prior)
    return offset / sd, np.sqrt(relative * gain)


class Pilot:
    def __init__(self, centre: Parameters, rng: np.random.Generator) -> None:
        self._centre, self._rng = centre, rng
        self._draw = stack([centre])

    def run(self, patterns: list[Pattern]) -> Iterator[dict[int, tuple[float, Normal]]]:
        """Yield for each pattern, by class, a log weight and the moments of the effects."""
        n_classes = len(self._centre.prevalence)
        for block in _blocks(patterns, _BLOCK_VALUES // n_classes**2):
            modes = self._modes(block)
            precision = modes.information + np.eye(modes.mode.shape[-1]) / self._variance
            precisions, axes = np.linalg.eigh(precision)
            for row, pattern in enumerate(block):
                starts = {
                    k: Normal(modes.mode[row, k], 1 / precisions[row, k], axes[row, k])
                    for k in (range(n_classes) if pattern.known < 0 else [pattern.known])
                }
                yield {k: self._refine(pattern, k, start) for k, start in starts.items()}

    @property
    def _variance(self) -> float:
        return self._centre.sd_difficulty**2

    def _modes(self, block: list[Pattern]) -> EffectModes:
        n_annotators, n_classes, _ = self._centre.confusion.shape
        data = _Standardised(
            items=[""] * len(block),
            annotators=[""] * n_annotators,
            classes=[""] * n_classes,
            item=np.repeat(np.arange(len(block)), [len(pattern.label) for pattern in block]),
            annotator=np.concatenate([pattern.annotator for pattern in block]),
            label=np.concatenate([pattern.label for pattern in block]),
            predictors=np.array([pattern.predictors for pattern in block]),
        )
        if len(data.label) == 0:
            expected = self._centre.expected_effects(data.predictors)[:, np.newaxis]
            mode = np.repeat(expected, n_classes, axis=1)
            return EffectModes(mode, np.zeros((*mode.shape, mode.shape[-1])))
        return effect_modes(data, self._centre)

    def _refine(self, pattern: Pattern, truth: int, normal: Normal) -> tuple[float, Normal]:
        """Return the class's log weight, up to a constant, and the moments of its effects."""
        hard = len(normal.mean) > 1 and len(pattern.label) > FEW_LABELS
        for size in _HARD_PILOTS if hard else _EASY_PILOTS:
            log_joint, normal = self._match_moments(pattern, truth, normal, size)
        return log_joint, normal

    def _match_moments(
        self, pattern: Pattern, truth: int, start: Normal, size: int
    ) -> tuple[float, Normal]:
        n_effects = len(start.mean)
        nodes, log_volume = logistic_nodes(n_effects, size, 1, self._rng)
        spread = np.sqrt(start.variances + _DEFENCE * self._variance)
        effects = start.mean[:, None] + (start.axes * spread) @ nodes[..., 0]
        factors = self._draw.link((self._draw.basis.T @ effects).astype(np.float32))
        rows = self._draw.rows(pattern.annotator, truth)
        log = rows.log_likelihood(pattern.label, factors[..., None])[:, 0] + log_volume[:, 0]
        deviations = effects - self._draw.expected_effects(pattern.predictors)
        log -= (deviations**2).sum(axis=0) / (2 * self._variance)
        highest = log.max()
        weights = np.exp(log - highest)
        total = weights.sum()
        weights /= total
        # Few effective nodes give poor moments, so those of the start keep a say.
        trust = 1 / (1 + 2 * n_effects * (weights @ weights))
        mean = trust * (effects @ weights) + (1 - trust) * start.mean
        centred = effects - mean[:, None]
        covariance = trust * (centred * weights) @ centred.T
        covariance += (1 - trust) * (start.axes * start.variances) @ start.axes.T
        log_joint = highest + np.log(total * spread.prod() * self._centre.prevalence[truth])
        return log_joint, Normal(mean, *np.linalg.eigh(covariance))


class _Standardised(LabelData):
    """Part of a study, whose predictors were standardised over the whole."""

    @property
    def standard_predictors(self) -> Floats:
        return self.predictors


def _blocks(patterns: list[Pattern], most_labels: int) -> Iterator[list[Pattern]]:
    block, n_labels = [], 0
    for pattern in patterns:
        block.append(pattern)
        n_labels += len(pattern.label) + 1
        if n_labels >= most_labels:
            yield block
            block, n_labels = [], 0
    if block:
        yield block
