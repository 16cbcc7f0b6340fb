"""Numbers that lie on no declared scale, such as a criterion or a predictor, as typed."""

import re

from mtirt.spelling import list_some
from mtirt.text import fold

CODE_FOR_MISSING = re.compile(r"-99+(\.0+)?")
_LARGEST = 1e100  # the square must be finite
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(fold(text)))


def as_number(text: str) -> float:
    return float(fold(text).replace(",", "."))


def number_fault(texts: list[str]) -> tuple[list[str], str] | None:
    """Return the texts of a numeric column that cannot be read, with the reason and the fix."""
    if words := [t for t in texts if not (is_number(t) and abs(as_number(t)) < _LARGEST)]:
        return words, f"{list_some(words, 3)} is not a usable number, as the rest are. Correct it"
    commas = [text for text in texts if "," in text]
    if commas and (all(map(_THOUSANDS.fullmatch, commas)) or any("." in text for text in texts)):
        return commas, (
            f"the comma in {commas[0]!r} may mark decimals or thousands. Write decimal points "
            "and no separator of thousands"
        )
    return None
