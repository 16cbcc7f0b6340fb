"""The figures of validity, of how far ratings moved, and of group contrasts."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtirt.ratings.data.dataset import Task
from mtirt.ratings.decide.recommendation import HELD_OUT
from mtirt.ratings.model import MODELS
from mtirt.render.figures import (
    BLUE,
    DARK_GREY,
    MID_GREY,
    ORANGE,
    SERIES_COLOURS,
    figure_names,
    legend_above,
    mark_not_estimable,
    new_figure,
    panel_grid,
    rating_axis,
    round_ticks,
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
_QUANTILES = [0.025, 0.25, 0.5, 0.75, 0.975]
# Below this, a change is rounding in the file.
_NO_CHANGE = 1e-6
MAX_CONTRASTS = 40
_ON_ONE_LINE = 16  # letters
_GROUP_LOOKS = {"raw": (BLUE, "o", -0.2), "corrected": (ORANGE, "D", 0.2)}


def validity_figure(validity: pd.DataFrame, simulated: bool) -> Figure:
    flags = pd.DataFrame({"simulated": [simulated], "converged": validity["converged"].all()})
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


def group_figure(table: pd.DataFrame, simulated: bool) -> Figure:
    scores = table[(table["measure"] == "scale_score") & table["version"].isin(list(_GROUP_LOOKS))]
    flags = pd.DataFrame({"simulated": [simulated], "converged": scores["converged"].all()})
    if scores.empty:
        return statement_figure("There are fewer than two groups to compare.", flags)

    contrasts = scores[["scale", "group"]].drop_duplicates()
    lines, reference = contrasts.head(MAX_CONTRASTS), scores["reference"].iloc[0]
    scales = figure_names(list(lines["scale"]), list(scores["scale"].unique()), "Scale", 16)
    every_group = [*scores["group"].unique(), reference]
    groups = figure_names([*lines["group"], reference], every_group, "Group", 12)
    notes = _notes(set(scores["model"].dropna()), len(contrasts))

    figure = new_figure(1 + 0.26 * len(lines), flags, notes + stand_in_note(scales, groups))
    axes = figure.subplots()
    _draw_intervals(axes, lines, scores)
    pairs = [(scales[scale], groups[group]) for scale, group in lines.values]
    labels = [(", " if len("".join(pair)) <= _ON_ONE_LINE else ",\n").join(pair) for pair in pairs]
    axes.set_yticks(range(len(lines)), labels, size=7, linespacing=1)
    axes.set(ylim=(len(lines) - 0.5, -0.5), ylabel="Scale and group")
    axes.set_xlabel(f"Difference in mean score\n(reference: {groups[reference]})")
    axes.xaxis.set_major_locator(round_ticks(5))
    legend_above(axes, 2)
    return figure


def _notes(models: set[str], n_contrasts: int) -> list[str]:
    model = max(models - {"none"}, default="none")
    notes = [
        "Means with 95% intervals. Items are assumed to work alike in all groups.",
        "The ratings were left unchanged." if model == "none" else f"Corrected with {model}.",
    ]
    if len(models) > 1:
        notes.append("In some tasks the correction was withheld, and the two are equal.")
    if model != "none" and MODELS[model].jonas:
        notes.append("In this model, contrasts depend on the centring.")
    if n_contrasts > MAX_CONTRASTS:
        notes.append(f"The first {MAX_CONTRASTS} of {n_contrasts} rows; see group_contrasts.csv.")
    return [" ".join(notes)]


def _draw_intervals(axes: Axes, lines: pd.DataFrame, scores: pd.DataFrame) -> None:
    axes.axvline(0, color=MID_GREY, linewidth=0.6)
    for version, (colour, marker, offset) in _GROUP_LOOKS.items():
        rows = lines.merge(scores[scores["version"] == version], on=["scale", "group"], how="left")
        y = np.arange(len(rows)) + offset
        axes.hlines(y, rows["low"], rows["high"], color=colour, linewidth=1)
        axes.plot(rows["difference"], y, marker, color=colour, markersize=3, label=version)
        for place in y[rows["difference"].isna()]:
            mark_not_estimable(axes, place)
