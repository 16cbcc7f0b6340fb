"""The ids of items and annotators, from a column or from the order of the rows."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mtirt.data.files import File, Texts, is_blank, stripped
from mtirt.data.findings import Findings
from mtirt.data.lookalikes import near_misses
from mtirt.data.sheet import name_rows
from mtirt.spelling import list_some
from mtirt.text import fold

_NO_ID = re.compile(r"n/?a|nan|null|none|[-?.]|#n/a|#[a-z/0]+[!?]")
_ID_HEADER = re.compile(
    r"|(.*[\W_])?id|(item|annotator|worker|rater|subject|case)[\W_]?(id|no)?|__index_level_0__|row_names"
)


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
