"""Gather a study's score tables in one workbook, behind a sheet that says how to read them."""

import csv
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from mtirt.decide.recommendation import Recommendation
from mtirt.own_csv import unguarded
from mtirt.scores.xlsx import Sheet, flag_cell, number_cell, text_cell, write_xlsx

SHEETS = {
    "persons": "One row a person: each scale's estimate, which is the score to use, and style",
    "item_means": "One row an item: estimate is the score to use, with its 95% interval",
    "scale_scores": "Each person's scores again, one row a scale, with every version's interval",
    "validity": "How well each version of the scores agrees with other raters, or the criterion",
    "corrected": "Each rating, corrected. Average the column keyed: it has reversed items turned",
    "plausible": "Plausible data sets: analyse each one, and pool the results by Rubin's rules",
    "scale_correlations": "Correlations between scale scores, with 95% intervals over persons",
    "norm_correlations": "Correlations between the stimuli's norms in two tasks. Report latent",
    "correction_summary": "How far the ratings moved. A higher ICC is no proof of a better "
    "correction",
    "group_contrasts": "Each group less the reference group. Items are assumed to work alike in "
    "all groups. In a model with gamma_scale, contrasts depend on the centring",
}
_TEXT_COLUMNS = {
    *("person", "task", "item", "subscale", "scale", "other_scale", "group", "reference"),
    *("answer_in_file", "model", "reason", "measure", "version", "note", "assumption"),
    *("level", "criterion", "other_task", "flags"),
}
_FLAG_COLUMNS = {"converged", "simulated", "estimable", "flagged"}


def write_workbook(recommendation: Path, tables: dict[str, Path], output: Path) -> None:
    """`tables` maps names in SHEETS to CSV files."""
    names = sorted(tables, key=list(SHEETS).index)
    advice = Recommendation.read(recommendation)
    write_xlsx([_about(advice, names), *(_table(name, tables[name]) for name in names)], output)


def _about(advice: Recommendation, names: list[str]) -> Sheet:
    facts = {
        "model": advice.model or "none: the ratings are unchanged",
        "reason": advice.reason,
        "verdict": advice.verdict,
        "forced": "yes, by correct_with" if advice.forced else "no",
        "converged": f"yes, {advice.examined}; rows from other models have their own flags"
        if advice.converged
        else "NO: a fit behind these tables did not converge",
        "simulated": "YES: the ratings are simulated" if advice.simulated else "no",
        "assumption": "Style moves an answer without changing its rank in the person's "
        "distribution",
        **{name: SHEETS[name] for name in names},
    }
    rows = [
        [topic, line] if number == 0 else ["", line]
        for topic, text in facts.items()
        for number, line in enumerate(textwrap.wrap(text, 150, break_on_hyphens=False))
    ]
    return Sheet("about", ["about this workbook", "details"], [text_cell, text_cell], rows)


def _table(name: str, path: Path) -> Sheet:
    rows = _rows(path)
    header = next(rows)
    return Sheet(name, header, [_cell(column) for column in header], rows)


def _rows(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from (list(map(unguarded, row)) for row in csv.reader(file))


def _cell(column: str) -> Callable[[str], str]:
    if column in _TEXT_COLUMNS:
        return text_cell
    return flag_cell if column in _FLAG_COLUMNS else number_cell
