"""What the config says about each task, and the score of each answer on its scale."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd

from mtirt.core.names import Names, half_named
from mtirt.core.text import fold, list_some, meaning, suggest
from mtirt.io.cells import ALWAYS_MISSING, Cells, Origin, means_no_answer, run_opposite
from mtirt.io.findings import Findings
from mtirt.ratings.data.dataset import Task

NO_ANSWER, REFUSED = float("nan"), float("inf")
_JSON = re.compile(r'\s*(\{\s*".*\}|\[\s*["{].*\])\s*', re.DOTALL)
_meaning = lru_cache(maxsize=4096)(meaning)
_MOST_VALUES_NAMED = 10


@dataclass(frozen=True)
class Entry:
    """One task. `low` and `high` are the ends of the scale in the file, before any binning."""

    name: str
    low: float
    high: float
    reversed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    bins: int | None = None
    items: list[str] = field(default_factory=list)
    column: str | None = None
    recoded: bool = False
    subscales: dict[str, list[str]] = field(default_factory=dict)
    vignettes: list[str] = field(default_factory=list)
    slider: bool = False
    family: str = ""


def resolve_task(entry: Entry, items: list[str], kept: set[str]) -> tuple[Task, list[str]]:
    """Turn patterns into item ids. They may name any of `items`; those not `kept` are excluded."""
    names = Names(items if entry.reversed or entry.subscales or entry.vignettes else [])
    problems = []

    def select(key: str, patterns: Iterable[str]) -> list[str]:
        selected: set[str] = set()
        for pattern in patterns:
            selected.update(found := names.select(pattern))
            if items and not found:
                problems.append(
                    f"`{key}` lists {pattern!r}, which is not an item of task {entry.name!r}. "
                    f"{suggest(pattern, items)}"
                )
        return sorted(selected & kept)

    subscales = {name: select("subscales", ids) for name, ids in entry.subscales.items()}
    owners: dict[str, str] = {}
    for name, ids in subscales.items():
        problems += [
            f"item {item!r} of task {entry.name!r} is in the subscales {owners[item]!r} and "
            f"{name!r}. Keep it in one."
            for item in ids
            if owners.setdefault(item, name) != name
        ]
    reversed_items = select("reversed", entry.reversed)
    vignettes = select("vignettes", entry.vignettes)
    for key, named in (
        ("reversed", reversed_items),
        ("subscales", owners),
        ("vignettes", vignettes),
    ):
        problems += half_named(key, entry.name, set(named), sorted(kept))
    if both := sorted(set(vignettes) & set(reversed_items)):
        problems.append(
            f"task {entry.name!r} has {list_some(both)} in both `vignettes` and `reversed`. A "
            "vignette has no key, so take it out of `reversed`."
        )
    if vignettes and kept == set(vignettes):
        problems.append(
            f"every item of task {entry.name!r} is in `vignettes`. Name the self-ratings in the "
            "task's `items` too, and list only the vignettes in `vignettes`."
        )
    subscales = {name: sorted(set(ids) - set(vignettes)) for name, ids in subscales.items()}
    low, high = (1, entry.bins) if entry.bins else (entry.low, entry.high)
    task = Task(
        entry.name,
        low,
        high,
        reversed=reversed_items,
        recoded=entry.recoded,
        subscales={name: ids for name, ids in subscales.items() if ids},
        labels=entry.categories,
        vignettes=vignettes,
        slider=entry.slider,
        family=entry.family,
    )
    return task, problems


class Scorer:
    """Gives the text of an answer its score in one task."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.scores = {meaning(text): at for at, text in enumerate(entry.categories, start=1)}
        self.missing = {meaning(code) for code in ALWAYS_MISSING} - set(self.scores)
        self.missing |= {meaning(code) for code in entry.missing}
        self.by_label = any(isinstance(category, str) for category in self.scores)

    def score(self, text: str, label: str | None = None) -> float:
        value = _meaning(text)
        if value in self.missing or self._label_is_missing(label):
            return NO_ANSWER
        entry = self.entry
        if self.scores:
            # Code 1 may be labelled 0, so codes and labels are never mixed.
            return self.scores.get(_meaning(label) if label and self.by_label else value, REFUSED)
        if isinstance(value, str) or not entry.low <= float(value) <= entry.high:
            return REFUSED
        if entry.high >= 1000 and text.strip()[-4:-3] == ",":
            return REFUSED  # 1,000 may be one or a thousand
        if entry.slider:
            return float(value)
        if entry.bins:
            below = int((value - int(entry.low)) * entry.bins / int(entry.high - entry.low))
            return min(below + 1, entry.bins)
        return int(value) if value == int(value) else REFUSED

    def _label_is_missing(self, label: str | None) -> bool:
        """Where codes are read, a number in `missing` is a code: the label 0 may be a midpoint."""
        if not label:
            return False
        value = _meaning(label)
        return value in self.missing and (self.by_label or isinstance(value, str))

    def erases(self, text: str, label: str) -> bool:
        """Say whether `missing` lists a code that stands for one of the categories."""
        return self.by_label and _meaning(text) in self.missing and _meaning(label) in self.scores

    def accepts(self, text: str) -> bool:
        return bool(np.isfinite(self.score(text)))

    @property
    def scale(self) -> str:
        entry = self.entry
        if entry.categories:
            return f"among the `categories` of task {entry.name!r}"
        kind = "numbers" if entry.bins or entry.slider else "whole numbers"
        return f"on the scale of task {entry.name!r}, the {kind} {entry.low} to {entry.high}"

    def advice(self, text: str) -> str:
        entry, value = self.entry, meaning(text)
        missing = "list it in `missing` if it means no answer"
        if _JSON.fullmatch(text):
            return (
                "This is JSON, as jsPsych writes for a page of survey questions. Give each "
                "question's answer a column or a row of its own or, if these trials are not "
                "ratings, leave them out of the task's `items`."
            )
        if {"true", "false"} & {value, *self.scores} and {0, 1} & {value, *self.scores}:
            return "The answers mix TRUE and FALSE with 1 and 0. Write them in one way."
        if entry.categories:
            return f"{suggest(text, entry.categories)} Add it to `categories`, or {missing}."
        if entry.slider:
            return f"Correct the answer or `range`, or {missing}."
        if value in ("true", "false"):
            other = "If the file mixes TRUE and FALSE with 1 and 0, write them in one way."
        elif isinstance(value, str):
            other = "If answers are words, list them in order in `categories`, in place of `scale`."
        elif value != int(value) and not entry.bins:
            other = "For half steps, list the answers in `categories`; for a slider, give `range`."
        else:
            other = "For codes with gaps, use `categories`."
        return f"Correct the answer or `scale`, or {missing}. {other}"


