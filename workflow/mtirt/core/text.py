"""When two texts count as the same, and how names and numbers are worded in a message."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from difflib import get_close_matches
from urllib.parse import urlsplit

_NUMBER = re.compile(r"[+-]?([0-9]{1,15}([.,][0-9]{0,30})?|\.[0-9]{1,30})([eE][+-][0-9]{2})?")
_LOOKALIKES = str.maketrans({"\u2019": "'", "\u2212": "-", "\u200b": None, "\ufeff": None})
_MOST_LISTED = 15


def tidy(text: str) -> str:
    """Drop stray spaces, and spell accents in one way."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """Drop what a reader would overlook: spaces, letter case and the width of characters."""
    return tidy(unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)).casefold()


def meaning(text: str) -> Decimal | str:
    """Make 3, 3.0 and 3,0 equal, and likewise 'Skip' and ' skip'."""
    text = text if _NUMBER.fullmatch(text) else fold(text)
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def suggest(typed: object, choices: Iterable[object]) -> str:
    """Return a sentence with the nearest valid choice or, if none is near, with the choices."""
    names = [str(choice).lower() if isinstance(choice, bool) else str(choice) for choice in choices]
    folded = {name.casefold(): name for name in names}
    if near := get_close_matches(str(typed).strip().casefold(), folded, n=1):
        return f"Did you mean {folded[near[0]]!r}?"
    return f"The choices are {list_some(names)}."


def list_some(
    names: Iterable[object], most: int = _MOST_LISTED, show: Callable[[object], str] = repr
) -> str:
    """Join the first few, and count the rest."""
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(map(show, listed[:most])) + rest


def public_address(address: str) -> str:
    """Return a web address without its user, password, query and fragment."""
    url = urlsplit(address)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.partition(';')[0]}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
