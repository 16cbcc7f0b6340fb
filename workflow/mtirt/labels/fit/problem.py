"""Everything that the Stan program needs for one annotator model: data, starts and a metric."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit, softmax

from mtirt.core.arrays import Floats
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.fit.effects import EffectGuide, Grid, Patterns
from mtirt.labels.fit.posterior import Coordinates, LabelPosterior, label_posterior_of, name_draws
from mtirt.labels.model import contrasts
from mtirt.labels.parameters import Parameters
from mtirt.labels.settings import LabelPriors
from mtirt.sampling.draws import Draws
from mtirt.sampling.nuts import Part, Problem, Run, join_parts, standard_part

# Unknown classes and difficulties take about this share of what labels say about an annotator.
_INFORMATION_LEFT = 0.6
_LANES = 4
_NO_WEIGHT = -1e4
_EM_STEPS = 20
_PSEUDO_LABELS = 4
_DRAWS = 7
_WIDE = 0.99  # the quantile of the spread of difficulty that a grid must cope with


@dataclass(frozen=True, eq=False)
class Guess:
    centre: Parameters
    typical: Floats  # true class, coordinate
    sds: Floats
    counts: Floats  # annotator, true class: expected numbers of labels
    draws: list[Parameters]  # some plausible values, with a wide spread of difficulty last


def build_problem(
    data: LabelData, coordinates: Coordinates, priors: LabelPriors, guess: Guess, grid: Grid | None
) -> Problem:
    """With no grid, the items' effects are sampled."""
    model, size, centre = coordinates.model, len(data.classes), guess.centre
    patterns = Patterns.of(data, merge=grid is not None)
    n_effects = len(centre.basis)
    predictors = data.standard_predictors[patterns.item, : None if n_effects else 0]
    rows = coordinates.rows(centre.confusion, centre.discrimination)
    information = _row_information(coordinates, centre, guess.counts)
    scales = coordinates.sd_scales(priors)
    n_units = np.where(np.arange(len(scales)) < coordinates.n_row_sds, len(rows), len(data.items))
    # An SD's coordinate is linear above its knee, where data can tell it from zero.
    knee = scales * n_units**-0.25 / 2

    n_coefficients = predictors.shape[1] * n_effects
    n_sampled = 0 if grid else n_effects * len(patterns.item)
    rarest = len(data.items) * centre.prevalence.min() + priors.prevalence
    parts = [(contrasts(size) @ np.log(centre.prevalence), np.full(size - 1, rarest**-0.5))]
    score = np.zeros_like(rows)
    if model.pooled:
        variance = guess.sds[coordinates.row_sd] ** 2
        score = _score(rows, information, guess.typical, variance)
        pooled_information = (information / (1 + information * variance)).sum(axis=0)
        parts += [
            standard_part(rows.size),
            (guess.typical, (pooled_information + priors.typical**-2) ** -0.5),
            _sd_part(guess.sds, knee, n_units),
        ]
    else:
        counts = guess.counts + (priors.correct + priors.wrong) / _INFORMATION_LEFT
        spread = _row_information(coordinates, centre, counts) ** -0.5
        parts.append((rows.transpose(1, 2, 0), spread.transpose(1, 2, 0)))
    coefficient = np.zeros(n_coefficients) if centre.coefficient is None else centre.coefficient
    parts += [
        (coefficient, np.full(n_coefficients, len(data.items) ** -0.5)),
        standard_part(n_sampled),
    ]

    stan_data = {
        "pooled": int(model.pooled),
        "exponential": int(model.exponential),
        "irt": int(coordinates.irt),
        "K": size,
        "n_annotators": len(rows),
        "n_effects": n_effects,
        "n_predictors": predictors.shape[1],
        **_labels(patterns),
        "predictors": predictors.T,
        "basis": centre.basis,
        "prevalence_basis": contrasts(size).T,
        "row_basis": coordinates.row_basis,
        "n_row_sds": coordinates.n_row_sds,
        "n_sds": len(scales),
        "row_sd": coordinates.row_sd + 1,
        "row_information": information.transpose(1, 2, 0),
        "row_score": score.transpose(1, 2, 0),
        **_priors(priors, size),
        "prior_sd": scales,
        "knee": knee,
        "annotator_share": data.workload,
        **(_grid(grid, centre) if grid else _effect_guides(data, patterns, centre)),
    }
    # Sampled effects are not stored, but their chains must converge too.
    return Problem(stan_data, *join_parts(parts), also_read=() if grid else ("white",))


def _labels(patterns: Patterns) -> dict[str, Any]:
    counted_from_one = ("first_label", "annotator", "answer", "known")
    return {
        **{name: getattr(patterns, name) + 1 for name in counted_from_one},
        "n_items": len(patterns.item),
        "n_labels": len(patterns.answer),
        "copies": patterns.copies,
    }


def _priors(priors: LabelPriors, size: int) -> dict[str, float]:
    return {
        "prior_prevalence": priors.prevalence,
        "prior_correct": priors.correct,
        "prior_wrong": priors.wrong / (size - 1),
        "prior_log_odds": logit(priors.accuracy) + np.log(size - 1),
        "prior_typical": priors.typical,
        "prior_lead": priors.lead,
        "prior_coefficient": priors.coefficient,
    }


