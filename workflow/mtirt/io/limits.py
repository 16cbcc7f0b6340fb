"""The largest input that is read. The manual lists these limits."""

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


def check_size(source: Path | str, **counts: int) -> None:
    """Refuse every count that is over its limit. Each is named by what it counts."""
    limits = {
        "ratings": MOST_RATINGS,
        "labels": MOST_RATINGS,
        "persons": MOST_PERSONS,
        "annotators": MOST_PERSONS,
        "items": MOST_ITEMS,
        "rows": MOST_ROWS,
        "columns": MOST_COLUMNS,
        "cells": MOST_CELLS,
        "bytes": MOST_BYTES,
    }
    counts.setdefault("cells", counts.get("rows", 0) * counts.get("columns", 0))
    if problems := [
        f"{source}: {count:,} {what} are more than the limit of {limits[what]:,}. "
        "Keep only the rows and columns that you need, or split the study."
        for what, count in counts.items()
        if count > limits[what]
    ]:
        raise InputError(*problems)
