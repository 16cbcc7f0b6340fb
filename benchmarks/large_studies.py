"""Run large studies to their reports: a real one by both methods, and a sparse one at two sizes."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import yaml
from agreement import agreement_table, compared
from timed_run import Plan, TimedRun, read_diagnostics, run_workflow, verdict
from validity_studies import REVERSED

from mtirt.io.tables import read_own_csv
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed

MODEL = "mtGPCM_RSt"
_PERSONS = (5_000, 50_000)  # with 64 ratings each


def _run(plan: Plan, persons: int) -> TimedRun:
    study: dict[str, Any] = {
        "simulate": {"design": "sparse", "persons": persons // 100 if plan.sampler else persons},
        "models": [MODEL],
        "sampler": {"method": "laplace"},
    }
    return run_workflow(plan, plan.results / "scale" / str(persons), {"studies": {"sparse": study}})


def _measured(run: TimedRun) -> dict[str, str]:
    return {
        "Design": f"{run.study.name} (simulated)",
        "Passed": verdict(read_diagnostics(run.study, MODEL)),
        "Largest job": run.largest_job.name,
        "Its peak MB": fixed(run.largest_job.peak / 1e6, 0),
        "Peak MB of all jobs": fixed(run.peak / 1e6, 0),
        "Ratings": fixed(read_own_csv(run.study / "data/ratings.csv")["rating"].count(), 0),
        "Cores": str(run.cores),
        "Fit seconds": fixed(run.fit_seconds, 0),
        "Wall seconds": fixed(run.seconds, 0),
    }


def large_studies(plan: Plan) -> str:
    rows = [_measured(_run(plan, persons)) for persons in _PERSONS]
    return markdown_table(list(rows[0]), [list(row.values()) for row in rows], n_text_columns=3)


def from_init(plan: Plan, maths: Path) -> str:
    """The config is the one that `init` writes, with the questionnaire's key added."""
    folder, start = plan.results / "from_init", time.perf_counter()
    init = [sys.executable, "-m", "mtirt", "init", str(maths), "--output", f"{folder}/config.yaml"]
    subprocess.run(init, check=True, stdout=sys.stderr)
    guessing = time.perf_counter() - start
    study = yaml.safe_load((folder / "config.yaml").read_text("utf-8"))["studies"]["maths"]
    for item in REVERSED:
        study["tasks"][item[0]].setdefault("reversed", []).append(item)
    runs, rows = [], []
    for method in (study["sampler"]["method"], "nuts"):
        config = {"studies": {"maths": study | {"sampler": {"method": method}}}}
        runs.append(run := run_workflow(plan, folder / method, config))
        passed = [verdict(read_diagnostics(run.study, model)) for model in study["models"]]
        times = run.fit_seconds, guessing + run.seconds
        rows.append([method, "; ".join(passed), *(fixed(each, 0) for each in times)])
    header = ["Method", "; ".join(study["models"]), "Fit seconds", "Wall seconds"]
    agreement = agreement_table(list(compared("maths", *(run.study for run in runs))))
    return f"{markdown_table(header, rows, n_text_columns=2)}\n\n{agreement}"
