"""The figures of a label study."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from mtirt.labels.data.dataset import LabelData, positions
from mtirt.labels.decide import STACKED, LabelRecommendation
from mtirt.labels.gold import RECOMMENDED, SMOOTHED_VOTES
from mtirt.labels.model import DAWID_SKENE, LABEL_MODELS
from mtirt.render.figures import (
    BLUE,
    LIGHT_GREY,
    LINE_HEIGHT,
    MID_GREY,
    PROBABILITY_MAP,
    WARNING_COLOUR,
    draw_predictions,
    figure_names,
    label_panels,
    legend_above,
    new_figure,
    panel_grid,
    round_ticks,
    series_style,
    stacked_parts,
    stand_in_note,
)
from mtirt.render.wording import fixed

_IN_A_ROW = 3
_MOST_SHOWN = 3 * _IN_A_ROW
_MOST_CLASSES_NAMED = 18
_NAMED = 10
_MOST_DRAWN = 400
_MOST_CLASSES = 6
_SHOWN = (RECOMMENDED, DAWID_SKENE, SMOOTHED_VOTES)


def confusion_matrices(
    confusion: pd.DataFrame, annotators: list[str], classes: list[str]
) -> NDArray[np.float64]:
    """Return [annotator, true class, label]."""
    names = {"annotator": annotators, "true_class": classes, "label": classes}
    cells = np.array([positions(own, confusion[column]) for column, own in names.items()])
    fitted = (cells >= 0).all(axis=0)
    matrices = np.full([len(own) for own in names.values()], np.nan)
    matrices[tuple(cells[:, fitted])] = confusion["mean"][fitted]
    return matrices


def select_annotators(annotators: pd.DataFrame) -> pd.DataFrame:
    """Return all if they are few, else the busiest and the surest to be good or poor."""
    if len(annotators) <= _MOST_SHOWN:
        return annotators
    rest, chosen = annotators, []
    # The far end of the interval passes over those who have too few labels to judge.
    for column, ascending in ("n_labels", False), ("accuracy_low", False), ("accuracy_high", True):
        ordered = rest.sort_values(column, ascending=ascending, kind="stable")
        chosen.append(ordered[:_IN_A_ROW])
        rest = ordered[_IN_A_ROW:]
    return pd.concat(chosen)


def confusion_figure(
    confusion: pd.DataFrame, annotators: pd.DataFrame, classes: list[str], model: str
) -> Figure:
    everyone = annotators["annotator"].tolist()
    matrices = confusion_matrices(confusion, everyone, classes)
    shown = select_annotators(annotators.reset_index(drop=True))
    step = math.ceil(len(classes) / _MOST_CLASSES_NAMED)
    class_names = figure_names(classes[::step], classes, "Class")
    names = figure_names(shown["annotator"].tolist(), everyone, "Annotator", 12)
    notes = [
        f"Posterior means under {model}. The average weights annotators by their labels. The "
        "small panels give an annotator's id, accuracy and number of labels."
    ]
    if len(shown) < len(everyone):
        notes.append(
            f"Of {len(everyone):,} annotators, the rows show the busiest, and of the rest those "
            "surest to be accurate and those surest to be inaccurate."
        )
    if step > 1:
        notes.append(f"Of the {len(classes)} classes, one in {step} is named.")
    if shown["at_or_below_chance"].any():
        notes.append("† At or below chance.")

    size, rows = len(classes), math.ceil(len(shown) / _IN_A_ROW)
    ticks = list(class_names.values())
    upright = sum(map(len, ticks)) > 3 * size or size > 8
    heights = [
        min(1.5 + 0.12 * size, 2.7) + 0.05 * upright * max(map(len, ticks)),
        1.25 * rows + 0.2,
    ]
    figure = new_figure(sum(heights), annotators, notes + stand_in_note(class_names, names))
    above, below = stacked_parts(figure, heights)
    axes = above.subplots()
    average = np.average(matrices, axis=0, weights=annotators["n_labels"])
    image = _draw_matrix(axes, average, numbers=size <= 6)
    scale = axes.inset_axes((1.05, 0, 0.05, 1))
    above.colorbar(image, cax=scale, label="Probability", ticks=[0, 0.5, 1])
    font_size = 7 if len(ticks) <= 12 else 6
    axes.set_xticks(range(0, size, step), ticks, rotation=90 * upright, size=font_size)
    axes.set_yticks(range(0, size, step), ticks, size=font_size)
    axes.set(title="Average annotator", xlabel="Label given", ylabel="True class")

    for place, row in enumerate(shown.itertuples(), start=1):
        panel = below.add_subplot(rows, _IN_A_ROW, place, xticks=[], yticks=[])
        _draw_matrix(panel, matrices[row.Index], numbers=size <= 4)
        panel.set_title(
            f"{names[row.annotator]}{' †' * row.at_or_below_chance}\n"
            f"{fixed(row.accuracy, 2)}, n = {row.n_labels:,}",
            size=7,
            color=WARNING_COLOUR if row.at_or_below_chance else "black",
        )
    label_panels(below, "Label given, as above", "True class, as above")
    return figure


def _draw_matrix(axes: Axes, matrix: NDArray[np.float64], numbers: bool) -> AxesImage:
    axes.spines[:].set_visible(True)
    if numbers:
        for (truth, label), value in np.ndenumerate(matrix):
            colour = "white" if value > 0.65 else "black"
            text = fixed(value, 2).removeprefix("0")
            axes.text(label, truth, text, ha="center", va="center", size=6, color=colour)
    return axes.imshow(matrix, cmap=PROBABILITY_MAP, vmin=0, vmax=1, interpolation="nearest")


def difficulty_figure(items: pd.DataFrame, decision: LabelRecommendation) -> Figure:
    ranked = items.sort_values("difficulty", ascending=False, kind="stable")
    ranked = ranked.assign(rank=np.arange(len(ranked)) + 1)
    drawn = ranked.iloc[np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_DRAWN)).astype(int)]
    hardest = ranked[:_NAMED]
    names = figure_names(hardest["item"].tolist(), items["item"].tolist(), "Item")

    notes = [
        "Difficulty is the chance that an annotator of this study mislabels the item. "
        + (
            "Points are the mixture; bars span its models' 95% intervals."
            if decision.model == STACKED
            else f"Means and 95% intervals under {decision.model}."
        )
    ]
    if len(drawn) < len(ranked):
        notes.append(f"{len(drawn)} of {len(ranked):,} items are drawn, at even steps of rank.")
    if not any(LABEL_MODELS[model].items_differ for model in decision.weights):
        notes.append("This result has no item effects: items differ only by their likely class.")
    heights = [1.7, 0.7 + 1.1 * LINE_HEIGHT * len(hardest)]
    figure = new_figure(sum(heights), items, notes + stand_in_note(names))
    above, below = (part.subplots() for part in stacked_parts(figure, heights))

    above.vlines(
        drawn["rank"], drawn["difficulty_low"], drawn["difficulty_high"], LIGHT_GREY, lw=0.6
    )
    above.plot(drawn["rank"], drawn["difficulty"], "o", markersize=1.5, color=BLUE)
    above.xaxis.set_major_locator(round_ticks(5, integer=True))
    above.set(title="All items", xlabel="Rank", ylabel="Difficulty", ylim=(0, 1))
    below.hlines(hardest["rank"], hardest["difficulty_low"], hardest["difficulty_high"], MID_GREY)
    below.plot(hardest["difficulty"], hardest["rank"], "o", markersize=3, color=BLUE, clip_on=False)
    below.set_yticks(hardest["rank"], list(names.values()))
    below.set(title="The hardest", xlabel="Difficulty", ylabel="Item")
    below.set(xlim=(0, 1), ylim=(len(hardest) + 0.6, 0.4))
    below.grid(axis="x")
    return figure


def votes_figure(checks: dict[str, pd.DataFrame], data: LabelData) -> Figure:
    """`checks` holds the models' vote_check.csv, whose bins and observed counts are the same."""
    busiest = np.argsort(-data.votes.sum(axis=0), kind="stable")[:_MOST_CLASSES]
    names = figure_names([data.classes[k] for k in sorted(busiest)], data.classes, "Class")
    notes = [
        "Bars are the observed numbers of items. Points are those of labels simulated from each "
        "model, with 95% intervals. A model fits poorly where its interval misses the bar's top."
    ]
    if len(names) < len(data.classes):
        notes.append(f"The {len(names)} most chosen of {len(data.classes)} classes are shown.")
    rows = math.ceil(len(names) / 2)
    heights = [2.2, 0.95 * rows + 0.7 + 0.45 * (len(names) % 2)]
    flags = pd.DataFrame([own[["converged", "simulated"]].all() for own in checks.values()])
    figure = new_figure(sum(heights), flags, notes + stand_in_note(names))
    above, below = stacked_parts(figure, heights)

    axes = above.subplots()
    _draw_counts(axes, {m: own[own["statistic"] == "agreement"] for m, own in checks.items()})
    axes.set(xlabel="Share of an item's labels in its most chosen class", ylabel="Items")
    axes.tick_params("x", labelrotation=0)
    legend_above(axes)
    if data.votes.sum(axis=1).max() < 2:
        axes.text(0.5, 0.5, "No item has two labels", ha="center", transform=axes.transAxes)
    panels = panel_grid(below, len(names), 2)
    for panel, (name, shown) in zip(panels, names.items(), strict=True):
        panel.set_title(shown)
        _draw_counts(panel, {model: own[own["class"] == name] for model, own in checks.items()})
        panel.tick_params(labelbottom=panel in panels[-2:])
    label_panels(below, "Share of an item's labels in the class named", "Items")
    return figure


