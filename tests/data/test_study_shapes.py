"""From a config and files, as a user writes them, to the tidy data."""

import shutil
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
import yaml

from mtirt.core.errors import InputError
from mtirt.io import limits
from mtirt.locations import ROOT
from mtirt.pipeline.settings import load_settings
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.ingest import read_study

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WIDE = "id,m1,m2\n007,1,2\nNA,3,4\n"
MOOD = "tasks: {mood: {scale: [1, 5], items: ['m*']}}"
BY_ID = f"columns: {{person: id}}, {MOOD}"
TRIALS = "face,v.response,who\n,,{0}\nf1,{1}.0,{0}\nf2,,{0}\nf3,2,{0}\n"
FACES = "tasks: {v: {scale: [1, 7], column: v.response}}"


def read(study, **files):
    for name, text in files.items():
        Path(f"{name}.csv").write_text(text, encoding="utf-8")
    Path("c.yaml").write_text(f"studies:\n  s: {{{study}}}\n", encoding="utf-8")
    return read_study(load_settings([Path("c.yaml")]).studies["s"])


def rows(reading):
    table = reading.dataset.ratings[["person", "task", "item", "rating"]]
    return [" ".join(map(str, row)) for row in table.to_numpy(object, na_value="-")]


def cautions(reading):
    return "\n".join(reading.cautions)


def test_wide_with_untidy_headers_and_answers():
    reading = read(f"ratings: a.csv, {BY_ID}", a=" ID ; m1;M2 \n007;3,0;\nNA; 4 ;5.0\n")
    assert rows(reading) == ["007 mood m1 3", "NA mood m1 4", "007 mood M2 -", "NA mood M2 5"]


def test_headers_carry_item_and_task_and_persons_are_numbered():
    tasks = "v: {scale: [1, 9], items: '{item}-V'}, a: {scale: [1, 9], items: '{item}-A'}"
    reading = read(f"ratings: a.csv, tasks: {{{tasks}}}", a=" 01-V,01-a\n1,2\n3,4\n")
    assert rows(reading) == ["1 v 01 1", "2 v 01 3", "1 a 01 2", "2 a 01 4"]


@pytest.mark.parametrize(
    ("pattern", "items"),
    [
        ("Sad? [a*]", ["Sad? [a*]"]),
        ("Sad? [*]", ["Sad? [a*]", "Sad? [ab]"]),
        ("sad? [{item}]", ["a*", "ab"]),
        ("Q[12]", ["Q1"]),
    ],
)
def test_questions_as_headers(pattern, items):
    reading = read(
        f"ratings: a.csv, tasks: {{t: {{categories: [No, Yes], items: ['{pattern}']}}}}",
        a="Sad? [a*],Sad? [ab],Q1,Q3\n no,No,NO,No\nYES,Yes,yes ,Yes\n",
    )
    assert rows(reading) == [f"{n} t {item} {n}" for item in items for n in (1, 2)]


def test_unquoted_names_in_yaml_stay_as_typed():
    reading = read(
        "ratings: a.csv, columns: {person: No}, exclude: {persons: [010]}, tasks: {1.10: "
        "{categories: [None, NA, null], items: [007, 010, 1.10], reversed: 010, "
        "subscales: {Yes: [007]}}}",
        a="No,007,7,010,8,1.10,1.1\n8,None,x,NA,x,null,x\n10,NA,x,NA,x,NA,x\n010,x,x,x,x,x,x\n",
    )
    assert rows(reading)[::2] == ["8 1.10 007 1", "8 1.10 010 2", "8 1.10 1.10 3"]
    (task,) = reading.dataset.tasks
    assert (task.reversed, task.subscales) == (["010"], {"Yes": ["007"]})
    assert "Excluded 3 rows of these persons: '010'" in cautions(reading)


