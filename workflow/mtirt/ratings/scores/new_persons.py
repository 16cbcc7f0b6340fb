"""Draw the traits and style of persons whom a fit has not seen, and score them.

In each draw, the items and the population are those of that draw of the fit. A person's effects
start from Laplace's approximation, and take a few Metropolis steps toward their exact posterior.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mtirt.core.arrays import Floats, summer
from mtirt.ratings.checks.predictive import ThinnedFit
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.regressors import design_matrix
from mtirt.ratings.fit.layout import Layout, effect_members, mean_design
from mtirt.ratings.fit.mode import STYLE, Point, linked_curvature
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.predict.correction import ItemPull
from mtirt.ratings.predict.probabilities import predictors
from mtirt.ratings.scores.means import (
    fit_scales,
    person_scores,
    scale_scores,
    with_estimates,
)
from mtirt.ratings.scores.versions import Version, keyed, scale_ends, turned_items
from mtirt.scores.pooling import pool

_MOST_STEPS, _LONGEST_STEP, _SETTLED = 25, 0.7, 0.02
_METROPOLIS_STEPS = 3


@dataclass(frozen=True, eq=False)
class _Prior:
    """Effects are the traits, and then each term's style columns, after their links."""

    means: Floats  # draw, person, effect
    precision: Floats  # draw, effect, effect

    def log_density(self, effects: Floats) -> Floats:
        gaps = effects - self.means
        return -np.vecdot(gaps @ self.precision, gaps) / 2


def _prior(fit: ThinnedFit, scales: dict[str, float], study: Layout, new: Dataset) -> _Prior:
    stored, n_draws = fit.hyperparameters, fit.posterior.n_draws
    design, terms = design_matrix(new, study.regressors), {t.linked_name: t for t in STYLE}
    means, sds = [], []
    for name, members in effect_members(study).items():
        mean, term = np.zeros((n_draws, len(design), len(members))), terms.get(name)
        if fit.posterior.priors == "paper":
            sd = np.full((len(members), n_draws), scales[term.name if term else name])
            mean -= sd[0, 0] ** 2 / 2 if term and term.log_link else 0
        else:
            sd = stored[f"sd_{name}"].to_numpy().reshape(-1, n_draws)
            parts = [stored.get(f"{kind}_{name}") for kind in ("group", "covariate")]
            if own := [part.to_numpy() for part in parts if part is not None]:
                coefficients = np.concatenate(own).reshape(-1, len(members), n_draws)
                for at, centre in enumerate(mean_design(study, members)):
                    mean[..., at] = ((design - centre) @ coefficients[:, at]).T
        means.append(mean)
        sds.append(sd)
    sd = np.concatenate(sds).T
    correlation = np.tile(np.eye(sd.shape[1]), (n_draws, 1, 1))
    if "correlation" in stored:
        pairs = iter(stored["correlation"].to_numpy())
        for column in range(study.n_styles):
            block = [*range(*study.first_trait[column : column + 2])]
            block += [study.n_traits + column] * len(study.model.correlated_terms)
            for row, first in enumerate(block):
                for second in block[:row]:
                    correlation[:, first, second] = correlation[:, second, first] = next(pairs)
    covariance = correlation * sd[:, :, None] * sd[:, None]
    return _Prior(np.concatenate(means, axis=2), np.linalg.inv(covariance))


