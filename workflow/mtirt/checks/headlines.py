"""The numbers that a paper would report, in each draw."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from mtirt.arrays import Floats
from mtirt.checks.draws import ThinnedFit
from mtirt.checks.replicates import ratio
from mtirt.data.dataset import Dataset, Indices
from mtirt.data.design_patterns import person_counts
from mtirt.fit.posterior import Posterior
from mtirt.predict.correction import RemoveShift, shares_below, shift_is_removed
from mtirt.predict.item_pull import with_item_pull
from mtirt.predict.probabilities import Predictor, chunks
from mtirt.scores.group_pairs import GroupPairs, Pair
from mtirt.summing import summer

LABELS = ["quantity", "of", "versus", "group", "reference"]
_FEWEST_PAIRS = 3
_PERSON_TERMS = ("gamma", "log_gamma_scale", "gamma_shift", "theta")

Numbers = Iterator[tuple[dict[str, str], Floats]]


@dataclass(frozen=True, eq=False)
class Headlines:
    labels: pd.DataFrame
    draws: Floats  # number, draw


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
    for chunk in chunks(dataset, rows, n_draws):
        predictor, category = Predictor(chunk, posterior), dataset.category[chunk.rows]
        top, corrected = len(chunk.thresholds), category[:, np.newaxis].astype(np.float64)
        if predictor.style_acts:
            target = predictor.target(removed[chunk.task_index])
            corrected = top - shares_below(category, predictor.with_style, target).sum(axis=0)
            moved[chunk.task_index] += np.abs(corrected - category[:, np.newaxis]).sum(axis=0)
        keyed = np.where(chunk.key[:, np.newaxis] > 0, corrected, top - corrected)
        present, place = np.unique(chunk.trait * n_persons + chunk.person, return_inverse=True)
        sums[present] += summer(place, len(present)) @ keyed
    counts = person_counts(dataset, dataset.trait_index, len(dataset.traits)).T.reshape(-1, 1)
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
        for pair in groups.among(dataset.trait_index == index):
            if not pair.obstacle:
                ours, theirs = (
                    scores[index, persons].mean(axis=0, dtype=np.float64)
                    for persons in (pair.persons, pair.reference_persons)
                )
                yield _contrast_label("score", name, pair), ours - theirs


def _contrast_label(term: str, name: str, pair: Pair) -> dict[str, str]:
    sides = {"group": pair.group, "reference": pair.reference}
    return {"quantity": f"contrast_{term}", "of": name, **sides}
