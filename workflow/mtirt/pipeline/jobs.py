"""A job, and how it is run. Snakemake's rules and `mtirt.fit` both go through here.

Planning a job imports nothing heavy, since Snakemake plans them all at every start. So a job's work
imports its stage only when it is called.
"""

import logging
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mtirt.core import versions
from mtirt.core.files import explained_if_full, whole_files
from mtirt.core.log import job_log
from mtirt.core.scratch import scratch_folder
from mtirt.io.provenance import leave_receipt
from mtirt.io.records import Recipe, Request, digest, is_means
from mtirt.pipeline.claims import Claim
from mtirt.pipeline.files import Files
from mtirt.pipeline.studies import AnyStudy
from mtirt.ratings.settings import Study

NUMBERS = (versions.OUTPUTS,)
PAGES = (versions.OUTPUTS, versions.REPORTS)
# What a user is told that a rule does.
_STAGES = {
    "Reading the data": "download ingest ingest_labels ingest_gold simulate simulate_labels "
    "check_reference_group read_criterion describe count_votes assign_folds",
    "Preparing the Stan program": "compile compile_labels compile_for_simulation",
    "Fitting": "fit warm_up sample_chain gather_chains fit_labels fit_fold prior_refit "
    "calibration_batch planner_cell",
    "Predicting": "predict summarise measure predict_labels",
    "Comparing the models": "measure_style table3 summarise_folds decide decide_labels",
    "Scoring": "score judge_scores tabulate_persons contrast_groups tabulate_covariates "
    "score_against_gold",
    "Checking the fit": "check_fit check_priors compare_prior_refits category_curves",
    "Writing the report": "write_report write_label_report",
}
FITTING_RULES = ("fit", "gather_chains", "fit_labels", "fit_fold", "prior_refit")


def stage_of(rule: str) -> str:
    return next((stage for stage, rules in _STAGES.items() if rule in rules.split()), "")


@dataclass(frozen=True)
class Job:
    """Files are named by their path in `folder`, but for the user's own."""

    rule: str
    study: AnyStudy | None = field(repr=False)  # the calibration and the planner have none
    folder: Path
    work: Callable[[Files], None]
    inputs: Sequence[str]
    outputs: Sequence[str]
    # All else that bears on the result, as plain data. Any change, even of the order within a
    # value, makes the result again.
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)
    versions: Sequence[int] = NUMBERS
    wildcards: Mapping[str, str] = field(default_factory=dict)  # those beside the study
    user_files: Sequence[str] = ()  # `settings` holds their checksum

    @property
    def name(self) -> str:
        return ".".join([self.rule, *self.wildcards.values()])

    @property
    def stage(self) -> str:
        return stage_of(self.rule) or "Making tables and figures"

    @property
    def log(self) -> Path:
        return self.folder / "logs" / f"{self.name}.log"

    @property
    def recipe(self) -> Recipe:
        # A fit is the same whether or not it was made from single chains.
        is_chain = self.rule == "sample_chain"
        inputs = sorted({name for name in self.inputs if is_chain or not is_means(name)})
        settings = digest(sorted(self.settings.items()))
        return Recipe(self.folder, sorted(self.outputs), inputs, settings, list(self.versions))


@dataclass(frozen=True, repr=False)
class Plan:
    """A rule's function with its arguments. Unlike a job, it can be sent to another process."""

    function: Callable[..., Job]
    subject: object  # the study, or the settings of a simulation
    folder: Path
    wildcards: Mapping[str, str]

    def job(self) -> Job:
        return self.function(self.subject, self.folder, **self.wildcards)

    def __repr__(self) -> str:
        """Snakemake prints this in its report, and settings hold paths, ids and passwords."""
        return f"(digest {self.job().recipe.settings})"


def of_each(models: Collection[str], *names: str) -> list[str]:
    return [f"{model}/{name}" for name in names for model in models]


def needed_for(targets: Iterable[str], jobs: Sequence[Job]) -> list[Job]:
    """Keep the jobs that the targets rest on. `jobs` are in the order of their dependence."""
    wanted, needed = set(targets), []
    for job in reversed(jobs):
        if not wanted.isdisjoint(job.outputs):
            wanted.update(job.inputs)
            needed.append(job)
    return needed[::-1]


def run(
    job: Job,
    threads: int,
    shown: logging.Handler,
    on_start: Callable[[Path], None] = lambda scratch: None,
) -> None:
    """Make the job's outputs whole or not at all, and record them. A failure is logged and raised.

    `shown` gets the messages for the user. `on_start` gets a folder that lasts as long as the job.
    """
    outputs = [job.folder / name for name in job.outputs]
    disks = [job.folder, Path(tempfile.gettempdir())]
    with (
        job_log(job.log, shown),
        explained_if_full(disks),
        scratch_folder() as scratch,
    ):
        on_start(scratch)
        recipe, request = job.recipe, Request.read(job.folder)
        may_keep = not Claim.is_forced(job.folder)
        # The program is checked anew, since the cache may have lost it.
        if may_keep and not is_means(job.outputs[0]) and recipe.is_done():
            recipe.confirm()
            logging.getLogger("mtirt").info("The outputs are kept: the inputs are as before.")
            return
        if may_keep and _serves_a_finished_fit(job):
            recipe.forget()
            outputs[0].touch()
            return
        # Here the drafts are still on the disk, so it can be told which one is full.
        with whole_files(outputs) as drafts, explained_if_full(disks), _one_blas_thread():
            paths = {name: job.folder / name for name in job.inputs}
            paths |= {name: drafts[job.folder / name] for name in job.outputs}
            job.work(
                Files(
                    job.folder,
                    paths,
                    threads,
                    isinstance(job.study, Study) and job.study.sampler.is_fast,
                )
            )
            leave_receipt(job.log, outputs)
            recipe.forget()
        recipe.record(request)


def _serves_a_finished_fit(job: Job) -> bool:
    """A warm-up has the settings and inputs of its fit. Its empty state tells the chains so."""
    if job.rule == "warm_up":
        fit = of_each([job.wildcards["model"]], "diagnostics.json", "posterior.nc")
        return replace(job.recipe, outputs=fit).is_done()
    return job.rule == "sample_chain" and not (job.folder / job.inputs[0]).stat().st_size


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Threads change the order of sums, so results would depend on the number of cores."""
    # Only a library that is loaded can be limited, and SciPy brings one of its own.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield
