"""Run the whole workflow, with the fast fit, on a sparse design at two sizes."""

from typing import Any

from timed_run import Plan, TimedRun, read_diagnostics, run_workflow, verdict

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
        "Ratings": fixed(read_own_csv(run.study / "data/ratings.csv")["rating"].count(), 0),
        "Cores": str(run.cores),
        "Fit seconds": fixed(run.fit_seconds, 0),
        "Wall seconds": fixed(run.seconds, 0),
    }


def large_studies(plan: Plan) -> str:
    rows = [_measured(_run(plan, persons)) for persons in _PERSONS]
    return markdown_table(list(rows[0]), [list(row.values()) for row in rows], n_text_columns=3)
