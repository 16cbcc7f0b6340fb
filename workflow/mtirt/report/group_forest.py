"""A forest plot of the group contrasts in scale scores, before and after correction."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtirt.data.dataset import read_own_csv
from mtirt.models import MODELS
from mtirt.report.colours import BLUE, MID_GREY, ORANGE
from mtirt.report.figure_names import figure_names, stand_in_note
from mtirt.report.figure_style import new_figure, print_style, save, statement_figure
from mtirt.report.panels import legend_above, mark_not_estimable, round_ticks

MAX_CONTRASTS = 40
_ON_ONE_LINE = 16  # letters
_LOOKS = {"raw": (BLUE, "o", -0.2), "corrected": (ORANGE, "D", 0.2)}


def draw_groups(contrasts: Path, codebook: Path, pdf: Path, png: Path) -> None:
    table = read_own_csv(contrasts, text=("scale", "group", "reference", "model"))
    simulated = json.loads(codebook.read_text(encoding="utf-8"))["simulated"]
    with print_style():
        save(group_figure(table, simulated), pdf, png)


def group_figure(table: pd.DataFrame, simulated: bool) -> Figure:
    scores = table[(table["measure"] == "scale_score") & table["version"].isin(list(_LOOKS))]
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
    for version, (colour, marker, offset) in _LOOKS.items():
        rows = lines.merge(scores[scores["version"] == version], on=["scale", "group"], how="left")
        y = np.arange(len(rows)) + offset
        axes.hlines(y, rows["low"], rows["high"], color=colour, linewidth=1)
        axes.plot(rows["difference"], y, marker, color=colour, markersize=3, label=version)
        for place in y[rows["difference"].isna()]:
            mark_not_estimable(axes, place)
