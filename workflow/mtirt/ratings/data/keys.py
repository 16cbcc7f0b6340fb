"""Find the items that run against their scale, once the codebook's keys are applied.

An item is opposed if it correlates negatively, beyond chance, with the mean of the other items of
its trait. Where many keys are wrong that mean cancels out. So if the principal component splits
the items into two camps that clearly mirror each other, the smaller camp is turned first. Stimuli
have no key, and are not judged: extreme style sets the liked ones against the disliked.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from mtirt.core.arrays import Floats, Indices
from mtirt.ratings.data.dataset import Dataset

FEWEST_PERSONS = 10
_WEAKEST_R = -0.15
# One-sided levels of the tests. The items of a scale share _LEVEL, unless their mean item-rest
# correlation reaches _COHERENT: a sound item is then far from zero, and seldom a false alarm.
_LEVEL, _COHERENT = 0.025, 0.35
# Two camps mirror each other if their sums correlate below _MIRRORED, at _CAMP_LEVEL.
_MIRRORED, _CAMP_LEVEL = -0.3, 0.1
# A weak item lies below _UNRELATED, and more than _CLEAR_GAP below the typical item.
_UNRELATED, _CLEAR_GAP = 0.1, 0.1
_LONGEST_SCALE = 30
_SHARE_OF_STIMULI = 0.4  # of the variance of the answers, that lies between the items
_POWER_STEPS = 40


def opposed_items(dataset: Dataset) -> pd.DataFrame:
    return doubtful_items(dataset).query("opposed")


def doubtful_items(dataset: Dataset) -> pd.DataFrame:
    """Return rows of `dataset.items` with `r`, their correlation with the rest, and `opposed`.

    Those that are not opposed are weak: unrelated to a scale whose other items hang together.
    """
    cells = _standard_scores(dataset)
    cells = cells[~_are_plainly_stimuli(dataset)[cells["item"]]]
    key = dataset.items["key"].to_numpy()
    found: dict[int, tuple[float, bool]] = {}
    for _, scale in cells.groupby(_linked_sets(cells, dataset)):
        item, items = pd.factorize(scale["item"].to_numpy(), sort=True)
        if len(items) > 1:
            person, z = pd.factorize(scale["person"].to_numpy())[0], scale["z"].to_numpy()
            r, n = _item_rest(person, item, z, np.ones(len(items)))
            against = _opposition(person, item, z, key[items])
            typical = np.median(r)
            weak = (r < _UNRELATED) & _is_below(r, typical - _CLEAR_GAP, n, _LEVEL / len(items))
            if typical >= _COHERENT:
                found |= {at: (own, False) for at, own in zip(items[weak], r[weak], strict=True)}
            opposed = zip(items[against < 0], against[against < 0], strict=True)
            found |= {at: (own, True) for at, own in opposed}
    rows = sorted(found)
    r, opposed = np.reshape([found[row] for row in rows], (-1, 2)).T
    return dataset.items.iloc[rows].assign(r=r, opposed=opposed.astype(bool))


def _are_plainly_stimuli(dataset: Dataset) -> NDArray[np.bool_]:
    """Mark the items of tasks whose items differ widely, and are many or rated in other tasks too.

    It is stricter than the test for norms, which a questionnaire with wrong keys can pass.
    """
    items, answered = dataset.items, dataset.category >= 0
    answers = pd.Series(dataset.category[answered], dtype=float)
    means = answers.groupby(dataset.item_index[answered]).transform("mean")
    by_task = pd.DataFrame({"answer": answers, "mean": means}).groupby(dataset.task_index[answered])
    share = items["task_index"].map(by_task["mean"].var() / by_task["answer"].var())
    shared = items["item"].duplicated(keep=False).groupby(items["task_index"]).transform("all")
    many = items.groupby("task_index")["item"].transform("size") > _LONGEST_SCALE
    keyed = (items["key"] < 0).groupby(items["task_index"]).transform("any")
    return ((share > _SHARE_OF_STIMULI) & (shared | many) & ~keyed).to_numpy()


def _standard_scores(dataset: Dataset) -> pd.DataFrame:
    """Each person's mean keyed answer to each item, standardised within the item."""
    n_items = len(dataset.items)
    answered = dataset.category >= 0
    keyed = dataset.category * dataset.items["key"].to_numpy()[dataset.item_index]
    cell = dataset.person_index * n_items + dataset.item_index
    means = pd.Series(keyed[answered], dtype=float).groupby(cell[answered]).mean()
    person, item = np.divmod(means.index.to_numpy(), n_items)
    by_item = means.groupby(item)
    sd = by_item.transform("std")
    z = (means - by_item.transform("mean")) / sd
    usable = (by_item.transform("size") >= FEWEST_PERSONS) & (sd > 0)
    return pd.DataFrame({"person": person, "item": item, "z": z})[usable]


