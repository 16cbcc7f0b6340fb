"""Who gave each answer: ids, groups, and the join of several sources."""

import re
from collections.abc import Mapping, Sequence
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
from mtirt.ratings.data.answers import Entry

_FEWEST_TELLING_COLUMNS = 5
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


class Groups:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._found: dict[str, dict[str, str]] = {}  # person -> group -> the first place with it
        # Every task holds the study's codes.
        codes = [{meaning(code) for code in (*ALWAYS_MISSING, *e.missing)} for e in entries]
        self._missing = set.intersection(*codes) if codes else set()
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


def check_reference_group(groups: Mapping[str, str], reference_group: str, study: str) -> None:
    """`groups` maps a person to a group."""
    names = list(dict.fromkeys(groups.values()))
    if reference_group not in names:
        advice = suggest(reference_group, names) if names else "Nobody has one; check `group`."
        raise InputError(
            f"studies.{study}.reference_group: {reference_group!r} is not a group in the data. "
            f"{advice}"
        )
