"""Fit one rating model to one data set."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property

import xarray as xr

from mtirt.config.settings import Sampler
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.fit.layout import PERSON_PARAMETERS, STAN_VARIABLES, Layout, name_draws
from mtirt.ratings.fit.problem import build_problem
from mtirt.ratings.model import Model
from mtirt.ratings.settings import PRIOR_PRESETS, PaperPriors, PooledPriors
from mtirt.sampling.attempts import Fit, sample_and_judge
from mtirt.sampling.compile import build_program
from mtirt.sampling.diagnostics import Convergence, judge
from mtirt.sampling.nuts import Problem, Run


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

        def judged(run: Run) -> tuple[xr.Dataset, Convergence]:
            draws = name_draws(run.draws, self.dataset, self._layout)
            arrays = {str(name): values.to_numpy() for name, values in draws.items()}
            divergences = int(run.statistics["diverging"].sum())
            return draws, judge(arrays, PERSON_PARAMETERS, divergences, threads)

        result = sample_and_judge(
            build_program(self.model.family.program),
            lambda failed: self.problem,
            judged,
            self.sampler,
            STAN_VARIABLES,
            threads,
            self.label,
            self.dataset.simulated,
            first=first,
        )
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
