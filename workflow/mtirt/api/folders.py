"""What the results of all studies and models have in common: tables, records and warnings."""

from __future__ import annotations

import html
import inspect
import json
import warnings
from collections.abc import Collection, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

import pandas as pd
import xarray as xr

from mtirt.core.errors import InputError
from mtirt.core.outputs import MODEL, PLAIN_RUN, RECOMMENDATION, REPORT, SUMMARY, Output, find
from mtirt.core.text import suggest
from mtirt.io.provenance import PROVENANCE, read_provenance
from mtirt.io.records import Request, why_not_current
from mtirt.io.tables import read_own_csv, with_whole_answers
from mtirt.pipeline.files import Files
from mtirt.sampling.draws import open_posterior

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mtirt.pipeline.figures import Drawings

_FOLDERS = (".", "data", "checks", "cross_validation")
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
    _outputs: Sequence[Output]
    _prefix = ""  # of this folder's files in `_outputs`

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def tables(self) -> list[str]:
        """The names that `table` accepts."""
        files = [file for folder in _FOLDERS for file in (self.path / folder).glob("*.csv")]
        return sorted(file.relative_to(self.path).with_suffix("").as_posix() for file in files)

    def table(self, name: str) -> pd.DataFrame:
        """Read any CSV file of this folder, named without its suffix, as in "checks/item_fit"."""
        name = name.removesuffix(".csv")
        if name not in (tables := self.tables):
            advice = f" {suggest(name, tables)}" if tables else ""
            raise InputError(f"{self.path}: there is no table {name!r}.{advice}")
        return self._read(f"{name}.csv")

    def _file(self, name: str, advice: str = PLAIN_RUN) -> Path:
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

    def _read(self, name: str, advice: str = PLAIN_RUN) -> pd.DataFrame:
        table = with_whole_answers(read_own_csv(self._file(name, advice)))
        if "converged" in table and table["converged"].eq(False).any():
            warn_unreliable(
                f"{self.path / name}: rows with converged = False come from a fit that did not "
                "converge. Do not report them."
            )
        return table


class Table:
    """An attribute that reads its file on each access, so a rerun shows and edits do not stick."""

    def __init__(self, file: str) -> None:
        self.file = file

    def __set_name__(self, owner: type[ResultFolder], name: str) -> None:
        output = find(owner._outputs, owner._prefix + self.file)
        self.__doc__, self.advice = output.about, output.advice

    @overload
    def __get__(self, folder: None, owner: type) -> Self: ...
    @overload
    def __get__(self, folder: ResultFolder, owner: type) -> pd.DataFrame: ...
    def __get__(self, folder: ResultFolder | None, owner: type) -> Self | pd.DataFrame:
        return self if folder is None else folder._read(self.file, self.advice)


class FitFolder(ResultFolder):
    """What the models of ratings and of labels have in common."""

    _prefix = f"{MODEL}/"

    @property
    def diagnostics(self) -> dict[str, Any]:
        """R-hat, ESS, divergences and the sampler's settings."""
        return json.loads(self._file("diagnostics.json").read_text(encoding="utf-8"))

    @property
    def converged(self) -> bool:
        return self.diagnostics["converged"]

    @property
    def posterior(self) -> xr.DataTree:
        """The groups `posterior` and `sample_stats` (not of a fast fit), as ArviZ takes them."""
        self._warn_if_unconverged()
        # An open file would be locked against the next run.
        with open_posterior(self._file("posterior.nc")) as tree:
            return tree.load()

    def _warn_if_unconverged(self) -> None:
        if not self.converged:
            warn_unreliable(
                f"{self.path}: the fit did not converge. Do not report its numbers; "
                ".diagnostics says why."
            )

    def __repr__(self) -> str:
        state = "converged" if self.converged else "NOT CONVERGED"
        simulated = ", simulated data" if self.diagnostics.get("simulated") else ""
        method = f", {self.diagnostics['method']}" if "method" in self.diagnostics else ""
        return f"<mtirt model {self.name} in {self.path.parent}: {state}{method}{simulated}>"


Fit = TypeVar("Fit", bound=FitFolder)


