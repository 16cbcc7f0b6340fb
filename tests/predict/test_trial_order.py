import pandas as pd

from mtirt.ratings.data.dataset import Dataset, Task, first_trials, trial_number

RATINGS = pd.DataFrame(
    {
        "person": ["a", "a", "a", "b", "a"],
        "task": ["t", "t", "t", "t", "u"],
        "item": "x",
        "rating": pd.array([None, 1, 2, 1, 1], dtype="Int64"),
    }
)
TASKS = [Task("t", 1, 3), Task("u", 1, 3)]


def test_answers_are_numbered_by_row():
    assert trial_number(Dataset(RATINGS, TASKS)).tolist() == [0, 1, 2, 1, 1]


def test_the_trial_column_overrides_row_order():
    dataset = Dataset(RATINGS.assign(trial=pd.array([1, 10, 9, 4, None], dtype="Int64")), TASKS)
    assert trial_number(dataset).tolist() == [0, 2, 1, 1, 1]
    assert first_trials(dataset).tolist() == [False, False, True, True, True]