def _linked_sets(cells: pd.DataFrame, dataset: Dataset) -> Indices:
    """Number the sets of one trait's items that common raters join."""
    item = cells["item"].to_numpy()
    trait = dataset.items["trait_index"].to_numpy()[item]
    rater, raters = pd.factorize(cells["person"].to_numpy() * len(dataset.traits) + trait)
    n_nodes = len(dataset.items) + len(raters)
    edges = (np.ones(len(item)), (item, len(dataset.items) + rater))
    return connected_components(coo_array(edges, (n_nodes, n_nodes)), directed=False)[1][item]


def _opposition(person: Indices, item: Indices, z: Floats, key: Indices) -> Floats:
    """Return the item-rest correlation of each opposed item, and 0 for the others."""
    r, n = _item_rest(person, item, z, np.ones(len(key)))
    signs = _component_signs(csr_array((z, (person, item))), key)
    turned, _ = _item_rest(person, item, z, signs)
    coherent = (signs * turned).mean() >= _COHERENT
    level = _LEVEL if coherent else _LEVEL / len(key)
    if coherent and _camps_mirror(person, z, signs[item] < 0):
        r, level = turned, _CAMP_LEVEL
    return np.where(_is_below(r, 0, n, level) & (r < _WEAKEST_R), r, 0)


def _camps_mirror(person: Indices, z: Floats, in_minority: NDArray[np.bool_]) -> bool:
    camps = (in_minority, ~in_minority)
    in_both = np.all([np.bincount(person, camp) > 0 for camp in camps], axis=0)
    sums = np.array([np.bincount(person, z * camp)[in_both] for camp in camps])
    if in_both.sum() < FEWEST_PERSONS or not np.ptp(sums, axis=1).all():
        return False
    return bool(_is_below(np.corrcoef(sums)[0, 1], _MIRRORED, int(in_both.sum()), _CAMP_LEVEL))


def _is_below(r: Floats, bound: float, n: Floats | int, level: float) -> NDArray[np.bool_]:
    """Fisher's one-sided test of correlations from n pairs."""
    distance = np.arctanh(np.clip(r, -0.9999, 0.9999)) - np.arctanh(bound)
    return (distance * np.sqrt(np.maximum(n - 3, 0)) < ndtri(level)) & (n >= FEWEST_PERSONS)


def _item_rest(person: Indices, item: Indices, z: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """Correlate each item with the mean of the others, turned by `signs`. Also count the pairs."""
    turned = z * signs[item]
    others = np.bincount(person)[person] - 1
    rest = (np.bincount(person, turned)[person] - turned) / np.maximum(others, 1)
    paired = (others > 0).astype(np.float64)
    n = np.bincount(item, paired)

    def mean(values: Floats) -> Floats:
        return np.bincount(item, values * paired) / np.maximum(n, 1)

    own, rest = z - mean(z)[item], rest - mean(rest)[item]
    spread = np.sqrt(mean(own**2) * mean(rest**2))
    return mean(own * rest) / np.where(spread > 1e-9, spread, np.inf), n


def _component_signs(scores: csr_array, key: Indices) -> Floats:
    """Return the signs of the first principal component, most of them positive.

    A tie goes against the items listed in `reversed`, and then against the later items.
    """
    loadings = np.random.default_rng(0).normal(size=len(key))
    transposed = scores.T
    for _ in range(_POWER_STEPS):
        loadings = transposed @ (scores @ loadings)
        loadings /= np.abs(loadings).max()
    signs = np.where(loadings < 0, -1.0, 1.0)
    return signs * np.sign(signs.sum() or signs @ key or signs[0])
