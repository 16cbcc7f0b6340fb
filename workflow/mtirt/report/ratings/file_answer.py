"""The first two answers, in plain words: which scores to use, and whether style was removed."""

from mtirt.decide.recommendation import NOT_TESTED, TASK_SPECIFIC, TOO_SMALL
from mtirt.decide.rule import harmed_tasks
from mtirt.models import MODELS
from mtirt.report.page.blocks import Answer, Code, Link, Span, Tone
from mtirt.report.ratings.model_answer import has_reservations
from mtirt.report.ratings.results import Results
from mtirt.report.ratings.validity import clearly_worse
from mtirt.report.ratings.wording import quoted_list
from mtirt.report.shared.wording import listing, sentences
from mtirt.scores.applied import WRITTEN_SETS
from mtirt.scores.versions import turned_items
from mtirt.spelling import counted

_REFIT = "The answer on convergence says what to change."
_WHY_NOT = {
    TOO_SMALL: "the persons hardly differ in it",
    TASK_SPECIFIC: "it differs from task to task",
    NOT_TESTED: "this study cannot tell it from real differences",
}
_HARM = "agreed less with other raters' means than the raw ones did"
_Advice = tuple[str, str, Tone]


def file_answer(results: Results) -> Answer:
    question, decision = "Which scores should I use?", results.decision
    if decision.model and not decision.converged:
        detail: list[Span] = [
            "The fit behind the correction did not converge, and the persons' estimates, ",
            Code("corrected.csv"),
            " and ",
            Code("plausible.csv"),
            f" rest on it. {_REFIT} The raw columns, and the norms of stimuli, do not.",
        ]
        return Answer(question, "Do not use the corrected scores yet.", detail, "bad")
    headline = "Use the estimate columns of persons.csv: they are the finished scale scores."
    detail = _for_persons(results)
    if decision.stimuli:
        headline = (
            "Use the estimate column of item_means.csv for norms, and persons.csv for persons."
        )
        every = len(decision.stimuli) == len(results.dataset.tasks)
        norms = "Each norm" if every else f"In {quoted_list(decision.stimuli)}, each norm"
        detail[:0] = [
            f"{norms} is the rating that an attentive rater would give on average, with a 95% "
            "interval. Raters count by how consistent they are. "
        ]
    detail += _to_read(results)
    if worse := clearly_worse(results.validity):
        detail[:0] = [f"In {quoted_list(worse)} raw means did clearly better, so report both. "]
    return Answer(question, headline, detail, "caution" if worse else "good")


def _for_persons(results: Results) -> list[Span]:
    turned = turned_items(results.dataset).any()
    spans: list[Span] = [
        Code("persons.csv"),
        " has one row a person, ready to merge with your other variables"
        + ", and reversed items are already turned. " * bool(turned)
        + ". " * (not turned),
    ]
    if turned:
        spans += ["To average single answers yourself, take ", Code("keyed"), " in "]
        spans += [Code("corrected.csv"), ": in ", Code("corrected"), " they are not turned. "]
    if results.decision.model:
        spans += [
            "For a test that allows for the uncertainty of the correction, pool the "
            f"{WRITTEN_SETS} data sets in ",
            Code("plausible.csv"),
            ". ",
        ]
    return [*spans, Code("corrected.xlsx"), " holds all these tables."]


def _to_read(results: Results) -> list[Span]:
    parts: list[Span] = []
    if n_cautions := len(results.data_cautions):
        parts += ["the ", Link(f"{counted(n_cautions, 'warning')} about the data", "#design")]
    if results.decision.converged and (flagged := _flagged(results)):
        parts += [", and the " if parts else "the ", Link(flagged, "#checks")]
        parts.append(" that the checks flag but do not exclude")
    return [" First look at ", *parts, "."] if parts else []


def _flagged(results: Results) -> str:
    counts = {k: results.table(f"checks/{k}_fit.csv")["flagged"].sum() for k in ("person", "item")}
    return listing(counted(int(number), kind) for kind, number in counts.items() if number)


def removal_answer(results: Results) -> Answer:
    headline, detail, tone = (_corrected if results.decision.model else _unchanged)(results)
    meaning = "Style is a person's habit of favouring the ends or the middle of a scale."
    return Answer("Was response style removed?", headline, sentences(meaning, detail), tone)


def _unchanged(results: Results) -> _Advice:
    decision, kept = results.decision, "The corrected ratings equal the raw ones."
    if decision.withheld:
        return (
            "Response style was not removed, because that would make the stimuli's means worse.",
            f"The raters do differ in it, but in every task the corrected means {_HARM}. {kept} "
            "To compare persons or groups without style all the same, set correct_with.",
            "neutral",
        )
    if results.by_rule.model:
        return (
            "Response style was found but not removed, as correct_with asks.",
            f"{kept} Without correct_with it is removed, in the tasks where that does no harm.",
            "caution",
        )
    multitask = any(MODELS[model].multitask for model in results.ranked)
    if multitask and results.transfer.empty and results.n_answered_tasks > 1:
        return (
            "Response style was not removed, because no model that could do so converged.",
            f"{kept} The advice may change once one does. {_REFIT}",
            "caution",
        )
    if not decision.converged:
        kept += (
            " The scores rest on no fit, although they are flagged because the fit that gives the "
            "persons' styles did not converge."
        )
    return f"Response style was not removed, because {_WHY_NOT[decision.verdict]}.", kept, "neutral"


def _corrected(results: Results) -> _Advice:
    decision = results.decision
    if not decision.converged:
        return "Response style was removed with a fit that did not converge.", _REFIT, "bad"
    n_tasks, headline = results.n_answered_tasks, "Response style was removed"
    detail = "Each corrected rating is what the person would have answered without that habit."
    if decision.withheld:
        headline += (
            f" in {n_tasks - len(decision.withheld)} of {n_tasks} tasks, and left where that would "
            "make the means worse"
        )
        detail += (
            f" In {quoted_list(decision.withheld)} the corrected means {_HARM}, so those ratings "
            "are unchanged."
        )
    doubts = []
    if decision.model != results.by_rule.model:
        advised = "another" if results.by_rule.model else "none"
        doubts.append(f"This correction was set by correct_with, and {advised} is recommended.")
    if worse := harmed_tasks(results.validity):
        doubts.append(f"In {quoted_list(worse)} the corrected means {_HARM}.")
    tasks = results.transfer.iloc[1:]
    tasks = tasks[tasks["harmed"].astype(bool) & ~tasks["task"].isin(decision.withheld)]
    if len(tasks):
        doubts.append(f"The shared correction may distort {quoted_list(tasks['task'])}.")
    if not doubts and decision.model and has_reservations(decision.model, results):
        doubts.append("The recommended model comes with reservations; see below.")
    if doubts:
        return f"{headline}; report the raw results too.", sentences(detail, *doubts), "caution"
    return f"{headline}.", detail, "good"
