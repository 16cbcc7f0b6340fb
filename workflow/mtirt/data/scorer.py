"""The score of an answer on its task's scale, and what to advise where it has none."""

import re
from functools import lru_cache

import numpy as np

from mtirt.data.codebook import Entry
from mtirt.data.labels import ALWAYS_MISSING
from mtirt.spelling import suggest
from mtirt.text import meaning

NO_ANSWER, REFUSED = float("nan"), float("inf")
_JSON = re.compile(r'\s*(\{\s*".*\}|\[\s*["{].*\])\s*', re.DOTALL)
_meaning = lru_cache(maxsize=4096)(meaning)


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
        if isinstance(value, str) or not entry.low <= value <= entry.high:
            return REFUSED
        if entry.high >= 1000 and text.strip()[-4:-3] == ",":
            return REFUSED  # 1,000 may be one or a thousand
        if entry.bins:
            below = int((value - entry.low) * entry.bins / (entry.high - entry.low))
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
        kind = "numbers" if entry.bins else "whole numbers"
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
        if value in ("true", "false"):
            other = "If the file mixes TRUE and FALSE with 1 and 0, write them in one way."
        elif isinstance(value, str):
            other = "If answers are words, list them in order in `categories`, in place of `scale`."
        elif value != int(value) and not entry.bins:
            other = "For half steps, list the answers in `categories`; for a slider, add `bins`."
        else:
            other = "For codes with gaps, use `categories`."
        return f"Correct the answer or `scale`, or {missing}. {other}"
