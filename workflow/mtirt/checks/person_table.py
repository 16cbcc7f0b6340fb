"""One row a person, to merge with the user's other variables."""

from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.data.dataset import Dataset, read_own_csv
from mtirt.decide.recommendation import Recommendation
from mtirt.norms.estimate import estimate_norms
from mtirt.predict.tables import write_flagged

_SCORES = ("estimate", "estimate_low", "estimate_high", "raw", "corrected")


def write_persons(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    scale_scores: Path,
    person_fit: Path,
    parameters: dict[str, Path],
    output: Path,
) -> None:
    """A scale's columns all carry a suffix, so no name that a user gives it can clash."""
    dataset, advice = Dataset.read(ratings, codebook), Recommendation.read(recommendation)
    persons = pd.Index(dataset.persons, name="person")
    columns = {"group": persons.to_series().map(dataset.groups)} if dataset.groups else {}
    scores = read_own_csv(scale_scores, ("scale",)).set_index("person")
    for scale, own in scores.groupby("scale", sort=False):
        columns |= {f"{scale}_{name}": own[name] for name in _SCORES}
    columns |= _rates(dataset) | _styles(read_own_csv(parameters[advice.examined]))
    if advice.stimuli:
        columns["weight"] = pd.Series(estimate_norms(dataset, advice.stimuli).weight, persons)
    fit = read_own_csv(person_fit).set_index("person")
    columns |= {name: fit[name] for name in ("n_ratings", "flagged", "flags")}
    table = pd.DataFrame(columns, index=persons).assign(model=advice.examined).reset_index()
    write_flagged(table, advice.converged, dataset.simulated, output)


def _rates(dataset: Dataset) -> dict[str, pd.Series]:
    """Each is a share of the answers on scales that have such a category."""
    top = dataset.items["n_categories"].to_numpy()[dataset.item_index] - 1
    answer = dataset.category
    kinds = {
        "extreme_rate": (top > 1, (answer == 0) | (answer == top)),
        "midpoint_rate": (top % 2 == 0, 2 * answer == top),
    }
    return {
        name: pd.Series(np.where(possible & (answer >= 0), is_such, np.nan))
        .groupby(dataset.ratings["person"].to_numpy())
        .mean()
        for name, (possible, is_such) in kinds.items()
    }


def _styles(parameters: pd.DataFrame) -> dict[str, pd.Series]:
    styles = parameters[(parameters["parameter"] != "theta") & ~parameters["prior_only"]]
    names = (styles["task"] + "_").fillna("") + styles["parameter"]
    return {
        str(name): own.set_index("person")["mean"]
        for name, own in styles.groupby(names, sort=False)
    }
