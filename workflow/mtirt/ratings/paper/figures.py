"""Figs. 2 and 3: single-task against multitask style, and its distribution."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtirt.ratings.paper.style import MULTITASK, SINGLE_TASK, UNCENTRED, person_estimates
from mtirt.render.figures import (
    DARK_GREY,
    LINE_HEIGHT,
    MULTITASK_COLOUR,
    SINGLE_TASK_COLOUR,
    figure_names,
    legend_above,
    mark_not_estimable,
    new_figure,
    round_ticks,
    stand_in_note,
)
from mtirt.render.wording import fixed, p_text

# With more tasks the two panels stand side by side, across both columns of a page.
_MOST_IN_ONE_COLUMN = 15
MAX_BINS = 40


def fig2(statistics: pd.DataFrame) -> Figure:
    """Draw from style_statistics.csv."""
    rows = statistics[statistics["model"].isin([SINGLE_TASK, MULTITASK])]
    pairs = rows[rows["statistic"] == "gamma_between_tasks_r"]
    with_multitask = rows[rows["statistic"] == "gamma_multitask_r"]
    widths = rows[rows["statistic"] == "gamma_posterior_sd"].set_index("task")
    tasks = list(with_multitask["task"])
    wide = len(tasks) > _MOST_IN_ONE_COLUMN
    labels = figure_names(tasks, tasks, "Task", 18, lines=1 if wide else 2)
    names = list(labels.values())
    notes = _notes(with_multitask, widths) + stand_in_note(labels)
    shown = pd.concat([pairs, with_multitask, widths])

    row_height = LINE_HEIGHT * (1.35 + max(name.count("\n") for name in names))
    heights = [0.15 + row_height * n_rows for n_rows in (len(tasks), len(tasks) + 1)]
    if wide:
        figure = new_figure(heights[1] + 0.8, shown, notes, columns=2)
        first, second = figure.subplots(1, 2)
    else:
        figure = new_figure(sum(heights) + 1.5, shown, notes)
        first, second = figure.subplots(2, 1, height_ratios=heights)
    _correlations(first, pairs, with_multitask)
    _posterior_widths(second, widths.loc[[*tasks, ""]])
    for axes, ticks in ((first, names), (second, [*names, "Multitask"])):
        axes.set_yticks(range(len(ticks)), ticks)
        axes.set(ylim=(len(ticks) - 0.4, -0.6), ylabel="Task")
        axes.xaxis.set_major_locator(round_ticks(6))
        axes.grid(axis="x")
    figure.align_ylabels()
    return figure


def _correlations(axes: Axes, pairs: pd.DataFrame, with_multitask: pd.DataFrame) -> None:
    position = {task: index for index, task in enumerate(with_multitask["task"])}
    pairs = pairs.dropna(subset="value")
    if len(pairs):
        # A pair shows in the rows of both its tasks.
        axes.plot(
            [*pairs["value"], *pairs["value"]],
            [position[task] for task in (*pairs["task"], *pairs["other_task"])],
            "o",
            color=SINGLE_TASK_COLOUR,
            markerfacecolor="none",
            markersize=4,
            markeredgewidth=0.8,
            label="with another task",
        )
    axes.plot(
        with_multitask["value"],
        list(position.values()),
        "D",
        color=MULTITASK_COLOUR,
        markeredgecolor="black",
        markeredgewidth=0.5,
        markersize=4.5,
        label="with multitask",
    )
    _mark_absent(axes, with_multitask["value"])
    lowest = min([0, *pairs["value"], *with_multitask["value"].dropna()])
    axes.set(xlim=(lowest - 0.04, 1.04), xlabel="Pearson r over persons")
    axes.set_title("(a) Correlation of single-task γ", pad=16)
    legend_above(axes, 2)


def _posterior_widths(axes: Axes, widths: pd.DataFrame) -> None:
    axes.barh(
        range(len(widths)),
        widths["value"].fillna(0),
        xerr=widths["se"].fillna(0),
        height=0.65,
        color=[SINGLE_TASK_COLOUR] * (len(widths) - 1) + [MULTITASK_COLOUR],
        error_kw={"linewidth": 0.8},
    )
    _mark_absent(axes, widths["value"])
    axes.set(xlim=(0, None), xlabel="Mean posterior SD of γ (± SEM)", title="(b) Uncertainty of γ")


def _mark_absent(axes: Axes, values: pd.Series) -> None:
    for row, absent in enumerate(values.isna()):
        if absent:
            mark_not_estimable(axes, row)


def _notes(with_multitask: pd.DataFrame, widths: pd.DataFrame) -> list[str]:
    notes = [f"Single task: {SINGLE_TASK}. Multitask: {MULTITASK}."]
    if len(with_multitask) == 1:
        notes.append("With one task there is no pair, and the two models are the same.")
    if with_multitask["note"].str.contains("prior alone").any():
        notes.append("Estimates that are the prior alone are left out.")
    if widths["note"].str.contains(UNCENTRED, regex=False).any():
        notes.append(f"{UNCENTRED[0].upper()}{UNCENTRED[1:]}.")
    return notes


def fig3(statistics: pd.DataFrame, persons: pd.DataFrame) -> Figure:
    """Draw from style_statistics.csv and the multitask model's persons.csv."""
    (gamma,) = person_estimates(persons, MULTITASK, "gamma")
    rows = statistics[(statistics["model"] == MULTITASK) & (statistics["task"] == "")]
    summary, notes = _summary(rows.set_index("statistic"))
    if gamma.n_prior_only:
        notes.append(f"Persons left out, whose γ is the prior alone: {gamma.n_prior_only:,}.")

    figure = new_figure(2.4, rows, notes)
    axes = figure.subplots()
    if len(gamma.mean):
        n_bins = int(np.clip(1.5 * np.sqrt(len(gamma.mean)), 5, MAX_BINS))
        axes.hist(gamma.mean, n_bins, color=MULTITASK_COLOUR, edgecolor="black", linewidth=0.4)
    else:
        axes.text(0.5, 0.5, "not estimable", transform=axes.transAxes, ha="center")
        axes.set_xlim(-1, 1)
    axes.axvline(0, color=DARK_GREY, linewidth=0.7, linestyle="--")
    axes.xaxis.set_major_locator(round_ticks(6))
    axes.yaxis.set_major_locator(round_ticks(6, integer=True))
    axes.set_xlabel(f"Posterior mean of γ ({MULTITASK})\n← more extreme          more midpoint →")
    axes.set_ylabel("Number of persons")
    axes.set_title(f"N = {len(gamma.mean):,}{summary}".replace("-", "−"), size=7)
    return figure


def _summary(rows: pd.DataFrame) -> tuple[str, list[str]]:
    """Return the statistics to print above the histogram, and the notes that go with them."""
    value = {name: fixed(number, 2) for name, number in rows["value"].items()}
    known = rows["value"].notna()
    if known["gamma_mean"]:
        test = rows.loc["gamma_t"]
        return (
            f", M = {value['gamma_mean']} (SEM {fixed(rows.loc['gamma_mean', 'se'], 2)})\n"
            f"t({test['n'] - 1:.0f}) = {value['gamma_t']}, {p_text(test['p_value'])}, "
            f"d = {value['gamma_d']}",
            [
                "The priors alone place the mean of γ, so it is no evidence of an overall "
                "midpoint or extreme style."
            ],
        )
    if known["gamma_reliability"]:
        return (
            f", SD = {value['gamma_sd']}, reliability = {value['gamma_reliability']}",
            ["γ is centred: zero is this sample's average person."],
        )
    return "", ["Too few persons have an estimate for a summary."]
