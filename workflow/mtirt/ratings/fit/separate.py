"""A fit in three kinds of job, so that a cluster can run its chains on different nodes.

The numbers are those of one job. The files between them are pickles, which last only for the run.
"""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from mtirt.ratings.fit.fitting import Fitting
from mtirt.ratings.fit.layout import STAN_VARIABLES
from mtirt.sampling.attempts import Fit
from mtirt.sampling.chains import Chains, ChainState
from mtirt.sampling.compile import build_program
from mtirt.sampling.nuts import Run, finish_nuts, start_nuts


def warm_up(fitting: Fitting, state: Path, threads: int) -> None:
    label, program = fitting.label, fitting.model.family.program
    chains = start_nuts(build_program(program), fitting.problem, fitting.sampler, threads, label)
    _save((chains.state, label, program), state)


def sample_chain(state: Path, chain: int, draws: Path, threads: int) -> None:
    """Chains count from 1."""
    warm, label, program = _load(state)
    chains = Chains(build_program(program), warm, threads, f"{label}, chain {chain}")
    chains.active = [chain - 1]
    run = finish_nuts(chains, STAN_VARIABLES)
    _save((run.draws, run.statistics, warm.positions[chain - 1], warm.costs[-1], warm.rng), draws)


def gather_chains(fitting: Fitting, state: Path, chains: list[Path], threads: int) -> Fit:
    """Judge the chains together. A retry runs within this job."""
    return fitting.run(threads, lambda: _joined(state, chains, threads))


def _joined(state: Path, files: list[Path], threads: int) -> Run:
    warm: ChainState
    warm, label, program = _load(state)
    draws: dict[str, Any] = {}
    statistics: dict[str, Any] = {}
    for chain in range(warm.sampler.chains):
        *parts, warm.positions[chain], cost, warm.rng = _load(files[chain])
        warm.costs.append(cost)
        for joined, own in zip((draws, statistics), parts, strict=True):
            for name, values in own.items():
                if chain == 0:
                    joined[name] = np.empty((len(files), *values.shape[1:]), values.dtype)
                joined[name][chain] = values[0]
    evaluations, seconds = map(sum, zip(*warm.costs, strict=True))
    stopped = Chains(build_program(program), warm, threads, label)
    return Run(draws, statistics, evaluations, seconds, stopped)


def _save(content: object, path: Path) -> None:
    with path.open("wb") as file:
        pickle.dump(content, file, protocol=5)


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)
