"""What other priors would do to the numbers that a paper reports, by reweighting or refitting.

They stand alone so that a report can state them without importing the reweighting.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.core.arrays import Floats, Indices, summer
from mtirt.ratings.checks.predictive import ThinnedFit, ratio, thin
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.design import person_counts
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import TERMS
from mtirt.ratings.predict.correction import (
    RemoveShift,
    shares_below,
    shift_is_removed,
    with_item_pull,
)
from mtirt.ratings.predict.probabilities import predictors
from mtirt.ratings.scores.groups import GroupPairs, Pair
from mtirt.ratings.settings import PRIOR_PRESETS
from mtirt.sampling.draws import open_posterior
from mtirt.sampling.psis import pareto_limit

FACTORS = {"halved": 0.5, "doubled": 2.0}
_FEWEST_DRAWS, _MOST_DRAWS = 400, 2000
_RATINGS_TIMES_DRAWS = 32_000_000
SENSITIVE_SDS = 0.5  # posterior SDs
SENSITIVE_SHIFT = 0.05  # its own units: logits, scale points or a correlation
LABELS = ["quantity", "of", "versus", "group", "reference"]
_FEWEST_PAIRS = 3
_PERSON_TERMS = (*(term.linked_name for term in TERMS), "theta")
_LOGNORMAL = ("alpha", *(term.name for term in TERMS if term.log_link))
Numbers = Iterator[tuple[dict[str, str], Floats]]
FEWEST_EFFECTIVE = 100
# Each scale, and the variable whose normal or half-normal prior it sets.
_POOLED = {
    "task_threshold": "tau",
    "item_location": "sd_item_location",
    "item_threshold": "sd_item_threshold",
    "alpha": "sd_log_alpha",
    "theta": "sd_theta",
    **{term.name: f"sd_{term.linked_name}" for term in TERMS},
}
_NO_SCALES = ("lkj", "lkj_unkeyed", "alpha_limit", "gamma_scale_limit")


def read_fit(path: Path, dataset: Dataset) -> tuple[ThinnedFit, dict[str, float]]:
    """Return as many draws as the size of the study allows, and the fit's prior scales."""
    affordable = _RATINGS_TIMES_DRAWS // len(dataset.ratings)
    with open_posterior(path) as tree:
        fit = thin(tree, min(max(affordable, _FEWEST_DRAWS), _MOST_DRAWS))
        return fit, json.loads(tree.attrs["prior_scales"])


@dataclass(frozen=True, eq=False)
class Headlines:
    labels: pd.DataFrame
    draws: Floats  # number, draw


def comparison(numbers: Headlines, prior: str, factor: float, changed: Floats) -> pd.DataFrame:
    """Set the `changed` means beside those as fitted. NaN stands for a number not to be shown."""
    estimate, sd = numbers.draws.mean(axis=1), numbers.draws.std(axis=1, ddof=1)
    shift = changed - estimate
    sensitive = np.abs(shift) > np.maximum(SENSITIVE_SDS * sd, SENSITIVE_SHIFT)
    return numbers.labels.assign(
        prior=prior,
        factor=factor,
        estimate=estimate,
        sd=sd,
        changed=changed,
        shift=shift,
        sensitive=pd.arrays.BooleanArray(sensitive, np.isnan(changed)),
    )


def reweighted(numbers: Headlines, fit: ThinnedFit, scales: dict[str, float]) -> pd.DataFrame:
    parts = []
    for factor in FACTORS.values():
        ratios = log_ratios(fit, scales, factor)
        for prior, log_ratio in {"all": np.sum([*ratios.values()], axis=0), **ratios}.items():
            weights = smoothed_weights(log_ratio)
            changed = np.where(weights.reliable, numbers.draws @ weights.values, np.nan)
            parts.append(
                comparison(numbers, prior, factor, changed).assign(
                    pareto_k=weights.pareto_k,
                    effective_draws=weights.effective_draws,
                    note="" if weights.reliable else "unreliable weights: build prior_refits.csv",
                )
            )
    return pd.concat(parts, ignore_index=True)


def headlines(
    dataset: Dataset, fit: ThinnedFit, remove_shift: RemoveShift, reference_group: str | None
) -> Headlines:
    """Numbers that the data leave undefined, such as a constant's correlations, are left out."""
    moved, scores = _corrected(dataset, fit.posterior, remove_shift)
    numbers = [*_spreads(dataset, fit)]
    if fit.posterior.model.has_style:
        numbers += [
            ({"quantity": "correction_size", "of": task.name}, size)
            for task, size in zip(dataset.tasks, moved, strict=True)
        ]
    numbers += _correlations(dataset, scores)
    numbers += _contrasts(dataset, fit, scores, reference_group)
    numbers = [number for number in numbers if np.isfinite(number[1]).all()]
    blank = dict.fromkeys(LABELS, "")
    labels = pd.DataFrame([blank | label for label, _ in numbers], columns=LABELS)
    draws = np.array([values for _, values in numbers], dtype=np.float64)
    return Headlines(labels, draws.reshape(len(numbers), fit.posterior.n_draws))


