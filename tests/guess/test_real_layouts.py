"""Exports whose layout invites a wrong reading. Each must give its items, and nothing else."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_exports import AGREEMENT, CONFIG, answers, block, check, init, mtirt, reading

N = 60
RANDOM = np.random.default_rng(1)
IDS = [f"R_{number:03}" for number in range(N)]
MOOD = block("Mood_{}")
QUALTRICS = {"Status": "IP Address", "Progress": 100, "ResponseId": IDS}
MTURK = {"HITId": "h", "AssignmentId": IDS, "WorkTimeInSeconds": RANDOM.integers(20, 99, N)}


def some(high, low=1):
    return RANDOM.integers(low, high, N, endpoint=True)


def with_code(table, code, count):
    table = table.astype(object)
    table.iloc[:count, 0] = code
    return table


def found():
    """Return each task's items and ends, the persons, the answers, and the cautions."""
    result = reading()
    data = result.dataset
    items = data.items["task"].value_counts()
    tasks = [(items[task.name], task.low, task.high) for task in data.tasks]
    return tasks, len(data.persons), data.ratings["rating"].count(), "\n".join(result.cautions)


# Each has one task of 5 items from 1 to 5, and so many missing answers.
NUMBERED = [f"{word} ({n + 1})" for n, word in enumerate(AGREEMENT)]
SOSCI = {"CASE": range(N), "QUESTNNR": "base", "MAXPAGE": 6, "SD01": some(2), "SD02_01": some(60)}
SOSCI |= {name: some(5) for name in ("TIME001", "TIME002", "MISSING", "DEG_MISS", "DEG_TIME")}
LAYOUTS = {
    "a column that numbers the rows": (MOOD.assign(N=range(1, N + 1)), 0),
    "a question about frequency": (MOOD.assign(frequency=some(4)), 0),
    "adjectives and values": (
        MOOD.set_axis(["kind", "mean", "religion", "warm", "cold"], axis=1),
        0,
    ),
    "a scale about time": (block("time_pressure{}"), 0),
    "a recoded copy": (MOOD.assign(Mood_3_r=6 - MOOD["Mood_3"]), 0),
    "limesurvey's codes": (block("G[SQ{}]", words=[f"AO0{n}" for n in range(1, 6)]), 0),
    "scale means": (
        with_code(block("Q{}"), -1, 9).assign(wit=MOOD.mean(axis=1), tact=some(50) / 10),
        9,
    ),
    "rare zero": (with_code(block("Q{}"), 0, 2).assign(score=some(25, 5), gender=some(2)), 2),
    "longitude": (
        MOOD.set_axis(list("vwxyz"), axis=1).assign(longitude=RANDOM.uniform(-4, 13, N)),
        0,
    ),
    "sosci": (with_code(block("AB01_0{}"), -9, 2).assign(**SOSCI), 2),
    "percentages and a multi-select": (
        MOOD.assign(
            **QUALTRICS,
            Share_4=RANDOM.choice([0, 2, 5, 10], N),
            Share_6=RANDOM.choice([0, 3, 10], N),
            Format=RANDOM.choice(["1", "2", "1,5"], N),
            Year=some(4),
            Size=some(4),
        ),
        0,
    ),
    "block order": (MOOD.assign(**QUALTRICS, **{f"FL_10_DO_{n}": some(3) for n in "ABC"}), 0),
    "a ranking": (
        MOOD.join(pd.DataFrame([RANDOM.permutation(4) + 1 for _ in IDS]).add_prefix("pos")),
        0,
    ),
    "the word this": (block("How true is this? [Item {} came in order]"), 0),
    "other programs' words": (
        MOOD.set_axis(["this_day", "progress", "status", "finished", "warm"], axis=1),
        0,
    ),
    "not applicable": (with_code(block("W[SQ{}]", words=NUMBERED), "Not Applicable (8)", 7), 7),
    "leading numbers": (
        block("S[SQ{}]", words=[f"({n + 1}) {w}" for n, w in enumerate("edcba")]),
        0,
    ),
    "repeated headers": (
        block("{}", words=AGREEMENT).set_axis([" [Clear]", " [Fun]"] * 2 + [" [Clear]"], axis=1),
        0,
    ),
    "check boxes": (
        MOOD.assign(record_id=IDS, sport___1=some(1, 0), sport___2=some(1, 0), Mood_complete=2),
        0,
    ),
}


