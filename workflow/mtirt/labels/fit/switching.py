"""Find chains that disagree on which class is which."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from mtirt.labels.data.dataset import Indices, LabelData
from mtirt.labels.fit.effect_guide import annotator_shares


def agreeing_chains(confusion: NDArray, data: LabelData) -> tuple[list[int], bool]:
    """Return the chains that may be averaged, and whether any chain has its classes switched.

    Each chain's true classes are matched with the answers that they mostly get. The chains that
    match each class with its own name are kept, or else the largest group that match alike. Only
    known labels can show that the annotators are mostly wrong, so only then may all chains say so.
    """
    weights = annotator_shares(data)
    typical = np.einsum("ajkc,j->akc", confusion.mean(axis=1, dtype=np.float64), weights)
    matches = [tuple(linear_sum_assignment(table, maximize=True)[1]) for table in typical]
    own_names, commonest = tuple(range(len(data.classes))), Counter(matches).most_common(1)[0][0]
    kept = own_names if own_names in matches else commonest
    chains = [chain for chain, match in enumerate(matches) if match == kept]
    unexplained = kept != own_names and not _known_labels_bear_out(np.array(kept), data)
    return chains, len(chains) < len(matches) or unexplained


def _known_labels_bear_out(match: Indices, data: LabelData) -> bool:
    known = data.known[data.item]
    answers, known = data.label[known >= 0], known[known >= 0]
    return bool((answers == match[known]).sum() > (answers == known).sum())
