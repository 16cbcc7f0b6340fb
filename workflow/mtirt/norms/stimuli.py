"""Which tasks are ratings of stimuli, and not questionnaires.

Raters of a stimulus judge one thing, so one who strays from the rest is noisy. A person who strays
on a questionnaire is different, and must keep a full weight.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse.csgraph import connected_components

from mtirt.data.dataset import Dataset
from mtirt.norms.additive import fit_additive
from mtirt.summing import summer

Stimuli: TypeAlias = Literal["auto"] | Sequence[str]

FEWEST_STIMULI = 10
_LONGEST_SCALE = 30  # items that a questionnaire's single trait seldom exceeds
# Ratings of an item, in multiples of the items. So many mark a survey, and leave little to gain.
_SURVEY_SAMPLE = 5


def stimulus_tasks(dataset: Dataset, stimuli: Stimuli = "auto") -> list[str]:
    """Return the tasks that the study names or, under "auto", those that look the part."""
    if stimuli != "auto":
        return [task.name for task in dataset.tasks if task.name in stimuli]
    rated = dataset.items.iloc[np.unique(dataset.item_index[dataset.category >= 0])]
    n_items = rated["task"].value_counts()
    possible = [
        task.name
        for task in dataset.tasks
        if n_items.get(task.name, 0) >= FEWEST_STIMULI and not task.reversed and not task.subscales
    ]
    groups = [
        tasks
        for tasks in sharing_stimuli(dataset, possible, np.maximum)
        if any(_is_about_its_items(dataset, task) for task in tasks)
    ]
    # Beside stimuli that were rated on several scales, a lone task is a side questionnaire.
    found = {name for tasks in [g for g in groups if len(g) > 1] or groups for name in tasks}
    return [name for name in possible if name in found]


def sharing_stimuli(
    dataset: Dataset, tasks: Sequence[str], of: np.ufunc = np.minimum
) -> list[list[str]]:
    """Group the tasks. Two belong together if both have most items `of` the shorter, or longer."""
    if not tasks:
        return []
    items = dataset.items[dataset.items["task"].isin(tasks)]
    place = items["task"].map({name: at for at, name in enumerate(tasks)}).to_numpy(np.int64)
    stimulus, ids = items["item"].factorize()
    has = summer(place, len(tasks)) @ summer(stimulus, len(ids)).T
    shared = (has @ has.T).toarray()
    sizes = shared.diagonal()
    n_groups, group = connected_components(2 * shared > of.outer(sizes, sizes))
    return [list(compress(tasks, group == g)) for g in range(n_groups)]


def _is_about_its_items(dataset: Dataset, task: str) -> bool:
    rows = np.flatnonzero((dataset.ratings["task"] == task) & (dataset.category >= 0))
    n_items = len(np.unique(dataset.item_index[rows]))
    ratings_each = len(rows) / n_items
    if ratings_each > _SURVEY_SAMPLE * n_items:
        return False
    fitted = fit_additive(dataset, rows, dataset.category.astype(np.float64))
    long = n_items > min(_LONGEST_SCALE, ratings_each)
    return long or fitted.items.variance > fitted.persons.variance
