"""Users' names, made to fit a figure."""

from collections import Counter

from mtirt.report.figure_style import has_glyphs

_LONGEST = 14


def figure_names(shown: list[str], among: list[str], noun: str) -> dict[str, str]:
    """Shorten long names. One that is then ambiguous, or that no font has, gets its position."""
    short = {name: _shorten(" ".join(name.split())) for name in among}
    uses = Counter(short.values())
    names = {}
    for name in shown:
        stand_in = f"{noun} #{among.index(name) + 1}"
        while stand_in in uses:
            stand_in += "*"
        names[name] = (
            short[name] if uses[short[name]] == 1 and has_glyphs(short[name]) else stand_in
        )
    return names


def stand_in_note(*names: dict[str, str]) -> list[str]:
    replaced = any(" #" in new and new != old for own in names for old, new in own.items())
    return ["A name that cannot be printed is replaced by # and its position."] * replaced


def _shorten(name: str) -> str:
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 6]}…{name[-5:]}"
