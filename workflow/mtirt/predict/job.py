"""Everything that needs each rating under each draw, in one pass over the posterior."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.arrays import Floats
from mtirt.data.dataset import Dataset
from mtirt.fit.stored import AnyPosterior, open_stored
from mtirt.predict.averages import Averages
from mtirt.predict.correction import RemoveShift, shift_is_removed
from mtirt.predict.odds import precision_for
from mtirt.predict.pointwise import CRITERIA
from mtirt.predict.psis import pareto_limit
from mtirt.predict.recovered import RecoveredIcc
from mtirt.predict.tables import item_scores, read_converged, write_flagged
from mtirt.predict.tiles import tiles


@dataclass(frozen=True, eq=False)
class Predictions:
    ratings: pd.DataFrame
    pointwise: pd.DataFrame
    recovered: pd.DataFrame


def predict_model(
    ratings: Path,
    codebook: Path,
    posterior: Path,
    diagnostics: Path,
    remove_shift: RemoveShift,
    seed: int,
    out_ratings: Path,
    out_pointwise: Path,
    out_recovered: Path,
) -> None:
    """Write one model's predicted and corrected ratings, pointwise criteria and recovered ICCs."""
    dataset = Dataset.read(ratings, codebook)
    flags = read_converged(diagnostics), dataset.simulated
    with open_stored(posterior) as stored:
        predictions = predict(dataset, stored, remove_shift, seed)
    write_flagged(predictions.ratings, *flags, out_ratings)
    write_flagged(predictions.pointwise, *flags, out_pointwise)
    write_flagged(predictions.recovered, *flags, out_recovered)


def predict(
    dataset: Dataset, posterior: AnyPosterior, remove_shift: RemoveShift, seed: int
) -> Predictions:
    removed = shift_is_removed(dataset, posterior.model, remove_shift)
    precision = precision_for(len(dataset.ratings), posterior.n_draws)
    averages = Averages(dataset, precision)
    recovered = RecoveredIcc(dataset, posterior.n_draws, seed, precision)
    for task in range(len(dataset.tasks)):
        recovered.start(task)
        for tile in tiles(dataset, posterior, task):
            averages.add(tile, bool(removed[task]))
            recovered.add(tile)
        recovered.finish(task)

    answered = dataset.category >= 0
    ratings = dataset.ratings.assign(
        predicted=dataset.to_rating(np.nanargmax(averages.probabilities, axis=1)),
        predicted_style_free=dataset.to_rating(averages.style_free),
        corrected=dataset.to_rating(averages.corrected),
        **_probability_columns(dataset, averages.probabilities),
    )
    pointwise = dataset.ratings.loc[answered, ["person", "task", "item"]].assign(
        **dict(zip(CRITERIA, averages.criteria[answered].T, strict=True)),
        pareto_k_limit=pareto_limit(posterior.n_draws),
    )
    return Predictions(ratings, pointwise, recovered.table())


def _probability_columns(dataset: Dataset, probabilities: Floats) -> dict[str, Floats]:
    """Rearrange [row, category] by the user's score, since tasks may differ in scale."""
    row, category = np.nonzero(~np.isnan(probabilities))
    scores, column = np.unique(
        item_scores(dataset)[dataset.item_index[row], category], return_inverse=True
    )
    columns = np.full((len(scores), len(probabilities)), np.nan)
    columns[column, row] = probabilities[row, category]
    return {f"p_{score}": values for score, values in zip(scores, columns, strict=True)}
