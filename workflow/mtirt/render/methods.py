"""The last section of a report: text for a paper, its references, and the provenance."""

from collections.abc import Iterable, Mapping
from typing import Any

from mtirt.render.blocks import Block, Copyable, Heading, Notice, Paragraph, Section
from mtirt.render.provenance import Runs, provenance_blocks
from mtirt.render.references import cited_in
from mtirt.render.wording import listing, quoted

_INTRODUCTION = (
    "This text is written from the study's settings and results, for the methods section of a "
    "paper. It cannot know how the data were collected, or why anything was left out: add that."
)


def assemble_methods(
    paragraphs: Iterable[str], converged: Mapping[str, bool], runs: Runs, study: Mapping[str, Any]
) -> Section:
    text = "\n\n".join(filter(None, paragraphs))
    models = list(converged)
    blocks: list[Block] = [Paragraph(_INTRODUCTION)]
    if failed := [model for model in models if not converged[model]]:
        warning = f"{listing(failed)} did not converge, and the text says so."
        blocks.append(Notice(warning))
    blocks += [Copyable(text), Heading("References"), Copyable("\n\n".join(cited_in(text)))]
    return Section(
        "methods", "Methods and provenance", [*blocks, *provenance_blocks(runs, models, study)]
    )


def simulation_text(simulated: bool, source: Mapping[str, Any]) -> str:
    """A file of the user's can be marked as simulated too."""
    if not simulated:
        return ""
    how = ""
    if "design" in source:
        how = f" (mtirt's design {quoted(source['design'])}, seed {source['seed']})"
    return f"The data were simulated{how} and describe no real people."


def missing_codes_text(codes: Iterable[str]) -> str:
    if not (listed := sorted(set(codes) - {""})):
        return ""
    noun = "code" if len(listed) == 1 else "codes"
    return f"The {noun} {listing(map(quoted, listed), most=8)} marked missing answers."
