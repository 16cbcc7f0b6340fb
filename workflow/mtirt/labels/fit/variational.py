"""The fast fit: variational EM for the models in which an item is in one of a few states.

A state is a class, or one subtype of a class. In each state an annotator has a row of answer
probabilities, with a Dirichlet prior around what their one ability would lead one to expect. The
ability has a beta prior in turn. Everything then follows from expected counts of labels, which
are one sparse product away from the items' memberships.
"""

import json
import time
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy  # loads its slow parts on first use
import xarray as xr
from numpy.typing import NDArray
from scipy.special import gammaln, softmax

from mtirt.config.settings import FAST_METHOD, Sampler
from mtirt.core.arrays import Floats, Indices
from mtirt.core.log import progress
from mtirt.labels.data.dataset import LabelData, positions
from mtirt.labels.fit.posterior import agreeing_chains
from mtirt.labels.model import LABEL_MODELS, LabelModel
from mtirt.labels.settings import LabelPriors
from mtirt.sampling.draws import Fit, open_posterior

# Subtypes have many optima, which are averaged. They also adapt to each item in ways that taking
# it out of the counts cannot undo, so each start leaves out a part of the items to be judged on.
STARTS = 8
TOLERANCE = 1e-4  # in the mean change of an item's class probabilities
_FEWEST_STEPS, MOST_STEPS = 8, 2000
_SUBTYPE_COUNT = 0.1  # small, so that a subtype which is not needed empties
_LOG_WEIGHTS, _USUAL_WEIGHT = (-1.0, 8.0), 5.0
_MOST_VALUES, _FEWEST_DRAWS = 4_000_000, 100
_MOST_DRAWS = 200


