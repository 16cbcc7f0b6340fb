"""Fit one annotator model to one set of labels."""

import json
from dataclasses import asdict, dataclass, replace

import xarray as xr

from mtirt.config.settings import Sampler
from mtirt.core.errors import InputError
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.fit.effects import ERROR_ALLOWED, Grid, Patterns, choose_grid
from mtirt.labels.fit.posterior import (
    ANNOTATOR_PARAMETERS,
    STAN_VARIABLES,
    Coordinates,
    agreeing_chains,
    confusion_draws,
    label_posterior_of,
    name_draws,
)
from mtirt.labels.fit.problem import (
    Guess,
    build_problem,
    guess_from_run,
    guess_from_votes,
    trial_draws,
)
from mtirt.labels.fit.variational import fit_fast
from mtirt.labels.model import LabelModel, why_left_out
from mtirt.labels.settings import LabelPriors
from mtirt.sampling.attempts import sample_and_judge
from mtirt.sampling.compile import build_program
from mtirt.sampling.diagnostics import Convergence, judge
from mtirt.sampling.draws import Fit
from mtirt.sampling.nuts import Problem, Run, run_nuts

_PILOT = Sampler(chains=1, warmup=59, draws=50, max_treedepth=7)
# Difficulty and a rare class can explain the same labels, and chains then move slowly between them.
_EXTENSIONS = 3


@dataclass(eq=False)
class _Fitting:
    data: LabelData
    coordinates: Coordinates
    priors: LabelPriors
    patterns: Patterns
    threads: int
    grid: Grid | None = None  # that of the latest problem

    def problem_at(self, guess: Guess) -> Problem:
        self.grid = choose_grid(self.data, self.patterns, guess.draws)
        return build_problem(self.data, self.coordinates, self.priors, guess, self.grid)

    def problem_after(self, run: Run | None) -> Problem:
        """Build on an earlier run, unless that would carry its switched classes over."""
        if run is not None:
            chains, switched = agreeing_chains(confusion_draws(run.draws), self.data)
            if not switched:
                return self.problem_at(guess_from_run(self.data, self.coordinates, run, chains))
        return self.problem_at(guess_from_votes(self.data, self.coordinates, self.priors))

    def judged(self, run: Run) -> tuple[xr.Dataset, Convergence]:
        draws = name_draws(run.draws, self.data, self.coordinates)
        arrays = {str(name): values.to_numpy() for name, values in draws.items()}
        errors, n_nodes = [0.0], 0
        chains, switched = agreeing_chains(arrays["confusion"], self.data)
        if self.grid is None:
            arrays["item effects and other sampled coordinates"] = run.draws["white"]
        elif self.coordinates.model.has_difficulty:
            posterior = label_posterior_of(draws.sel(chain=chains), self.coordinates.model)
            errors = [self.grid.error(self.patterns, draw) for draw in trial_draws(posterior)]
            n_nodes = len(self.grid.nodes)
        divergences = int(run.statistics["diverging"].sum())
        convergence = LabelConvergence(
            **asdict(judge(arrays, ANNOTATOR_PARAMETERS, divergences, self.threads)),
            label_switching=switched,
            chains_used=chains,
            grid_nodes=n_nodes,
            grid_error=max(errors) - min(errors),
        )
        return draws.sel(chain=chains) if switched else draws, convergence


def fit(
    data: LabelData,
    model: LabelModel,
    sampler: Sampler,
    priors: LabelPriors | None = None,
    threads: int = 1,
    label: str = "fit",
) -> Fit:
    if not model.applies_to(len(data.classes)):
        raise InputError(f"{label}: {why_left_out(model.name, len(data.classes))}")
    priors = priors or LabelPriors()
    if model.is_fast(sampler.is_fast):
        return fit_fast(data, model, sampler, priors, label)
    executable = build_program("labels")
    coordinates = Coordinates(model, len(data.classes))
    fitting = _Fitting(data, coordinates, priors, Patterns.of(data, merge=True), threads)
    pilot = None
    if model.pooled:  # the votes say nothing of the SDs, on which coordinates and grid depend
        short = replace(_PILOT, seed=sampler.seed)
        pilot = run_nuts(executable, fitting.problem_after(None), short, STAN_VARIABLES, 1, label)
    result = sample_and_judge(
        executable,
        lambda failed: fitting.problem_after(failed or pilot),
        fitting.judged,
        sampler,
        STAN_VARIABLES,
        threads,
        label,
        data.simulated,
        _EXTENSIONS,
    )
    if pilot is not None:
        result.diagnostics["gradient_evaluations"] += pilot.gradient_evaluations
        seconds = result.diagnostics["sampler_seconds"] + pilot.seconds
        result.diagnostics["sampler_seconds"] = round(seconds, 3)
    result.tree.attrs.update(model=model.name, prior_scales=json.dumps(asdict(priors)))
    return result


@dataclass(frozen=True)
class LabelConvergence(Convergence):
    label_switching: bool
    chains_used: list[int]
    grid_nodes: int  # 0 where the items' effects are sampled, or there are none
    grid_error: float  # how far the error of the log likelihood varies between draws

    @property
    def _own_faults(self) -> list[str]:
        found = {
            "chains that have the classes switched": self.label_switching,
            "too coarse a grid of difficulties": self.grid_error > ERROR_ALLOWED,
        }
        return [fault for fault, present in found.items() if present]

    @property
    def faults(self) -> list[str]:
        return [*self._own_faults, *super().faults]

    @property
    def only_too_short(self) -> bool:
        return super().only_too_short and not self._own_faults
