"""Run NUTS, re-estimating the metric from all chains during the warm-up."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtirt.config.settings import Sampler
from mtirt.core.arrays import Floats, Indices
from mtirt.sampling.chains import Chains, ChainState, Trace, read_draws, read_last_point, read_trace
from mtirt.sampling.steps import retuned
from mtirt.sampling.whitening import Whitening

# Shares of the warm-up that end in a new metric. The rest tunes the step size alone.
_WINDOWS = (0.25, 0.5)
_SHORTEST_WINDOW = 30
_DRAWS_FOR_METRIC = 320
# Paths of these lengths usually give the ESS that the convergence rule asks for. NUTS doubles its
# path until it passes pi, and so takes two to four times the steps.
_PATH_IF_ROUND, _PATH_ALONG_A_RIDGE = 1.7, 2.4
_TRIAL = 0.05  # the share of the warm-up that tries out a step size
_WIDEST_IF_ROUND = 2.5
_CAREFUL_ACCEPTANCE = 0.92
# Until the metric is learned, one chain's longest paths could cost more than the whole fit.
_DEEPEST_WITHOUT_METRIC = 4
Part = tuple[Floats, Floats]  # guessed means and SDs of some sampled parameters


@dataclass(frozen=True, eq=False)
class Run:
    """Arrays start with the axes chain and draw. The costs include the warm-up."""

    draws: dict[str, NDArray[np.float32]]
    statistics: dict[str, Floats]
    gradient_evaluations: int
    seconds: float
    chains: Chains | None = None  # where the chains stopped
    thin: int = 1


@dataclass(frozen=True, eq=False)
class Problem:
    data: dict[str, Any]
    # A guess at each sampled parameter's posterior mean and SD.
    centre: Floats
    spread: Floats
    may_choose_paths: bool = False  # by the shape that the warm-up finds
    also_read: tuple[str, ...] = ()  # Stan variables that are needed only to judge the chains
    blocks: Indices | None = None  # a row for each person, with the places of their parameters

    def start(self, rng: np.random.Generator) -> Floats:
        """Draw a starting point that is more dispersed than the posterior is expected to be."""
        return self.centre + self.spread * rng.uniform(-2, 2, len(self.centre))


def run_nuts(
    executable: Path,
    problem: Problem,
    sampler: Sampler,
    wanted: Collection[str],
    threads: int,
    label: str,
) -> Run:
    chains = start_nuts(executable, problem, sampler, threads, label)
    return finish_nuts(chains, (*wanted, *problem.also_read))


def start_nuts(
    executable: Path, problem: Problem, sampler: Sampler, threads: int, label: str
) -> Chains:
    """Run the part of the warm-up in which the chains learn from each other."""
    rng = np.random.default_rng(sampler.seed)
    starts = np.stack([problem.start(rng) for _ in range(sampler.chains)])
    whitening = Whitening.diagonal(problem.spread)
    limits = sampler.max_treedepth, sampler.adapt_delta
    state = ChainState(problem.data, sampler, starts, whitening, rng, *limits)
    chains = Chains(executable, state, threads, label)
    windows = _windows(sampler)
    # Whoever asks for careful steps, as a retry does, gets plain NUTS.
    asks_for_care = sampler.adapt_delta >= _CAREFUL_ACCEPTANCE
    if problem.may_choose_paths and len(windows) == len(_WINDOWS) and not asks_for_care:
        _warm_up_and_choose_paths(chains, *windows)
    else:
        for iterations in windows:
            _learn_metric(chains, iterations)
    return chains


def finish_nuts(chains: Chains, wanted: Collection[str]) -> Run:
    """Tune the step size if that is still to do, and draw. The chains are now independent."""
    state, sampler = chains.state, chains.state.sampler
    tuning = 0 if state.step else sampler.warmup - sum(_windows(sampler))
    return _draw(chains, tuning, sampler.draws, wanted, adapt_delta=state.adapt_delta)


def continue_nuts(run: Run, draws: int, thin: int = 1) -> Run:
    """Return the run with more draws of the same chains. Its costs include the earlier ones.

    The new draws are `thin` iterations apart, and the earlier ones are thinned to match.
    """
    if run.chains is None:
        raise ValueError("This run does not say where its chains stopped.")
    run.chains.console.add_iterations(draws * thin)
    run.chains.state.depth = run.chains.state.sampler.max_treedepth
    step_size = run.statistics["step_size"][:, -1].tolist()
    more = _draw(run.chains, 0, draws * thin, list(run.draws), thin, step_size=step_size)
    return replace(
        more,
        draws=_joined(run.draws, more.draws, thin // run.thin),
        statistics=_joined(run.statistics, more.statistics, thin // run.thin),
        thin=thin,
    )


def _windows(sampler: Sampler) -> list[int]:
    return [n for share in _WINDOWS if (n := int(share * sampler.warmup)) >= _SHORTEST_WINDOW]


def _learn_metric(chains: Chains, iterations: int) -> Trace:
    state = chains.state
    draws = iterations if state.step else 2 * iterations // 3
    thin = min(math.ceil(state.sampler.chains * draws / _DRAWS_FOR_METRIC), draws // 10)
    with chains.advance(
        iterations - draws, draws, thin=thin, adapt_delta=_bolder(state), save_diagnostics=True
    ) as fit:
        trace = read_trace(fit, state)
    estimate = Whitening.estimate(trace.positions, trace.gradients)
    state.positions, state.whitening = trace.positions[:, -1].copy(), estimate or state.whitening
    return trace


def _bolder(state: ChainState) -> float:
    """Draws that only shape the metric can take longer steps, which also find any cliffs."""
    return state.sampler.adapt_delta**2


def _warm_up_and_choose_paths(chains: Chains, first: int, second: int) -> None:
    """A round posterior gets short paths, one with a ridge finer steps, and a cliff plain NUTS."""
    state, sampler = chains.state, chains.state.sampler
    state.depth = min(state.depth, _DEEPEST_WITHOUT_METRIC)
    trial = int(_TRIAL * sampler.warmup)
    _set_step(state, _learn_metric(chains, first).step_size)
    _set_step(state, tried_step(chains, trial, _bolder(state)))
    trace = _learn_metric(chains, second - trial)
    if trace.diverged or not _is_round(state):
        state.adapt_delta = _CAREFUL_ACCEPTANCE
    if trace.diverged:
        state.step, state.depth = None, sampler.max_treedepth
        return
    _set_step(state, retuned(trace.step_size, trace.acceptance, state.adapt_delta))
    for iterations in (2 * trial, sampler.warmup - first - second - 2 * trial):
        _set_step(state, tried_step(chains, iterations, state.adapt_delta))


def _is_round(state: ChainState) -> bool:
    return bool(state.whitening.widths.max(initial=1) <= _WIDEST_IF_ROUND)


def _set_step(state: ChainState, step: float) -> None:
    state.set_step(step, _PATH_IF_ROUND if _is_round(state) else _PATH_ALONG_A_RIDGE)


def tried_step(chains: Chains, iterations: int, target: float) -> float:
    """Move the chains on, and return the step that should give the target rate of acceptance."""
    seen = _draw(chains, 0, iterations, ()).statistics
    return retuned(float(seen["step_size"].mean()), float(seen["acceptance_rate"].mean()), target)


def _draw(
    chains: Chains, tuning: int, draws: int, wanted: Collection[str], thin: int = 1, **options: Any
) -> Run:
    """CmdStan is not asked to thin, since it would then hide the divergences that it skips."""
    state = chains.state
    with chains.advance(tuning, draws, **options) as fit:
        values, statistics = read_draws(fit, wanted, thin)
        last = read_last_point(fit, state.positions.shape[1])
    # One chain at a time, so that rounding does not depend on how many ran together.
    for chain, white in zip(chains.active, last, strict=True):
        state.positions[chain] = state.whitening.position(white)
    evaluations, seconds = map(sum, zip(*state.costs, strict=True))
    return Run(values, statistics, evaluations, seconds, chains)


def _joined(first: dict[str, NDArray], second: dict[str, NDArray], step: int) -> dict[str, NDArray]:
    return {name: np.hstack([first[name][:, ::step], second.pop(name)]) for name in first}


def standard_part(size: int) -> Part:
    return np.zeros(size), np.ones(size)


def join_parts(parts: Iterable[Part]) -> Part:
    """The parts must come in the order of the Stan program's parameter vector."""
    means, sds = zip(*parts, strict=True)
    return np.concatenate(means, axis=None), np.concatenate(sds, axis=None)
