"""The answer to: how much did the ratings and the conclusions change?"""

from mtirt.report.page.blocks import Answer, Tone
from mtirt.report.ratings.conclusions import Conclusions
from mtirt.report.ratings.movement import Movement
from mtirt.report.ratings.results import Results
from mtirt.report.shared.wording import sentences

_QUESTION = "How much did the ratings and the conclusions change?"
_MOST_SENTENCES = 3


def change_answer(results: Results) -> Answer:
    model = results.decision.model
    if model is None:
        detail = (
            "Every corrected rating equals the raw one, so the persons' scores, their correlations "
            "and any group differences still hold whatever response style the persons have."
        )
        headline = "No rating changed, because no correction was applied."
        return Answer(_QUESTION, headline, detail, "neutral", "correction")
    movement = Movement(results)
    if not results.decision.converged:
        headline = f"The changes cannot be trusted, because {model} did not converge."
        detail = f"As the fit stands, ratings moved by {movement.size}. Draw no conclusion from it."
        return Answer(_QUESTION, headline, detail, "bad", "correction")

    conclusions, n_fell, n_tasks = Conclusions(results), len(movement.fell), len(movement.tasks)
    headline = f"{movement.subject} moved by {movement.size}"
    if n_fell:
        where = f" in {n_fell} of {n_tasks} tasks" if n_fell < n_tasks else ""
        headline += f", and agreement between raters fell{where}"
    # Every warning is given. The rest fills what room they leave, and is all in the evidence.
    warnings = [movement.agreement if n_fell else "", conclusions.example, movement.zero]
    warnings = list(filter(None, warnings))
    rest = list(filter(None, [movement.share, movement.order("persons")]))
    detail = sentences(*rest[: max(1, _MOST_SENTENCES - len(warnings))], *warnings)
    tone: Tone = "caution" if conclusions.example or n_fell else "neutral"
    headline = sentences(f"{headline}.", conclusions.headline)
    return Answer(_QUESTION, headline, detail, tone, "correction")


def change_findings(results: Results) -> list[str]:
    """Say all that a correction changed, for the head of the evidence."""
    movement = Movement(results)
    found = [
        f"{movement.subject} moved by {movement.size}. {movement.share}",
        sentences(movement.order("items"), movement.order("persons")),
        movement.agreement,
        *Conclusions(results).in_full,
        movement.zero,
    ]
    return list(filter(None, found))
