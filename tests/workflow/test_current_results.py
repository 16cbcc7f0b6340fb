"""Whatever is done to a study, a table that opens without a warning is that of a clean run."""

import os
import random
import shutil
import time
import warnings

import numpy as np
import pandas as pd
import pytest
import yaml
from snakemake_runs import snakemake

import mtirt

TABLES = ["data/ratings", "basic_statistics", "cross_validation/folds"]
WITH_A_FIT = [*TABLES, "PCM/persons"]


def write_data(file, seed):
    answers = np.random.default_rng(seed).integers(1, 6, (8, 4))
    table = pd.DataFrame(answers, columns=["a", "b", "c", "d"]).assign(site=["x", "y"] * 4)
    table.to_csv(file, index=False)


class Project:
    """A user's folder, and what they may do in it."""

    def __init__(self, root, seed, tables):
        self.root, self.tables, self.random = root, tables, random.Random(seed)
        self.folder, self.name, self.results = root / "start", "s", "results"
        self.state = {"data": 0, "recoded": 0, "folds": 0, "group": 0, "seed": 0}
        self.folder.mkdir(parents=True)
        self.save()

    def save(self):
        write_data(self.folder / "r.csv", self.state["data"])
        task = {"scale": [1, 5], "items": list("abcd")}
        task |= {"reversed": ["a"], "recoded": True} if self.state["recoded"] else {}
        study = {"ratings": "r.csv", "tasks": {"t": task}, "models": ["PCM"]}
        study |= {"folds": 2} if self.state["folds"] else {}
        study |= {"group": "site"} if self.state["group"] else {}
        sampler = {"chains": 1, "warmup": 30, "draws": 20, "seed": 1 + self.state["seed"]}
        self.config = {"results": self.results, "sampler": sampler, "studies": {self.name: study}}
        (self.folder / "my config.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))

    @property
    def study(self):
        return self.folder / self.results / self.name

    def run(self, tables=None):
        targets = [f"{self.results}/{self.name}/{table}.csv" for table in tables or self.tables]
        return snakemake(self.folder, *targets, "-c2", config=self.config).jobs

    def edit(self):
        self.state[self.random.choice(sorted(self.state))] ^= 1
        self.save()

    def run_in_part(self):
        self.run([self.random.choice(self.tables)])

    def copy(self):
        """Without Snakemake's own folder, and with new dates."""
        target = self.root / f"copy{len(list(self.root.iterdir()))}"
        ignore = shutil.ignore_patterns(".snakemake")
        self.folder = shutil.copytree(self.folder, target, ignore=ignore, copy_function=shutil.copy)

    def rename(self):
        self.study.rename(self.study.with_name(self.name + "2"))
        self.name += "2"
        self.save()

    def visit(self):
        """Another folder, with other data, builds in the same results."""
        other = Project(self.root / f"other{len(list(self.root.iterdir()))}", 0, self.tables)
        other.state["data"], other.name, other.results = 2, self.name, str(self.study.parent)
        other.save()
        other.run()
        self.run_in_part()

    def opened(self):
        """Return the tables that open without a warning."""
        found = {}
        for name in self.tables:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                study = mtirt.open_study(self.study)
                model, _, table = name.partition("/")
                table = study.model(model).table(table) if model == "PCM" else study.table(name)
            if all("converge" in str(warning.message) for warning in caught):
                found[name] = table.to_csv()
        return found


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    made = {}

    def tables_of(project):
        key = (*project.state.values(), *project.tables)
        if key not in made:
            fresh = Project(tmp_path_factory.mktemp("clean"), 0, project.tables)
            fresh.state = dict(project.state)
            fresh.save()
            fresh.run()
            made[key] = fresh.opened()
            assert list(made[key]) == project.tables
        return made[key]

    return tables_of


@pytest.mark.long
@pytest.mark.parametrize(
    ("seed", "tables", "rounds"), [(0, TABLES, 1), *((n, WITH_A_FIT, 2) for n in range(1, 5))]
)
def test_random_edits_copies_renames_and_partial_runs(tmp_path, clean, seed, tables, rounds):
    project = Project(tmp_path, seed, tables)
    project.run()
    steps = rounds * ["edit", "edit", "edit", "copy", "rename", "visit", *["run_in_part"] * 3]
    project.random.shuffle(steps)
    for at, step in enumerate(steps):
        getattr(project, step)()
        for name, table in project.opened().items():
            assert table == clean(project)[name], (name, steps[: at + 1])
    project.run()
    assert project.opened() == clean(project)


@pytest.mark.long
def test_a_fit_goes_by_its_data_and_not_by_names_or_dates(tmp_path):
    project = Project(tmp_path, 0, WITH_A_FIT)
    assert project.run()["fit"] == 1
    before = (project.study / "PCM/diagnostics.json").read_bytes()  # it holds the seconds
    project.copy()
    project.rename()
    assert project.run() == {}
    assert list(project.opened()) == WITH_A_FIT

    with (project.folder / "r.csv").open("a") as file:
        file.write("\n\n")
    assert project.opened() == {}
    assert project.run()["ingest"] == 1
    assert (project.study / "PCM/diagnostics.json").read_bytes() == before
    assert list(project.opened()) == WITH_A_FIT

    project.state["data"] = 1
    project.copy()
    project.save()
    for file in project.study.rglob("*"):  # as if from a machine whose clock is fast
        os.utime(file, (time.time() + 240,) * 2)
    assert project.run(["data/ratings"]) == {"ingest": 1}
    assert list(project.opened()) == ["data/ratings"]
    assert project.run()["fit"] == 1
    assert (project.study / "PCM/diagnostics.json").read_bytes() != before
    assert not (project.study / "earlier").exists()


@pytest.mark.long
def test_a_rating_study_that_became_a_label_study_opens_as_one(tmp_path):
    project = Project(tmp_path, 0, TABLES[:2])
    project.run()
    project.config["studies"]["s"] = {"labels": "r.csv", "annotators": ["a", "b"]}
    project.run(["data/labels"])
    study = mtirt.open_study(project.study)
    assert isinstance(study, mtirt.LabelStudyResults)
    with pytest.warns(mtirt.UnreliableResultWarning, match="out of date"):
        study.table("basic_statistics")


def test_an_edited_result_is_kept_and_made_anew(tmp_path):
    project = Project(tmp_path, 0, TABLES[:1])
    project.run()
    file = project.study / "data/ratings.csv"
    made = file.read_text()
    file.write_text(edited := made.replace(",3\n", ",4\n", 1))
    assert project.opened() == {}
    project.run()
    (copy,) = (project.study / "earlier").iterdir()
    assert ((copy / "data/ratings.csv").read_text(), file.read_text()) == (edited, made)


@pytest.mark.long
@pytest.mark.parametrize("kind", ["labels", "in separate chains"])
def test_the_same_data_saved_anew_are_not_sampled_again(tmp_path, kind):
    project = Project(tmp_path, 0, ["PCM/persons"])
    project.config["separate_chains"] = True
    if kind == "labels":
        pd.DataFrame(np.random.default_rng(0).integers(0, 2, (20, 3))).add_prefix("w").to_csv(
            project.folder / "r.csv", index=False
        )
        project.config["studies"]["s"] = {
            "labels": "r.csv",
            "annotators": ["w*"],
            "models": ["binary_irt"],
        }
        project.tables = ["comparison"]
    project.run()
    fits = {file: file.read_bytes() for file in project.study.glob("*/diagnostics.json")}
    with (project.folder / "r.csv").open("a") as file:
        file.write("\n")
    project.run()
    assert {file: file.read_bytes() for file in fits} == fits
    assert not any("cmdstanpy" in log.read_text() for log in project.study.glob("logs/*chain*"))
    with warnings.catch_warnings(record=True, action="always") as caught:
        study = mtirt.open_study(project.study)
        assert all(len(study.model(name).items) for name in study.models)
        assert study.unfinished == []
    assert [each for each in caught if "out of date" in str(each.message)] == []