def _corrected(
    dataset: Dataset, posterior: Posterior, remove_shift: RemoveShift
) -> tuple[Floats, np.ndarray]:
    """Return the mean absolute correction [task, draw] and scale scores [trait, person, draw]."""
    n_draws, n_persons = posterior.n_draws, len(dataset.persons)
    rows = np.flatnonzero(dataset.category >= 0)
    removed = shift_is_removed(dataset, posterior.model, remove_shift)
    posterior = with_item_pull(dataset, posterior)
    moved = np.zeros((len(dataset.tasks), n_draws))
    sums = np.zeros((len(dataset.traits) * n_persons, n_draws), dtype=np.float32)
    for chunk, predictor in predictors(dataset, rows, posterior):
        category, unit = dataset.category[chunk.rows], chunk.task.step / chunk.task.point
        top, corrected = chunk.task.n_categories - 1, category[:, np.newaxis].astype(np.float64)
        if predictor.style_acts:
            target = predictor.target(removed[chunk.task_index])
            corrected = top - shares_below(category, predictor.with_style, target).sum(axis=0)
            moved[chunk.task_index] += unit * np.abs(corrected - category[:, None]).sum(axis=0)
        keyed = unit * np.where(chunk.key[:, np.newaxis] > 0, corrected, top - corrected)
        keyed[chunk.key == 0] = 0
        present, place = np.unique(chunk.trait * n_persons + chunk.person, return_inverse=True)
        sums[present] += summer(place, len(present)) @ keyed
    counts = np.bincount(
        dataset.trait_index * n_persons + dataset.person_index, dataset.in_scale, len(sums)
    )[:, np.newaxis]
    sums /= np.where(counts > 0, counts, np.nan).astype(np.float32)
    per_task = np.bincount(dataset.task_index[rows], minlength=len(moved))[:, np.newaxis]
    return ratio(moved, per_task), sums.reshape(-1, n_persons, n_draws)


def _columns(dataset: Dataset, posterior: Posterior, term: str) -> list[str]:
    if term == "theta":
        return list(dataset.traits["trait"])
    return [""] if posterior.model.multitask else [task.name for task in dataset.tasks]


def _column_of_rows(dataset: Dataset, term: str, n_columns: int) -> Indices:
    return dataset.trait_index if term == "theta" else np.minimum(dataset.task_index, n_columns - 1)


def _spreads(dataset: Dataset, fit: ThinnedFit) -> Numbers:
    """The learned SDs or, under priors that have none, the SDs over the persons with answers."""
    posterior = fit.posterior
    for term in _PERSON_TERMS:
        effects = getattr(posterior, term.removeprefix("log_"))
        if effects is None:
            continue
        names = _columns(dataset, posterior, term)
        if (learned := fit.hyperparameters.get(f"sd_{term}")) is not None:
            spreads = list(learned.to_numpy().reshape(len(names), -1))
        else:
            column = _column_of_rows(dataset, term, len(names))
            answered = person_counts(dataset, column, len(names)) > 0
            spreads = []
            for index in range(len(names)):
                values = effects[answered[:, index], index].astype(np.float64)
                values = np.log(values) if term.startswith("log_") else values
                spreads.append(values.std(axis=0, ddof=1) if len(values) > 1 else np.array(np.nan))
        for name, spread in zip(names, spreads, strict=True):
            yield {"quantity": f"sd_{term}", "of": name}, spread


def _correlations(dataset: Dataset, scores: np.ndarray) -> Numbers:
    names, present = list(dataset.traits["trait"]), ~np.isnan(scores[..., 0])
    for first, second in combinations(range(len(names)), 2):
        both = present[first] & present[second]
        if both.sum() < _FEWEST_PAIRS:
            continue
        x, y = (scores[index, both].astype(np.float64) for index in (first, second))
        x -= x.mean(axis=0)
        y -= y.mean(axis=0)
        xy, xx, yy = (np.einsum("pd,pd->d", a, b) for a, b in ((x, y), (x, x), (y, y)))
        label = {"quantity": "score_correlation", "of": names[first], "versus": names[second]}
        yield label, ratio(xy, np.sqrt(xx * yy))


