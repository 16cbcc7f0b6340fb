"""The items under a fast fit. Each is predicted from counts that leave its own labels out.

That gives the leave-one-out density at no cost. It also keeps an annotator with two labels from
vouching for themselves.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

from mtirt.core.arrays import Floats, Indices
from mtirt.labels.fit.variational import Tally, choose, shares
from mtirt.labels.predict.items import ItemPredictions
from mtirt.labels.relabel import value_of_label

_BLOCK_VALUES = 200_000
_MOST_REUSES = 8


def predict_fast(tallies: Sequence[Tally]) -> ItemPredictions:
    """Average over the optima."""
    first, data = tallies[0], tallies[0].data
    joints = [_left_out(tally) for tally in tallies]
    possible = [first.where_possible(joint) for joint in joints]
    memberships = [softmax(joint, axis=1) for joint in possible]
    probabilities = first.by_class(np.mean(memberships, axis=0))
    # The density is from the optimum that never saw the item, if there is one.
    judge = np.argmin([tally.is_fitted for tally in tallies], axis=0)
    elpd = np.choose(judge, [logsumexp(joint, axis=1) for joint in possible])
    return ItemPredictions(
        probabilities=probabilities,
        unaided=first.by_class(np.mean([softmax(joint, axis=1) for joint in joints], axis=0)),
        elpd=elpd,
        pareto_k=np.zeros(len(elpd)),
        pareto_k_limit=1.0,
        difficulty=_difficulty(tallies, np.hstack(memberships) / len(tallies)),
        alpha=np.zeros((len(elpd), 0)),
        value_of_label=value_of_label(data, probabilities),
    )


def _left_out(tally: Tally) -> Floats:
    """Return the log probability of each item's labels and of each state."""
    data, (crowd, weight) = tally.data, tally.weights
    cells = data.incidence.tocoo()  # equal repeats are one cell
    item, (annotator, label) = cells.row, np.divmod(cells.col, len(data.classes))
    pair = np.unique(item * np.int64(len(data.annotators)) + annotator, return_inverse=True)[1]
    n_own = np.bincount(pair, cells.data)[pair] * tally.is_fitted[item]
    right = tally.by_class(tally.membership)[item, label] * cells.data
    others = (tally.record[annotator, 0] - np.bincount(pair, right)[pair]).clip(0)
    ability = others + crowd * tally.usual_record[0]
    ability /= tally.record.sum(axis=1)[annotator] - n_own + crowd

    states = tally.states - tally.membership * data.is_informative[:, None]
    joint, totals = np.log(shares(states)), tally.counts.sum(axis=2)
    intercept, slope = (part.T for part in tally.line)
    step = _BLOCK_VALUES // joint.shape[1]
    for at in (slice(start, start + step) for start in range(0, len(item), step)):
        own, who, said = tally.membership[item[at]], annotator[at], label[at]
        chance = (tally.counts[who, :, said] - own * cells.data[at, None]).clip(0)
        chance += weight * (intercept[said] + ability[at, None] * slope[said])
        chance /= (totals[who] - own * n_own[at, None]).clip(0) + weight
        first = item[at][0]
        summing = csr_array((cells.data[at], (item[at] - first, np.arange(len(own)))))
        joint[first : item[at][-1] + 1] += summing @ np.log(chance)
    return joint


def _difficulty(tallies: Sequence[Tally], membership: Floats) -> Floats:
    """The interval spans the item's likely states, and the error of each state's rate."""
    workload = tallies[0].data.workload
    rates = 1 - np.concatenate(
        [np.einsum("j,jsc,sc->s", workload, each.rows, each.is_right) for each in tallies]
    )
    seen = np.concatenate([each.counts.sum(axis=(0, 2)) for each in tallies])
    margin, mean = 1.96 * np.sqrt(rates * (1 - rates) / (seen + 1)), membership @ rates

    def quantile(values: Floats, level: float) -> Floats:
        order = np.argsort(values)
        return values[order][(membership[:, order].cumsum(axis=1) < level).sum(axis=1)]

    low, high = quantile(rates - margin, 0.025), quantile(rates + margin, 0.975)
    return np.column_stack([mean, np.minimum(low, mean), np.maximum(high, mean)]).clip(0, 1)


def replicate_fast(tallies: Sequence[Tally], rng: np.random.Generator) -> Iterator[Indices]:
    """Give every item a new state, within its class if that is known; keep who labelled it."""
    data = tallies[0].data
    for tally in cycle(tallies):
        rows = tally.draw_rows(rng)
        # The last row serves the items whose class is not known.
        allowed = np.vstack([tally.is_right.T, np.ones(len(tally.states))])
        # Where the rows far outnumber the labels, drawing them is the dear part.
        for _ in range(np.clip(rows.size // len(data.label), 1, _MOST_REUSES)):
            weights = rng.standard_gamma(tally.states).clip(1e-30)
            state = choose(shares(allowed * weights)[data.known], rng)
            yield choose(rows[data.annotator, state[data.item]], rng)
