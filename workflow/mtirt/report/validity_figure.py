"""Each version's correlation with held-out raters and with the criterion."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mtirt.norms.validity import HELD_OUT
from mtirt.report.colours import BLUE, MID_GREY, ORANGE, SERIES_COLOURS
from mtirt.report.figure_names import figure_names, stand_in_note
from mtirt.report.figure_style import new_figure, statement_figure
from mtirt.report.panels import round_ticks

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