def score_code(scorer: Scorer, text: str, origin: Origin, findings: Findings) -> float:
    """Score a cell with its column's labels, and say where they and the config disagree."""
    if text in origin.declared_missing:
        findings.note(origin.file, f"the file declares {text!r} missing, so it is no answer.")
        return NO_ANSWER
    label = origin.labels.get(text)
    number = meaning(label or "")
    if not scorer.by_label and isinstance(number, Decimal) and number != meaning(text):
        findings.note(
            origin.file,
            f"code {text} is labelled {label!r}. Task {scorer.entry.name!r} reads the codes, so "
            "check that its scale gives codes and not labels.",
        )
    score, task = scorer.score(text, label), scorer.entry.name
    if label and scorer.erases(text, label):
        findings.problems.append(
            f"{origin.file}: `missing` lists {text}, but that code is labelled {label!r}, one of "
            f"the `categories` of task {task!r}. Take it out of `missing`, or list it only in the "
            "`missing` of the tasks where it means no answer."
        )
    if label and not scorer.by_label and np.isfinite(score) and means_no_answer(label):
        findings.problems.append(
            f"{origin.file}: code {text} is labelled {label!r}, but would count as a rating in "
            f"task {task!r}. List it in `missing`, and leave it out of `scale` or `categories`. If "
            "it is a rating, give `categories` as the labels."
        )
    return score


