"""The answers of all files in one table, still as text, and what their words imply."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtirt.core.text import fold, list_some
from mtirt.io.sheet import name_rows

if TYPE_CHECKING:
    from mtirt.io.files import File, Texts

Shape = Literal["long", "wide", "trials"]
_MOST_PLACES = 3
ALWAYS_MISSING = ("", "NA", "NaN")
_NO_ANSWER = re.compile(
    r"n ?a|nap|null|missing( data| value)?|skip(ped)?|refus(ed|al)( to (say|answer))?|dk( na)?"
    r"|no (answer|response|opinion)|not (applicable|answered|asked|available|stated)|inapplicable"
    r"|(does ?n ?t|does not) apply( to me)?|(i )?(don ?t|do not) know"
    r"|declined?( to (answer|state))?"
    r"|(i )?(would |d )?(prefer|rather|choose) not (to )?(say|answer|respond|disclose)"
    r"|(i )?(can ?t|cannot|can not|unable to) (choose|say|judge|rate|answer|tell)"
    r"|(ich )?wei(ß|ss) (es )?nicht|keine angabe|k a|nicht beantwortet|(je )?ne sai[st] pas"
    r"|sans réponse|no sabe|no contesta|no aplica|weet (ik )?niet|n v t|わからない|無回答"
)
_CODE = re.compile(r"^\W*\d+\s*[-–=:.)\]]?\s+|^\W*\d+[=:.)\]]|[(\[]\s*-?\d+\s*[)\]]\s*$")
CODE_FOR_MISSING = re.compile(r"-99+(\.0+)?")
_LARGEST = 1e100  # the square must be finite
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Origin:
    """A column of answers."""

    file: str
    source: int
    shape: Shape
    header: str
    labels: Mapping[str, str]
    declared_missing: Collection[str]
    pattern: str | None = None  # the glob that took it
    bookkeeper: str = ""  # the program whose own column it is

    @classmethod
    def of(
        cls, file: File, position: int, shape: Shape, source: int = 0, pattern: str | None = None
    ) -> Origin:
        header = file.headers.names[position].strip()
        labels, missing = file.labels(position), file.declared_missing(position)
        exporter = file.sheet.exporter if file.sheet.is_bookkeeping(header) else None
        program = exporter.name if exporter else ""
        return cls(file.name, source, shape, header, labels, missing, pattern, program)


@dataclass(frozen=True)
class Block:
    """The answers of one column. `texts` has each `answer`, and its ids such as `item`."""

    origin: Origin
    rows: NDArray[np.int32]
    texts: dict[str, Texts]

    def where(self, keep: NDArray[np.bool_]) -> Block:
        texts = {name: values[keep] for name, values in self.texts.items()}
        return Block(self.origin, self.rows[keep], texts)


class Cells:
    """`table` has the blocks' texts as categories, `row`, and `origin`, a place in `origins`."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.origins = [block.origin for block in blocks]
        sizes = [len(block.rows) for block in blocks]
        self.table = pd.DataFrame({"origin": np.repeat(np.arange(len(blocks)), sizes)})
        self.table["row"] = np.concatenate([block.rows for block in blocks])
        for name in dict.fromkeys(name for block in blocks for name in block.texts):
            parts = [
                block.texts[name] if name in block.texts else np.full(size, "", dtype=object)
                for block, size in zip(blocks, sizes, strict=True)
            ]
            codes, distinct = pd.factorize(np.concatenate(parts))
            self.table[name] = pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=str))

    def distinct(self, name: str, rows: Any = slice(None)) -> list[str]:
        return self.table.loc[rows, name].unique().tolist()

    def of_origin(self, attribute: str) -> pd.Series:
        """Return an attribute of each row's origin."""
        values = pd.Categorical([getattr(origin, attribute) for origin in self.origins])
        return pd.Series(values.take(self.table["origin"].to_numpy()), index=self.table.index)

    def blank(self, name: str) -> pd.Series:
        texts = self.table[name].cat.categories
        return self.table[name].isin(texts[texts.str.strip() == ""])

    def drop(self, rows: pd.Series) -> None:
        self.table = self.table[~rows]

    def place(self, rows: Any, columns: bool = False) -> str:
        """Name the files and row numbers of the selected rows, and if asked their columns."""
        chosen = self.table.loc[rows, ["origin", "row"]]
        names = {}
        for index in chosen["origin"].unique():
            origin = self.origins[index]
            named = columns and origin.shape != "long"
            names[index] = origin.file + (f", column {origin.header!r}" if named else "")
            if named and origin.pattern:
                names[index] += f" (taken by {origin.pattern!r})"
        each, distinct = chosen["origin"].map(names), list(dict.fromkeys(names.values()))
        parts = [
            f"{name}, {name_rows(np.unique(chosen.loc[each == name, 'row']))}"
            for name in distinct[:_MOST_PLACES]
        ]
        if (rest := len(distinct) - _MOST_PLACES) > 0:
            parts.append(f"and {rest:,} more {'columns' if columns else 'files'}")
        return "; ".join(parts)


def means_no_answer(text: str) -> bool:
    """A code may stand beside the words, as in 'Not applicable (8)', and a slash between two."""
    bare = _CODE.sub("", text.lower())
    if not re.search(r"\w", bare):
        return text.strip() in {".", "-", "--", "?"}
    return _says_none(bare) or all(map(_says_none, re.split(r"(?<=\w\w) ?[/,] ?| or ", bare)))


def _says_none(text: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(" ".join(re.findall(r"\w+", text))))


def doubtful_ends(counts: Mapping[float, int], low: int, high: int) -> list[int]:
    """Return the ends that are usual codes for no answer, and far rarer than their neighbours."""
    total, ends = sum(counts.values()), []
    for end, step, usual in ((low, 1, low in (0, -1) and high > 2), (high, -1, high in (8, 9))):
        own, next_, second = (counts.get(end + step * at, 0) for at in range(3))
        # A real scale thins out towards its end, and does not break off.
        breaks_off = 0 < own < 0.02 * total and next_ > 5 * own and next_**2 > 2 * own * second
        # Nor does it rise again, as it does from 7, a refusal, to 8, don't know.
        rises = step < 0 and next_ < min(0.02 * total, own / 2) and own < 0.1 * total
        if usual and (breaks_off or (rises and own > 10)):
            ends.append(end)
    return ends


def run_opposite(first: Mapping[str, float], second: Mapping[str, float]) -> bool:
    """Given the scores of labels in two columns, say whether the shared ones swap their order."""
    pairs = combinations(first.keys() & second.keys(), 2)
    steps = [(first[a] - first[b]) * (second[a] - second[b]) for a, b in pairs]
    return sum(step < 0 for step in steps) > sum(step > 0 for step in steps)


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
