"""Stimulus norms from raters who differ in level, spread and consistency.

For stimulus i, rater j and the vector over tasks, each task standardised:

    y_ij = offset_j + spread_j * (consistency_j * q_i + e_ij)     q_i ~ MVN(0, S), e_ij ~ MVN(0, E)

A rater is careless, with a consistency of 0, or attentive, with one from a normal around 1. The
prior is on the consistency and not on the slope, or a rater who hardly varies would outweigh all
the others. The fit is variational EM. docs/methods.md gives the reasons.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit, stdtrit

from mtirt.core.arrays import Floats, Indices, Mask, summer

_MOST_ROUNDS, _SETTLED = 100, 1e-3
_ROUNDS_FOR_CORRELATIONS = 40
# The priors, each as a guess and the number of observations that it is worth.
_ANSWERS_BEHIND_SPREAD = 10
_CELLS_BEHIND_HALO, _STIMULI_BEHIND_SIGNAL = 20, 1
_ATTENTIVE, _RATERS_BEHIND_ATTENTIVE = 0.9, 10
_CONSISTENCY_SD, _RATERS_BEHIND_CONSISTENCY = 0.3, 4
_SHARE_OF_PLAIN_MEAN = 0.25
_ROUNDING = 1 / 12  # the variance that whole-number answers hide
_LEAST_EIGENVALUE = 0.02  # of a correlation matrix that was estimated pair by pair


@dataclass(frozen=True, eq=False)
class Consensus:
    """The arrays over stimulus and task are NaN where nobody gave a rating."""

    estimate: Floats
    margin: Floats  # half of the 95% interval
    weight: Floats  # of each rater; 1 on average
    correlations: Floats  # between the tasks' true norms


def find_consensus(stimulus: Indices, rater: Indices, ratings: Floats) -> Consensus:
    """`ratings` has a row for each pair of stimulus and rater, and NaN in the tasks that it lacks.

    Stimuli and raters are numbered from 0 without gaps, and every task has a rating.
    """
    model = _Model(_Ratings(stimulus, rater, ratings))
    for _ in range(_MOST_ROUNDS):
        before = model.norms()
        model.update_stimuli()
        model.update_offsets()
        model.update_consistencies()
        model.update_noise()
        if np.abs(model.norms() - before).max() < _SETTLED:
            break
    return model.consensus()


class _Ratings:
    """Standardised ratings, sorted by their pattern: the set of tasks that a row has."""

    def __init__(self, stimulus: Indices, rater: Indices, ratings: Floats) -> None:
        self.patterns, pattern = np.unique(~np.isnan(ratings), axis=0, return_inverse=True)
        order = np.argsort(pattern, kind="stable")
        self.stimulus, self.rater, self.pattern = stimulus[order], rater[order], pattern[order]
        ends = np.searchsorted(self.pattern, np.arange(len(self.patterns) + 1))
        self.slices = [slice(*pair) for pair in pairwise(ends)]
        self.given: Mask = self.patterns[self.pattern]
        self.mean = np.nanmean(ratings, axis=0)
        self.sd = np.sqrt(np.nanvar(ratings, axis=0) + _ROUNDING)
        self.values = np.nan_to_num((ratings[order] - self.mean) / self.sd)
        self.by_stimulus = summer(self.stimulus, int(stimulus.max()) + 1)
        self.by_rater = summer(self.rater, int(rater.max()) + 1)
        self.by_pattern = summer(self.pattern, len(self.patterns))
        self.rated = self.by_stimulus @ self.given > 0
        self.n_answers = self.by_rater @ self.given.sum(axis=1)
        self.pairs = _outer(self.patterns, self.patterns)


def _outer(a: Floats | Mask, b: Floats | Mask) -> Floats:
    return (a[..., :, np.newaxis] * b[..., np.newaxis, :]).astype(np.float64)


def _diagonals(matrices: Floats) -> Floats:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def _summed(to: csr_array, weights: Floats, source: csr_array, matrices: Floats) -> Floats:
    """For each unit of `to`: the weighted sum, over its rows, of their `source` unit's matrix."""
    flat = (to * weights) @ source.T @ matrices.reshape(len(matrices), -1)
    return flat.reshape(-1, *matrices.shape[1:])


