"""Fit one rating model to one data set, at once or chain by chain."""

import json
import pickle
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from mtirt.config.settings import Sampler
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.fit.layout import PERSON_PARAMETERS, STAN_VARIABLES, Layout, name_draws
from mtirt.ratings.fit.problem import build_problem
from mtirt.ratings.model import Model
from mtirt.ratings.settings import PRIOR_PRESETS, PaperPriors, PooledPriors
from mtirt.sampling.approximation import approximate_and_judge
from mtirt.sampling.attempts import sample_and_judge
from mtirt.sampling.chains import Chains, ChainState
from mtirt.sampling.compile import build_program
from mtirt.sampling.diagnostics import Convergence, judge
from mtirt.sampling.draws import Fit
from mtirt.sampling.nuts import Problem, Run, finish_nuts, start_nuts

PROGRAM = "ratings"


@dataclass(frozen=True, eq=False)
class Fitting:
    dataset: Dataset
    model: Model
    sampler: Sampler
    priors: str
    prior_scales: dict[str, float]
    style_weights: str
    label: str

    @cached_property
    def _scales(self) -> PaperPriors | PooledPriors:
        return PRIOR_PRESETS[self.priors](**self.prior_scales)

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self.dataset, self.model, self.style_weights)

    @cached_property
    def problem(self) -> Problem:
        return build_problem(self._layout, self._scales)

    def run(self, threads: int, first: Callable[[], Run] | None = None) -> Fit:
        """`first` supplies the first attempt, where other jobs have sampled it."""

        named = partial(name_draws, dataset=self.dataset, layout=self._layout)

        def judged(run: Run) -> tuple[xr.Dataset, Convergence]:
            draws = named(run.draws)
            arrays = {str(name): values.to_numpy() for name, values in draws.items()}
            divergences = int(run.statistics["diverging"].sum())
            return draws, judge(arrays, PERSON_PARAMETERS, divergences, threads)

        program = build_program(PROGRAM)
        given = self.sampler, STAN_VARIABLES, threads, self.label, self.dataset.simulated
        if self.sampler.is_fast:
            result = approximate_and_judge(program, self.problem, named, PERSON_PARAMETERS, *given)
        else:
            result = sample_and_judge(program, lambda _: self.problem, judged, *given, first=first)
        result.tree.attrs.update(
            model=self.model.name,
            priors=self.priors,
            prior_scales=json.dumps(asdict(self._scales)),
            style_weights=self.style_weights,
        )
        return result


def fit(
    dataset: Dataset,
    model: Model,
    sampler: Sampler,
    priors: str = "pooled",
    prior_scales: dict[str, float] | None = None,
    style_weights: str = "centred",
    threads: int = 1,
    label: str = "fit",
) -> Fit:
    fitting = Fitting(dataset, model, sampler, priors, prior_scales or {}, style_weights, label)
    return fitting.run(threads)


# The same fit in three kinds of job, so that a cluster can run its chains on different nodes. The
# files between them are pickles, which last only for the run.


def warm_up(fitting: Fitting, state: Path, threads: int) -> None:
    label = fitting.label
    chains = start_nuts(build_program(PROGRAM), fitting.problem, fitting.sampler, threads, label)
    _save((chains.state, label), state)


def sample_chain(state: Path, chain: int, draws: Path, threads: int) -> None:
    """Chains count from 1."""
    warm, label = _load(state)
    chains = Chains(build_program(PROGRAM), warm, threads, f"{label}, chain {chain}")
    chains.active = [chain - 1]
    run = finish_nuts(chains, STAN_VARIABLES)
    _save((run.draws, run.statistics, warm.positions[chain - 1], warm.costs[-1], warm.rng), draws)


def gather_chains(fitting: Fitting, state: Path, chains: list[Path], threads: int) -> Fit:
    """Judge the chains together. A retry runs within this job."""
    return fitting.run(threads, lambda: _joined(state, chains, threads))


def _joined(state: Path, files: list[Path], threads: int) -> Run:
    warm: ChainState
    warm, label = _load(state)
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
    stopped = Chains(build_program(PROGRAM), warm, threads, label)
    return Run(draws, statistics, evaluations, seconds, stopped)


def _save(content: object, path: Path) -> None:
    with path.open("wb") as file:
        pickle.dump(content, file, protocol=5)


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)
