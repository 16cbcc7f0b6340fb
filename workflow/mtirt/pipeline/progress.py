"""A study's part in a run: which of its jobs are due, how far they got, and what the user is told.

All of it is read from the records in the study's folder, so it needs nothing of Snakemake.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from mtirt.core import versions
from mtirt.core.errors import InputError
from mtirt.core.files import is_full
from mtirt.core.log import has_finished
from mtirt.core.outputs import REPORT, SUMMARY
from mtirt.core.text import list_some
from mtirt.io.provenance import PROVENANCE, note_progress, open_run
from mtirt.io.records import Request, digest, is_means, keep_earlier
from mtirt.labels.settings import BASELINE
from mtirt.pipeline import label_jobs, rating_jobs
from mtirt.pipeline.claims import Claim
from mtirt.pipeline.jobs import Job
from mtirt.pipeline.studies import AnyStudy, as_record, file_checksums, input_checksums, leftovers
from mtirt.ratings.settings import Study

_MOST_NAMED = 12


def current_files(jobs: Iterable[Job]) -> set[str]:
    """Name the outputs whose records hold, all the way back to the data. Some may be deleted."""
    recipes = [job.recipe for job in jobs]
    makers = {name: at for at, recipe in enumerate(recipes) for name in recipe.outputs}

    @cache
    def holds(at: int) -> bool:
        before = (makers.get(name) for name in recipes[at].inputs)
        return all(each is not None and holds(each) for each in before) and (
            recipes[at].is_recorded()
        )

    return {name for name, at in makers.items() if holds(at)}


class Progress:
    """The folders of the calibration and the planner have no `study`.

    Call `ask` with each job of the run, `begin` before the first of them, and `end` after the last.
    """

    def __init__(
        self,
        study: AnyStudy | None,
        folder: Path,
        claim: Claim,
        configs: Iterable[Path] = (),
        programs: Mapping[str, str] | None = None,
    ) -> None:
        self.study, self.folder, self._claim = study, folder, claim
        self._configs, self._programs = list(configs), dict(programs or {})
        self.copies: list[Path] = []  # of the results that this run replaces
        self._asked: dict[str, Job] = {}
        self._claimed: float | None = None
        self._begun = False
        self._listed: list[Job] = []
        if isinstance(study, Study):
            self._listed = rating_jobs.jobs_of(study, folder)
        elif study:
            self._listed = label_jobs.jobs_of(study, folder)
        self._current = current_files(self._listed)

    @cached_property
    def _request(self) -> Request | None:
        if (study := self.study) is None:
            return None
        settings, data = as_record(study), file_checksums(study)
        del settings["name"]
        numbers = versions.OUTPUTS, versions.REPORTS, versions.RATING_MODELS, versions.LABEL_MODELS
        whole = digest([settings, data, numbers])
        return Request.of(self.folder, whole, data, self._configs, study.crashed)

    def is_outdated(self, job: Job) -> bool:
        """Say if the job must run for its own sake. One that follows it must then run too."""
        if self._current.issuperset(job.outputs):
            return False
        if all(map(is_means, job.outputs)):
            return self._has_any(job.outputs) and not job.recipe.is_recorded()
        # A job that the config does not list is not confirmed until it has looked at its inputs.
        return not job.recipe.is_recorded() or not job.recipe.is_confirmed(self._request)

    def is_due(self, job: Job) -> bool:
        """Say if any of the job's files is missing, or was not current when the run started."""
        if any(job.outputs[0] in each.outputs for each in self._listed):
            return bool(self._undone([job], self._current))
        return self.is_outdated(job) or bool(self._undone([job], job.outputs))

    def due(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """Give the jobs that are due, and those that follow them. `jobs` are in order."""
        renewed: set[str] = set()
        for job in jobs:
            if self.is_due(job) or not renewed.isdisjoint(job.recipe.inputs):
                renewed.update(job.outputs)
                yield job

    def settle_dates(self, script: Path, now: float) -> None:
        """Make the dates agree with the records, as a copy or an upgrade leaves them at odds."""
        newest = 0.0
        for job in self._listed:
            files = [self.folder / name for name in job.outputs]
            sources = [script, *map(Path, job.user_files), *(self.folder / n for n in job.inputs)]
            newest = max(newest, after := max(_dates(sources)))
            if not self._current.issuperset(job.outputs):
                self.date_before(job, now)
            elif not all(after <= date <= now for date in _dates(files)):
                _touch(files)
        # Snakemake counts a job's benchmark among its outputs.
        _touch(f for f in self.folder.glob("benchmarks/*.tsv") if f.stat().st_mtime <= newest)

    def date_before(self, job: Job, now: float) -> None:
        """Another machine's clock may have dated outputs in the future."""
        files = (self.folder / name for name in job.outputs)
        _touch((file for file in files if max([0, *_dates([file])]) >= now), now - 1)

    def ask(self, job: Job) -> None:
        """Note a job that the run's targets rest on, whether or not it has to run."""
        if job.name in self._asked:
            return
        self._keep([job] if self._asked else [*self._listed, job])
        self._asked[job.name] = job
        if self._claimed is None and self._claim.is_contested(self.folder):
            theirs = Request.read(self.folder)
            if theirs and self._request and theirs.study != self._request.study:
                raise InputError(
                    f"Another run is building {self.folder} from other data or settings. Wait for "
                    "it or stop it, or name another folder in `results`."
                )
            return  # Snakemake's lock is about to refuse this run, or else `begin` is called
        if self.is_due(job) or self._claim.forced:
            self.begin()
        with suppress(OSError):  # results that need nothing may be read-only
            self._open()
            self._confirm([job])

    def begin(self) -> None:
        if self._begun:
            return
        self._open()
        self._begun = True
        self._confirm(self._asked.values())
        if study := self.study:
            inputs = input_checksums(study)
            open_run(self.folder, study.sampler.seed, as_record(study), inputs, self._programs)

    def _open(self) -> None:
        if self._claimed is None:
            self._claimed = self._claim.take(self.folder)
            if self._request:
                self._request.write(self.folder)

    def _confirm(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if self._current.issuperset(job.outputs):
                job.recipe.confirm()

    def _keep(self, jobs: Iterable[Job]) -> None:
        due = (job for job in jobs if self._claim.forced or self.is_due(job))
        foreign = [name for job in due for name in job.recipe.made_by_another_version()]
        if foreign and (copy := keep_earlier(self.folder, foreign)):
            self.copies.append(copy)

    def _has_any(self, names: Iterable[str]) -> bool:
        return any((self.folder / name).exists() for name in names)

    def _undone(self, jobs: Iterable[Job], current: Collection[str]) -> set[str]:
        # Single chains are deleted when their fit is made.
        names = {name for job in jobs for name in job.outputs if "/chains/" not in name}
        return {name for name in names if name not in current or not self._has_any([name])}

    def _state(self) -> tuple[set[str], set[str]]:
        """Return the run's files that are yet to be made, and those that are up to date."""
        jobs = self._asked.values()
        current = current_files(jobs)
        to_do = self._undone(jobs, current)
        return to_do, current - to_do

    def set_out(self) -> None:
        """Enter in provenance.json what the run is about to make."""
        to_do, current = self._state()
        if to_do or self._claim.forced:
            self.begin()
            note_progress(self.folder, to_do, current, ended=False)

    def end(self, succeeded: bool) -> None:
        self._claim.release()
        if self._begun:
            to_do, current = self._state()
            # After a success, a file that is still missing was not needed.
            to_do = {name for name in to_do if not succeeded or self._has_any([name])}
            note_progress(self.folder, to_do, current, ended=True)

    def failed(self) -> list[Job]:
        """List the jobs that this run started and that did not reach their end."""
        since = self._claimed or float("inf")
        started = (job for job in self._asked.values() if max([0, *_dates([job.log])]) >= since)
        return [job for job in started if not has_finished(job.log)]

    def crashed_models(self) -> list[str]:
        """Name the models whose jobs failed, if the report can be written without them."""
        if not self.study or REPORT not in self._state()[0]:
            return []
        models = {next(iter(job.wildcards.values()), "") for job in self.failed()}
        needed = self.study.correct_with if isinstance(self.study, Study) else BASELINE
        return sorted(models) if models < set(self.study.models) and needed not in models else []

    def warnings(self) -> Iterator[str]:
        for copy in self.copies:
            yield (
                f"Results in {self.folder} were made by another version of mtirt, or edited. "
                f"The study as it was is kept whole in {copy.absolute()}."
            )
        if left := self.study and leftovers(self.study, self.folder):
            yield f"From an earlier config, and no longer updated: {', '.join(map(str, left))}"

    def findings(self) -> str:
        """Say what was found, if the report is among the run's files and is up to date."""
        _, current = self._state()
        if REPORT not in current:
            return ""
        summary = (self.folder / SUMMARY).read_text(encoding="utf-8") if SUMMARY in current else ""
        # In full, since the run may work in another folder than the user's shell.
        lines = [*summary.splitlines(), f"Report: {(self.folder / REPORT).absolute()}"]
        return "\n".join([f"\nStudy {self.folder.name}", *(f"  {line}" for line in lines)])

    def unfinished(self) -> str:
        """Say what a failed run left undone, if anything."""
        to_do, current = self._state()
        if not to_do or not self.study:
            return ""
        files = sorted(map(Path, to_do), key=lambda f: (f.name != REPORT, len(f.parts), f))
        files = [file for file in files if not file.name.startswith(".")]
        fits = [file.parent.name for file in files if file.name == "posterior.nc"]
        unready = {file.parent.name for file in files}
        done = [m for m in self.study.models if f"{m}/posterior.nc" in current and m not in unready]
        old = [file for file in files if (self.folder / file).exists()]
        parts: dict[str, Iterable[object]] = {
            "The cause is in": [job.log for job in self.failed()],
            "Not fitted": fits,
            "Missing": [file for file in files if file not in old and file.parent.name not in fits],
            "Out of date, do not use": old,
            "Models that are finished and can be used": done,
        }
        return "\n".join(
            [
                f"{self.folder} is unfinished; `unfinished` in its {PROVENANCE} lists every file.",
                *(["  No space is left on its disk."] if is_full(self.folder) else []),
                *(
                    f"  {title}: {list_some(names, _MOST_NAMED, str)}"
                    for title, names in parts.items()
                    if names
                ),
                "  Mend the cause and run the same command again. It keeps all that is finished.",
                *(["  To give up a model, take it out of `models`."] if fits and done else []),
            ]
        )


def _dates(files: Iterable[Path]) -> list[float]:
    return [file.stat().st_mtime for file in files if file.exists()]


def _touch(files: Iterable[Path], date: float | None = None) -> None:
    for file in files:
        with suppress(OSError):  # it is deleted, or read-only
            os.utime(file, None if date is None else (date, date))
