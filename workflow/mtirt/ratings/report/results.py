"""A rating study's results as the parts of its report read, tabulate and word them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mtirt.io.tables import TEXT_COLUMNS
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.decide.comparison import OVERALL, ranked_models
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.render.blocks import Column, Notice, Table, Text
from mtirt.render.provenance import StudyFiles, recorded_cautions
from mtirt.render.wording import fixed, listing

ALL_TASKS = "(all tasks)"
_MOST_PLAIN_ROWS = 24
_MOST_ROWS = 20_000
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Results:
    files: StudyFiles
    study: dict[str, Any]

    def table(self, name: str) -> pd.DataFrame:
        """Read a table in which absent text is "", and an absent number NaN."""
        table = self.files.table(name)
        return table.fillna({column: "" for column in TEXT_COLUMNS if column in table})

    @cached_property
    def dataset(self) -> Dataset:
        paths = self.files.paths
        return Dataset.read(paths["data/ratings.csv"], paths["data/codebook.json"])

    @cached_property
    def data_cautions(self) -> list[str]:
        return recorded_cautions(self.files, self.study) if "data/checks.txt" in self.files else []

    @cached_property
    def scored_as_given(self) -> bool:
        """If not, a step of 1 is a bin or a listed category, and no point of the user's scale."""
        binned = "answer_in_file" in self.dataset.ratings
        return not binned and not any(task.labels for task in self.dataset.tasks)

    @cached_property
    def diagnostics(self) -> dict[str, dict[str, Any]]:
        return self.files.diagnostics(list(self.study["models"]))

    @cached_property
    def decision(self) -> Recommendation:
        return Recommendation.read(self.files.paths["recommendation.json"])

    @cached_property
    def n_answered_tasks(self) -> int:
        return len(pd.unique(self.dataset.task_index[self.dataset.category >= 0]))

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return self.table("model_comparison.csv")

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The comparison over all tasks, by model, from best to worst."""
        return self.comparison[self.comparison["task"] == OVERALL].set_index("model")

    @cached_property
    def ranked(self) -> dict[str, bool]:
        """The models from best to worst, with whether each converged."""
        return ranked_models(self.comparison)

    @cached_property
    def transfer(self) -> pd.DataFrame:
        return self.table("transfer.csv")

    @cached_property
    def validity(self) -> pd.DataFrame:
        return self.table("validity.csv")

    @cached_property
    def contrasts(self) -> pd.DataFrame | None:
        return self.table("group_contrasts.csv") if "group_contrasts.csv" in self.files else None

    def label(self, model: str) -> str:
        return model if self.ranked[model] else f"{model} (not converged)"

    def unconverged(self, models: Iterable[str]) -> list[Notice]:
        """Warn of those of `models` that did not converge, ahead of their numbers."""
        failed = [model for model in dict.fromkeys(models) if not self.ranked.get(model, True)]
        if not failed:
            return []
        whose = "its" if len(failed) == 1 else "their"
        text = f"{listing(failed)} did not converge. Do not report {whose} results below."
        return [Notice(text, "bad")]

    @property
    def examined(self) -> str:
        """Name the model behind the checks and parameters, and say why it is that one."""
        model = self.decision.examined
        if self.decision.model:
            return f"{model}, the model that corrected the ratings"
        if len(self.transfer):
            role = "the model that was tested for a shared style"
        elif len(self.ranked) == 1:
            role = "the study's only model"
        else:
            role = f"the best {'converged ' * self.decision.converged}model by LOO"
        return f"{model}, {role} (no correction was applied)"


def table_of(
    caption: str,
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    highlighted: pd.Series | None = None,
    searchable: bool = False,
) -> Table:
    """Show the frame's `columns`. A long table is always searchable, and a huge one is cut."""
    shown: Text = caption
    if len(frame) > _MOST_ROWS:
        shown = f"{caption} Only the first {_MOST_ROWS:,} of {len(frame):,} rows are shown."
    rows = frame[list(columns)].head(_MOST_ROWS).astype(object).to_numpy().tolist()
    marked = [] if highlighted is None else np.flatnonzero(highlighted.head(_MOST_ROWS)).tolist()
    searchable = searchable or len(rows) > _MOST_PLAIN_ROWS
    return Table(shown, list(columns.values()), rows, searchable, marked)


def interval_columns(
    value: str, title: str, group: str, prefix: str = "", decimals: int = 2
) -> dict[str, Column]:
    """An estimate and the ends of its interval, which are `prefix` and low or high."""
    titles = {value: title, f"{prefix}low": "Low", f"{prefix}high": "High"}
    return {
        name: Column(each, decimals, group=group, signed=name != value)
        for name, each in titles.items()
    }


def or_all_tasks(tasks: pd.Series) -> pd.Series:
    return tasks.where(tasks != OVERALL, ALL_TASKS)


def quoted_list(names: Iterable[str]) -> str:
    """Name the first few of the user's tasks or groups, as typed, and count the rest."""
    return listing((f"“{name}”" for name in names), _MOST_NAMED)


def extent(values: Iterable[float], decimals: int = 2) -> str:
    """Give the range, or one number if its ends print alike. "By 1 to 2" could name an end."""
    ordered = sorted(values)
    low, high = fixed(ordered[0], decimals), fixed(ordered[-1], decimals)
    return low if low == high else f"between {low} and {high}"
