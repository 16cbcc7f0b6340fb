"""Read a file into cells of text, without interpreting any."""

from collections.abc import Collection
from pathlib import Path

from mtirt.data.formats.frames import read_parquet, read_r
from mtirt.data.formats.kind import file_kind
from mtirt.data.formats.labelled import read_labelled
from mtirt.data.formats.table import Sheet, SheetOptions, name_rows
from mtirt.data.formats.text import read_text
from mtirt.data.formats.workbook import read_workbook
from mtirt.errors import InputError

__all__ = ["Sheet", "SheetOptions", "name_rows", "read_sheet"]

_FROM_THE_FILE = SheetOptions()


def read_sheet(
    path: Path, options: SheetOptions = _FROM_THE_FILE, expected: Collection[str] = ()
) -> Sheet:
    """Read a table in any supported format. Options that its format has no use for are ignored.

    `expected` holds header names or glob patterns. They help to find the separator, the sheet of
    a workbook and the header below title rows; none has to be there.
    """
    try:
        kind = file_kind(path)
        if kind == "text":
            return read_text(path, options, expected)
        if kind in ("SPSS", "Stata"):
            return read_labelled(path, kind, options.encoding)
        if kind == "R":
            return read_r(path, options.sheet)
        if kind == "parquet":
            return read_parquet(path)
        return read_workbook(path, kind, options, expected)
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"{path}: cannot be read ({reason}). Check `ratings`.") from None
