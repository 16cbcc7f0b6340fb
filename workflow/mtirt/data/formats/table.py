"""What every reader is told, and what it returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from mtirt.data.formats.exporters import Exporter, recognise, snake_case
from mtirt.spelling import list_some
from mtirt.text import fold

Row = tuple[int, list[str]]  # its number, and its cells


@dataclass(frozen=True)
class SheetOptions:
    """The user's choices. Whatever is None is found from the file."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None  # a name, or a number from 1
    header_row: int | None = None


@dataclass
class Sheet:
    """A table of text under its headers as typed. The index holds the file's row numbers."""

    cells: pd.DataFrame
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    declared_missing: dict[str, set[str]] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was skipped or assumed

    @cached_property
    def exporter(self) -> Exporter | None:
        """Qualtrics' legacy export has its own names in the row of questions."""
        return recognise(self.cells.columns) or recognise(self.questions.values())

    def is_bookkeeping(self, header: str) -> bool:
        if self.exporter is None:
            return False
        legacy = header[:1] == "V" and header[1:].isdecimal()
        return self.exporter.keeps_books_in(
            self.questions.get(header, header) if legacy else header
        )

    def non_responses(self) -> pd.Series:
        """Mark the exporter's previews, tests and spam, unless the file has nothing else."""
        marked = pd.Series(False, self.cells.index)
        for at, header in enumerate(self.cells.columns):
            if (
                self.exporter
                and self.exporter.status
                and snake_case(header) == self.exporter.status
            ):
                status = self.cells.iloc[:, at]
                found = [s for s in status.unique() if fold(s) in self.exporter.not_responses]
                if any(fold(s) in self.exporter.responses for s in status.unique()):
                    marked |= status.isin(found)
        return marked


def name_rows(numbers: Iterable[int]) -> str:
    rows = [int(number) for number in numbers]
    return f"row {rows[0]}" if len(rows) == 1 else f"rows {list_some(rows, most=5)}"
