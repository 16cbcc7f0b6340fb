"""The tidy data set that every later stage reads, and its integer coding."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Task:
    name: str
    low: int
    high: int
    reversed: list[str] = field(default_factory=list)

    @property
    def n_categories(self) -> int:
        return self.high - self.low + 1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Ratings with their codebook.

    `ratings` has the text columns person, task and item, and `rating` (Int64, missing where there
    is no answer). Repeats of an item are in row order, or in the order of an optional `trial`
    column (Int64). Persons, items and traits are numbered from 0; an item belongs to one task.
    """

    ratings: pd.DataFrame
    tasks: list[Task]
    simulated: bool = False

    @cached_property
    def persons(self) -> list[str]:
        """Ids in order of first appearance."""
        return list(self.ratings["person"].unique())

    @cached_property
    def items(self) -> pd.DataFrame:
        """One row an item, grouped by task.

        Columns: task, item, task_index, trait_index, key (+1 or -1), n_categories, and
        first_threshold, the item's offset in the vector of all thresholds.
        """
        seen = self.ratings[["task", "item"]].drop_duplicates()
        parts = []
        for index, task in enumerate(self.tasks):
            part = seen[seen["task"] == task.name]
            key = np.where(part["item"].isin(task.reversed), -1, 1)
            parts.append(
                part.assign(
                    task_index=index, trait_index=index, key=key, n_categories=task.n_categories
                )
            )
        items = pd.concat(parts, ignore_index=True)
        steps = items["n_categories"] - 1
        return items.assign(first_threshold=steps.cumsum() - steps)

    @cached_property
    def traits(self) -> pd.DataFrame:
        """One row for each theta that a person has. Columns: trait (its name), task, task_index."""
        names = [task.name for task in self.tasks]
        return pd.DataFrame({"trait": names, "task": names, "task_index": range(len(names))})

    @cached_property
    def person_index(self) -> Indices:
        return pd.Index(self.persons).get_indexer(pd.Index(self.ratings["person"])).astype(np.int64)

    @cached_property
    def item_index(self) -> Indices:
        known = pd.MultiIndex.from_frame(self.items[["task", "item"]])
        rows = pd.MultiIndex.from_frame(self.ratings[["task", "item"]])
        return known.get_indexer(rows).astype(np.int64)

    @cached_property
    def task_index(self) -> Indices:
        return self.items["task_index"].to_numpy()[self.item_index]

    @cached_property
    def category(self) -> Indices:
        """Each row's answer as 0..K-1, or -1 where there is none."""
        lows = np.array([task.low for task in self.tasks])[self.task_index]
        return (self.ratings["rating"] - lows).fillna(-1).to_numpy(dtype=np.int64)

    def to_rating(self, category: NDArray[np.number]) -> NDArray[np.number]:
        """Put one category per row, whole or fractional, on the user's scale."""
        return category + np.array([task.low for task in self.tasks])[self.task_index]

    def write(self, ratings: Path, codebook: Path) -> None:
        flags = {"simulated": True} if self.simulated else {}
        self.ratings.assign(**flags).to_csv(ratings, index=False)
        content = {"simulated": self.simulated, "tasks": [asdict(task) for task in self.tasks]}
        codebook.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def read(cls, ratings: Path, codebook: Path) -> "Dataset":
        content = json.loads(codebook.read_text(encoding="utf-8"))
        tasks = [Task(**task) for task in content["tasks"]]
        table = read_own_csv(ratings).drop(columns="simulated", errors="ignore")
        whole = dict.fromkeys(table.columns.intersection(["rating", "trial"]), "Int64")
        return cls(table.astype(whole), tasks, content["simulated"])


def read_own_csv(path: Path) -> pd.DataFrame:
    """Read a table that mtirt wrote, keeping ids such as 007 and NA as text."""
    ids = dict.fromkeys(("person", "task", "item"), str)
    return pd.read_csv(path, dtype=ids, keep_default_na=False, na_values=[""])
