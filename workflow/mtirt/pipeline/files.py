"""A study's files as objects: the one way in which jobs and `open_study` load and store them.

Snakemake imports this at every start, so pandas and the stages are imported when they are used.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtirt.config.settings import FAST_METHOD, FAST_NOTE
from mtirt.core.outputs import README, RECOMMENDATION

if TYPE_CHECKING:
    import pandas as pd

    from mtirt.io.tables import Columns
    from mtirt.labels.data.dataset import LabelData
    from mtirt.labels.decide import LabelRecommendation
    from mtirt.ratings.data.dataset import Dataset
    from mtirt.ratings.decide.recommendation import Recommendation
    from mtirt.ratings.study import StoredFit

RATINGS = ["data/ratings.csv", "data/codebook.json"]
LABELS = ["data/labels.csv", "data/label_codebook.json"]
FIT = ["posterior.nc", "diagnostics.json"]


@dataclass(frozen=True)
class Files:
    """A job gets its inputs and the drafts of its outputs, by their names, and no other file."""

    folder: Path
    paths: Mapping[str, Path]
    threads: int = 1
    fast: bool = False  # whether a rating study's fits are approximations

    def __getitem__(self, name: str) -> Path:
        return self.paths[name]

    def at(self, *names: str) -> list[Path]:
        return [self[name] for name in names]

    def table(self, name: str, columns: Columns = None) -> pd.DataFrame:
        from mtirt.io.tables import read_own_csv

        return read_own_csv(self[name], columns)

    def tables(self, models: Iterable[str], name: str) -> dict[str, pd.DataFrame]:
        return {model: self.table(f"{model}/{name}") for model in models}

    def record(self, name: str) -> dict[str, Any]:
        record: dict[str, Any] = json.loads(self[name].read_bytes())
        return record

    def diagnostics(self, model: str) -> dict[str, Any]:
        return self.record(f"{model}/diagnostics.json")

    def ratings(self) -> Dataset:
        from mtirt.ratings.data.dataset import Dataset

        return Dataset.read(*self.at(*RATINGS))

    def fits(self, models: Iterable[str]) -> dict[str, StoredFit]:
        from mtirt.ratings.study import StoredFit

        return {
            model: StoredFit(self[f"{model}/posterior.nc"], self.diagnostics(model)["converged"])
            for model in models
        }

    def recommendation(self) -> Recommendation:
        from mtirt.ratings.decide.recommendation import Recommendation

        return Recommendation.read(self[RECOMMENDATION])

    def labels(self) -> LabelData:
        from mtirt.labels.data.dataset import LabelData

        return LabelData.read(*self.at(*LABELS))

    def label_recommendation(self) -> LabelRecommendation:
        from mtirt.labels.decide import LabelRecommendation

        return LabelRecommendation.read(self[RECOMMENDATION])

    def write(
        self, name: str, content: pd.DataFrame | str | dict[str, Any], exact: bool = False
    ) -> None:
        """A table's numbers get ten digits, or with `exact` all of them.

        Whatever shows the numbers of fast fits names the method.
        """
        if isinstance(content, str):
            if self.fast and name.endswith((".md", README)) and FAST_NOTE not in content:
                content += f"\n{FAST_NOTE}\n"
        elif self.fast and not isinstance(content, dict) and "converged" in content:
            content = content.assign(method=FAST_METHOD)
        if isinstance(content, str | dict):
            text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
            self[name].write_text(text, encoding="utf-8")
        else:
            from mtirt.io.tables import write_csv, write_rounded

            (write_csv if exact else write_rounded)(content, self[name])

    def write_all(
        self,
        names: Iterable[str],
        contents: Iterable[pd.DataFrame | str | dict[str, Any]],
        exact: bool = False,
    ) -> None:
        for name, content in zip(names, contents, strict=True):
            self.write(name, content, exact)
