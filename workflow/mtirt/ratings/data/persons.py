"""Who gave each answer: ids, groups, covariates, and the join of several sources."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.core.errors import InputError
from mtirt.core.names import near_misses
from mtirt.core.text import fold, list_some, meaning, suggest
from mtirt.io.cells import ALWAYS_MISSING, Cells, Shape
from mtirt.io.files import File, Texts, repeat
from mtirt.io.findings import Findings, name_files
from mtirt.io.sheet import name_rows

_FEWEST_TELLING_COLUMNS = 5
_MOST_LEVELS, _MOST_CODES = 50, 7
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_ID_HEADER = re.compile(
    r"(person|participant|subject|subj|respondent|rater|worker|user)(id|no|nr|number|code)?"
    r"|(response|record|case)?id|(prolific)?pid|prolificid|indexlevel0|rownames"
)
FROM_FILE_NAMES = (
    " If each file holds one person, `person_from: filename` takes the id from its name."
)


def is_numbered(file: File, shape: Shape) -> bool:
    source = file.source
    unnamed = source.person_from == "column" and "person" not in source.columns
    return shape == "wide" and unnamed and not file.has("person")


def person_ids(file: File, shape: Shape, findings: Findings) -> Texts:
    count, path = len(file.rows), Path(file.name).absolute()
    if file.source.person_from != "column":
        return repeat(
            path.stem if file.source.person_from == "filename" else path.parent.name, count
        )
    if is_numbered(file, shape):
        _note_copies(file, findings)
        return file.numbered_ids()
    position = file.role("person", FROM_FILE_NAMES if len(file.source.files) > 1 else "")
    if position is None and shape == "wide":
        # The run will stop, but with stand-ins the answers can be checked first.
        return np.array([f"{file.name}, row {row}" for row in file.rows], dtype=object)
    return repeat("", count) if position is None else file.cells(position)


def unused_id_columns(file: File) -> list[str]:
    return [
        header.strip()
        for position, header in enumerate(file.headers.names)
        if position not in file.uses and _ID_HEADER.fullmatch(re.sub(r"[\W_]", "", fold(header)))
    ]


def note_numbering(file: File, findings: Findings) -> None:
    text = "`columns` names no person, so persons are numbered by row from 1."
    if len(rows := file.rows):
        text += f" Person {file.numbered_ids()[0]} is {name_rows([rows[0]])}."
        if len(gaps := file.empty_rows):
            text += f" Empty rows get no number, so later persons move up: {name_rows(gaps)}."
    if ids := unused_id_columns(file):
        text += (
            f" The column {ids[0]!r} looks like an id, but is not used. "
            f"To use it, add `columns: {{person: {ids[0]!r}}}`."
        )
    findings.note(file.name, text)


def _note_copies(file: File, findings: Findings) -> None:
    """With no id, only a long and varied row that comes again betrays a copy."""
    cells = file.sheet.cells
    if cells.shape[1] < _FEWEST_TELLING_COLUMNS or file.grouped:
        return
    twins = cells[cells.set_axis(range(cells.shape[1]), axis="columns").duplicated(keep=False)]
    varied = [row for row, *texts in twins.itertuples() if len(set(texts) - {""}) > 2]
    if varied:
        findings.note(
            file.name,
            f"{name_rows(varied)} each have a duplicate, which is read as another person. "
            "Remove any row that is there twice.",
        )


def check_join(cells: Cells, findings: Findings) -> None:
    """Say who is not in every source, and which ids may be one person's."""
    source = cells.of_origin("source")
    members = {index: cells.distinct("person", source == index) for index in source.unique()}
    everyone = cells.distinct("person")
    if twins := near_misses(everyone):
        findings.cautions.append(
            f"These ids look alike, but are read as different persons: {list_some(twins)}. "
            "If they are one person, make the ids the same in the files."
        )
    if len(members) < 2:
        return
    counts = pd.Series([person for ids in members.values() for person in ids]).value_counts()
    lone = set(counts.index[counts == 1])
    for index, persons in members.items():
        files = name_files(origin.file for origin in cells.origins if origin.source == index)
        if only := [person for person in persons if person in lone]:
            whole = " No id joins it to another source: check `columns` and `person_from`."
            findings.cautions.append(
                f"{files}: these persons are in only this source: {list_some(only, 50)}."
                + (whole if len(only) == len(persons) else "")
            )
        present = lone.union(persons)
        if absent := [person for person in everyone if person not in present]:
            findings.cautions.append(
                f"{files}: these persons of the other sources are absent: {list_some(absent, 50)}."
            )


