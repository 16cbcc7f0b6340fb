"""Read CmdStan's files one chain at a time; CmdStanPy would hold every column in doubles."""

import io
import re
from collections import deque
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from cmdstanpy import CmdStanMCMC
from numpy.typing import NDArray

from mtirt.arrays import Floats

# CmdStan's names and ArviZ's.
_STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}
_DIVERGING = list(_STATISTICS).index("divergent__")


def _columns(file: str, wanted: Iterable[int]) -> Floats:
    return np.loadtxt(file, delimiter=",", comments=("#", "lp__"), usecols=list(wanted), ndmin=2)


def read_draws(
    fit: CmdStanMCMC, wanted: Collection[str], thin: int = 1
) -> tuple[dict[str, NDArray[np.float32]], dict[str, Floats]]:
    """Return the wanted variables and the sampler's statistics, by chain and draw.

    Of every `thin` iterations the last is kept, and its `diverging` counts those of them all.
    """
    variables = {name: v for name, v in fit.metadata.stan_vars.items() if name in wanted}
    shape = (fit.chains, fit.num_draws_sampling // thin)
    draws = {name: np.empty((*shape, *v.dimensions), np.float32) for name, v in variables.items()}
    columns = [fit.column_names.index(name) for name in _STATISTICS]
    columns += [c for v in variables.values() for c in range(v.start_idx, v.end_idx)]
    statistics = np.empty((len(_STATISTICS), *shape))
    for chain, file in enumerate(fit.csv_files):
        table = _columns(file, columns)
        diverged = table[:, _DIVERGING].reshape(-1, thin).sum(axis=1)
        table, at = table[thin - 1 :: thin], len(_STATISTICS)
        table[:, _DIVERGING] = diverged
        statistics[:, chain] = table[:, :at].T
        for name, variable in variables.items():
            flat = table[:, at : at + variable.end_idx - variable.start_idx]
            draws[name][chain] = flat.reshape(draws[name].shape[1:], order="F")
            at += flat.shape[1]
    return draws, dict(zip(_STATISTICS.values(), statistics, strict=True))


def read_last_point(fit: CmdStanMCMC, size: int) -> Floats:
    """Return each chain's last draw of the sampled parameters."""
    first, points = len(_STATISTICS), []
    for path in fit.csv_files:
        with Path(path).open("rb") as file:
            (last,) = deque((line for line in file if not line.startswith(b"#")), maxlen=1)
        points.append(last.decode().split(",")[first : first + size])
    return np.array(points, dtype=np.float64)


def read_trace(fit: CmdStanMCMC, size: int) -> tuple[Floats, Floats, float, bool]:
    """Return the parameters and gradients by chain and draw, the step size, and if any diverged."""
    first = len(_STATISTICS)
    wanted = [*range(first, first + size), *range(first + 2 * size, first + 3 * size)]
    wanted += [list(_STATISTICS).index("stepsize__"), _DIVERGING]
    table = np.stack([_columns(file, wanted) for file in fit.diagnostic_files or ()])
    step_size, diverged = table[..., -2:].mean(axis=(0, 1))
    return table[..., :size], -table[..., size:-2], float(step_size), bool(diverged)


def read_cost(fit: CmdStanMCMC) -> tuple[int, float]:
    """Return gradient evaluations and seconds, summed over chains, warm-up included."""
    evaluations = sum(pd.read_csv(file)["autodiff_calls"].sum() for file in fit.profile_files or ())
    seconds = 0.0
    for path in map(Path, fit.csv_files):
        with path.open("rb") as file:
            file.seek(-300, io.SEEK_END)
            seconds += float(re.findall(rb"(\S+) seconds \(Total\)", file.read())[0])
    return int(evaluations), seconds
