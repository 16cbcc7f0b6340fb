"""Judge whether a run converged, and whether a fast fit matches its pilot run.

ArviZ ranks one parameter a call, which takes a tenth of a fit. The tests hold this to its results.
"""

import math
from collections.abc import Callable, Collection
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from mtirt.core.arrays import Floats

RHAT_LIMIT = 1.05
ESS_NEEDED = 400
_RHAT_OF_SOUND_CHAINS = 1.1
_BLOCK = 16
_FEWEST_DRAWS = 4
_BATCHES = 6
# A pilot's own error is about 0.03 in the widths of the persons' parameters, and 0.15 in offsets.
WIDTH_LIMIT, _LOOSE_WIDTH_LIMIT, OFFSET_LIMIT = 0.07, 0.15, 0.25
UNSTEADY_LIMIT = 0.1  # for two standard errors of a width


@dataclass(frozen=True)
class Convergence:
    """A figure is None where it cannot be computed."""

    rhat_max: float | None
    rhat_max_parameter: str
    ess_bulk_min: float | None
    ess_bulk_min_parameter: str
    divergences: int

    @property
    def faults(self) -> list[str]:
        if self.rhat_max is None or self.ess_bulk_min is None:
            return ["stuck chains, or too few draws to judge"]
        faults = []
        if self.rhat_max >= RHAT_LIMIT:
            faults.append(f"R-hat {self.rhat_max:.3f} for {self.rhat_max_parameter}")
        if self.ess_bulk_min < ESS_NEEDED:
            faults.append(f"bulk ESS {self.ess_bulk_min:.0f} for {self.ess_bulk_min_parameter}")
        if self.divergences:
            faults.append(f"{self.divergences} divergent transitions")
        return faults

    @property
    def only_too_short(self) -> bool:
        """Chains that agree this well need more draws, not a new warm-up."""
        return not self.divergences and (self.rhat_max or np.inf) < _RHAT_OF_SOUND_CHAINS


@dataclass(frozen=True)
class Mismatch:
    """How an approximation differs from exact draws, over all values of one variable."""

    width: float  # its mean SD, over that of the exact draws around its mean
    offset: float  # the root mean square distance of the means, in its SDs
    error: float  # the standard error of `width`, from how the exact draws' spread wanders
    values: int
    strict: bool

    def fault(self, name: str) -> str:
        """Unless `strict`, intervals may be too wide, and the pilot's noise is allowed for."""
        noise = 1 if self.strict else 1 + 2 / math.sqrt(self.values)
        if not 1 - self.width <= noise * (WIDTH_LIMIT if self.strict else _LOOSE_WIDTH_LIMIT):
            return f"intervals {1 - self.width:.0%} too narrow for {name}"
        if self.strict and self.width - 1 > WIDTH_LIMIT:
            return f"intervals {self.width - 1:.0%} too wide for {name}"
        # An SD near zero, above all, takes far more draws than the pilot has.
        if self.strict and 2 * self.error > UNSTEADY_LIMIT:
            return f"intervals uncertain by {2 * self.error:.0%} for {name}"
        if not self.offset <= noise * OFFSET_LIMIT:
            return f"means {self.offset:.2f} SDs off for {name}"
        return ""


def mismatch(approximate: NDArray, exact: NDArray, strict: bool) -> Mismatch | None:
    """Both start with the axes chain and draw. None if no value varies."""
    ours, theirs = (each.reshape(len(each) * each.shape[1], -1) for each in (approximate, exact))
    varying = np.ptp(ours, axis=0) != 0
    if not varying.any():
        return None
    mean, sd = (f(ours, axis=0, dtype=np.float64)[varying] for f in (np.mean, np.std))
    distances = theirs[:, varying] - mean
    spreads = [np.sqrt((part**2).mean()) for part in np.array_split(distances / sd, _BATCHES)]
    return Mismatch(
        width=float(sd.mean() / np.sqrt((distances**2).mean(axis=0)).mean()),
        offset=float(np.sqrt(((distances.mean(axis=0) / sd) ** 2).mean())),
        error=float(np.std(np.log(spreads), ddof=1) / math.sqrt(_BATCHES)),
        values=int(varying.sum()),
        strict=strict,
    )


def _rhat(values: NDArray) -> NDArray:
    if len(values) == 1:  # as in ArviZ, which wants two chains; halves of one serve
        values = values[:, values.shape[1] % 2 :].reshape(2, -1, values.shape[2])
    return rank_rhat(values)


def _of_block(badness: Callable[[NDArray], NDArray], flat: NDArray, columns: NDArray) -> float:
    return float(badness(flat[..., columns].astype(np.float64)).max())


