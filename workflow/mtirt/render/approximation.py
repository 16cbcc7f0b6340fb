"""What a report says about fast fits: how they were made, and whether they passed their check."""

from collections.abc import Collection, Mapping
from typing import Any

from mtirt.core.text import counted
from mtirt.render.blocks import (
    Answer,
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
    Tone,
    marked,
)
from mtirt.render.convergence import Diagnostics, FitRecord, failed_fits, sampled_fits, software
from mtirt.render.provenance import Runs
from mtirt.render.references import NUTS
from mtirt.render.wording import listing, sentences
from mtirt.sampling.diagnostics import OFFSET_LIMIT, UNSTEADY_LIMIT, WIDTH_LIMIT

_QUESTION = "Can the fast fits be trusted?"
_MOST_NAMED = 3
_REMEDY = "For exact results, set `method: nuts` under `sampler` in the config, and run again."
_RULE = (
    f"the SDs of each kind of person parameter were on average within {WIDTH_LIMIT:.0%} of the "
    f"pilot run's, which were themselves known to within {UNSTEADY_LIMIT:.0%}, their means were "
    f"within {OFFSET_LIMIT} SDs of it (root mean square), and the other parameters met looser "
    "limits"
)
_COLUMNS = (
    Column("Model"),
    Column("Passed"),
    Column("Narrowest", 2, group="Persons' SDs, over the pilot's"),
    Column("Widest", 2, group="Persons' SDs, over the pilot's"),
    Column("Largest offset, in SDs", 2),
    Column("Draws", 0),
)


def approximation_answer(diagnostics: Diagnostics, relied_on: Collection[str]) -> Answer:
    """`relied_on` names the models behind the file to use."""
    fits, failed = sampled_fits(diagnostics), failed_fits(diagnostics)
    if not failed:
        subject = "The fast fit" if len(fits) == 1 else f"All {len(fits)} fast fits"
        detail = marked(f"They are approximate, and match a short exact run. {_REMEDY}")
        return Answer(_QUESTION, f"{subject} passed the check.", detail, "good", "sampler")
    is_bad = len(failed) == len(fits) or any(fit.model in relied_on for fit in failed)
    tone: Tone = "bad" if is_bad else "caution"
    headline = f"The fast fit of {listing(fit.model for fit in failed)} failed its check"
    headline += "." if is_bad else ", but the file to use comes from no such fit."
    reasons = (f"{fit.model}: {_reasons(fit)}." for fit in failed)
    consequence = "Such a fit counts as not converged, and is never recommended."
    return Answer(
        _QUESTION, headline, marked(sentences(*reasons, consequence, _REMEDY)), tone, "sampler"
    )


def approximation_section(diagnostics: Diagnostics) -> Section:
    caption = "Each fast fit against a short pilot run of the exact sampler."
    blocks: list[Block] = [Table(caption, _COLUMNS, list(map(_row, sampled_fits(diagnostics))))]
    if failed := failed_fits(diagnostics):
        reasons: list[Text] = [[Strong(f"{fit.model}:"), f" {_reasons(fit)}."] for fit in failed]
        blocks += [Bullets(reasons), Notice(marked(_REMEDY), "bad")]
    rule = (
        f"A fit passed if {_RULE}. One that failed counts as not converged. The check cannot see "
        "what the pilot missed, such as a distant second mode."
    )
    return Section("sampler", "Checks of the fast fits", [*blocks, Paragraph(rule)])


def _reasons(fit: FitRecord) -> str:
    named, rest = fit.recorded["faults"][:_MOST_NAMED], fit.recorded["faults"][_MOST_NAMED:]
    return "; ".join(named) + f"; and {len(rest)} more in diagnostics.json" * bool(rest)


def _row(fit: FitRecord) -> list[Cell]:
    persons = [each for each in fit.recorded["against_pilot"].values() if each["strict"]]
    widths = [each["width"] for each in persons]
    return [
        fit.model,
        "yes" if fit.converged else "NO",
        min(widths, default=None),
        max(widths, default=None),
        max((each["offset"] for each in persons), default=None),
        fit.number("draws"),
    ]


def approximation_text(fits: list[FitRecord], sampler: Mapping[str, Any], runs: Runs) -> str:
    """For the methods section of a paper."""
    pilot, failed = fits[0].recorded["pilot"], [fit for fit in fits if not fit.converged]
    return sentences(
        software([fit.model for fit in fits], runs, "its fast approximation (method laplace)"),
        "The posterior was approximated by a normal distribution, in coordinates that standardise "
        "each effect given its variance. Its mean and covariance were estimated from the draws and "
        f"gradients of a pilot run of the No-U-Turn sampler ({NUTS}), in "
        f"{counted(pilot['chains'], 'chain')} with {pilot['warmup']} warm-up and {pilot['draws']} "
        f"sampling iterations, and {sampler['draws']:,} independent draws were taken from it "
        f"(seed {sampler['seed']}).",
        f"A fit counted as converged if {_RULE}.",
        *(f"{fit.model} failed this check ({_reasons(fit)})." for fit in failed),
        "The results of a failed fit are unreliable." if failed else "No fit failed this check.",
    )
