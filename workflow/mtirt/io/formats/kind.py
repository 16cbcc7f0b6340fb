"""Tell the kind of a file from its first bytes, whatever its name says."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from mtirt.core.errors import InputError
from mtirt.io.limits import check_size

Kind = Literal["text", "xlsx", "xls", "ods", "SPSS", "Stata", "R", "parquet"]
_NO_TABLES = {
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"II*\x00": "a TIFF image",
    b"\x1f\x8b": "a gzip archive (unpack it)",
    b"\xfd7zXZ": "an xz archive (unpack it)",
    b"7z\xbc\xaf": "a 7z archive (unpack it)",
    b"{\\rtf": "an RTF document",
    b"SQLite format 3": "an SQLite database",
    b"\x89HDF": "an HDF5 or netCDF file",
}
_OLD_STATA = re.compile(rb"[\x66-\x73][\x01\x02]\x01[\x00\x01]")
_R_DATA = re.compile(rb"RD[AX][23]\n|X\n\0\0\0[\x02\x03]")
_PACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# Sheets pack to about a tenth. Far less than that is no real study.
_MOST_PACKING = 200
_SMALL_ARCHIVE = 100_000_000


def not_a_table(path: Path, what: str) -> InputError:
    return InputError(
        f"{path}: this is {what}, not a table that can be read. Export the data as CSV or xlsx."
    )


def file_kind(path: Path) -> Kind:
    if path.is_dir():
        raise InputError(
            f"{path}: this is a folder, not a table. Name a file, or a pattern such as "
            f"'{path / '*.csv'}'."
        )
    if path.exists() and not path.is_file():
        raise not_a_table(path, "a pipe or a device")
    check_size(path, bytes=path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _archive_kind(path)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return "xls"
    if start.startswith((b"$FL2", b"$FL3")):
        return "SPSS"
    if start.startswith(b"<stata_dta>") or _OLD_STATA.match(start):
        return "Stata"
    if _is_r_data(path, start):
        return "R"
    if start.startswith(b"PAR1") and not start[4:5].decode("latin-1").strip("\t").isprintable():
        return "parquet"  # and not a header that starts with the item PAR1
    for signature, what in _NO_TABLES.items():
        if start.startswith(signature):
            raise not_a_table(path, what)
    return "text"


def _is_r_data(path: Path, start: bytes) -> bool:
    """R packs its files, so what they are and how large shows only inside."""
    unpack = next((how for mark, how in _PACKERS.items() if start.startswith(mark)), None)
    if unpack is None:
        return bool(_R_DATA.match(start))
    try:
        with unpack(path) as file:
            if not _R_DATA.match(file.read(16)):
                return False
            while file.read(1 << 24):
                check_size(f"{path}, unpacked", bytes=file.tell())
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        raise not_a_table(path, "a damaged or incomplete archive") from None
    return True


def _archive_kind(path: Path) -> Kind:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise not_a_table(path, "a damaged or incomplete workbook or zip archive") from None
    if "xl/workbook.xml" not in sizes and "content.xml" not in sizes:
        raise not_a_table(path, "a zip archive (unpack it) or a document of another kind")
    unpacked = sum(sizes.values())
    check_size(f"{path}, unpacked", bytes=unpacked)
    if unpacked > max(_SMALL_ARCHIVE, _MOST_PACKING * path.stat().st_size):
        raise InputError(
            f"{path}: the workbook unpacks to {unpacked:,} bytes, more than the limit of "
            f"{_MOST_PACKING} times its size. Save the sheet as CSV."
        )
    return "xlsx" if "xl/workbook.xml" in sizes else "ods"
