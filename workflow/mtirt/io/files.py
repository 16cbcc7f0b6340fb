"""Fetch and open a user's file in any format, and find the columns that have a role."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import requests
from numpy.typing import NDArray

from mtirt.config.sources import Frame, Source
from mtirt.core import files
from mtirt.core.errors import InputError
from mtirt.core.names import Names
from mtirt.core.text import counted, fold, list_some, public_address, suggest, tidy
from mtirt.io.findings import Findings
from mtirt.io.formats.frames import read_labelled, read_parquet, read_r
from mtirt.io.formats.kind import file_kind
from mtirt.io.formats.text import read_text
from mtirt.io.formats.workbook import read_workbook
from mtirt.io.limits import check_size
from mtirt.io.sheet import Sheet, SheetOptions
from mtirt.locations import cache_folder

_FROM_THE_FILE = SheetOptions()
Texts = NDArray[np.object_]
_COPY = re.compile(r"(?s)(.+) #([1-9]\d{0,3})")  # one of the columns that share a header
_COUNTS = re.compile(r"(?i)freq(uency)?|counts?|n")
_COUNT = re.compile(r"[0-9]{1,9}")
_LONGEST_SCALE = 11
_READING_OPTION = re.compile(r"`(encoding|separator|sheet|header_row)\b")
_TIMEOUT_SECONDS = (10, 60)  # to connect, and between two blocks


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
        raise InputError(f"{path}: cannot be read ({reason}). Check its path.") from None


def open_plain(name: str, key: str, expected: Collection[str]) -> "File":
    """Open a file that the config's `key` names without any options for reading it."""
    try:
        return File(name, Source([name]), expected)
    except InputError as error:
        *problems, last = error.problems
        if _READING_OPTION.search(last):
            last += f" `{key}` takes no such option, so save it as a plain CSV in UTF-8."
        raise InputError(*problems, last) from None


def local_files(source: Source, downloads: Path | None = None) -> list[str]:
    if not source.url:
        return source.files
    path = (downloads or cache_folder() / "downloads") / source.download_name
    download(source.url, source.sha256 or "", path)
    return [str(path)]


def is_blank(texts: Texts) -> NDArray[np.bool_]:
    codes, distinct = pd.factorize(texts)
    return np.array([not text.strip() for text in distinct], dtype=bool)[codes]


def stripped(texts: Texts) -> Texts:
    codes, distinct = pd.factorize(texts)
    return np.array([text.strip() for text in distinct], dtype=object)[codes]


def repeat(text: str, count: int) -> Texts:
    return np.broadcast_to(np.array(text, dtype=object), count)