def test_files_of_trials_join_a_survey():
    reading = read(
        "ratings: [{path: p*.csv, columns: {person: who, item: face}}, "
        "{path: s.csv, columns: {person: id}}], group: land, tasks: "
        "{v: {scale: [1, 7], column: v.response}, mood: {scale: [1, 5], items: [m1]}}",
        p10=TRIALS.format("7", 4),
        p2=TRIALS.format("b", 3).replace("f2,,", "f2,5,"),
        s="id,land,m1\nb,JP,1\n007,jp ,2\n",
    )
    assert rows(reading) == [
        *("b v f1 3", "b v f2 5", "b v f3 2", "7 v f1 4", "7 v f2 -", "7 v f3 2"),
        *("b mood m1 1", "007 mood m1 2"),
    ]
    assert reading.dataset.groups == {"b": "JP", "007": "JP"}
    for text in ("p2.csv, p10.csv: skipped 1 row", "only this source: '7'", "('7', '007')"):
        assert text in cautions(reading)


def test_a_blank_id_is_not_guessed_but_may_come_from_the_file_name():
    files = {"p1": TRIALS.format("a", 1), "p2": TRIALS.format("", 2)}
    with pytest.raises(InputError, match=r"p2.csv, rows 3, 5: the person is empty.*person_from"):
        read(f"ratings: p*.csv, columns: {{person: who, item: face}}, {FACES}", **files)
    reading = read(f"ratings: p*.csv, person_from: filename, columns: {{item: face}}, {FACES}")
    assert reading.dataset.persons == ["p1", "p2"]


def test_jspsych_rows_without_a_task_are_skipped():
    text = "person,task,stimulus,response\na,,Welcome,null\na,t,x,0\nb,,Welcome, \nb,t,x,4\n"
    study = (
        "ratings: a.csv, columns: {item: stimulus, rating: response}, tasks: {t: {scale: [0, 4]}}"
    )
    reading = read(study, a=text)
    assert rows(reading) == ["a t x 0", "b t x 4"]
    assert "skipped 2 rows that are not trials" in cautions(reading)
    with pytest.raises(InputError, match="row 6: the task is empty"):
        read(study, a=text + "b,,y,3\n")


def test_a_long_file_without_a_task_column():
    text = "person,item,rating\na,m1,1\nb,m1,2\na,age,40\n"
    reading = read(f"ratings: a.csv, {MOOD}", a=text)
    assert rows(reading) == ["a mood m1 1", "b mood m1 2"]
    assert "of any task: 'age'" in cautions(reading)


def test_spss_labels_and_declared_missing_values():
    pyreadstat.write_sav(
        pd.DataFrame({"m1": [1, 2, 3, 9], "sex": [1, 2, 1, 2]}),
        "a.sav",
        variable_value_labels={"m1": {1: "0", 2: "1", 3: "2+"}, "sex": {1: "f", 2: "m"}},
        missing_ranges={"m1": [9]},
    )
    for scale in ("categories: [0, 1, 2+]", "categories: [1, 2, 3]", "scale: [1, 3]"):
        reading = read(f"ratings: a.sav, group: sex, tasks: {{t: {{{scale}, items: [m1]}}}}")
        assert rows(reading) == ["1 t m1 1", "2 t m1 2", "3 t m1 3", "4 t m1 -"]
        assert ("code 1 is labelled '0'" in cautions(reading)) == ("2+" not in scale)
    assert reading.dataset.groups == {"1": "f", "2": "m", "3": "f", "4": "m"}


def test_a_slider_is_cut_into_equal_bins():
    answers = ["0", "19.99", "20", "50", "80", "100", "NA"]
    text = "id,m1\n" + "".join(f"p{n},{answer}\n" for n, answer in enumerate(answers))
    dataset = read(
        "ratings: a.csv, tasks: {t: {scale: [0, 100], bins: 5, items: m1}}", a=text
    ).dataset
    assert dataset.ratings["rating"].tolist() == [1, 1, 2, 3, 5, 5, pd.NA]
    assert dataset.ratings["answer_in_file"].dropna().tolist() == answers[:-1]
    assert (dataset.tasks[0].low, dataset.tasks[0].high) == (1, 5)


def test_recoded_items_stay_as_in_the_file_and_are_undone_for_the_fit():
    task = "{scale: [1, 5], items: 'm*', reversed: [M2], recoded: true}"
    dataset = read(f"ratings: a.csv, tasks: {{t: {task}}}", a=WIDE).dataset
    assert dataset.ratings["rating"].tolist() == [1, 3, 2, 4]
    assert dataset.category.tolist() == [0, 2, 3, 1]


