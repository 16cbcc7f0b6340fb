"""What a report says about its fits: their convergence, diagnostics and sampling."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from mtirt.config.settings import FAST_METHOD, FAST_NOTE
from mtirt.core.text import counted
from mtirt.render.blocks import (
    Answer,
    Block,
    Bullets,
    Cell,
    Code,
    Column,
    Notice,
    Paragraph,
    Section,
    Span,
    Strong,
    Table,
    Text,
    Tone,
    marked,
)
from mtirt.render.provenance import Runs
from mtirt.render.references import MTIRT, NUTS, RHAT, STAN
from mtirt.render.wording import listing, number, sentences, was
from mtirt.sampling.diagnostics import ESS_NEEDED, RHAT_LIMIT

Diagnostics: TypeAlias = Mapping[str, Mapping[str, Any]]
_QUESTION = "Did the fits converge?"
_MOST_EXPLAINED = 3
_CONSEQUENCES = {
    "bad": "The results are not ready to report. ",
    "caution": "A failed fit cannot be chosen, and its place in the comparison is unknown. ",
}
_TITLE = "Sampler diagnostics"
_SETTLED = (
    "The fast fits, by variational EM. One has converged if the items' class probabilities have "
    "stopped moving and the classes are not switched. That does not show that the optimum is the "
    "best, or that the model suits the data."
)
_COLUMNS = (
    Column("Model"),
    Column("Converged"),
    Column("Largest R-hat", 3),
    Column("Smallest ESS", 0),
    Column("Divergences", 0),
    Column("Draws kept", 0),
    Column("Attempts", 0),
    Column("Limit", 0, group="Tree depth"),
    Column("Draws at the maximum", 0, group="Tree depth"),
)


@dataclass(frozen=True)
class Fault:
    """`keys` are the sampler's settings to raise."""

    text: str
    keys: tuple[str, ...]


@dataclass(frozen=True)
class FitRecord:
    """A figure is None where it is not recorded or not finite."""

    model: str
    recorded: Mapping[str, Any]

    def number(self, key: str) -> float | None:
        """Return a diagnostic, or a setting of the last attempt."""
        value = {**self.recorded.get("sampler", {}), **self.recorded}.get(key)
        return value if isinstance(value, int | float) and math.isfinite(value) else None

    @property
    def converged(self) -> bool:
        return bool(self.recorded.get("converged"))

    @property
    def is_fast(self) -> bool:
        return self.recorded.get("method") == FAST_METHOD

    @property
    def rhat(self) -> float | None:
        """Rounded for print, but never up to the limit."""
        if (rhat := self.number("rhat_max")) is None:
            return None
        return round(rhat if rhat >= RHAT_LIMIT else min(rhat, RHAT_LIMIT - 0.001), 3)

    @property
    def ess(self) -> int | None:
        """Rounded down, so that too few never read as enough."""
        ess = self.number("ess_bulk_min")
        return None if ess is None else math.floor(ess)

    @property
    def thin(self) -> int:
        return int(self.number("thin") or 1)

    @property
    def chains_kept(self) -> int | None:
        if "chains_used" in self.recorded:
            return len(self.recorded["chains_used"])
        chains = self.number("chains")
        return None if chains is None else int(chains)

    @property
    def draws_kept(self) -> int | None:
        """In all chains. The recorded `draws` counts iterations, before any thinning."""
        if (iterations := self.number("draws")) is None or self.chains_kept is None:
            return None
        return self.chains_kept * math.ceil(iterations / self.thin)

    @property
    def grid_too_coarse(self) -> bool:
        """By elimination: the grid's limit belongs to the label code, which this cannot import."""
        return not self.converged and bool(self.number("grid_nodes")) and not self._found()

    @property
    def faults(self) -> list[Fault]:
        """Say why the fit was judged not to have converged."""
        if self.converged:
            return []
        if self.is_fast:
            return [Fault(text, ()) for text in self.recorded["faults"]]
        other = (
            "too coarse a grid of difficulties" if self.grid_too_coarse else "no reason recorded"
        )
        return self._found() or [Fault(other, ("warmup", "draws"))]

    @property
    def reasons(self) -> str:
        return "; ".join(fault.text for fault in self.faults)

    def _found(self) -> list[Fault]:
        found = []
        if self.recorded.get("label_switching"):
            found.append(Fault("chains that had the classes switched", ("warmup",)))
        if self.rhat is None or self.ess is None:
            found.append(Fault("stuck chains, or too few draws to judge", ("warmup", "draws")))
        if self.rhat is not None and self.rhat >= RHAT_LIMIT:
            text = f"R-hat of {self.rhat:,.3f}{self._for('rhat_max_parameter')}"
            found.append(Fault(text, ("warmup", "draws")))
        if self.ess is not None and self.ess < ESS_NEEDED:
            text = f"effective sample size of {self.ess}{self._for('ess_bulk_min_parameter')}"
            found.append(Fault(text, ("draws",)))
        if divergences := int(self.number("divergences") or 0):
            found.append(Fault(counted(divergences, "divergent transition"), ("adapt_delta",)))
        return found

    def _for(self, key: str) -> str:
        return f" for {self.recorded[key]}" if self.recorded.get(key) else ""


