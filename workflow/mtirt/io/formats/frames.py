"""Read the formats whose columns have types: SPSS, Stata, Parquet, R, JSON and data frames."""

import codecs
import hashlib
import json
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat

from mtirt.config.sources import Frame
from mtirt.core.errors import InputError
from mtirt.core.names import Names
from mtirt.core.text import list_some, suggest
from mtirt.io.limits import check_size
from mtirt.io.sheet import Sheet, cell_text, from_pandas, name_rows, typed_frame

Data: TypeAlias = pd.DataFrame | str | os.PathLike[str]
THE_FRAME = "the data frame"
_READERS: dict[str, Callable[..., Any]] = {
    "SPSS": pyreadstat.read_sav,
    "Stata": pyreadstat.read_dta,
}
_FILTER = "filter_$"
ROW_NAMES = "row_names"
_ROWS_AT_ONCE = 100_000


def read_labelled(path: Path, program: str, encoding: str | None) -> Sheet:
    try:
        sheet = _read(path, partial(_READERS[program], path), encoding)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        LookupError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(
            f"{path}: this {program} file cannot be read ({error}). Save it again or, if it is "
            "not damaged, give its `encoding:`."
        ) from None
    if _FILTER in sheet.cells and (unselected := sheet.cells[_FILTER] != "1").any():
        sheet.notes.append(
            f"{unselected.sum():,} cases that SPSS's `{_FILTER}` does not select are read too: "
            f"{name_rows(sheet.cells.index[unselected])}. To leave them out, delete them or list "
            "them in `exclude`"
        )
    return sheet


def _read(path: Path, read: Callable[..., Any], encoding: str | None) -> Sheet:
    # iconv has other names than Python. Latin-1 hands the bytes through, for Python to decode.
    codec = encoding and codecs.lookup(encoding).name
    read = partial(read, encoding=codec and "ISO-8859-1")

    def text(value: Any) -> str:
        if codec and isinstance(value, str):
            return value.encode("latin-1").decode(codec)
        return cell_text(value)

    _, about = read(metadataonly=True)
    check_size(path, rows=about.number_rows or 0, columns=about.number_columns or 0)
    # A code for no answer need not be a valid date, so dates are read apart, without the codes.
    frame, about = read(user_missing=True, disable_datetime_conversion=True)
    if dated := [n for n, kind in about.original_variable_types.items() if _is_date(kind or "")]:
        frame[dated] = read(usecols=dated)[0][dated]
    labels = about.variable_value_labels
    missing = {
        name: _in_ranges(ranges, [*frame[name].dropna().unique(), *labels.get(name, ())])
        for name, ranges in about.missing_ranges.items()
    } | about.missing_user_values
    if codec:
        worded = [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]
        frame[worded] = frame[worded].map(text, na_action="ignore")
    return Sheet(
        from_pandas(path, frame.rename(columns=text)),
        value_labels={
            text(name): {text(code): text(label) for code, label in own.items()}
            for name, own in labels.items()
        },
        declared_missing={text(name): set(map(text, codes)) for name, codes in missing.items()},
        questions={text(n): text(q) for n, q in about.column_names_to_labels.items() if q},
    )


def _is_date(display_format: str) -> bool:
    return any(part in display_format for part in ("DATE", "TIME", "YMDHMS", "%t", "%d"))


def _in_ranges(ranges: Sequence[Any], values: Iterable[Any]) -> list[Any]:
    """Return the single codes, and those of the values that lie in a declared range."""
    return [span["lo"] for span in ranges if span["lo"] == span["hi"]] + [
        value
        for value in values
        if isinstance(value, float) and any(span["lo"] <= value <= span["hi"] for span in ranges)
    ]


def read_parquet(path: Path) -> Sheet:
    try:
        with path.open("rb") as stream, pq.ParquetFile(stream) as file:
            about = file.metadata
            size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
            check_size(path, rows=about.num_rows, columns=about.num_columns, bytes=size)
            table = file.read()  # not through pandas, where ids with gaps become floats
        index = dict(_range_index(table))
        columns = [*index.values(), *(column.combine_chunks() for column in table.columns)]
        return Sheet(typed_frame(path, [*index, *table.column_names], columns))
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path}: this Parquet file cannot be read ({error}). Export it again, or as CSV."
        ) from None


