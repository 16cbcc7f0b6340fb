"""Time our converged mtPCM_RSt beside TAM's point estimate of the same model.

Ours is the whole fit job, and TAM's a whole R process on one core. TAM gets quasi-Monte Carlo
nodes, as its default grid is out of reach in 4 and 10 dimensions, and tolerances ten times looser
than its own. A TAM that was stopped says nothing of how long it would need.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click
import pandas as pd
from tam import NODES, TamFit, fit_tam, tam_version
from timed_run import Plan, TimedRun, read_diagnostics, run_workflow, verdict

from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.designs import Design, TaskDesign
from mtirt.ratings.data.simulate import simulate_design
from mtirt.render.markup import markdown_table
from mtirt.render.wording import ABSENT, fixed
from mtirt.sampling.draws import open_posterior

MODEL = "mtPCM_RSt"
_DEFAULT_LIMIT = 1.5  # times our own time
_HEADER = ["Data", "Ours converged", "TAM", "Our seconds", "TAM's iterations", "r of γ with ours"]
_KNOWN_TRUTH = Design(
    persons=100,
    tasks=(
        TaskDesign("five", n_categories=5, items=10, repeats=3, log_alpha_sd=0),
        TaskDesign("seven", n_categories=7, items=10, log_alpha_sd=0),
    ),
    task_style_sd=0,
)


def check_same_model(rscript: Path, folder: Path) -> str:
    """A posterior mean under the right model predicts the truth with a slope of 1."""
    simulation = simulate_design(_KNOWN_TRUTH)
    fit = fit_tam(rscript, simulation.dataset, folder, limit=None)
    if fit.gamma is None:
        raise click.ClickException(f"TAM failed on a small simulation; see {folder}.")
    shared = simulation.true_persons.query("parameter == 'gamma' and task == ''")
    truth = shared.set_index("person")["value"]
    r, slope = truth.corr(fit.gamma), truth.cov(fit.gamma) / fit.gamma.var()
    summary = f"TAM's γ has r = {r:.3f} with the true γ, which it predicts with slope {slope:.2f}"
    if not (r > 0.85 and 0.75 < slope < 1.25):
        raise click.ClickException(f"TAM does not seem to fit our model: {summary}.")
    return f"On a small simulation {summary} ({fit.outcome})."


def _our_gamma(run: TimedRun) -> pd.Series:
    with open_posterior(run.study / MODEL / "posterior.nc") as tree:
        return tree["posterior"]["gamma"].mean(["chain", "draw"]).to_series()


def _row(run: TimedRun, dataset: Dataset, theirs: TamFit) -> list[str]:
    return [
        run.study.name + (" (simulated)" if dataset.simulated else ""),
        verdict(read_diagnostics(run.study, MODEL)),
        theirs.outcome,
        fixed(run.fit_seconds, 0),
        str(theirs.iterations),
        ABSENT if theirs.gamma is None else fixed(_our_gamma(run).corr(theirs.gamma), 3),
    ]


def against_tam(plan: Plan, rscript: Path, emobank: Path, limit: float | None) -> str:
    folder = plan.results / "peer"
    check = check_same_model(rscript, folder / "known_truth")
    tasks = {task: {"scale": [1, 9]} for task in ("valence", "arousal", "dominance")}
    studies: dict[str, dict[str, Any]] = {
        "paper": {"simulate": {"design": "paper"}},
        "emobank": {"ratings": str(emobank), "tasks": tasks},
    }
    runs = [
        run_workflow(plan, folder / name, {"studies": {name: study | {"models": [MODEL]}}}, MODEL)
        for name, study in studies.items()
    ]

    def compare(run: TimedRun) -> list[str]:
        data = run.study / "data"
        dataset = Dataset.read(data / "ratings.csv", data / "codebook.json")
        allowed = limit or _DEFAULT_LIMIT * run.fit_seconds
        theirs = fit_tam(rscript, dataset, folder / run.study.name / "tam", allowed)
        return _row(run, dataset, theirs)

    with ThreadPoolExecutor(len(runs) if plan.side_by_side else 1) as pool:
        rows = list(pool.map(compare, runs))
    setting = f"TAM {tam_version(rscript)} with {NODES:,} nodes; ours on {plan.cores} cores."
    return f"{markdown_table(_HEADER, rows, n_text_columns=3)}\n\n{setting} {check}"
