"""How well each version of a score agrees with something that it did not see."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mtirt.arrays import Floats

HELD_OUT = "held-out raters"
# The correction as it would have been, in a task that was left without it.
WITHHELD = "withheld"
VERSIONS = ("raw", "z", "corrected", "estimate")
COLUMNS = ["level", "task", "criterion", "version", "r", "low", "high", "gain", "gain_se", "n"]
FEWEST_PAIRS = 4  # Fisher's z has variance 1 / (n - 3)
_NO_SPREAD = 1e-9
NEARLY_ONE = 1 - 1e-15


def judge(scores: dict[str, Floats], criterion: Floats, signed: bool = True) -> pd.DataFrame:
    """Correlate [unit, trial] scores with the criterion, and average over the trials.

    `gain` is r less that of "raw". Unless `signed`, it counts away from zero, since a valid score
    may well fall as the criterion rises. Intervals and SEs treat the units as a sample.
    """
    both = np.isfinite(scores["raw"] + criterion)
    n = int(np.median(both.sum(axis=0)))
    found = {name: _correlate(values, criterion, both) for name, values in scores.items()}
    raw, raw_influence = found["raw"]
    rows = []
    for version, (r, influence) in found.items():
        half = ndtri(0.975) / np.sqrt(n - 3) if n >= FEWEST_PAIRS else np.nan
        z = np.arctanh(np.clip(r, -NEARLY_ONE, NEARLY_ONE))
        own, base = (1, 1) if signed else np.sign([r, raw])
        gain, moved = own * r - base * raw, own * influence - base * raw_influence
        se = np.sqrt(moved @ moved) if np.isfinite(gain) else np.nan
        rows.append((version, r, np.tanh(z - half), np.tanh(z + half), gain, se, n))
    return pd.DataFrame(rows, columns=COLUMNS[COLUMNS.index("version") :])


def _correlate(x: Floats, y: Floats, both: np.ndarray) -> tuple[float, Floats]:
    """Return the mean r of the trials that have one, and each unit's influence on it."""
    rs, influence = [], np.zeros(len(x))
    for trial, units in enumerate(both.T):
        pair = np.array([x[units, trial], y[units, trial]])
        if units.sum() >= FEWEST_PAIRS and pair.std(axis=1).min() > _NO_SPREAD:
            a, b = (pair - pair.mean(axis=1, keepdims=True)) / pair.std(axis=1, keepdims=True)
            rs.append(r := float(np.mean(a * b)))
            influence[units] += (a * b - r * (a**2 + b**2) / 2) / units.sum()
    return (float(np.mean(rs)), influence / len(rs)) if rs else (np.nan, influence)
