"""How far a run has got with each study."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from mtirt import versions
from mtirt.plan.label_files import APPLICABLE_MODELS, TWO_CLASS_MODELS
from mtirt.plan.studies import AnyStudy, as_record, every_study
from mtirt.plan.user_files import file_checksums, input_checksums
from mtirt.provenance import note_progress, open_run
from mtirt.records import Request, digest
from mtirt.settings.study import Settings


@dataclass(frozen=True)
class Progress:
    """The files of a run that are yet to be made, and those that are up to date."""

    to_do: set[Path]
    current: set[Path]

    @classmethod
    def of(cls, planned: set[Path], pending: set[Path]) -> "Progress":
        """`planned` holds the outputs of all the run's jobs; `pending`, of those yet to finish."""
        to_do = pending | _awaiting_classes(pending)
        return cls(to_do, planned - to_do)

    def note(self, folders: Iterable[Path], ended: bool) -> None:
        """Enter it in the provenance.json of these studies."""
        for folder in folders:
            note_progress(folder, self.to_do, self.current, ended)


def studies_with(files: Collection[Path], settings: Settings) -> dict[Path, AnyStudy]:
    """Return the studies, by folder, that any of the files belongs to."""
    folders = {settings.results / name: study for name, study in every_study(settings).items()}
    return {
        folder: study
        for folder, study in folders.items()
        if any(file.is_relative_to(folder) for file in files)
    }


def open_runs(studies: Mapping[Path, AnyStudy], programs: dict[str, str]) -> None:
    for folder, study in studies.items():
        open_run(folder, study.sampler.seed, as_record(study), input_checksums(study), programs)


def request_of(study: AnyStudy, folder: Path, configs: Iterable[Path]) -> Request:
    settings, data = as_record(study), file_checksums(study)
    del settings["name"]
    numbers = versions.OUTPUTS, versions.REPORTS, versions.RATING_MODELS, versions.LABEL_MODELS
    return Request.of(folder, digest([settings, data, numbers]), data, configs, study.crashed)


def _awaiting_classes(pending: set[Path]) -> set[Path]:
    """A two-class model has no jobs until the classes are read anew, but it may have old files."""
    studies = [file.parents[1] for file in pending if file.match(APPLICABLE_MODELS)]
    folders = [study / model for study in studies for model in TWO_CLASS_MODELS]
    return {file for folder in folders for file in folder.glob("[!.]*")}
