"""What one more label would be like, from an annotator chosen in proportion to their labels."""

import numpy as np
from scipy.special import entr

from mtirt.labels.data.dataset import Indices
from mtirt.labels.parameters import Floats
from mtirt.labels.predict.draws import Draws
from mtirt.labels.predict.nodes import Singles

_PANEL = 32


class NextLabel:
    """Larger crowds are stood in for by a panel, so the cost is not items times annotators."""

    def __init__(self, draws: Draws, n_labels: Indices, rng: np.random.Generator) -> None:
        shares, classes = n_labels / n_labels.sum(), range(len(draws.prevalence))
        correct = np.exp(np.einsum("jkkd->kjd", draws.log_confusion))
        if len(shares) <= _PANEL:
            self._shares = shares
            self._panel = [draws.rows(np.arange(len(shares)), k) for k in classes]
            self._rotating = None
        else:
            self._shares = np.full(_PANEL, 1 / _PANEL)
            members = _spread_over(correct.mean(axis=(0, 2)), shares, 0.5)
            self._panel = [draws.rows(members, k) for k in classes]
            # A new panel for each class and draw leaves the chance of an error unbiased.
            self._rotating = [
                draws.rows_by_draw(
                    np.transpose([_spread_over(row, shares, rng.random()) for row in correct[k].T]),
                    k,
                )
                for k in classes
            ]
        self._plain = [
            (np.exp(self._panel[k].log_confusion), 1 - shares @ correct[k]) for k in classes
        ]

    def given(self, truth: int, factors: Singles | None) -> tuple[Singles, Floats]:
        """Turn [answer, draw] into the panel's [member, answer, draw] and each error rate."""
        if factors is None:
            return self._plain[truth]
        answers = rotating = self._panel[truth].probabilities(factors[:, None])[:, :, 0]
        if self._rotating is not None:
            rotating = self._rotating[truth].probabilities(factors[:, None])[:, :, 0]
        return answers, 1 - self._shares @ rotating[:, truth]

    def bits(self, joint: Floats) -> float:
        """Turn [class, member, answer] into the mutual information of class and answer."""
        joint = joint / joint.sum(axis=(0, 2), keepdims=True)
        apart = entr(joint.sum(axis=2)).sum(axis=0) + entr(joint.sum(axis=0)).sum(axis=1)
        return max(0.0, self._shares @ (apart - entr(joint).sum(axis=(0, 2))) / np.log(2))


def _spread_over(skill: Singles, shares: Floats, offset: float) -> Indices:
    """Take a systematic sample of annotators, from the worst to the best."""
    order = np.argsort(skill)
    return order[
        np.searchsorted(shares[order].cumsum()[:-1], (np.arange(_PANEL) + offset) / _PANEL)
    ]
