"""The largest input that is read. docs/formats.md lists these limits."""

from pathlib import Path

from mtirt.core.errors import InputError

MOST_RATINGS = 20_000_000
MOST_PERSONS = 1_000_000
MOST_ITEMS = 1_000_000
MOST_ROWS = MOST_RATINGS + 1_000  # a long file, with room for titles and headers
MOST_COLUMNS = 100_000
MOST_CELLS = 150_000_000
MOST_WORKBOOK_CELLS = 30_000_000  # a sheet is held whole, with its empty cells
MOST_BYTES = 2_000_000_000  # of one file, unpacked
MOST_LINE_LENGTH = 10_000_000


def check_size(
    source: Path | str,
    *,
    ratings: int = 0,
    persons: int = 0,
    items: int = 0,
    rows: int = 0,
    columns: int = 0,
    cells: int = 0,
    size: int = 0,
) -> None:
    """Refuse every count that is over its limit. `size` is in bytes."""
    counts = (
        ("ratings", ratings, MOST_RATINGS),
        ("persons", persons, MOST_PERSONS),
        ("items", items, MOST_ITEMS),
        ("rows", rows, MOST_ROWS),
        ("columns", columns, MOST_COLUMNS),
        ("cells", max(cells, rows * columns), MOST_CELLS),
        ("bytes", size, MOST_BYTES),
    )
    if problems := [
        f"{source}: {count:,} {what} are more than the limit of {most:,}. "
        "Keep only the rows and columns that you need, or split the study."
        for what, count, most in counts
        if count > most
    ]:
        raise InputError(*problems)
