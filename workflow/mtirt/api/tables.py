"""A folder of result tables. A new table needs one `Table` line in a subclass."""

import inspect
import warnings
from pathlib import Path
from typing import Self, overload

import pandas as pd

from mtirt.errors import InputError
from mtirt.own_csv import read_csv
from mtirt.provenance import read_provenance
from mtirt.records import Request, why_not_current
from mtirt.spelling import suggest

# Columns that hold the user's own names, which may look like numbers or like NA.
_TEXT_COLUMNS = (
    "person",
    "group",
    "task",
    "other_task",
    "subscale",
    "other_subscale",
    "trait",
    "item",
    "threshold",
    "answer_in_file",
    "scale",
    "other_scale",
    "reference",
    "of",
    "versus",
    "run_task",
    "criterion",
)
_FOLDERS = (".", "data", "checks", "cross_validation")
_PLAIN_RUN = "`mtirt run` writes it."
_RUN_AGAIN = (
    "If that run is over, its output or logs/ gives the cause; mend it, and run the same command "
    "again."
)


class UnreliableResultWarning(UserWarning):
    """The numbers should not be reported: their fit did not converge, or may be out of date."""


def warn_unreliable(message: str) -> None:
    """Point at the user's own line, however many calls lie between it and this one."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UnreliableResultWarning, stacklevel=level)


class ResultFolder:
    _text_columns: tuple[str, ...] = _TEXT_COLUMNS

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def tables(self) -> list[str]:
        """The names that `table` accepts."""
        files = [file for folder in _FOLDERS for file in (self.path / folder).glob("*.csv")]
        return sorted(file.relative_to(self.path).with_suffix("").as_posix() for file in files)

    def table(self, name: str) -> pd.DataFrame:
        """Read any CSV file of this folder, named without its suffix."""
        name = name.removesuffix(".csv")
        if name not in (tables := self.tables):
            advice = f" {suggest(name, tables)}" if tables else ""
            raise InputError(f"{self.path}: there is no table {name!r}.{advice}")
        return self._read(f"{name}.csv")

    def _file(self, name: str, advice: str = _PLAIN_RUN) -> Path:
        file = self.path / name
        unfinished = file in self._unfinished()
        if not file.is_file():
            advice = f"The last run did not get to it. {_RUN_AGAIN}" if unfinished else advice
            raise InputError(f"{file} is not there yet. {advice}")
        if unfinished:
            warn_unreliable(
                f"{file} is out of date: the last run did not get to replace it. {_RUN_AGAIN}"
            )
        else:
            self._warn_if_not_current(file)
        return file

    def _warn_if_not_current(self, file: Path) -> None:
        for study in (self.path, self.path.parent):
            if request := Request.read(study):
                if reason := why_not_current(study, file.relative_to(study).as_posix()):
                    warn_unreliable(
                        f"{file} may be out of date: {reason}. `mtirt run` brings it up to date, "
                        "if the config still asks for it."
                    )
                elif request.crashed and study == self.path and file.parent.name != "data":
                    warn_unreliable(
                        f"{file} was made without {', '.join(request.crashed)}, which crashed. "
                        f"{_RUN_AGAIN}"
                    )
                return

    def _unfinished(self) -> list[Path]:
        """This folder is a study's or lies in one."""
        for study in (self.path, self.path.parent):
            if record := read_provenance(study):
                return [study / name for name in record["unfinished"]]
        return []

    def _read(self, name: str, advice: str = _PLAIN_RUN) -> pd.DataFrame:
        table = read_csv(
            self._file(name, advice),
            dtype=dict.fromkeys(self._text_columns, str)
            | dict.fromkeys(("rating", "trial"), "Int64"),
            low_memory=False,
        )
        if "converged" in table and table["converged"].eq(False).any():
            warn_unreliable(
                f"{self.path / name}: rows with converged = False come from a fit that did not "
                "converge. Do not report them."
            )
        return table


class Table:
    """An attribute that reads its file on each access, so a rerun shows and edits do not stick."""

    def __init__(self, file: str, description: str, advice: str = _PLAIN_RUN) -> None:
        """`advice` says how to get the file if it is not there."""
        self.file = file
        self.advice = advice
        self.__doc__ = description

    @overload
    def __get__(self, folder: None, owner: type) -> Self: ...
    @overload
    def __get__(self, folder: ResultFolder, owner: type) -> pd.DataFrame: ...
    def __get__(self, folder: ResultFolder | None, owner: type) -> Self | pd.DataFrame:
        return self if folder is None else folder._read(self.file, self.advice)