def _grid(grid: Grid, centre: Parameters) -> dict[str, Any]:
    padding = -len(grid.nodes) % _LANES
    return {
        "n_nodes": len(grid.nodes) + padding,
        "node_terms": np.pad(grid.nodes @ centre.basis, [(0, padding), (0, 0)]).T.ravel(),
        "log_weight": np.pad(grid.log_weight, (0, padding), constant_values=_NO_WEIGHT),
        "effect_information": [],
        "effect_score": [],
        "effect_by_confusion": np.zeros((len(centre.prevalence), *centre.basis.shape)),
    }


def _effect_guides(data: LabelData, patterns: Patterns, centre: Parameters) -> dict[str, Any]:
    guide = EffectGuide.at(data, centre)
    return {
        "n_nodes": 0,
        "node_terms": [],
        "log_weight": [],
        "effect_information": guide.information[patterns.item].transpose(1, 2, 0).ravel(),
        "effect_score": guide.score[patterns.item].transpose(1, 2, 0).ravel(),
        "effect_by_confusion": guide.by_confusion,
    }


def _row_information(coordinates: Coordinates, centre: Parameters, counts: Floats) -> Floats:
    mean, square = (
        np.einsum("jkc,kcr->jkr", centre.confusion, coordinates.row_basis**power)
        for power in (1, 2)
    )
    information = _INFORMATION_LEFT * counts[..., np.newaxis] * np.maximum(square - mean**2, 0)
    if centre.discrimination is None:
        return information
    share = centre.discrimination**2 / (1 + centre.discrimination**2)
    return np.dstack([information, information[..., 0] * share])


def _score(rows: Floats, information: Floats, typical: Floats, variance: Floats) -> Floats:
    """Find the score that puts the guide's mode at the guess, within what labels could say."""
    pull = (rows - typical) * (information + 1 / variance)
    bound = 4 * information + 2 * np.sqrt(information)
    return information * typical + np.clip(pull, -bound, bound)


def _sd_part(sds: Floats, knee: Floats, n_units: Floats) -> Part:
    ratio = sds / knee
    return ratio + np.log(-np.expm1(-ratio)), np.clip(ratio / np.sqrt(n_units), 0.2, 1)


def guess_from_votes(data: LabelData, coordinates: Coordinates, priors: LabelPriors) -> Guess:
    """Run a smoothed Dawid-Skene EM from the votes, which also fixes which class is which."""
    size = len(data.classes)
    prior = np.where(np.eye(size), priors.correct, priors.wrong / (size - 1))
    classes = _with_known(data, (data.votes + 0.01) / (data.votes + 0.01).sum(axis=1)[:, None])
    for _ in range(_EM_STEPS):
        counts = _expected_counts(data, classes)
        common = _shares(counts.sum(axis=0) + prior)
        pseudo = _PSEUDO_LABELS * common if coordinates.model.pooled else prior
        confusion = _shares(counts + pseudo)
        prevalence = _shares(classes.sum(axis=0) + priors.prevalence)
        classes = _classes(data, prevalence, confusion)
    sds = 0.7 * coordinates.sd_scales(priors)
    centre = Parameters(
        coordinates.model,
        prevalence,
        confusion,
        sds[-1] if coordinates.learns_sd_difficulty else 1.0,
        None,
        np.full(confusion.shape[:2], 0.7) if coordinates.irt else None,
    )
    typical = coordinates.rows(confusion, centre.discrimination).mean(axis=0)
    return Guess(centre, typical, sds, counts.sum(axis=2), [centre])


def guess_from_run(data: LabelData, coordinates: Coordinates, run: Run, chains: list[int]) -> Guess:
    draws = name_draws(run.draws, data, coordinates).sel(chain=chains)
    posterior = label_posterior_of(draws, coordinates.model)
    centre = posterior.centre()
    counts = _expected_counts(data, _classes(data, centre.prevalence, centre.confusion))

    def mean(values: Draws) -> Floats:
        return values[chains].mean(axis=(0, 1), dtype=np.float64)

    return Guess(
        centre,
        mean(run.draws["typical"]) if coordinates.model.pooled else np.zeros(0),
        mean(run.draws["sds"]) if coordinates.model.pooled else np.zeros(0),
        counts.sum(axis=2),
        trial_draws(posterior),
    )


def trial_draws(posterior: LabelPosterior) -> list[Parameters]:
    """Return the draws at which a grid is tried: a few spaced evenly, and then a wide one."""
    spread = posterior.discrimination
    if spread is None:
        spread = posterior.sd_difficulty
    order = [0] if spread is None else spread.reshape(len(spread), -1).mean(axis=1).argsort()
    return [*posterior.thinned(_DRAWS), posterior.draw(order[int(_WIDE * len(order))])]


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _with_known(data: LabelData, classes: Floats) -> Floats:
    return np.where(data.known[:, None] >= 0, np.eye(len(data.classes))[data.known], classes)


def _classes(data: LabelData, prevalence: Floats, confusion: Floats) -> Floats:
    joint = np.tile(np.log(prevalence), (len(data.items), 1))
    np.add.at(joint, data.item, np.log(confusion)[data.annotator, :, data.label])
    return _with_known(data, softmax(joint, axis=1))


def _expected_counts(data: LabelData, classes: Floats) -> Floats:
    counts = np.zeros((len(data.annotators), *[len(data.classes)] * 2))
    np.add.at(counts, (data.annotator, data.label), classes[data.item])
    return counts.transpose(0, 2, 1)
