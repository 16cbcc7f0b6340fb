"""The answer and the section on whether the scores beat raw means, judged from outside."""

import numpy as np
import pandas as pd

from mtirt.decide.rule import TOLERATED_LOSS
from mtirt.decide.verdict import STANDARD_ERRORS
from mtirt.norms.validity import HELD_OUT
from mtirt.report.number_format import fixed
from mtirt.report.page.blocks import (
    Answer,
    Block,
    Column,
    Heading,
    Paragraph,
    Picture,
    Section,
    Tone,
)
from mtirt.report.ratings.results import Results
from mtirt.report.ratings.tables import table_of
from mtirt.report.ratings.wording import quoted_list
from mtirt.report.shared.wording import sentences
from mtirt.report.validity_figure import VERSION_NAMES
from mtirt.spelling import counted

_KEYS = ["level", "task", "criterion"]
_LITTLE_WEIGHT = 0.25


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
