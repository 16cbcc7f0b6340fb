"""Small simulated problems, and the models written out one rating and one draw at a time."""

import json
from dataclasses import asdict
from decimal import Decimal, localcontext
from itertools import accumulate, pairwise
from operator import mul

import numpy as np
import pandas as pd
import xarray as xr
from planned_studies import write_data

from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.families import GRADED
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import MIDPOINT, MODELS, SHIFT, STRETCH
from mtirt.ratings.predict.probabilities import Predictor, chunks
from mtirt.ratings.settings import PaperPriors
from mtirt.sampling.draws import write_posterior

COMBINED = MODELS["mtGPCM_RStj"]
ALL_MODELS = [
    model for model in MODELS.values() if model.family.stretches
]  # see exact_probabilities
TASKS = [Task("NA", 1, 5, ["i1"]), Task("yes|no", 0, 1), Task("気分", -3, 3)]


def small_dataset(tasks=TASKS, n_persons=4, n_items=3):
    """Shuffled rows with repeats and missing answers."""
    rng = np.random.default_rng(0)
    rows = [
        (f"00{person}", task.name, f"i{item}", rng.integers(task.low, task.high + 1))
        for person in range(n_persons)
        for task in tasks
        for item in [*range(n_items), 0]
    ]
    table = pd.DataFrame(rows, columns=["person", "task", "item", "rating"])
    table = table.astype({"rating": "Int64"}).sample(frac=1, random_state=0, ignore_index=True)
    table.loc[::9, "rating"] = pd.NA
    return Dataset(table, tasks, simulated=True)


def random_posterior(dataset, model, n_draws=3, spread=1.0, seed=0, weights="centred"):
    rng = np.random.default_rng(seed)

    def normal(*shape, sd=spread):
        values = rng.normal(size=(*shape, 1)) + 0.3 * rng.normal(size=(*shape, n_draws))
        return (sd * values).astype(np.float32)

    style = len(dataset.persons), 1 if model.multitask else len(dataset.tasks)
    beta = normal((dataset.items["n_categories"] - 1).sum())
    if model.family == GRADED:
        for item in np.split(beta, dataset.items["first_threshold"][1:]):
            item.sort(axis=0)
    return Posterior(
        model,
        "paper",
        weights,
        1,
        beta=beta,
        theta=normal(len(dataset.persons), len(dataset.traits)),
        alpha=np.exp(normal(len(dataset.items), sd=0.3)) if model.slopes else None,
        gamma=normal(*style) if model.has(MIDPOINT) else None,
        gamma_scale=np.exp(normal(*style, sd=0.3)) if model.has(STRETCH) else None,
        gamma_shift=normal(*style) if model.has(SHIFT) else None,
    )


def write_fit(dataset, posterior, folder, converged=True):
    """Put the data and a model's fit in a study's folder, and return the file of the draws."""
    write_data(dataset, folder)
    (own := folder / posterior.model.name).mkdir(exist_ok=True)
    axes = {"beta": ["threshold"], "theta": ["person", "trait"], "alpha": ["item"]}
    draws = {
        name: (
            ["chain", "draw", *axes.get(name, ["person", "style"])],
            np.moveaxis(values, -1, 0)[np.newaxis],
        )
        for name, values in vars(posterior).items()
        if isinstance(values, np.ndarray)
    }
    tree = xr.DataTree.from_dict({"posterior": xr.Dataset(draws)})
    tree.attrs.update(
        model=posterior.model.name, priors=posterior.priors, style_weights=posterior.style_weights
    )
    tree.attrs["prior_scales"] = json.dumps(asdict(PaperPriors()))
    write_posterior(tree, own / "posterior.nc")
    (own / "diagnostics.json").write_text(json.dumps({"converged": converged}))
    return own / "posterior.nc"


def log_likelihood(dataset, posterior):
    """The library's, as [answered rows, draws] in the data's order."""
    answered = np.flatnonzero(dataset.category >= 0)
    n_draws = posterior.n_draws
    result = np.empty((len(answered), n_draws))
    for chunk in chunks(dataset, answered, n_draws):
        distribution = Predictor(chunk, posterior).with_style
        places = np.searchsorted(answered, chunk.rows)
        result[places] = distribution.log_probability(dataset.category[chunk.rows])
    return result


def exact_probabilities(dataset, posterior, row, draw, terms="style", digits=30):
    """Decimal probabilities; `terms` is style or none, or for a correction target or shift."""
    index, person = dataset.item_index[row], dataset.person_index[row]
    item = dataset.items.iloc[index]
    style = person, 0 if posterior.model.multitask else item.task_index

    def value(array, place, default):
        return default if array is None else float(array[place][draw])

    trait = item.key * value(posterior.alpha, index, 1)
    trait *= value(posterior.theta, (person, item.trait_index), 0)
    gamma, scale = value(posterior.gamma, style, 0), value(posterior.gamma_scale, style, 1)
    shift = value(posterior.gamma_shift, style, 0)
    thresholds = posterior.beta[item.first_threshold :, draw][: item.n_categories - 1]
    pull = 0
    if posterior.model is COMBINED:
        groups = np.array([dataset.groups.get(name, "") for name in dataset.persons])
        peers = posterior.gamma_scale[groups == groups[person], 0, draw]
        typical = np.exp(np.log(peers).mean()) if len(set(groups)) > 1 else 1
        pull = float((typical - scale) / 2 * thresholds.mean())
    with localcontext(prec=digits):
        steps = []
        for s in range(1, item.n_categories):
            beta = value(posterior.beta, item.first_threshold + s - 1, 0)
            weight = item.n_categories / 2 - s + 0.5 * (posterior.style_weights == "as_printed")
            step = {
                "style": trait - scale * (beta - shift) + weight * gamma,
                "shift": trait - beta + scale * shift + pull,
                "target": trait - beta + pull,
                "none": trait - beta,
            }[terms]
            steps.append(Decimal(step).exp())
        if posterior.model.family == GRADED:
            # P(y >= s) - P(y > s), over one denominator so that no digits cancel.
            inner = [(a - b) / ((1 + a) * (1 + b)) for a, b in pairwise(steps)]
            return [1 / (1 + steps[0]), *inner, steps[-1] / (1 + steps[-1])]
        odds = list(accumulate(steps, mul, initial=Decimal(1)))
        return [each / sum(odds) for each in odds]


def exact_distribution(dataset, posterior, row, terms, digits=30):
    """Weight each target category by its overlap with the answer's interval."""
    y, draws = dataset.category[row], []
    with localcontext(prec=digits):
        for draw in range(posterior.beta.shape[-1]):
            own, target = (
                [0, *accumulate(exact_probabilities(dataset, posterior, row, draw, t, digits))]
                for t in ("style", terms)
            )
            overlaps = [max(0, min(own[y + 1], b) - max(own[y], a)) for a, b in pairwise(target)]
            draws.append([float(each / (own[y + 1] - own[y])) for each in overlaps])
    return np.mean(draws, axis=0)


def exact_corrected(dataset, posterior, row, terms, digits=30):
    shares = exact_distribution(dataset, posterior, row, terms, digits)
    return shares @ np.arange(len(shares))