def _correlations(covariance: Floats) -> Floats:
    sd = np.sqrt(covariance.diagonal())
    return covariance / np.outer(sd, sd)


def _covariance(products: Floats, counts: Floats, unrelated: float) -> Floats:
    """Estimate pair by pair, as if `unrelated` more observations had shown no correlation."""
    sd = np.sqrt(products.diagonal() / counts.diagonal())
    correlations = products / np.maximum(counts + unrelated, 1) / np.outer(sd, sd)
    np.fill_diagonal(correlations, 1)
    values, vectors = np.linalg.eigh(correlations)
    return (vectors * values.clip(_LEAST_EIGENVALUE)) @ vectors.T * np.outer(sd, sd)


class _Model:
    """Each `*_error` is the posterior variance of what it names."""

    def __init__(self, data: _Ratings) -> None:
        self.data = data
        (n_stimuli, n_tasks), n_raters = data.rated.shape, len(data.n_answers)
        self.identity = identity = np.eye(n_tasks)
        self.q, self.q_error = np.zeros((n_stimuli, n_tasks)), np.zeros((n_stimuli, 1, 1))
        self.offset, self.offset_error = np.zeros((n_raters, n_tasks)), np.zeros((n_raters, 1, 1))
        self.spread, self.attentive = np.ones(n_raters), np.full(n_raters, _ATTENTIVE)
        self.consistency, self.consistency_error = np.ones(n_raters), np.zeros(n_raters)
        self.if_attentive, self.if_attentive_error = self.consistency, self.consistency_error
        self.signal, self.offset_covariance = 0.3 * identity, 0.2 * identity
        self.level, self.consistency_variance = np.zeros(n_tasks), _CONSISTENCY_SD**2
        self._set_noise(0.7 * identity)

    def _set_noise(self, noise: Floats) -> None:
        pairs = self.data.pairs
        self.noise = noise
        self.precisions = np.linalg.inv(noise * pairs + self.identity * (1 - pairs)) * pairs

    def _whitened(self, values: Floats) -> Floats:
        parts = zip(self.data.slices, self.precisions, strict=True)
        return np.concatenate([values[rows] @ precision for rows, precision in parts])

    def _signals(self) -> Floats:
        """The ratings without their rater's offset and spread."""
        data = self.data
        return data.given * (data.values - self.offset[data.rater]) / self.spread[data.rater, None]

    def _information(self, weights: Floats) -> Floats:
        """Of each stimulus, where each row has this weight."""
        data = self.data
        return _summed(data.by_stimulus, weights, data.by_pattern, self.precisions)

    def _slope(self) -> float:
        return float(np.average(self.if_attentive * self.spread, weights=self.attentive))

    def norms(self) -> Floats:
        """What the average attentive rater would answer."""
        return self.level + self._slope() * self.q

    def update_stimuli(self) -> None:
        step = self._stimuli_given(self.signal, self._evidence(), _STIMULI_BEHIND_SIGNAL)
        self.q, self.q_error, self.signal = step

    def _evidence(self) -> tuple[Floats, Floats]:
        """What the raters say of each stimulus: the information and the score."""
        data, consistency = self.data, self.consistency[self.data.rater]
        pull = data.by_stimulus @ (consistency[:, None] * self._whitened(self._signals()))
        return self._information(consistency**2 + self.consistency_error[data.rater]), pull

    def _stimuli_given(
        self, signal: Floats, evidence: tuple[Floats, Floats], unrelated: int
    ) -> tuple[Floats, Floats, Floats]:
        """Return q, its error, and the next S."""
        error = np.linalg.inv(np.linalg.inv(signal) + evidence[0])
        q, both = np.matvec(error, evidence[1]), _outer(self.data.rated, self.data.rated)
        products = ((_outer(q, q) + error) * both).sum(axis=0)
        return q, error, _covariance(products, both.sum(axis=0), unrelated)

    def _latent_correlations(self) -> Floats:
        """Shrinking S is good for the norms, but would bias it as a figure to report."""
        signal, evidence = self.signal, self._evidence()
        for _ in range(_ROUNDS_FOR_CORRELATIONS):
            signal = self._stimuli_given(signal, evidence, 0)[2]
        return _correlations(signal).clip(-1, 1)

    def update_offsets(self) -> None:
        data, spread = self.data, self.spread[self.data.rater]
        prior = np.linalg.inv(self.offset_covariance)
        information = _summed(data.by_rater, spread**-2, data.by_pattern, self.precisions)
        self.offset_error = np.linalg.inv(information + prior)
        slope = (self.consistency * self.spread)[data.rater, None]
        left = self._whitened(data.values - slope * self.q[data.stimulus]) / spread[:, None] ** 2
        self.offset = np.matvec(self.offset_error, data.by_rater @ left + prior @ self.level)
        self.level = np.average(self.offset, axis=0, weights=self.attentive)
        apart = self.offset - self.level
        products = np.tensordot(self.attentive, _outer(apart, apart) + self.offset_error, 1)
        counts = np.full_like(products, self.attentive.sum())
        self.offset_covariance = _covariance(products, counts, len(self.identity))

    def _by_the_others(self) -> tuple[Floats, Floats]:
        """Each row's q and its variance, from the other raters of that stimulus in that task."""
        data, noise = self.data, self.noise.diagonal()
        consistency = self.consistency[data.rater, None] * data.given
        information, pull = (
            ((data.by_stimulus @ own)[data.stimulus] - own) / noise
            for own in (consistency**2, consistency * self._signals())
        )
        error = 1 / (information + 1 / self.signal.diagonal())
        return data.given * error * pull, error

    def update_consistencies(self) -> None:
        """Raters are judged by the others alone, or one could become the consensus."""
        data, prior = self.data, self.consistency_variance
        q, unsure = self._by_the_others()
        # Tasks whose norms and halos both correlate repeat the same evidence.
        repeats = np.vdot(_correlations(self.signal), _correlations(self.noise)) / len(self.noise)
        weighted = q / (self.noise.diagonal() + unsure) / repeats
        error = 1 / (data.by_rater @ np.vecdot(weighted, q) + 1 / prior)
        mean = error * (data.by_rater @ np.vecdot(weighted, self._signals()) + 1 / prior)
        share = (self.attentive.sum() + _ATTENTIVE * _RATERS_BEHIND_ATTENTIVE) / (
            len(mean) + _RATERS_BEHIND_ATTENTIVE
        )
        evidence = (np.log(error / prior) + mean**2 / error - 1 / prior) / 2
        self.attentive = attentive = expit(logit(share) + evidence).clip(1e-9)
        # Only the product with q is identified, so the attentive raters' mean is kept at 1.
        unit = max(float(np.average(mean, weights=attentive)), 0.5)
        self.if_attentive, self.if_attentive_error = mean, error = mean / unit, error / unit**2
        self.q, self.q_error = self.q * unit, self.q_error * unit**2
        self.signal = self.signal * unit**2
        squares = attentive @ ((mean - 1) ** 2 + error)
        self.consistency_variance = (squares + _RATERS_BEHIND_CONSISTENCY * _CONSISTENCY_SD**2) / (
            attentive.sum() + _RATERS_BEHIND_CONSISTENCY
        )
        self.consistency = attentive * mean
        self.consistency_error = attentive * (mean**2 + error) - self.consistency**2

    def update_noise(self) -> None:
        data, rater, stimulus = self.data, self.data.rater, self.data.stimulus
        consistency, error = self.consistency[rater], self.consistency_error[rater]
        left = data.given * (self._signals() - consistency[:, None] * self.q[stimulus])
        # What the residuals hide: each part's weight in a row, its units, and their matrices.
        hidden = (
            (consistency**2 + error, data.by_stimulus, stimulus, self.q_error),
            (error, data.by_stimulus, stimulus, _outer(self.q, self.q)),
            (
                self.spread[rater] ** -2,
                data.by_rater,
                rater,
                self.offset_error + np.diag(_ROUNDING / data.sd**2),
            ),
        )
        squares = left**2 + sum(w[:, None] * _diagonals(m)[unit] for w, _, unit, m in hidden)
        total = data.by_rater @ ((squares * data.given) @ (1 / self.noise.diagonal()))
        spread = np.sqrt(
            (total * self.spread**2 + _ANSWERS_BEHIND_SPREAD)
            / (data.n_answers + _ANSWERS_BEHIND_SPREAD)
        )
        spread /= np.exp(np.average(np.log(spread), weights=data.n_answers))
        change = self.spread / spread
        again = change[rater] ** 2
        products = (left.T * again) @ left + sum(
            (_summed(data.by_pattern, again * w, source, m) * data.pairs).sum(axis=0)
            for w, source, _, m in hidden
        )
        counts = data.given.T.astype(np.float64) @ data.given
        self._set_noise(_covariance(products, counts, _CELLS_BEHIND_HALO))
        self.spread = spread
        self.consistency, self.if_attentive = self.consistency * change, self.if_attentive * change

    def consensus(self) -> Consensus:
        data = self.data
        own, of_sample = self._own_error(), self._error_of_the_sample()
        with np.errstate(divide="ignore", invalid="ignore"):
            df = (self.attentive.sum() - 1) * (1 + own / of_sample) ** 2
        margin = stdtrit(df, 0.975) * np.sqrt(own + of_sample)
        weight = self.consistency.clip(0) / self.spread
        return Consensus(
            np.where(data.rated, data.mean + data.sd * self._hedged_norms(), np.nan),
            np.where(data.rated, data.sd * margin, np.nan),
            weight / max(weight.mean(), 1e-12),
            self._latent_correlations(),
        )

    def _hedged_norms(self) -> Floats:
        """Lean a little on the attentive raters' plain mean, since real norms are not normal."""
        data = self.data
        counted = self.attentive[data.rater, None] * data.given
        total = data.by_stimulus @ (counted * (data.values - self.offset[data.rater]))
        count = data.by_stimulus @ counted
        # Less than one attentive rater is no mean to lean on.
        beyond = (total - count * self._slope() * self.q) / np.maximum(count, 1)
        return self.norms() + _SHARE_OF_PLAIN_MEAN * beyond

    def _own_error(self) -> Floats:
        """The variance of a norm, given the raters. Doubt about a rater counts as noise here."""
        data, rater = self.data, self.data.rater
        doubt = _diagonals(self.offset_error)[rater] / self.spread[rater, None] ** 2
        doubt += self.consistency_error[rater, None] * self.q[data.stimulus] ** 2
        added = np.average(doubt / self.noise.diagonal(), axis=1, weights=data.given)
        prior = np.linalg.inv(self.signal)
        error = np.linalg.inv(prior + self._information(self.consistency[rater] ** 2 / (1 + added)))
        # S was estimated too (Morris 1983): the more q was shrunk, the less sure is by how much.
        shrunk = np.matvec(error, self.q @ prior)
        n_stimuli = data.rated.sum(axis=0)
        of_prior = 2 * (len(self.identity) + 1) * shrunk**2 / n_stimuli
        return self._slope() ** 2 * (_diagonals(error) + of_prior)

    def _error_of_the_sample(self) -> Floats:
        """The variance from having these attentive raters, and not others."""
        weights = self.attentive / self.attentive.sum()
        offset, slope = self.offset - self.level, self.if_attentive * self.spread - self._slope()
        of_offset = weights @ (offset**2 + _diagonals(self.offset_error))
        of_slope = weights @ (slope**2 + self.if_attentive_error * self.spread**2)
        between = of_offset + 2 * self.q * ((weights * slope) @ offset) + self.q**2 * of_slope
        return between / max(self.attentive.sum() - 1, 1e-9)
