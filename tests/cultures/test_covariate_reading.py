from dataclasses import asdict, replace

import numpy as np
import pytest
from planned_studies import study_of, write

from mtirt.api.scoring import _reading
from mtirt.core.errors import InputError
from mtirt.ratings.data.ingest import read_new_persons, read_study
from mtirt.ratings.data.regressors import design_matrix, regressors_of


def read(folder, values, task=None, **more):
    rows = [f"p{j};{value};{1 + j % 3};{1 + j % 2}\n" for j, value in enumerate(values)]
    file = write(folder / "r.csv", "person;X;q1;q2\n" + "".join(rows))
    tasks = {"t": {"scale": [1, 3], "items": ["q*"]} | (task or {})}
    return read_study(study_of({"ratings": str(file), "tasks": tasks, "covariates": ["x"]} | more))


@pytest.mark.parametrize(
    ("values", "more", "expected"),
    [
        (["20", "30,5", "", "NA"], {}, {"p0": 20, "p1": 30.5}),
        (["20", "30", "99", "skip"], {"missing": [99, "Skip"]}, {"p0": 20, "p1": 30}),
        (["0", "1", "1", ""], {"missing": [0]}, {"p0": 0, "p1": 1, "p2": 1}),
        (["F", "m", "f ", ""], {}, {"p0": "F", "p1": "m", "p2": "F"}),
        (
            ["1", "2", "1.0", ""],
            {"covariates": {"x": "categorical"}},
            {"p0": "1", "p1": "2", "p2": "1"},
        ),
    ],
)
def test_values_are_read_and_nobody_is_dropped(tmp_path, values, more, expected):
    reading = read(tmp_path, values, **more)
    assert reading.dataset.covariates == {"x": expected} and len(reading.dataset.persons) == 4
    assert any("no value" in text and "'p3'" in text for text in reading.cautions)
    design = design_matrix(reading.dataset, regressors_of(reading.dataset))
    assert design[:, -1].tolist() == [f"p{j}" not in expected for j in range(4)]


@pytest.mark.parametrize(
    ("values", "more", "message"),
    [
        (["20", "30", "4O"], {}, r"row 4: '4O' is no number"),
        (["900", "52,000", "3"], {}, "row 3: the comma"),
        (["0", "1", "2"], {"missing": [0]}, "row 2: 0 is in `missing`"),
        (["a", "A", ""], {}, "does not vary"),
        ([f"id{j}" for j in range(51)], {}, "51 categories"),
        (["1", "2"], {"covariates": ["xx"]}, "no column 'xx'.*'X'"),
        (["1", "2"], {"group": "x"}, "both group and a covariate"),
        (["1", "2"], {"priors": "paper"}, "priors: pooled"),
        (["1", "2"], {"task": {"vignettes": ["q*"]}}, "every item"),
        (["1", "2"], {"task": {"vignettes": ["q1"], "reversed": ["q1"]}}, "in both"),
        (["1", "2"], {"task": {"vignettes": ["q7"]}}, "not an item"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_place(tmp_path, values, more, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, values, **more)


def test_a_person_has_one_value(tmp_path):
    file = write(tmp_path / "r.csv", "person,item,rating,age\na,i,1,20\na,j,2,21\nb,i,2,30\n")
    study = study_of(
        {"ratings": str(file), "tasks": {"t": {"scale": [1, 3]}}, "covariates": ["age"]}
    )
    with pytest.raises(InputError, match="person 'a' has the values '20', '21'"):
        read_study(study)


def test_a_vignette_joins_a_real_trait_and_no_scale(tmp_path):
    dataset = read(tmp_path, [1, 2, 9], {"vignettes": ["q1"], "subscales": {"s": ["q2"]}}).dataset
    assert dataset.traits["trait"].tolist() == ["t: s"] and dataset.items["key"].tolist() == [0, 1]
    assert set(dataset.ratings["item"][dataset.in_scale]) == {"q2"}


def test_a_glob_takes_the_self_rating_with_its_vignettes(tmp_path):
    file = write(tmp_path / "r.csv", "person,saySelf,say1,say2,saying\na,1,2,3,x\nb,2,1,3,y\n")
    tasks = {"t": {"scale": [1, 3], "items": ["say*"], "vignettes": ["say1", "say2"]}}
    dataset = read_study(study_of({"ratings": str(file), "tasks": tasks})).dataset
    assert set(dataset.ratings["item"][dataset.in_scale]) == {"saySelf"}


def test_a_new_persons_value_is_read_as_the_studys_were(tmp_path):
    study = read(tmp_path, [0, 1, 1], missing=[0]).dataset
    file = write(tmp_path / "new.csv", "person,x,q1\nn,0,2\n")
    stored = {"tasks": [{"name": "t", "low": 1, "high": 3, "items": ["q*"]}], "missing": ["0"]}
    new = read_new_persons(_reading(stored, study, file), study).dataset
    assert new.covariates == {"x": {"n": 0}}


def test_new_files_get_their_tasks_by_name_and_never_by_order(tmp_path):
    def file(name, answer):
        return str(write(tmp_path / name, f"person,item,rating\na,i,{answer}\nb,i,{answer}\n"))

    tasks = {"valence": {"scale": [1, 3]}, "arousal": {"scale": [1, 3]}}
    sources = [{"path": file(f"{t}.csv", n), "tasks": [t]} for n, t in enumerate(tasks, 1)]
    settings = study_of({"ratings": sources, "tasks": tasks})
    study, stored = read_study(settings).dataset, asdict(settings.source)
    files = [file("arousal_2.csv", 1), file("valence_2.csv", 3)]
    new = read_new_persons(_reading(stored, study, files), study).dataset
    assert new.ratings.groupby("task")["rating"].mean().to_dict() == {"arousal": 1, "valence": 3}
    with pytest.raises(InputError, match="task"):
        read_new_persons(_reading(stored, study, [file("x.csv", 1), file("y.csv", 3)]), study)


def test_a_new_person_without_a_value_is_the_studys_average(tmp_path):
    study = read(tmp_path, ["a", "b", "b", "b"]).dataset
    regressors = regressors_of(study)
    blank = design_matrix(replace(study, covariates={"x": {}}), regressors)
    np.testing.assert_allclose(blank[0], design_matrix(study, regressors).mean(axis=0))
    assert blank.all()
