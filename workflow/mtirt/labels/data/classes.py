"""Turn the text of the annotators' answers into classes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from difflib import get_close_matches

import pandas as pd

from mtirt.core.errors import InputError
from mtirt.core.text import fold, list_some, meaning, suggest, tidy
from mtirt.io.cells import ALWAYS_MISSING, Cells, means_no_answer
from mtirt.io.findings import Findings, name_files
from mtirt.labels.settings import LabelsFile

_WHOLE_WITH_ZEROS = re.compile(r"([+-]?\d+)(\.0+|,00?)")
MOST_UNDECLARED_CLASSES = 50
_MOST_VALUES_NAMED = 10
_MANY_OWN_CLASSES = 5
_RARE = 0.1  # of the count of the class that a misspelling resembles
_CODE_FOR_MISSING = re.compile(r"none|-9+|99+|#[a-z/0]+[!?]")


def plain(text: str) -> str:
    """Drop stray spaces, and the decimal zeros that a spreadsheet gives a whole number."""
    text = tidy(text)
    return match[1] if (match := _WHOLE_WITH_ZEROS.fullmatch(text)) else text


def name_classes(counts: Mapping[str, int]) -> list[str]:
    """Return the commonest spelling of each class, sorted, with numbers by value and first.

    Letter case does not make a class. Other zeros do: 1.1 and 1.10, or 07 and 7, may be codes.
    """
    spellings: dict[str, Counter[str]] = {}
    for text, count in sorted(counts.items()):
        spellings.setdefault(fold(plain(text)), Counter())[plain(text)] += count
    return sort_classes(found.most_common(1)[0][0] for found in spellings.values())


def sort_classes(names: Iterable[str]) -> list[str]:
    def rank(name: str) -> tuple[bool, Decimal | str, str]:
        return isinstance(meaning(name), str), meaning(name), name

    return sorted(names, key=rank)


class Classes:
    """Class names, and the study's codes for no label."""

    def __init__(self, names: Sequence[str], missing: Iterable[str] = ()) -> None:
        self.names = list(names)
        self._exact = {tidy(name) for name in names}
        self._listed = {meaning(code) for code in missing}
        self._usual = {meaning(code) for code in ALWAYS_MISSING}
        self._by_spelling: dict[tuple[int, Decimal | str], list[str]] = {}
        for name in names:
            for key in _spellings(name):
                self._by_spelling.setdefault(key, []).append(name)

    def find(self, text: str) -> list[str]:
        """Return the classes that fit a text best. Several mean that it is ambiguous."""
        found = (self._by_spelling.get(key) for key in _spellings(text))
        return next(filter(None, found), [])

    def listed_missing(self, text: str) -> bool:
        return meaning(text) in self._listed and tidy(text) not in self._exact

    def is_missing(self, text: str) -> bool:
        return self.listed_missing(text) or (meaning(text) in self._usual and not self.find(text))


def _spellings(text: str) -> list[tuple[int, Decimal | str]]:
    """From the strictest to the loosest."""
    return [(0, tidy(text)), (1, plain(text)), (2, fold(plain(text))), (3, meaning(text))]


