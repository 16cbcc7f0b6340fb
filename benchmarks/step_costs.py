"""The cost of a step, against the textbook and as the data grow, and of an effective draw."""

from pathlib import Path

from default_runs import default_study
from large_studies import MODEL
from leapfrog import (
    COMPARED,
    ROUNDS,
    Contender,
    against_textbook,
    alternate,
    milliseconds,
    ratio_cells,
)
from timed_run import Plan, read_diagnostics, verdict

from mtirt.ratings.data.simulate import simulate
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed


def _by_design(rounds: int) -> str:
    contenders = {"paper": Contender("ratings", simulate("paper").dataset, MODEL, 60)}
    large = {"ten_times": simulate("paper", persons=500), "sparse": simulate("sparse")}
    contenders |= {name: Contender("ratings", s.dataset, MODEL, 6) for name, s in large.items()}
    steps = alternate(list(contenders.values()), rounds)
    rows = [
        [
            f"{name} (simulated)",
            fixed(contender.dataset.ratings["rating"].count(), 0),
            milliseconds(own),
            *ratio_cells(own / steps[0]),
        ]
        for (name, contender), own in zip(contenders.items(), steps, strict=True)
    ]
    header = ["Design", "Ratings", "Tuned ms", "Times the paper's", "Its range over rounds"]
    return markdown_table(header, rows)


def _effective_draws(study: Path, textbook_steps: dict[str, float]) -> str:
    if not all((study / model / "diagnostics.json").exists() for model in textbook_steps):
        return "Effective draws a second need the fits of the part `default`; run that first."
    rows = []
    for model, step in textbook_steps.items():
        fit = read_diagnostics(study, model)
        ess, gradients = fit["ess_bulk_min"] or float("nan"), fit["gradient_evaluations"]
        rows.append(
            [
                *(f"{model} (simulated)", verdict(fit), fixed(ess, 0), fixed(gradients / ess, 1)),
                *(fixed(ess / fit["sampler_seconds"], 1), fixed(ess / (gradients * step), 2)),
                fixed(step * gradients / fit["sampler_seconds"], 1),
            ]
        )
    header = [
        *("Model", "Converged", "Least bulk ESS", "Gradients an effective draw"),
        *("Effective draws a second, tuned", "Textbook (derived)"),
        "A textbook step, over one of this fit",
    ]
    return markdown_table(header, rows, n_text_columns=2)


def step_costs(plan: Plan) -> str:
    rounds = 1 if plan.sampler else ROUNDS
    table, textbook_steps = against_textbook(COMPARED, rounds)
    effective = _effective_draws(default_study(plan), textbook_steps)
    return "\n\n".join([table, effective, _by_design(rounds)])
