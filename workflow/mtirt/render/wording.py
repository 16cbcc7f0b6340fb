"""Numbers, counts and lists as a table or a sentence gives them."""

import math
from collections.abc import Iterable

from mtirt.core.text import counted

ABSENT = "–"


def fixed(value: float, decimals: int) -> str:
    """Round for print, with thousands separated and without a negative zero."""
    return f"{value:z,.{decimals}f}" if math.isfinite(value) else ABSENT


def with_se(value: float, se: float, decimals: int) -> str:
    return f"{fixed(value, decimals)} ({fixed(se, decimals)})" if math.isfinite(value) else ABSENT


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def percent(share: float, decimals: int = 1) -> str:
    """Give a share within a sentence. A few are never rounded to none, nor most to all."""
    text, step = f"{share:.{decimals}%}", 10**-decimals
    if 0 < share < 1 and float(text[:-1]) in (0, 100):
        return f"under {step}%" if share < 0.5 else f"over {100 - step:.{decimals}f}%"
    return text


def definite(count: int, noun: str) -> str:
    """Give 'The one item' or 'The 3 items'."""
    return f"The one {noun}" if count == 1 else f"The {counted(count, noun)}"


def listing(parts: Iterable[str], most: int | None = None) -> str:
    """Join as 'a, b and c'. Parts after the first `most` are only counted."""
    shown = list(parts)
    if most is not None and len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def was(count: int) -> str:
    return "was" if count == 1 else "were"


def sentences(*parts: str) -> str:
    """Join those that are not empty."""
    return " ".join(filter(None, parts))


def quoted(name: str) -> str:
    """Set a user's name off from the sentence. A line break in it would pass for a paragraph."""
    return f"“{' '.join(name.split())}”"


def with_named_se(value: float, se: float, decimals: int = 1) -> str:
    return f"{fixed(value, decimals)} (SE {fixed(se, decimals)})"


def number(value: float) -> str:
    """Give a setting as it was typed: 2, not 2.0."""
    return f"{value:.10g}"
