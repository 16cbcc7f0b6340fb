"""The fast fit: a normal approximation, checked against the short run of NUTS that shaped it.

The Stan program's coordinates already integrate each effect against its learned SD, and leave a
posterior that is nearly normal. Laplace's method would take its centre and curvature at the mode.
Here they are averaged over a pilot run, which follows a skewed posterior better and needs no
Hessian. Gradients serve as control variates, so a hundred draws do the work of thousands.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from mtirt.config.settings import Sampler
from mtirt.core.arrays import Floats, Indices
from mtirt.core.log import progress
from mtirt.sampling.chains import Chains, ChainState, read_draws, read_trace
from mtirt.sampling.diagnostics import Mismatch, mismatch
from mtirt.sampling.draws import Fit
from mtirt.sampling.nuts import Problem, tried_step
from mtirt.sampling.whitening import Whitening, matching_covariance

# The draws are nearly independent at these bold steps and short paths.
PILOT = Sampler(chains=2, warmup=50, draws=60, adapt_delta=0.7, max_treedepth=5)
_PATH = 2.5
_TUNING = 15  # iterations of the warm-up, before each of the two windows
_LEAST_CORRELATION = 0.3
_LARGEST_BLOCK = 40  # a third of the pilot's draws
_RIDGE, _TINY = 1e-3, 1e-300
Arrays = dict[str, NDArray[np.float32]]


@dataclass(frozen=True, eq=False)
class Normal:
    """A position is a standard normal around `centre`, put through `shape` and then `mixing`."""

    centre: Floats
    shape: Whitening
    mixing: Floats  # for each block, a lower triangle with ones on its diagonal

    @classmethod
    def estimate(cls, positions: Floats, gradients: Floats, blocks: Indices | None) -> "Normal":
        """The arrays run over chain, draw and parameter, and are changed in place."""
        mixing = np.empty((0, 0, 0))
        if blocks is not None and 1 < blocks.shape[1] <= _LARGEST_BLOCK:
            mixing = _mixing(positions[..., blocks], gradients[..., blocks])
            positions[..., blocks] = np.matvec(np.linalg.inv(mixing), positions[..., blocks])
            gradients[..., blocks] = np.matvec(mixing.mT, gradients[..., blocks])
        size = positions.shape[-1]
        # Chains that did not move give no estimate, and the check then fails.
        shape = Whitening.estimate(positions, gradients) or Whitening.diagonal(np.ones(size))
        white = shape.white(positions).reshape(-1, size)
        pull = shape.white_gradient(gradients).reshape(-1, size)
        # In a standard normal, any position plus its gradient is the mean.
        centre = shape.position(white.mean(axis=0) + pull.mean(axis=0))
        # A metric's scale lies between a coordinate's SD given all others and its marginal SD.
        # The squared ratio to the latter is the correlation with the gradient (Stein's lemma).
        white -= white.mean(axis=0)
        pull -= pull.mean(axis=0)
        lengths = np.linalg.norm(white, axis=0) * np.linalg.norm(pull, axis=0)
        correlation = -np.einsum("dp,dp->p", white, pull) / lengths.clip(_TINY)
        shape = replace(shape, spread=shape.spread / correlation.clip(_LEAST_CORRELATION, 1) ** 0.5)
        return cls(shape.white(centre), shape, mixing)

    def stan_data(self) -> dict[str, Any]:
        mixing = {"mixed": self.mixing.size > 0, "mixing": -np.moveaxis(self.mixing, 0, -1)}
        return self.shape.stan_data() | mixing


def _mixing(positions: Floats, gradients: Floats) -> Floats:
    """Return the factors that leave each block's coordinates uncorrelated."""

    def covariance(values: Floats) -> Floats:
        rows = (values - values.mean(axis=1, keepdims=True)).reshape(-1, *values.shape[2:])
        by_block = rows.swapaxes(0, 1)
        return by_block.mT @ by_block / len(rows) + _RIDGE * np.eye(values.shape[-1])

    factor = np.linalg.cholesky(matching_covariance(covariance(positions), covariance(gradients)))
    return factor / np.diagonal(factor, axis1=1, axis2=2)[:, None]


def approximate_and_judge(
    executable: Path,
    problem: Problem,
    named: Callable[[Arrays], xr.Dataset],
    strict: Collection[str],
    sampler: Sampler,
    wanted: Collection[str],
    threads: int,
    label: str,
    simulated: bool,
) -> Fit:
    """`named` names the draws. The `strict` variables must match the pilot's most closely."""
    rng = np.random.default_rng(sampler.seed)
    starts = np.stack([problem.start(rng) for _ in range(PILOT.chains)])
    metric = Whitening.diagonal(problem.spread)
    depth = PILOT.max_treedepth - 1
    state = ChainState(problem.data, PILOT, starts, metric, rng, depth, PILOT.adapt_delta)
    chains = Chains(executable, state, threads, label)
    *early, _, step = _window(chains, _TUNING, PILOT.warmup - 2 * _TUNING, ())
    state.whitening = Whitening.estimate(*early) or metric
    del early
    state.set_step(step, _PATH)
    for iterations in (_TUNING // 3, _TUNING - _TUNING // 3):
        state.set_step(tried_step(chains, iterations, PILOT.adapt_delta), _PATH)
    # A small study takes long steps, but its slopes are far from round and need as many.
    state.depth = max(state.depth, depth)
    positions, gradients, pilot, _ = _window(chains, 0, PILOT.draws, wanted)
    normal = Normal.estimate(positions, gradients, problem.blocks)
    del positions, gradients
    draws = named(chains.draw_normal(normal.centre, normal.stan_data(), sampler.draws, wanted))

    found = _compare(draws, named(pilot), strict)
    faults = [fault for name, each in found.items() if (fault := each.fault(name))]
    if faults:
        progress.warning(
            "%s: the fast fit failed its check: %s. Its outputs are flagged. Use method: nuts.",
            label,
            "; ".join(faults),
        )
    tree = xr.DataTree.from_dict({"posterior": draws})
    tree.attrs.update(converged=int(not faults), simulated=int(simulated), method=sampler.method)
    evaluations, seconds = map(sum, zip(*state.costs, strict=True))
    diagnostics = {
        "converged": not faults,
        "method": sampler.method,
        "faults": faults,
        "against_pilot": {name: asdict(each) for name, each in found.items()},
        "gradient_evaluations": evaluations,
        "sampler_seconds": round(seconds, 3),
        "attempts": 1,
        "pilot": {key: getattr(PILOT, key) for key in ("chains", "warmup", "draws")},
        "sampler": {"draws": sampler.draws, "seed": sampler.seed},
        "simulated": simulated,
    }
    return Fit(tree, diagnostics)


def _window(
    chains: Chains, tuning: int, draws: int, wanted: Collection[str]
) -> tuple[Floats, Floats, Arrays, float]:
    """Move the chains on, and return their positions, gradients, wanted variables and step size."""
    state = chains.state
    with chains.advance(tuning, draws, adapt_delta=state.adapt_delta, save_diagnostics=True) as fit:
        trace = read_trace(fit, state)
        values = read_draws(fit, wanted)[0]
    state.positions = trace.positions[:, -1].copy()
    return trace.positions, trace.gradients, values, trace.step_size


def _compare(
    draws: xr.Dataset, pilot: xr.Dataset, strict: Collection[str]
) -> Mapping[str, Mismatch]:
    found = {
        str(name): mismatch(values.to_numpy(), pilot[name].to_numpy(), name in strict)
        for name, values in draws.items()
    }
    return {name: each for name, each in found.items() if each}
