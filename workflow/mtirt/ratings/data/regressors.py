"""The design matrix of the persons' covariates, of which the group is one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mtirt.core.arrays import Floats
from mtirt.ratings.data.dataset import Dataset

GROUP = ""  # no covariate has this name
NO_VALUE = ""  # the level of those who have none


@dataclass(frozen=True)
class Regressor:
    """One column: a level's indicator or, with `level` None, a number less `mean`, over `sd`."""

    covariate: str
    level: str | None
    mean: float
    sd: float = 1.0

    @property
    def label(self) -> str:
        return self.covariate if self.level is None else f"{self.covariate}: {self.level}"


def _values(dataset: Dataset) -> dict[str, Mapping[str, float | str]]:
    return {GROUP: dataset.groups, **dataset.covariates}


def regressors_of(dataset: Dataset) -> list[Regressor]:
    """Every level has a column, so that no reference level gets a firmer prior than the others."""
    found = []
    for name, values in _values(dataset).items():
        own = [values.get(person, NO_VALUE) for person in dataset.persons]
        if len(set(own) - {NO_VALUE}) < 2:
            continue
        if numbers := [value for value in own if not isinstance(value, str)]:
            found.append(Regressor(name, None, float(np.mean(numbers)), float(np.std(numbers))))
        levels = dict.fromkeys(value for value in own if isinstance(value, str))
        found += [Regressor(name, level, own.count(level) / len(own)) for level in levels]
    return found


def design_matrix(dataset: Dataset, regressors: list[Regressor]) -> Floats:
    """Return [person, regressor]. A new person who fits no column counts as the study's average."""
    matrix, every = np.zeros((len(dataset.persons), len(regressors))), _values(dataset)
    for name in dict.fromkeys(each.covariate for each in regressors):
        values = every.get(name, {})
        own = {each.level: at for at, each in enumerate(regressors) if each.covariate == name}
        indicators = [at for level, at in own.items() if level is not None]
        for row, person in zip(matrix, dataset.persons, strict=True):
            value = values.get(person, NO_VALUE)
            if not isinstance(value, str):
                row[own[None]] = (value - regressors[own[None]].mean) / regressors[own[None]].sd
            elif value in own:
                row[own[value]] = 1
            else:
                row[indicators] = [regressors[at].mean for at in indicators]
    return matrix