@dataclass(frozen=True, eq=False)
class Tally:
    """The posterior of the annotators, given each item's probability of being in each state."""

    data: LabelData
    model: LabelModel
    priors: LabelPriors
    membership: Floats  # item, state; an item that is held out has none
    given_weights: tuple[float, float] | None = None

    @cached_property
    def class_of(self) -> Indices:
        n_classes = len(self.data.classes)
        return np.repeat(np.arange(n_classes), self.membership.shape[1] // n_classes)

    @cached_property
    def is_right(self) -> Floats:
        """By state and answer."""
        return np.eye(len(self.data.classes))[self.class_of]

    @cached_property
    def is_fitted(self) -> NDArray[np.bool_]:
        return self.membership.any(axis=1)

    @cached_property
    def counts(self) -> Floats:
        """By annotator, state and answer."""
        flat = self.data.incidence.T @ self.membership
        return flat.reshape(len(self.data.annotators), len(self.data.classes), -1).mT.copy()

    @cached_property
    def record(self) -> Floats:
        """Each annotator's right and wrong labels."""
        right = np.einsum("jsc,sc->j", self.counts, self.is_right)
        return np.column_stack([right, (self.counts.sum(axis=(1, 2)) - right).clip(0)])

    @cached_property
    def usual_record(self) -> Floats:
        """The shares of right and wrong labels that an unknown annotator is expected to have."""
        expected = _USUAL_WEIGHT * np.array([self.priors.accuracy, 1 - self.priors.accuracy])
        return shares(self.record.sum(axis=0) + expected)

    @cached_property
    def line(self) -> tuple[Floats, Floats]:
        """Each state's expected row, as an intercept and a slope on the annotator's ability."""
        right, priors = np.eye(len(self.data.classes)), self.priors
        even = shares(1 - right)
        fixed = priors.correct * right + priors.wrong * even
        seen = self.is_right.T @ self.counts.sum(axis=0)
        match self.model.errors:
            case None:
                intercept = shares(fixed + self.model.pooled * seen)
            case "even":
                intercept = even
            case "near":
                intercept = _near_misses(seen, positions(self.data.all_classes, self.data.classes))
            case "typical":
                intercept = shares(seen * (1 - right) + even)
        slope = (right - intercept) * (self.model.errors is not None)
        return intercept[self.class_of], slope[self.class_of]

    @cached_property
    def weights(self) -> tuple[float, float]:
        """In labels: that of the crowd in an annotator's ability, and of the prior in a row."""
        if self.given_weights:
            return self.given_weights
        # Expected counts vary less than real ones, and would make the annotators seem alike.
        drawn = self.with_drawn_states(self.membership, np.random.default_rng(0))
        crowd = _likeliest_weight(drawn.record, self.usual_record)
        if not self.model.pooled:
            return crowd, self.priors.correct + self.priors.wrong
        expected = self.expected(shares(drawn.record + crowd * self.usual_record)[:, 0])
        return crowd, self.model.row_weight or _likeliest_weight(drawn.counts, expected)

    @cached_property
    def ability(self) -> Floats:
        """The beta posterior's two counts."""
        return self.record + self.weights[0] * self.usual_record

    def expected(self, ability: Floats) -> Floats:
        """Turn abilities into [annotator, state, answer]."""
        return self.line[0] + ability[:, None, None] * self.line[1]

    @cached_property
    def rows(self) -> Floats:
        """The posterior mean, by annotator, state and answer."""
        return shares(self.counts + self.weights[1] * self.expected(shares(self.ability)[:, 0]))

    def with_drawn_states(self, membership: Floats, rng: np.random.Generator) -> "Tally":
        drawn = np.eye(membership.shape[1])[choose(membership, rng)]
        return replace(self, membership=drawn * membership.any(axis=1, keepdims=True))

    def draw_rows(self, rng: np.random.Generator) -> Floats:
        ability = np.clip(rng.beta(self.ability[:, 0], self.ability[:, 1]), 1e-6, 1 - 1e-6)
        counts = self.counts + self.weights[1] * self.expected(ability)
        return shares(rng.standard_gamma(counts).clip(1e-30))

    @cached_property
    def states(self) -> Floats:
        """The Dirichlet posterior's counts of items in each state."""
        own = self.data.is_informative @ self.membership
        return own + (
            _SUBTYPE_COUNT if len(own) > len(self.data.classes) else self.priors.prevalence
        )

    def next_membership(self) -> Floats:
        """Held-out items get one too."""
        joint = self.data.incidence @ np.log(self.rows).mT.reshape(-1, len(self.class_of))
        joint += np.log(self.states)
        # NumPy sums far faster across long rows than along short ones.
        return softmax(self.where_possible(joint).T.copy(), axis=0).T

    def where_possible(self, joint: Floats) -> Floats:
        """Rule out the states that an item's known class does."""
        known = self.data.known[:, None]
        if known.max() < 0:
            return joint
        return np.where((known < 0) | (known == self.class_of), joint, -np.inf)

    def by_class(self, membership: Floats) -> Floats:
        return membership @ self.is_right


def shares(counts: np.ndarray) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _near_misses(seen: Floats, places: Indices) -> Floats:
    """Fit errors that grow rarer by one factor with each step away from the true class."""
    steps = abs(np.subtract.outer(places, places))

    def errors(factor: float) -> Floats:
        return shares((steps > 0) * factor**steps)

    def loss(factor: float) -> float:
        return float(-seen[steps > 0] @ np.log(errors(factor)[steps > 0]))

    return errors(scipy.optimize.minimize_scalar(loss, bounds=(0.05, 1)).x)


def _likeliest_weight(counts: Floats, mean: Floats) -> float:
    """Maximise the Dirichlet-multinomial likelihood, with a weak prior for crowds that are few."""
    totals, seen = counts.sum(axis=-1), counts > 1e-3
    counts, mean = counts[seen], np.broadcast_to(mean, counts.shape)[seen]

    def loss(log_weight: float) -> float:
        weight = np.exp(log_weight)
        cells = gammaln(weight * mean + counts) - gammaln(weight * mean)
        rows = gammaln(weight + totals) - gammaln(weight)
        return rows.sum() - cells.sum() + (log_weight - np.log(_USUAL_WEIGHT)) ** 2 / 2

    return float(
        np.exp(scipy.optimize.minimize_scalar(loss, bounds=_LOG_WEIGHTS, options={"xatol": 0.02}).x)
    )


def _climb(
    data: LabelData,
    model: LabelModel,
    priors: LabelPriors,
    fitted: Floats,
    rng: np.random.Generator,
) -> tuple[Tally, int, float]:
    """Start at the votes, which fix which class is which. Return the steps and last change too.

    `fitted` is a column with 0 for each item to hold out, and 1 for the others.
    """
    size = len(data.classes)
    # Subtypes start apart in who says what; noise in the items alone would average out.
    noise = data.incidence @ rng.normal(size=(data.incidence.shape[1], size * model.subtypes))
    noise /= np.sqrt(data.votes.sum(axis=1, keepdims=True).clip(1))
    voted = np.where(data.known[:, None] >= 0, np.eye(size)[data.known], shares(data.votes + 0.01))
    start = voted[..., None] * softmax(noise.reshape(len(voted), size, -1), axis=2)
    tally = Tally(data, model, priors, start.reshape(len(voted), -1) * fitted)
    for step in range(1, MOST_STEPS + 1):
        membership = tally.next_membership() * fitted
        change = np.abs(tally.by_class(membership - tally.membership)).sum() / len(voted) / 2
        # The weights are dear to learn and move slowly, so they are renewed ever more rarely.
        kept = None if step.bit_count() == 1 else tally.weights
        tally = Tally(data, model, priors, membership, kept)
        if change < TOLERANCE and step > _FEWEST_STEPS:
            break
    return tally, step, float(change)


def find_optima(
    data: LabelData, model: LabelModel, priors: LabelPriors, rng: np.random.Generator
) -> list[tuple[Tally, int, float]]:
    fold = rng.permutation(len(data.items))[:, None] % STARTS
    held_out = range(STARTS) if model.subtypes > 1 else [-1]
    return [_climb(data, model, priors, 1.0 * (fold != part), rng) for part in held_out]


def fit_fast(
    data: LabelData, model: LabelModel, sampler: Sampler, priors: LabelPriors, label: str
) -> Fit:
    began, rng = time.process_time(), np.random.default_rng(sampler.seed)
    tallies, steps, changes = zip(*find_optima(data, model, priors, rng), strict=True)
    draws = _draws(tallies, min(sampler.draws, _MOST_DRAWS), rng)
    _, switched = agreeing_chains(draws["confusion"].to_numpy(), data)
    faults = ["classes that are switched"] * switched
    faults += [f"probabilities still moving after {MOST_STEPS:,} steps"] * (
        max(changes) >= TOLERANCE
    )
    if faults:
        progress.warning(
            "%s did not converge: %s. Its outputs are flagged.", label, "; ".join(faults)
        )
    membership = np.array([tally.membership for tally in tallies], dtype=np.float32)
    optima = xr.Dataset({"membership": (["start", "item", "state"], membership)})
    tree = xr.DataTree.from_dict({"posterior": draws, "optima": optima})
    tree.attrs.update(converged=int(not faults), simulated=int(data.simulated), method=FAST_METHOD)
    tree.attrs.update(model=model.name, prior_scales=json.dumps(asdict(priors)))
    diagnostics = {
        "converged": not faults,
        "method": FAST_METHOD,
        "faults": faults,
        "label_switching": switched,
        **dict.fromkeys(["rhat_max", "ess_bulk_min"]),
        **dict.fromkeys(["divergences", "gradient_evaluations"], 0),
        "sampler_seconds": round(time.process_time() - began, 3),
        "steps": list(steps),
        "last_change": max(changes),
        "sampler": {"draws": draws.sizes["draw"], "seed": sampler.seed},
        "simulated": data.simulated,
    }
    return Fit(tree, diagnostics)


def read_tallies(path: Path, data: LabelData) -> list[Tally]:
    """Return one for each optimum, and none if the posterior was sampled."""
    with open_posterior(path) as tree:
        if "optima" not in tree:
            return []
        model = LABEL_MODELS[tree.attrs["model"]]
        priors = LabelPriors(**json.loads(tree.attrs["prior_scales"]))
        memberships = tree["optima"]["membership"].to_numpy()
    return [Tally(data, model, priors, each.astype(float)) for each in memberships]


def _draws(tallies: tuple[Tally, ...], wanted: int, rng: np.random.Generator) -> xr.Dataset:
    data, size = tallies[0].data, len(tallies[0].data.classes)
    shape = len(data.annotators), size, size
    n_draws = min(wanted, max(_FEWEST_DRAWS, _MOST_VALUES // int(np.prod(shape))))
    prevalence = np.empty((n_draws, size), np.float32)
    confusion = np.empty((n_draws, *shape), np.float32)
    classes = [tally.by_class(tally.next_membership()) for tally in tallies]
    settled = [replace(tally, given_weights=tally.weights) for tally in tallies]
    for draw in range(n_draws):
        # The items' classes are drawn first, since the variational posterior alone is too narrow.
        drawn = settled[draw % len(tallies)].with_drawn_states(classes[draw % len(tallies)], rng)
        prevalence[draw], confusion[draw] = rng.dirichlet(drawn.states), drawn.draw_rows(rng)
    names = dict.fromkeys(["class", "true_class", "label"], data.classes)
    names["annotator"] = data.annotators
    return xr.Dataset(
        {
            "prevalence": (["chain", "draw", "class"], prevalence[None]),
            "confusion": (["chain", "draw", "annotator", "true_class", "label"], confusion[None]),
        },
        {"chain": [0], "draw": np.arange(n_draws)}
        | {dim: np.array(texts, dtype=object) for dim, texts in names.items()},
    )


def choose(chances: Floats, rng: np.random.Generator) -> Indices:
    return (chances[:, :-1].cumsum(axis=1) < rng.random((len(chances), 1))).sum(axis=1)
