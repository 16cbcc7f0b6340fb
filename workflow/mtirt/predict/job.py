"""Everything that needs each rating under each draw, in one pass over the posterior."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.data.dataset import Dataset
from mtirt.fit.posterior import Posterior, read_posterior
from mtirt.predict.correction import RemoveShift, corrected_category, shift_is_removed
from mtirt.predict.pointwise import CRITERIA, pointwise_criteria
from mtirt.predict.probabilities import Floats, Predictor, chunks
from mtirt.predict.recovered import RecoveredIcc
from mtirt.predict.tables import item_scores, read_converged, write_flagged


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
    predictions = predict(dataset, read_posterior(posterior), remove_shift, seed)
    write_flagged(predictions.ratings, *flags, out_ratings)
    write_flagged(predictions.pointwise, *flags, out_pointwise)
    write_flagged(predictions.recovered, *flags, out_recovered)


def predict(
    dataset: Dataset, posterior: Posterior, remove_shift: RemoveShift, seed: int
) -> Predictions:
    n_rows, n_draws = len(dataset.ratings), posterior.beta.shape[-1]
    answered = dataset.category >= 0
    removed = shift_is_removed(dataset, posterior.model, remove_shift)
    probabilities = np.full((n_rows, dataset.items["n_categories"].max()), np.nan)
    style_free = np.zeros(n_rows, dtype=np.int64)
    corrected = np.where(answered, dataset.category, np.nan)
    criteria = np.empty((n_rows, len(CRITERIA)))
    recovered = RecoveredIcc(dataset, n_draws, seed)

    for rows in (np.flatnonzero(answered), np.flatnonzero(~answered)):
        for chunk in chunks(dataset, rows, n_draws):
            predictor = Predictor(chunk, posterior)
            styled, free = predictor.with_style, predictor.without_style
            means = styled.probabilities.mean(axis=2)
            probabilities[chunk.rows, : len(means)] = means.T
            style_free[chunk.rows] = free.probabilities.mean(axis=2).argmax(axis=0)
            if not answered[chunk.rows[0]]:
                continue
            category = dataset.category[chunk.rows]
            criteria[chunk.rows] = pointwise_criteria(styled.log_probability(category))
            recovered.add(chunk, predictor)
            if predictor.style_acts:
                target = free if removed[chunk.task_index] else predictor.with_shift_only
                corrected[chunk.rows] = corrected_category(category, styled, target)

    ratings = dataset.ratings.assign(
        predicted=dataset.to_rating(np.nanargmax(probabilities, axis=1)),
        predicted_style_free=dataset.to_rating(style_free),
        corrected=dataset.to_rating(corrected),
        **_probability_columns(dataset, probabilities),
    )
    pointwise = dataset.ratings.loc[answered, ["person", "task", "item"]].assign(
        **dict(zip(CRITERIA, criteria[answered].T, strict=True))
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