class PersonColumn:
    """A column, in any source, that has one value for each person."""

    def __init__(self, missing: Iterable[str]) -> None:
        self._found: dict[str, dict[str, str]] = {}  # person -> value -> the first place with it
        self._missing = {meaning(code) for code in (*ALWAYS_MISSING, *missing)}
        self.has_column = False

    def read(self, file: File, position: int, persons: Texts) -> None:
        self.has_column = True
        labels, missing = file.labels(position), file.declared_missing(position)
        pairs = pd.DataFrame({"person": persons, "group": file.cells(position)}, index=file.rows)
        for row, person, group in pairs.drop_duplicates().itertuples():
            if group.strip() and group not in missing:
                name = labels.get(group, group).strip()
                place = f"{file.name}, {name_rows([row])}"
                self._found.setdefault(person, {}).setdefault(name, place)


class Groups(PersonColumn):
    def of(self, persons: Sequence[str], findings: Findings) -> dict[str, str]:
        groups = {}
        spellings: dict[Decimal | str, dict[str, None]] = {}
        for person in persons:
            found = self._found.get(person, {})
            # A long file may name the group in one row, and have NA in the others.
            found = {n: at for n, at in found.items() if meaning(n) not in self._missing} or found
            if len({meaning(name) for name in found}) > 1:
                findings.problems.append(
                    f"{'; '.join(list(found.values())[:3])}: person {person!r} is in the groups "
                    f"{list_some(found)}. Give each person one, or name another `group` column."
                )
            for name in found:
                alike = spellings.setdefault(meaning(name), {})
                alike[name] = None
                groups[person] = next(iter(alike))
        if merged := [tuple(alike) for alike in spellings.values() if len(alike) > 1]:
            findings.cautions.append(
                f"These spellings are read as one group: {list_some(merged)}. "
                "If they are different groups, rename one."
            )
        if self.has_column and (blank := [name for name in persons if name not in groups]):
            findings.cautions.append(f"These persons have no group: {list_some(blank)}.")
        # They stay groups, since NA may be North America and 0 the control group.
        if coded := sorted({name for name in groups.values() if meaning(name) in self._missing}):
            findings.cautions.append(
                f"These groups look like codes for no answer, and are read as groups: "
                f"{list_some(coded)}. Empty their cells if they mean no group."
            )
        return groups


