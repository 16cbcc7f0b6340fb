"""Time default runs beside an earlier commit's, and one fit with the paper's sampler settings."""

import io
import subprocess
import tarfile
from pathlib import Path
from typing import Any

import yaml
from timed_run import Plan, TimedRun, read_diagnostics, run_workflow, verdict

from mtirt.locations import EXAMPLES, LOCAL_CONFIG, ROOT
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed

MODEL = "mtGPCM_RSt"
TODAY = "today"


def default_study(plan: Plan) -> Path:
    return plan.results / "default" / TODAY / "paper" / "results" / "paper"


def _checked_out(commit: str, folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def _measured(run: TimedRun, code: str) -> dict[str, str]:
    models = [file.parent.name for file in run.study.glob("*/diagnostics.json")]
    fits = [read_diagnostics(run.study, model) for model in models]
    size = sum(file.stat().st_size for file in run.study.rglob("*") if file.is_file())
    return {
        "Study": run.study.name + " (simulated)" * fits[0]["simulated"],
        "Code": code,
        "Wall seconds": fixed(run.seconds, 0),
        "Fits converged": f"{sum(fit['converged'] for fit in fits)} of {len(fits)}",
        "Retried": str(sum(fit["attempts"] > 1 for fit in fits)),
        "Fewest draws kept": fixed(min(map(run.draws_kept, models)), 0),
        "Least bulk ESS": fixed(min(fit["ess_bulk_min"] or 0 for fit in fits), 0),
        "Gradients": fixed(sum(fit["gradient_evaluations"] for fit in fits), 0),
        "Largest job's MB": fixed(run.largest_job.peak / 1e6, 0),
        "Results MB": fixed(size / 1e6, 0),
    }


def default_runs(plan: Plan, emobank: Path, baseline: str | None) -> str:
    folder, roots = plan.results / "default", {TODAY: ROOT}
    if baseline:
        roots[baseline] = _checked_out(baseline, folder / "code")
    tasks = {task: {"scale": [1, 9]} for task in ("valence", "arousal", "dominance")}
    configs: dict[str, dict[str, Any]] = {
        "paper": yaml.safe_load((ROOT / LOCAL_CONFIG).read_text("utf-8")),
        "emobank": {"studies": {"emobank": {"ratings": str(emobank), "tasks": tasks}}},
    }
    rows = [
        _measured(run_workflow(plan, folder / code / name, config, root=root), code)
        for name, config in configs.items()
        for code, root in roots.items()
    ]
    return markdown_table(list(rows[0]), [list(row.values()) for row in rows], n_text_columns=2)


def paper_sampler_fit(plan: Plan) -> str:
    config = yaml.safe_load((EXAMPLES / "paper_sampler.yaml").read_text("utf-8"))
    run = run_workflow(plan, plan.results / "paper_sampler", config, only_fit=MODEL)
    fit = read_diagnostics(run.study, MODEL)
    row = {
        "Model": f"{MODEL} (simulated)",
        "Converged": verdict(fit),
        "Cores": str(run.cores),
        "Warm-up a chain": fixed(fit["sampler"]["warmup"], 0),
        "Draws kept": fixed(run.draws_kept(MODEL), 0),
        "Fit seconds": fixed(run.fit_seconds, 0),
        "Peak MB": fixed(max(job.peak for job in run.fit_jobs) / 1e6, 0),
    }
    return markdown_table(list(row), [list(row.values())], n_text_columns=2)
