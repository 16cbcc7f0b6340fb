"""Thin designs and awkward names, from the fit to the last table and figure."""

import numpy as np
import pandas as pd
import pytest
from planned_studies import do, rating_study, write_data

from mtirt.config.settings import Sampler
from mtirt.io.tables import read_csv, read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import RatingsFile
from mtirt.sampling.draws import open_posterior

pytestmark = pytest.mark.filterwarnings("error:Glyph")
PERSONS = ["007", "7", "NA", "=1+1", "../a/b", "山田", 'it\'s "x"', "$a_1$ 5% <b>"]
GAPS, APART, LONE, BINARY = "$\\x_1$ 5% <b>", "../気分", "=A1/'x'", "NA"


def odd_tasks():
    """Simulated answers. The first person always gives the lowest, and the last has one task."""
    rng = np.random.default_rng(0)
    choices = {"007": [1, 2, 4], "高": [4, 5], "=flat": [3], "none": [None]}
    cells = {
        GAPS: [
            (person, item, options[j % len(options)])
            for j, person in enumerate(PERSONS[1:])
            for item, options in choices.items()
        ],
        APART: [
            (person, f"{j % 2}/{item}", rng.integers(1, 4))
            for j, person in enumerate(PERSONS[:-1])
            for item in range(2)
        ],
        LONE: [(person, person, rng.integers(1, 4)) for person in PERSONS[:-1]],
        BINARY: [(p, item, rng.integers(1, 3)) for p in PERSONS[:-1] for item in "ab"],
    }
    cells[GAPS].append(("mute", "007", None))
    rows = [(p, task, i, 1 if p == "007" else a) for task in cells for p, i, a in cells[task]]
    ratings = pd.DataFrame(rows, columns=["person", "task", "item", "rating"])
    tasks = [
        Task(GAPS, 1, 5, subscales={"01": ["高", "007"]}),
        Task(APART, 1, 3),
        Task(LONE, 1, 3),
        Task(BINARY, 1, 2),
    ]
    return ratings.astype({"rating": "Int64"}), tasks


def run_study(dataset, models, priors, folder):
    write_data(dataset, folder)
    study = rating_study(
        *models,
        source=RatingsFile([], []),
        main_tasks=[],
        priors=priors,
        prior_scales={},
        sampler=Sampler(chains=2, warmup=30, draws=20, max_treedepth=5),
    )
    for model in models:
        for rule in (jobs.fit, jobs.predict, jobs.summarise, jobs.measure):
            do(rule(study, folder, model))
    for rule in (jobs.describe, jobs.measure_style, jobs.table3, jobs.fig2, jobs.fig3):
        do(rule(study, folder))
    return read_csv(folder / "table3.csv")


def test_all_oddities_together_run_and_are_marked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = Dataset(*odd_tasks(), simulated=True)
    table = run_study(dataset, ["GPCM_RSt", "mtGPCM_RSt"], "pooled", tmp_path)
    assert np.isfinite(table[["waic", *(f"{task.name}_mae" for task in dataset.tasks)]]).all(
        axis=None
    )

    items = read_own_csv(tmp_path / "mtGPCM_RSt/items.csv").fillna({"threshold": "slope"})
    informed = items[(items["task"] == GAPS) & ~items["prior_only"]]
    assert informed[["item", "subscale", "threshold"]].values.tolist() == [
        ["007", "01", "slope"],
        ["007", "01", "1|2"],
        ["高", "01", "slope"],
        ["高", "01", "4|5"],
    ]
    persons = read_own_csv(tmp_path / "mtGPCM_RSt/persons.csv")
    style = persons[persons["parameter"] == "gamma"].set_index("person")
    assert style["constant_answer"].dropna().to_dict() == {"007": "lowest"}
    assert list(style.index[style["prior_only"]]) == ["mute"]
    assert "lowest answer: `007`" in (tmp_path / "mtGPCM_RSt/notes.md").read_text(encoding="utf-8")
    with open_posterior(tmp_path / "mtGPCM_RSt/posterior.nc") as tree:
        assert set(tree["posterior"]["person"].values) == {*PERSONS, "mute"}
        assert list(tree["posterior"]["trait"].values) == [GAPS, f"{GAPS}: 01", APART, LONE, BINARY]


@pytest.mark.long
@pytest.mark.parametrize("priors", ["paper", "pooled"])
@pytest.mark.parametrize("design", [GAPS, APART, LONE, BINARY, "constant", "all"])
def test_each_oddity_runs_alone(design, priors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ratings, tasks = odd_tasks()
    if design == "constant":
        ratings, design = ratings.assign(rating=2), APART
    tasks = [task for task in tasks if design in (task.name, "all")]
    dataset = Dataset(ratings[ratings["task"].isin([t.name for t in tasks])], tasks, simulated=True)
    models = list(MODELS) if design == "all" else ["GPCM_RSt", "mtGPCM_RSt", "PCM_RSj"]
    assert np.isfinite(run_study(dataset, models, priors, tmp_path)["waic"]).all()