class Covariate(PersonColumn):
    def __init__(self, name: str, kind: str, missing: Iterable[str]) -> None:
        super().__init__(missing)
        self.name, self._kind = name, kind
        self._first: dict[Decimal | str, tuple[str, str]] = {}  # each value's text and place

    def of(self, persons: Sequence[str], findings: Findings) -> dict[str, float | str]:
        """Return numbers or else levels, for the persons who have a value."""
        values = self._one_each(persons, findings)
        codes = self._codes(findings)
        values = {person: value for person, value in values.items() if value not in codes}
        if self.has_column and (blank := [name for name in persons if name not in values]):
            coded = f" (or the code {list_some(self._first[code][0] for code in codes)})"
            findings.cautions.append(
                f"These persons have no value{coded * bool(codes)} of {self.name!r}: "
                f"{list_some(blank)}. They stay in the study, with a mean of their own."
            )
        if self._is_numeric([value for value in self._first if value not in codes], findings):
            return {person: float(value) for person, value in values.items()}
        return {person: self._first[value][0] for person, value in values.items()}

    def keep(self, values: Iterable[float | str]) -> None:
        """Take these for values, even if they are codes for no answer."""
        self._missing -= {meaning(str(value)) for value in values}

    def _one_each(self, persons: Sequence[str], findings: Findings) -> dict[str, Decimal | str]:
        values, blank = {}, {meaning(code) for code in ALWAYS_MISSING}
        for person in persons:
            found = {meaning(text): (text, at) for text, at in self._found.get(person, {}).items()}
            found = {value: seen for value, seen in found.items() if value not in blank}
            if len(found) > 1:
                texts, places = zip(*found.values(), strict=True)
                findings.problems.append(
                    f"{'; '.join(places[:3])}: person {person!r} has the values {list_some(texts)} "
                    f"of {self.name!r}. A covariate needs one value for each person."
                )
            for value, seen in found.items():
                values[person] = value
                self._first.setdefault(value, seen)
        return values

    def _codes(self, findings: Findings) -> list[Decimal | str]:
        """Return the study's codes for no answer that occur here, and cannot be values."""
        codes = [value for value in self._first if value in self._missing]
        others = [v for v in self._first if isinstance(v, Decimal) and v not in codes]
        doubtful = [
            code
            for code in codes
            if others and isinstance(code, Decimal) and min(others) - 1 <= code <= max(others) + 1
        ]
        # With a single other value, as in 0 and 1, nothing would vary without the code.
        if doubtful and len(others) > 1:
            text, place = self._first[doubtful[0]]
            findings.problems.append(
                f"{place}: {text} is in `missing`, but could be a value of {self.name!r}. If it is "
                "one, move the code to the `missing` of each task; if not, empty these cells."
            )
        return [code for code in codes if code not in doubtful]

    def _is_numeric(self, values: list[Decimal | str], findings: Findings) -> bool:
        numbers = [value for value in values if isinstance(value, Decimal)]
        as_levels = f"`covariates: {{{self.name!r}: categorical}}`"
        if self._kind == "categorical" or (
            self._kind == "auto" and 2 * len(numbers) <= len(values)
        ):
            return False
        commas = [self._first[value] for value in numbers if "," in self._first[value][0]]
        if words := [self._first[value] for value in values if isinstance(value, str)]:
            findings.problems.append(
                f"{words[0][1]}: {words[0][0][:60]!r} is no number, unlike other values of "
                f"{self.name!r}. Correct it, list it in `missing`, or set {as_levels}."
            )
        elif commas and all(_THOUSANDS.fullmatch(text) for text, _ in commas):
            findings.problems.append(
                f"{commas[0][1]}: the comma in {commas[0][0]!r} of {self.name!r} could mark "
                "thousands or decimals. Write the numbers without it, or with a point."
            )
        elif self._kind == "auto" and 2 < len(numbers) <= _MOST_CODES:
            findings.cautions.append(
                f"{self.name!r} has only the values {list_some(map(float, sorted(numbers)))}, and "
                f"is read as a number. If they are codes of categories, set {as_levels}."
            )
        return not words


def covariate_problems(covariates: Mapping[str, Mapping[str, float | str]]) -> Iterator[str]:
    for name, values in covariates.items():
        distinct = set(values.values())
        if len(distinct) < 2:
            yield f"{name!r} does not vary between the persons. Take it out of `covariates`."
        elif len(distinct) > _MOST_LEVELS and isinstance(next(iter(distinct)), str):
            yield (
                f"{name!r} has {len(distinct):,} categories, and the limit is {_MOST_LEVELS}. "
                "Merge some, or take it out of `covariates`."
            )


def check_reference_group(groups: Mapping[str, str], reference_group: str, study: str) -> None:
    """`groups` maps a person to a group."""
    names = list(dict.fromkeys(groups.values()))
    if reference_group not in names:
        advice = suggest(reference_group, names) if names else "Nobody has one; check `group`."
        raise InputError(
            f"studies.{study}.reference_group: {reference_group!r} is not a group in the data. "
            f"{advice}"
        )
