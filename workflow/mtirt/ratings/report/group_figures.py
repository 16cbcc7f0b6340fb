"""Forest plots of the groups' differences and styles, and of the covariates' effects."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtirt.ratings.model import MODELS
from mtirt.render.figures import (
    BLUE,
    MID_GREY,
    ORANGE,
    figure_names,
    flags_of,
    legend_above,
    mark_not_estimable,
    new_figure,
    panel_grid,
    round_ticks,
    stand_in_note,
    statement_figure,
)

MAX_CONTRASTS = 40
RATES = {
    "extreme_rate": "Extreme responding",
    "midpoint_rate": "Midpoint responding",
    "agreement_rate": "Acquiescence",
}
_MOST_PANELS = 9
_ON_ONE_LINE = 16  # letters
_BEFORE, _AFTER = (BLUE, "o", -0.2), (ORANGE, "D", 0.2)
_TOO_FEW = "There are fewer than two groups to compare."


def _draw(
    axes: Axes, rows: pd.DataFrame, value: str, look: tuple[str, str, float], label: str
) -> None:
    colour, marker, offset = look
    y = np.arange(len(rows)) + offset
    axes.hlines(y, rows["low"], rows["high"], color=colour, linewidth=1)
    axes.plot(rows[value], y, marker, color=colour, markersize=3, label=label)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.xaxis.set_major_locator(round_ticks(5))
    for place in y[rows[value].isna()]:
        mark_not_estimable(axes, place)


def _first(count: int, file: str) -> list[str]:
    return [f"The first {MAX_CONTRASTS} of {count} rows; see {file}."] * (count > MAX_CONTRASTS)


def group_figure(table: pd.DataFrame, simulated: bool) -> Figure:
    scores = table[
        (table["measure"] == "scale_score") & table["version"].isin(["raw", "corrected"])
    ]
    flags = flags_of(scores, simulated)
    if scores.empty:
        return statement_figure(_TOO_FEW, flags)

    contrasts = scores[["scale", "group"]].drop_duplicates()
    lines, reference = contrasts.head(MAX_CONTRASTS), scores["reference"].iloc[0]
    scales = figure_names(list(lines["scale"]), list(scores["scale"].unique()), "Scale", 20)
    every_group = [*scores["group"].unique(), reference]
    groups = figure_names([*lines["group"], reference], every_group, "Group", 16)
    models = set(scores["model"].dropna())
    model = max(models - {"none"}, default="none")
    notes = [
        "Means with 95% intervals. Items are assumed to work alike in all groups.",
        "The ratings were left unchanged." if model == "none" else f"Corrected with {model}.",
        *["In some tasks the correction was withheld, and the two are equal."] * (len(models) > 1),
        *_first(len(contrasts), "group_contrasts.csv"),
    ]

    notes = [" ".join(notes), *stand_in_note(scales, groups)]
    axes = (figure := new_figure(1 + 0.26 * len(lines), flags, notes)).subplots()
    axes.axvline(0, color=MID_GREY, linewidth=0.6)
    for version, look in (("raw", _BEFORE), ("corrected", _AFTER)):
        rows = lines.merge(scores[scores["version"] == version], on=["scale", "group"], how="left")
        _draw(axes, rows, "difference", look, version)
    pairs = [(scales[scale], groups[group]) for scale, group in lines.values]
    labels = [(", " if len("".join(pair)) <= _ON_ONE_LINE else ",\n").join(pair) for pair in pairs]
    axes.set_yticks(range(len(lines)), labels, size=7, linespacing=1)
    axes.set_ylabel("Scale and group")
    axes.set_xlabel(f"Difference in mean score\n(reference: {groups[reference]})")
    legend_above(axes, 2)
    return figure


def overall_rates(table: pd.DataFrame) -> pd.DataFrame:
    """Keep each rate as observed over all tasks, and as expected. `rate` and `kind` name them."""
    rate = table["measure"].str.removeprefix("expected_")
    rows = table.assign(rate=rate, scale=table["scale"].fillna(""))
    rows = rows[rate.isin(list(RATES)) & (table["version"] != "corrected")]
    rows = rows.assign(kind=np.where(rows["measure"] == rows["rate"], "observed", "expected"))
    # The rows over all tasks come first, and a rate of one task has no others.
    return rows[rows["scale"] == rows.groupby("measure")["scale"].transform("first")]


def styles_figure(means: pd.DataFrame, simulated: bool) -> Figure:
    rates = overall_rates(means)
    flags, every = flags_of(rates, simulated), list(rates["group"].unique())
    if len(every) < 2:
        return statement_figure(_TOO_FEW, flags)
    lines = pd.DataFrame({"group": every[:MAX_CONTRASTS]})
    names = figure_names(list(lines["group"]), every, "Group", 20)
    notes = [
        "Means with 95% intervals. Acquiescence is the share of answers above the middle, and "
        "half of those in it."
    ]
    if len(models := rates["model"].dropna()):
        notes.append(
            f"At equal trait: everyone answering in the group's style, under {models.iloc[0]}."
        )
    notes = [" ".join(notes + _first(len(every), "group_means.csv")), *stand_in_note(names)]
    figure = new_figure(1.1 + 0.26 * len(lines), flags, notes, columns=2)
    rates = rates.assign(**{name: 100 * rates[name] for name in ("mean", "low", "high")})
    by_rate = list(rates.groupby("rate", sort=False))
    panels = panel_grid(figure, len(by_rate), len(by_rate), sharey=True)
    for axes, (rate, own) in zip(panels, by_rate, strict=True):
        for kind, rows in own.groupby("kind", sort=False):
            look, label = (
                (_BEFORE, "observed") if kind == "observed" else (_AFTER, "at equal trait")
            )
            _draw(axes, lines.merge(rows, on="group", how="left"), "mean", look, label)
        axes.set_xlabel(f"{RATES[str(rate)]} (% of answers)")
    panels[0].set_yticks(range(len(lines)), list(names.values()), size=7)
    legend_above(panels[0], 2)
    return figure


def shown_effects(effects: pd.DataFrame) -> pd.DataFrame:
    """Where the data cannot tell a trait from the shift, keep only their sum."""
    summed = effects.loc[effects["parameter"] == "theta_with_shift", "scale"]
    return effects[~((effects["parameter"] == "theta") & effects["scale"].isin(summed))]


def covariates_figure(effects: pd.DataFrame) -> Figure:
    effects = shown_effects(effects).fillna({"level": "", "scale": "", "reference": ""})
    panels = list(effects.groupby(["covariate", "level", "reference"], sort=False))
    lines = panels[0][1][["parameter", "scale"]]
    texts = effects[["covariate", "level", "reference", "scale"]].to_numpy().ravel()
    every = [text for text in dict.fromkeys(texts) if text]
    names = figure_names(every, every, "Name", 20)
    styles = {
        term.linked_name: term.plain for term in MODELS[effects["model"].iloc[0]].worded_terms()
    }
    labels = [
        ", ".join(filter(None, [styles.get(parameter), names.get(scale)]))
        for parameter, scale in lines.head(MAX_CONTRASTS).values
    ]
    notes = [
        f"Effects in logits under {effects['model'].iloc[0]}, with 95% intervals, each given the "
        "other covariates and any group.",
        *_first(len(lines), "covariate_effects.csv"),
        *[f"The first {_MOST_PANELS} of {len(panels)} effects."] * (len(panels) > _MOST_PANELS),
    ]
    panels, n_columns = panels[:_MOST_PANELS], min(len(panels), 3)
    height = (0.8 + 0.17 * len(labels)) * -(-len(panels) // n_columns)
    figure = new_figure(height, effects, [" ".join(notes), *stand_in_note(names)], columns=2)
    grid = panel_grid(figure, len(panels), n_columns, sharey=True)
    for axes, (_, rows) in zip(grid, panels, strict=True):
        covariate, level, reference = rows[["covariate", "level", "reference"]].iloc[0]
        axes.axvline(0, color=MID_GREY, linewidth=0.6)
        _draw(axes, rows.head(MAX_CONTRASTS), "mean", (BLUE, "o", 0), "")
        axes.xaxis.set_major_locator(round_ticks(4))
        axes.set_title(names[covariate])
        axes.set_xlabel(f"{names[level]}\nless {names[reference]}" if level else "Per unit")
    grid[0].set_yticks(range(len(labels)), labels, size=7)
    return figure