class StudyFolder(ResultFolder, Generic[Fit]):
    _codebook: str
    _comparison: str  # the table that lists the models of the last run
    _examined: str  # the key of the recommendation that names the fit behind it
    _known: Collection[str]  # the models of this kind of study
    _model_class: type[Fit]

    @property
    def report(self) -> Path:
        """The path of report.html, to open in a browser."""
        return self._file(REPORT)

    @property
    def codebook(self) -> dict[str, Any]:
        """The tasks with their scales, or the classes, as the fits used them."""
        return json.loads(self._file(self._codebook).read_text(encoding="utf-8"))

    @property
    def simulated(self) -> bool:
        return self.codebook["simulated"]

    @property
    def provenance(self) -> dict[str, Any]:
        """The versions, seed, config and input checksums of the runs that made the files."""
        if record := read_provenance(self.path):
            return record
        raise InputError(
            f"{self.path / PROVENANCE} is missing or damaged. Only a run that makes results "
            "writes it."
        )

    @property
    def unfinished(self) -> list[str]:
        """The files that a failed, killed or live run has yet to make or to replace."""
        request = Request.read(self.path)
        crashed = (f"{model}/diagnostics.json" for model in (request.crashed if request else ()))
        left = (file.relative_to(self.path).as_posix() for file in self._unfinished())
        return sorted({*left, *crashed})

    @property
    def recommendation(self) -> dict[str, Any]:
        """The model behind the study's result, with the reason for the choice."""
        file = self._file(RECOMMENDATION)
        recommendation = json.loads(file.read_text(encoding="utf-8"))
        if not recommendation["converged"]:
            warn_unreliable(
                f"{file}: the fit of {recommendation[self._examined]} did not converge. Do not "
                "report its numbers."
            )
        return recommendation

    @property
    def models(self) -> list[str]:
        """The names of the models that have been fitted."""
        begun = (m for m in self._known if (self.path / m / "diagnostics.json").is_file())
        return sorted(model for model in begun if not self._why_left_out(model))

    def _why_left_out(self, model: str) -> str | None:
        file = self.path / model / "diagnostics.json"
        verdict = json.loads(file.read_bytes()) if file.is_file() else {}
        return None if verdict.get("applicable", True) else verdict["reason"]

    def model(self, name: str) -> Fit:
        """Open one model's results, with a warning if they should not be reported."""
        if self.path / name / "diagnostics.json" in self._unfinished():
            self._file(f"{name}/diagnostics.json")  # refuses or warns, with the run as the cause
        if name not in (models := self.models):
            advice = suggest(name, models) if models else "`mtirt run` fits the models."
            advice = self._why_left_out(name) or advice
            raise InputError(f"{self.path}: there is no fit of {name!r}. {advice}")
        model = self._model_class(self.path / name)
        model._warn_if_unconverged()
        compared = self.path / self._comparison
        if compared.is_file() and name not in set(pd.read_csv(compared, dtype=str)["model"]):
            warn_unreliable(
                f"{model.path}: {compared.name} does not list this model, so it may be left from "
                "an earlier config and earlier data. List it under `models`, and run again."
            )
        return model

    @property
    def figures(self) -> list[str]:
        """The names that `figure` accepts."""
        drawn = {file.stem for file in self.path.glob("figures/*.png")}
        return [name for name in self._drawings() if name in drawn]

    def figure(self, name: str) -> Figure:
        """Draw one of the study's figures anew, to show, change or save.

        Parameters
        ----------
        name
            One of `figures`, such as "model_comparison".

        Examples
        --------
        >>> figure = study.figure("model_comparison")
        >>> figure.axes[0].set_title("Study 2")
        >>> figure.savefig("comparison.svg")
        """
        from mtirt.render.figures import print_style

        if name not in (figures := self.figures):
            advice = suggest(name, figures) if figures else "`mtirt run` draws the figures."
            raise InputError(f"{self.path}: there is no figure {name!r}. {advice}")
        with print_style():
            figure = self._drawings()[name](self._files())
            figure.draw_without_rendering()  # ticks take their style when they are first drawn
        # A notebook shows a figure of its own accord only once pyplot is in use.
        vars(figure)["_repr_png_"] = partial(_as_png, figure)
        return figure

    def _files(self) -> Files:
        return Files(self.path, _Checked(self))

    def _drawings(self) -> Drawings:
        raise NotImplementedError

    def _summary(self) -> tuple[str, list[str], list[str]]:
        """Return the title, the decision with any doubts about it, and the other findings."""
        title = f"mtirt study {self.name}{' (simulated data)' * self.simulated}"
        fits = {name: self._model_class(self.path / name) for name in self.models}
        with warnings.catch_warnings(action="ignore", category=UnreliableResultWarning):
            failed = [name for name, fit in fits.items() if not fit.converged]
            has_decision = (self.path / RECOMMENDATION).is_file()
            first = [self.recommendation["reason"]] if has_decision else []
        if self.unfinished:
            first.insert(0, "UNFINISHED: some results are missing or out of date; see .unfinished.")
        elif has_decision and (reason := why_not_current(self.path, RECOMMENDATION)):
            first.insert(0, f"MAY BE OUT OF DATE: {reason}.")
        if failed:
            first.append(f"NOT CONVERGED, so do not report: {', '.join(failed)}.")
        found = []
        if (file := self.path / SUMMARY).is_file() and not self.unfinished:
            found = file.read_text(encoding="utf-8").splitlines()
        marked = (f"{name}{' (NOT CONVERGED)' * (name in failed)}" for name in fits)
        found.append(f"Models: {', '.join(marked) or 'no fit yet'}.")
        if (self.path / REPORT).is_file():
            found.append(f"Report: {self.path / REPORT}")
        return title, first, found

    def __repr__(self) -> str:
        title, first, found = self._summary()
        lines = [title, *first, *(f"- {line}" for line in found)]
        return "\n".join(map(_printable, lines))

    def _repr_html_(self) -> str:
        title, first, found = self._summary()
        paragraphs = "".join(f"<p><strong>{html.escape(line)}</strong></p>" for line in first)
        items = "".join(f"<li>{html.escape(line)}</li>" for line in found)
        # The classes keep a notebook from taking dollar signs in names for mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><h4>{html.escape(title)}</h4>'
            f"{paragraphs}<ul>{items}</ul></div>"
        )


class _Checked(dict[str, Path]):
    """A study's files, each with the warning or error that reading it calls for."""

    def __init__(self, study: ResultFolder) -> None:
        self._study = study

    def __missing__(self, name: str) -> Path:
        if name.endswith(".csv"):
            self._study._read(name)
            return self._study.path / name
        return self._study._file(name)


def _as_png(figure: Figure) -> bytes:
    figure.savefig(image := BytesIO(), format="png", dpi=150, facecolor="white")
    return image.getvalue()


def _printable(text: str) -> str:
    """A user's names could hold a terminal's control codes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
