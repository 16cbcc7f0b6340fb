"""Which scores to use, and whether they beat raw means."""

import numpy as np
import pandas as pd

from mtirt.core.text import counted
from mtirt.ratings.decide.recommendation import (
    HELD_OUT,
    NOT_TESTED,
    ONLY_A_KEPT_SHIFT,
    TASK_SPECIFIC,
    TOLERATED_LOSS,
    TOO_SMALL,
    harmed_tasks,
)
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict.correction import shift_is_removed
from mtirt.ratings.report.figures import VERSION_NAMES
from mtirt.ratings.report.models import has_reservations
from mtirt.ratings.report.results import Results, quoted_list, table_of
from mtirt.ratings.scores.versions import WRITTEN_SETS, turned_items
from mtirt.render.blocks import (
    Answer,
    Block,
    Code,
    Column,
    Heading,
    Link,
    Paragraph,
    Picture,
    Section,
    Span,
    Tone,
    marked,
)
from mtirt.render.wording import fixed, listing, sentences
from mtirt.sampling.psis import STANDARD_ERRORS

_REFIT = "The answer about the fits says what to change."
_WHY_NOT = {
    TOO_SMALL: "the persons hardly differ in it",
    TASK_SPECIFIC: "it differs from task to task",
    NOT_TESTED: "this study cannot tell it from real differences",
}
_HARM = "agreed less with other raters' means than the raw ones did"
_Advice = tuple[str, str, Tone]
_KEYS = ["level", "task", "criterion"]
_LITTLE_WEIGHT = 0.25


def file_answer(results: Results) -> Answer:
    question, decision = "Which scores should I use?", results.decision
    if decision.model and not decision.converged:
        detail = marked(
            "The fit behind the correction did not converge, and the persons' estimates, "
            f"`corrected.csv` and `plausible.csv` rest on it. {_REFIT} The raw columns, and the "
            "norms of stimuli, do not."
        )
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
    text = "`persons.csv` has one row a person, ready to merge with your other variables"
    spans = marked(text + ", and reversed items are already turned" * bool(turned) + ". ")
    if turned:
        spans += marked(
            "To average single answers yourself, take `keyed` in `corrected.csv`: in `corrected` "
            "they are not turned. "
        )
    if results.decision.model:
        spans += marked(
            "For a test that allows for the uncertainty of the correction, pool the "
            f"{WRITTEN_SETS} data sets in `plausible.csv`. "
        )
    return [
        *spans,
        Code("corrected.xlsx"),
        " has these tables for Excel, unless they are very long.",
    ]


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
    if (model := MODELS[results.decision.examined]).shift_alone:
        meaning = (
            f"In {model.name}, style is a person's habit of answering high or low, however an item "
            "is worded. A liking for the ends or the middle of a scale is no part of it."
        )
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
    if decision.advised:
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
    if (model := MODELS[decision.examined]).shift_alone and not shift_is_removed(
        results.dataset, model, results.study["remove_shift"]
    ).any():
        return (
            f"Response style was not removed, although correct_with names {model.name}.",
            f"{ONLY_A_KEPT_SHIFT.format(model=model.name)}. So no rating changed.",
            "caution",
        )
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
    if decision.model != decision.advised:
        advised = "another" if decision.advised else "none"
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


def validity_answers(results: Results) -> list[Answer]:
    """Return none where nothing could judge the scores."""
    table = _side_by_side(results.validity)
    if table.empty:
        return []
    question = "Are these scores better than raw means?"
    if not results.validity["converged"].all():
        headline = "The scores cannot be judged until the fit converges."
        return [Answer(question, headline, "", "bad", "validity")]
    held_out = table["criterion"] == HELD_OUT
    # A scale that has nothing to do with a criterion says nothing about the scores.
    outside = table[~held_out & (table["raw"].abs() * np.sqrt(table["n"]) > STANDARD_ERRORS)]
    outside = outside.assign(raw=outside["raw"].abs(), estimate=outside["estimate"].abs())
    judges = {"other raters": table[held_out], "your criterion": outside}
    signs = {judge: _sign(rows) for judge, rows in judges.items() if len(rows)}
    headline = sentences(*(_finding(judge, judges[judge], sign) for judge, sign in signs.items()))
    unrelated = not held_out.all() and outside.empty
    worse = clearly_worse(results.validity)
    detail = sentences(
        "Scores from half of the raters were set against the raw means of the other half, so the "
        "whole panel does better still." * bool(held_out.any()),
        "The criterion had no part in any fit or choice." * (not held_out.all()),
        f"Its figures are for the {counted(len(outside), 'pair')} of a task or scale and a column "
        "whose raw r is clearly not zero." * (0 < len(outside) < len(table[~held_out])),
        f"The estimates did clearly worse in {quoted_list(worse)}." if worse else "",
    )
    headline = sentences(headline, "No raw score clearly goes with your criterion." * unrelated)
    tone: Tone = "caution" if worse else "good" if 1 in signs.values() else "neutral"
    return [Answer(question, headline, detail, tone, "validity")]


