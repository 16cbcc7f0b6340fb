"""Find by simulation how many persons and side items a design needs."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtirt.config.settings import Sampler
from mtirt.ratings.data.designs import Design, TaskDesign
from mtirt.ratings.data.simulate import Simulation, simulate_design
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.fit.posterior import Posterior, posterior_of
from mtirt.ratings.model import MODELS
from mtirt.ratings.scores.versions import corrected_ratings
from mtirt.render.figures import (
    LINE_HEIGHT,
    WARNING_COLOUR,
    new_figure,
    print_style,
    round_ticks,
    save,
    series_style,
    stacked_parts,
)
from mtirt.render.markup import markdown_table
from mtirt.render.wording import with_se

MODEL = MODELS["mtGPCM_RSt"]
_QUESTIONNAIRE_ITEMS = 10
MEASURES = (
    "gamma_rmse",
    "gamma_posterior_sd",
    "gamma_reliability",
    "gamma_r_squared",
    "corrected_rmse",
    "raw_rmse",
)
CLOSE_ENOUGH = 0.1
_COLUMNS = {
    "gamma_rmse": "RMSE of γ",
    "gamma_posterior_sd": "Posterior SD",
    "gamma_reliability": "Reliability",
    "corrected_rmse": "RMSE, corrected",
    "raw_rmse": "RMSE, raw",
}
_TITLES = {
    "gamma_rmse": "(a) γ, against the true shared style",
    "corrected_rmse": "(b) Corrected ratings, against style-free answers",
}


def questionnaire_lengths(items: int) -> list[int]:
    count = max(1, math.floor(items / _QUESTIONNAIRE_ITEMS + 0.5))
    return [len(part) for part in np.array_split(range(items), count) if len(part)]


def planned_design(
    persons: int,
    items: int,
    main_items: int,
    categories: int,
    style_sd: float,
    task_style_sd: float,
) -> Design:
    """The main task comes first, so that one seed gives the same one beside any questionnaires."""
    sides = [
        TaskDesign(f"questionnaire{number}", categories, length)
        for number, length in enumerate(questionnaire_lengths(items), 1)
    ]
    main = TaskDesign("main", categories, main_items, main=True)
    return Design(persons, (main, *sides), style_sd, task_style_sd)


def _rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def precision(simulation: Simulation, posterior: Posterior) -> dict[str, float]:
    dataset = simulation.dataset
    shared = simulation.true_persons.query("parameter == 'gamma' and task == ''")
    truth = shared.set_index("person").loc[dataset.persons, "value"].to_numpy()
    assert posterior.gamma is not None
    draws = posterior.gamma[:, 0].astype(np.float64)
    mean, variance = draws.mean(axis=1), draws.var(axis=1, ddof=1)

    main = np.flatnonzero(dataset.task_index == 0)
    style_free = simulation.true_ratings["style_free"].to_numpy(dtype=np.float64)
    return {
        "gamma_rmse": _rmse(mean - truth),
        "gamma_posterior_sd": float(np.sqrt(variance.mean())),
        "gamma_reliability": float(mean.var() / (mean.var() + variance.mean())),
        "gamma_r_squared": float(np.corrcoef(mean, truth)[0, 1] ** 2),
        "corrected_rmse": _rmse((corrected_ratings(dataset, posterior) - style_free)[main]),
        "raw_rmse": _rmse((dataset.to_rating(dataset.category) - style_free)[main]),
    }


def run_cell(design: dict, replications: int, seed: int, fits: Path) -> None:
    """`design` holds the arguments of `planned_design`."""
    persons, items = design["persons"], design["items"]
    rows = []
    for replication in range(1, replications + 1):
        # The number of items is left out of the seed, so that its effect is seen in pairs.
        data_seed, fit_seed = np.random.default_rng([seed, persons, replication]).integers(
            2**31, size=2
        )
        simulation = simulate_design(planned_design(**design), int(data_seed))
        sampler = Sampler(chains=2, warmup=300, draws=500, seed=int(fit_seed), adapt_delta=0.85)
        label = f"planner, {persons} persons and {items} items, replication {replication}"
        fitted = fit(simulation.dataset, MODEL, sampler, label=label)
        rows.append(
            {"persons": persons, "items": items, "replication": replication}
            | precision(simulation, posterior_of(fitted.tree))
            | {"converged": fitted.diagnostics["converged"], "simulated": True}
        )
    pd.DataFrame(rows).to_csv(fits, index=False, float_format="%.6g")


def summarise_grid(fits: pd.DataFrame) -> pd.DataFrame:
    """A `*_change` is from the fewest items, paired by replication: the main task is the same."""
    fits = fits.sort_values(["persons", "items", "replication"])
    errors = ["gamma_rmse", "corrected_rmse"]
    first = fits.groupby(["persons", "replication"])[errors].transform("first")
    changes = (fits[errors] - first).add_suffix("_change")
    cells = fits.join(changes).groupby(["persons", "items"])
    columns = {"replications": cells.size()}
    for name in (*MEASURES, *changes):
        columns |= {name: cells[name].mean(), f"{name}_se": cells[name].sem()}
    columns["converged"] = cells["converged"].all()
    return pd.DataFrame(columns).assign(simulated=True).reset_index()


def enough_items(cells: pd.DataFrame, error: str) -> int:
    """Return the fewest items whose error is close to the lowest, among one number of persons."""
    return int(cells.loc[cells[error] <= (1 + CLOSE_ENOUGH) * cells[error].min(), "items"].min())


def write_grid(cells: dict[str, Path], fits: Path, grid: Path) -> None:
    every_fit = pd.concat(map(pd.read_csv, cells.values()), ignore_index=True)
    every_fit.to_csv(fits, index=False, float_format="%.6g")
    summarise_grid(every_fit).to_csv(grid, index=False, float_format="%.6g")


def _estimate(row: pd.Series, name: str) -> str:
    return with_se(row[name], row[f"{name}_se"], 3)


def _advice(cells: pd.DataFrame, error: str) -> str:
    enough, first, last = enough_items(cells, error), cells.iloc[0], cells.iloc[-1]
    if enough == first["items"]:
        verdict = "adding items does not pay"
    elif enough == last["items"]:
        verdict = f"items still pay up to {enough}, the most that were tried"
    else:
        verdict = f"items stop paying at about {enough}"
    change = _estimate(last, f"{error}_change")
    return f"{verdict}. From {first['items']} to {last['items']} items, RMSE changes by {change}."


def _bullet(persons: int, cells: pd.DataFrame) -> str:
    text = (
        f"- **{persons} persons.** For γ, {_advice(cells, 'gamma_rmse')} "
        f"For the corrected ratings, {_advice(cells, 'corrected_rmse')}"
    )
    if len(harmed := cells[cells["corrected_rmse"] >= cells["raw_rmse"]]):
        counts = ", ".join(map(str, harmed["items"]))
        text += f" With {counts} items, correcting is no better than the raw answers."
    return text if cells["converged"].all() else f"{text} Some of these fits did not converge."


def planner_text(grid: pd.DataFrame, design: dict[str, Any]) -> str:
    advice = "Give `items` two or more numbers to see where more items stop paying."
    if grid["items"].nunique() > 1:
        advice = (
            f"Items stop paying at the fewest whose RMSE is within {CLOSE_ENOUGH:.0%} of the "
            "lowest. Where a change is small beside its SE, raise `replications`.\n\n"
        ) + "\n".join(_bullet(*group) for group in grid.groupby("persons"))
    rows = [
        [str(row["persons"]), str(row["items"])]
        + [_estimate(row, name) for name in _COLUMNS]
        + ["yes" if row["converged"] else "NO"]
        for _, row in grid.iterrows()
    ]
    parts = [
        "# How many questionnaire items are enough? (simulated data)",
        f"mtGPCM_RSt on a main task of {design['main_items']} items with {design['categories']} "
        f"categories. The SD of the shared style is {design['style_sd']}, and that of each "
        f"task's own is {design['task_style_sd']}. Replications of each design: "
        f"{grid['replications'].max()}. Monte Carlo SEs are in brackets.",
        advice,
        markdown_table(["Persons", "Items", *_COLUMNS.values(), "Converged"], rows, 0),
    ]
    return "\n\n".join(parts) + "\n"


def write_report(grid: Path, design: dict[str, Any], text: Path, pdf: Path, png: Path) -> None:
    table = pd.read_csv(grid)
    text.write_text(planner_text(table, design), encoding="utf-8")
    with print_style():
        save(planner_figure(table), pdf, png)


def planner_figure(grid: pd.DataFrame) -> Figure:
    flagged = grid[~grid["converged"]]
    notes = [
        f"Replications of each design: {grid['replications'].max()}. Bars: ± 1 Monte Carlo SE. "
        "Thin level lines in (b): the raw answers."
    ]
    if len(flagged):
        notes.append("Ringed: a fit did not converge.")
    heights = [0.15 + LINE_HEIGHT * math.ceil(grid["persons"].nunique() / 3), 3.8]
    figure = new_figure(sum(heights), grid, notes)
    key, plots = stacked_parts(figure, heights)
    panels = plots.subplots(2, sharex=True)
    for panel, (error, title) in zip(panels, _TITLES.items(), strict=True):
        for index, (persons, own) in enumerate(grid.groupby("persons")):
            style = series_style(index)
            label = f"{persons:,} persons"
            panel.errorbar(own["items"], own[error], own[f"{error}_se"], label=label, **style)
            if error == "corrected_rmse":
                panel.axhline(own["raw_rmse"].mean(), **style | {"marker": "", "linewidth": 0.5})
        panel.scatter(flagged["items"], flagged[error], 70, "none", edgecolors=WARNING_COLOUR)
        panel.set(title=title, ylabel="RMSE", ylim=(0, 1.05 * panel.get_ylim()[1]))
        panel.grid(axis="y")
    key.legend(*panels[0].get_legend_handles_labels(), loc="center", ncols=3, columnspacing=0.8)
    panels[1].set_xlabel("Questionnaire items beside the main task")
    panels[1].xaxis.set_major_locator(round_ticks(8, integer=True))
    return figure
