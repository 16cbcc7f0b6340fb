"""Simulated studies, with a posterior made of the truth in place of a fit."""

import numpy as np

from mtirt.ratings.data.designs import Design, TaskDesign
from mtirt.ratings.data.simulate import simulate_design
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import MIDPOINT, MODELS, SHIFT, STRETCH


def three_tasks(shared, specific, persons=60, items=(40, 40, 40), categories=7):
    tasks = [TaskDesign(f"t{k}", categories, n, theta_sd=0.3) for k, n in enumerate(items)]
    return Design(persons, tuple(tasks), shared, specific)


def true_posterior(simulation, model="mtGPCM_RSt"):
    """One draw. As in a fit, gamma is the mean over tasks, and a style that is absent still
    has a small spread."""
    dataset, rng = simulation.dataset, np.random.default_rng(0)
    items = dataset.items[["task", "item"]].merge(simulation.true_items)
    persons = simulation.true_persons.query("task != ''")
    wide = persons.pivot(index="person", columns=["parameter", "task"], values="value")
    wide = wide.loc[dataset.persons]
    noise = rng.normal(0, 0.05, (3, len(wide), 1, 1))
    has, gamma = MODELS[model].has, wide["gamma"].mean(axis=1).to_numpy()[:, None, None]
    return Posterior(
        MODELS[model],
        "pooled",
        "centred",
        1,
        beta=items.query("parameter == 'beta'")[["value"]].to_numpy(),
        alpha=items.query("parameter == 'alpha'")[["value"]].to_numpy(),
        theta=wide["theta"][list(dataset.traits["task"])].to_numpy()[..., None],
        gamma=gamma + noise[0] if has(MIDPOINT) else None,
        gamma_scale=np.exp(noise[1]) if has(STRETCH) else None,
        gamma_shift=noise[2] if has(SHIFT) else None,
    )


def known_study(design, seed=1, model="mtGPCM_RSt"):
    simulation = simulate_design(design, seed)
    return simulation.dataset, true_posterior(simulation, model)