def read_classes(
    cells: Cells, source: LabelsFile, findings: Findings
) -> tuple[pd.Series, list[str]]:
    """Drop the cells that hold no label. Return the class of the others, and all classes."""
    files = name_files(source.files)
    _check_declared(source)
    classes = Classes(source.classes, source.missing)
    _apply_value_labels(cells, classes, findings)
    _refuse_repeated_header(cells, source, findings)
    _drop_missing(cells, classes, findings)
    answers = cells.table["answer"].astype(object)
    counts = answers.value_counts().to_dict()
    if nulls := [text for text in counts if "\0" in text]:
        place = cells.place(answers.isin(nulls), columns=True)
        findings.problems.append(f"{place}: the label holds a null character. Remove it.")
    if not source.classes:
        classes = Classes(name_classes(counts))
        spellings = {fold(name): name for name in classes.names}
        if {"true", "false"} & spellings.keys() and {"0", "1"} & spellings.keys():
            mixed = [spellings[name] for name in ("true", "false", "1", "0") if name in spellings]
            words = answers.isin([text for text in counts if fold(text) in ("true", "false")])
            findings.problems.append(
                f"{cells.place(words, columns=True)}: the labels mix TRUE and FALSE with 1 and 0 "
                f"({list_some(mixed)}). Write them in one way or, if they do differ, list them all "
                "in `classes`."
            )
        if len(classes.names) > MOST_UNDECLARED_CLASSES:
            findings.problems.append(
                f"{files}, column {cells.origins[0].header!r}: there are {len(classes.names):,} "
                f"different labels, such as {list_some((n[:30] for n in classes.names[:5]), 5)}. "
                "This looks like free text, ids or measurements. Check `columns` and the patterns "
                "of a wide file or, if they are all classes, list them in `classes`."
            )
            findings.stop_at_problems()
    found = {text: classes.find(text) for text in counts}
    _refuse(
        cells, {text: fits for text, fits in found.items() if len(fits) != 1}, classes, findings
    )
    findings.stop_at_problems()
    named = {text: fits[0] for text, fits in found.items()}
    if respelt := [(text, name) for text, name in named.items() if plain(text) != plain(name)]:
        findings.note(
            files,
            f"these labels are read as the class beside them: {list_some(respelt)}. To keep two "
            "spellings apart, list both in `classes`.",
        )
    labels = answers.map(named)
    if not source.classes:
        findings.cautions += class_cautions(cells, labels)
    return labels, classes.names


def _check_declared(source: LabelsFile) -> None:
    names = [tidy(name) for name in source.classes]
    if "" in names or len(set(names)) < len(names):
        raise InputError("`classes` has an empty name, or a name twice. List each class once.")
    if both := [code for code in source.missing if tidy(code) in names]:
        raise InputError(f"`classes` and `missing` both list {list_some(both)}. Keep it in one.")


def _apply_value_labels(cells: Cells, classes: Classes, findings: Findings) -> None:
    """An SPSS code stands for its value label where the config uses that label."""
    special = {at: o for at, o in enumerate(cells.origins) if o.labels or o.declared_missing}
    if not special:
        return
    answers = cells.table["answer"].astype(object)
    meanings: dict[str, dict[str, str]] = {}
    for index, texts in answers.copy().groupby(cells.table["origin"]):
        origin, read = cells.origins[index], {}
        by_label = any(map(classes.find, origin.labels.values()))
        for code in texts.unique():
            label = origin.labels.get(code, "")
            if code in origin.declared_missing:
                findings.note(origin.file, f"the file declares {code!r} missing: it is no label.")
                read[code] = ""
            elif classes.listed_missing(code) or (label and classes.listed_missing(label)):
                read[code] = ""
            elif label and by_label:
                read[code] = label
            elif label:
                meanings.setdefault(code, {}).setdefault(fold(label), origin.file)
        answers.loc[texts.index] = texts.replace(read)
    for code, labels in sorted(meanings.items()):
        file, fix = next(iter(labels.values())), "list the value labels in `classes`"
        if len(labels) > 1:
            findings.problems.append(
                f"{file}: code {code} stands for {list_some(labels)} in different columns. To read "
                f"what the codes stand for, {fix}."
            )
        elif not classes.names:
            findings.note(file, f"code {code} is labelled {list_some(labels)}. To use that, {fix}.")
    cells.table["answer"] = answers.astype("category")


