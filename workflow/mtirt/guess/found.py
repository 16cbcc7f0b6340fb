"""What the guesses about a table's shape return."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from mtirt.guess.entries import Entry

SLIGHT, STRONG, CERTAIN = range(3)


class Doubt(NamedTuple):
    weight: int
    why: str


@dataclass(frozen=True)
class FoundTask:
    name: str
    place: list[Entry]  # the settings that say where its answers are
    headers: list[str]
    answers: pd.DataFrame  # text columns person, item and answer
    rates_stimuli: bool = False  # stimuli have no key, so none is reversed
    doubt: Doubt | None = None  # it is then only suggested


@dataclass(frozen=True)
class Shape:
    description: str
    tasks: list[FoundTask]
    columns: dict[str, str] = field(default_factory=dict)  # role -> header
    odd_items: list[str] = field(default_factory=list)  # their answers are on another scale
    other_tasks: list[str] = field(default_factory=list)  # of a long file, which hold no ratings
