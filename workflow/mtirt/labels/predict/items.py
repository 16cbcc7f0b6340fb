"""Each item's class probabilities, difficulty and leave-one-out density."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import entr

from mtirt.core.arrays import Floats, Indices
from mtirt.labels.data.dataset import LabelData, Pattern, patterns_of
from mtirt.labels.fit.posterior import LabelPosterior
from mtirt.labels.predict.draws import (
    Draws,
    Singles,
    draws_to_use,
    mean_and_interval,
    named_interval,
    stack,
    weighted_mean_and_interval,
)
from mtirt.labels.predict.integral import Integral, Integrator
from mtirt.sampling.psis import pareto_limit, smoothed_loo

_LOO_ROWS = 256
_PANEL = 32


@dataclass(frozen=True, eq=False)
class ItemPredictions:
    probabilities: Floats  # item, class in the fit
    unaided: Floats  # the same, as if the item's class were not known
    elpd: Floats
    pareto_k: Floats
    pareto_k_limit: float
    difficulty: Floats  # item, (mean, low, high)
    alpha: Floats  # item, then no column, one, or one for each class
    value_of_label: Floats


def predict_items(data: LabelData, posterior: LabelPosterior, seed: int) -> ItemPredictions:
    patterns = patterns_of(data, posterior.coefficient is not None)
    result = _predict(data, posterior, patterns, seed)
    result.unaided[:] = result.probabilities
    if opened := [replace(pattern, known=-1) for pattern in patterns if pattern.known >= 0]:
        known = data.known >= 0
        result.unaided[known] = _predict(data, posterior, opened, seed).probabilities[known]
    return result


def _predict(
    data: LabelData, posterior: LabelPosterior, patterns: list[Pattern], seed: int
) -> ItemPredictions:
    model, rng = posterior.model, np.random.default_rng(seed)
    n_draws = draws_to_use(posterior)
    if model.has_difficulty:
        # Averaging copies the confusions, so it too takes only some of them.
        some = posterior.confusion[:: max(1, len(posterior) // n_draws)]
        centre = replace(posterior, confusion=some).centre()
        integrator = Integrator(centre, list(posterior.thinned(n_draws)), rng)
        draws, integrals = integrator.draws, integrator.integrate(patterns)
    else:
        draws = stack(list(posterior.thinned(n_draws)))
        integrals = _without_effects(draws, patterns)
    next_label = NextLabel(draws, data.labels_by_annotator, rng)
    log_prevalence = np.log(np.maximum(draws.prevalence, np.finfo(float).tiny))

    n_items, n_classes = len(data.items), len(data.classes)
    result = ItemPredictions(
        probabilities=np.zeros((n_items, n_classes)),
        unaided=np.zeros((n_items, n_classes)),
        elpd=np.zeros(n_items),
        pareto_k=np.zeros(n_items),
        pareto_k_limit=pareto_limit(len(draws)),
        difficulty=np.zeros((n_items, 3)),
        alpha=np.zeros((n_items, n_classes if model.by_class else int(model.has_difficulty))),
        value_of_label=np.zeros(n_items),
    )
    for start in range(0, len(patterns), _LOO_ROWS):
        block = patterns[start : start + _LOO_ROWS]
        log_likelihood = np.zeros((len(block), len(draws)))
        for row, pattern in enumerate(block):
            by_class = next(integrals)
            joint = np.array([log_prevalence[k] + by_class[k].log_likelihood for k in by_class])
            highest = joint.max(axis=0)
            chances = np.exp(joint - highest)
            total = chances.sum(axis=0)
            if len(pattern.label) or pattern.known >= 0:
                log_likelihood[row] = highest + np.log(total)
            _describe(result, pattern.items, by_class, chances / total, draws, next_label, rng)
        for pattern, elpd, pareto_k in zip(block, *smoothed_loo(log_likelihood), strict=True):
            result.elpd[pattern.items], result.pareto_k[pattern.items] = elpd, pareto_k
    return result


def _without_effects(draws: Draws, patterns: list[Pattern]) -> Iterator[dict[int, Integral]]:
    nothing = np.zeros(0, dtype=np.float32)
    for pattern in patterns:
        yield {
            k: Integral(
                draws.log_confusion[pattern.annotator, k, pattern.label].sum(axis=0, dtype=float),
                nothing,
                nothing,
            )
            for k in (range(len(draws.prevalence)) if pattern.known < 0 else [pattern.known])
        }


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


def _describe(
    result: ItemPredictions,
    items: list[int],
    by_class: dict[int, Integral],
    chances: Floats,
    draws: Draws,
    next_label: NextLabel,
    rng: np.random.Generator,
) -> None:
    """Fill in the items' rows, given the chance of each [possible class, draw]."""
    mass = chances / len(draws)
    joint, errors = [], []
    for (truth, integral), share in zip(by_class.items(), mass.astype(np.float32), strict=True):
        factors = None
        if draws.model.has_difficulty:
            result.alpha[items] += _alpha(integral, share, draws)
            factors = _one_a_draw(integral, rng)
        answers, error = next_label.given(truth, factors)
        joint.append(answers @ share)
        errors.append(error)
    result.probabilities[np.ix_(items, list(by_class))] = chances.mean(axis=1)
    result.difficulty[items] = weighted_mean_and_interval(np.concatenate(errors), mass.ravel())
    if len(by_class) > 1:
        result.value_of_label[items] = next_label.bits(np.array(joint, dtype=float))