def _refuse_repeated_header(cells: Cells, source: LabelsFile, findings: Findings) -> None:
    """Files that were pasted together keep their headers, which would pass for a label."""
    table = cells.table
    role = "annotator" if source.items else "item"
    header = fold(source.columns.get(role, role))
    rows = table[table[role].isin([i for i in cells.distinct(role) if fold(i) == header])]
    again = [
        index
        for index, origin, answer in rows[["origin", "answer"]].itertuples()
        if fold(answer) == fold(cells.origins[origin].header)
    ]
    if again:
        findings.problems.append(f"{cells.place(again)}: the header is repeated. Remove the row.")
        findings.stop_at_problems()


def _drop_missing(cells: Cells, classes: Classes, findings: Findings) -> None:
    answers = cells.table["answer"]
    missing = [text for text in cells.distinct("answer") if classes.is_missing(text)]
    if assumed := [text for text in missing if fold(text) and not classes.listed_missing(text)]:
        findings.cautions.append(
            f"{cells.place(answers.isin(assumed), columns=True)}: {list_some(assumed)} is read as "
            "no label. List it in `missing` to confirm that, or in `classes` if it is a class."
        )
    cells.drop(answers.isin(missing))


def _refuse(
    cells: Cells, refused: dict[str, list[str]], classes: Classes, findings: Findings
) -> None:
    answers, texts = cells.table["answer"], list(refused)
    for text in texts[:_MOST_VALUES_NAMED]:
        fault = (
            f"could be any of {list_some(refused[text])}. Spell it as one of them."
            if refused[text]
            else f"is not among the `classes`. {suggest(text, classes.names)} Correct it, add it "
            "to `classes`, or list it in `missing` if it means no label."
        )
        place = cells.place(answers == text, columns=True)
        findings.problems.append(f"{place}: the label {text[:60]!r} {fault}")
    if rest := texts[_MOST_VALUES_NAMED:]:
        findings.problems.append(
            f"{cells.place(answers.isin(rest), columns=True)}: {len(rest):,} other labels are not "
            "among the `classes`. Check `columns`."
        )


def class_cautions(cells: Cells, labels: pd.Series) -> list[str]:
    """`labels` holds the class of each cell."""
    return [*_foreign_columns(cells, labels), *_odd_classes(cells, labels)]


def _foreign_columns(cells: Cells, labels: pd.Series) -> Iterator[str]:
    """In a small study, a column of ids or comments stays below the limit on classes."""
    headers = cells.of_origin("header")
    lone = labels.map(labels.value_counts()) == 1
    by_column = lone.groupby(headers, observed=True).agg(["sum", "mean"])
    odd = by_column[(by_column["sum"] >= _MANY_OWN_CLASSES) & (by_column["mean"] > 0.5)]
    for header in odd.index:
        yield (
            f"{cells.place(lone & (headers == header))}: most labels in column {header!r} are used "
            "only once, as ids or free text would be. Check that the column holds labels."
        )


def _odd_classes(cells: Cells, labels: pd.Series) -> Iterator[str]:
    counts = labels.value_counts().to_dict()
    folded = {fold(name) for name in counts}
    for name, count in counts.items():
        commoner = [other for other in counts if count <= _RARE * counts[other]]
        parts = re.split(r"\s*[;,|]\s*", fold(name))
        if means_no_answer(name) or _CODE_FOR_MISSING.fullmatch(fold(name)):
            advice = "If it means no label, list it in `missing`."
        elif twins := [
            other for other in counts if other < name and meaning(other) == meaning(name)
        ]:
            advice = f"If it is {twins[0]!r}, spell the two alike."
        elif len(parts) > 1 and folded.issuperset(parts):
            advice = "It looks like several classes; give each label a row of its own."
        elif isinstance(meaning(name), str) and (near := get_close_matches(name, commoner, 1)):
            advice = f"If it is {near[0]!r}, correct it."
        elif count == 1 and commoner:
            advice = "It is used only once, so check that it is not a slip."
        else:
            continue
        yield (
            f"{cells.place(labels == name, columns=True)}: {name[:60]!r} is read as a class of its "
            f"own. {advice} Listing the `classes` confirms them."
        )
