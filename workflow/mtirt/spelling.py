"""Word names and numbers for a message, and point from a mistyped name to the valid one."""

from collections.abc import Iterable
from difflib import get_close_matches
from urllib.parse import urlsplit

_MOST_LISTED = 15


def suggest(typed: object, choices: Iterable[object]) -> str:
    """Return a sentence with the nearest valid choice or, if none is near, with the choices."""
    names = [str(choice).lower() if isinstance(choice, bool) else str(choice) for choice in choices]
    folded = {name.casefold(): name for name in names}
    if near := get_close_matches(str(typed).strip().casefold(), folded, n=1):
        return f"Did you mean {folded[near[0]]!r}?"
    return f"The choices are {list_some(names)}."


def list_some(names: Iterable[object], most: int = _MOST_LISTED) -> str:
    """Join the first few, and count the rest."""
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(repr(name) for name in listed[:most]) + rest


def public_address(address: str) -> str:
    """Return a web address without its user, password, query and fragment."""
    url = urlsplit(address)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.partition(';')[0]}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
