"""Ids, groups and skipped rows that could be misread without a word."""

from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from mtirt.core.errors import InputError
from mtirt.pipeline.settings import load_settings
from mtirt.ratings.data.ingest import read_study

pytestmark = pytest.mark.usefixtures("in_tmp_path")

LONG = "tasks: {m: {scale: [1, 5]}}"
WIDE = "tasks: {m: {scale: [1, 5], items: ['q*']}}"
CASES = "person,item,rating\na,e1,1\na,e2,5\nb,e1,2\nb,E2,4\n"
SURVEY = "person,q1,q2\na,1,2\nb,3,4\n"


def read(study, *texts, ratings=None):
    names = [f"{at}.csv" for at in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        Path(name).write_text(text)
    Path("c.yaml").write_text(f"studies:\n  s: {{ratings: {ratings or names}, {study}}}\n")
    reading = read_study(load_settings([Path("c.yaml")]).studies["s"])
    return reading.dataset, "\n".join(reading.cautions)


def test_a_column_that_a_pattern_just_misses_is_named():
    said = read(
        "tasks: {m: {scale: [1, 5], items: ['q?']}}", "age,q8,q9,q10\n30,1,2,3\n40,3,4,5\n"
    )[1]
    assert "in no task's `items`: 'q10'." in said


def test_look_alike_items_stay_apart_with_a_caution():
    data, said = read(LONG, CASES + "a,01,1\nb,1.0,2\n")
    assert set(data.ratings["item"]) == {"e1", "e2", "E2", "01", "1.0"}
    assert "different items: ('e2', 'E2'), ('01', '1.0')" in said


@pytest.mark.parametrize(
    "study",
    [
        "tasks: {m: {scale: [1, 5], reversed: [e2]}}",
        "tasks: {m: {scale: [1, 5], subscales: {x: [e2]}}}",
        LONG + ", exclude: {items: [e2]}",
    ],
)
def test_naming_one_of_two_cases_is_refused(study):
    with pytest.raises(InputError, match="only in letter case"):
        read(study, CASES)
    read(study.replace("[e2]", "[e2, E2]"), CASES)


def test_an_unused_id_column_is_named_and_stops_exclusion_by_number():
    text = "ID,q1,q2\n3,1,2\n4,3,4\n5,1,3\n"
    assert "{person: 'ID'}" in read(WIDE, text)[1]
    with pytest.raises(InputError, match="'ID' looks like their id"):
        read(WIDE + ", exclude: {persons: [3]}", text)


def test_numbering_names_the_empty_rows():
    assert "move up: row 3" in read(WIDE, "q1,q2\n1,2\n,\n3,4\n")[1]


def test_groups_with_missing_codes_and_two_spellings():
    text = "person,g,q1\na,1,1\nb,1.0,2\nc,NA,3\nd,99,4\n"
    data, said = read(WIDE + ", group: g, missing: [99]", text)
    assert data.groups == {"a": "1", "b": "1", "c": "NA", "d": "99"}
    assert "are read as groups: '99', 'NA'" in said
    assert "one group: ('1', '1.0')" in said


def test_a_skipped_row_is_named_with_what_it_holds():
    said = read(LONG, "person,item,rating\na,x,1\na,,7\nb,x,3\n")[1]
    assert "(they hold '7'): row 3" in said


def test_missing_codes_mark_rows_that_are_not_trials():
    text = "person,item,r\na,,None\na,+,None\na,x,1\nb,+,None\nb,x,3\n"
    data, _ = read("missing: [None], tasks: {m: {scale: [1, 5], column: r}}", text)
    assert list(data.ratings["item"]) == ["x", "x"]


def test_a_joined_long_file_is_told_to_name_its_task():
    study = "tasks: {m: {scale: [1, 5]}, n: {scale: [1, 5], items: ['q*']}}"
    with pytest.raises(InputError, match="name it in its source"):
        read(study, CASES, SURVEY)
    data, _ = read(study, CASES, SURVEY, ratings="[{path: 0.csv, tasks: [m]}, 1.csv]")
    assert set(data.ratings["task"]) == {"m", "n"}


def test_value_labels_name_tasks():
    table = pd.DataFrame({"person": list("aabb"), "task": [1, 2, 1, 2], "item": "x", "rating": 3})
    pyreadstat.write_sav(table, "d.sav", variable_value_labels={"task": {1: "val", 2: "aro"}})
    data, _ = read("tasks: {aro: {scale: [1, 5]}, val: {scale: [1, 5]}}", ratings="d.sav")
    assert list(data.ratings["task"]) == ["val", "aro", "val", "aro"]


def test_any_glob_excludes_persons():
    data, _ = read(WIDE + ", exclude: {persons: ['test?']}", SURVEY + "test1,1,1\n")
    assert set(data.ratings["person"]) == {"a", "b"}


def test_trial_numbers_in_one_file_ask_nothing_of_another():
    study = "tasks: {m: {scale: [1, 5], column: r}, n: {scale: [1, 5], items: ['q*']}}"
    said = read(study, "person,trial,item,r\na,1,x,1\nb,1,x,2\n", SURVEY + "b,2,4\n")[1]
    assert "more than one row" in said


def test_a_mistyped_person_column_hides_no_answer():
    with pytest.raises(InputError, match=r"(?s)'persn'.*'7'"):
        read(WIDE + ", columns: {person: persn}", SURVEY + "c,1,7\n")


def test_ids_that_differ_by_spaces_are_named():
    with pytest.raises(InputError, match="'a ', 'a'"):
        read(LONG, CASES + "a ,e3,1\n")
