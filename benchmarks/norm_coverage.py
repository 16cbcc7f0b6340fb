"""How often a norm's interval holds the truth, in simulated panels with bad raters among them.

Attentive raters differ in level, slope and noise, have a halo over the tasks, and are rounded and
cut off at the ends of a 1-9 scale. The true norm is the mean answer of very many of them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mtirt.core.arrays import Floats
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.scores.norms import estimate_norms
from mtirt.render.wording import fixed

REPLICATIONS = 100
_POPULATION = 2000


@dataclass(frozen=True)
class Design:
    raters: int = 15
    stimuli: int = 40
    tasks: int = 3
    raters_each: int | None = None  # None: everyone rates everything
    centre: float = 5.0
    signal: float = 1.2
    correlation: float = 0.5


DESIGNS = {
    "15 raters, 40 stimuli, 3 tasks": Design(),
    "One task": Design(tasks=1),
    "6 raters": Design(raters=6),
    "60 raters": Design(raters=60),
    "Six unrelated tasks": Design(tasks=6, correlation=0),
    "Answers piled at the floor": Design(centre=2.5),
    "Stimuli that differ little": Design(signal=0.4),
    "The same, in one task": Design(signal=0.4, tasks=1),
    "6 of 60 raters for each of 150 stimuli": Design(raters=60, stimuli=150, raters_each=6),
    "5 ratings a rater, one task": Design(raters=200, stimuli=100, tasks=1, raters_each=10),
}


def _attentive(random: np.random.Generator, latent: Floats, design: Design, count: int) -> Floats:
    """Return [stimulus, rater, task]."""
    spread = random.lognormal(0, 0.25, (count, 1))
    level = design.centre + random.normal(0, 0.5, (count, design.tasks))
    slope, noise = random.normal(1, 0.25, (count, 1)), 1.3 * random.lognormal(0, 0.25, (count, 1))
    errors = 0.85 * random.normal(size=(len(latent), count, design.tasks))
    errors += 0.5 * random.normal(size=(len(latent), count, 1))
    return np.round(level + spread * (slope * latent[:, None] + noise * errors)).clip(1, 9)


def simulate(design: Design, seed: int) -> tuple[Dataset, Floats]:
    """A fifth of the raters are bad: a third of those constant, and the others random."""
    random = np.random.default_rng(seed)
    correlations = np.where(np.eye(design.tasks), 1, design.correlation)
    latent = random.multivariate_normal(np.zeros(design.tasks), correlations, design.stimuli)
    latent *= design.signal
    truth = _attentive(random, latent, design, _POPULATION).mean(axis=1)
    answers = _attentive(random, latent, design, design.raters)
    n_bad = round(design.raters / 5)
    answers[:, :n_bad] = random.integers(1, 10, answers[:, :n_bad].shape)
    answers[:, : n_bad // 3] = random.choice([1, 5, 5, 9], (n_bad // 3, 1))
    if design.raters_each:
        answers[random.random(answers.shape[:2]).argsort(axis=1) >= design.raters_each] = np.nan
    item, person, task = np.indices(answers.shape).reshape(3, -1)
    table = pd.DataFrame({"person": person, "task": task, "item": item}).astype(str)
    table["rating"] = pd.array(answers.ravel(), "Int64")
    tasks = [Task(str(task), 1, 9) for task in range(design.tasks)]
    return Dataset(table, tasks, simulated=True), truth.T.ravel()


def _replicate(design: Design, seed: int) -> list[float]:
    dataset, truth = simulate(design, seed)
    norms = estimate_norms(dataset, [task.name for task in dataset.tasks])
    raw = dataset.ratings["rating"].astype(float).groupby(dataset.item_index).mean().to_numpy()
    errors = norms.estimate.clip(1, 9) - truth
    return [
        np.mean(np.abs(errors) <= norms.margin),
        np.mean(errors**2),
        np.mean((raw - truth) ** 2),
    ]


def coverage_table() -> tuple[list[str], list[list[str]]]:
    rows = []
    for name, design in DESIGNS.items():
        found = np.array([_replicate(design, seed) for seed in range(REPLICATIONS)])
        covered, *squares = found.mean(axis=0)
        rows.append([name, f"{covered:.1%}", *(fixed(np.sqrt(each), 2) for each in squares)])
    return ["Design", "Coverage", "RMSE of the estimate", "RMSE of raw means"], rows
