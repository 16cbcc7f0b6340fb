"""Text for pdfLaTeX that needs no package and no particular font encoding."""

import re
import unicodedata

_SYMBOLS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    # The braces stop ligatures such as -- and ?`.
    "-": "-{}",
    "`": "{}`",
    "'": "'{}",
    "–": "--{}",
    "†": r"$^\dagger$",
    **{
        letter: rf"\{command}{{}}"
        for letter, command in zip(
            "ßøØæÆœŒłŁ", ("ss", "o", "O", "ae", "AE", "oe", "OE", "l", "L"), strict=True
        )
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_LONG_WORD = 20


def can_typeset(text: str) -> bool:
    return all(_character(character) for character in unicodedata.normalize("NFC", text))


def escape_latex(text: str) -> str:
    """Escape text for which `can_typeset` holds. A long word may break anywhere."""
    if not can_typeset(text):
        raise ValueError(f"pdfLaTeX cannot typeset {text!r}")
    return " ".join(
        (r"\allowbreak{}" if len(word) > _LONG_WORD else "").join(map(_character, word))
        for word in re.split(r"\s+", unicodedata.normalize("NFC", text))
    )


def _character(character: str) -> str:
    """Return "" for a character that has no LaTeX form here."""
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isspace() or (character.isascii() and character.isprintable()):
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    return ""