def sampled_fits(diagnostics: Diagnostics) -> list[FitRecord]:
    """Majority vote has diagnostics too, but is only counted."""
    fits = [FitRecord(model, recorded) for model, recorded in diagnostics.items()]
    return [fit for fit in fits if fit.is_fast or fit.number("gradient_evaluations") != 0]


def failed_fits(diagnostics: Diagnostics) -> list[FitRecord]:
    return [fit for fit in sampled_fits(diagnostics) if not fit.converged]


def worst_diagnostics(fits: list[FitRecord]) -> tuple[float, int] | None:
    """Return the largest R-hat and the smallest ESS, unless a fit lacks one."""
    rhats = [fit.rhat for fit in fits if fit.rhat is not None]
    sizes = [fit.ess for fit in fits if fit.ess is not None]
    return (max(rhats), min(sizes)) if len(rhats) == len(sizes) == len(fits) > 0 else None


def convergence_answer(diagnostics: Diagnostics, relied_on: Collection[str]) -> Answer:
    """`relied_on` names the models behind the file to use."""
    fits, failed = sampled_fits(diagnostics), failed_fits(diagnostics)
    if not fits:
        detail = "There are no sampler diagnostics to judge."
        return Answer(_QUESTION, "No model was fitted.", detail, "neutral", "sampler")
    if not failed:
        subject = {1: "The fit", 2: "Both fits"}.get(len(fits), f"All {len(fits)} fits")
        return Answer(_QUESTION, f"{subject} converged.", _margins(fits), "good", "sampler")

    needed = [fit for fit in failed if fit.model in relied_on]
    names = listing(fit.model for fit in needed)
    share = f"{len(failed)} of the {len(fits)} fits did not converge"
    tone: Tone = "bad"
    if len(failed) == len(fits):
        none = {1: "The fit did not converge.", 2: "Neither fit converged."}
        headline = none.get(len(fits), f"None of the {len(fits)} fits converged.")
    elif needed:
        headline = f"{share}, and the file to use relies on {names}."
    else:
        them = "it" if len(failed) == 1 else "them"
        headline, tone = f"{share}, but the file to use does not come from {them}.", "caution"
    in_order = [*needed, *(fit for fit in failed if fit not in needed)]
    advice = [_CONSEQUENCES[tone] + _reasons(in_order), *remedy(failed)]
    return Answer(_QUESTION, headline, advice, tone, "sampler")


def remedy(failed: list[FitRecord]) -> list[Span]:
    """Name the settings to raise, each with the highest value that has failed."""
    keys = list(dict.fromkeys(key for fit in failed for fault in fit.faults for key in fault.keys))
    advice: list[Span] = ["In the config, under ", Code("sampler"), ", raise "]
    for place, key in enumerate(keys):
        tried = max(fit.number(key) or 0 for fit in failed)
        advice += [" and " if place == len(keys) - 1 else ", "] if place else []
        advice += [Code(key), f" above {number(tried)}"] if tried else [Code(key)]
    advice = [*advice, ", and run again."] if keys else ["A longer run would not help."]
    if any(fit.recorded.get("label_switching") for fit in failed):
        advice += [" Some ", Code("known"), " labels help to settle which class is which."]
    if coarse := [fit.model for fit in failed if fit.grid_too_coarse]:
        advice += marked(f" If the grid stays too coarse, take {listing(coarse)} out of `models`.")
    return advice


def _reasons(failed: list[FitRecord]) -> str:
    explained, rest = failed[:_MOST_EXPLAINED], failed[_MOST_EXPLAINED:]
    text = "".join(f"{fit.model}: {fit.reasons}. " for fit in explained)
    return text + (f"{listing(fit.model for fit in rest)} failed too. " if rest else "")


def _margins(fits: list[FitRecord]) -> str:
    if fast := [fit.model for fit in fits if fit.is_fast]:
        sampled = [fit for fit in fits if not fit.is_fast]
        settled = f"The fast fit of {listing(fast)} settled; it is an approximation."
        return sentences(_margins(sampled) if sampled else "", settled)
    if (worst := worst_diagnostics(fits)) is None:
        return "Each fit is recorded as converged, but some of the diagnostics are missing."
    return (
        f"The largest R-hat is {worst[0]:.3f} (it must be below {RHAT_LIMIT}), the smallest "
        f"effective sample size is {worst[1]:,} (it must be at least {ESS_NEEDED}), and no "
        "transition diverged."
    )