def _laplace(layout: Layout, items: Posterior, prior: _Prior) -> tuple[Floats, Floats]:
    """Return each person's mode and precision, under the mean items and population."""
    centre, precision = (
        prior.means.mean(axis=0),
        np.linalg.inv(np.linalg.inv(prior.precision).mean(0)),
    )
    size, model, n_styles = len(precision), layout.model, layout.n_styles
    # The places of each style column's terms. An absent one has a spare place, which stays 0.
    places = np.full((len(STYLE), n_styles), size)
    for at, term in enumerate(model.terms):
        places[STYLE.index(term)] = layout.n_traits + at * n_styles + np.arange(n_styles)
    thresholds, task = items.beta.mean(axis=1), layout.item_task[layout.threshold_item]
    beta = [thresholds[task == k].reshape(-1, n) for k, n in enumerate(layout.task_steps)]
    alpha = np.ones(layout.n_items) if items.alpha is None else items.alpha.mean(1, np.float64)
    mode = np.pad(centre, ((0, 0), (0, 1)))
    for _ in range(_MOST_STEPS):
        log_scale, shift, gamma = mode.T[places]
        scale = np.exp(log_scale)
        point = Point(beta, alpha, mode.T[: layout.n_traits], scale, scale * shift, gamma)
        gradient, information = np.zeros_like(mode), np.zeros((*mode.shape, size + 1))
        for trait, (slope, curve) in enumerate(zip(*linked_curvature(layout, point), strict=True)):
            own = np.append(trait, places[:, layout.trait_style[trait]])
            gradient[:, own] += slope
            information[:, own[:, None], own] += curve
        whole = information[:, :-1, :-1] + precision
        pull = gradient[:, :-1] - (mode[:, :-1] - centre) @ precision
        step = np.linalg.solve(whole, pull[..., None])[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        mode[:, :-1] += step / np.maximum(1, longest / _LONGEST_STEP)
        if longest.max() < _SETTLED:
            break
    return mode[:, :-1], whole


def draw_new_persons(
    study: Dataset, fit: ThinnedFit, scales: dict[str, float], new: Dataset, seed: int
) -> Posterior:
    """Return the fit's items, with the new persons in the place of the study's."""
    items, model, random = fit.posterior, fit.posterior.model, np.random.default_rng(seed)
    layout = Layout.of(study, model, items.style_weights)
    prior, rows = _prior(fit, scales, layout, new), np.flatnonzero(new.category >= 0)
    mode, precision = _laplace(Layout.of(new, model, items.style_weights), items, prior)
    root = np.linalg.inv(np.linalg.cholesky(precision))

    def named(effects: Floats) -> Posterior:
        ends = layout.n_traits + layout.n_styles * np.arange(len(model.terms))
        theta, *styles = np.split(np.ascontiguousarray(np.moveaxis(effects, 0, -1)), ends, axis=1)
        arrays: dict[str, Any] = {
            term.name: np.exp(own) if term.log_link else own
            for term, own in zip(model.terms, styles, strict=True)
        }
        return replace(items, theta=theta, **arrays)

    def propose() -> tuple[Floats, Floats]:
        """Return [draw, person, effect], and the log ratio of its posterior to its proposal."""
        white = random.standard_normal((len(mode), items.n_draws, mode.shape[1]))
        effects = mode + (white @ root).swapaxes(0, 1)
        ratio = prior.log_density(effects).T + np.vecdot(white, white) / 2
        for chunk, predictor in predictors(new, rows, named(effects)):
            present, place = np.unique(chunk.person, return_inverse=True)
            likelihood = predictor.with_style.log_probability(new.category[chunk.rows])
            ratio[present] += summer(place, len(present)) @ likelihood
        return effects, ratio.T

    effects, ratio = propose()
    for _ in range(_METROPOLIS_STEPS):
        proposal, its_ratio = propose()
        taken = its_ratio - ratio > -random.standard_exponential(ratio.shape)
        effects[taken], ratio[taken] = proposal[taken], its_ratio[taken]
    drawn = named(effects)
    return replace(drawn, item_pull=ItemPull(study, items).of_new(new, drawn))


def new_scale_scores(
    study: Dataset, corrected: Floats, new: Dataset, versions: list[Version]
) -> pd.DataFrame:
    """The items' effects and the error of measurement come from the study's `corrected` answers.

    So a score does not depend on who else is scored.
    """
    scores = {version.name: person_scores(new, version) for version in versions}
    table = scale_scores(new, scores)
    table = table.drop(columns=[f"{name}_{end}" for name in scores for end in ("low", "high")])
    effects, (noise, df) = np.zeros(len(study.items)), np.full((2, len(study.traits)), np.nan)
    for trait, fitted in fit_scales(study, corrected).items():
        effects += np.nan_to_num(fitted.items.means - np.nanmean(fitted.items.means))
        noise[trait], df[trait] = fitted.noise, fitted.df
    effects = np.where(turned_items(study), -effects, effects)[new.item_index]
    own = keyed(new, (versions[-1].ratings - effects)[:, np.newaxis])[:, 0]
    cell = new.person_index * len(new.traits) + new.trait_index
    # As in the study, an item's repeats count once.
    by_item = pd.Series(np.where(new.in_scale, own, np.nan)).groupby([cell, new.item_index]).mean()
    value = by_item.groupby(level=0).mean().reindex(range(len(table))).to_numpy()
    n_items = table["n_items"].where(table["n_items"] > 0).to_numpy().reshape(-1, len(new.traits))
    margin = pool(scores["corrected"].sets, noise / n_items, df).interval(0)[1]
    ends = scale_ends(new, np.tile(new.traits["task_index"], len(new.persons)))
    return with_estimates(table, value, margin.ravel(), *ends)
