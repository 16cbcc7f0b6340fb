"""A table of text, which is what every reader returns."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mtirt.core.errors import InputError
from mtirt.core.text import fold, list_some
from mtirt.io.exporters import Exporter, recognise, snake_case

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


def cell_text(value: object) -> str:
    """Dates and booleans become words, so that neither can pass for a rating."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        if value.is_integer():
            return str(int(value))
        return "" if math.isnan(value) else str(value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)


def no_data(source: Path | str) -> InputError:
    return InputError(f"{source}: there is a header but no data. Add the rows of answers.")


def text_frame(header: Sequence[str], columns: Sequence[pa.Array], index: pd.Index) -> pd.DataFrame:
    arrays = {at: pd.array(column, dtype="str") for at, column in enumerate(columns)}
    return pd.DataFrame(arrays, index=index, copy=False).set_axis(list(header), axis="columns")


def typed_frame(
    path: Path | str, header: Sequence[str], columns: Sequence[pa.Array]
) -> pd.DataFrame:
    """For formats whose header is not a row. Their viewers number the records from 1."""
    count = len(columns[0]) if columns else 0
    cells = text_frame(
        header, [_as_text(column) for column in columns], pd.RangeIndex(1, count + 1)
    )
    cells = cells.loc[cells.ne("").any(axis="columns")]
    if cells.empty:
        raise no_data(path)
    return cells


def from_pandas(path: Path | str, frame: pd.DataFrame) -> pd.DataFrame:
    """A column of objects may mix types, which Arrow would refuse."""
    columns = [
        pa.array(
            cells.map(cell_text, na_action="ignore").astype(object), pa.string(), from_pandas=True
        )
        if cells.dtype == object
        else pa.Array.from_pandas(cells)
        for _, cells in frame.items()
    ]
    whole = [c.combine_chunks() if isinstance(c, pa.ChunkedArray) else c for c in columns]
    return typed_frame(path, list(map(str, frame.columns)), whole)


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_nested(column.type) or isinstance(column, pa.ExtensionArray | pa.NullArray):
        return pa.array(map(cell_text, column.to_pylist()), pa.large_string())
    if pa.types.is_float32(column.type):
        # By way of its shortest digits, or 1.1 would widen to 1.100000023841858.
        column = column.cast(pa.string()).cast(pa.float64())
    coded = column.dictionary_encode()  # so that each distinct value is written once
    texts = pa.array(map(cell_text, coded.dictionary.to_pylist()), pa.large_string())
    return texts.take(coded.indices).fill_null("")
