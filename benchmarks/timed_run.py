"""One timed run of the workflow, for one study, in a new folder."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import yaml
from job_watch import Job, watch

from mtirt.locations import LOCAL_CONFIG, ROOT
from mtirt.sampling.draws import open_posterior

_FIT_RULES = ("fit", "warm_up", "sample_chain", "gather_chains")


@dataclass(frozen=True)
class Plan:
    """`sampler`, if given, replaces every study's, to try a benchmark quickly."""

    results: Path
    cores: int = 2
    sampler: dict[str, int] | None = None


@dataclass(frozen=True)
class TimedRun:
    study: Path
    cores: int
    seconds: float
    jobs: list[Job]
    peak: int  # bytes, of all jobs at once

    @property
    def largest_job(self) -> Job:
        return max(self.jobs, key=lambda job: job.peak)

    @property
    def fit_jobs(self) -> list[Job]:
        jobs = [job for job in self.jobs if job.name.partition(".")[0] in _FIT_RULES]
        if not jobs:
            raise click.ClickException(f"No fit was seen while {self.study} was built.")
        return jobs

    @property
    def fit_seconds(self) -> float:
        """From the start of the first fit job to the end of the last."""
        jobs = self.fit_jobs
        return max(job.started + job.seconds for job in jobs) - min(job.started for job in jobs)

    def draws_kept(self, model: str) -> int:
        with open_posterior(self.study / model / "posterior.nc") as tree:
            return tree["posterior"].sizes["chain"] * tree["posterior"].sizes["draw"]


def read_diagnostics(study: Path, model: str) -> dict[str, Any]:
    return json.loads((study / model / "diagnostics.json").read_text("utf-8"))


def verdict(diagnostics: dict[str, Any]) -> str:
    retried = ", after a retry" if diagnostics["attempts"] > 1 else ""
    return ("yes" if diagnostics["converged"] else "NO") + retried


def run_workflow(
    plan: Plan, folder: Path, config: dict[str, Any], only_fit: str | None = None, root: Path = ROOT
) -> TimedRun:
    """Compilation comes before the clock starts. `only_fit` stops at that model's posterior."""
    (name,) = config["studies"]
    config = config | {"results": "results"} | ({"sampler": plan.sampler} if plan.sampler else {})
    folder.mkdir(parents=True)
    file, log = folder / "config.yaml", folder / "snakemake.log"
    code = os.environ | {"PYTHONPATH": str(root / "workflow")}
    command = [sys.executable, "-m", "mtirt", "run", "--cores", str(plan.cores)]
    with tempfile.TemporaryDirectory() as scratch:
        compiling = [*command, "results/paper/stan/ratings.json"]
        example = ["--configfile", str(root / LOCAL_CONFIG)]
        subprocess.run(
            [*compiling, *example], cwd=scratch, env=code, capture_output=True, check=True
        )
    file.write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")
    command += [f"results/{name}/{only_fit}/diagnostics.json"] if only_fit else []
    command += ["--configfile", str(file)]
    click.echo(f"Running the workflow; its log is {log}", err=True)
    start = time.perf_counter()
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=folder, env=code, stdout=output, stderr=output) as runner,
    ):
        jobs, peak = watch(runner)
    seconds = time.perf_counter() - start
    lines = [f"{job.name},{job.seconds:.1f},{job.peak / 1e6:.0f}\n" for job in jobs]
    (folder / "jobs.csv").write_text("job,seconds,peak_mb\n" + "".join(lines), "utf-8")
    if runner.returncode:
        raise click.ClickException(f"The workflow failed; see {log}.")
    return TimedRun(folder / "results" / name, plan.cores, seconds, jobs, peak)
