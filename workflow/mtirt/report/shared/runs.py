"""The recorded runs behind the files of a report.

Versions are gathered over the runs, so an interrupted and resumed run reads like a single one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mtirt.provenance import read_provenance
from mtirt.report.shared.study_files import StudyFiles


@dataclass(frozen=True)
class Runs:
    """The latest comes first. Each lists only those of its `files` that the report rests on."""

    runs: list[dict[str, Any]]

    @classmethod
    def behind(cls, files: StudyFiles) -> "Runs":
        record = read_provenance(files.folder)
        recorded = [record, *record["earlier_runs"]] if record else []
        runs = [run | {"files": set(run["files"]).intersection(files.paths)} for run in recorded]
        return cls([run for run in runs if run["files"]])

    def checksum(self, location: str) -> str | None:
        known = (run["inputs"][location] for run in self.runs if location in run["inputs"])
        return next(known, None)

    def files_by_version(self, program: str) -> dict[str, set[str]]:
        """Return the files of the runs that used each version, from the oldest run."""
        found: dict[str, set[str]] = {}
        for run in reversed(self.runs):
            if version := run["versions"].get(program):
                found.setdefault(version, set()).update(run["files"])
        return found

    def fitted_with(self, program: str, models: Iterable[str]) -> list[str]:
        """Return the versions that made the fits, or none unless every fit's is known."""
        fits, by_version = set(map(fit_file, models)), self.files_by_version(program)
        if not fits <= set().union(*by_version.values()):
            return []
        return [version for version, made in by_version.items() if made & fits]

    def unrecorded(self, models: Iterable[str]) -> list[str]:
        return [model for model in models if self._run_of(model) is None]

    def _run_of(self, model: str) -> dict[str, Any] | None:
        return next((run for run in self.runs if fit_file(model) in run["files"]), None)


def fit_file(model: str) -> str:
    return f"{model}/diagnostics.json"