def test_simulated_data_keep_their_flag():
    real = read(f"ratings: a.csv, {BY_ID}", a=WIDE).dataset
    Dataset(real.ratings, real.tasks, simulated=True).write(Path("b.csv"), Path("b.json"))
    assert read("ratings: b.csv, tasks: {mood: {scale: [1, 5]}}").dataset.simulated
    assert not real.simulated


def test_a_second_row_with_other_answers_may_be_a_repeat():
    reading = read(f"ratings: a.csv, {BY_ID}", a=WIDE + "007,1,5\n")
    assert "a.csv, rows 2, 4: these persons have more than one row" in cautions(reading)


@pytest.mark.parametrize(
    ("study", "text", "message"),
    [
        (
            BY_ID,
            WIDE + "c,1,99\n",
            "a.csv, column 'm2' .taken by 'm.'., row 4: the answer '99'.*`missing`",
        ),
        (BY_ID, WIDE + "c,1,3.5\n", "row 4: the answer '3.5'.*`categories`"),
        (BY_ID, WIDE + "c,often,1\n", "row 4: the answer 'often'.*`categories`"),
        (BY_ID, WIDE + "007,1,2\n", "rows 2, 4: the same row is there twice for '007'"),
        (BY_ID, WIDE + ",1,2\n", "row 4: the person is empty"),
        (BY_ID, "id,m1,M1\na,1,2\nb,1,2\n", "2 columns are called 'm1'"),
        (f"columns: {{person: idd}}, {MOOD}", WIDE, "no column 'idd'. Did you mean 'id'"),
        (f"columns: {{trial: idd}}, {MOOD}", WIDE, "no column 'idd'. Did you mean 'id'"),
        (f"group: idd, {MOOD}", WIDE, "no column 'idd'. Did you mean 'id'"),
        (f"group: g, {BY_ID}", "id,g,m1\na,x,1\na,y,2\nb,x,1\n", "'a' is in the groups 'x', 'y'"),
        (f"exclude: {{persons: [7]}}, {BY_ID}", WIDE, "the person '7', which is not in the data"),
        ("tasks: {t: {scale: [1, 5], items: [m1, mm2]}}", WIDE, "nothing. Did you mean 'm2'"),
        ("tasks: {t: {scale: [1, 5], items: ['x*']}}", WIDE, "'x.', in `items` of task 't'"),
        ("tasks: {t: {scale: [0, 100], items: [m1]}}", WIDE, "write `range`"),
        ("tasks: {t: {items: [m1]}}", WIDE, "give either `scale`"),
        ("tasks: {t: {scale: [1, 5]}}", WIDE, "give each task its `items`"),
        ("tasks: {7: {scale: [1, 5]}, 007: {scale: [1, 5]}}", WIDE, "Put both in quotes"),
        (
            "tasks: {t: {scale: [1, 5], items: ['m*']}, u: {scale: [1, 5], items: [m2]}}",
            WIDE,
            "column 'm2' is used as both task 't' and task 'u'",
        ),
        (
            "tasks: {t: {categories: [Never, Often], items: [m1]}}",
            "id,m1\na,Never\nb,Oftn\n",
            "Did you mean 'Often'",
        ),
    ],
)
def test_a_fault_is_named_with_its_fix(study, text, message):
    with pytest.raises(InputError, match=message):
        read(f"ratings: a.csv, {study}", a=text)


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        ("[a.csv, ./a.csv]", "the same file is listed twice"),
        ("'*.csv'", "b.csv: the same content as a.csv"),
        ("'x*.csv'", "no file matches x"),
        ("{path: a.csv, shet: 1}", "Did you mean 'sheet'"),
        (f"{{path: a.csv, sha256: {'0' * 64}}}", "a.csv: the checksum is"),
    ],
)
def test_a_fault_in_the_sources(ratings, message):
    with pytest.raises(InputError, match=message):
        read(f"ratings: {ratings}, {BY_ID}", a=WIDE, b=WIDE)


