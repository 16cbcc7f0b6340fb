"""What the results of a rating study and of a label study have in common."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd

from mtirt.api.model import FitFolder
from mtirt.api.tables import ResultFolder, warn_unreliable
from mtirt.errors import InputError
from mtirt.provenance import PROVENANCE, read_provenance
from mtirt.records import Request
from mtirt.spelling import suggest

Fit = TypeVar("Fit", bound=FitFolder)


class StudyFolder(ResultFolder, Generic[Fit]):
    _codebook: str
    _comparison: str  # the table that lists the models of the last run
    _examined: str  # the key of the recommendation that names the fit behind it
    _known: Collection[str]  # the models of this kind of study
    _model_class: type[Fit]

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def report(self) -> Path:
        """The path of report.html, to open in a browser."""
        return self._file("report.html")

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
        file = self._file("recommendation.json")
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
        return sorted(m for m in self._known if (self.path / m / "diagnostics.json").is_file())

    def model(self, name: str) -> Fit:
        """Open one model's results, with a warning if they should not be reported."""
        if self.path / name / "diagnostics.json" in self._unfinished():
            self._file(f"{name}/diagnostics.json")  # refuses or warns, with the run as the cause
        if name not in (models := self.models):
            advice = suggest(name, models) if models else "`mtirt run` fits the models."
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

    def __repr__(self) -> str:
        models = [
            name if self._model_class(self.path / name).converged else f"{name} (NOT CONVERGED)"
            for name in self.models
        ]
        simulated = " (simulated data)" if self.simulated else ""
        unfinished = "; UNFINISHED" if self.unfinished else ""
        fits = ", ".join(models) or "no fit yet"
        return f"<mtirt study {self.name}{simulated}: {fits}{unfinished}>"
