import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtirt.io.tables import read_own_csv
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.data.design import design_cautions, design_summary
from mtirt.ratings.data.keys import opposed_items

ITEMS = [f"q{number}" for number in range(10)]


def dataset_of(rows, *tasks, **extras):
    table = pd.DataFrame(rows, columns=["person", "task", "item", "rating"])
    return Dataset(table.astype({"rating": "Int64"}), list(tasks), **extras)


def questionnaire(worded_backwards=(), n_persons=60, task="t", seed=0):
    """Simulated answers on 1-5, with a loading of about 0.7."""
    rng = np.random.default_rng(seed)
    signs = np.where(np.isin(ITEMS, worded_backwards), -1, 1)
    latent = rng.normal(size=(n_persons, 1)) * signs + rng.normal(size=(n_persons, len(ITEMS)))
    answers = 1 + np.digitize(latent, [-1.2, -0.4, 0.4, 1.2])
    return [(f"p{j}", task, ITEMS[i], answer) for (j, i), answer in np.ndenumerate(answers)]


def caution_with(text, dataset):
    (caution,) = [each for each in design_cautions(dataset) if text in each]
    return caution


def test_a_sound_questionnaire_draws_no_caution():
    assert design_cautions(dataset_of(questionnaire(["q3"]), Task("t", 1, 5, ["q3"]))) == []


@pytest.mark.parametrize(
    ("backwards", "declared", "opposed"),
    [
        (["q3"], [], ["q3"]),
        ([], ["q3"], ["q3"]),
        (["q2"], ["q3"], ["q2", "q3"]),
        (ITEMS[1::2], [], ITEMS[1::2]),
        ([], ITEMS[::2], ITEMS[::2]),
    ],
)
def test_wrong_keys_are_found_among_30_persons(backwards, declared, opposed):
    dataset = dataset_of(questionnaire(backwards, 30), Task("t", 1, 5, declared))
    assert list(opposed_items(dataset)["item"]) == opposed


def test_the_reported_correlation_is_the_item_rest_correlation():
    dataset = dataset_of(questionnaire(["q3"]), Task("t", 1, 5))
    wide = dataset.ratings.pivot(index="person", columns="item", values="rating").astype(float)
    rest = (wide / wide.std()).drop(columns="q3").mean(axis=1)
    assert opposed_items(dataset)["r"].item() == pytest.approx(wide["q3"].corr(rest))
    assert "'q3'. They are not in `reversed`" in caution_with("run against", dataset)


def test_a_forgotten_or_false_recoded_is_suggested():
    forgotten = dataset_of(questionnaire(), Task("t", 1, 5, ["q3"]))
    assert "set `recoded: true`" in caution_with("'q3'", forgotten)
    false = dataset_of(questionnaire(["q3"]), Task("t", 1, 5, ["q3"], recoded=True))
    assert "remove `recoded`" in caution_with("'q3'", false)
    assert not design_cautions(dataset_of(questionnaire(), Task("t", 1, 5, ["q3"], recoded=True)))


def test_subscales_may_oppose_each_other():
    task = Task("t", 1, 5, subscales={"negative": ITEMS[:3]})
    assert opposed_items(dataset_of(questionnaire(ITEMS[:3]), task)).empty


def real_ratings(path):
    table = read_own_csv(path).astype({"rating": "Int64"})
    scales = table.groupby("task")["rating"].agg(["min", "max"])
    return table, [Task(name, int(low), int(high)) for name, low, high in scales.itertuples()]


@pytest.mark.parametrize("name", ["emobank", "soundtracks", "tenseness"])
def test_real_ratings_raise_no_false_alarm_about_keys(shared_data, name):
    assert opposed_items(Dataset(*real_ratings(shared_data / f"ratings/{name}.csv"))).empty


