"""Run NUTS through CmdStanPy, re-estimating the metric from all chains during the warm-up."""

import contextlib
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanMCMC, CmdStanModel
from numpy.typing import NDArray

from mtirt.fit.console import Console
from mtirt.fit.layout import Floats
from mtirt.fit.problem import Problem
from mtirt.fit.scratch import sampler_scratch
from mtirt.fit.stan_output import read_cost, read_draws, read_last_point, read_trace
from mtirt.fit.whitening import Whitening
from mtirt.settings.fitting import Sampler

# Shares of the warm-up that end in a new metric. The rest tunes the step size alone.
_WINDOWS = (0.25, 0.5)
_SHORTEST_WINDOW = 30
_DRAWS_FOR_METRIC = 320


@dataclass(frozen=True, eq=False)
class Run:
    """Arrays start with the axes chain and draw. The costs include the warm-up."""

    draws: dict[str, NDArray[np.float32]]
    statistics: dict[str, Floats]
    gradient_evaluations: int
    seconds: float
    chains: "_Chains | None" = None  # where the chains stopped
    thin: int = 1


@dataclass(eq=False)
class _Chains:
    program: CmdStanModel
    data: dict[str, Any]
    sampler: Sampler
    threads: int
    console: Console
    positions: Floats
    whitening: Whitening
    rng: np.random.Generator
    costs: list[tuple[int, float]] = field(default_factory=list)

    @contextlib.contextmanager
    def advance(
        self, tuning: int, draws: int, step_size: float | list[float] = 0.1, **options: Any
    ) -> Iterator[CmdStanMCMC]:
        with sampler_scratch(self.console) as scratch:
            with contextlib.redirect_stdout(self.console):
                fit = self.program.sample(
                    self.data | self.whitening.stan_data(),
                    chains=self.sampler.chains,
                    parallel_chains=min(self.threads, self.sampler.chains),
                    force_one_process_per_chain=True,
                    seed=int(self.rng.integers(2**31)),
                    inits=[{"white": white} for white in self.whitening.white(self.positions)],
                    metric="unit_e",
                    step_size=step_size,
                    iter_warmup=tuning,
                    iter_sampling=draws,
                    max_treedepth=self.sampler.max_treedepth,
                    output_dir=scratch,
                    sig_figs=7,
                    save_profile=True,
                    show_progress=False,
                    show_console=True,
                    refresh=10,
                    **options,
                )
            self.console.next_stage()
            self.costs.append(read_cost(fit))
            yield fit

    def learn_metric(self, iterations: int) -> None:
        # These draws only shape the metric, so longer steps and their halved cost are fine.
        bolder = self.sampler.adapt_delta**2
        draws = 2 * iterations // 3
        thin = min(math.ceil(self.sampler.chains * draws / _DRAWS_FOR_METRIC), draws // 10)
        with self.advance(
            iterations - draws, draws, thin=thin, adapt_delta=bolder, save_diagnostics=True
        ) as fit:
            white, gradients = read_trace(fit, self.positions.shape[1])
        positions = self.whitening.position(white)
        estimate = Whitening.estimate(positions, self.whitening.position_gradient(gradients))
        self.positions, self.whitening = positions[:, -1], estimate or self.whitening

    def draw(self, tuning: int, draws: int, wanted: Collection[str], **options: Any) -> Run:
        with self.advance(tuning, draws, **options) as fit:
            values, statistics = read_draws(fit, wanted)
            self.positions = self.whitening.position(read_last_point(fit, self.positions.shape[1]))
        evaluations, seconds = map(sum, zip(*self.costs, strict=True))
        return Run(values, statistics, evaluations, seconds, self)


def run_nuts(
    executable: Path,
    problem: Problem,
    sampler: Sampler,
    wanted: Collection[str],
    threads: int,
    label: str,
) -> Run:
    """Each chain is a process with its own random stream, so `threads` cannot change a number."""
    rng = np.random.default_rng(sampler.seed)
    chains = _Chains(
        CmdStanModel(exe_file=executable.resolve()),
        problem.data,
        sampler,
        threads,
        Console(label, sampler.chains, sampler.warmup + sampler.draws),
        np.stack([problem.start(rng) for _ in range(sampler.chains)]),
        Whitening.diagonal(problem.spread),
        rng,
    )
    windows = [n for share in _WINDOWS if (n := int(share * sampler.warmup)) >= _SHORTEST_WINDOW]
    for iterations in windows:
        chains.learn_metric(iterations)
    tuning = sampler.warmup - sum(windows)
    return chains.draw(tuning, sampler.draws, wanted, adapt_delta=sampler.adapt_delta)


def continue_nuts(run: Run, draws: int, thin: int = 1) -> Run:
    """Return the run with more draws of the same chains. Its costs include the earlier ones.

    The new draws are `thin` iterations apart, and the earlier ones are thinned to match.
    """
    if run.chains is None:
        raise ValueError("This run does not say where its chains stopped.")
    run.chains.console.add_iterations(draws * thin)
    step_size = run.statistics["step_size"][:, -1].tolist()
    options: dict[str, Any] = {"step_size": step_size, "adapt_engaged": False, "thin": thin}
    more = run.chains.draw(0, draws * thin, list(run.draws), **options)
    return replace(
        more,
        draws=_joined(run.draws, more.draws, thin // run.thin),
        statistics=_joined(run.statistics, more.statistics, thin // run.thin),
        thin=thin,
    )


def _joined(first: dict[str, NDArray], second: dict[str, NDArray], step: int) -> dict[str, NDArray]:
    return {name: np.hstack([first[name][:, ::step], second.pop(name)]) for name in first}
