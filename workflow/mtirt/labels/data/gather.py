"""Take the labels out of a study's files, long or wide, still as text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mtirt.config.sources import Source
from mtirt.core.errors import InputError
from mtirt.core.names import ITEM, Names, as_globs, left_behind, near_misses
from mtirt.core.text import fold, list_some, suggest
from mtirt.io.cells import Block, Cells, Origin, Shape
from mtirt.io.files import File, Texts, is_blank, repeat, stripped
from mtirt.io.findings import Findings, name_files
from mtirt.io.limits import check_size
from mtirt.io.sheet import name_rows
from mtirt.labels.settings import LabelsFile

_ROLES = ("item", "annotator", "label")
_IF_WIDE = " In a wide file, list the columns of labels in `annotators` or `items`."
_NO_ID = re.compile(r"n/?a|nan|null|none|[-?.]|#n/a|#[a-z/0]+[!?]")
_ID_HEADER = re.compile(
    r"|(.*[\W_])?id|(item|annotator|worker|rater|subject|case)[\W_]?(id|no)?|__index_level_0__|row_names"
)


class LabelGathering:
    """`ids` also has the items and annotators that are in none of the `cells`."""

    def __init__(self, source: LabelsFile, findings: Findings) -> None:
        if source.annotators and source.items:
            raise InputError("`annotators` and `items` both name the columns of labels. Keep one.")
        self.source, self.findings = source, findings
        self.files = name_files(source.files)
        self.simulated = False
        self._key = "annotators" if source.annotators else "items"
        self._patterns = {
            text: text.replace("{annotator}", ITEM) for text in source.annotators or source.items
        }
        self._blocks: list[Block] = []
        self._seen = SeenIds(self.files, findings)
        self._matched: set[str] = set()
        self._headers: dict[str, None] = {}
        self._read_files()
        findings.stop_at_problems()
        self._check_patterns()
        if not any(len(block.rows) for block in self._blocks):
            findings.stop_at_problems()
            raise InputError(f"{self.files}: no row holds a label. Check `columns`.{_IF_WIDE}")
        self.cells = Cells(self._blocks)
        self._blocks.clear()
        self.ids = {role: self._seen.distinct(role) for role in ("item", "annotator")}
        check_size(self.files, items=len(self.ids["item"]), annotators=len(self.ids["annotator"]))

    def exclude(self) -> dict[str, list[str]]:
        """Drop the labels of the excluded annotators and items, and return their ids."""
        excluded: dict[str, list[str]] = {}
        for role, ids in self.ids.items():
            names, chosen = Names(ids), set()
            for pattern in self.source.exclude.get(f"{role}s", []):
                # An id such as a* means itself, and no other.
                found = names.select(pattern)
                chosen.update([pattern] if pattern in found else found)
                if not found:
                    self.findings.problems.append(
                        f"{self.files}: `exclude` lists the {role} {pattern!r}, which is not in "
                        f"the data. {suggest(pattern, ids)}"
                    )
            excluded[f"{role}s"] = sorted(chosen)
            if chosen:
                rows = self.cells.table[role].isin(chosen)
                self.cells.drop(rows)
                self.findings.cautions.append(
                    f"Excluded {rows.sum():,} labels of these {role}s: {list_some(sorted(chosen))}."
                )
        if self.cells.table.empty:
            self.findings.problems.append(f"{self.files}: `exclude` leaves no label. List fewer.")
        self.findings.stop_at_problems()
        return excluded

    def _read_files(self) -> None:
        source = self.source
        reading = Source(
            source.files,
            source.columns,
            encoding=source.encoding,
            separator=source.separator,
            sheet=source.sheet,
            header_row=source.header_row,
        )
        headers = [source.columns.get(role, role) for role in _ROLES]
        expected = as_globs([*headers, *self._patterns.values()])
        contents: dict[str, str] = {}
        for name in source.files:
            try:
                file = File(name, reading, expected)
            except InputError as error:
                self.findings.problems += error.problems
                continue
            if twin := contents.get(file.digest):
                file.problems.append(f"{name}: the same content as {twin}. Remove the copy.")
            contents[file.digest] = name
            (self._wide if self._patterns else self._long)(file)
            for note in file.sheet.notes:
                self.findings.note(name, note)
            self.findings.problems += file.problems
            self.simulated |= file.simulated
            check_size(self.files, labels=sum(len(block.rows) for block in self._blocks))

    def _long(self, file: File) -> None:
        item, annotator = file.role("item"), file.role("annotator")
        label = file.role("label", _IF_WIDE)
        if item is None or annotator is None or label is None:
            return
        answered = ~is_blank(file.cells(label))
        ids = {
            role: self._seen.from_column(file, role, position, answered)
            for role, position in (("item", item), ("annotator", annotator))
        }
        self._add(file, label, "long", ids)
        if not answered.all():
            rows = name_rows(file.rows[~answered])
            self.findings.note(file.name, f"an empty label is no label: {rows}.")

    def _wide(self, file: File) -> None:
        down, across = ("item", "annotator") if self.source.annotators else ("annotator", "item")
        named = down in self.source.columns or file.has(down)
        position = file.role(down) if named else None
        if not named:
            file.apply_counts(self._patterns.values())
        columns = self._label_columns(file, across)
        if file.problems or not columns:
            return
        if position is None:
            ids = self._seen.from_rows(file, down)
        else:
            answered = np.zeros(len(file.rows), dtype=bool)
            for at in columns if is_blank(file.cells(position)).any() else []:
                answered |= ~is_blank(file.cells(at))
            ids = self._seen.from_column(file, down, position, answered)
        self._seen.add(across, columns.values())
        for at, name in columns.items():
            self._add(file, at, "wide", {down: ids, across: repeat(name, len(ids))})

    def _label_columns(self, file: File, role: str) -> dict[int, str]:
        """Return the id of each column by its position."""
        self._headers |= dict.fromkeys(header.strip() for header in file.headers.names)
        reserved = {*file.uses, *file.headers.find("simulated")}
        columns: dict[str, int] = {}
        for typed, pattern in self._patterns.items():
            for position, name in file.match(pattern).items():
                if position in reserved and not file.headers.find(pattern):
                    continue
                self._matched.add(typed)
                if file.uses.get(position) == "labels" or not file.claim(position, "labels"):
                    continue
                if (first := columns.setdefault(name, position)) != position:
                    headers = list_some(file.headers.names[at] for at in (first, position))
                    file.fault(f"the columns {headers} are both {role} {name!r}. Narrow `{role}s`.")
        if not columns and len(self.source.files) > 1:
            file.fault(f"no column matches `{role}s`. Correct it, or leave the file out.")
        file.note_passed_over(self.findings)
        if others := left_behind(file.headers.names, columns.values(), file.uses):
            self.findings.note(
                file.name, f"left out columns that are not in `{role}s`: {list_some(others)}."
            )
        return dict(sorted((position, name) for name, position in columns.items()))

    def _add(self, file: File, position: int, shape: Shape, ids: dict[str, Texts]) -> None:
        origin, answers = Origin.of(file, position, shape), file.cells(position)
        texts = ids | {"answer": answers}
        self._blocks.append(Block(origin, file.rows, texts).where(~is_blank(answers)))

    def _check_patterns(self) -> None:
        self.findings.problems += [
            f"{self.files}, header: {typed!r}, in `{self._key}`, matches nothing. "
            f"{suggest(typed, self._headers)}"
            for typed in self._patterns
            if typed not in self._matched
        ]


class SeenIds:
    """Keeps every id met, with a label or not. `files` names the study's files in a caution."""

    def __init__(self, files: str, findings: Findings) -> None:
        self.files, self.findings = files, findings
        self._seen: dict[str, dict[str, None]] = {"item": {}, "annotator": {}}

    def add(self, role: str, ids: Iterable[str]) -> None:
        self._seen[role] |= dict.fromkeys(ids)

    def from_column(self, file: File, role: str, position: int, answered: np.ndarray) -> Texts:
        """Return each row's id. Only a row that is `answered` needs one."""
        texts = file.cells(position)
        distinct = pd.Series(pd.unique(texts), dtype=str)
        self.add(role, distinct)
        broken = distinct[distinct.str.strip().str.contains(r"[\r\n\x00]")]
        for rows, fault in (
            (is_blank(texts) & answered, "is empty. Fill it in, or remove the row."),
            (
                pd.Index(texts).isin(broken),
                "holds a line break or a null. Look for a stray quotation mark.",
            ),
        ):
            if rows.any():
                file.problems.append(
                    f"{file.name}, {name_rows(file.rows[rows])}: the {role} {fault}"
                )
        return stripped(texts)

    def from_rows(self, file: File, role: str) -> Texts:
        ids = file.numbered_ids()
        self.add(role, ids)
        fix = f"Name a column of ids with `columns: {{{role}: ...}}`"
        if len(file.source.files) > 1:
            file.fault(f"row numbers cannot join the {role}s of several files. {fix}.")
        if not len(ids):
            return ids
        text = f"no column names the {role}, so {role} {ids[0]} is row {file.rows[0]}, and so on."
        gaps = file.empty_rows
        # Other files are joined by the item's number, so a doubt about it must stop the run.
        if len(gaps) and role == "item":
            file.problems.append(
                f"{file.name}, {name_rows(gaps)}: an empty row may or may not be an item, so "
                f"items cannot be numbered by row. {fix}, or remove the empty rows."
            )
        for position, header in enumerate(file.headers.names):
            if position in file.uses or not _ID_HEADER.fullmatch(fold(header)):
                continue
            own = stripped(file.cells(position))
            if role == "item" and header.strip() and (own != ids).any() and set(own) & set(ids):
                file.fault(
                    f"the column {header!r} looks like the items' ids, which row numbers would be "
                    f"mistaken for. Add `columns: {{item: {header!r}}}`, or rename the column."
                )
            elif (own != "").any():
                text += f" The column {header!r} looks like an id, but is not used. {fix}."
        self.findings.note(file.name, text)
        return ids

    def distinct(self, role: str) -> list[str]:
        """Return the ids in order of first appearance, and note those that may be slips."""
        spellings: dict[str, list[str]] = {}
        for text in self._seen[role]:
            if text.strip():
                spellings.setdefault(text.strip(), []).append(text)
        if spaced := [tuple(texts) for texts in spellings.values() if len(texts) > 1]:
            self.findings.note(
                self.files,
                f"ids that differ only by spaces around them are one {role}: {list_some(spaced)}.",
            )
        if twins := near_misses(spellings):
            self.findings.note(
                self.files,
                f"these ids look alike, but are read as different {role}s: {list_some(twins)}. "
                f"If they are one {role}, make the ids the same.",
            )
        if odd := [name for name in spellings if _NO_ID.fullmatch(fold(name))]:
            self.findings.note(
                self.files,
                f"{list_some(odd)} is read as the id of one {role}. If it stands for a missing id, "
                "fill that in or remove those rows.",
            )
        return list(spellings)
