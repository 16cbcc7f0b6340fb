"""The job that scores every result against gold labels. Nothing is chosen from its output."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtirt.job_log import progress
from mtirt.labels.data.dataset import Indices, LabelData
from mtirt.labels.data.gold import read_gold
from mtirt.labels.decide.recommendation import is_converged
from mtirt.labels.decide.scores import calibration_bins, item_scores, mean_scores, smoothed_shares
from mtirt.labels.decide.tables import class_probabilities, read_diagnostics, read_items
from mtirt.own_csv import write_csv

RECOMMENDED = "recommended"
SMOOTHED_VOTES = "smoothed_votes"
GUESSING = "guessing"


def score_against_gold(
    labels: Path,
    codebook: Path,
    gold: Path,
    model_items: dict[str, Path],
    items: Path,
    diagnostics: dict[str, Path],
    scores: Path,
    calibration: Path,
) -> None:
    data = LabelData.read(labels, codebook)
    chosen = read_items(items, data.items)
    tables = {model: read_items(path, data.items) for model, path in sorted(model_items.items())}
    by_item = score_items(data, read_gold(gold, data), {RECOMMENDED: chosen, **tables})
    if by_item[RECOMMENDED].empty:
        progress.warning("No item is scored: each has a known label, or no gold label.")

    converged = dict.fromkeys(by_item, True) | {RECOMMENDED: bool(chosen["converged"].all())}
    converged |= {model: is_converged(own) for model, own in read_diagnostics(diagnostics).items()}
    means = pd.DataFrame([{"model": model, **mean_scores(own)} for model, own in by_item.items()])
    bins = pd.concat(
        {model: calibration_bins(own) for model, own in by_item.items()}, names=["model"]
    ).reset_index("model")
    for table, path in ((means, scores), (bins, calibration)):
        flagged = table.assign(converged=table["model"].map(converged), simulated=data.simulated)
        write_csv(flagged, path, float_format="%.10g")


def score_items(
    data: LabelData, truth: Indices, tables: dict[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """Score tables of items, and the two baselines, on the same items."""
    # A known label is an input of the fit, so the fit gets it right for free.
    scored = (truth >= 0) & (data.known < 0)

    def score(probabilities: NDArray[np.float64]) -> pd.DataFrame:
        # The added column is for gold classes that the study lacks.
        return item_scores(np.pad(probabilities[scored], ((0, 0), (0, 1))), truth[scored])

    votes = np.zeros((len(data.items), len(data.all_classes)))
    votes[:, [data.all_classes.index(name) for name in data.classes]] = data.votes
    return {
        **{name: score(class_probabilities(own, data.all_classes)) for name, own in tables.items()},
        SMOOTHED_VOTES: score(smoothed_shares(votes)),
        GUESSING: score(np.full_like(votes, 1 / len(data.all_classes))),
    }
