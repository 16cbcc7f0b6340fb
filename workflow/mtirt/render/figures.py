"""The look that all figures share: colours, panels, names that fit, and how they are saved."""

import math
import re
import textwrap
import unicodedata
from collections import Counter
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import colormaps, font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

COLUMN_WIDTH = 3.5  # inches
LINE_HEIGHT = 0.125  # inches
# TrueType first: those embed most reliably.
JAPANESE_FONTS = (
    "IPAexGothic",
    "IPAGothic",
    "TakaoGothic",
    "VL Gothic",
    "Yu Gothic",
    "Meiryo",
    "MS Gothic",
    "Arial Unicode MS",
    "Noto Sans JP",
    "Noto Sans CJK JP",
    "Hiragino Sans",
)

# Okabe and Ito's palette, whose colours stay apart in the common kinds of colour blindness.
BLUE = "#0072B2"
ORANGE = "#E69F00"
SERIES_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#000000")
WARNING_COLOUR = "#D55E00"
DARK_GREY = "0.25"  # notes
MID_GREY = "0.55"  # lines of reference, and intervals
LIGHT_GREY = "0.82"  # observed bars
PALE_GREY = "0.91"  # grids and bands
PROBABILITY_MAP = "Blues"
# Beyond this, viridis is too pale for a line on white.
_LIGHTEST = 0.85
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv"
_LONGEST_WORD = 18  # which is never cut, such as Conscientiousness
_STAND_IN = re.compile(r"[A-Z][a-z]+ #\d+\**")
SINGLE_TASK_COLOUR = BLUE
MULTITASK_COLOUR = ORANGE


def font_families() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in JAPANESE_FONTS if name in installed)]


def has_glyphs(text: str) -> bool:
    missing = {ord(character) for character in text if not character.isspace()}
    for family in font_families():
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        missing -= font_manager.get_font(path).get_charmap().keys()
    return not missing


def print_style() -> AbstractContextManager[None]:
    """Draw and save inside this context. It overrides the user's matplotlibrc."""
    settings = {
        "font.family": font_families(),
        "font.size": 7.5,
        "axes.titlesize": 8,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.linewidth": 0.6,
        "grid.color": PALE_GREY,
        "legend.frameon": False,
        "legend.fontsize": 7,
        "text.parse_math": False,
        "pdf.fonttype": 42,
        "savefig.dpi": 300,
    }
    return style.context(["default", settings])


def new_figure(
    height: float, statistics: pd.DataFrame, notes: list[str], columns: int = 1
) -> Figure:
    """Return a figure as wide as `columns` of a page, with `height` inches left for the plots.

    The flags of the `statistics` that it shows are stamped above, and the `notes` go below.
    """
    stamps = ["Simulated data"] if statistics["simulated"].any() else []
    if "method" in statistics:
        stamps += [f"Approximate ({method})" for method in statistics["method"].dropna().unique()]
    if not statistics["converged"].all():
        stamps.append("Fit not converged")
    lines = [line for note in notes for line in textwrap.wrap(note, 66 * columns)]
    top = 1.5 * LINE_HEIGHT if stamps else 0
    bottom = 0.9 * LINE_HEIGHT * len(lines) + 0.03
    total = height + top + bottom

    figure = Figure(figsize=(COLUMN_WIDTH * columns, total))
    figure.set_layout_engine("constrained", rect=(0, bottom / total, 1, height / total))
    stamp = " · ".join(stamps)
    figure.text(0.99, 1 - 0.04 / total, stamp, ha="right", va="top", color=WARNING_COLOUR)
    figure.text(
        0.015 / columns, 0.03 / total, "\n".join(lines), va="bottom", size=6.5, color=DARK_GREY
    )
    return figure


def flags_of(table: pd.DataFrame, simulated: bool) -> pd.DataFrame:
    """Sum up a table's flags in one row, since it may have none."""
    flags = {"simulated": [simulated], "converged": table["converged"].all()}
    return pd.DataFrame(flags).join(table.filter(["method"]).reset_index(drop=True))


def statement_figure(statement: str, statistics: pd.DataFrame) -> Figure:
    """Return a figure that says why there is nothing to plot."""
    lines = textwrap.wrap(statement, 54)
    height = LINE_HEIGHT * (len(lines) + 2)
    figure = new_figure(height, statistics, [])
    middle = height / 2 / figure.get_figheight()
    figure.text(0.5, middle, "\n".join(lines), ha="center", va="center")
    return figure


def save(figure: Figure, pdf: Path, png: Path) -> None:
    """Leave out the date, so that the same numbers give the same bytes."""
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    figure.savefig(png, format="png")


def ordered_colours(count: int) -> list[tuple[float, ...]]:
    """Return colours for ordered categories, from dark to light."""
    return [colormaps["viridis"](_LIGHTEST * place / max(count - 1, 1)) for place in range(count)]


