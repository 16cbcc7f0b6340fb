"""How the models were sampled and whether they converged, for a paper."""

from collections.abc import Mapping
from typing import Any

from mtirt.fit.diagnostics import ESS_NEEDED, RHAT_LIMIT
from mtirt.report.shared.fits import FitRecord, worst_diagnostics
from mtirt.report.shared.references import MTIRT, NUTS, RHAT, STAN
from mtirt.report.shared.runs import Runs
from mtirt.report.shared.wording import listing, number, sentences, was
from mtirt.spelling import counted


def sampling_text(
    fits: list[FitRecord], sampler: Mapping[str, Any], runs: Runs, whose: str, rule: str = ""
) -> str:
    """`whose` parameters need a large ESS. `rule` is a sentence with further conditions."""
    return sentences(
        _software([fit.model for fit in fits], runs),
        _first_attempt(fits, sampler),
        _finer_steps(fits),
        _shorter_trees(fits, sampler["max_treedepth"]),
        f"A fit counted as converged if every rank-normalised R-hat was below {RHAT_LIMIT}, the "
        f"bulk effective sample size of every {whose} parameter was at least {ESS_NEEDED} "
        f"({RHAT}), and no transition after the warm-up diverged.",
        rule,
        *_retries(fits, sampler),
        _outcome(fits),
    )


def _software(models: list[str], runs: Runs) -> str:
    own, stan = runs.fitted_with("mtirt", models), runs.fitted_with("cmdstan", models)
    others = [version for version in runs.files_by_version("mtirt") if version not in own]
    return sentences(
        f"The {'model was' if len(models) == 1 else 'models were'} fitted with mtirt",
        listing(own),
        f"({MTIRT}), using the No-U-Turn sampler ({NUTS}) in Stan",
        f"(CmdStan {listing(stan)}; {STAN})." if stan else f"({STAN}).",
        f"Other steps of the analysis used mtirt {listing(others)}." if own and others else "",
    )


def _first_attempt(fits: list[FitRecord], sampler: Mapping[str, Any]) -> str:
    first = "first " if any(_retried(fit) for fit in fits) else ""
    return (
        f"{'It' if len(fits) == 1 else 'Each'} was {first}run with "
        f"{counted(sampler['chains'], 'chain')} of {sampler['warmup']:,} warm-up and "
        f"{sampler['draws']:,} sampling iterations (seed {sampler['seed']}; target acceptance "
        f"rate {number(sampler['adapt_delta'])}; "
        f"maximum tree depth {sampler['max_treedepth']})."
    )


def _finer_steps(fits: list[FitRecord]) -> str:
    raised = {
        fit.model: rate
        for fit in fits
        if (rate := fit.number("target_acceptance") or 0) > (fit.number("adapt_delta") or 1)
    }
    if not raised:
        return ""
    return f"For {listing(raised)}, the warm-up raised that rate to {number(max(raised.values()))}."


def _shorter_trees(fits: list[FitRecord], depth: int) -> str:
    limits = [int(limit) for fit in fits if (limit := fit.number("depth_limit") or depth) < depth]
    if not limits:
        return ""
    span = f"{min(limits)}" if len(set(limits)) == 1 else f"{min(limits)}–{max(limits)}"
    # Not counted: continued chains may have had a limit, which their diagnostics do not record.
    some = "" if len(limits) == len(fits) else " in some of the fits"
    return (
        f"The warm-up found short trajectories sufficient{some}, and limited the depth to {span}."
    )


def _retried(fit: FitRecord) -> bool:
    return (fit.number("attempts") or 1) > 1


def _retries(fits: list[FitRecord], sampler: Mapping[str, Any]) -> list[str]:
    alike: dict[str, list[str]] = {}
    for fit in filter(_retried, fits):
        alike.setdefault(_last_attempt(fit, sampler), []).append(fit.model)
    return [
        f"{listing(models)} did not meet this rule at first and {was(len(models))} {attempt}."
        for attempt, models in alike.items()
    ]


def _last_attempt(fit: FitRecord, sampler: Mapping[str, Any]) -> str:
    warmup, draws, delta = map(fit.number, ("warmup", "draws", "adapt_delta"))
    if warmup is None or draws is None or delta is None:
        return "run for longer"
    length = f"{draws:,} sampling iterations per chain"
    length += f", of which one in {fit.thin} was kept" if fit.thin > 1 else ""
    if warmup == sampler["warmup"]:  # only chains that start afresh get a longer warm-up
        return f"continued to {length}"
    rate = "" if delta == sampler["adapt_delta"] else f" (target acceptance rate {number(delta)})"
    return f"run again with {warmup:,} warm-up and {length}{rate}"


def _outcome(fits: list[FitRecord]) -> str:
    good, failed = [f for f in fits if f.converged], [f for f in fits if not f.converged]
    parts = [
        f"{fit.model} {_still(fit)}did not converge ({fit.reasons}{_dropped(fit)})."
        for fit in failed
    ]
    if failed:
        parts.append(f"{'Its' if len(failed) == 1 else 'Their'} results are unreliable.")
    if good:
        subject = {1: "The fit", 2: "Both fits"}.get(len(good), f"All {len(good)} fits")
        if failed:
            subject = good[0].model if len(good) == 1 else f"The other {len(good)} fits"
        figures = ""
        if worst := worst_diagnostics(good):
            figures = (
                f" (largest R-hat {worst[0]:.3f}, smallest effective sample size {worst[1]:,})"
            )
        eventually = " in the end" if any(map(_retried, good)) else ""
        parts.append(f"{subject} converged{eventually}{figures}.")
    return sentences(*parts)


def _still(fit: FitRecord) -> str:
    return "still " if _retried(fit) else ""


def _dropped(fit: FitRecord) -> str:
    kept, chains = fit.chains_kept, fit.number("chains")
    if kept is None or chains is None or kept == chains:
        return ""
    return f"; only {kept} of the {chains} chains {was(kept)} kept"
