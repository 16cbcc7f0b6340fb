"""The recommended correction, applied to a study's ratings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.data.dataset import Dataset
from mtirt.decide.recommendation import Recommendation
from mtirt.predict.correction import RemoveShift
from mtirt.predict.tables import read_converged
from mtirt.scores.draws import read_thinned, spread
from mtirt.scores.plausible import StyleFree, as_ratings, style_free_answers
from mtirt.scores.versions import Version, all_versions, keyed, turned_items

INTERNAL_SETS = 200
WRITTEN_SETS = 20
_FIRST_COLUMNS = ["person", "task", "item", "rating"]


@dataclass(frozen=True, eq=False)
class Applied:
    dataset: Dataset
    recommendation: Recommendation
    converged: bool
    style_free: StyleFree
    versions: list[Version]

    @classmethod
    def read(
        cls,
        dataset: Dataset,
        recommendation: Recommendation,
        posteriors: dict[str, Path],
        predictions: dict[str, Path],
        diagnostics: dict[str, Path],
        remove_shift: RemoveShift,
        seed: int,
    ) -> "Applied":
        """Open only the files of the recommended model."""
        model, converged = recommendation.model, recommendation.converged
        raw = as_ratings(dataset, dataset.category)
        if model is None:
            style_free = StyleFree.unchanged(dataset, WRITTEN_SETS)
            versions = all_versions(dataset, raw, None)
            return cls(dataset, recommendation, converged, style_free, versions)
        posterior = read_thinned(posteriors[model], INTERNAL_SETS)
        withheld = recommendation.withheld
        style_free = style_free_answers(
            dataset, posterior, remove_shift, INTERNAL_SETS, seed, withheld
        )
        stored = pd.read_csv(predictions[model], usecols=["corrected"])
        corrected = np.where(dataset.ratings["task"].isin(withheld), raw, stored["corrected"])
        converged = converged and read_converged(diagnostics[model])
        versions = all_versions(dataset, corrected, style_free.sets)
        return cls(dataset, recommendation, converged, style_free, versions)

    def models(self, tasks: pd.Series) -> pd.Series:
        return tasks.map({task: self.recommendation.model_of(task) for task in tasks.unique()})

    def written_sets(self) -> np.ndarray:
        """Return [row, set] ratings."""
        sets = self.style_free.sets
        return as_ratings(self.dataset, sets[:, spread(sets.shape[1], WRITTEN_SETS)])

    def corrected_table(self) -> pd.DataFrame:
        dataset, free = self.dataset, self.style_free
        ends = as_ratings(dataset, np.column_stack([free.low, free.high]))
        versions = {version.name: version for version in self.versions}
        origin = "set by correct_with" if self.recommendation.forced else "as recommended"
        table = dataset.ratings[_FIRST_COLUMNS].assign(
            corrected=versions["corrected"].ratings,
            model=self.models(dataset.ratings["task"]),
            corrected_sd=free.sd,
            corrected_low=ends.min(axis=1),  # a recoded item runs the other way
            corrected_high=ends.max(axis=1),
            z=versions["z"].z,
            z_rating=versions["z"].ratings,
            z_overall=versions["z_overall"].z,
            z_overall_rating=versions["z_overall"].ratings,
            reason=np.where(
                dataset.ratings["task"].isin(self.recommendation.withheld),
                "withheld, since it would make the means worse; see validity.csv",
                f"{origin}; style: {self.recommendation.verdict}; see recommendation.json",
            ),
            **self._scoring_key(),
            keyed_rating=pd.array(keyed(dataset, versions["raw"].ratings), dtype="Int64"),
            keyed=keyed(dataset, versions["corrected"].ratings),
        )
        return table.join(dataset.ratings.drop(columns=_FIRST_COLUMNS))

    def plausible_table(self) -> pd.DataFrame:
        dataset, sets = self.dataset, self.written_sets()
        table = dataset.ratings[_FIRST_COLUMNS].assign(
            **_numbered("plausible", sets),
            model=self.models(dataset.ratings["task"]),
            **self._scoring_key(),
            **_numbered("keyed", keyed(dataset, sets)),
        )
        return table.join(dataset.ratings.drop(columns=_FIRST_COLUMNS))

    def _scoring_key(self) -> dict[str, Any]:
        """What it takes to average a long table by person or group."""
        dataset = self.dataset
        return {
            **({"group": dataset.ratings["person"].map(dataset.groups)} if dataset.groups else {}),
            "scale": dataset.traits["trait"].to_numpy()[dataset.trait_index],
            "key": np.where(turned_items(dataset), -1, 1)[dataset.item_index],
        }


def _numbered(name: str, sets: np.ndarray) -> dict[str, Any]:
    return {f"{name}_{n}": pd.array(values, dtype="Int64") for n, values in enumerate(sets.T, 1)}
