"""Take the labels out of a study's files, long or wide, still as text."""

import numpy as np

from mtirt.data.cells import Block, Cells, Origin, Shape
from mtirt.data.files import File, Texts, is_blank, repeat, stripped
from mtirt.data.findings import Findings, name_files
from mtirt.data.limits import check_size
from mtirt.data.lookalikes import left_behind
from mtirt.data.names import as_globs
from mtirt.data.sheet import name_rows
from mtirt.errors import InputError
from mtirt.labels.data.files import open_file
from mtirt.labels.data.ids import SeenIds
from mtirt.names import ITEM
from mtirt.settings.label_source import LabelsFile
from mtirt.settings.study import Source
from mtirt.spelling import list_some, suggest

__all__ = ["LabelGathering", "open_file", "stripped"]

_ROLES = ("item", "annotator", "label")
_IF_WIDE = " In a wide file, list the columns of labels in `annotators` or `items`."


class LabelGathering:
    """In `cells` the annotator is the person. `ids` also has those who are in no label."""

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
        check_size(self.files, items=len(self.ids["item"]), persons=len(self.ids["annotator"]))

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
                file = open_file(name, reading, expected, "labels")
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
            check_size(self.files, ratings=sum(len(block.rows) for block in self._blocks))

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
        texts = {"item": ids["item"], "person": ids["annotator"], "answer": answers}
        self._blocks.append(Block(origin, file.rows, texts).where(~is_blank(answers)))

    def _check_patterns(self) -> None:
        self.findings.problems += [
            f"{self.files}, header: {typed!r}, in `{self._key}`, matches nothing. "
            f"{suggest(typed, self._headers)}"
            for typed in self._patterns
            if typed not in self._matched
        ]
