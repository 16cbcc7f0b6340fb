"""Ids that say who a person is. The tables keep them, and a report, which is sent on, does not."""

import re
from collections.abc import Collection, Iterable

from mtirt.data.headers import names_persons_by_name

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_FULL_NAME = re.compile(r"[^\W\d_]{2,}(,? [^\W\d_][^\d_]*)+")


def are_personal(ids: Collection[str], headers: Iterable[str] = ()) -> bool:
    """`headers` are those of the columns that the ids come from."""
    texts = [text.strip() for text in ids if text.strip()]
    named = sum(text.istitle() and bool(_FULL_NAME.fullmatch(text[:80])) for text in texts)
    if any(map(names_persons_by_name, headers)):
        named = sum(bool(re.search(r"[^\W\d_]{3}|[^\x00-\u2fff]{2}", text)) for text in texts)
    return named > len(texts) / 2 or any("@" in text and _ADDRESS.fullmatch(text) for text in texts)


def aliases_of(used: Iterable[str], others: Iterable[str], noun: str) -> dict[str, str]:
    """Number the study's persons in their order. `others` were left out of it."""
    left_out = dict.fromkeys((text for text in others if text.strip()), f"a {noun} left out")
    return left_out | {text: f"{noun} {number}" for number, text in enumerate(used, start=1)}


def personal_caution(noun: str, table: str) -> str:
    return (
        f"The {noun}s' ids look like names or e-mail addresses. The report and the figures show "
        f"'{noun} 1' and so on, in the order of {table}. The other files hold the ids, so replace "
        "them before you share those."
    )
