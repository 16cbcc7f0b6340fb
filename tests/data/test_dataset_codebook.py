import json

import pandas as pd
import pytest

from mtirt.core.errors import InputError
from mtirt.ratings.data.dataset import Dataset, Task

RATINGS = pd.DataFrame(
    {
        "person": "007",
        "task": ["u", "t", "t", "t", "t"],
        "item": ["a", "a", "b", "c", "d"],
        "rating": pd.array([1, 2, -1, None, 0], "Int64"),
        "answer_in_file": ["010", "2.50", "-1", None, "0"],
    }
)
TASKS = [
    Task("t", -2, 2, ["a", "c"], True, {"empty": ["z"], "x": ["d", "a"], "y": ["b"]}),
    Task("u", 1, 2, subscales={"x": ["a"]}, labels=["no", "yes"]),
]


def test_items_are_sorted_by_trait_and_traits_without_items_are_left_out():
    dataset = Dataset(RATINGS, TASKS)
    assert list(dataset.traits["trait"]) == ["t", "t: x", "t: y", "u: x"]
    assert list(dataset.items["item"]) == ["c", "a", "d", "b", "a"]
    assert list(dataset.trait_index) == [3, 1, 2, 0, 1]


def test_recoding_is_undone_and_restored():
    dataset = Dataset(RATINGS, TASKS)
    assert list(dataset.category) == [0, 0, 1, -1, 2]
    assert list(dataset.to_rating(dataset.category)[[0, 1, 2, 4]]) == [1, 2, -1, 0]


def test_an_item_in_two_subscales_is_refused():
    with pytest.raises(InputError, match="item 'a' is in the subscales 'x' and 'y'"):
        Task("t", 1, 2, subscales={"x": ["a"], "y": ["a"]}).subscale_of_items()


def test_the_codebook_survives_storage_and_an_older_one_opens(tmp_path):
    paths = tmp_path / "ratings.csv", tmp_path / "codebook.json"
    Dataset(RATINGS, TASKS, groups={"007": "NA"}).write(*paths)
    stored = Dataset.read(*paths)
    assert (stored.tasks, stored.groups) == (TASKS, {"007": "NA"})
    pd.testing.assert_frame_equal(stored.ratings, RATINGS)

    task = {"name": "t", "low": -2, "high": 2, "reversed": ["a"]}
    paths[1].write_text(json.dumps({"simulated": False, "tasks": [task]}))
    older = Dataset.read(*paths)
    assert (older.tasks, older.groups) == ([Task("t", -2, 2, ["a"])], {})