def _draw_counts(axes: Axes, counts: dict[str, pd.DataFrame]) -> None:
    bins = next(iter(counts.values()))["bin"]
    labelled = {
        model + ("" if own["converged"].all() else " (not converged)"): own
        for model, own in counts.items()
    }
    draw_predictions(axes, np.arange(len(bins)), labelled)
    axes.set_xticks(range(len(bins)), bins, rotation=90, size=6)
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    axes.yaxis.set_major_locator(round_ticks(5, integer=True))


def calibration_curve(bins: pd.DataFrame, scores: pd.DataFrame) -> Figure:
    shown = scores.set_index("model").reindex(_SHOWN).dropna(subset="n_items")
    n_items = int(shown["n_items"].max())
    note = (
        f"{n_items:,} items with a gold label, in bins of the chosen label's probability, with "
        "Wilson's 95% intervals. Points below the diagonal are overconfident. Larger points hold "
        "more items."
        if n_items
        else "No item is scored: each has a known label, or no gold label."
    )
    figure = new_figure(3.4, shown, [note])
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=MID_GREY, linewidth=0.6)
    for place, row in enumerate(shown.itertuples()):
        own, style = bins[bins["model"] == row.Index], series_style(place)
        colour, layer = style["color"], 5 - place
        name = row.Index + ("" if row.converged else " (not converged)")
        label = f"{name}: log loss {fixed(row.log_loss, 3)}"
        axes.plot(own["confidence"], own["accuracy"], label=label, zorder=layer, **style)
        axes.vlines(own["confidence"], own["low"], own["high"], colour, lw=0.5, alpha=0.6)
        areas = 8 + 90 * own["n_items"].to_numpy(dtype=float) / max(n_items, 1)
        axes.scatter(
            own["confidence"], own["accuracy"], areas, colour, marker=style["marker"], zorder=layer
        )
    lowest = bins.loc[bins["model"].isin(_SHOWN), "confidence_from"].min() if n_items else 0
    axes.set(xlim=(lowest - 0.03, 1.03), ylim=(-0.03, 1.03))
    axes.set(xlabel="Probability of the chosen label", ylabel="Share that is right")
    legend_above(axes)
    axes.grid()
    return figure
