"""Carry an answer from the person's own distribution into the style-free one.

An answer y occupies the interval [F(y-1), F(y)] of the distribution with style. Its corrected
value is the expected category over that interval of the target distribution, G:
the number of thresholds, less for each s the share of the interval that lies below G(s).

A person with a large lambda follows the items' leaning further, and so gets another scale score.
That may be style or trait, and the ratings cannot tell. Taken all for style, real scale scores
came out less valid than raw ones. Taken all for trait, a difference in style alone grew. So half
of it is kept, and nothing of what the person's group and covariates predict.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from mtirt.core.arrays import Floats, Indices, Mask
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.regressors import design_matrix, regressors_of
from mtirt.ratings.fit.posterior import AnyPosterior, Posterior
from mtirt.ratings.model import Model
from mtirt.ratings.predict.probabilities import Distribution, accumulate
from mtirt.sampling.draws import Draws

RemoveShift = Literal["auto"] | bool
# Below this width, rounding in the cumulative probabilities would show in the result.
_NARROW = {np.float64: 1e-7, np.float32: 1e-3}
_KEPT = 0.5
_PERSONS_AT_ONCE = 1000


def keyed_both_ways(dataset: Dataset, model: Model) -> NDArray[np.bool_]:
    """For each task: is its shift informed by a trait with answered items of two keys?

    A vignette's key, 0, counts as one.
    """
    answered = dataset.items.iloc[np.unique(dataset.item_index[dataset.category >= 0])]
    mixed = answered[answered.groupby("trait_index")["key"].transform("nunique") > 1]
    both = np.isin(np.arange(len(dataset.tasks)), mixed["task_index"])
    return np.full_like(both, both.any()) if model.multitask else both


def shift_is_removed(
    dataset: Dataset, model: Model, remove_shift: RemoveShift | Mask
) -> NDArray[np.bool_]:
    """For each task: does `corrected` remove the shift?

    Only items keyed both ways tell acquiescence from what a person's traits have in common.
    """
    if isinstance(remove_shift, np.ndarray):  # settled already, by other data
        return remove_shift
    if remove_shift == "auto":
        return keyed_both_ways(dataset, model)
    if not isinstance(remove_shift, bool):
        raise ValueError(f"remove_shift is {remove_shift!r}; give 'auto', True or False.")
    return np.full(len(dataset.tasks), remove_shift)


def corrected_category(category: Indices, styled: Distribution, target: Distribution) -> Floats:
    """Return each row's corrected category, averaged over draws."""
    shares = shares_below(category, styled, target)
    return (len(shares) - shares.sum(axis=0)).mean(axis=1)


def shares_below(category: Indices, styled: Distribution, target: Distribution) -> Floats:
    """Return the share of the answer's interval below each G(s), as [threshold, row, draw].

    This is the cumulative distribution of the style-free answer, given the answer and the draw.
    """
    rows = np.arange(len(category))
    width = styled.probabilities[category, rows]
    narrow, start = _NARROW[width.dtype.type], np.zeros_like(width)
    for lower, mass in enumerate(styled.probabilities[:-1]):
        np.add(start, mass, out=start, where=(category > lower)[:, np.newaxis])
    share = accumulate(target.probabilities[:-1].copy())
    share -= start
    share *= 1 / np.maximum(width, narrow)
    share.clip(0, 1, out=share)
    if width.min() < narrow:
        row, draw = np.nonzero(width < narrow)
        share[:, row, draw] = _in_log_space(
            category[row], styled.logits[:, row, draw], target.logits[:, row, draw]
        )
    return share


def _in_log_space(category: Indices, styled: Floats, target: Floats) -> Floats:
    """Do the same from [category, case] logits, counting from the nearer end of the scale."""
    styled, target = (log_softmax(each.astype(np.float64), axis=0) for each in (styled, target))
    top = len(styled) - 1
    scale = np.arange(top + 1)[:, np.newaxis]
    below = np.logaddexp.reduce(np.where(scale < category, styled, -np.inf))
    above = np.logaddexp.reduce(np.where(scale > category, styled, -np.inf))
    from_top = above < below
    start = np.minimum(below, above)
    width = styled[category, np.arange(len(category))]
    cumulative = np.logaddexp.accumulate(np.where(from_top, target[::-1], target))[:-1]
    with np.errstate(divide="ignore"):  # log 0, where the threshold lies before the interval
        overlap = cumulative + np.log(-np.expm1(np.minimum(start - cumulative, 0)))
    passed = np.exp(np.minimum(overlap - width, 0))
    return np.where(from_top, 1 - passed[::-1], passed)


class ItemPull:
    def __init__(self, dataset: Dataset, source: AnyPosterior) -> None:
        self._source = source
        self._regressors = regressors_of(dataset) if source.model.keeps_item_pull else []
        self._design = self._design_of(dataset)
        self._coefficients = np.zeros((self._design.shape[1], source.n_draws))
        # Without regressors the typical lambda is 1.
        if self._regressors:
            for start in range(0, len(self._design), _PERSONS_AT_ONCE):
                persons = slice(start, start + _PERSONS_AT_ONCE)
                self._coefficients += self._design[persons].T @ np.log(self._scale(persons))
            products = self._design.T @ self._design
            self._coefficients = np.linalg.pinv(products, 1e-10) @ self._coefficients

    def of(self, persons: slice) -> Draws | None:
        """Return [person, draw]: the multiple of an item's location that stays in the target."""
        if not self._source.model.keeps_item_pull:
            return None
        return self._kept(self._design[persons], self._scale(persons))

    def of_new(self, dataset: Dataset, posterior: Posterior) -> Draws | None:
        """The same for persons whom the fit has not seen, in the same draws."""
        if posterior.gamma_scale is None or not posterior.model.keeps_item_pull:
            return None
        return self._kept(self._design_of(dataset), posterior.gamma_scale[:, 0])

    def _kept(self, design: Floats, scale: Draws) -> Draws:
        return _KEPT * (np.exp(design @ self._coefficients) - scale)

    def _design_of(self, dataset: Dataset) -> Floats:
        return np.pad(design_matrix(dataset, self._regressors), ((0, 0), (1, 0)), constant_values=1)

    def _scale(self, persons: slice) -> Draws:
        values = self._source.block("gamma_scale", persons)
        assert values is not None
        return values[:, 0]


def with_item_pull(dataset: Dataset, posterior: Posterior) -> Posterior:
    if posterior.item_pull is not None:
        return posterior
    return replace(posterior, item_pull=ItemPull(dataset, posterior).of(slice(None)))
