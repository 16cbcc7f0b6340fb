"""Read back the tables of a label study."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mtirt.data.dataset import read_own_csv

_USERS_TEXT = ("annotator", "label", "true_class", "class", "bin")


def read_table(path: Path) -> pd.DataFrame:
    return read_own_csv(path, text=_USERS_TEXT)


def read_items(path: Path, items: list[str]) -> pd.DataFrame:
    """Return one row for each of `items`, in their order."""
    return read_table(path).set_index("item").loc[items].reset_index()


def read_diagnostics(paths: dict[str, Path]) -> dict[str, dict]:
    return {model: json.loads(path.read_text(encoding="utf-8")) for model, path in paths.items()}


def class_columns(classes: list[str]) -> list[str]:
    return [f"p_{name}" for name in classes]


def class_probabilities(items: pd.DataFrame, classes: list[str]) -> NDArray[np.float64]:
    """An item without probabilities, as when it has no vote, counts as a tie of all classes."""
    return items[class_columns(classes)].astype(float).fillna(1 / len(classes)).to_numpy()
