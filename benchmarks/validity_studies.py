"""The studies of validity.py: drawn from public data, and taken through the workflow's stages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.config.sources import Source
from mtirt.core.log import terminal
from mtirt.io.tables import read_own_csv
from mtirt.pipeline.jobs import needed_for, of_each, run
from mtirt.pipeline.rating_jobs import jobs_of
from mtirt.pipeline.settings import resolve_settings
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.settings import RatingsFile
from mtirt.ratings.study import ingest

COMBINED = "mtGPCM_RStj"
REVERSED = re.findall(r"\w+", "O7 O9 C2 C4 C5 C9 E2 E5 E7 A1 A3 A6 A8 N2 N5 N7")
_MATHS_SCALES = dict.fromkeys(["O", "C", "E", "A", "N", "amas"], 5) | {
    "bdi": 4,
    "gses": 4,
    "mcs": 4,
}
_PUSHED = 0.7  # the share of a distorted person's answers that move


@dataclass(frozen=True, eq=False)
class Study:
    kind: str
    number: int
    ratings: pd.DataFrame
    tasks: list[dict[str, Any]]
    criterion: pd.DataFrame  # task, item or person, criterion
    models: tuple[str, ...] = (COMBINED,)

    def folder(self, results: Path) -> Path:
        return results / f"{self.kind}_{self.number}"

    def source(self, folder: Path) -> RatingsFile:
        folder.mkdir(parents=True, exist_ok=True)
        self.ratings.to_csv(folder / "input.csv", index=False)
        return RatingsFile([Source([str(folder / "input.csv")])], self.tasks)

    def read(self, folder: Path) -> Dataset:
        return ingest(self.source(folder))[0]


def _long(file: Path) -> pd.DataFrame:
    table = read_own_csv(file)
    return table.assign(item=table["item"].str.strip())


def _random(kind: str, number: int) -> np.random.Generator:
    return np.random.default_rng([number, *kind.encode()])


def panel(data: Path, name: str, size: int | None, number: int) -> Study:
    """Without a criterion of its own, a panel is judged by all the other raters."""
    everyone = _long(data / f"{name}.csv")
    persons = everyone["person"].unique()
    drawn = everyone["person"].isin(_random(name, number).permutation(persons)[:size])
    if (file := data / f"{name}_criterion.csv").exists():
        criterion = _long(file)
    else:
        others = everyone[~drawn].groupby(["task", "item"])["rating"].mean()
        criterion = others.reset_index(name="criterion")
    tasks = [{"name": task, "low": 1, "high": 9} for task in everyone["task"].unique()]
    if name == "headlines":  # sliders, binned as the manual advises
        ends = [{"low": -100 * (task["name"] == "valence"), "high": 100} for task in tasks]
        tasks = [task | own | {"bins": 7} for task, own in zip(tasks, ends, strict=True)]
    return Study(name, number, everyone[drawn], tasks, criterion)


def with_random_responders(study: Study) -> Study:
    """Replace the answers of a fifth of a 1-9 panel."""
    random, ratings = _random("random", study.number), study.ratings
    persons = random.permutation(ratings["person"].unique())
    replaced = ratings["person"].isin(persons[: round(len(persons) / 5)])
    noise = random.integers(1, 10, len(ratings))
    ratings = ratings.assign(rating=ratings["rating"].mask(replaced, noise))
    return replace(study, kind=f"{study.kind}_random", ratings=ratings)


def maths_sample(data: Path, number: int) -> Study:
    wide = pd.read_csv(data / "maths.csv", dtype={"id": str})
    return maths_study(wide.sample(400, random_state=_random("maths", number)), number)


def maths_study(wide: pd.DataFrame, number: int) -> Study:
    wide = wide.rename(columns={"id": "person"})
    ratings = wide.melt("person", var_name="item", value_name="rating")
    ratings["task"] = ratings["item"].str.rstrip("0123456789")
    tasks = [
        {"name": name, "low": 1, "high": high, "reversed": [i for i in REVERSED if i[0] == name]}
        for name, high in _MATHS_SCALES.items()
    ]
    tests = {"amas": "maths_test", "mcs": "maths_test", "O": "vocabulary_test"}
    criterion = pd.concat(
        wide[["person"]].assign(task=task, criterion=wide[test]) for task, test in tests.items()
    )
    ratings = ratings[ratings["task"].isin(_MATHS_SCALES)]
    return Study("maths", number, ratings, tasks, criterion)


def distorted(study: Study) -> Study:
    """Move the answers of half of the persons by one step: outward for some, inward for others.

    No model here assumes this. It acts on the finished answer, never leaves a midpoint, and takes
    the persons to be of three kinds.
    """
    random, ratings = _random("distorted", study.number), study.ratings
    persons = random.permutation(ratings["person"].unique())
    outward = ratings["person"].map(pd.Series(np.resize([1, -1, 0, 0], len(persons)), persons))
    top = ratings["task"].map(_MATHS_SCALES)
    side = np.sign(2 * ratings["rating"] - 1 - top)
    moved = (ratings["rating"] + outward * side).clip(1, top)
    crosses = np.sign(2 * moved - 1 - top) == -side
    moves = (random.random(len(ratings)) < _PUSHED) & ~crosses
    ratings = ratings.assign(rating=ratings["rating"].mask(moves, moved))
    return replace(study, kind="maths_distorted", ratings=ratings)


def analyse(
    study: Study,
    results: Path,
    method: str = "nuts",
    targets: Sequence[str] = ("scale_scores.csv",),
) -> Path:
    """Run the workflow's jobs with its defaults, up to the scores. Finished fits are reused."""
    folder = study.folder(results)
    # Any study gives the defaults; its data and models are then replaced.
    any_study = {"simulate": {"design": "quick"}, "sampler": {"method": method}}
    config = {"studies": {folder.name: any_study}}
    defaults = resolve_settings(config).studies[folder.name]
    settings = replace(
        defaults, source=study.source(folder), models=list(study.models), main_tasks=[]
    )
    for job in needed_for(
        [*targets, *of_each(study.models, "persons.csv")], jobs_of(settings, folder)
    ):
        run(job, 1, terminal())
    return folder
