"""Ids that say who a person is. The tables keep them, and a report, which is sent on, does not."""

import re
from collections.abc import Collection, Iterable

from mtirt.data.headers import names_persons_by_name

_ADDRESS = re.compile(r"[^@\s]@[^@\s]+\.\w")
_WORD = re.compile(r"[^\W\d_]{3}|[^\x00-\u2fff]{2}")
_FULL_NAME = re.compile(r"[^\W\d_]+(, |\. ?| )[^\W\d_][^\d_]+")


def personal_ids(ids: Collection[str], headers: Iterable[str] = ()) -> set[str]:
    """`headers` are those of the columns that the ids come from."""
    worded = {text for text in ids if _WORD.search(text)}
    named = {text for text in worded if _FULL_NAME.fullmatch(text.strip()[:80])}
    if len(worded if any(map(names_persons_by_name, headers)) else named) > len(ids) / 2:
        return worded
    return {text for text in ids if "@" in text and _ADDRESS.search(text)}


def aliases_of(personal: Collection[str], used: Iterable[str], noun: str) -> dict[str, str]:
    """Number those of the study in its order, and give the others one name."""
    numbers = {text: f"{noun} {number}" for number, text in enumerate(used, start=1)}
    return {text: numbers.get(text, f"some {noun} left out") for text in sorted(personal)}


def personal_caution(noun: str, table: str) -> str:
    return (
        f"The {noun}s' ids look like names or e-mail addresses. The report and the figures show "
        f"'{noun} 1' and so on, in the order of {table}. The other files hold the ids, so replace "
        "them before you share those."
    )