def _worst(
    draws: dict[str, NDArray], badness: Callable[[NDArray], NDArray], pool: Executor
) -> tuple[float | None, str]:
    worst = {}
    for name, values in draws.items():
        flat = values.reshape(*values.shape[:2], -1)
        # A constraint can fix a value, such as the slope of a scale's only item.
        varying = np.flatnonzero(np.ptp(flat, axis=(0, 1)) != 0)
        if varying.size:
            blocks = np.array_split(varying, 1 + varying.size // _BLOCK)
            worst[name] = float(np.max(list(pool.map(partial(_of_block, badness, flat), blocks))))
    if not worst or not np.isfinite(list(worst.values())).all():
        return None, ""
    name = max(worst, key=worst.__getitem__)
    return worst[name], name


def judge(
    draws: dict[str, NDArray], needs_ess: Collection[str], divergences: int, threads: int = 1
) -> Convergence:
    with ThreadPoolExecutor(threads) as pool:
        rhat, rhat_name = _worst(draws, _rhat, pool)
        some = {name: values for name, values in draws.items() if name in needs_ess}
        ess, ess_name = _worst(some, lambda values: -bulk_ess(values), pool)
    return Convergence(rhat, rhat_name, None if ess is None else -ess, ess_name, divergences)


def rank_rhat(values: NDArray) -> Floats:
    """Turn [chain, draw, parameter] into the larger of each parameter's bulk and tail R-hat."""
    n_chains, n_draws, n_parameters = values.shape
    if n_draws < _FEWEST_DRAWS:
        return np.full(n_parameters, np.nan)
    pooled = _halves(values)
    folded = np.abs(pooled - np.median(pooled, axis=1, keepdims=True))
    bulk, tail = (
        _split_rhat(_normal_scores(part).reshape(n_parameters, 2 * n_chains, -1))
        for part in (pooled, folded)
    )
    # Draws of two values fold to one, and then have no tail R-hat.
    return np.where(np.isnan(pooled).any(axis=1), np.nan, np.where(tail > bulk, tail, bulk))


def bulk_ess(values: NDArray) -> Floats:
    """Turn [chain, draw, parameter] into each parameter's bulk effective sample size."""
    n_chains, n_draws, n_parameters = values.shape
    if n_draws < _FEWEST_DRAWS:
        return np.full(n_parameters, np.nan)
    pooled, n = _halves(values), n_draws // 2
    scores = _normal_scores(pooled).reshape(n_parameters, 2 * n_chains, n)
    means = scores.mean(axis=2, keepdims=True)
    power = (np.abs(np.fft.rfft(scores - means, 2 * n)) ** 2).mean(axis=1)
    covariances = np.fft.irfft(power)[:, :n] / n
    within = covariances[:, :1]
    with np.errstate(divide="ignore", invalid="ignore"):  # stuck chains
        rho = 1 - (within * n / (n - 1) - covariances) / (within + means.var(axis=1, ddof=1))
    rho[:, 0] = 1
    # Geyer's sums of neighbouring lags count while they stay positive, and may only fall.
    pairs = rho[:, : 2 * max(1, (n - 1) // 2)].reshape(n_parameters, -1, 2).sum(axis=2)
    counted = np.logical_and.accumulate(pairs[:, :-1] > 0, axis=1)
    rows, end = np.arange(n_parameters), counted.sum(axis=1)
    time = 2 * (np.minimum.accumulate(pairs[:, :-1], axis=1) * counted).sum(axis=1) - 1
    time += np.where(pairs[rows, end] >= 0, rho[rows, 2 * end], rho[rows, 2 * end].clip(0))
    ess = pooled.shape[1] / np.maximum(time, 1 / np.log10(pooled.shape[1]))
    return np.where(np.isnan(pooled).any(axis=1), np.nan, ess)


def _halves(values: NDArray) -> Floats:
    """Return a row for each parameter, with the halves of all chains one after another."""
    half = values.shape[1] // 2
    halves = np.concatenate([values[:, :half], values[:, -half:]]).reshape(-1, values.shape[2])
    return np.ascontiguousarray(halves.T, dtype=np.float64)


def _normal_scores(rows: Floats) -> Floats:
    """Ties share their mean rank, which is half the sum of their first and last place."""
    size = rows.shape[1]
    order = rows.argsort(axis=1)
    changes = np.diff(np.take_along_axis(rows, order, axis=1), axis=1) != 0
    first, from_end = np.zeros((2, *rows.shape), dtype=np.int32)
    places = np.arange(1, size, dtype=np.int32)
    np.maximum.accumulate(changes * places, axis=1, out=first[:, 1:])
    np.maximum.accumulate(changes[:, ::-1] * places, axis=1, out=from_end[:, 1:])
    by_twice_the_rank = ndtri((np.arange(2 * size - 1) / 2 + 5 / 8) / (size + 1 / 4))
    scores = np.empty_like(rows)
    np.put_along_axis(scores, order, by_twice_the_rank[first + size - 1 - from_end[:, ::-1]], 1)
    return scores


def _split_rhat(scores: Floats) -> Floats:
    n_draws = scores.shape[2]
    between, within = scores.mean(axis=2).var(axis=1, ddof=1), scores.var(axis=2, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):  # stuck chains
        return np.sqrt(between / within.mean(axis=1) + (n_draws - 1) / n_draws)