def series_style(index: int) -> dict[str, Any]:
    return {
        "color": SERIES_COLOURS[index % len(SERIES_COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linewidth": 0.9,
        "markersize": 3.5,
    }


def stacked_parts(figure: Figure, heights: list[float]) -> list[SubFigure]:
    """Divide a figure into parts whose margins are independent."""
    grid = figure.add_gridspec(len(heights), 1, height_ratios=heights)
    return [figure.add_subfigure(grid[row]) for row in range(len(heights))]


def panel_grid(part: Figure | SubFigure, count: int, n_columns: int, **sharing: Any) -> list[Axes]:
    """Return `count` panels, row by row. The last row may be short."""
    grid = part.subplots(math.ceil(count / n_columns), n_columns, squeeze=False, **sharing)
    panels = list(grid.flat)
    for spare in panels[count:]:
        spare.remove()
    return panels[:count]


def label_panels(part: SubFigure, x: str, y: str) -> None:
    """Name the axes once for all panels."""
    part.supxlabel(x, size="medium")
    part.supylabel(y, size="medium")


def round_ticks(most_steps: int, integer: bool = False) -> MaxNLocator:
    """Matplotlib's own ticks collide in narrow panels, and fall on numbers such as 0.24."""
    return MaxNLocator(most_steps, steps=[1, 2, 5, 10], integer=integer, min_n_ticks=2 - integer)


def rating_axis(axes: Axes, low: float, high: float, unit: float = 1) -> None:
    """Run the x axis over a task's scale, with every rating marked if they are few and short."""
    digits = max(len(str(low)), len(str(high)))
    axes.set_xlim(low - 0.6 * unit, high + 0.6 * unit)
    axes.xaxis.set_major_locator(round_ticks({1: 10, 2: 6}.get(digits, 4), integer=unit >= 1))


def legend_above(axes: Axes, n_columns: int = 1) -> None:
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=n_columns,
        borderaxespad=0,
        borderpad=0.2,
        handlelength=1 if n_columns > 1 else 2,
        handletextpad=0.3,
        columnspacing=1,
    )


def mark_not_estimable(axes: Axes, row: float) -> None:
    where = axes.get_yaxis_transform()
    axes.text(0.03, row, "not estimable", transform=where, va="center", size=6.5, color=DARK_GREY)


def figure_names(
    shown: list[str], among: list[str], noun: str, longest: int = 14, lines: int = 1
) -> dict[str, str]:
    """Shorten long names. One that is then ambiguous, or that no font has, gets its position.

    A name may take up `lines` lines of about `longest` letters.
    """
    short = {name: _shorten(" ".join(name.split()), longest, lines) for name in among}
    uses = Counter(short.values())
    names = {}
    for name in shown:
        stand_in = f"{noun} #{among.index(name) + 1}"
        while stand_in in uses:
            stand_in += "*"
        names[name] = (
            short[name] if uses[short[name]] == 1 and has_glyphs(short[name]) else stand_in
        )
    return names


def stand_in_note(*names: dict[str, str]) -> list[str]:
    replaced = any(
        new != old and _STAND_IN.fullmatch(new) for own in names for old, new in own.items()
    )
    return ["A name that cannot be printed is replaced by # and its position."] * replaced


def _shorten(name: str, longest: int, lines: int) -> str:
    """Cut in the middle, since the names of a series start alike."""
    if _width(name) <= (max(longest, _LONGEST_WORD) if name.isalpha() else longest):
        return name
    if lines > 1:
        head = _fitting(name, longest)
        if (word_end := max(head.rfind(" "), head.rfind("_")) + 1) > len(head) / 3:
            head = head[:word_end]
        return f"{head.rstrip()}\n{_shorten(name[len(head) :].lstrip(), longest, lines - 1)}"
    tail = _fitting(name[::-1], 0.4 * longest)[::-1]
    return f"{_fitting(name, longest - 1 - _width(tail))}…{tail}"


def _fitting(text: str, width: float) -> str:
    end = 0
    while end < len(text) and _width(text[: end + 1]) <= width:
        end += 1
    return text[:end]


def _width(text: str) -> float:
    """Count a Japanese character, or a capital, for more than an ordinary letter."""
    return sum(
        1.75 if unicodedata.east_asian_width(each) in "WF" else 1.25 if each.isupper() else 1
        for each in text
    )


def draw_predictions(axes: Axes, places: NDArray, models: dict[str, pd.DataFrame]) -> None:
    """Each model's table has a row for each place: `observed`, `mean`, `low` and `high`."""
    observed = next(iter(models.values()))["observed"]
    axes.bar(places, observed, color=LIGHT_GREY, label="Observed")
    for index, (label, rows) in enumerate(models.items()):
        style = series_style(index)
        style.update(linestyle="", markersize=2.2)
        beside = places + 0.36 * (index - (len(models) - 1) / 2)
        axes.vlines(beside, rows["low"], rows["high"], style["color"], linewidth=0.8)
        axes.plot(beside, rows["mean"], label=label, **style)
