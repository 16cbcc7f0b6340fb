"""Run the whole workflow on two large designs, and project from them to ten million ratings.

The projection assumes as many steps an iteration and as much time a rating. A larger posterior
usually needs more steps, and fits the CPU's caches less well.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from timed_run import Plan, TimedRun, read_diagnostics, run_workflow, verdict

from mtirt.io.tables import read_own_csv
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed

MODEL = "mtGPCM_RSt"
LARGE_DESIGNS: dict[str, dict[str, Any]] = {
    "ten_times": {"design": "paper", "persons": 500},
    "sparse": {"design": "sparse"},
}
PROJECTED_RATINGS = 10_000_000
_THREADS_A_CHAIN = 16


def _run(plan: Plan, name: str) -> TimedRun:
    source = LARGE_DESIGNS[name] | ({"persons": 30} if plan.sampler else {})
    config = {"studies": {name: {"simulate": source, "models": [MODEL]}}}
    return run_workflow(plan, plan.results / "scale" / name, config)


def _count_ratings(run: TimedRun) -> int:
    return int(read_own_csv(run.study / "data" / "ratings.csv")["rating"].count())


def _measured(run: TimedRun) -> dict[str, str]:
    return {
        "Design": f"{run.study.name} (simulated)",
        "Converged": verdict(read_diagnostics(run.study, MODEL)),
        "Largest job": run.largest_job.name,
        "Its seconds": fixed(run.largest_job.seconds, 0),
        "Its peak MB": fixed(run.largest_job.peak / 1e6, 0),
        "Ratings": fixed(_count_ratings(run), 0),
        "Cores": str(run.cores),
        "Fit seconds": fixed(run.fit_seconds, 0),
        "Wall seconds": fixed(run.seconds, 0),
    }


def _projected(run: TimedRun) -> dict[str, str]:
    """Every cost grows in proportion to the ratings, and only the sampler gains from cores."""
    fit = read_diagnostics(run.study, MODEL)
    factor = PROJECTED_RATINGS / _count_ratings(run)
    chains, sampling = fit["sampler"]["chains"], fit["sampler_seconds"]
    rest = run.seconds - sampling / min(run.cores, chains)
    hours = factor / 3600
    return {
        "Projected from": f"{run.study.name} (simulated)",
        "Converged": verdict(fit),
        "Sampling hours, one core a chain": fixed(hours * sampling / chains, 1),
        f"At best, with {_THREADS_A_CHAIN} a chain": fixed(
            hours * sampling / chains / _THREADS_A_CHAIN, 2
        ),
        "Hours of all else": fixed(hours * rest, 1),
        "Largest job, GB": fixed(factor * run.largest_job.peak / 1e9, 0),
    }


def _table(rows: list[dict[str, str]], n_text_columns: int) -> str:
    return markdown_table(list(rows[0]), [list(row.values()) for row in rows], n_text_columns)


def large_studies(plan: Plan) -> str:
    own = replace(plan, cores=1) if plan.side_by_side else plan
    with ThreadPoolExecutor(len(LARGE_DESIGNS) if plan.side_by_side else 1) as pool:
        runs = list(pool.map(lambda name: _run(own, name), LARGE_DESIGNS))
    return "\n\n".join(
        [
            _table([_measured(run) for run in runs], 3),
            f"A projection to {PROJECTED_RATINGS:,} ratings, not a measurement:",
            _table([_projected(run) for run in runs], 2),
        ]
    )
