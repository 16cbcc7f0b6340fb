"""Sort the distinct cells of some columns into numbers, words and likely missing codes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from mtirt.data.labels import ALWAYS_MISSING, means_no_answer
from mtirt.text import fold

MOST_POINTS = 11  # of a usual scale; more distinct answers suggest a slider or free text
_BLANKS = set(map(fold, ALWAYS_MISSING))
_NUMBER = re.compile(r"[+-]?[0-9]{1,15}([.,][0-9]*)?([eE][+-]?[0-9]{1,2})?")
_USUAL_CODES = {-9999, -999, -99, -98, -97, -88, -77, -66, -9, -8, -7, -1} | {
    8, 9, 66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999,
}  # fmt: skip


@dataclass(frozen=True)
class AnswersSeen:
    numbers: Counter[float]
    words: Counter[str]  # in the spelling met first
    missing: list[int | str]

    @property
    def numeric(self) -> bool:
        """Whether the answers are numbers, but for a few slips."""
        return self.numbers.total() > 9 * self.words.total()

    @property
    def slider(self) -> bool:
        fractions = sum(count for value, count in self.numbers.items() if not value.is_integer())
        return self.numeric and (len(self.numbers) > 21 or self._sparse or self._fine(fractions))

    @property
    def _sparse(self) -> bool:
        return len(self.numbers) > MOST_POINTS and max(self.numbers) - min(self.numbers) > 20

    def _fine(self, fractions: int) -> bool:
        return len(self.numbers) > MOST_POINTS and fractions > self.numbers.total() / 4

    @property
    def has_few_points(self) -> bool:
        """Whether the answers are the whole or half steps of a usual scale, but for a few slips."""
        on_steps = sum(
            n for value, n in self.numbers.items() if abs(value) <= MOST_POINTS and not value % 0.5
        )
        return self.numeric and on_steps >= 0.9 * self.numbers.total()

    @property
    def could_be_ratings(self) -> bool:
        if self.numeric:
            return max(map(abs, self.numbers)) <= 100
        distinct = len(self.numbers) + len(self.words)
        return 0 < distinct <= MOST_POINTS + 1

    @property
    def values(self) -> set[float | str]:
        return {*self.numbers, *map(fold, self.words)}


def see_answers(
    cells: pd.Series,
    declared: Collection[str] = (),
    labels: Mapping[str, str] | None = None,
    codes: Collection[int] = (),
) -> AnswersSeen:
    """`declared` holds the file's own missing codes, and `labels` its value labels.

    `codes` are those that the file's exporter gives to no answer.
    """
    labels = labels or {}
    numbers: Counter[float] = Counter()
    words: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    missing: list[int | str] = []
    for text, count in cells.value_counts(sort=False).items():
        if fold(text) in _BLANKS or text in declared:
            continue
        value = number(text)
        if means_no_answer(labels.get(text, text)):
            missing.append(text.strip() if value is None else int(value))
        elif value is not None:
            numbers[value] += count
        else:
            words[spellings.setdefault(fold(text), text.strip())] += count
    # Among numbers, None is how PsychoPy writes no answer. Among words it may be the lowest.
    if numbers and set(spellings) == {"none"}:
        missing.append(words.popitem()[0])
    apart = _codes_apart(numbers, among_words=words.total() > 4 * numbers.total())
    if not any(value <= 0 and value not in codes for value in numbers):
        apart = sorted({*apart, *(value for value in numbers if value in codes)})
    for code in apart:
        missing.append(int(code))
        del numbers[code]
    return AnswersSeen(numbers, words, list(dict.fromkeys(missing)))


def _codes_apart(numbers: Collection[float], among_words: bool) -> list[float]:
    """Return the usual missing codes that lie apart from the other answers."""
    codes = {value for value in numbers if value in _USUAL_CODES}
    answers = set(numbers) - codes
    if not answers:
        return sorted(code for code in codes if among_words or abs(code) > 9)
    while True:
        low, high = min(answers), max(answers)
        reach = (high - low) / 2 if high - low > 20 else 1
        near = {code for code in codes if low - reach <= code <= high + reach}
        # No scale runs from -1 to 4: one with negative answers lies evenly around 0. Schwartz's
        # scale of values, from -1 to 7, is the exception.
        if low >= 0 and high > 3 and (low, high) != (0, 7):
            near = {code for code in near if code >= 0}
        if not near:
            return sorted(codes)
        answers, codes = answers | near, codes - near


def value_of(text: str) -> float | str:
    return fold(text) if (value := number(text)) is None else value


def number(text: str) -> float | None:
    text = fold(text)
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
