"""Turn columns into a frame of text."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mtirt.data.formats.cell_text import cell_text
from mtirt.errors import InputError


def no_data(source: Path | str) -> InputError:
    return InputError(f"{source}: there is a header but no data. Add the rows of answers.")


def text_frame(header: Sequence[str], columns: Sequence[pa.Array], index: pd.Index) -> pd.DataFrame:
    arrays = {at: pd.array(column, dtype="str") for at, column in enumerate(columns)}
    return pd.DataFrame(arrays, index=index, copy=False).set_axis(list(header), axis="columns")


def typed_frame(path: Path, header: Sequence[str], columns: Sequence[pa.Array]) -> pd.DataFrame:
    """For formats whose header is not a row. Their viewers number the records from 1."""
    count = len(columns[0]) if columns else 0
    cells = text_frame(
        header, [_as_text(column) for column in columns], pd.RangeIndex(1, count + 1)
    )
    cells = cells.loc[cells.ne("").any(axis="columns")]
    if cells.empty:
        raise no_data(path)
    return cells


def from_pandas(path: Path, frame: pd.DataFrame) -> pd.DataFrame:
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