def test_a_copied_row_without_an_id_is_pointed_out():
    text = "m1,m2,m3,m4,m5\n1,2,3,4,5\n2,2,2,2,2\n2,2,2,2,2\n1,2,3,4,5\n"
    assert "rows 2, 5 each have a duplicate" in cautions(read(f"ratings: a.csv, {MOOD}", a=text))


def test_one_file_may_hold_practice_two_loops_and_a_questionnaire():
    text = "face,v,a,m1\n,9,,\nhello,,,\nf1,{0},,\nf1,,2,\n,,,{0}\n"
    reading = read(
        "ratings: p*.csv, person_from: filename, columns: {item: face}, exclude: {items: ['']}, "
        "tasks: {v: {scale: [1, 5]}, a: {scale: [1, 5]}, q: {scale: [1, 5], items: m1}}",
        p1=text.format(1),
        p2=text.format(5),
    )
    assert rows(reading) == [
        *("p1 v f1 1", "p1 a f1 2", "p1 q m1 1", "p2 v f1 5", "p2 a f1 2", "p2 q m1 5")
    ]
    assert "in the rows of 'hello'" in cautions(reading)


def test_row_numbers_do_not_join_files():
    with pytest.raises(InputError, match="row numbers cannot join"):
        read(f"ratings: '*.csv', {MOOD}", a=WIDE, b=WIDE + "c,1,1\n")


def test_problems_of_all_files_come_at_once():
    study = "ratings: '*.csv', columns: {person: id}, tasks: {t: {scale: [1, 5], items: 'm*'}}"
    with pytest.raises(InputError) as caught:
        read(study, a=WIDE + "c,0,1\n", b="", c="id,m1\nd,x\n")
    assert sorted(problem[:5] for problem in caught.value.problems) == ["a.csv", "b.csv", "c.csv"]


@pytest.mark.parametrize("limit", ["MOST_RATINGS", "MOST_PERSONS", "MOST_ITEMS"])
def test_a_study_over_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="more than the limit of 1"):
        read(f"ratings: a.csv, {BY_ID}", a=WIDE)


def test_the_emobank_example_gives_the_long_file(shared_data):
    example = ROOT / "config/examples/emobank.yaml"
    local = Path(yaml.safe_load(example.read_text())["studies"]["emobank"]["ratings"]["path"])
    local.parent.mkdir()
    shutil.copy(shared_data / "exports/emobank_wide.tsv", local)
    reading = read_study(load_settings([example]).studies["emobank"])
    expected = pd.read_csv(shared_data / "ratings/emobank.csv", dtype=str, skipinitialspace=True)
    assert rows(reading) == [" ".join(row) for row in expected.to_numpy()]


def test_both_qualtrics_exports_give_the_same_data(shared_data):
    tables = []
    for kind, categories in (
        ("codes", "1, 3, 4, 5, 6"),
        ("text", "None at all, A little, A moderate amount, A lot, The most"),
    ):
        tasks = [
            f"e{n}: {{categories: [{categories}], items: '{{item}}_{n}'}}" for n in range(1, 8)
        ]
        reading = read(
            f"ratings: {shared_data}/exports/qualtrics_{kind}.tsv, "
            "columns: {person: ResponseId}, "
            f"exclude: {{items: ['Q12_*']}}, tasks: {{{', '.join(tasks)}}}"
        )
        tables.append(reading.dataset.ratings)
    pd.testing.assert_frame_equal(*tables)
    assert len(tables[0]) == 119 * 14 * 7
    assert tables[0].dropna()["person"].nunique() == 99


def test_psychopy_files_read_as_pandas_reads_them(shared_data):
    folder = shared_data / "exports/psychopy"
    reading = read(
        f"ratings: {folder}/*.csv, person_from: filename, columns: {{item: face_images}}, "
        "tasks: {v: {scale: [1, 7], column: valence_slider.response}}"
    )
    expected = []
    for file in sorted(folder.glob("*.csv")):
        trials = pd.read_csv(file)[["face_images", "valence_slider.response"]].dropna()
        expected += [f"{file.stem} v {face} {answer:.0f}" for face, answer in trials.to_numpy()]
    assert rows(reading) == expected
