"""Time the default run, and one fit with the paper's sampler settings."""

from pathlib import Path

import yaml
from timed_run import Plan, read_diagnostics, run_workflow, verdict

from mtirt.locations import EXAMPLES, LOCAL_CONFIG, ROOT
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed

MODEL = "mtGPCM_RSt"


def default_study(plan: Plan) -> Path:
    return plan.results / "default" / "results" / "paper"


def default_run(plan: Plan) -> str:
    config = yaml.safe_load((ROOT / LOCAL_CONFIG).read_text("utf-8"))
    if plan.sampler:
        config["studies"]["paper"]["models"] = [MODEL, "mtGPCM_RSj"]
    models = config["studies"]["paper"]["models"]
    run = run_workflow(plan, plan.results / "default", config)
    fits = [read_diagnostics(run.study, model) for model in models]
    size = sum(file.stat().st_size for file in run.study.rglob("*") if file.is_file())
    row = {
        "Study": "paper (simulated)",
        "Largest job": run.largest_job.name,
        "Its peak MB": fixed(run.largest_job.peak / 1e6, 0),
        "Cores": str(run.cores),
        "Wall seconds": fixed(run.seconds, 0),
        "Fits converged": f"{sum(fit['converged'] for fit in fits)} of {len(fits)}",
        "Retried": str(sum(fit["attempts"] > 1 for fit in fits)),
        "Fewest draws kept": fixed(min(map(run.draws_kept, models)), 0),
        "Results MB": fixed(size / 1e6, 0),
    }
    return markdown_table(list(row), [list(row.values())], n_text_columns=2)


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
