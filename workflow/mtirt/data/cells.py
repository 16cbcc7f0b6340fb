"""The answers of all files in one table, still as text, each with the place it came from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtirt.data.files import File, Texts
from mtirt.data.sheet import name_rows

Shape = Literal["long", "wide", "trials"]
TEXT_COLUMNS = ("person", "task", "item", "answer", "trial")
_MOST_PLACES = 3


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
    ) -> "Origin":
        header = file.headers.names[position].strip()
        labels, missing = file.labels(position), file.declared_missing(position)
        exporter = file.sheet.exporter if file.sheet.is_bookkeeping(header) else None
        program = exporter.name if exporter else ""
        return cls(file.name, source, shape, header, labels, missing, pattern, program)


@dataclass(frozen=True)
class Block:
    """The answers of one column. `texts` has each of TEXT_COLUMNS; `trial` may be absent."""

    origin: Origin
    rows: NDArray[np.int32]
    texts: dict[str, Texts]

    def where(self, keep: NDArray[np.bool_]) -> "Block":
        texts = {name: values[keep] for name, values in self.texts.items()}
        return Block(self.origin, self.rows[keep], texts)


class Cells:
    """`table` has the categorical TEXT_COLUMNS, `row`, and `origin`, an index into `origins`."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.origins = [block.origin for block in blocks]
        sizes = [len(block.rows) for block in blocks]
        self.table = pd.DataFrame({"origin": np.repeat(np.arange(len(blocks)), sizes)})
        self.table["row"] = np.concatenate([block.rows for block in blocks])
        for name in TEXT_COLUMNS:
            if any(name in block.texts for block in blocks):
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