def _contrasts(
    dataset: Dataset, fit: ThinnedFit, scores: np.ndarray, reference: str | None
) -> Numbers:
    """Only the contrasts that the design allows, as in the study's table of group contrasts."""
    groups = GroupPairs(dataset, reference)
    for term in _PERSON_TERMS:
        if (means := fit.hyperparameters.get(f"group_{term}")) is None:
            continue
        names = _columns(dataset, fit.posterior, term)
        column = _column_of_rows(dataset, term, len(names))
        for index, name in enumerate(names):
            for pair in groups.among(column == index, through_others=True):
                if not pair.obstacle:
                    gaps = (
                        means.sel(group=pair.group) - means.sel(group=pair.reference)
                    ).to_numpy()
                    yield _contrast_label(term, name, pair), gaps.reshape(len(names), -1)[index]
    for index, name in enumerate(dataset.traits["trait"]):
        for pair in groups.among((dataset.trait_index == index) & dataset.in_scale):
            if not pair.obstacle:
                ours, theirs = (
                    scores[index, persons].mean(axis=0, dtype=np.float64)
                    for persons in (pair.persons, pair.reference_persons)
                )
                yield _contrast_label("score", name, pair), ours - theirs


def _contrast_label(term: str, name: str, pair: Pair) -> dict[str, str]:
    sides = {"group": pair.group, "reference": pair.reference}
    return {"quantity": f"contrast_{term}", "of": name, **sides}


@dataclass(frozen=True, eq=False)
class Weights:
    values: Floats  # sum to 1
    pareto_k: float

    @property
    def effective_draws(self) -> float:
        return float(1 / (self.values**2).sum())

    @property
    def reliable(self) -> bool:
        limit = pareto_limit(len(self.values))
        return bool(self.pareto_k < limit and self.effective_draws >= FEWEST_EFFECTIVE)


def log_ratios(fit: ThinnedFit, scales: dict[str, float], factor: float) -> dict[str, Floats]:
    """For each scale in use: each draw's log prior ratio, up to a constant, if it is multiplied."""
    squares: dict[str, Floats] = {}
    if fit.posterior.priors == "paper":
        for name in scales:
            if (values := getattr(fit.posterior, name)) is not None:
                # A lognormal's mean moves with its scale, but that adds only a constant.
                squares[name] = _squares(np.log(values) if name in _LOGNORMAL else values)
    else:
        stored = fit.hyperparameters
        for name, variable in _POOLED.items():
            if variable in stored:
                squares[name] = _squares(stored[variable].to_numpy())
        if "gamma_shift" in squares:
            # A shift that is tied to its trait has a copy of that SD, and no prior of its own.
            shifts, traits = (
                np.atleast_2d(stored[name]) for name in ("sd_gamma_shift", "sd_theta")
            )
            tied = (shifts[:, np.newaxis] == traits).all(axis=-1).any(axis=-1)
            squares["gamma_shift"] = _squares(shifts[~tied])
        # The data see only differences between groups, so the mean over groups is integrated out.
        means = [own - own.mean("group") for name, own in stored.items() if name[:6] == "group_"]
        means += [own for name, own in stored.items() if name.startswith("covariate_")]
        if means:
            squares["group"] = np.sum([_squares(each.to_numpy()) for each in means], axis=0)
    return {
        name: total * (1 - factor**-2) / (2 * scales[name] ** 2) for name, total in squares.items()
    }


def smoothed_weights(log_ratio: Floats) -> Weights:
    from arviz_stats.base import array_stats  # slow to import

    log_weights, pareto_k = log_ratio, np.nan
    if np.ptp(log_ratio) == 0:
        pareto_k = 0.0
    elif len(log_ratio) >= FEWEST_EFFECTIVE:
        # ArviZ expects a log likelihood to leave out, and so changes the sign.
        with np.errstate(all="ignore"):
            smoothed, pareto_k = array_stats.psislw(log_ratio.max() - log_ratio)
        log_weights = smoothed if np.isfinite(smoothed).all() else log_ratio
    weights = np.exp(log_weights - log_weights.max())
    return Weights(weights / weights.sum(), float(pareto_k))


def _squares(values: np.ndarray) -> Floats:
    flat = values.reshape(-1, values.shape[-1])
    return np.einsum("pd,pd->d", flat, flat, dtype=np.float64)


def multiplied_scales(priors: str, scales: dict[str, float], factor: float) -> dict[str, float]:
    """Multiply every scale, the defaults too. The shapes and the limits stay."""
    every = asdict(PRIOR_PRESETS[priors](**scales))
    return {name: value * (1 if name in _NO_SCALES else factor) for name, value in every.items()}