def clearly_worse(validity: pd.DataFrame) -> list[str]:
    """Return the tasks or scales in which the estimates lose to raw means."""
    rows = validity[validity["version"] == "estimate"]
    noise = np.maximum(STANDARD_ERRORS * rows["gain_se"], TOLERATED_LOSS)
    return list(rows.loc[rows["gain"] < -noise, "task"].unique())


def _sign(rows: pd.DataFrame) -> int:
    """Tasks share their raters, so the mean gain has the mean SE, as if they erred together."""
    gain, noise = rows["gain"].mean(), STANDARD_ERRORS * rows["gain_se"].mean()
    return int(np.sign(gain)) if abs(gain) > max(noise, TOLERATED_LOSS) else 0


def _finding(judge: str, rows: pd.DataFrame, sign: int) -> str:
    how, link = {1: ("better", "than"), 0: ("about as well", "as"), -1: ("less", "than")}[sign]
    new, raw = (fixed(rows[version].mean(), 2) for version in ("estimate", "raw"))
    r = "mean r" if len(rows) > 1 else "r"
    return f"The estimates agree {how} with {judge} {link} raw means do: {r} {new} against {raw}."


def _side_by_side(validity: pd.DataFrame) -> pd.DataFrame:
    """One row for each task and criterion, with each version's r and the estimate's gain."""
    estimates = validity[validity["version"] == "estimate"].dropna(subset="gain")
    wide = validity.pivot(index=_KEYS, columns="version", values="r")
    return estimates[[*_KEYS, "n", "gain", "gain_se"]].join(wide, on=_KEYS)


def validity_sections(results: Results) -> list[Section]:
    table, decision = _side_by_side(results.validity), results.decision
    if table.empty and not decision.stimuli:
        return []
    blocks: list[Block] = [*results.unconverged([decision.model] if decision.model else [])]
    if decision.stimuli:
        blocks.append(Paragraph(_about_the_norms(results)))
    if table.empty:
        blocks.append(Paragraph("There are too few raters or stimuli to judge the norms."))
    else:
        blocks += _judged(results, table)
    if len(pairs := results.table("norm_correlations.csv")):
        columns = {
            "task": Column("Task"),
            "other_task": Column("Other task"),
            "n_items": Column("Stimuli", 0),
            "raw": Column("Raw means", 2),
            "latent": Column("True norms", 2),
        }
        caption = (
            "Pearson's r over the stimuli. Each estimate borrows from the other tasks, so do not "
            "correlate the estimates with each other: report the r of the true norms."
        )
        blocks += [Heading("Correlations between norms"), table_of(caption, pairs, columns)]
    return [Section("validity", "The scores, judged from outside", blocks)]


def _about_the_norms(results: Results) -> str:
    weights = results.table("persons.csv")["weight"].dropna()
    n_light = int((weights < _LITTLE_WEIGHT).sum())
    return sentences(
        f"The items of {quoted_list(results.decision.stimuli)} were treated as stimuli; the "
        "setting stimuli changes this.",
        f"Of {len(weights):,} raters, {n_light:,} followed the stimuli so little that they got "
        "under a quarter of the average weight. Such raters pull raw means toward the middle, so "
        "the norms can lie further apart than those do."
        if n_light
        else "No rater got under a quarter of the average weight.",
    )


def _judged(results: Results, table: pd.DataFrame) -> list[Block]:
    columns = {
        "task": Column("Task or scale"),
        "criterion": Column("Judged by"),
        "n": Column("n", 0),
    }
    columns |= {v: Column(name, 3, group="r") for v, name in VERSION_NAMES.items() if v in table}
    gain = "Estimate less raw"
    columns |= {"gain": Column("Gain", 3, group=gain), "gain_se": Column("SE", 3, group=gain)}
    caption = (
        "Pearson's r of each version of the scores with something that it did not see, over n "
        "items or persons. Against a criterion, a gain is a move away from zero."
    )
    if "withheld" in table:
        caption += (
            " “Withheld” is the correction that was tried and left out, as it lost more than "
            f"{TOLERATED_LOSS}."
        )
    picture = Picture(
        results.files.paths["figures/validity.png"],
        "How well each version of the scores agrees with outside evidence. The intervals overlap "
        "even where one version is clearly better, so compare by the table's gain.",
        "Correlations of the raw, standardised, corrected and estimated scores with criteria",
    )
    return [picture, table_of(caption, table, columns)]
