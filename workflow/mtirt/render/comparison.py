"""How the models compare by LOO, as a figure, in either kind of study."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from mtirt.render.figures import (
    BLUE,
    MID_GREY,
    WARNING_COLOUR,
    new_figure,
    round_ticks,
    statement_figure,
)
from mtirt.render.wording import with_se
from mtirt.sampling.psis import STANDARD_ERRORS


def comparison_figure(comparison: pd.DataFrame, unit: str, remarks: Sequence[str] = ()) -> Figure:
    """`comparison` has a row for each model, and `unit` is what LOO leaves out, such as "item"."""
    scored = comparison[np.isfinite(comparison["elpd_diff"])]
    if len(scored) < 2:
        statement = "Fewer than two models have a leave-one-out score, so none can be compared."
        return statement_figure(statement, comparison)

    notes = [*_notes(comparison, scored, unit), *remarks]
    figure = new_figure(0.7 + 0.19 * len(scored), scored, notes)
    axes = figure.subplots()
    axes.axvline(0, color=MID_GREY, linewidth=0.6)
    _draw_differences(axes, scored)
    names = scored["model"] + np.where(scored["converged"], "", " †")
    axes.set_yticks(range(len(scored)), names)
    axes.set(ylim=(len(scored) - 0.5, -0.5), ylabel="Model")
    axes.set_xlabel("Difference in elpd\n(higher is better)")
    axes.xaxis.set_major_locator(round_ticks(3))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _minus(f"{value:z,.10g}")))
    axes.grid(axis="y")
    _print_differences(axes, scored)
    return figure


def _draw_differences(axes: Axes, scored: pd.DataFrame) -> None:
    for place, row in enumerate(scored.itertuples()):
        colour = BLUE if row.converged else WARNING_COLOUR
        reach = STANDARD_ERRORS * row.se_diff
        axes.hlines(place, row.elpd_diff - reach, row.elpd_diff + reach, colour, linewidth=1)
        fill = colour if row.converged else "white"
        axes.plot(row.elpd_diff, place, "o", color=colour, markerfacecolor=fill, markersize=3.5)


def _print_differences(axes: Axes, scored: pd.DataFrame) -> None:
    """Beside a model that is thousands behind, a small difference cannot be read from the plot."""
    where = axes.get_yaxis_transform()
    write = partial(axes.annotate, xycoords=where, textcoords="offset points", size=7)
    for place, row in enumerate(scored.itertuples()):
        numbers = with_se(row.elpd_diff, row.se_diff, decimals=int(abs(row.elpd_diff) < 100))
        text = "reference" if row.model == row.reference else _minus(numbers)
        write(text, (1, place), (4, 0), va="center")
    write("Diff. (SE)", (1, -0.5), (4, 2), annotation_clip=False)


def _notes(comparison: pd.DataFrame, scored: pd.DataFrame, unit: str) -> list[str]:
    converged = scored["converged"]
    best = "best converged" if converged.any() and not converged.all() else "best"
    notes = [
        f"Log predictive density (elpd) of each {unit} when it is left out, summed, against the "
        f"{best} single model. Lines: ± {STANDARD_ERRORS} SE of the difference. Where a line "
        "crosses zero, the difference could be chance."
    ]
    if not converged.all():
        notes.append("† Not converged (open points): do not rely on these rows.")
    if (scored["pareto_k_high"] > 0).any():
        notes.append(
            f"Up to {scored['pareto_k_high'].max():,.0f} of a model's {unit}s have a Pareto k "
            "above the limit, which makes their part unreliable."
        )
    if unscored := list(comparison["model"].drop(scored.index)):
        notes.append(f"Without an elpd, and so left out: {', '.join(unscored)}.")
    return notes


def _minus(number: str) -> str:
    return number.replace("-", "−")
