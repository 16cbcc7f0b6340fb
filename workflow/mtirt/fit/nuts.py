"""Run NUTS through CmdStanPy, with progress, and read back the draws that are wanted."""

import contextlib
import io
import logging
import re
import tempfile
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from cmdstanpy import CmdStanMCMC, CmdStanModel
from numpy.typing import NDArray

from mtirt.errors import MtirtError
from mtirt.fit.problem import Problem
from mtirt.settings.fitting import Sampler

progress = logging.getLogger("mtirt.progress")
_SECONDS_BETWEEN_REPORTS = 15
_STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


@dataclass(frozen=True, eq=False)
class Run:
    """Arrays start with the axes chain and draw. The costs include the warm-up."""

    draws: dict[str, NDArray[np.float32]]
    statistics: dict[str, NDArray]
    gradient_evaluations: int
    seconds: float


class _Console(io.TextIOBase):
    """Condenses the chains' console lines to an occasional progress message."""

    def __init__(self, label: str, sampler: Sampler) -> None:
        self.label, self.iterations = label, sampler.warmup + sampler.draws
        self.done = [0] * sampler.chains
        self.reported = time.monotonic()
        self.lock = threading.Lock()

    def write(self, text: str) -> int:
        if found := re.match(r"Chain \[(\d+)\] Iteration: *(\d+)", text):
            with self.lock:
                self.done[int(found[1]) - 1] = int(found[2])
                if time.monotonic() - self.reported > _SECONDS_BETWEEN_REPORTS:
                    self.reported = time.monotonic()
                    shares = " ".join(f"{done / self.iterations:4.0%}" for done in self.done)
                    progress.info("%s: chains at %s", self.label, shares)
        return len(text)


def run_nuts(
    executable: Path,
    problem: Problem,
    sampler: Sampler,
    wanted: Collection[str],
    threads: int,
    label: str,
) -> Run:
    """Each chain is a process with a seed of its own, so `threads` cannot change a number."""
    starts = [
        problem.start(np.random.default_rng([sampler.seed, chain]))
        for chain in range(sampler.chains)
    ]
    with tempfile.TemporaryDirectory(prefix="mtirt-") as scratch:
        try:
            with contextlib.redirect_stdout(_Console(label, sampler)):
                fit = CmdStanModel(exe_file=executable.resolve()).sample(
                    problem.data,
                    chains=sampler.chains,
                    parallel_chains=min(threads, sampler.chains),
                    force_one_process_per_chain=True,
                    seed=sampler.seed,
                    inits=starts,
                    inv_metric=problem.inverse_metric(),
                    step_size=0.1,
                    iter_warmup=sampler.warmup,
                    iter_sampling=sampler.draws,
                    # The first metric is good already, and short windows would only add noise.
                    adapt_init_phase=sampler.warmup // 10,
                    adapt_metric_window=max(1, sampler.warmup // 5),
                    adapt_step_size=sampler.warmup // 7,
                    adapt_delta=sampler.adapt_delta,
                    max_treedepth=sampler.max_treedepth,
                    output_dir=scratch,
                    sig_figs=7,
                    save_profile=True,
                    show_progress=False,
                    show_console=True,
                    refresh=10,
                )
        except (RuntimeError, ValueError) as error:
            raise MtirtError(f"{label}: the sampler failed.\n{error}") from error
        return _read_run(fit, wanted, sampler.draws)


def _read_run(fit: CmdStanMCMC, wanted: Collection[str], n_draws: int) -> Run:
    """Read one chain at a time: CmdStanPy would hold every column of all of them in doubles."""
    variables = {name: v for name, v in fit.metadata.stan_vars.items() if name in wanted}
    draws = {
        name: np.empty((fit.chains, n_draws, *variable.dimensions), np.float32)
        for name, variable in variables.items()
    }
    columns = [fit.column_names.index(name) for name in _STATISTICS]
    columns += [c for v in variables.values() for c in range(v.start_idx, v.end_idx)]
    statistics = np.empty((len(_STATISTICS), fit.chains, n_draws))
    seconds = 0.0
    for chain, file in enumerate(fit.csv_files):
        table = np.loadtxt(file, delimiter=",", comments=("#", "lp__"), usecols=columns, ndmin=2)
        at = len(_STATISTICS)
        statistics[:, chain] = table[:, :at].T
        for name, variable in variables.items():
            flat = table[:, at : at + variable.end_idx - variable.start_idx]
            draws[name][chain] = flat.reshape(draws[name].shape[1:], order="F")
            at += flat.shape[1]
        seconds += _total_seconds(Path(file))
    evaluations = sum(pd.read_csv(file)["autodiff_calls"].sum() for file in fit.profile_files or ())
    named = dict(zip(_STATISTICS.values(), statistics, strict=True))
    return Run(draws, named, int(evaluations), seconds)


def _total_seconds(stan_csv: Path) -> float:
    with stan_csv.open("rb") as file:
        file.seek(-300, io.SEEK_END)
        return float(re.findall(rb"(\S+) seconds \(Total\)", file.read())[0])
