"""The section of sampler diagnostics. Run times differ between equal runs, so it has none."""

from collections.abc import Mapping
from typing import Any

from mtirt.fit.diagnostics import ESS_NEEDED, RHAT_LIMIT
from mtirt.report.page.blocks import (
    Block,
    Bullets,
    Cell,
    Column,
    Notice,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
)
from mtirt.report.shared.convergence import remedy
from mtirt.report.shared.fits import Diagnostics, FitRecord, failed_fits, sampled_fits
from mtirt.report.shared.wording import listing, sentences
from mtirt.spelling import counted

_TITLE = "Sampler diagnostics"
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


def sampler_section(diagnostics: Diagnostics, study: Mapping[str, Any]) -> Section:
    fits = sampled_fits(diagnostics)
    if not fits:
        return Section("sampler", _TITLE, [Paragraph("No model was fitted.")])
    blocks: list[Block] = [Table(_caption(study["sampler"]), _COLUMNS, [_row(fit) for fit in fits])]
    if failed := failed_fits(diagnostics):
        reasons: list[Text] = [
            [Strong(f"{fit.model} did not converge:"), f" {fit.reasons}."] for fit in failed
        ]
        blocks += [Bullets(reasons), Notice(remedy(failed), "bad")]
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
