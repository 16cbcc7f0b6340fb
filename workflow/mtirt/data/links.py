"""Which persons can be compared: those joined by a chain of items that they answered."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mtirt.data.dataset import Dataset
from mtirt.spelling import list_some


def unlinked_tasks(dataset: Dataset) -> dict[str, int]:
    """Return the tasks whose raters fall into groups with no item in common, and how many."""
    n_persons = len(dataset.persons)
    n_nodes = n_persons + len(dataset.items)
    counts = {}
    for index, task in enumerate(dataset.tasks):
        rows = (dataset.category >= 0) & (dataset.task_index == index)
        person, item = dataset.person_index[rows], n_persons + dataset.item_index[rows]
        graph = coo_array((np.ones(len(person)), (person, item)), shape=(n_nodes, n_nodes))
        _, group = connected_components(graph, directed=False)
        counts[task.name] = len(np.unique(group[person]))
    return {task: count for task, count in counts.items() if count > 1}


def link_caution(dataset: Dataset) -> str | None:
    if not (tasks := unlinked_tasks(dataset)):
        return None
    return (
        f"In {list_some(tasks)}, the raters fall into as many as {max(tasks.values())} groups with "
        "no item in common. These tasks cannot tell a difference between the groups from one "
        "between their items, so comparisons across groups rest on the priors."
    )
