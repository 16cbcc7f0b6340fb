"""The recommended table of items, and the ranking of those that need another label."""

import numpy as np
import pandas as pd

from mtirt.labels.decide.scores import choices
from mtirt.labels.decide.tables import class_columns


def mix_items(
    tables: dict[str, pd.DataFrame], weights: dict[str, float], classes: list[str]
) -> pd.DataFrame:
    """Mix tables that list the same items in the same order.

    Averaged ends of intervals would be no interval. So the ends are the outermost of the models',
    which hold at least 95% of the mixture. A model's own effects have no place in a mixture.
    """
    parts = [tables[model] for model in weights]
    if len(parts) == 1:
        return parts[0].drop(columns=["converged", "simulated"])
    shares = class_columns(classes)
    averaged = [*shares, "difficulty", "value_of_label"]
    mean: pd.DataFrame = sum(tables[model][averaged] * weight for model, weight in weights.items())
    return pd.DataFrame(
        {
            "item": parts[0]["item"],
            "label": [classes[k] for k in choices(mean[shares].to_numpy()).argmax(axis=1)],
            **mean[shares],
            "n_labels": parts[0]["n_labels"],
            "known": parts[0]["known"],
            "difficulty": mean["difficulty"],
            "difficulty_low": np.min([part["difficulty_low"] for part in parts], axis=0),
            "difficulty_high": np.max([part["difficulty_high"] for part in parts], axis=0),
            "value_of_label": mean["value_of_label"],
        }
    )


def rank_for_labelling(open_items: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """Put first the items about whose class one more label is expected to tell most."""
    ranked = open_items.assign(probability=open_items[class_columns(classes)].max(axis=1))
    ranked = ranked.sort_values(
        ["value_of_label", "probability"], ascending=[False, True], kind="stable"
    )
    columns = ["rank", "item", "value_of_label", "label", "probability", "n_labels", "difficulty"]
    return ranked.assign(rank=np.arange(len(ranked)) + 1)[columns]
