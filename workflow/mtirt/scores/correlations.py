"""Pearson's r between scale scores, pooled over plausible sets as Fisher's z, and between norms."""

from itertools import combinations

import numpy as np
import pandas as pd

from mtirt.arrays import Floats
from mtirt.data.dataset import Dataset
from mtirt.norms.estimate import Norms
from mtirt.norms.validity import FEWEST_PAIRS, NEARLY_ONE
from mtirt.scores.means import PersonScores
from mtirt.scores.pooling import NO_VARIANCE, pool


def scale_correlations(dataset: Dataset, scores: dict[str, PersonScores]) -> pd.DataFrame:
    """One row for each pair of scales, over the persons who have both."""
    names = list(dataset.traits["trait"])
    scored = ~np.isnan(scores["raw"].value)
    rows = []
    for a, b in combinations(range(len(names)), 2):
        both = scored[:, a] & scored[:, b]
        found = {
            name: correlate(each.sets[both, a], each.sets[both, b]) for name, each in scores.items()
        }
        note = ""
        if both.sum() < FEWEST_PAIRS:
            note = f"fewer than {FEWEST_PAIRS} persons have both scores"
        elif undefined := [name for name, values in found.items() if np.isnan(values[0])]:
            note = f"a score does not vary between persons in: {', '.join(undefined)}"
        numbers = [number for values in found.values() for number in values]
        rows.append((names[a], names[b], both.sum(), *numbers, note))
    columns = [name + end for name in scores for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["scale", "other_scale", "n_persons", *columns, "note"])


def norm_correlations(means: pd.DataFrame, norms: Norms) -> pd.DataFrame:
    """Norms borrow from each other, which inflates their r. `latent` is the model's own."""
    raw = means.dropna(subset="raw").pivot(index="item", columns="task", values="raw")
    rows = []
    for (task, other), latent in norms.correlations.items():
        both = raw[[task, other]].dropna().to_numpy()
        if len(both) >= FEWEST_PAIRS:
            rows.append((task, other, len(both), correlate(both[:, :1], both[:, 1:])[0], latent))
    return pd.DataFrame(rows, columns=["task", "other_task", "n_items", "raw", "latent"])


def correlate(x: Floats, y: Floats) -> tuple[float, float, float]:
    """Return r and its interval from [person, set] scores, or NaN if a set has none.

    The correlation of the sets' means would overstate that of the style-free answers.
    """
    n = len(x)
    if n < FEWEST_PAIRS:
        return np.nan, np.nan, np.nan
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    xx, yy, xy = (np.einsum("ps,ps->s", *pair) for pair in ((x, x), (y, y), (x, y)))
    if min(xx.min(), yy.min()) < n * NO_VARIANCE:
        return np.nan, np.nan, np.nan
    z = np.arctanh((xy / np.sqrt(xx * yy)).clip(-NEARLY_ONE, NEARLY_ONE))
    low, high = pool(z, 1 / (n - 3), np.inf).interval(z.mean())
    return float(np.tanh(z.mean())), float(np.tanh(low)), float(np.tanh(high))
