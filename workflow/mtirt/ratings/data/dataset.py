"""The tidy data set that every later stage reads, and its integer coding."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtirt.core.arrays import Floats, Indices
from mtirt.core.errors import InputError
from mtirt.io.tables import read_own_csv, with_whole_answers, write_csv

_CELLS, _FEWEST_CELLS, _KNOTS_A_SIDE = 100, 50, 4
_DIGITS = 10


@dataclass(frozen=True)
class Task:
    """A set of items on one scale.

    `recoded` says that the file already holds low + high - answer for the `reversed` items.
    `subscales` maps a name to item ids; the other items form the task's own trait. `labels` names
    the categories from `low` to `high`, or is empty. `vignettes` describe someone else, so the
    rater's trait does not act on them. `family` overrides the models' own.

    A `slider` is read to a hundredth of its range, and those cells are its categories. Its few
    thresholds lie at `knots`, which divide it into bands. Elsewhere a band is a category.
    """

    name: str
    low: float
    high: float
    reversed: list[str] = field(default_factory=list)
    recoded: bool = False
    subscales: dict[str, list[str]] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    vignettes: list[str] = field(default_factory=list)
    slider: bool = False
    family: str = ""

    @property
    def n_categories(self) -> int:
        span = self.high - self.low
        is_own_grid = not self.slider or (span % 1 == 0 and _FEWEST_CELLS <= span <= _CELLS)
        return 1 + (int(span) if is_own_grid else _CELLS)

    @property
    def step(self) -> float:
        """From one category's score to the next. It is an int wherever it can be."""
        step = (self.high - self.low) / (self.n_categories - 1)
        return step if step % 1 else int(step)

    @property
    def point(self) -> float:
        """The unit in which a change is called large or small: on a slider, a tenth."""
        return (self.high - self.low) / 10 if self.slider else 1

    @property
    def scores(self) -> NDArray[np.number]:
        return (self.low + self.step * np.arange(self.n_categories)).round(_DIGITS)

    @property
    def knots(self) -> Indices:
        """The first category above each threshold. A slider's ends and centre are bands."""
        top = self.n_categories - 1
        if not self.slider:
            return np.arange(1, top + 1)
        lower = np.linspace(1, top // 2, _KNOTS_A_SIDE).round().astype(np.int64)
        return np.append(lower, top + 1 - lower[::-1])

    @property
    def n_thresholds(self) -> int:
        return len(self.knots)

    def band(self, category: NDArray[np.integer]) -> Indices:
        return np.searchsorted(self.knots, category, side="right")

    @property
    def band_scores(self) -> NDArray[np.number]:
        """The score in the middle of each band."""
        if not self.slider:
            return self.scores
        return np.array([own.mean() for own in np.split(self.scores, self.knots)]).round(_DIGITS)

    def threshold_names(self, downward: bool = False) -> list[str]:
        """Name each by the scores on its two sides."""
        scores = self.scores[:: -1 if downward else 1]
        return [f"{scores[knot - 1]:.10g}|{scores[knot]:.10g}" for knot in self.knots]

    def subscale_of_items(self) -> dict[str, str]:
        owner: dict[str, str] = {}
        for name, items in self.subscales.items():
            for item in items:
                if owner.setdefault(item, name) != name:
                    raise InputError(
                        f"task {self.name!r}: item {item!r} is in the subscales {owner[item]!r} "
                        f"and {name!r}. Keep it in one."
                    )
        return owner


@dataclass(frozen=True, eq=False)
class Dataset:
    """Ratings with their codebook.

    `ratings` has the text columns person, task and item, and `rating` (Int64 unless a slider has
    fractions; missing where there is no answer). Repeats of an item are in row order, or in the
    order of an optional `trial` column (Int64). An optional text column `answer_in_file` keeps
    answers as they were before binning. `rating` runs as in the user's file, and `category` as the
    person answered.

    Persons, items and traits are numbered from 0; an item belongs to one task. `groups` maps a
    person to a group, and `aliases` an id that is a name or an address to what reports show.
    `covariates` maps a name to the persons who have a value. New persons take the numbering of
    their study's items, which are the `known_items`.
    """

    ratings: pd.DataFrame
    tasks: list[Task]
    simulated: bool = False
    groups: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    covariates: dict[str, dict[str, float | str]] = field(default_factory=dict)
    known_items: pd.DataFrame | None = None

    @cached_property
    def persons(self) -> list[str]:
        """Ids in order of first appearance."""
        return list(self.ratings["person"].unique())

    @cached_property
    def items(self) -> pd.DataFrame:
        """One row an item, grouped by task and within it by trait.

        Columns: task, item, subscale ("" for the task's own trait), task_index, trait_index, key
        (+1, -1, or 0 for a vignette), recoded, n_categories, n_thresholds, and first_threshold, the
        item's offset in the vector of all thresholds.
        """
        if self.known_items is not None:
            return self.known_items
        seen = self.ratings[["task", "item"]].drop_duplicates()
        parts, n_traits = [], 0
        for index, task in enumerate(self.tasks):
            part = seen[seen["task"] == task.name]
            owner = task.subscale_of_items()
            is_vignette = part["item"].isin(task.vignettes).to_numpy()
            # A trait of vignettes alone would have no answers.
            first = next((owner.get(item, "") for item in part["item"][~is_vignette]), "")
            owner |= dict.fromkeys(task.vignettes, first)
            subscale = [owner.get(item, "") for item in part["item"]]
            used = set(subscale)
            traits = [name for name in dict.fromkeys(["", *task.subscales]) if name in used]
            is_reversed = part["item"].isin(task.reversed).to_numpy()
            part = part.assign(
                subscale=pd.array(subscale, dtype="str"),
                task_index=index,
                trait_index=n_traits + pd.Index(traits).get_indexer(pd.Index(subscale)),
                key=np.where(is_reversed, -1, 1) * ~is_vignette,
                recoded=is_reversed & task.recoded,
                n_categories=task.n_categories,
                n_thresholds=task.n_thresholds,
            )
            parts.append(part.sort_values("trait_index", kind="stable"))
            n_traits += max(1, len(traits))
        items = pd.concat(parts, ignore_index=True)
        steps = items["n_thresholds"]
        return items.assign(first_threshold=steps.cumsum() - steps)

    @cached_property
    def traits(self) -> pd.DataFrame:
        """One row for each theta that a person has, grouped by task.

        Columns: trait (its name: the task's, or "task: subscale"), task, task_index, subscale.
        """
        used = self.items.drop_duplicates("trait_index").groupby("task_index")["subscale"].agg(list)
        rows = [
            (f"{task.name}: {name}" if name else task.name, task.name, index, name)
            for index, task in enumerate(self.tasks)
            for name in used.get(index, [""])
        ]
        return pd.DataFrame(rows, columns=["trait", "task", "task_index", "subscale"])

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
    def trait_index(self) -> Indices:
        return self.items["trait_index"].to_numpy()[self.item_index]

    @cached_property
    def recoded(self) -> NDArray[np.bool_]:
        """Mark the rows whose `rating` runs against the answer that the person gave."""
        return self.items["recoded"].to_numpy(dtype=bool)[self.item_index]

    @cached_property
    def category(self) -> Indices:
        """Each row's answer as the person gave it, as 0..K-1, or -1 where there is none."""
        first, step = self._scale
        place = (self.ratings["rating"].to_numpy(np.float64, na_value=np.nan) - first) / step
        top = self.items["n_categories"].to_numpy()[self.item_index] - 1
        # On a slider, only an end itself joins the end's pile, and a tie leaves the centre's.
        nearest = np.floor(place + 0.5 + np.copysign(1e-6, 2 * place - top))
        inside = (place > 1e-6) & (place < top - 1e-6)
        return np.nan_to_num(nearest.clip(inside, top - inside), nan=-1).astype(np.int64)

    @cached_property
    def band(self) -> Indices:
        """Each row's band, or -1 where there is no answer."""
        band = self.category.copy()
        for index, task in enumerate(self.tasks):
            if task.slider:
                rows = (self.task_index == index) & (band >= 0)
                band[rows] = task.band(band[rows])
        return band

    @cached_property
    def in_scale(self) -> NDArray[np.bool_]:
        """Mark the answers that count toward a scale score: all but those to vignettes."""
        return (self.category >= 0) & (self.items["key"].to_numpy()[self.item_index] != 0)

    def to_rating(self, category: NDArray[np.number]) -> NDArray[np.number]:
        """Put one category per row, whole or fractional, on the scale of the user's file."""
        first, step = self._scale
        return first + step * category

    def moved_to(self, category: NDArray[np.number]) -> Floats:
        """Move each answer as far as its category moves, so a slider's keeps its decimals.

        The last axis runs over rows. A row without an answer gets NaN.
        """
        given = self.ratings["rating"].to_numpy(np.float64, na_value=np.nan)
        moved = given + self._scale[1] * (category - self.category)
        if not any(task.slider for task in self.tasks):
            return moved
        return moved.clip(*np.array([(t.low, t.high) for t in self.tasks]).T[:, self.task_index])

    @cached_property
    def on_slider(self) -> NDArray[np.bool_]:
        return np.array([task.slider for task in self.tasks])[self.task_index]

    @cached_property
    def step(self) -> NDArray[np.number]:
        """Each row's distance in score between categories."""
        return np.array([task.step for task in self.tasks])[self.task_index]

    @cached_property
    def _scale(self) -> tuple[NDArray[np.number], NDArray[np.number]]:
        """Each row's score of category 0, and the step in score to the next category."""
        low, high = np.array([(task.low, task.high) for task in self.tasks]).T[:, self.task_index]
        first: NDArray[np.number] = np.where(self.recoded, np.asarray(high), np.asarray(low))
        return first, np.where(self.recoded, -self.step, self.step)

    def write(self, ratings: Path, codebook: Path) -> None:
        flags = {"simulated": True} if self.simulated else {}
        write_csv(self.ratings.assign(**flags), ratings)
        tasks = [asdict(task) for task in self.tasks]
        content = {"simulated": self.simulated, "tasks": tasks, "groups": self.groups}
        content |= {"aliases": self.aliases} if self.aliases else {}
        content |= {"covariates": self.covariates} if self.covariates else {}
        codebook.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def read(cls, ratings: Path, codebook: Path) -> "Dataset":
        content = json.loads(codebook.read_text(encoding="utf-8"))
        tasks = [Task(**task) for task in content["tasks"]]
        table = read_own_csv(ratings).drop(columns="simulated", errors="ignore")
        return cls(
            with_whole_answers(table),
            tasks,
            content["simulated"],
            content.get("groups", {}),
            content.get("aliases", {}),
            content.get("covariates", {}),
        )


def trial_number(dataset: Dataset) -> Indices:
    """Number each person's answers to an item 1, 2, ...; a row without an answer gets 0.

    The order is that of the `trial` column if there is one, and of the rows otherwise.
    """
    ratings = dataset.ratings
    rows = np.flatnonzero(dataset.category >= 0)
    if "trial" in ratings:
        trials = ratings["trial"].to_numpy(dtype=np.float64, na_value=np.inf)
        rows = rows[np.argsort(trials[rows], kind="stable")]
    cells = pd.Series(dataset.person_index[rows] * len(dataset.items) + dataset.item_index[rows])
    numbers = np.zeros(len(ratings), dtype=np.int64)
    numbers[rows] = cells.groupby(cells).cumcount().to_numpy() + 1
    return numbers


def first_trials(dataset: Dataset) -> NDArray[np.bool_]:
    """Mark the rows that hold a person's first answer to an item."""
    return trial_number(dataset) == 1
