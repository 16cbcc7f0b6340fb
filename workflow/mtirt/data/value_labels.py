"""Answers in columns that have value labels or declared missing codes, as those of SPSS do."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from mtirt.data.cells import Origin
from mtirt.data.findings import Findings
from mtirt.data.labels import means_no_answer, run_opposite
from mtirt.data.scorer import NO_ANSWER, Scorer
from mtirt.spelling import list_some
from mtirt.text import fold, meaning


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