@pytest.mark.parametrize(("table", "missing"), LAYOUTS.values(), ids=LAYOUTS)
def test_only_the_items_are_taken(table, missing):
    table.to_csv("a.csv", index=False)
    init("a.csv")
    assert found()[:3] == ([(5, 1, 5)], N, 5 * N - missing)


@pytest.mark.parametrize("header", ["Username", "Full name", "participant"])
@pytest.mark.parametrize("pattern", ["{}@example.org", "Ada M{}"])
def test_names_and_addresses_do_not_become_ids(header, pattern):
    names = [pattern.format("adeup" + "abcdefgh"[n % 8] + "abcdefgh"[n // 8]) for n in range(N)]
    pd.DataFrame({header: names}).join(MOOD).to_csv("a.csv", index=False)
    study = init("a.csv")
    assert reading().dataset.persons == [str(number + 1) for number in range(N)]
    assert "names or e-mail addresses" in check(study | {"columns": {"person": header}}).output


def test_items_that_nobody_took_to_the_top_stay_in_their_scale():
    table = block("I often think of thing number {} at night.", 8, 7)
    table.iloc[:, :3] = (table.iloc[:, :3] - 1).clip(lower=1)
    table.to_csv("a.csv", index=False)
    init("a.csv")
    assert found()[0] == [(8, 1, 7)]


def test_a_series_of_sliders_with_decimals_is_a_task():
    MOOD.join(block("vas{}", 6, 100) / 10).to_csv("a.csv", index=False)
    assert init("a.csv")["tasks"]["vas"]["range"] == [0, 10]


def test_judgments_on_a_scale_are_ratings():
    table = block("s{}", 8, 7).stack().reset_index()
    table.set_axis(["subject", "sentence", "judgment"], axis=1).to_csv("a.csv", index=False)
    init("a.csv")
    assert found()[0] == [(8, 1, 7)]


def test_previews_and_spam_are_no_persons_and_may_still_be_excluded():
    status = ["Survey Preview", "Survey Test", "Spam", *["IP Address"] * (N - 3)]
    with_code(MOOD, 6, 3).assign(**QUALTRICS | {"Status": status}).to_csv("a.csv", index=False)
    study = init("a.csv")
    assert found()[:3] == ([(5, 1, 5)], N - 3, 5 * (N - 3)) and "rows 2, 3, 4." in found()[3]
    assert check(study | {"exclude": {"persons": IDS[:1]}}).exit_code == 0


def test_mturk_rows_that_omit_the_last_columns():
    rows = [
        f"h{i},a{p}{i},W{p},t{i},{a},{6 - a}"
        for (p, i), a in np.ndenumerate(answers(6, persons=10))
    ]
    header = (
        "HITId,AssignmentId,WorkerId,Input.text_id,Answer.clarity,Answer.fluency,Approve,Reject"
    )
    Path("a.csv").write_text("\n".join([header, *rows]))
    assert init("a.csv")["columns"] == {"person": "WorkerId", "item": "Input.text_id"}
    assert found()[:3] == ([(6, 1, 5)] * 2, 10, 120)


def test_one_hot_columns_are_named_as_such():
    ticks = pd.get_dummies(MOOD.astype(str).add_prefix("Answer."), prefix_sep=".option_")
    ticks.assign(**MTURK, WorkerId=IDS).to_csv("a.csv", index=False)
    assert "one-hot" in mtirt("init", "a.csv").output and not CONFIG.exists()


def test_surveymonkeys_two_header_rows():
    top = "Respondent ID,Collector ID,Lectures,,,Seminars,,\n,,Clear,Fun,Fast,Clear,Fun,Fast\n"
    rows = block("{}", 6, words=AGREEMENT).set_index([IDS, [7] * N]).to_csv(header=False)
    Path("a.csv").write_text(top + rows)
    assert list(init("a.csv")["tasks"]) == ["Lectures", "Seminars"]
    assert found()[:3] == ([(3, 1, 5)] * 2, N, 6 * N)


def test_redcap_events_are_repeats():
    events = {"record_id": np.repeat(range(20), 3), "redcap_event_name": ["a", "b", "c"] * 20}
    MOOD.assign(**events, Mood_complete=some(2, 0)).to_csv("a.csv", index=False)
    init("a.csv")
    assert found()[:3] == ([(5, 1, 5)], 20, 5 * N)


def test_a_continue_screen_is_no_item():
    table = block("word{}").assign(Welcome=1).sub(1).stack().reset_index()
    table.columns = ["subject", "stimulus", "response"]
    table.assign(trial_type="html-button-response", trial_index=0).to_csv("a.csv", index=False)
    init("a.csv")
    assert found()[:3] == ([(5, 0, 4)], N, 5 * N)


def test_rows_that_excel_or_spss_filters_out_are_named():
    MOOD.to_excel("a.xlsx", index=False)
    book = openpyxl.load_workbook("a.xlsx")
    book.active.row_dimensions[4].hidden = True
    book.save("a.xlsx")
    init("a.xlsx")
    assert "filters out is read too: row 4" in found()[3]

    table = with_code(MOOD, 9, 2).astype(float).assign(**{"filter_$": [0] + [1] * (N - 1)})
    labels = {name: {1: "None", 5: "Full", 8: "Can't choose", 9: "Refusal"} for name in MOOD}
    pyreadstat.write_sav(table, "a.sav", variable_value_labels=labels)
    init("a.sav", "--force")
    assert found()[:3] == ([(5, 1, 5)], N, 5 * N - 2) and "`filter_$`" in found()[3]


def test_what_check_would_refuse_is_a_decision():
    with_code(MOOD, 33, 1).to_csv("a.csv", index=False)
    assert "DECIDE: a.csv, column 'Mood_1'" in mtirt("init", "a.csv").output
    assert CONFIG.read_text().startswith("# DECIDE")


@pytest.mark.parametrize("headers", [["item", "worker", "label"], ["task", "worker", "label"]])
def test_a_file_of_labels_is_a_label_study_with_its_gold(headers):
    block("w{}").stack().reset_index().set_axis(headers, axis=1).to_csv("a.csv", index=False)
    pd.DataFrame({headers[0]: range(N), "truth": some(5)}).to_csv("g.csv", index=False)
    study = init("a.csv", "g.csv")
    assert (study["labels"], study["gold"], study["columns"]["item"]) == (
        "a.csv",
        "g.csv",
        headers[0],
    )
    assert "300 labels in 5 classes" in mtirt("check").output


SURVEYS = [
    block("mood{}").join(block("worry_{}", 4, 7)),
    block("Q{}", 8),
    block("How do you feel? [Statement {}]", words=AGREEMENT),
    block("I often think of thing number {} at night.", 4),
    MOOD.set_axis(["lively", "quiet", "harsh", "dull", "busy"], axis=1),
    block("{}_valence", 6, 9).join(block("{}_arousal", 6, 9)),
]
EXTRAS = {
    "id": range(N), "participant_code": IDS, "Email": [f"{n}@example.org" for n in IDS],
    "Timestamp": [f"2024-01-01 10:{n:02}" for n in range(N)], "duration": some(900),
    "time1": some(90), "time2": some(90), "time3": some(90), "rt_1": some(9), "rt_2": some(9),
    "total": some(25, 5), "mood_total": some(25, 5), "mood_mean": some(50, 10) / 10,
    "worry_score": some(7), "wit": some(50, 10) / 10, "tact": some(50, 10) / 10,
    "age": some(70, 18), "gender": some(2), "education": some(5), "income": some(5),
    "demo_age": some(5), "demo_sex": some(2), "smoker": some(1, 0), "married": some(1, 0),
    "What is your gender?": RANDOM.choice(["Female", "Male"], N),
    "How many siblings do you have?": some(5), "latitude": RANDOM.uniform(-5, 9, N),
    "comments": [f"I thought {n} things." for n in range(N)],
    "Anything else that you would like to say?": ["No", "no", "", "", "Fine"] * 12,
}  # fmt: skip


def guessed(table):
    table.to_csv("a.csv", index=False)
    init("a.csv", "--force")
    data = reading().dataset
    cells = data.ratings.assign(person=data.person_index).itertuples(index=False)
    return {(task.name, task.low, task.high) for task in data.tasks}, set(cells)


@pytest.mark.parametrize(
    "survey", [*SURVEYS[:2], *(pytest.param(s, marks=pytest.mark.long) for s in SURVEYS[2:])]
)
def test_other_columns_and_their_order_change_no_task_scale_or_answer(survey):
    expected = guessed(survey)
    assert len(expected[1]) == survey.size

    @settings(max_examples=8)
    @given(left_out=st.sets(st.sampled_from(sorted(EXTRAS))), order=st.randoms())
    def among_others(left_out, order):
        table = survey.assign(**{name: EXTRAS[name] for name in EXTRAS if name not in left_out})
        assert guessed(table[order.sample(list(table), table.shape[1])]) == expected

    among_others()


# Tasks as (items, lowest, highest), persons, answers, and what a caution must say.
MISREAD = {
    "scale_means.csv": ([(16, 1, 5)], 59, 929, ""),
    "rare_zero.csv": ([(10, 1, 4)], 50, 497, ""),
    "sosci_metadata.csv": ([(6, 1, 7)], 30, 178, ""),
    "sosci_utf16.csv": ([(6, 1, 7)], 30, 178, ""),
    "qualtrics_percent_multiselect.csv": ([(4, 1, 7)], 40, 160, ""),
    "gforms_username.csv": ([(5, 1, 5)], 20, 100, "numbered by row"),
    "gforms_full_name.csv": ([(5, 1, 5)], 20, 100, "numbered by row"),
    "qualtrics_preview.csv": ([(5, 1, 5)], 21, 105, "skipped 9 rows"),
    "mturk_short_rows.csv": ([(6, 1, 5)] * 2, 10, 120, ""),
    "filtered_rows.xlsx": ([(5, 1, 5)], 30, 150, "10 rows that the sheet hides"),
    "filter_refusal.sav": ([(5, 1, 7)], 30, 144, "10 cases"),
    "qualtrics_block_order.csv": ([(5, 1, 5)], 30, 150, ""),
    "jspsych_continue.csv": ([(6, 0, 4)], 8, 48, ""),
    "gforms_word_this.csv": ([(8, 1, 5)], 25, 200, ""),
    "gforms_word_this_all.csv": ([(5, 1, 5)], 20, 100, ""),
    "longitude_joins_items.csv": ([(5, 1, 5)], 50, 250, ""),
    "lime_not_applicable.csv": ([(4, 1, 5)], 30, 110, ""),
    "lime_leading_number.csv": ([(4, 1, 4)], 30, 120, ""),
    "redcap_events.csv": ([(4, 0, 3)], 15, 180, ""),
    "lime_repeated_headers.csv": ([(6, 1, 5)], 20, 120, ""),
    "surveymonkey_two_headers.csv": ([(3, 1, 5)] * 2, 20, 120, ""),
    "weak_reversed.csv": ([(8, 1, 5)], 59, 472, "'m7' (r = -0.08), 'm8'"),
}


@pytest.mark.parametrize("name", MISREAD)
def test_the_reference_exports(shared_data, name):
    init(shared_data / "misread" / name)
    assert found()[:3] == MISREAD[name][:3] and MISREAD[name][3] in found()[3]


def test_the_reference_exports_that_give_no_ratings(shared_data):
    assert "one-hot" in mtirt("init", shared_data / "misread/mturk_one_hot.csv").output
    grouped = {"labels": str(shared_data / "misread/labels_grouped_freq.csv"), "annotators": ["r*"]}
    assert "8,889 labels" in check(grouped).output