def test_half_of_a_real_questionnaire_turned_around_is_found(shared_data):
    table, _ = real_ratings(shared_data / "ratings/questionnaires.csv")
    turned = [f"shaps_q{number:02}" for number in range(1, 15, 2)]
    table = table[(table["task"] == "shaps") & (table["item"] != "shaps_q15")]
    assert list(opposed_items(Dataset(table, [Task("shaps", 0, 3, turned)]))["item"]) == turned


def test_constant_persons_are_named_by_what_they_gave():
    answers = {"007": 1, "NA": 5, "mid": 3}
    rows = [(person, "t", item, answer) for person, answer in answers.items() for item in ITEMS]
    dataset = dataset_of(questionnaire() + rows, Task("t", 1, 5))
    for person, pattern in zip(answers, ("lowest", "highest", "same"), strict=True):
        assert f"answer: {person!r}." in caution_with(f"always gave the {pattern}", dataset)


def test_thin_items_and_unused_categories_are_named():
    answers = {"full": [1, 2, 4], "high": [2, 4, 4], "flat": [2, 2, 2], "lone": [1], "none": [None]}
    rows = [(f"p{j}", "t", item, a) for item, row in answers.items() for j, a in enumerate(row)]
    dataset = dataset_of([*rows, ("mute", "t", "full", None)], Task("t", 1, 4))
    expected = {
        "nobody answered": "answered 3.",
        "never got": ": 'high'.",
        "are constant": ": 'flat'.",
        "one rater": ": 'lone'.",
        "got no answer": ": 'none'.",
        "gave no answer": ": 'mute'.",
    }
    for finding, names in expected.items():
        assert names in caution_with(finding, dataset)


def test_a_person_with_one_task_and_a_binary_task_are_named():
    binary = [(p, t, i, a % 2) for p, t, i, a in questionnaire(task="u") if p != "p7"]
    dataset = dataset_of(questionnaire() + binary, Task("t", 1, 5), Task("u", 0, 1))
    assert ": 'p7'." in caution_with("only one task", dataset)
    assert caution_with("two categories", dataset).startswith("In task 'u'")


def test_the_summary_counts_what_was_read():
    rows = [("a", "t", "x", 1), ("a", "t", "x", 3), ("b", "t", "x", 3), ("b", "t", "y", None)]
    task = Task("t", 1, 3, ["x"], True, {"s": ["y"]}, ["Never", "Sometimes", "Often"])
    summary = design_summary(dataset_of(rows, task, groups={"a": "JP"}))
    lines = [" ".join(line.split()) for line in summary.splitlines()]
    assert {
        "2 persons, 1 task, 2 items, 3 answers, 1 missing",
        "Groups: 'JP' 1, no group 1",
        "items: 2, with 0 to 2 raters each: 'x', 'y'",
        "subscale: 's': 'y'",
        "reversed: 'x' (already recoded in the file)",
        "repeats: 1 of the answers",
        "2: 0 0.0% Sometimes",
        "3: 2 66.7% Often",
    } <= set(lines)


@settings(max_examples=12)
@given(seed=st.integers(0, 999), size=st.integers(1, 300), missing=st.floats(0, 1))
def test_any_design_gets_a_summary_and_its_silent_persons_named(seed, size, missing):
    rng = np.random.default_rng(seed)
    rows = [
        (f"p{rng.integers(14)}", rng.choice(["t", "u"]), f"i{rng.integers(3)}", answer)
        for answer in np.where(rng.random(size) < missing, None, rng.integers(1, 3, size))
    ]
    dataset = dataset_of(rows, Task("t", 1, 2, ["i0"]), Task("u", 1, 4, subscales={"s": ["i1"]}))
    silent = {row[0] for row in rows} - {row[0] for row in rows if row[3]}
    named = "".join(each for each in design_cautions(dataset) if "gave no answer" in each)
    assert {person for person in dataset.persons if repr(person) in named} == silent
    assert f"{sum(row[3] is None for row in rows)} missing" in design_summary(dataset)
