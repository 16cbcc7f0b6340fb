"""Sample and judge, with one longer retry if the chains did not converge."""

from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from pathlib import Path

import xarray as xr

from mtirt.config.settings import Sampler
from mtirt.core.log import progress
from mtirt.sampling.diagnostics import ESS_NEEDED, Convergence
from mtirt.sampling.draws import Fit
from mtirt.sampling.nuts import Problem, Run, continue_nuts, run_nuts

_THIN = 4  # of extended chains, so that what is stored stays bounded


def longer(sampler: Sampler, ess: float | None, diverged: bool = True) -> Sampler:
    """Two to four times the draws, as the ESS asks, and smaller steps against divergences."""
    factor = min(4, max(2, round(2 * ESS_NEEDED / (ess or ESS_NEEDED))))
    return replace(
        sampler,
        warmup=2 * sampler.warmup,
        draws=factor * sampler.draws,
        adapt_delta=1 - (1 - sampler.adapt_delta) / 4 if diverged else sampler.adapt_delta,
    )


def sample_and_judge(
    executable: Path,
    problem: Callable[[Run | None], Problem],
    judged: Callable[[Run], tuple[xr.Dataset, Convergence]],
    sampler: Sampler,
    wanted: Collection[str],
    threads: int,
    label: str,
    simulated: bool,
    extensions: int = 0,
    first: Callable[[], Run] | None = None,
) -> Fit:
    """`problem` is given the failed run, if any. `judged` names the draws, and may drop chains.

    With `extensions`, a retry that only diverged is repeated with smaller steps, and sound chains
    are extended up to that many times, if that could suffice.
    `first` replaces the first attempt.
    """
    settings, attempts, evaluations, seconds = sampler, 1, 0, 0.0
    run = (
        first() if first else run_nuts(executable, problem(None), settings, wanted, threads, label)
    )
    draws, convergence = judged(run)
    if convergence.faults:
        progress.info("%s: %s. Trying once more, for longer.", label, "; ".join(convergence.faults))
        settings = longer(sampler, convergence.ess_bulk_min, convergence.divergences > 0)
        attempts = 2
        del draws
        if convergence.only_too_short:
            settings = replace(sampler, draws=settings.draws)
            run = continue_nuts(run, settings.draws - sampler.draws)
        else:
            evaluations, seconds, again = run.gradient_evaluations, run.seconds, problem(run)
            del run
            run = run_nuts(executable, again, settings, wanted, threads, label)
        draws, convergence = judged(run)
    if extensions and convergence.divergences and len(convergence.faults) == 1:
        progress.info("%s: %s. Trying smaller steps.", label, convergence.faults[0])
        settings = replace(settings, adapt_delta=longer(settings, None).adapt_delta)
        evaluations, seconds = evaluations + run.gradient_evaluations, seconds + run.seconds
        run, attempts = run_nuts(executable, problem(run), settings, wanted, threads, label), 3
        draws, convergence = judged(run)
    for left in range(extensions, 0, -1):
        if not _extending_could_suffice(convergence, left * _THIN * sampler.draws / settings.draws):
            break
        progress.info("%s: %s. Extending the chains.", label, "; ".join(convergence.faults))
        run = continue_nuts(run, sampler.draws, _THIN)
        settings = replace(settings, draws=settings.draws + _THIN * sampler.draws)
        draws, convergence = judged(run)
    if convergence.faults:
        faults = "; ".join(convergence.faults)
        progress.warning("%s did not converge: %s. Its outputs are flagged.", label, faults)

    tree = _with_statistics(draws, run)
    tree.attrs.update(converged=int(not convergence.faults), simulated=int(simulated))
    diagnostics = {
        "converged": not convergence.faults,
        **asdict(convergence),
        "gradient_evaluations": evaluations + run.gradient_evaluations,
        "sampler_seconds": round(seconds + run.seconds, 3),
        "attempts": attempts,
        "at_max_treedepth": int((run.statistics["tree_depth"] >= settings.max_treedepth).sum()),
        "sampler": asdict(settings),
        "thin": run.thin,
        "depth_limit": run.chains.state.depth if run.chains else settings.max_treedepth,
        "target_acceptance": run.chains.state.adapt_delta if run.chains else settings.adapt_delta,
        "simulated": simulated,
    }
    return Fit(tree, diagnostics)


def _extending_could_suffice(convergence: Convergence, growth: float) -> bool:
    """`growth` is the iterations that may still be added, over those so far."""
    reachable = (convergence.ess_bulk_min or 0) * (1 + growth)
    return bool(convergence.faults) and convergence.only_too_short and reachable >= ESS_NEEDED


def _with_statistics(draws: xr.Dataset, run: Run) -> xr.DataTree:
    """Add the sampler's statistics of the chains that `draws` kept."""
    chains = draws["chain"].to_numpy()
    statistics = xr.Dataset(
        {name: (["chain", "draw"], values[chains]) for name, values in run.statistics.items()},
        coords={"chain": draws["chain"], "draw": draws["draw"]},
    )
    statistics["diverging"] = statistics["diverging"].astype(bool)
    return xr.DataTree.from_dict({"posterior": draws, "sample_stats": statistics})
