"""How an extreme, an average and a midpoint responder answer a typical item of each task."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mtirt.core.arrays import Floats, Indices
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.predict.probabilities import CHUNK_VALUES, Chunk, Predictor

CURVE_DRAWS = 200
PERCENTILES = {"extreme": 95, "average": 50, "midpoint": 5}
CURVE_COLUMNS = [
    *("model", "task", "item", "responder", "person", "theta", "category", "probability"),
    *("subscale", "reversed", "n_persons", "theta_low", "theta_high"),
]
# The middles of five equal parts of the sample, at which every person is judged.
_TRAIT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_N_POINTS = 61

# Log odds by which the curves run on beyond the outermost thresholds.
_MARGIN = 1.5


def category_curves(dataset: Dataset, posterior: Posterior) -> pd.DataFrame:
    """Leave out tasks without answers, and those of two categories, which have no extremes."""
    answered = dataset.category >= 0
    parts = []
    for index, task in enumerate(dataset.tasks):
        rows = np.flatnonzero(answered & (dataset.task_index == index))
        if len(rows) and task.n_categories > 2:
            item = typical_item(dataset, posterior, rows)
            parts.append(_task_curves(dataset, posterior, rows, item))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=CURVE_COLUMNS)


def _task_curves(dataset: Dataset, posterior: Posterior, rows: Indices, item: int) -> pd.DataFrame:
    about = dataset.items.iloc[item]
    persons = np.unique(dataset.person_index[rows])
    measured = dataset.person_index[rows][dataset.trait_index[rows] == about["trait_index"]]
    traits = posterior.theta[np.unique(measured), about["trait_index"]].astype(np.float64)
    low, high = np.quantile(traits, [0.025, 0.975])

    curves = ItemCurves.of(dataset, posterior, item, persons)
    leaning = _extremeness(curves.probabilities(persons, np.quantile(traits, _TRAIT_QUANTILES)))
    places = np.rint(np.array([*PERCENTILES.values()]) / 100 * (len(persons) - 1)).astype(int)
    chosen = persons[np.argsort(leaning, kind="stable")[places]]

    start, end = curves.span()
    theta = np.linspace(min(start, low), max(end, high), _N_POINTS)
    scores = curves.task.band_scores[:: -1 if about["recoded"] else 1]
    cells = pd.MultiIndex.from_product(
        [list(PERCENTILES), theta, np.sort(scores)], names=["responder", "theta", "category"]
    )
    return cells.to_frame(index=False).assign(
        model=posterior.model.name,
        **about[["task", "item", "subscale"]],
        person=np.repeat([dataset.persons[each] for each in chosen], len(cells) // len(chosen)),
        probability=curves.probabilities(chosen, theta)[..., np.argsort(scores)].ravel(),
        reversed=about["key"] < 0,
        n_persons=len(persons),
        theta_low=low,
        theta_high=high,
    )[CURVE_COLUMNS]


def _extremeness(probabilities: Floats) -> Floats:
    """Return each person's chance of an end of the scale, less that of its middle one or two.

    No parameter would serve: whether a high gamma_scale is extreme depends on the thresholds.
    """
    top = probabilities.shape[-1] - 1
    off_centre = np.abs(2 * np.arange(top + 1) - top)
    return probabilities.mean(axis=1) @ (1.0 * (off_centre == top) - (off_centre <= 1))


def typical_item(dataset: Dataset, posterior: Posterior, rows: Indices) -> int:
    """Return the item nearest the middle in its answers' mean and SD, and in slope.

    `rows` are one task's answers. Reverse-worded items are passed over if there are others, and
    then those with under half the median number of answers.
    """
    answers = pd.Series(dataset.category[rows]).groupby(dataset.item_index[rows])
    items = answers.agg(["size", "mean"]).assign(sd=answers.std(ddof=0), key=dataset.items["key"])
    preference = items["key"] + 2 * items["key"].abs()  # a vignette has no curve
    items = items[preference == preference.max()]
    features = items.loc[2 * items["size"] >= items["size"].median(), ["mean", "sd"]]
    if posterior.alpha is not None:
        features["slope"] = posterior.alpha[features.index].mean(axis=-1)
    return int(((features.rank() - (len(features) + 1) / 2) ** 2).sum(axis=1).idxmin())


@dataclass(frozen=True, eq=False)
class ItemCurves:
    """One item under a posterior in which everyone has the same gamma_shift.

    A person's own shift would only move their curves along the trait, and hide how they differ
    in shape.
    """

    posterior: Posterior
    item: int
    task_index: int
    task: Task
    key: int
    thresholds: Indices

    @classmethod
    def of(
        cls, dataset: Dataset, posterior: Posterior, item: int, persons: Indices
    ) -> "ItemCurves":
        """The shift is the mean of `persons` in each draw."""
        if (shift := posterior.gamma_shift) is not None:
            average = shift[persons].mean(axis=0, dtype=np.float64)
            posterior = replace(posterior, gamma_shift=np.broadcast_to(average, shift.shape))
        about = dataset.items.iloc[item]
        thresholds = about["first_threshold"] + np.arange(about["n_thresholds"])
        task = about["task_index"]
        return cls(posterior, item, task, dataset.tasks[task], about["key"], thresholds)

    def span(self) -> tuple[float, float]:
        """Return the values of the trait between which the item's curves cross, with a margin."""
        beta = self.posterior.beta[self.thresholds].mean(axis=-1, dtype=np.float64)
        slope = 1 if self.posterior.alpha is None else self.posterior.alpha[self.item].mean()
        ends = np.array([beta.min() - _MARGIN, beta.max() + _MARGIN]) * self.key / slope
        return ends.min(), ends.max()

    def probabilities(self, persons: Indices, theta: Floats) -> Floats:
        """Return posterior means as [person, theta, band as answered]."""
        n_persons, _, n_draws = self.posterior.theta.shape
        # Each value of theta stands in for a trait that everyone has.
        traits = np.broadcast_to(theta[:, np.newaxis], (n_persons, len(theta), n_draws))
        posterior = replace(self.posterior, theta=traits)
        cells = np.arange(len(persons) * len(theta))
        chunk = Chunk(
            rows=cells,
            task_index=self.task_index,
            task=self.task,
            person=persons[cells // len(theta)],
            item=np.full(len(cells), self.item),
            trait=cells % len(theta),
            key=np.full(len(cells), float(self.key)),
            thresholds=np.repeat(self.thresholds[:, np.newaxis], len(cells), axis=1),
        )
        size = max(1, CHUNK_VALUES // (self.task.n_categories * n_draws))
        means = [
            Predictor(chunk.part(part), posterior).with_style.probabilities.mean(axis=-1)
            for part in np.split(cells, range(size, len(cells), size))
        ]
        by_band = np.add.reduceat(np.hstack(means), [0, *self.task.knots])
        return by_band.T.reshape(len(persons), len(theta), -1)