def _range_index(table: pa.Table) -> Iterator[tuple[str, pa.Array]]:
    """pandas stores a consecutive index in the metadata alone. Its default one is no column."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in table.column_names:
            ids = range(index["start"], index["stop"], index["step"])
            if len(ids) == len(table) and (index["name"] is not None or ids != range(len(ids))):
                yield str(index["name"] or "__index_level_0__"), pa.array(ids)


def read_r(path: Path, wanted: str | int | None) -> Sheet:
    """`wanted` names one of the data frames of an .RData file."""
    import rdata  # it imports xarray, which no other format needs

    labels: dict[int, dict[str, str]] = {}
    declared: dict[int, set[str]] = {}
    kept = []

    def labelled(values: Any, attributes: Any) -> Any:
        """haven's columns from SPSS and Stata."""
        kept.append(plain := np.asarray(values))
        codes = attributes.get("labels")
        names = codes.coords[codes.dims[0]].values if hasattr(codes, "coords") else []
        labels[id(plain)] = {
            cell_text(c.item()): str(n)
            for c, n in zip(np.asarray(codes).ravel(), names, strict=False)
        }
        low, high = attributes.get("na_range", (1, 0))
        absent = [*attributes.get("na_values", []), *plain[(low <= plain) & (plain <= high)]]
        declared[id(plain)] = {cell_text(float(code)) for code in absent}
        return plain

    def data_frame(columns: Any, attributes: Any) -> Sheet:
        frame = rdata.conversion.dataframe_constructor(columns, attributes)
        check_size(path, rows=len(frame), columns=frame.shape[1])
        if not pd.api.types.is_numeric_dtype(frame.index):
            frame = frame.reset_index(names=ROW_NAMES, allow_duplicates=True)
        return Sheet(
            from_pandas(path, frame),
            {str(name): labels[id(v)] for name, v in columns.items() if id(v) in labels},
            {str(name): declared[id(v)] for name, v in columns.items() if id(v) in declared},
        )

    classes = {"data.frame": data_frame, "haven_labelled": labelled}
    try:
        with warnings.catch_warnings(action="ignore"):  # of classes that it reads as plain vectors
            content = rdata.conversion.convert(
                rdata.parser.parse_data(path.read_bytes()),
                rdata.conversion.DEFAULT_CLASS_MAP | classes,
            )
    except InputError:
        raise
    except Exception as error:  # the parser has no class of its own for them
        raise InputError(
            f"{path}: this is no R data frame that can be read ({error}). Unpack it if it is an "
            "archive, or else save it with saveRDS() or as CSV."
        ) from None
    found = content if isinstance(content, dict) else {"": content}
    frames = {str(name): each for name, each in found.items() if isinstance(each, Sheet)}
    if not frames:
        raise InputError(f"{path}: this holds no data frame. Convert it with as.data.frame().")
    if len(frames) == 1:
        return next(iter(frames.values()))
    if wanted is None:
        raise InputError(
            f"{path}: there are several data frames: {list_some(frames)}. Choose one with `sheet:`."
        )
    if str(wanted) not in frames:
        raise InputError(f"{path}: there is no data frame {wanted!r}. {suggest(wanted, frames)}")
    return frames[str(wanted)]


def read_json(path: Path, text: str) -> Sheet:
    """Take a list of records, a record a line, or an object of columns."""
    try:
        try:
            content = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            content = [
                _line(path, *each) for each in enumerate(text.split("\n"), 1) if each[1].strip()
            ]
        frame = _as_frame(content)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path}: this JSON is no table ({error}). Save a list with one object for each row."
        ) from None
    check_size(path, rows=len(frame), columns=frame.shape[1])
    return Sheet(from_pandas(path, frame))


def _line(path: Path, number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {number}: not valid JSON ({error.msg}). Mend it.") from None


def _as_frame(content: Any) -> pd.DataFrame:
    """Objects stay objects, since a column of long ids with a gap would become floats."""
    if isinstance(content, dict):
        if {"columns", "data"} <= content.keys():
            frame = pd.DataFrame(content["data"], content.get("index"), content["columns"], object)
        elif len(lists := [v for v in content.values() if v and _are_records(v)]) == 1:
            return _as_frame(lists[0])
        else:
            frame = pd.DataFrame(content, dtype=object)
        counts_rows = list(map(str, frame.index)) == list(map(str, range(len(frame))))
        return frame if counts_rows else frame.reset_index(names=ROW_NAMES)
    if not _are_records(content):
        raise ValueError("its rows have no names for their cells")
    return pd.DataFrame([dict(_flat(record)) for record in content], dtype=object)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value) if isinstance(value, list) else value


