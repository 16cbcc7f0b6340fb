"""Settings that decide a fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sampler:
    chains: int = 4
    warmup: int = 500
    draws: int = 1000
    seed: int = 1
    adapt_delta: float = 0.8
    max_treedepth: int = 10


@dataclass(frozen=True)
class PaperPriors:
    """SDs of independent priors; for alpha and gamma_scale, the SD of the logarithm."""

    beta: float = 3.0
    alpha: float = 0.5
    theta: float = 1.0
    gamma: float = 1.0
    gamma_scale: float = 0.5
    gamma_shift: float = 1.0


@dataclass(frozen=True)
class PooledPriors:
    """Scales of the half-normal priors on learned SDs, except where noted."""

    task_threshold: float = 2.0  # the SD of tau itself
    item_location: float = 1.0
    item_threshold: float = 0.5
    alpha: float = 0.5
    theta: float = 1.0
    gamma: float = 1.0
    gamma_scale: float = 0.5
    gamma_shift: float = 0.5
    lkj: float = 2.0  # shape of the prior on correlations
    group: float = 1.0  # the SD of the groups' means itself
    # Upper ends of two half-normals. Beyond them, a few huge slopes or stretches can stand in for
    # other terms, which gives the posterior several modes.
    alpha_limit: float = 0.4
    gamma_scale_limit: float = 0.6
    # Without items keyed both ways, a shared shift and correlated traits describe the same thing.
    # This firmer shape leaves it to the shift.
    lkj_unkeyed: float = 30.0

    def lkj_shape(self, shift_rivals_it: bool) -> float:
        return max(self.lkj, self.lkj_unkeyed) if shift_rivals_it else self.lkj


@dataclass(frozen=True)
class LabelPriors:
    """Priors of the annotator models. Scales are half-normal, except where noted."""

    prevalence: float = 3.0  # Dirichlet count of each class
    correct: float = 4.8  # dawid_skene: Dirichlet count on the diagonal
    wrong: float = 3.2  # dawid_skene: the counts off the diagonal, in all
    accuracy: float = 0.8  # pooled models: centre of the typical annotator's accuracy
    typical: float = 1.0  # the SD of the typical annotator's log odds around that
    annotator: float = 1.0  # SDs between annotators
    discrimination: float = 0.5  # binary_irt: the SD of log discrimination
    difficulty: float = 1.0  # additive: the SD between items
    log_difficulty: float = 0.5  # the same for flattening and multiplicative
    coefficient: float = 1.0  # the SD itself of a standardised predictor's coefficient
    lead: float = 0.3  # pooled models: how far a typical right answer may miss a clear lead


PRIOR_PRESETS = {"paper": PaperPriors, "pooled": PooledPriors}
