"""A user's files as one table, and what the names and the cells of its columns suggest."""

import glob
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mtirt.cli.guess.entries import Entry
from mtirt.core.errors import InputError
from mtirt.core.text import fold
from mtirt.io.cells import ALWAYS_MISSING, means_no_answer
from mtirt.io.exporters import snake_case
from mtirt.io.files import read_sheet
from mtirt.io.headers import names_a_fact, names_a_summary, names_a_time
from mtirt.io.sheet import Sheet, SheetOptions

_SUFFIXES = {
    *(".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".sav", ".zsav", ".dta", ".parquet"),
    *(".rds", ".rdata", ".rda", ".json", ".jsonl", ".ndjson"),
}
MOST_POINTS = 11  # of a usual scale; more distinct answers suggest a slider or free text
_BLANKS = set(map(fold, ALWAYS_MISSING))
_NUMBER = re.compile(r"[+-]?[0-9]{1,15}([.,][0-9]*)?([eE][+-]?[0-9]{1,2})?")
_USUAL_CODES = {-9999, -999, -99, -98, -97, -88, -77, -66, -9, -8, -7, -1} | {
    8, 9, 66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999,
}  # fmt: skip

# Best first. A name may end in id, no, code and the like.
_NAMES = {
    "person": "person participant subject subj sub respondent rater annotator worker judge coder "
    "user pid ppt pp vp prolificpid responseid record id case run 被験者 参加者 回答者",
    "task": "task scale dimension questionnaire measure construct attribute instrument 課題 尺度",
    "item": "item stimulus stim stimuli question image picture face word sentence video film clip "
    "sound text doc document tweet example instance 項目 刺激",
    "rating": "rating response answer resp score value 評定 評価 回答",
    "label": "label annotation class category judgment judgement vote tag",
    "truth": "truth gold goldlabel groundtruth truelabel trueclass",
    "trial": "trial repeat repetition",
    "group": "group condition cond country culture site cohort arm nationality language gender sex",
}
SLIGHT, STRONG, CERTAIN = range(3)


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


@dataclass
class Table:
    files: list[Path]
    cells: pd.DataFrame  # the index is the number of the file
    sheet: Sheet  # the first file's, for its labels and questions
    _seen: dict[str, AnswersSeen] = field(default_factory=dict)

    @property
    def headers(self) -> list[str]:
        return list(self.cells.columns)

    def seen(self, header: str) -> AnswersSeen:
        if header not in self._seen:
            self._seen[header] = self.see(self.cells[header], [header])
        return self._seen[header]

    def numbers(self, header: str) -> np.ndarray:
        """Return each row's answer, or NaN where it has none or a word."""
        codes, texts = self.cells[header].factorize()
        answers = self.seen(header).numbers
        return np.array([n if (n := number(t)) in answers else None for t in texts], float)[codes]

    def see(self, cells: pd.Series, headers: Sequence[str]) -> AnswersSeen:
        codes = self.sheet.exporter.missing if self.sheet.exporter else ()
        return see_answers(cells, self._declared(headers), self.labels(headers), codes)

    def labels(self, headers: Sequence[str]) -> dict[str, str]:
        declared = self._declared(headers)
        return {
            code: label
            for header in headers
            for code, label in self.sheet.value_labels.get(header, {}).items()
            if code not in declared
        }

    def _declared(self, headers: Sequence[str]) -> set[str]:
        return {code for name in headers for code in self.sheet.declared_missing.get(name, ())}

    def by_file(self) -> list["Table"]:
        return [
            Table([file], self.cells[self.cells.index == position], self.sheet)
            for position, file in enumerate(self.files)
        ]

    def paths(self) -> list[str]:
        """Return one glob if it matches these files and no others, and else their paths."""
        names = [str(file) for file in self.files]
        if len(names) > 1:
            start = glob.escape(os.path.commonprefix(names).rstrip("0123456789"))  # noqa: RUF071
            pattern = f"{start}*{self.files[0].suffix}"
            if sorted(_matches(pattern)) == sorted(self.files):
                return [pattern]
        return names


def read_tables(arguments: Sequence[str], options: SheetOptions) -> list[Table]:
    files = {file.resolve(): file for argument in arguments for file in _files(argument)}
    kinds: list[list[tuple[Path, Sheet]]] = []
    for file in files.values():
        sheet = read_sheet(file, options)
        for kind in kinds:
            if _alike(kind[0][1], sheet):
                kind.append((file, sheet))
                break
        else:
            kinds.append([(file, sheet)])
    return [_stack(kind) for kind in kinds]


def _files(argument: str) -> list[Path]:
    path = Path(argument).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        found = [file for file in sorted(path.iterdir()) if file.suffix.lower() in _SUFFIXES]
    else:
        found = sorted(_matches(str(path)))
    # Office and macOS leave lock files and shadows beside the data.
    if found := [file for file in found if file.is_file() and file.name[0] not in ".~"]:
        return found
    raise InputError(
        f"{argument}: there is no data file here. Relative paths start at {Path.cwd()}."
    )


def _matches(pattern: str) -> Iterator[Path]:
    return map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207 (it may be absolute)


def _alike(first: Sheet, second: Sheet) -> bool:
    ours, theirs = (set(map(fold, sheet.cells.columns)) for sheet in (first, second))
    return len(ours & theirs) >= 0.8 * len(ours | theirs)


def _stack(kind: list[tuple[Path, Sheet]]) -> Table:
    spellings: dict[str, str] = {}
    frames = []
    for position, (_, sheet) in enumerate(kind):
        names = [spellings.setdefault(fold(name), name) for name in sheet.cells.columns]
        frame = sheet.cells.set_axis(_told_apart(names), axis="columns")
        frame = frame.loc[~sheet.non_responses(), [bool(name.strip()) for name in names]]
        frames.append(frame.set_axis([position] * len(frame)))
    return Table([file for file, _ in kind], pd.concat(frames).fillna(""), kind[0][1])


def _told_apart(headers: list[str]) -> list[str]:
    """Number the columns that share a header, as a config names them."""
    names = pd.Series(headers)
    numbers = names.groupby(names).cumcount() + 1
    return list(
        names.mask(names.duplicated(keep=False), names.str.strip() + " #" + numbers.astype(str))
    )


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


def named_column(table: Table, role: str, taken: Collection[str] = ()) -> str | None:
    """Return the column, not empty, with the likeliest name for this role."""
    bare = {name: snake_case(name).replace("_", "") for name in table.headers if name not in taken}
    for usual in _NAMES[role].split():
        for header, name in bare.items():
            fits = re.fullmatch(f"{usual}(id|no|nr|num|number|code|name|file)?", name)
            if fits and (table.cells[header] != "").any():
                return header
    return None


def exporters_columns(table: Table, role: str) -> list[str]:
    """Return the filled columns in which the file's exporter keeps its persons or its items."""
    pattern = getattr(table.sheet.exporter, role, "")
    named = (h for h in table.headers if pattern and re.fullmatch(pattern, snake_case(h)))
    return [header for header in named if (table.cells[header] != "").all()]


def hints_at(header: str, role: str) -> bool:
    words = snake_case(header).split("_")
    return any(word.removesuffix("s") in _NAMES[role].split() for word in words)


def holds_no_answers(table: Table, header: str) -> bool:
    """Whether the header alone rules a column out: as the exporter's own, a fact or a total."""
    is_time = names_a_time(header) and not table.seen(header).has_few_points
    is_summary = names_a_summary(header) and snake_case(header) != "score"
    return table.sheet.is_bookkeeping(header) or names_a_fact(header) or is_time or is_summary


class Doubt(NamedTuple):
    weight: int
    why: str


@dataclass(frozen=True)
class FoundTask:
    name: str
    place: list[Entry]  # the settings that say where its answers are
    headers: list[str]
    answers: pd.DataFrame  # text columns person, item and answer
    rates_stimuli: bool = False  # stimuli have no key, so none is reversed
    doubt: Doubt | None = None  # it is then only suggested


@dataclass(frozen=True)
class Shape:
    description: str
    tasks: list[FoundTask]
    columns: dict[str, str] = field(default_factory=dict)  # role -> header
    odd_items: list[str] = field(default_factory=list)  # their answers are on another scale
    other_tasks: list[str] = field(default_factory=list)  # of a long file, which hold no ratings
