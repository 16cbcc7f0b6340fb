"""Read an SPSS or a Stata file, with its labels and declared missing values."""

import codecs
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from mtirt.data.formats.cell_text import cell_text
from mtirt.data.formats.columns import from_pandas
from mtirt.data.formats.table import Sheet, name_rows
from mtirt.data.limits import check_size
from mtirt.errors import InputError

_READERS: dict[str, Callable[..., Any]] = {
    "SPSS": pyreadstat.read_sav,
    "Stata": pyreadstat.read_dta,
}
_FILTER = "filter_$"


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
