"""Thin designs and awkward names, from the fit to the last table and figure."""

import numpy as np
import pandas as pd
import pytest

from mtirt.io.tables import read_csv, read_own_csv
from mtirt.ratings import exhibits as report
from mtirt.ratings import study as measures
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.model import MODELS
from mtirt.ratings.study import fit_model, predict_model, summarise_parameters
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
    data = folder / "ratings.csv", folder / "codebook.json"
    dataset.write(*data)

    def each(name):
        return {model: folder / f"{model}.{name}" for model in models}

    sampler = {"chains": 2, "warmup": 30, "draws": 20, "max_treedepth": 5}
    for model in models:
        nc, json, ratings, pointwise, icc, persons, items, notes, table = (
            each(name)[model]
            for name in [
                "nc",
                "json",
                "ratings",
                "pointwise",
                "icc",
                "persons",
                "items",
                "notes",
                "measures",
            ]
        )
        fit_model(*data, model, priors, {}, "centred", sampler, 1, nc, json, model)
        predict_model(*data, nc, json, "auto", 1, ratings, pointwise, icc)
        summarise_parameters(*data, nc, json, persons, items, notes)
        measures.measure_model(*data, ratings, pointwise, json, model, [], table)
    style = folder / "style.csv"
    measures.describe_ratings(*data, folder / "basic.csv")
    measures.measure_style(*data, each("persons"), each("json"), each("icc"), None, priors, style)
    report.write_table3(each("measures"), *(folder / f"t.{end}" for end in ("csv", "md", "tex")))
    report.draw_fig2(style, folder / "fig2.pdf", folder / "fig2.png")
    report.draw_fig3(style, each("persons")["mtGPCM_RSt"], folder / "fig3.pdf", folder / "fig3.png")
    return read_csv(folder / "t.csv")


def test_all_oddities_together_run_and_are_marked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = Dataset(*odd_tasks(), simulated=True)
    table = run_study(dataset, ["GPCM_RSt", "mtGPCM_RSt"], "pooled", tmp_path)
    assert np.isfinite(table[["waic", *(f"{task.name}_mae" for task in dataset.tasks)]]).all(
        axis=None
    )

    items = read_own_csv(tmp_path / "mtGPCM_RSt.items").fillna({"threshold": "slope"})
    informed = items[(items["task"] == GAPS) & ~items["prior_only"]]
    assert informed[["item", "subscale", "threshold"]].values.tolist() == [
        ["007", "01", "slope"],
        ["007", "01", "1|2"],
        ["高", "01", "slope"],
        ["高", "01", "4|5"],
    ]
    persons = read_own_csv(tmp_path / "mtGPCM_RSt.persons")
    style = persons[persons["parameter"] == "gamma"].set_index("person")
    assert style["constant_answer"].dropna().to_dict() == {"007": "lowest"}
    assert list(style.index[style["prior_only"]]) == ["mute"]
    assert "lowest answer: `007`" in (tmp_path / "mtGPCM_RSt.notes").read_text(encoding="utf-8")
    with open_posterior(tmp_path / "mtGPCM_RSt.nc") as tree:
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