def page_flags(simulated: bool, diagnostics: Diagnostics, crashed: list[str]) -> list[Notice]:
    flags = []
    if crashed:
        text = " Everything here rests on the other models. See logs/ for the cause, and run again."
        flags.append(Notice([Strong(f"{listing(crashed)} crashed."), text], "bad"))
    if simulated:
        text = " Nothing here is a finding about real people."
        flags.append(Notice([Strong("Simulated data."), text]))
    if {fit.is_fast for fit in sampled_fits(diagnostics)} == {True}:
        flags.append(Notice([Strong("Approximate results."), f" {FAST_NOTE}"]))
    if failed := [fit.model for fit in failed_fits(diagnostics)]:
        text = f" Do not report {'its' if len(failed) == 1 else 'their'} numbers."
        flags.append(Notice([Strong(f"{listing(failed)} did not converge."), text], "bad"))
    return flags


def sampler_section(diagnostics: Diagnostics, study: Mapping[str, Any]) -> Section:
    if not (every := sampled_fits(diagnostics)):
        return Section("sampler", _TITLE, [Paragraph("No model was fitted.")])
    blocks: list[Block] = []
    if fits := [fit for fit in every if not fit.is_fast]:
        blocks.append(Table(_caption(study["sampler"]), _COLUMNS, [_row(fit) for fit in fits]))
    if fast := [fit for fit in every if fit.is_fast]:
        rows: list[list[Cell]] = [
            [fit.model, "yes" if fit.converged else "NO", max(fit.recorded["steps"])]
            for fit in fast
        ]
        blocks.append(Table(_SETTLED, [*_COLUMNS[:2], Column("Steps", 0)], rows))
    if failed := failed_fits(diagnostics):
        reasons: list[Text] = [
            [Strong(f"{fit.model} did not converge:"), f" {fit.reasons}."] for fit in failed
        ]
        blocks += [Bullets(reasons), Notice(remedy(failed), "bad")]
    if fits:
        blocks += [Paragraph(_rule(fits)), Paragraph(_effort(fits, study["sampler"]))]
    return Section("sampler", _TITLE, blocks)


def _row(fit: FitRecord) -> list[Cell]:
    return [
        fit.model,
        "yes" if fit.converged else "NO",
        fit.rhat,
        fit.ess,
        fit.number("divergences"),
        fit.draws_kept,
        fit.number("attempts"),
        fit.number("depth_limit"),
        fit.number("at_max_treedepth"),
    ]


def _caption(sampler: Mapping[str, Any]) -> str:
    return (
        f"Each model's last attempt. A first attempt has {counted(sampler['chains'], 'chain')} of "
        f"{sampler['warmup']:,} warm-up iterations and {sampler['draws']:,} draws. The draws kept "
        "are counted over all chains."
    )


def _rule(fits: list[FitRecord]) -> str:
    of_labels = any("label_switching" in fit.recorded for fit in fits)
    whose = "annotator's" if of_labels else "person's"
    return sentences(
        f"A fit has converged if its chains agree (every R-hat is below {RHAT_LIMIT}), if they "
        "hold enough independent draws (a bulk effective sample size, or ESS, of at least "
        f"{ESS_NEEDED} for each {whose} parameters), and if no transition diverged. A divergence "
        "shows that the sampler could not follow the posterior.",
        "No chain may have the classes switched." if of_labels else "",
        "Where item difficulty is summed over a grid, a finer grid must agree with it."
        if any(fit.number("grid_nodes") for fit in fits)
        else "",
        "Convergence shows that a model was fitted properly, not that it suits the data.",
    )


def _effort(fits: list[FitRecord], sampler: Mapping[str, Any]) -> str:
    thinned = [fit for fit in fits if fit.thin > 1]
    depth = sampler["max_treedepth"]
    return sentences(
        "A fit that fails gets a second, longer attempt.",
        f"The chains of {listing(fit.model for fit in thinned)} were then extended, and one "
        f"iteration in {thinned[0].thin} was kept."
        if thinned
        else "",
        f"The tree depth limits the length of a transition, and its maximum is {depth}.",
        "A lower limit means that the warm-up found short transitions to be enough; most draws "
        "then reach it, as intended."
        if any((fit.number("depth_limit") or depth) < depth for fit in fits)
        else "",
        "Draws at the maximum cost time, but do not count against convergence.",
    )


def sampling_text(
    fits: list[FitRecord], sampler: Mapping[str, Any], runs: Runs, whose: str, rule: str = ""
) -> str:
    """`whose` parameters need a large ESS. `rule` is a sentence with further conditions."""
    return sentences(
        software([fit.model for fit in fits], runs, f"the No-U-Turn sampler ({NUTS})"),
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


def software(models: list[str], runs: Runs, method: str) -> str:
    own, stan = runs.fitted_with("mtirt", models), runs.fitted_with("cmdstan", models)
    others = [version for version in runs.files_by_version("mtirt") if version not in own]
    return sentences(
        f"The {'model was' if len(models) == 1 else 'models were'} fitted with mtirt",
        listing(own),
        f"({MTIRT}), using {method} in Stan",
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
