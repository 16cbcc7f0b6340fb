"""`mtirt init` on simulated files: the config must read back what was put in."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import yaml
from made_up_exports import AGREEMENT, CONFIG, answers, init, mtirt, ratings


def save(name, headers, values, **columns):
    table = pd.DataFrame(columns).join(pd.DataFrame(values, columns=headers), how="right")
    table.to_csv(name, index=False)
    return name


def test_it_says_which_report_to_open():
    result = mtirt("init", save("my films.csv", ["mood1", "mood2", "mood3"], answers(3)))
    assert "results/my_films/report.html" in result.output


@pytest.mark.parametrize(("persons", "fast"), [(4_900, False), (5_000, True)])
def test_a_large_study_gets_the_fast_fit_and_is_told_so(persons, fast):
    headers = [f"mood{number}" for number in range(1, 11)]
    result = mtirt("init", save("a.csv", headers, answers(10, persons=persons)))
    (study,) = yaml.safe_load(CONFIG.read_bytes())["studies"].values()
    assert ("fast fit" in result.output) == fast
    assert study.get("sampler") == ({"method": "laplace"} if fast else None)
    assert len(study.get("models", [])) == (3 if fast else 0)
    assert mtirt("check").exit_code == 0


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["\u22122", "\u22121", "0", "1", "2"], {"scale": [-2, 2]}),
        (["\uff11", "2", "3", "4", "\uff15"], {"scale": [1, 5]}),
        (["Never", "Rarely", "Often", "Often\u200b", "Always"], {"categories": 4}),
    ],
)
def test_answers_that_the_reader_takes_as_one_are_guessed_as_one(spellings, expected):
    cells = np.array(spellings)[answers(3) - 1]
    (task,) = init(save("a.csv", ["mood1", "mood2", "mood3"], cells))["tasks"].values()
    found = {"scale": task.get("scale"), "categories": len(task.get("categories", []))}
    assert expected.items() <= found.items()
    assert ratings()["rating"].notna().sum() == cells.size


def test_a_compressed_spss_file_is_found_in_a_folder():
    Path("data").mkdir()
    table = pd.DataFrame(answers(3), columns=["mood1", "mood2", "mood3"])
    pyreadstat.write_sav(table, "data/a.zsav", compress=True)
    assert init("data")["ratings"] == "data/a.zsav"


def test_wide_file_with_two_scales_a_missing_code_and_a_reversed_item():
    mood, worry = answers(4, points=7), answers(3)
    mood[:, 1] = 8 - mood[:, 1]
    worry[0, 0] = 99
    headers = ["mood1", "mood2", "mood3", "mood4", "w_1", "w_2", "w_3"]
    ids = [f"{number:03}" for number in range(60)]
    facts = {"ID": ids, "age": range(18, 78), "country": ["JP", "NL"] * 30}
    study = init(save("a.csv", headers, np.hstack([mood, worry]), **facts))
    assert study["tasks"] == {
        "mood": {"items": ["mood*"], "scale": [1, 7]},
        "w": {"items": ["w_1", "w_2", "w_3"], "scale": [1, 5], "missing": [99]},
    }
    text = CONFIG.read_text()
    for part in ('# reversed: ["mood2"]', '# group: "country"', "left out: age, country"):
        assert part in text
    read = ratings()
    assert read.loc[read["item"] == "mood2", "rating"].tolist() == mood[:, 1].tolist()
    assert read["person"].unique().tolist() == ids
    assert read["rating"].isna().sum() == 1
    CONFIG.write_text(text.replace("# reversed:", "reversed:").replace("# group:", "group:"))
    assert mtirt("check").exit_code == 0


def test_google_form_with_awkward_questions():
    headers = [
        'I say "no": [often] #1?',
        "Why *me*?\nReally, {item}",
        "私は元気です。",
        "007 is No",
    ]
    values = answers(4)
    words = np.array(AGREEMENT)[values - 1]
    study = init(save("Form (Responses).csv", headers, words, Timestamp=["2024/01/01"] * 60))
    assert study["tasks"]["questions"]["categories"] == AGREEMENT
    assert sorted(ratings()["rating"]) == sorted(values.ravel())


def test_unknown_order_is_refused_until_the_user_gives_it():
    order = ["meh", "okay", "brill"]
    result = mtirt("init", save("a.csv", ["f1", "f2", "f3"], np.array(order)[answers(3, 3) - 1]))
    assert "UNKNOWN" in result.output
    refusal = mtirt("check")
    assert refusal.exit_code == 1
    assert "lowest to highest" in refusal.output
    config = yaml.safe_load(CONFIG.read_bytes())
    config["studies"]["a"]["tasks"]["f"]["categories"] = order
    CONFIG.write_text(yaml.safe_dump(config))
    assert mtirt("check").exit_code == 0


@pytest.mark.parametrize(
    "headers", [["Subject", "Scale", "Stimulus", "Response"], ["誰", "何", "どれ", "点"]]
)
def test_long_file_keeps_names_as_typed(headers):
    tasks = ["007", "No", "a: b #c", "快"]
    rows = [
        (f"p{person}", task, f"i{item}", answer)
        for task in tasks
        for (person, item), answer in np.ndenumerate(answers(5, persons=8))
    ]
    assert list(init(save("a.csv", headers, rows))["tasks"]) == tasks
    assert ratings()[["person", "task", "item", "rating"]].to_numpy().tolist() == list(
        map(list, rows)
    )


def test_slider_is_binned_and_99_is_an_answer():
    values = np.random.default_rng(0).integers(2, 99, size=(40, 3))
    values[0, 0] = 99
    task = init(save("a.csv", ["vas1", "vas2", "vas3"], values))["tasks"]["vas"]
    assert (task["range"], "missing" in task) == ([0, 100], False)
    assert sorted(ratings()["rating"]) == sorted(values.ravel())


def test_spss_labels_give_the_ends_that_nobody_chose():
    table = pd.DataFrame(answers(3, points=4), columns=["a1", "a2", "a3"], dtype=float)
    table.iloc[0, 0] = 6
    labels = {**dict(enumerate(AGREEMENT, 1)), 6: "Don't know"}
    pyreadstat.write_sav(table, "a.sav", variable_value_labels=dict.fromkeys(table, labels))
    task = init("a.sav")["tasks"]["a"]
    assert (task["scale"], task["missing"]) == ([1, 5], [6])
    assert ratings()["rating"].isna().sum() == 1


def test_participant_files_are_joined_with_a_questionnaire():
    Path("trials").mkdir()
    for person, row in enumerate(answers(8, persons=4)):
        with Path(f"trials/p{person}.csv").open("w", newline="") as file:
            trials = [(f"f{i}.png", i, 1.5 + i, v, 6 - v) for i, v in enumerate(row)]
            header = ("face", "trials.thisN", "joy.rt", "joy.response", "fear.response")
            csv.writer(file).writerows([header, *trials])
    save("q.csv", ["bfi1", "bfi2"], answers(2, persons=4), participant=["p0", "p1", "p2", "p3"])
    assert list(init("trials", "q.csv")["tasks"]) == ["joy", "fear", "bfi"]
    assert ratings().groupby("person").size().to_dict() == {f"p{n}": 18 for n in range(4)}


def test_a_row_of_totals_is_neither_a_person_nor_on_the_scale():
    values = answers(3, persons=12)
    study = init(
        save("a.csv", ["a1", "a2", "a3"], [*values, values.sum(0)], id=[*"abcdefghijkl", "Total"])
    )
    assert study["exclude"] == {"persons": ["Total"]}
    assert sorted(ratings()["rating"]) == sorted(values.ravel())


def test_a_row_of_totals_may_end_a_long_file():
    long = pd.DataFrame(answers(3, persons=12)).stack().reset_index()
    long = long.set_axis(["person", "item", "rating"], axis=1).assign(task="joy")
    Path("a.csv").write_text(f"{long.to_csv(index=False)}Total,,{long['rating'].sum()},\n")
    init("a.csv")
    assert list(ratings()["rating"]) == list(long["rating"])


def test_files_with_the_same_persons_are_tasks_and_not_repeats():
    for name, points in (("joy", 5), ("fear", 7)):
        save(f"{name}.csv", ["film1", "film2"], answers(2, points), id=range(60))
    tasks = init("joy.csv", "fear.csv")["tasks"]
    assert {name: task["scale"] for name, task in tasks.items()} == {"joy": [1, 5], "fear": [1, 7]}
    assert ratings().groupby("task").size().to_dict() == {"joy": 120, "fear": 120}


def test_jspsych_screens_that_are_not_ratings_are_excluded():
    for person, row in enumerate(answers(4, persons=3)):
        trials = [("", "<p>Welcome</p>", " ")]
        for item, answer in enumerate(row):
            trials += [("fixation", "+", "null"), ("liking", f"{item}.png", answer)]
        save(f"s{person}.csv", ["task", "stimulus", "response"], trials)
    assert init("s*.csv")["exclude"] == {"tasks": ["fixation"]}
    assert ratings().groupby("person").size().to_dict() == {"s0": 4, "s1": 4, "s2": 4}


def test_nothing_is_overwritten_unasked():
    data = Path(save("a.csv", ["a1", "a2"], answers(2)))
    before = data.read_bytes()
    CONFIG.parent.mkdir()
    CONFIG.write_text("mine")
    assert "--force" in mtirt("init", data).output
    assert mtirt("init", data, "--output", data, "--force").exit_code == 2
    assert (CONFIG.read_text(), data.read_bytes()) == ("mine", before)
    assert "a" in init(data, "--force")["tasks"]


@pytest.mark.parametrize("content", [None, b"", b"a,b\n", b"\x89PNG\r\n\x1a\n\0\0", b"a,b\nx,y\n"])
def test_a_file_without_ratings_gives_a_message_and_no_config(content):
    if content is not None:
        Path("a.csv").write_bytes(content)
    result = mtirt("init", "a.csv")
    assert (result.exit_code, "a.csv" in result.output, CONFIG.exists()) == (1, True, False)


EMOTIONS = ["Sadness", "Calmness", "Joy", "Anger", "Fear", "Power", "Surprise"]
SLIDERS = ["valence", "arousal", "emotional_intensity", "familiarity", "emotion_express"]


@pytest.mark.parametrize(
    ("name", "tasks", "persons"),
    [
        ("exports/emobank_wide.tsv", ["V", "A", "D"], 79),
        ("exports/psychopy", SLIDERS, 7),
        ("exports/qualtrics_codes.tsv", EMOTIONS, 119),
        ("exports/qualtrics_text.tsv", EMOTIONS, 119),
        ("ratings/emobank.csv", ["valence", "arousal", "dominance"], 79),
        ("ratings/questionnaires.csv", ["gad7", "7u7d", "shaps", "bisbas", "pswq"], 406),
        ("ratings/soundtracks.csv", ["valence", "energy", "tension"], 116),
        ("ratings/tenseness.csv", ["tenseness"], 2042),
    ],
)
def test_public_files_pass_the_check_as_guessed(shared_data, name, tasks, persons):
    assert set(init(shared_data / name)["tasks"]) == set(tasks)
    assert ratings()["person"].nunique() == persons
