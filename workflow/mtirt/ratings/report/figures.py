"""The figures of a rating study: its scores, category curves and predictive checks."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from mtirt.ratings.data.dataset import Task
from mtirt.ratings.decide.recommendation import HELD_OUT
from mtirt.ratings.model import MODELS, SHIFT
from mtirt.render.figures import (
    BLUE,
    DARK_GREY,
    MID_GREY,
    ORANGE,
    PALE_GREY,
    SERIES_COLOURS,
    draw_predictions,
    figure_names,
    flags_of,
    label_panels,
    new_figure,
    ordered_colours,
    panel_grid,
    rating_axis,
    round_ticks,
    series_style,
    stacked_parts,
    stand_in_note,
    statement_figure,
)

MOST_ROWS = 18
VERSION_NAMES = {
    "raw": "Raw",
    "z": "z-scores",
    "corrected": "Corrected",
    "withheld": "Withheld",
    "estimate": "Estimate",
}
# Colour, marker and its fill.
_LOOKS = {
    "raw": (BLUE, "o", BLUE),
    "z": (MID_GREY, "^", MID_GREY),
    "corrected": (ORANGE, "D", ORANGE),
    "withheld": (ORANGE, "D", "white"),
    "estimate": (SERIES_COLOURS[2], "s", SERIES_COLOURS[2]),
}
_KEYS = ["task", "criterion"]
MOST_TASKS = 6
_BANDS = "A slider is shown in nine bands: its ends, its centre, and three on each side."
_QUANTILES = [0.025, 0.25, 0.5, 0.75, 0.975]
# Below this, a change is rounding in the file.
_NO_CHANGE = 1e-6
MOST_CURVE_TASKS = 3
# Of more curves than this, only five are numbered.
_MOST_NUMBERED = 9
# The room that a curve's number takes, as shares of a panel.
_DIGIT_WIDTH = 0.065
_DIGIT_HEIGHT = 0.1
_MOST_IN_ONE_COLUMN = 8
_MOST_WITH_INTERVALS = 200


def validity_figure(validity: pd.DataFrame, simulated: bool) -> Figure:
    flags = flags_of(validity, simulated)
    judged = validity[validity["r"].notna()]
    if judged.empty:
        statement = (
            "Nothing judged the scores: that takes stimuli with several raters, or a criterion."
        )
        return statement_figure(statement, flags)
    pairs = judged[_KEYS].drop_duplicates()
    lines = pairs.head(MOST_ROWS)
    tasks = figure_names(list(lines["task"]), list(pairs["task"].unique()), "Task", 22)
    judges = figure_names(list(lines["criterion"]), list(pairs["criterion"].unique()), "Judge", 22)
    notes = ["Correlations with 95% intervals."]
    if (lines["criterion"] == HELD_OUT).any():
        notes.append("Held-out raters judge the scores from half of the panel.")
    if len(pairs) > MOST_ROWS:
        notes.append(f"The first {MOST_ROWS} of {len(pairs)} rows; see validity.csv.")

    notes = [" ".join(notes), *stand_in_note(tasks, judges)]
    figure = new_figure(0.95 + 0.42 * len(lines), flags, notes)
    axes = figure.subplots()
    versions = [version for version in _LOOKS if version in set(judged["version"])]
    for version, offset in zip(versions, np.linspace(-0.3, 0.3, len(versions)), strict=True):
        colour, marker, fill = _LOOKS[version]
        rows = lines.merge(judged[judged["version"] == version], on=_KEYS, how="left")
        y, label = np.arange(len(rows)) + offset, VERSION_NAMES[version]
        axes.hlines(y, rows["low"], rows["high"], color=colour, linewidth=0.8)
        axes.plot(rows["r"], y, marker, color=colour, mfc=fill, mew=0.7, markersize=3, label=label)
    labels = [f"{tasks[task]}\n{judges[judge]}" for task, judge in lines.values]
    axes.set_yticks(range(len(lines)), labels, size=7, linespacing=1)
    axes.set(ylim=(len(lines) - 0.5, -0.5), xlabel="Pearson's r", ylabel="Task, and its judge")
    axes.xaxis.set_major_locator(round_ticks(5))
    axes.grid(axis="x")
    axes.legend(
        loc="lower left", bbox_to_anchor=(-0.05, 1), ncols=3, handletextpad=0, columnspacing=0.4
    )
    return figure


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
    if any(task.slider for task in shown):
        notes.append(_BANDS)
    if len(applied) < len(corrected):
        notes.append("Tasks in which the correction was withheld are not shown.")
    if len(shown) < len(answered):
        notes.append(f"The first {len(shown)} of {len(answered)} tasks are shown.")

    height = 0.3 + 1.4 * n_rows + 0.5 * (n_columns == 1)
    figure = new_figure(height, corrected, notes + stand_in_note(names))
    panels = panel_grid(
        figure, len(shown), n_columns, sharey=len({t.step * t.slider for t in shown}) == 1
    )
    for axes, task in zip(panels, shown, strict=True):
        own = answers[answers["task"] == task.name]
        _draw_task(axes, own, task)
        axes.set_title(f"{names[task.name]}\n{len(own):,} answers", size=7.5)
    for axes in panels[-n_columns:]:
        axes.set_xlabel("Raw rating")
    for axes in panels[::n_columns]:
        axes.set_ylabel("Corrected − raw")
    # Slight changes should look slight.
    for axes, task in zip(panels, shown, strict=True):
        reach = max(0.55 * np.diff(task.band_scores).min(), *map(abs, axes.get_ylim()))
        axes.set_ylim(-reach, reach)
    return figure


def _draw_task(axes: Axes, answers: pd.DataFrame, task: Task) -> None:
    change = answers["corrected"] - answers["rating"]
    band = task.band(((answers["rating"] - task.low) / task.step).round().to_numpy(int))
    quantiles = change.groupby(task.band_scores[band]).quantile(_QUANTILES).unstack()
    lowest, lower, median, upper, highest = quantiles.to_numpy().T
    ratings = quantiles.index
    axes.axhline(0, color=MID_GREY, linewidth=0.6, zorder=0.8)
    axes.vlines(ratings, lowest, highest, BLUE, linewidth=0.7)
    axes.bar(
        ratings, upper - lower, 0.55 * (unit := np.diff(task.band_scores).min()), lower, color=BLUE
    )
    axes.plot(ratings, median, "o", color="white", mec="black", mew=0.5, markersize=2.5)
    if change.abs().max() < _NO_CHANGE:
        axes.text(0.5, 0.75, "unchanged", transform=axes.transAxes, ha="center", color=DARK_GREY)
    axes.use_sticky_edges = False
    rating_axis(axes, task.low, task.high, unit)
    axes.yaxis.set_major_locator(round_ticks(5))


def curves_figure(curves: pd.DataFrame, tasks: list[Task], simulated: bool) -> Figure:
    """Draw from category_curves.csv."""
    if curves.empty:
        reason = (
            "Every task has two categories, so none has extremes or a midpoint."
            if all(task.n_categories == 2 for task in tasks)
            else "They need a model whose style favours the ends or the middle, and answers on a "
            "scale of three or more categories."
        )
        flags = pd.DataFrame({"simulated": [simulated], "converged": True})
        return statement_figure(f"There are no category curves. {reason}", flags)

    shown = curves.drop_duplicates("task")[:MOST_CURVE_TASKS]
    names = figure_names(list(shown["task"]), [task.name for task in tasks], "Task", 30)
    notes = _curve_notes(curves, shown, tasks) + stand_in_note(names)
    heights = [1.7] * len(shown)
    figure = new_figure(sum(heights), curves, notes)
    for part, row in zip(stacked_parts(figure, heights), shown.itertuples(), strict=True):
        title = names[row.task] + " (reverse-worded item)" * row.reversed
        part.suptitle(title, x=0.015, ha="left", size=8)
        _draw_task_curves(part, curves[curves["task"] == row.task])
    return figure


def _draw_task_curves(part: SubFigure, curves: pd.DataFrame) -> None:
    responders = curves.groupby("responder", sort=False)
    panels = part.subplots(1, len(responders), sharex=True, sharey=True)
    for axes, (responder, own) in zip(panels, responders, strict=True):
        axes.axvspan(*own[["theta_low", "theta_high"]].iloc[0], color=PALE_GREY, linewidth=0)
        lines = own.pivot(index="theta", columns="category", values="probability")
        for category, colour in zip(lines, ordered_colours(lines.shape[1]), strict=True):
            axes.plot(lines.index, lines[category], color=colour, linewidth=0.9)
        _number_curves(axes, lines)
        axes.set(xlim=lines.index[[0, -1]], ylim=(0, 1.04), yticks=[0, 0.5, 1], xlabel="Trait θ")
        axes.set_title(str(responder).capitalize(), size=7.5, pad=3)
        axes.xaxis.set_major_locator(round_ticks(4))
    panels[0].set_ylabel("Probability")


def _number_curves(axes: Axes, lines: pd.DataFrame) -> None:
    """Number each curve near its peak, from the highest down, wherever there is room."""
    along = np.linspace(0, 1, len(lines))
    taken: list[tuple[float, float, float]] = []
    numbered = lines
    if (count := lines.shape[1]) > _MOST_NUMBERED:
        numbered = lines.iloc[:, np.linspace(0, count - 1, 5).round().astype(int)]
    for category in numbered.max().sort_values(ascending=False, kind="stable").index:
        text, height = f"{category:.10g}".replace("-", "−"), lines[category].to_numpy()
        half = _DIGIT_WIDTH * len(text) / 2 + 0.01
        free = (np.abs(along - 0.5) < 0.48 - half) & (height > _DIGIT_HEIGHT / 2)
        for x, y, reach in taken:
            free &= (np.abs(along - x) > half + reach) | (np.abs(height - y) > _DIGIT_HEIGHT)
        # Where another curve is as close, the number could be read as that one's.
        gap = np.abs(lines.drop(columns=category).to_numpy().T - height).min(axis=0)
        free &= (gap > _DIGIT_HEIGHT / 6) & (height > 0.6 * height.max())
        if free.any():
            best = np.argmax(np.where(free, height + np.minimum(gap, _DIGIT_HEIGHT), -1))
            taken.append((along[best], height[best], half))
            box = {"boxstyle": "round,pad=0.05", "color": "white", "alpha": 0.85, "linewidth": 0}
            where = lines.index[best], height[best]
            axes.text(*where, text, size=6, ha="center", va="center_baseline", bbox=box)


def _curve_notes(curves: pd.DataFrame, shown: pd.DataFrame, tasks: list[Task]) -> list[str]:
    model = curves["model"].iloc[0]
    notes = [
        f"Posterior means under {model}, on a typical item of each task, for the styles at the "
        "95th, 50th and 5th percentile of modelled extremeness. Curves run from the lowest rating "
        "(dark) to the highest (light), and are numbered where there is room. Grey: the middle "
        "95% of persons' traits."
        + " The shift δ is held at its mean, so these are no one's own curves."
        * MODELS[model].has(SHIFT)
    ]
    if any(task.slider for task in tasks):
        notes.append(_BANDS)
    if (shown["n_persons"] < 3).any():
        notes.append("Where fewer than three persons answered, a panel is repeated.")
    if len(shown) < (n_tasks := curves["task"].nunique()):
        notes.append(f"The first {len(shown)} of the {n_tasks} tasks in category_curves.csv.")
    if n_tasks < len(tasks):
        notes.append("Tasks with two categories, or with no answers, have no curves.")
    return notes


def shares_figure(shares: pd.DataFrame) -> Figure:
    tasks = list(shares["task"].unique())
    wide = len(tasks) > _MOST_IN_ONE_COLUMN
    n_columns = 5 if wide else min(2, len(tasks))
    names = figure_names(tasks, tasks, "Task", {1: 40, 2: 17, 5: 14}[n_columns], lines=2)
    notes = ["Points and lines: posterior predictive means and 95% intervals."]
    if not shares.groupby("task")["rating"].diff().dropna().eq(1).all():
        notes.append(_BANDS)

    heights = [0.3 + 1.15 * math.ceil(len(tasks) / n_columns) + 0.5 * (n_columns == 1), 0.25]
    figure = new_figure(sum(heights), shares, notes + stand_in_note(names), columns=1 + wide)
    plots, key = stacked_parts(figure, heights)
    for axes, task in zip(panel_grid(plots, len(tasks), n_columns), tasks, strict=True):
        _draw_shares(axes, shares[shares["task"] == task])
        axes.set_title(names[task])
    label_panels(plots, "Rating", "Share of answers")
    key.legend(*axes.get_legend_handles_labels(), loc="center", ncols=3, columnspacing=1)
    return figure


def _draw_shares(axes: Axes, shares: pd.DataFrame) -> None:
    models = {
        str(model): rows.rename(columns={"predicted": "mean"})
        for model, rows in shares.groupby("model", sort=False)
    }
    ratings = shares["rating"].unique()
    if (np.diff(ratings) == 1).all():
        draw_predictions(axes, ratings, models)
        rating_axis(axes, ratings.min(), ratings.max())
    else:  # a slider's bands
        draw_predictions(axes, places := np.arange(len(ratings)), models)
        axes.set_xticks(places[::4], [f"{rating:g}" for rating in ratings[::4]])
    axes.yaxis.set_major_locator(round_ticks(4))


def rates_figure(rates: pd.DataFrame, shares: pd.DataFrame) -> Figure:
    """`shares` supplies the flags where there are no rates."""
    if rates.empty:
        statement = "With two categories, answers have no midpoint or extremes."
        return statement_figure(statement, shares)
    models = list(rates["model"].unique())
    few = rates["person"].nunique() <= _MOST_WITH_INTERVALS
    notes = [
        f"One point a person{', with its 95% predictive interval' if few else ''}. Percentages: "
        "persons outside their interval. A model with style was fitted to these same rates, so "
        "its match is no proof."
    ]
    figure = new_figure(0.25 + 1.6 * len(models), rates, notes)
    grid = figure.subplots(len(models), 2, squeeze=False, sharex="col", sharey="col")
    for column, (rate, both) in enumerate(rates.groupby("rate", sort=False)):
        limit = max(0.05, both[["observed", "high"]].to_numpy().max())
        for row, model in enumerate(models):
            axes, own = grid[row, column], both[both["model"] == model]
            _draw_persons(axes, own, series_style(row), intervals=few)
            axes.set_title(f"{model}\n{rate}: {own['outside'].mean():.0%} outside", size=7.5)
            axes.set(xlim=(-0.04 * limit, 1.04 * limit), ylim=(-0.04 * limit, 1.04 * limit))
            axes.xaxis.set_major_locator(round_ticks(4))
            axes.yaxis.set_major_locator(round_ticks(4))
    for axes in grid[-1]:
        axes.set_xlabel("Observed rate")
    for axes in grid[:, 0]:
        axes.set_ylabel("Predicted rate")
    return figure


def _draw_persons(axes: Axes, rates: pd.DataFrame, style: dict[str, Any], intervals: bool) -> None:
    axes.axline((0, 0), slope=1, color=DARK_GREY, linewidth=0.6, zorder=3)
    if intervals:
        limits = rates["low"], rates["high"]
        axes.vlines(rates["observed"], *limits, color=style["color"], linewidth=0.5, alpha=0.35)
    axes.scatter(
        rates["observed"],
        rates["predicted"],
        s=6 if intervals else 3,
        color=style["color"],
        marker=style["marker"],
        linewidths=0,
        alpha=float(np.clip(12 / math.sqrt(len(rates)), 0.1, 1)),
        rasterized=not intervals,
    )
