"""What a fit says of the population: its traits' reliability, and the covariates' effects."""

import numpy as np
import pandas as pd
import xarray as xr

from mtirt.core.arrays import Floats
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.regressors import GROUP, NO_VALUE, regressors_of
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import SHIFT, Model
from mtirt.ratings.predict.correction import keyed_both_ways
from mtirt.ratings.scores.means import fit_scales
from mtirt.ratings.scores.versions import as_ratings
from mtirt.sampling.draws import all_draws

EFFECT_COLUMNS = ["covariate", "level", "parameter", "scale", "mean", "low", "high"]
EFFECT_COLUMNS += ["reference", "standardised"]


def shifted_traits(dataset: Dataset, model: Model) -> dict[int, tuple[int, int]]:
    """Map each trait that the data cannot tell from the shift to its style column and key."""
    if not model.has(SHIFT):
        return {}
    items = dataset.items.drop_duplicates("trait_index")
    items = items[~keyed_both_ways(dataset, model)[items["task_index"]] & (items["key"] != 0)]
    columns = items["task_index"] * (not model.multitask)
    return dict(zip(items["trait_index"], zip(columns, items["key"], strict=True), strict=True))


def whole_traits(dataset: Dataset, posterior: Posterior) -> Floats:
    """Return [person, trait, draw], with whatever part of a trait the shift has taken over."""
    traits = posterior.theta.astype(np.float64)
    for trait, (column, key) in shifted_traits(dataset, posterior.model).items():
        assert posterior.gamma_shift is not None
        scale = 1 if posterior.gamma_scale is None else posterior.gamma_scale[:, column]
        traits[:, trait] += key * scale * posterior.gamma_shift[:, column]
    return traits


def scale_reliability(dataset: Dataset, traits: Floats, plausible: Floats) -> pd.DataFrame:
    """`plausible` has a few [row, set] ratings. Means of sets are smooth, and would flatter α."""

    def alphas(ratings: Floats) -> pd.Series:
        """Hoyt's form, which is Cronbach's α for a complete table and allows for gaps."""
        persons = {t: fit.persons for t, fit in fit_scales(dataset, ratings).items() if fit.df > 0}
        totals = {t: own.variance + np.nanmean(own.errors) for t, own in persons.items()}
        found = {t: persons[t].variance / total for t, total in totals.items() if total > 0}
        return pd.Series(found, dtype=float)

    rows, table = dataset.in_scale, dataset.traits[["trait"]].rename(columns={"trait": "scale"})
    for name, index in (("n_items", dataset.item_index), ("n_persons", dataset.person_index)):
        counts = pd.Series(index[rows]).groupby(dataset.trait_index[rows]).nunique()
        table[name] = counts.reindex(table.index, fill_value=0)
    table["alpha_raw"] = alphas(as_ratings(dataset, dataset.category))
    table["alpha_corrected"] = pd.concat(map(alphas, plausible.T), axis=1).mean(axis=1)
    table["reliability"] = np.nan
    for trait in table.index[table["n_persons"] > 1]:
        draws = traits[
            np.unique(dataset.person_index[rows & (dataset.trait_index == trait)]), trait
        ]
        draws = draws - draws.mean(axis=0)
        table.loc[trait, "reliability"] = draws.mean(axis=1).var() / draws.var()
    return table


def covariate_effects(dataset: Dataset, draws: xr.Dataset, model: Model) -> pd.DataFrame:
    """A number's effect is per unit. A level's is against the covariate's commonest level."""
    regressors = [each for each in regressors_of(dataset) if each.covariate != GROUP]
    weights, labels = [], []
    for at, each in enumerate(regressors):
        alike = [r for r in regressors if r.covariate == each.covariate and r.level != NO_VALUE]
        base = max(alike, key=lambda other: other.mean)
        if each in alike and (each.level is None or each != base):
            weight = np.eye(len(regressors))[at] / each.sd
            weight[regressors.index(base)] -= each.level is not None
            weights.append(weight)
            labels.append((each, base))

    def stored(name: str, kind: str) -> Floats:
        """[draw, ..., column]."""
        values = all_draws(draws[f"{kind}_{name}"]).astype(np.float64)
        return values[..., None] if name != "theta" and model.multitask else values

    styles = [""] if model.multitask else [task.name for task in dataset.tasks]
    scales = {"theta": list(dataset.traits["trait"])} | {t.linked_name: styles for t in model.terms}
    effects = {}
    for name, columns in scales.items():
        coefficients, sd = stored(name, "covariate"), stored(name, "sd")
        for at, scale in enumerate(columns):
            effects[name, scale] = coefficients[..., at], sd[:, at]
    for trait, (column, key) in shifted_traits(dataset, model).items():
        scale = scales["theta"][trait]
        (own, sd), (shift, spread) = effects["theta", scale], effects[SHIFT.name, styles[column]]
        effects["theta_with_shift", scale] = own + key * shift, np.hypot(sd, spread)
    rows = []
    for weight, (each, base) in zip(weights, labels, strict=True):
        for (name, scale), (coefficients, sd) in effects.items():
            effect = coefficients @ weight
            size = np.median(effect * each.sd / sd)
            numbers = effect.mean(), *np.quantile(effect, [0.025, 0.975])
            rows.append((each.covariate, each.level, name, scale, *numbers, base.level, size))
    return pd.DataFrame(rows, columns=EFFECT_COLUMNS)
