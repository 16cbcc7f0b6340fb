"""Group contrasts in what can be counted: scale scores, and extreme and midpoint answers."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mtirt.arrays import Floats, Mask
from mtirt.data.dataset import Dataset
from mtirt.scores.cells import Cells
from mtirt.scores.group_pairs import Contrast, GroupPairs, Pair
from mtirt.scores.means import person_scores
from mtirt.scores.pooling import NO_VARIANCE, pool
from mtirt.scores.versions import Version, scale_ends

_OTHER_ITEMS = "the groups answered partly different items, which adds to the difference"


def score_contrasts(
    dataset: Dataset, groups: GroupPairs, versions: list[Version], model: str
) -> Iterator[Contrast]:
    scores = {version.name: person_scores(dataset, version) for version in versions}
    for index, scale in enumerate(dataset.traits["trait"]):
        for pair in groups.among(dataset.trait_index == index):
            for name, each in scores.items():
                blank = pair.contrast("scale_score", scale, name, model * (name == "corrected"))
                yield welch(blank, pair, each.value[:, index], each.sets[:, index])


def rate_contrasts(
    dataset: Dataset, groups: GroupPairs, versions: list[Version], model: str
) -> Iterator[Contrast]:
    """Compare the persons' shares of such answers, over all tasks that have them and in each."""
    low, high = (end[:, np.newaxis] for end in scale_ends(dataset, dataset.task_index))
    sizes = np.array([task.n_categories for task in dataset.tasks])
    kinds: dict[str, tuple[Mask, Callable[[Floats], Mask]]] = {
        "extreme_rate": (sizes > 2, lambda ratings: (ratings == low) | (ratings == high)),
        "midpoint_rate": (sizes % 2 == 1, lambda ratings: 2 * ratings == low + high),
    }
    shape = len(dataset.persons), len(dataset.tasks)
    cell = dataset.person_index * shape[1] + dataset.task_index
    cells = Cells(dataset, cell, shape[0] * shape[1], dataset.item_index)
    answers = cells.n_answers.reshape(shape)
    for measure, (possible, is_such) in kinds.items():
        rates = {}
        for version in (each for each in versions if each.name in ("raw", "corrected")):
            blocks = (is_such(block).astype(np.float64) for block in version.blocks(dataset))
            rates[version.name] = np.nan_to_num(cells.average(blocks).means).reshape(*shape, -1)
        tasks = np.flatnonzero(possible)
        parts = [("", tasks)] if len(tasks) > 1 else []
        parts += [(dataset.tasks[task].name, np.array([task])) for task in tasks]
        for scale, part in parts:
            weights = answers[:, part] / answers[:, part].sum(axis=1, keepdims=True).clip(1)
            for pair in groups.among(np.isin(dataset.task_index, part)):
                for name, values in rates.items():
                    sets = np.einsum("pt,pts->ps", weights, values[:, part])
                    blank = pair.contrast(measure, scale, name, model * (name == "corrected"))
                    yield welch(blank, pair, sets.mean(axis=1), sets)


def welch(blank: Contrast, pair: Pair, value: Floats, sets: Floats) -> Contrast:
    """Fill in Welch's test of the persons' `value`, pooled over their [person, set] `sets`."""
    if pair.obstacle:
        return blank
    sides = sets[pair.persons], sets[pair.reference_persons]
    n = np.array([[len(side)] for side in sides])
    variances = np.array([side.var(axis=0, ddof=1) for side in sides])
    difference = float(value[pair.persons].mean() - value[pair.reference_persons].mean())
    if variances.max() < NO_VARIANCE:
        return replace(blank, note="the scores do not vary within the groups")
    errors = (variances / n).mean(axis=1)
    df = errors.sum() ** 2 / (errors**2 / (n[:, 0] - 1)).sum()
    pooled = pool(sides[0].mean(axis=0) - sides[1].mean(axis=0), errors.sum(), df)
    low, high = pooled.interval(difference)
    within = ((n - 1) * variances).sum(axis=0).mean() / (n.sum() - 2)
    return replace(
        blank,
        difference=difference,
        low=float(low),
        high=float(high),
        df=float(pooled.df),
        p_value=float(pooled.p_value(difference)),
        standardised=difference / np.sqrt(within),
        note="" if pair.same_items else _OTHER_ITEMS,
    )
