"""Find the header among the first rows of a sheet."""

import re
from collections.abc import Collection, Sequence
from fnmatch import translate
from functools import lru_cache
from statistics import median_high

from mtirt.data.formats.exporters import SURVEYMONKEY, recognise
from mtirt.data.formats.qualtrics import is_import_row, is_question_row
from mtirt.data.formats.table import Row

HEAD_ROWS = 50
_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")


def matches(cells: Sequence[str], expected: Collection[str]) -> int:
    """Count the expected names and patterns that one row holds."""
    names = {_fold(cell) for cell in cells} - {""}
    wanted, patterns = _compile(tuple(expected))
    matched = {text for text, pattern in patterns.items() if any(map(pattern.match, names))}
    return len(matched | (names & wanted))


def best_match(head: Sequence[Row], expected: Collection[str]) -> int:
    return max((matches(cells, expected) for _, cells in head if _filled(cells) > 1), default=0)


def find_header(head: Sequence[Row], expected: Collection[str]) -> int:
    """Return a position in `head`: that of the first full row, unless another matches better."""
    filled = [_filled(cells) for _, cells in head]
    usual = median_high([count for count in filled if count > 1] or [0])
    full = [at for at, count in enumerate(filled) if count > max(1, usual / 2)]
    if not full:
        return 0
    # SurveyMonkey's first row is mostly empty.
    first = 0 if recognise(head[0][1]) is SURVEYMONKEY else full[0]
    below = [cells for _, cells in head[first + 1 : first + 3]]
    # Qualtrics' question texts may match better than the names above them.
    if any(map(is_import_row, below)) or (below and is_question_row(head[first][1], below[0])):
        return first
    wanted = _compile(tuple(expected))[0]
    others = [
        at for at, count in enumerate(filled) if count > 1 and _could_head(head[at][1], wanted)
    ]
    return max([first, *others], key=lambda at: matches(head[at][1], expected))


def _could_head(cells: Sequence[str], wanted: set[str]) -> bool:
    """A row of answers may match a pattern by chance, but it repeats itself or holds numbers."""
    names = [cell for cell in cells if cell.strip()]
    words = {name for name in names if not _NUMBER.fullmatch(name)}
    if wanted.intersection(map(_fold, words)):  # beside person, the numbers may be items
        words |= {name for name in names if _fold(name) in wanted}
    return len(words) > 0.75 * len(names)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _fold(name: str) -> str:
    return " ".join(name.split()).casefold()


@lru_cache(maxsize=8)
def _compile(expected: tuple[str, ...]) -> tuple[set[str], dict[str, re.Pattern[str]]]:
    names = set(map(_fold, expected))
    globs = [name for name in names if any(sign in name for sign in "*?[{")]
    return names, {name: re.compile(translate(name.replace("{item}", "?*"))) for name in globs}
