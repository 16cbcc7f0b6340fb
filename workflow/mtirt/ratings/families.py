"""The families: how a person's level and style, and an item's thresholds, give an answer.

Thresholds and categories are on the first axis. `level` is key * alpha * theta + scale * shift.
stan/functions/families.stan has the same formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mtirt.core.arrays import Floats
from mtirt.render import references

_WEIGHT_OFFSETS = {"centred": 0.0, "as_printed": 0.5}


def threshold_weights(n_categories: int, style_weights: str = "centred") -> Floats:
    """Return w_s, the weight of gamma at thresholds s = 1..K-1."""
    steps = np.arange(1, n_categories, dtype=np.float64)
    return n_categories / 2 - steps + _WEIGHT_OFFSETS[style_weights]


def linear_predictor(
    level: Floats | float,
    beta: Floats,
    scale: Floats | None = None,
    gamma: Floats | None = None,
    weights: Floats | None = None,
) -> Floats:
    values = level - (beta if scale is None else scale * beta)
    if gamma is not None and weights is not None:
        values += np.multiply.outer(weights, gamma)
    return values


@dataclass(frozen=True, kw_only=True)
class Family:
    number: int  # its branch in Stan and C++
    # From the level, thresholds, stretch, gamma and gamma's weights to as many log odds.
    predictor: Callable[..., Floats]
    # From those to the categories' log probabilities, up to a constant.
    logits: Callable[[Floats], Floats]
    # From the number of categories to how gamma moves each threshold, at least roughly.
    weights: Callable[[int, str], Floats]
    # From the counts of a task's categories to thresholds that roughly give them.
    start: Callable[[Floats], Floats]
    # From free numbers, which the priors are on, to thresholds.
    thresholds: Callable[[Floats], Floats] = np.asarray
    stretches: bool = True  # lambda multiplies the thresholds
    # Only the partial credit family has derivatives by hand and predictions from products of odds.
    # Any other runs on finite differences and in log space.
    tuned: bool = False
    # For the methods text. The first runs up to "the person's trait".
    method: str
    details: tuple[str, ...] = ()
    slope_source: references.Reference


def _partial_credit_logits(predictor: Floats) -> Floats:
    logits = np.empty((len(predictor) + 1, *predictor.shape[1:]), predictor.dtype)
    logits[0] = 0
    for index, step in enumerate(predictor):  # several times faster than np.cumsum
        np.add(logits[index], step, out=logits[index + 1])
    return logits


PARTIAL_CREDIT = Family(
    number=1,
    predictor=linear_predictor,
    logits=_partial_credit_logits,
    weights=threshold_weights,
    start=lambda counts: -np.diff(np.log(counts)),
    tuned=True,
    method=f"the partial credit model ({references.PCM}), in which the log odds of a category "
    "against the one below are",
    slope_source=references.GPCM,
)


def _middle(beta: Floats) -> Floats:
    return (beta[(len(beta) - 1) // 2] + beta[len(beta) // 2]) / 2


def _graded_predictor(
    level: Floats,
    beta: Floats,
    scale: Floats | None = None,
    gamma: Floats | None = None,
    weights: Floats | None = None,
) -> Floats:
    """Adding gamma could put the thresholds out of order, so it spreads them from their middle."""
    if gamma is not None and weights is not None and len(beta) > 1:
        middle = _middle(beta)
        beta = middle + np.exp((weights[0] - weights[1]) * gamma) * (beta - middle)
    return linear_predictor(level, beta, scale)


def _graded_weights(n_categories: int, style_weights: str) -> Floats:
    """A unit of gamma then narrows the answers about as much as under partial credit."""
    return threshold_weights(n_categories) * (n_categories**2 - 4) / 45


def _graded_logits(predictor: Floats) -> Floats:
    """The difference of two cumulative probabilities, as a product that stays exact far out."""
    logits = np.zeros((len(predictor) + 1, *predictor.shape[1:]))
    logits[1:] -= np.logaddexp(0, -predictor)
    logits[:-1] -= np.logaddexp(0, predictor)
    # Rounding closes a gap if the stretch is near 0.
    gaps = np.maximum(predictor[:-1] - predictor[1:], np.finfo(np.float64).tiny)
    logits[1:-1] += np.log(-np.expm1(-gaps))
    return logits


def _graded_start(counts: Floats) -> Floats:
    below = np.cumsum(counts)[:-1]
    return np.log(below / (counts.sum() - below))


def _rising(free: Floats) -> Floats:
    """A wide gap stays, a narrow one is bent above 0.001, and the mean stays."""
    gaps = 0.001 + 0.25 * np.logaddexp(0, np.diff(free, axis=0) / 0.25)
    rising = np.cumulative_sum(gaps, axis=0, include_initial=True)
    return rising + (free - rising).mean(axis=0)


_RISING = (
    "The priors were on free numbers, and each gap g between those became 0.001 + 0.25 log(1 + "
    "exp(4g)), so that the thresholds rose."
)
GRADED = Family(
    number=2,
    predictor=_graded_predictor,
    logits=_graded_logits,
    start=_graded_start,
    thresholds=_rising,
    slope_source=references.GRM,
    weights=_graded_weights,
    method=f"the graded response model ({references.GRM}), in which the log odds of answering in a "
    "category or above are",
    details=(
        "In the graded response model, any γ spread the thresholds from their middle by the "
        "factor exp(γ (K² − 4)/45), for K categories.",
        _RISING,
    ),
)
# Its categories are a slider's bands. Within one, the predictor is linear in the answer.
SLIDER = replace(
    GRADED,
    weights=lambda n_bands, _: threshold_weights(n_bands),
    method=f"a continuous graded response model (after {references.GRM}), in which the log odds of "
    "answering at a point of the slider or above are",
    details=(
        "A slider's threshold was piecewise linear in the answer, between eight knots that "
        "left each end and the centre a probability of its own. Any γ spread the knots' thresholds "
        "from their middle by the factor exp(γ).",
        _RISING,
    ),
)


def _tree_predictor(
    level: Floats,
    beta: Floats,
    scale: Floats | None = None,
    gamma: Floats | None = None,
    weights: Floats | None = None,
) -> Floats:
    """Return the log odds of the higher branch at each node, from the lowest step to the highest.

    In the middle lie the direction and then, on an odd scale, the midpoint against all else.
    """
    low, high = (len(beta) - 1) // 2, len(beta) // 2
    moderation = 0.0 if scale is None else np.log(scale)
    direction = level - _middle(beta)
    nodes = np.empty((len(beta), *direction.shape))
    nodes[:low] = moderation - beta[:low]
    nodes[high + 1 :] = -moderation - beta[high + 1 :]
    nodes[high] = beta[high] - beta[low] + (0 if gamma is None else gamma)
    nodes[low] = direction
    return nodes


def _tree_logits(nodes: Floats) -> Floats:
    low, high = (len(nodes) - 1) // 2, len(nodes) // 2
    yes = -np.logaddexp(0, -nodes)
    no, logits = yes - nodes, np.empty((len(nodes) + 1, *nodes.shape[1:]))
    logits[high] = yes[high]
    aside = no[high] if high > low else 0
    down, up = aside + no[low], aside + yes[low]
    for step in range(1, low + 1):
        logits[low - step + 1], down = down + yes[low - step], down + no[low - step]
        logits[high + step], up = up + no[high + step], up + yes[high + step]
    logits[0], logits[-1] = down, up
    return logits


def _tree_weights(n_categories: int, style_weights: str) -> Floats:
    centred = threshold_weights(n_categories)
    return np.where(abs(centred) == 0.5, centred, 0)


def _tree_start(counts: Floats) -> Floats:
    low, high = (len(counts) - 2) // 2, (len(counts) - 1) // 2
    below, above = np.cumsum(counts)[:-1], np.cumsum(counts[::-1])[-2::-1]
    beta = np.log(np.where(np.arange(len(below)) < low, below / counts[1:], counts[:-1] / above))
    gap = np.log(counts[high] / (below[low] + above[high])) if high > low else 0
    beta[[low, high]] = np.log(below[low] / above[high]) + np.array([-gap, gap]) / 2
    return beta


TREE = Family(
    number=3,
    predictor=_tree_predictor,
    logits=_tree_logits,
    weights=_tree_weights,
    start=_tree_start,
    stretches=False,
    method=f"a response tree ({references.TREE}), in which a person takes the midpoint or not, "
    "then a direction, then each further step outward or not, and the log odds of the high "
    "direction are",
    details=(
        "In the tree, each choice had its own item parameter. Any γ was added to the log odds "
        "of the midpoint, and any λ divided the odds of each step outward.",
    ),
    slope_source=references.TREE,
)
FAMILIES = {"partial_credit": PARTIAL_CREDIT, "graded": GRADED, "tree": TREE}
