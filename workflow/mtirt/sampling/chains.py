"""One call of CmdStan that moves a fit's chains on: its progress, files and failures."""

import contextlib
import io
import math
import re
import signal
import threading
import time
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from cmdstanpy import CmdStanMCMC, CmdStanModel
from numpy.typing import NDArray

from mtirt.config.settings import Sampler
from mtirt.core.arrays import Floats
from mtirt.core.errors import MtirtError
from mtirt.core.files import is_full, says_no_room
from mtirt.core.log import progress
from mtirt.core.scratch import scratch_folder
from mtirt.sampling.steps import LONGEST_STEP, extra_force
from mtirt.sampling.whitening import Whitening

_SECONDS_BETWEEN_REPORTS = 15
_LINES_KEPT = 8
_NOT_FINISHED = -1  # CmdStanPy's code for a chain that it could not start or follow
_TAIL_BYTES = 1000
_BYTES_AT_ONCE = 2**20
_DIGITS = 7  # stan/cpp/short_numbers.hpp writes this many quickly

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
    step: float | None = None  # of the kind in steps.py; without one, Stan tunes its own
    costs: list[tuple[int, float]] = field(default_factory=list)

    def set_step(self, step: float, path: float) -> None:
        """Allow trees just deep enough for a path of this length."""
        self.step = min(step, LONGEST_STEP)
        self.depth = min(math.ceil(math.log2(1 + path / self.step)), self.sampler.max_treedepth)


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
        settings: dict[str, float] = {"threads": max(1, self._threads // n_chains)}
        if state.step:
            step_size, settings["extra_force"] = state.step, extra_force(state.step)
        if state.step or not tuning:
            options |= {"adapt_engaged": False, "adapt_delta": None}
        with sampler_scratch(self.console, self.active[0] + 1) as scratch:
            with contextlib.redirect_stdout(self.console):
                fit = self._program.sample(
                    state.data | state.whitening.stan_data() | settings,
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
                    sig_figs=_DIGITS,
                    save_profile=True,
                    show_progress=False,
                    show_console=True,
                    refresh=10,
                    **options,
                )
            self.console.next_stage()
            state.costs.append(read_cost(fit))
            yield fit

    def draw_normal(
        self, white: Floats, data: dict[str, Any], draws: int, wanted: Collection[str]
    ) -> dict[str, NDArray[np.float32]]:
        """Return the wanted variables, as one chain, at standard normal draws around `white`.

        CmdStan's variational method starts from a standard normal around its initial point, so
        with a step of nothing it draws from just that.
        """
        with sampler_scratch(self.console) as scratch:
            fit = self._program.variational(
                self.state.data | data,
                seed=int(self.state.rng.integers(2**31)),
                inits=cast("Any", {"white": white}),
                output_dir=scratch,
                sig_figs=_DIGITS,
                iter=1,
                eta=1e-30,
                adapt_engaged=False,
                elbo_samples=1,
                draws=draws,
                require_converged=False,
                save_profile=True,  # or CmdStan writes profile.csv into the working folder
            )
            sizes, columns = _wanted_columns(fit.metadata.stan_vars, wanted)
            table = _columns(str(fit.csv_file), columns, np.float32)[1:]  # the centre comes first
            if len(table) != draws:
                raise MtirtError(f"{self.console.label}: the sampler failed. {_no_room(scratch)}")
        return {name: values[None] for name, values in _by_variable(table, sizes)}


class Console(io.TextIOBase):
    def __init__(self, label: str, chains: int, iterations: int) -> None:
        self.label, self._iterations = label, iterations
        self._done = [0] * chains
        self._earlier = 0
        self._reported = time.monotonic()
        self._lock = threading.Lock()
        self._said: dict[int, deque[str]] = defaultdict(partial(deque, maxlen=_LINES_KEPT))

    def add_iterations(self, iterations: int) -> None:
        self._iterations += iterations

    def next_stage(self) -> None:
        self._earlier = max(self._done)

    def last_words(self, chain: int) -> list[str]:
        """Return what a chain, counted from 1, has said since its last iteration."""
        return list(self._said[chain])

    def write(self, text: str) -> int:
        if found := re.match(r"Chain \[(\d+)\] Iteration: *(\d+)", text):
            with self._lock:
                self._said[int(found[1])].clear()
                self._done[int(found[1]) - 1] = self._earlier + int(found[2])
                if time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
                    self._reported = time.monotonic()
                    shares = " ".join(f"{done / self._iterations:4.0%}" for done in self._done)
                    progress.info("%s: chains at %s", self.label, shares)
        elif found := re.match(r"Chain \[(\d+)\] +(\S.*)", text):
            with self._lock:
                self._said[int(found[1])].append(found[2])
        return len(text)


@contextlib.contextmanager
def sampler_scratch(console: Console, first_chain: int = 1) -> Iterator[Path]:
    """The block runs the chains and reads their files."""
    with scratch_folder() as scratch:
        try:
            yield scratch
        except MtirtError:
            raise
        except Exception as error:
            if cause := _cause(error, scratch, console, first_chain):
                raise MtirtError(f"{console.label}: the sampler failed. {cause}") from error
            raise
        # CmdStan ignores failed writes and exits with 0, and a file that was cut may still parse.
        if _has_cut_file(scratch):
            raise MtirtError(f"{console.label}: the sampler failed. {_no_room(scratch)}")


def _cause(error: Exception, scratch: Path, console: Console, first: int) -> str | None:
    listed = re.search(r"retcodes=\[(.*?)\]", str(error))
    codes = [int(code) for code in re.findall(r"-?\d+", listed[1] if listed else "")]
    ended = {at: code for at, code in enumerate(codes, first) if code not in (0, _NOT_FINISHED)}
    if says_no_room(error) or is_full(scratch) or (not ended and _has_cut_file(scratch)):
        return _no_room(scratch)
    if ended:
        return "\n".join(_ending(chain, code, console) for chain, code in ended.items())
    return f"\n{error}" if isinstance(error, RuntimeError) else None


def _ending(chain: int, code: int, console: Console) -> str:
    if code > 0:
        said = "".join(f"\n  {line}" for line in console.last_words(chain))
        return f"Chain {chain} stopped with exit code {code}. Stan said:{said or ' nothing.'}"
    advice = ""
    if -code == signal.SIGKILL:
        advice = " The system does this when memory runs out; fewer --cores need less."
    return f"Chain {chain} was killed by signal {-code} ({signal.strsignal(-code)}).{advice}"


def _no_room(scratch: Path) -> str:
    return (
        f"Its files in {scratch} were cut short: no space is left on that disk. Free some, or "
        "set TMPDIR to a folder on another disk, and run the same command again."
    )


def _has_cut_file(scratch: Path) -> bool:
    return not all(map(_is_whole, scratch.glob("*.csv")))


def _is_whole(path: Path) -> bool:
    """A chain's file starts with its settings, and ends with the timing."""
    with path.open("rb") as file:
        has_draws = b"method = sample" in file.read(_TAIL_BYTES)
        file.seek(max(0, file.seek(0, io.SEEK_END) - _TAIL_BYTES))
        tail = file.read()
    return b"(Total)" in tail if has_draws else tail.endswith(b"\n")


def _columns(file: str, wanted: Sequence[int], dtype: type = np.float64) -> NDArray:
    """Arrow converts numbers several times faster than NumPy, if they are all in one column."""
    with Path(file).open("rb", buffering=_BYTES_AT_ONCE) as stream:
        rows = (line[:-1] for line in stream if not line.startswith((b"#", b"lp__")))
        places, kind = pa.array(wanted, pa.int32()), pa.from_numpy_dtype(dtype)
        cells = (pc.split_pattern(pa.array([row]), ",").values.take(places) for row in rows)
        return np.array([each.cast(kind).to_numpy() for each in cells], dtype, ndmin=2)


def _wanted_columns(
    stan_variables: Mapping[str, Any], wanted: Collection[str]
) -> tuple[dict[str, tuple[int, ...]], list[int]]:
    variables = {name: v for name, v in stan_variables.items() if name in wanted}
    columns = [c for v in variables.values() for c in range(v.start_idx, v.end_idx)]
    return {name: v.dimensions for name, v in variables.items()}, columns


def _by_variable(
    table: NDArray, sizes: Mapping[str, tuple[int, ...]]
) -> Iterator[tuple[str, NDArray]]:
    at = 0
    for name, size in sizes.items():
        flat = table[:, at : (at := at + math.prod(size))]
        yield name, flat.reshape((len(table), *size), order="F")


def read_draws(
    fit: CmdStanMCMC, wanted: Collection[str], thin: int = 1
) -> tuple[dict[str, NDArray[np.float32]], dict[str, Floats]]:
    """Return the wanted variables and the sampler's statistics, by chain and draw.

    Of every `thin` iterations the last is kept, and its `diverging` counts those of them all.
    """
    sizes, columns = _wanted_columns(fit.metadata.stan_vars, wanted)
    shape = (fit.chains, fit.num_draws_sampling // thin)
    draws = {name: np.empty((*shape, *size), np.float32) for name, size in sizes.items()}
    columns = [fit.column_names.index(name) for name in _STATISTICS] + columns
    statistics = np.empty((len(_STATISTICS), *shape))
    for chain, file in enumerate(fit.csv_files):
        table = _columns(file, columns)
        diverged = table[:, _DIVERGING].reshape(-1, thin).sum(axis=1)
        table, at = table[thin - 1 :: thin], len(_STATISTICS)
        table[:, _DIVERGING] = diverged
        statistics[:, chain] = table[:, :at].T
        for name, values in _by_variable(table[:, at:], sizes):
            draws[name][chain] = values
    return draws, dict(zip(_STATISTICS.values(), statistics, strict=True))


def read_last_point(fit: CmdStanMCMC, size: int) -> Floats:
    """Return each chain's last draw of the sampled parameters."""
    first, points = len(_STATISTICS), []
    for path in fit.csv_files:
        with Path(path).open("rb") as file:
            (last,) = deque((line for line in file if not line.startswith(b"#")), maxlen=1)
        points.append(last.decode().split(",")[first : first + size])
    return np.array(points, dtype=np.float64)


@dataclass(frozen=True)
class Trace:
    """A stretch of the warm-up. The arrays run over chain, draw and parameter."""

    positions: Floats
    gradients: Floats
    step_size: float
    acceptance: float
    diverged: bool


def read_trace(fit: CmdStanMCMC, state: ChainState) -> Trace:
    size, force = state.positions.shape[1], 1 + extra_force(state.step or 0)
    first = len(_STATISTICS)
    wanted = [*range(first + size), *range(first + 2 * size, first + 3 * size)]
    table = np.stack([_columns(file, wanted) for file in fit.diagnostic_files or ()])
    means = dict(zip(_STATISTICS.values(), table[..., :first].mean(axis=(0, 1)), strict=True))
    white, downhill = np.split(table[..., first:], 2, axis=-1)
    return Trace(
        state.whitening.position(white),
        state.whitening.position_gradient(downhill / -force),
        float(means["step_size"]),
        float(means["acceptance_rate"]),
        bool(means["diverging"]),
    )


def read_cost(fit: CmdStanMCMC) -> tuple[int, float]:
    """Return gradient evaluations and seconds, summed over chains, warm-up included."""
    evaluations = sum(pd.read_csv(file)["autodiff_calls"].sum() for file in fit.profile_files or ())
    seconds = 0.0
    for path in map(Path, fit.csv_files):
        with path.open("rb") as file:
            file.seek(-300, io.SEEK_END)
            seconds += float(re.findall(rb"(\S+) seconds \(Total\)", file.read())[0])
    return int(evaluations), seconds