def _alpha(integral: Integral, share: Singles, draws: Draws) -> Singles:
    alpha = integral.factors
    if not draws.model.by_class:
        alpha = np.reciprocal(alpha[:1]) if draws.model.exponential else alpha[:1]
    return np.einsum("cnd,nd->c", alpha, integral.weights * share)


def _one_a_draw(integral: Integral, rng: np.random.Generator) -> Singles:
    """Sample [answer, draw] from the effects' posterior."""
    n_draws = integral.weights.shape[1]
    levels = ((rng.permutation(n_draws) + 0.5) / n_draws).astype(np.float32)
    node = (integral.weights[:-1].cumsum(axis=0) < levels).sum(axis=0)
    return np.ascontiguousarray(integral.factors[:, node, np.arange(n_draws)])


def _spread_over(skill: Singles, shares: Floats, offset: float) -> Indices:
    """Take a systematic sample of annotators, from the worst to the best."""
    order = np.argsort(skill)
    return order[
        np.searchsorted(shares[order].cumsum()[:-1], (np.arange(_PANEL) + offset) / _PANEL)
    ]


def item_table(
    data: LabelData, probabilities: Floats, difficulty: Floats, alpha: Floats, value: Floats
) -> pd.DataFrame:
    by_class = dict(zip(data.classes, probabilities.T, strict=True))
    alphas = ["alpha"] if alpha.shape[1] == 1 else [f"alpha_{name}" for name in data.classes]
    return pd.DataFrame(
        {
            "item": data.items,
            "label": [data.classes[index] for index in probabilities.argmax(axis=1)],
            **{f"p_{name}": by_class.get(name, 0.0) for name in data.all_classes},
            "n_labels": np.bincount(data.item, minlength=len(data.items)),
            "known": data.known >= 0,
            **named_interval("difficulty", difficulty.T),
            **{alphas[column]: values for column, values in enumerate(alpha.T)},
            "value_of_label": value,
        }
    )


def prevalence_table(data: LabelData, posterior: LabelPosterior) -> pd.DataFrame:
    table = _summary(posterior.prevalence.T.astype(float)).set_axis(data.classes)
    return table.reindex(data.all_classes, fill_value=0.0).reset_index(names="class")


def coefficient_table(data: LabelData, posterior: LabelPosterior) -> pd.DataFrame:
    if posterior.coefficient is None:
        return pd.DataFrame(columns=["predictor", "class", "mean", "sd", "low", "high"])
    values, classes = posterior.coefficient.astype(float), [""]
    if posterior.model.by_class:
        values, classes = values @ posterior.model.basis(len(data.classes)), data.classes
    index = pd.MultiIndex.from_product(
        [data.predictor_names, classes], names=["predictor", "class"]
    )
    return _summary(values.reshape(len(values), -1).T).set_axis(index).reset_index()


def _summary(values: Floats) -> pd.DataFrame:
    mean, low, high = mean_and_interval(values)
    return pd.DataFrame({"mean": mean, "sd": values.std(axis=1), "low": low, "high": high})
