"""The state of a fit's chains, and one call of CmdStan that moves them on."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanMCMC, CmdStanModel

from mtirt.arrays import Floats
from mtirt.fit.console import Console
from mtirt.fit.scratch import sampler_scratch
from mtirt.fit.stan_output import read_cost
from mtirt.fit.whitening import Whitening
from mtirt.settings.fitting import Sampler


@dataclass(eq=False)
class ChainState:
    """All that decides the next draws. It can be handed to another job."""

    data: dict[str, Any]
    sampler: Sampler
    positions: Floats  # chain, parameter
    whitening: Whitening
    rng: np.random.Generator
    depth: int  # of the deepest tree allowed
    adapt_delta: float  # the sampler's, unless the warm-up raised it
    costs: list[tuple[int, float]] = field(default_factory=list)


class Chains:
    def __init__(self, executable: Path, state: ChainState, threads: int, label: str) -> None:
        self.state, self._threads = state, threads
        self._program = CmdStanModel(exe_file=executable.resolve())
        sampler = state.sampler
        self.console = Console(label, sampler.chains, sampler.warmup + sampler.draws)
        self.active = list(range(sampler.chains))

    @contextlib.contextmanager
    def advance(
        self, tuning: int, draws: int, step_size: float | list[float] = 0.1, **options: Any
    ) -> Iterator[CmdStanMCMC]:
        """Each chain is a process with its own random stream, so threads cannot change a number."""
        state, n_chains = self.state, len(self.active)
        inits = [{"white": w} for w in state.whitening.white(state.positions)[self.active]]
        within_chain = {"threads": max(1, self._threads // n_chains)}
        with sampler_scratch(self.console, self.active[0] + 1) as scratch:
            with contextlib.redirect_stdout(self.console):
                fit = self._program.sample(
                    state.data | state.whitening.stan_data() | within_chain,
                    chains=n_chains,
                    chain_ids=[chain + 1 for chain in self.active],
                    parallel_chains=min(self._threads, n_chains),
                    force_one_process_per_chain=True,
                    seed=int(state.rng.integers(2**31)),
                    inits=inits if n_chains > 1 else inits[0],
                    metric="unit_e",
                    step_size=step_size,
                    iter_warmup=tuning,
                    iter_sampling=draws,
                    max_treedepth=state.depth,
                    output_dir=scratch,
                    sig_figs=7,  # stan/cpp/short_numbers.hpp writes this many quickly
                    save_profile=True,
                    show_progress=False,
                    show_console=True,
                    refresh=10,
                    **options,
                )
            self.console.next_stage()
            state.costs.append(read_cost(fit))
            yield fit
