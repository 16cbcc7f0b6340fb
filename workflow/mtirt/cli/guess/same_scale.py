"""What the answers of a wide file's columns say about whether they form a task."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from mtirt.cli.guess.scale import known_order
from mtirt.cli.guess.table import (
    CERTAIN,
    MOST_POINTS,
    SLIGHT,
    STRONG,
    AnswersSeen,
    Doubt,
    Table,
    number,
    value_of,
)
from mtirt.io.headers import is_worded, names_a_time

_ONE_HOT = "they are one-hot columns: one for each answer to a question, of which one is ticked"
_ENOUGH_ROWS = 30  # for an item to show both ends of its scale
_MOST_COMPARED = 100
_TELLING_ROWS = 8  # for a pattern in every row to be no chance
_UNTICKED = {0.0, "false", "unchecked", "no", "not selected"}


def on_one_scale(table: Table, headers: Sequence[str], strictly: bool) -> list[list[str]]:
    """Group the columns by their scale. A column alone makes no task.

    Columns that their headers do not tie together must `strictly` span the same numbers.
    """
    by_kind: dict[str, list[str]] = {}
    for header in sorted(headers):
        by_kind.setdefault(_kind(table.seen(header)), []).append(header)
    groups = _by_words(table, by_kind.pop("words", []))
    if points := by_kind.pop("points", []):
        # A slider that people seldom move has few points in most of its columns.
        if not strictly and len(by_kind.get("slider", [])) >= max(2, len(points)):
            by_kind["slider"] += points
        else:
            groups += _by_range(table, points, strictly)
    groups += by_kind.values()
    places = {header: place for place, header in enumerate(table.headers)}
    return [sorted(group, key=places.__getitem__) for group in groups if len(group) > 1]


def _kind(seen: AnswersSeen) -> str:
    if not seen.numeric:
        return "words"
    if seen.has_few_points:
        return "points"
    if max(map(abs, seen.numbers)) <= MOST_POINTS:
        return "fractions"
    return "slider"


def _by_words(table: Table, headers: list[str]) -> list[list[str]]:
    groups: list[list[str]] = []
    for header in sorted(headers, key=lambda name: -len(table.seen(name).values)):
        own = table.seen(header).values
        for group in groups:
            others = (table.seen(other).values for other in group[:20])
            if any(len(own & other) > min(len(own), len(other)) / 2 for other in others):
                group.append(header)
                break
        else:
            groups.append([header])
    return groups


def _by_range(table: Table, headers: list[str], strictly: bool) -> list[list[str]]:
    seen = {header: table.seen(header).numbers for header in headers}
    parts = _by_top(seen) if strictly and len(table.cells) >= _ENOUGH_ROWS else [headers]
    groups = []
    for part in parts:
        kept, odd = _without_outliers(seen, part, strictly)
        # A skewed item has few answers too, and unlike a fact it goes with the others.
        skewed = [header for header in odd if is_one_of(table, header, kept)]
        groups += [kept + skewed, [header for header in odd if header not in skewed]]
    return groups


def _by_top(seen: dict[str, Counter[float]]) -> list[list[str]]:
    """Part five-point from seven-point questions. A scale ends where common answers break off."""
    tops = {h: max(value for value in own if value <= MOST_POINTS) for h, own in seen.items()}
    reached = set(tops.values())
    ends = Counter(
        top
        for h, top in tops.items()
        if seen[h][top] >= (max(8, seen[h].total() / 8) if top + 1 in reached else 2)
    )
    scales = sorted(top for top, count in ends.items() if count >= max(2, len(seen) / 10))
    groups: dict[float, list[str]] = {}
    for header, top in tops.items():
        own = seen[header]
        # An item that nobody took to the top is nearest to the scale above it.
        home = next((scale for scale in scales if scale >= top), math.inf)
        if scales and top == scales[-1] + 1 and own[top] < own.total() / 20:
            home = scales[-1]
        groups.setdefault(home, []).append(header)
    return list(groups.values())


def _correlations(table: Table, headers: list[str]) -> np.ndarray:
    """Return each column's root mean square correlation with the others."""
    numbers = pd.DataFrame({header: table.numbers(header) for header in headers})
    squares = numbers.corr(min_periods=10).to_numpy() ** 2
    np.fill_diagonal(squares, np.nan)
    return np.sqrt(np.nansum(squares, axis=1) / np.maximum(np.isfinite(squares).sum(axis=1), 1))


def hang_together(table: Table, headers: list[str]) -> bool:
    return bool(np.median(_correlations(table, headers[:_MOST_COMPARED])) > _clear_r(table))