class File:
    """A sheet with its source's settings. Faults in its header gather in `problems`."""

    def __init__(self, name: str, source: Source, expected: Collection[str]) -> None:
        options = SheetOptions(source.encoding, source.separator, source.sheet, source.header_row)
        self.name, self.source = name, source
        if isinstance(name, Frame):
            self.sheet, self.digest = Sheet(name.cells.copy(), notes=[*name.notes]), name.sha256
        else:
            self.sheet, self.digest = read_sheet(Path(name), options, expected), files.sha256(name)
        if source.sha256 not in (None, self.digest):
            raise InputError(
                f"{name}: the checksum is {self.digest}, but `sha256` is {source.sha256}. "
                "Fetch the file again, or correct `sha256`."
            )
        self.headers = Names(self.sheet.cells.columns)
        self._all_rows = self.sheet.cells.index.to_numpy(dtype=np.int32)
        self._numbers = np.arange(1, len(self._all_rows) + 1)
        self.rows = self._all_rows
        self.skipped = self._skip_non_responses()
        self.problems: list[str] = []
        self.uses: dict[int, str] = {}
        self.grouped = False  # whether rows were repeated by their counts
        self.passed_over: dict[str, list[int]] = {}  # the columns that a glob matched by chance
        self._told_apart: set[int] = set()

    def _skip_non_responses(self) -> set[str]:
        """Return the texts of the skipped rows. The other rows keep their numbers."""
        marked = self.sheet.non_responses().to_numpy()
        skipped = set(self.sheet.cells[marked].to_numpy().ravel())
        if marked.any():
            self.sheet.notes.append(
                f"skipped {counted(int(marked.sum()), 'row')} whose Status is preview, test or "
                f"spam: rows {list_some(map(int, self.rows[marked]), 30)}. To keep one, change "
                "its Status"
            )
            self._take_rows(np.flatnonzero(~marked))
        return skipped

    def _take_rows(self, positions: NDArray[np.integer]) -> None:
        self.sheet.cells = self.sheet.cells.iloc[positions]
        self.rows, self._numbers = self.rows[positions], self._numbers[positions]

    def apply_counts(self, patterns: Iterable[str]) -> None:
        """In a file without ids, a row may be a pattern of answers, with the count of its cases."""
        taken = {at for pattern in patterns for at in self.match(pattern)}
        others = [at for at, h in enumerate(self.headers.names) if h.strip() and at not in taken]
        for at in others:
            header, counts = self.headers.names[at].strip(), stripped(self.cells(at))
            if not _COUNTS.fullmatch(header) or not all(map(_COUNT.fullmatch, set(counts))):
                continue
            times = counts.astype(np.int64)
            if (np.diff(times) == 1).all():  # it numbers the rows
                continue
            answers = pd.DataFrame({column: self.cells(column) for column in taken})
            # A small `frequency` may be the answer to a question.
            is_count = header == "Freq" or (len(header) > 1 and times.max() > _LONGEST_SCALE)
            if is_count and others == [at] and not answers.duplicated().any():
                check_size(self.name, ratings=int(times.sum()) * len(taken))
                self._take_rows(np.repeat(np.arange(len(times)), times))
                self._numbers, self.grouped = np.arange(1, len(self.rows) + 1), True
                note = f"each row counts as often as {header!r} says: {len(self.rows):,} in all"
            else:
                note = (
                    f"the column {header!r} is not used, and each row counts once. If it says how "
                    "often a row occurs, remove all other columns but the answers, and any row "
                    "that is there twice"
                )
            self.sheet.notes.append(note)

    def match(self, pattern: str) -> dict[int, str]:
        """Return the position and the id of each column that a name or a glob means."""
        if (copy := _COPY.fullmatch(pattern.strip())) and not self.headers.find(pattern):
            alike = self.headers.find(copy[1])
            if len(alike) >= max(2, int(copy[2])):
                self._told_apart.add(alike[int(copy[2]) - 1])
                return {alike[int(copy[2]) - 1]: tidy(pattern)}
        found = self.headers.match(pattern)
        if self.headers.find(pattern):
            return found
        strays = self.headers.by_chance(pattern, found)
        strays += [at for at in found if self.sheet.is_bookkeeping(self.headers.names[at])]
        if not 0 < len(set(strays)) < len(found):
            return found
        self.passed_over[pattern] = sorted(set(strays))
        return {at: name for at, name in found.items() if at not in strays}

    @property
    def empty_rows(self) -> NDArray[np.integer]:
        """The numbers of the rows that were skipped between the first and the last."""
        rows = self._all_rows
        return np.setdiff1d(np.arange(rows[0], rows[-1]), rows) if len(rows) else rows

    @property
    def simulated(self) -> bool:
        """Whether the file has the mark that mtirt gives its own simulated data."""
        columns = map(self.cells, self.headers.find("simulated"))
        return any("true" in map(fold, set(texts)) for texts in columns)

    def numbered_ids(self) -> Texts:
        """Return 1, 2, ... for rows that have no column of ids."""
        return self._numbers.astype(str).astype(object)

    def cells(self, position: int) -> Texts:
        # Equal cells share one string, which keeps a million ratings small.
        codes, distinct = self.sheet.cells.iloc[:, position].factorize()
        return distinct.to_numpy(dtype=object)[codes]

    def header_of(self, role: str) -> str | None:
        """A column called trial may be the item column, as in `columns: {item: trial}`."""
        columns = self.source.columns
        if role not in columns and Names(columns.values()).find(role):
            return None
        return columns.get(role, role)

    def has(self, role: str) -> bool:
        return (header := self.header_of(role)) is not None and bool(self.headers.find(header))

    def role(self, role: str, advice: str = "") -> int | None:
        """Return the position of a role's column, or record why there is none."""
        header = self.source.columns.get(role, role)
        if not (found := self.headers.find(header)):
            self.fault(
                f"there is no column {header!r}. {suggest(header, self.headers.names)} "
                f"Name the right one with `columns: {{{role}: ...}}`.{advice}"
            )
            return None
        return found[0] if self.claim(found[0], role) else None

    def claim(self, position: int, use: str) -> bool:
        header = self.headers.names[position].strip()
        if (count := len(self.headers.find(header))) > 1 and position not in self._told_apart:
            first = self.headers.names[self.headers.find(header)[0]].strip()
            self.fault(
                f"{count} columns are called {first!r}. Rename all but one or, if they are items, "
                f"list them as {first + ' #1'!r}, {first + ' #2'!r} and so on."
            )
        elif self.uses.setdefault(position, use) != use:
            self.fault(
                f"column {header!r} is used as both {self.uses[position]} and {use}. "
                "Give each its own in `columns` or `items`."
            )
        else:
            return True
        return False

    def note_passed_over(self, findings: Findings) -> None:
        for pattern, positions in self.passed_over.items():
            if left := [self.headers.names[at].strip() for at in positions if at not in self.uses]:
                findings.note(
                    self.name,
                    f"the pattern {pattern!r} also matches {list_some(left)}, which is left out "
                    "as it is unlike the other matches. To take such a column, list its name.",
                )

    def fault(self, text: str) -> None:
        self.problems.append(f"{self.name}, header: {text}")

    def labels(self, position: int) -> Mapping[str, str]:
        return self.sheet.value_labels.get(self.headers.names[position], {})

    def declared_missing(self, position: int) -> Collection[str]:
        return self.sheet.declared_missing.get(self.headers.names[position], ())


def download(url: str, sha256: str, output: Path) -> None:
    """Leave the verified file at `output`, or change nothing. A right file is not fetched again."""
    wanted, shown = sha256.strip().lower(), public_address(url)
    try:
        if output.is_file() and files.sha256(output) == wanted:
            return
        with files.whole_files([output]) as drafts:
            _fetch(url, drafts[output])
            if (found := files.sha256(drafts[output])) != wanted:
                raise InputError(
                    f"{shown}: the checksum is {found}, but `sha256` is {wanted}. The file has "
                    "changed, or the address leads to another. Check both; nothing was kept."
                )
    except requests.RequestException as error:
        raise InputError(
            f"{shown}: cannot be downloaded ({_reason(error)}). Check the address and the network, "
            "or fetch the file yourself and give its `path`."
        ) from None
    except OSError as error:
        raise InputError(f"{output}: cannot be written ({error.strerror}).") from None


def _fetch(url: str, output: Path) -> None:
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
        reply.raise_for_status()
        with output.open("wb") as file:
            for block in reply.iter_content(1 << 20):
                file.write(block)
                check_size(public_address(url), bytes=file.tell())


def _reason(error: requests.RequestException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be verified"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no connection to the server"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer broke off"
    return type(error).__name__  # its text may hold the whole address
