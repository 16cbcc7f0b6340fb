"""How far a run has got, and what the terminal says when it ends."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from mtirt.core import versions
from mtirt.core.files import is_full
from mtirt.core.outputs import REPORT, SUMMARY
from mtirt.io.provenance import PROVENANCE, note_progress, open_run
from mtirt.io.records import Request, digest
from mtirt.labels.settings import BASELINE, LabelStudy
from mtirt.pipeline.settings import Settings
from mtirt.pipeline.studies import AnyStudy, as_record, every_study, leftovers
from mtirt.pipeline.user_files import file_checksums, input_checksums
from mtirt.ratings.settings import Study

_MOST_NAMED = 12
VARIABLE = "MTIRT_CRASHED"
S = TypeVar("S", Study, LabelStudy)


@dataclass(frozen=True)
class Progress:
    """The files of a run that are yet to be made, and those that are up to date."""

    to_do: set[Path]
    current: set[Path]

    @classmethod
    def of(cls, planned: set[Path], pending: set[Path]) -> "Progress":
        """`planned` holds the outputs of all the run's jobs; `pending`, of those yet to finish."""
        return cls(pending, planned - pending)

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


def findings(folders: Iterable[Path], current: Collection[Path]) -> Iterator[str]:
    """Say what was found in each study whose report is among the run's up-to-date files."""
    for folder in folders:
        report = folder / REPORT
        if report not in current or not report.is_file():
            continue
        try:
            lines = (folder / SUMMARY).read_text(encoding="utf-8").splitlines()
        except (OSError, ValueError):  # a run that asks for the report alone does not replace it
            lines = []
        # In full, since the run may work in another folder than the user's shell.
        lines.append(f"Report: {report.absolute()}")
        yield "\n".join([f"\nStudy {folder.name}", *(f"  {line}" for line in lines)])


def earlier_results(copy: Path) -> str:
    return (
        f"Results in {copy.parents[1]} were made by another version of mtirt, or edited, and this "
        f"run replaces them. The study as it was is kept whole in {copy.absolute()}."
    )


def leftover_warnings(settings: Settings) -> Iterator[str]:
    """Results that the config no longer asks for are kept, but no plain run updates them."""
    for name, study in every_study(settings).items():
        if left := leftovers(study, settings.results / name):
            yield f"From an earlier config, and no longer updated: {', '.join(map(str, left))}"


def unfinished_message(
    study: Path, to_do: Collection[Path], current: Collection[Path], logs: Collection[Path]
) -> str:
    """`logs` are those of the jobs that failed. Other studies' files are passed over."""
    files = [file for file in to_do if file.is_relative_to(study)]
    fits = sorted(file.parent.name for file in files if file.name == "posterior.nc")
    done = sorted(
        fit.parent.name
        for fit in study.glob("*/posterior.nc")
        if fit in current and not any(file.parent == fit.parent for file in files)
    )
    rest = [file for file in files if file.parent.name not in fits]
    parts = {
        "The cause is in": [str(log) for log in sorted(logs) if log.is_relative_to(study)],
        "Not fitted": fits,
        "Missing": _names(study, [file for file in rest if not file.exists()]),
        "Out of date, do not use": _names(study, [file for file in files if file.exists()]),
        "Models that are finished and can be used": done,
    }
    return "\n".join(
        [
            f"{study} is unfinished; `unfinished` in its {PROVENANCE} lists every file.",
            *(["  No space is left on its disk."] if is_full(study) else []),
            *(f"  {title}: {_some(names)}" for title, names in parts.items() if names),
            "  Mend the cause and run the same command again, which keeps all that is finished.",
            *(["  To give up a model, take it out of `models`."] if fits and done else []),
        ]
    )


def _names(study: Path, files: list[Path]) -> list[str]:
    relative = sorted((file.relative_to(study) for file in files), key=lambda f: (len(f.parts), f))
    return [file.as_posix() for file in relative if not file.name.startswith(".")]


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def is_own_command(program: str) -> bool:
    path = Path(program)
    return (path.parent.name if path.name == "__main__.py" else path.name) in ("mtirt", "snakemake")


def crashed_models(settings: Settings, logs: Collection[Path], planned: Collection[Path]) -> str:
    """Return the value of VARIABLE for another run, or "" if that would get no further."""
    crashed, more = {}, False
    for name, study in every_study(settings).items():
        folder = settings.results / name
        # The log of a job for one model is logs/RULE.MODEL.log, or has a number too.
        models = {log.name.split(".")[1] for log in logs if log.parent.parent == folder}
        needed = study.correct_with if isinstance(study, Study) else BASELINE
        dispensable = models < set(study.models) and needed not in models
        new = sorted(models) if dispensable and folder / REPORT in planned else []
        crashed[name], more = [*study.crashed, *new], more or bool(new)
    return json.dumps(crashed) if more else ""


def without_crashed(settings: Settings, variable: str) -> Settings:
    crashed = json.loads(variable)

    def reduced(study: S) -> S:
        left_out = crashed.get(study.name, [])
        return replace(
            study, models=[m for m in study.models if m not in left_out], crashed=left_out
        )

    return replace(
        settings,
        studies={name: reduced(study) for name, study in settings.studies.items()},
        label_studies={name: reduced(study) for name, study in settings.label_studies.items()},
    )
