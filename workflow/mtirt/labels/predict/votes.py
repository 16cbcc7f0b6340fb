"""Majority vote, in the tables of the fitted models."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.parameters import Floats
from mtirt.labels.predict.annotators import leading_annotator_columns
from mtirt.labels.predict.chance import chance_columns, sum_of_others
from mtirt.labels.predict.tables import item_table
from mtirt.predict.tables import write_flagged


def write_majority_vote(
    labels: Path, codebook: Path, items: Path, annotators: Path, diagnostics: Path
) -> None:
    data = LabelData.read(labels, codebook)
    for table, path in zip(majority_vote(data), (items, annotators), strict=True):
        write_flagged(table, True, data.simulated, path)
    nothing_sampled = {
        "converged": True,
        **dict.fromkeys(["rhat_max", "ess_bulk_min"]),
        **dict.fromkeys(["divergences", "gradient_evaluations", "sampler_seconds"], 0),
        "simulated": data.simulated,
    }
    diagnostics.write_text(json.dumps(nothing_sampled, indent=2) + "\n", encoding="utf-8")


def majority_vote(data: LabelData) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables of items and of annotators. What only a model can give is left empty."""
    one_hot, n_items = np.eye(len(data.classes)), len(data.items)
    votes = data.votes
    shares = np.where(data.known[:, None] >= 0, one_hot[data.known], _shares(votes))
    winners = _shares(shares == shares.max(axis=1, keepdims=True))

    difficulty = np.full((n_items, 3), np.nan)
    labelled = votes.sum(axis=1) > 0
    difficulty[labelled, 0] = 1 - (winners * _shares(votes)).sum(axis=1)[labelled]
    items = item_table(data, shares, difficulty, np.zeros((n_items, 0)), np.full(n_items, np.nan))

    total = np.bincount(data.annotator)
    right = np.bincount(data.annotator, winners[data.item, data.label])
    low, high = betaincinv(right + 0.5, total - right + 0.5, [[0.025], [0.975]])  # Jeffreys'
    rate = right / total
    accuracy = np.array([rate, np.minimum(low, rate), np.maximum(high, rate)])
    # Raw shares take one or two other annotators for the truth, and blame this one for their slips.
    others = _shares(sum_of_others(data, one_hot[data.label]) + 1 / len(data.classes))
    columns = {**leading_annotator_columns(data, accuracy), **chance_columns(data, others)}
    return items, pd.DataFrame(columns)


def _shares(counts: np.ndarray) -> Floats:
    filled = np.where(counts.any(axis=1, keepdims=True), counts, 1.0)
    return filled / filled.sum(axis=1, keepdims=True)
