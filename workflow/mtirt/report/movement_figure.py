"""How far the correction moved the answers of each raw rating."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtirt.data.dataset import Task
from mtirt.report.colours import BLUE, DARK_GREY, MID_GREY
from mtirt.report.figure_names import figure_names, stand_in_note
from mtirt.report.figure_style import new_figure, statement_figure
from mtirt.report.panels import panel_grid, rating_axis, round_ticks

MOST_TASKS = 6
_QUANTILES = [0.025, 0.25, 0.5, 0.75, 0.975]
# Below this, a change is rounding in the file.
_NO_CHANGE = 1e-6


def movement_figure(corrected: pd.DataFrame, tasks: list[Task]) -> Figure:
    """Draw from corrected.csv. Quantiles keep the figure the same size for any number of rows."""
    applied = corrected[corrected["model"] != "none"]
    if applied.empty:
        statement = "No correction was applied: every corrected rating equals the raw one."
        return statement_figure(statement, corrected)

    model = applied["model"].iloc[0]
    answers = applied.dropna(subset=["rating", "corrected"])
    answered = set(answers["task"].unique())
    shown = [task for task in tasks if task.name in answered][:MOST_TASKS]
    n_columns = min(2, len(shown))
    n_rows = math.ceil(len(shown) / n_columns)
    every_name = [task.name for task in tasks]
    names = figure_names([task.name for task in shown], every_name, "Task", 36 // n_columns)
    notes = [
        f"Corrected with {model}. For the answers of each raw rating, the point is the median "
        "change, the bar holds the middle 50% and the line the middle 95%."
    ]
    if len(applied) < len(corrected):
        notes.append("Tasks in which the correction was withheld are not shown.")
    if len(shown) < len(answered):
        notes.append(f"The first {len(shown)} of {len(answered)} tasks are shown.")

    height = 0.3 + 1.4 * n_rows + 0.5 * (n_columns == 1)
    figure = new_figure(height, corrected, notes + stand_in_note(names))
    panels = panel_grid(figure, len(shown), n_columns, sharey=True)
    for axes, task in zip(panels, shown, strict=True):
        own = answers[answers["task"] == task.name]
        _draw_task(axes, own, task)
        axes.set_title(f"{names[task.name]}\n{len(own):,} answers", size=7.5)
    for axes in panels[-n_columns:]:
        axes.set_xlabel("Raw rating")
    for axes in panels[::n_columns]:
        axes.set_ylabel("Corrected − raw")
    # Slight changes should look slight.
    reach = max(0.55, *map(abs, panels[0].get_ylim()))
    panels[0].set_ylim(-reach, reach)
    return figure


def _draw_task(axes: Axes, answers: pd.DataFrame, task: Task) -> None:
    change = answers["corrected"] - answers["rating"]
    quantiles = change.groupby(answers["rating"]).quantile(_QUANTILES).unstack()
    lowest, lower, median, upper, highest = quantiles.to_numpy().T
    ratings = quantiles.index
    axes.axhline(0, color=MID_GREY, linewidth=0.6, zorder=0.8)
    axes.vlines(ratings, lowest, highest, BLUE, linewidth=0.7)
    axes.bar(ratings, upper - lower, 0.55, lower, color=BLUE)
    axes.plot(ratings, median, "o", color="white", mec="black", mew=0.5, markersize=2.5)
    if change.abs().max() < _NO_CHANGE:
        axes.text(0.5, 0.75, "unchanged", transform=axes.transAxes, ha="center", color=DARK_GREY)
    axes.use_sticky_edges = False
    rating_axis(axes, task.low, task.high)
    axes.yaxis.set_major_locator(round_ticks(5))