def note_opposite_labels(scorer: Scorer, origins: Sequence[Origin], findings: Findings) -> None:
    if scorer.by_label:
        return
    alike: dict[frozenset[tuple[str, str]], list[Origin]] = {}
    for origin in origins:
        if origin.labels:
            alike.setdefault(frozenset(origin.labels.items()), []).append(origin)
    earlier: list[tuple[Origin, dict[str, float]]] = []
    for labels, group in alike.items():
        scores = {fold(label): scorer.score(code) for code, label in labels if scorer.accepts(code)}
        if other := next((one for one, known in earlier if run_opposite(known, scores)), None):
            findings.note(
                group[0].file,
                f"the labels of {list_some(dict.fromkeys(origin.header for origin in group))} run "
                f"opposite to those of {other.header!r} in {other.file}. Task "
                f"{scorer.entry.name!r} reads the codes; if the columns were recoded, list the "
                "labels in `categories` to read the answers as they were given.",
            )
        else:
            earlier.append((group[0], scores))


def parse_answers(cells: Cells, entries: Sequence[Entry], findings: Findings) -> pd.Series:
    """Return each row's score, and record a problem for each value that is not on its scale."""
    table = cells.table
    scores = pd.Series(NO_ANSWER, index=table.index)
    # Columns without labels or declared codes read alike, so each answer is judged once for all.
    special = [bool(origin.labels or origin.declared_missing) for origin in cells.origins]
    readings = np.where(special, np.arange(len(special)), -1)[table["origin"]]
    scorers = {entry.name: Scorer(entry) for entry in entries}
    for (task, index), answers in table["answer"].groupby([table["task"], readings], observed=True):
        if task in scorers:
            scorer = scorers[task]
            codes, texts = answers.factorize()
            known = [
                score_code(scorer, text, cells.origins[index], findings)
                if index >= 0
                else scorer.score(text)
                for text in texts.tolist()
            ]
            scores.loc[answers.index] = np.array(known, dtype=float)[codes]
    for task, rows in table[["origin", "item"]].groupby(table["task"], observed=True):
        if task in scorers:
            origins = [cells.origins[index] for index in rows["origin"].unique()]
            note_opposite_labels(scorers[task], origins, findings)
            _note_questions(scorers[task].entry, Names(rows["item"].unique()), findings)
    refused = scores == REFUSED
    for task in cells.distinct("task", refused):
        _refuse(cells, refused & (table["task"] == task), scorers[task], findings)
    return scores.mask(refused).convert_dtypes()


def _note_questions(entry: Entry, items: Names, findings: Findings) -> None:
    for pattern in entry.items:
        if found := items.mistaken_for(pattern):
            findings.cautions.append(
                f"Task {entry.name!r}: nothing is called {pattern!r}, so its ? stood for any one "
                f"character and took {list_some(found)}. Check `items`, and write the name in full."
            )


def _refuse(cells: Cells, rows: pd.Series, scorer: Scorer, findings: Findings) -> None:
    texts, answers = cells.distinct("answer", rows), cells.table["answer"]
    for text in texts[:_MOST_VALUES_NAMED]:
        found = rows & (answers == text)
        label = cells.origins[cells.table.loc[found, "origin"].iloc[0]].labels.get(text)
        shown = repr(text[:60]) + (f" (labelled {label!r})" if label else "")
        findings.problems.append(
            f"{cells.place(found, columns=True)}: the answer {shown} is not {scorer.scale}. "
            + scorer.advice(label if label and scorer.by_label else text)
        )
    if rest := texts[_MOST_VALUES_NAMED:]:
        findings.problems.append(
            f"{cells.place(rows & answers.isin(rest), columns=True)}: {len(rest):,} other values "
            f"are not {scorer.scale}, such as {list_some((text[:20] for text in rest[:3]), 3)}."
        )


def parse_trials(cells: Cells, findings: Findings) -> pd.Series:
    """Return the trial numbers. An item that is not repeated needs none."""
    blanks = {meaning(code) for code in ALWAYS_MISSING}
    trials = cells.table["trial"]
    numbers = {
        text: _whole_number(text) for text in cells.distinct("trial") if meaning(text) not in blanks
    }
    if refused := [text for text, number in numbers.items() if number is None]:
        findings.problems.append(
            f"{cells.place(trials.isin(refused))}: the trial is not a whole number "
            f"(the first is {refused[0][:60]!r}). Number the trials, or rename the column to "
            "take repeats in row order."
        )
    return trials.astype(object).map(numbers).astype("Int64")


def _whole_number(text: str) -> int | None:
    value = meaning(text)
    return int(value) if isinstance(value, Decimal) and value == int(value) else None
