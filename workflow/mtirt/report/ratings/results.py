"""A rating study's results, each read once and only when a part of the report asks for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from mtirt.data.dataset import Dataset
from mtirt.decide.comparison import OVERALL, ranked_models
from mtirt.decide.recommendation import Recommendation
from mtirt.decide.rule import harmed_tasks, recommend, withhold
from mtirt.report.page.blocks import Notice
from mtirt.report.shared.cautions import recorded_cautions
from mtirt.report.shared.study_files import StudyFiles
from mtirt.report.shared.wording import listing

_IDS = ("person", "task", "item", "subscale")
_TEXT = ("scale", "other_scale", "group", "reference", "version", "model", "note", "flags")
_TEXT_COLUMNS = (*_IDS, *_TEXT, "reason", "of", "versus", "criterion", "other_task")


@dataclass(frozen=True, eq=False)
class Results:
    files: StudyFiles
    study: dict[str, Any]

    def table(self, name: str) -> pd.DataFrame:
        """Read a table in which absent text is "", and an absent number NaN."""
        table = self.files.table(name, _TEXT_COLUMNS)
        return table.fillna({column: "" for column in _TEXT_COLUMNS if column in table})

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
    def by_rule(self) -> Recommendation:
        """The decision as it would be without `correct_with`."""
        if not self.decision.forced:
            return self.decision
        n_tasks = self.n_answered_tasks
        advice = recommend(self.ranked, self.transfer, n_tasks, "auto", self.decision.simulated)
        tried = advice.model == self.decision.model
        return withhold(advice, harmed_tasks(self.validity) if tried else [], n_tasks)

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
