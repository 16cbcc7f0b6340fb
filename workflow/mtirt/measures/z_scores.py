"""Within-person z-scores, the correction that needs no model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mtirt.arrays import Floats
from mtirt.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class ZScores:
    """One value for each row, running as in the user's file; NaN without an answer."""

    z: Floats
    rating: Floats  # mapped back linearly, so it can lie beyond the ends of the scale


def z_scores(dataset: Dataset, per_task: bool = True) -> ZScores:
    """Standardise each person's answers as given, within each task or over all tasks.

    Every scale is first stretched to run from 0 to 1. A person whose answers do not vary has z = 0.
    The way back gives everyone the mean of all the answers and the pooled within-person SD.
    """
    steps = dataset.items["n_categories"].to_numpy()[dataset.item_index] - 1
    place = pd.Series(np.where(dataset.category >= 0, dataset.category / steps, np.nan))
    block = dataset.task_index if per_task else np.zeros_like(dataset.task_index)
    own = place.groupby([block, dataset.person_index])
    varies = own.transform("max") > own.transform("min")
    z = ((place - own.transform("mean")) / own.transform("std")).where(varies, 0 * place)
    variance = own.transform("var").where(place.notna()).groupby(block).transform("mean")
    back = place.groupby(block).transform("mean") + z * np.sqrt(variance.fillna(0))
    return ZScores(
        z=np.where(dataset.recoded, -z, z) + 0.0,  # the sum turns -0 into 0
        rating=np.asarray(dataset.to_rating(back.to_numpy() * steps), dtype=np.float64),
    )