def as_source(name: str, table: pd.DataFrame, notes: Sequence[str] = ()) -> Frame:
    """Copy a data frame as text, with its index if that says something, to be read like a file."""
    check_size(name, rows=len(table), columns=table.shape[1])
    headers, columns = [], []
    for level, header in index_headers(table).items():
        headers.append(header)
        columns.append(pd.Series(table.index.get_level_values(level)))
    headers += column_headers(table)
    columns += [cells for _, cells in table.reset_index(drop=True).items()]
    if table.empty:
        raise InputError(f"{name}: it has no {'columns' if len(table) else 'rows'}. Add the data.")
    plain = pd.DataFrame(dict(enumerate(map(_for_arrow, columns)))).set_axis(headers, axis=1)
    cells = from_pandas(name, plain)
    digest = hashlib.sha256(json.dumps([headers, list(notes)]).encode())
    for start in range(0, len(cells), _ROWS_AT_ONCE):
        digest.update(cells.iloc[start : start + _ROWS_AT_ONCE].to_csv(header=False).encode())
    return Frame(name, cells, digest.hexdigest(), list(notes))


def column_headers(table: pd.DataFrame) -> list[str]:
    """The levels of a column, as after a pivot, are joined: ("mood", "q1") is mood_q1."""
    levels = (label if isinstance(label, tuple) else (label,) for label in table.columns)
    return ["_".join(filter(None, map(cell_text, own))) for own in levels]


def index_headers(table: pd.DataFrame) -> dict[int, str]:
    """Name the index's levels, but for mere row numbers and those that are a column too."""
    headers, index = {}, table.index
    for level, name in enumerate(index.names):
        if name is not None:
            headers[level] = cell_text(name)
        elif index.nlevels > 1:
            headers[level] = f"level_{level}"
        elif not pd.api.types.is_numeric_dtype(index):
            headers[level] = ROW_NAMES
    taken = column_headers(table)
    return {level: header for level, header in headers.items() if header not in taken}


def _for_arrow(cells: pd.Series) -> pd.Series:
    """Arrow refuses some of pandas' types, and would take an interval or a period apart."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        texts = np.array([*map(cell_text, cells.cat.categories), ""], dtype=object)
        return pd.Series(texts[cells.cat.codes], dtype=object)
    try:
        is_plain = not isinstance(pa.array(cells[:0]).type, pa.BaseExtensionType)
    except (pa.ArrowException, TypeError):
        is_plain = False
    return cells if is_plain and cells.dtype != np.float16 else cells.astype(object)


def frame_source(
    frame: pd.DataFrame, rows: str | None, entry: dict[str, Any], indexed: Sequence[str] = ()
) -> Frame:
    """`rows` is what a row is, if the frame is wide. `entry` then gets the column of its ids."""
    return as_source(
        THE_FRAME, frame, _take_ids_from_index(frame, rows, entry, indexed) if rows else []
    )


def _take_ids_from_index(
    frame: pd.DataFrame, role: str, entry: dict[str, Any], indexed: Sequence[str]
) -> list[str]:
    """A wide frame without a column of ids may have them in its index. Return any caution.

    `indexed` names the other tables whose ids are numbers in their index.
    """
    columns, index = entry.get("columns", {}), list(index_headers(frame).values())
    is_named = not isinstance(columns, dict) or role in columns
    if is_named or Names([*index, *column_headers(frame)]).find(role):
        return []
    if len(index) == 1 and index[0] not in (entry.get("group"), *columns.values()):
        entry["columns"] = columns | {role: index[0]}
    if indexed and not index:
        raise InputError(
            f"{indexed[0]}: its ids are in its index, but the index of {THE_FRAME} has no name, so "
            f"its rows would be numbered from 1 and joined to the wrong ones. Pass "
            f"frame.rename_axis({role!r})."
        )
    if index or frame.index.equals(pd.RangeIndex(len(frame))):
        return []
    return [
        f"the index has no name, so it is not used, and the {role}s are numbered from 1 in the "
        f"order of the rows. To keep its ids, pass frame.rename_axis({role!r})"
    ]
