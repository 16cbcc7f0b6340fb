"""What the answers of a wide file's columns say about whether they form a task."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mtirt.data.headers import names_a_time
from mtirt.guess.answers_seen import MOST_POINTS, AnswersSeen, number, value_of
from mtirt.guess.found import CERTAIN, STRONG, Doubt
from mtirt.guess.table import Table
from mtirt.guess.wordings import known_order

_ONE_HOT = "they are one-hot columns: one for each answer to a question, of which one is ticked"
_ENOUGH_ROWS = 30  # for an item to show both ends of its scale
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
    """Part five-point from seven-point questions, where there are answers enough to tell."""
    seen = {header: table.seen(header).numbers for header in headers}
    tops = {h: max(value for value in own if value <= MOST_POINTS) for h, own in seen.items()}
    if strictly and len(table.cells) >= _ENOUGH_ROWS:
        sizes = Counter(tops.values())
        scales = [top for top in sorted(sizes) if sizes[top] >= max(2, len(headers) / 10)]
        groups: dict[float, list[str]] = {}
        for header, top in tops.items():
            # An item that nobody took to the top is still nearest to the scale above it.
            home = next((scale for scale in scales if scale >= top), top)
            groups.setdefault(home, []).append(header)
        parts = list(groups.values())
    else:
        parts = [headers]
    return [found for part in parts for found in _without_outliers(seen, part, strictly)]


def _without_outliers(
    seen: dict[str, Counter[float]], headers: list[str], strictly: bool
) -> list[list[str]]:
    """Set apart a column that often lies beyond all others or, `strictly`, spans far less."""
    if len(headers) < 3:
        return [headers]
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
    if len(values) == 2:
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
    if sum(count for value, count in numbers.items() if value % 0.5) > numbers.total() / 4:
        return Doubt(STRONG, "they hold fractions, as means and measurements do")
    if len(headers) < 3 and (
        not seen.has_few_points or np.diff(sorted(numbers)).max(initial=0) > 2
    ):
        return Doubt(STRONG, "they are only two, with numbers far apart, as counts and shares have")
    if all(map(names_a_time, headers)):
        return Doubt(STRONG, "they are named like times")
    if not seen.has_few_points:
        totals = table.cells[headers].map(number).astype(float).sum(axis=1)
        if len(totals) >= _TELLING_ROWS and totals[totals > 0].nunique() == 1:
            return Doubt(CERTAIN, "they add up to the same in every row, as shares do")
    return None
