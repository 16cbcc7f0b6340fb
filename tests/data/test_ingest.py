import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtirt.config.sources import Source
from mtirt.core.errors import InputError
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.ingest import read_sources, with_design
from mtirt.ratings.settings import RatingsFile
from mtirt.ratings.study import ingest

HEADER = "person,task,item,rating\n"
GOOD = HEADER + "p1,a,i1,1\np2,a,i1,5\n"
TRIALS = "person,task,item,rating,trial\np1,a,i1,1,2\np2,a,i1,5,\n"


def task(name="a", low=1, high=5, **more):
    return {"name": name, "low": low, "high": high, "reversed": [], "missing": [], **more}


@pytest.fixture
def cautions():
    return []


@pytest.fixture
def read(tmp_path, cautions):
    def read(content, tasks=None, **columns):
        file = tmp_path / "mine.csv"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        reading = with_design(
            read_sources(RatingsFile([Source([str(file)], columns)], tasks or [task()]))
        )
        cautions.extend(reading.cautions)
        return reading.dataset

    return read


def test_missing_answers_keep_their_rows_and_nothing_is_renumbered(read):
    cells = ["", "NA", "99.0", " Skip", " 4 ", "4.0"]
    rows = "".join(f"p1,a,j{number},{cell}\n" for number, cell in enumerate(cells))
    dataset = read(GOOD + rows, [task(missing=["99", "skip"])])
    assert dataset.category.tolist() == [0, 4, -1, -1, -1, -1, 3, 3]


def test_each_task_has_its_own_scale_codes_and_keys(read):
    tasks = [task("b", -1, 0, reversed=["i1"]), task(missing=["0"])]
    dataset = read(GOOD + "p1,b,i1,0\np3,a,i1,0\np3,b,i1,-1\n", tasks)
    assert dataset.ratings["rating"].tolist() == [1, 5, 0, pd.NA, -1]
    assert dataset.items["key"].tolist() == [-1, 1]


def test_headers_may_be_renamed_reordered_and_untidy(read):
    content = "\ufeffRating ,note,Who,Task,trial\r\n1,x,p1,a,i1\r\n\r\n,,,,\r\n5,y,p2,a,i1\r\n"
    assert read(content, person="who", item="trial").ratings.equals(read(GOOD).ratings)


def test_trials_are_kept_without_reordering_rows(read, cautions):
    assert read(TRIALS + "p1,a,i1,3,1\n").ratings["trial"].tolist() == [2, pd.NA, 1]
    assert not [text for text in cautions if "again" in text]


@pytest.mark.parametrize(
    ("row", "warning"),
    [
        ("p1,a,i1,2", "row 4: a person has an item again"),
        ("p3,a,i1,", "gave no answer: 'p3'"),
        ("p1,a,i2,", "In task 'a', these items got no answer: 'i2'"),
    ],
)
def test_what_may_not_be_meant_is_kept_with_a_warning(read, cautions, row, warning):
    assert len(read(GOOD + row).ratings) == 3
    assert warning in "\n".join(cautions)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *(
            (f"{GOOD}\np3,a,i1,{answer}\n", f"row 5: the answer '{answer}' is not on the scale")
            for answer in ("0", "6", "3.5", "often", "inf", "1e0", "0_1")
        ),
        (GOOD + "p3,aa,i1,1\n", "row 4: task 'aa' is not in the config. Did you mean 'a'?"),
        (GOOD + ",a,i1,1\n", "row 4: the person is empty"),
        (GOOD + "p1 ,a,i2,1\n", "row 4: the person differs from another only by spaces"),
        (GOOD + "p3,a,1\np4,a,i1,3,0\n", "rows 4, 5: not the 4 cells"),
        (GOOD + 'p3,a,"i1,1\np4,a,i1,1\n', "row 4: not valid CSV"),
        (GOOD + 'p3,a,"i1,1\np4,a,i1",1\n', "row 4: the item holds a line break"),
        (GOOD.replace("rating", "ratings"), "no column 'rating'. Did you mean 'ratings'?"),
        ("person,task,item,rating,Rating\np,a,i,1,2\n", "2 columns are called 'rating'"),
        (TRIALS + "p1,a,i1,3,2\n", "rows 2, 4: a person has an item more than once"),
        (TRIALS + "p2,a,i1,3,1\n", "row 3: a person has an item more than once"),
        (TRIALS + "p1,a,i1,3,first\n", "row 4: the trial is not a whole number"),
        (HEADER + "p1,a,i1,1\np2,a,i1,\n", "fewer than two persons"),
        (HEADER + "p1,a,i1,\n", "fewer than two persons"),
        ("", "the file is empty"),
        (HEADER, "a header but no data"),
    ],
)
def test_a_fault_names_the_file_and_the_place(read, content, message):
    with pytest.raises(InputError) as caught:
        read(content)
    (problem,) = caught.value.problems
    assert "mine.csv" in problem
    assert message in problem


def test_all_problems_come_at_once(read):
    with pytest.raises(InputError) as caught:
        read(GOOD + "p3,a,i1,9\np3,c,i1,1\n", [task(reversed=["i11"]), task("b")])
    assert len(caught.value.problems) == 4
    assert "'i11', which is not an item of task 'a'. Did you mean 'i1'?" in str(caught.value)
    assert "no row has the config's task 'b'" in str(caught.value)


def test_a_wrong_column_gives_a_short_message(read):
    with pytest.raises(InputError, match="990 other values") as caught:
        read(GOOD + "".join(f"p3,a,i{n},{n + 100}\n" for n in range(1000)))
    assert len(caught.value.problems) == 11


IDS = st.sampled_from(["007", "7", "NA", "nan", "1.0", "..", "=1+1", "a,b", "{x}", "顔"]) | st.text(
    "0aA/$%_<|\"',", min_size=1, max_size=4
)


@given(
    name=IDS,
    rows=st.lists(st.tuples(IDS, IDS, st.none() | st.integers(1, 5)), max_size=12),
)
def test_ids_and_answers_survive_to_the_next_stage(tmp_path_factory, name, rows):
    folder = tmp_path_factory.mktemp("ingest")
    rows = [[person, name, *rest] for person, *rest in [("p", "i", 1), ("q", "i", 2), *rows]]
    with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER.strip().split(","), *rows])
    outputs = folder / "ratings.csv", folder / "codebook.json"
    ingest(RatingsFile([Source([str(folder / "in.csv")])], [task(name)]))[0].write(*outputs)
    assert Dataset.read(*outputs).ratings.to_numpy(object, na_value=None).tolist() == rows


@pytest.mark.parametrize(("name", "high"), [("emobank", 9), ("soundtracks", 9), ("tenseness", 5)])
def test_real_files_read_as_pandas_reads_them(shared_data, name, high):
    file = shared_data / "ratings" / f"{name}.csv"
    expected = pd.read_csv(file, dtype={"person": str, "item": str, "rating": "Int64"})
    tasks = [task(name, 1, high) for name in expected["task"].unique()]
    dataset = read_sources(RatingsFile([Source([str(file)])], tasks)).dataset
    pd.testing.assert_frame_equal(dataset.ratings, expected)