def is_one_of(table: Table, header: str, items: list[str]) -> bool:
    """Whether a column has the items' answers, and goes with them as they do with each other."""
    seen, others = table.seen(header), sorted(items)[:_MOST_COMPARED]
    if len(others) < 2 or not seen.has_few_points:
        return False
    if not seen.values <= set().union(*(table.seen(other).values for other in others)):
        return False
    own, typical = (
        _correlations(table, [header, *others])[0],
        np.median(_correlations(table, others)),
    )
    # A rounded mean goes with them more closely than any item.
    return bool(max(_clear_r(table), 0.6 * typical) < own < typical + 0.15)


def unrelated(table: Table, headers: list[str]) -> list[str]:
    """Name the columns that have nothing to do with a set that hangs together."""
    if len(headers) > _MOST_COMPARED or len(table.cells) < 2 * _ENOUGH_ROWS:
        return []
    r = _correlations(table, headers)
    return list(compress(headers, r < np.median(r) / 3)) if np.median(r) > _clear_r(table) else []


def _clear_r(table: Table) -> float:
    return max(0.2, 2.3 / math.sqrt(len(table.cells)))


def _without_outliers(
    seen: dict[str, Counter[float]], headers: list[str], strictly: bool
) -> list[list[str]]:
    """Set apart a column that often lies beyond all others or, `strictly`, spans far less."""
    if len(headers) < 3:
        return [headers, []]
    ends = np.sort([[min(seen[header]), max(seen[header])] for header in headers], axis=0)
    low, high = ends[1, 0], ends[-2, 1]
    usual = np.median([len(seen[header]) for header in headers])

    def fits(own: Counter[float]) -> bool:
        if own.total() < 10:
            return True
        beyond = sum(count for value, count in own.items() if not low <= value <= high)
        # Two answers that are both common are a yes and a no, and no skewed item.
        two_sided = len(own) == 2 and min(own.values()) > own.total() / 5 and usual > 3
        return beyond <= own.total() / (4 if strictly else 2) and not (
            strictly and (two_sided or len(own) == 1 < usual)
        )

    return [[h for h in headers if fits(seen[h]) is keep] for keep in (True, False)]


def doubt_about(table: Table, headers: list[str]) -> Doubt | None:
    """Say why these columns may be no ratings."""
    columns = [table.seen(header) for header in headers]
    values = set().union(*(seen.values for seen in columns))
    rows = table.cells[headers].to_numpy()
    if len(rows) > 1 and all(len(seen.values) == 1 for seen in columns):
        # An export of ticks may leave the others empty.
        lone = (rows != "").sum(axis=1).max() == 1
        return Doubt(CERTAIN, _ONE_HOT if lone else "nobody differs in them")
    if len(values) == 2 or values == {"yes", "no", "maybe"}:
        unticked = [text for text in np.unique(rows) if not text or value_of(text) in _UNTICKED]
        ticks = (~np.isin(rows, unticked)).sum(axis=1)
        if ticks.max() == 1 and ticks.mean() > 0.7 and len(rows) >= _TELLING_ROWS:
            return Doubt(CERTAIN, _ONE_HOT)
        return Doubt(STRONG, "they have two answers, as check boxes do, which show no style")
    full = rows[(rows != "").all(axis=1)]
    ranks = len(values) == len(headers) and all(len(set(row)) == len(row) for row in full)
    if ranks and len(full) >= _TELLING_ROWS:
        return Doubt(CERTAIN, "each row has every answer once, as in a ranking or a display order")
    if all(seen.numeric for seen in columns):
        return _doubt_about_numbers(table, headers)
    if len(headers) < 3 and not known_order({word for seen in columns for word in seen.words}):
        return Doubt(STRONG, "they are only two, and their answers have no known order")
    return None


def _doubt_about_numbers(table: Table, headers: list[str]) -> Doubt | None:
    seen = table.see(table.cells[headers].stack(), headers)
    numbers = seen.numbers
    is_series = len(headers) > 3 and all(
        any(map(str.isdigit, name)) or is_worded(name) for name in headers
    )
    if (
        not is_series
        and sum(n for value, n in numbers.items() if value % 0.5) > numbers.total() / 4
    ):
        return Doubt(STRONG, "they hold fractions, as means and measurements do")
    if len(headers) < 3 and (
        not seen.has_few_points or np.diff(sorted(numbers)).max(initial=0) > 2
    ):
        return Doubt(STRONG, "they are only two, with numbers far apart, as counts and shares have")
    if all(map(names_a_time, headers)) and not hang_together(table, headers):
        return Doubt(STRONG, "they are named like times")
    ranges = {frozenset(table.seen(header).numbers) for header in headers}
    few = (
        seen.has_few_points and len(headers) == len(ranges) < 5 and len(table.cells) >= _ENOUGH_ROWS
    )
    if few and not hang_together(table, headers):
        return Doubt(SLIGHT, "each has other answers, and they do not go together")
    if not seen.has_few_points:
        totals = table.cells[headers].map(number).astype(float).sum(axis=1)
        if len(totals) >= _TELLING_ROWS and totals[totals > 0].nunique() == 1:
            return Doubt(CERTAIN, "they add up to the same in every row, as shares do")
    return None
