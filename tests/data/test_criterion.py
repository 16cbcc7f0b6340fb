import pandas as pd
import pytest

from mtirt.core.errors import InputError
from mtirt.ratings.data.criterion import read_criterion
from mtirt.ratings.data.dataset import Dataset, Task

IDS = ["007", "NA", "c", "d", "e"]
CELLS = pd.MultiIndex.from_product([IDS, ["joy", "fear"], IDS], names=["person", "task", "item"])
DATASET = Dataset(
    CELLS.to_frame(index=False).assign(rating=pd.array([1] * 50, "Int64")),
    [Task("joy", 1, 5), Task("fear", 1, 5)],
)
PERSONS = "person,score\n007,1.5\nNA,2\nc,3\nd,4\ne,5\n"
ITEMS = "task,item,criterion\n" + "".join(f"joy,{i},{n}.5\n" for n, i in enumerate(IDS))


def read(tmp_path, text, columns=None):
    (file := tmp_path / "outside.csv").write_text(text, encoding="utf-8")
    table, cautions = read_criterion(str(file), DATASET, columns or {})
    return table.astype(object).fillna("").to_numpy().tolist(), " ".join(cautions)


def test_items_and_persons_keep_their_ids(tmp_path):
    assert read(tmp_path, ITEMS)[0][:2] == [
        ["criterion", "", "joy", "007", 0.5],
        ["criterion", "", "joy", "NA", 1.5],
    ]
    assert read(tmp_path, PERSONS.replace("person", "id"), {"person": "id"})[0][:2] == [
        ["score", "007", "", "", 1.5],
        ["score", "NA", "", "", 2],
    ]


def test_stray_spaces_around_the_ratings_ids_do_not_count(tmp_path):
    (file := tmp_path / "outside.csv").write_text(ITEMS, encoding="utf-8")
    spaced = Dataset(DATASET.ratings.assign(item=" " + DATASET.ratings["item"]), DATASET.tasks)
    assert list(read_criterion(str(file), spaced, {})[0]["item"]) == [f" {i}" for i in IDS]


def test_without_a_task_it_judges_every_task_that_has_the_item(tmp_path):
    rows, _ = read(tmp_path, PERSONS.replace("person", "item"))
    assert [row[2:] for row in rows[:2]] == [["joy", "007", 1.5], ["fear", "007", 1.5]]
    rows, _ = read(tmp_path, PERSONS.replace("person,score", "item,Fear"))
    assert {row[2] for row in rows} == {"fear"}


@pytest.mark.parametrize(
    "saved",
    [
        ITEMS.replace(",", ";").replace(".", ","),
        ITEMS.replace(",", "\t").replace("\n", "\r\n\r\n"),
        "Other raters\n\n" + ITEMS,
        ITEMS.replace("task,item", "Task, ITEM").replace("joy,", "Joy, "),
        ITEMS + "joy,c,2.5\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    assert read(tmp_path, saved)[0] == read(tmp_path, ITEMS)[0]


def test_what_is_left_out_is_named(tmp_path):
    text = "person,score,site,year\n007,1,x,1\nNA,2,y,1\nc,NA,x,1\nd,4,y,1\ne,5,x,1\nz,6,y,2\n"
    rows, cautions = read(tmp_path, text)
    assert [row[1] for row in rows] == ["007", "NA", "d", "e"]
    assert all(words in cautions for words in ("'site'", "'year'", "row 7", "'z'"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PERSONS.replace("person", "who"), "needs the columns task and item, or else"),
        (PERSONS.replace("007", "7"), "row 2: these ids .* look like"),
        (PERSONS.replace("c,3", "c,3x"), "row 4, column 'score': '3x' is not a usable number"),
        (PERSONS.replace("c,3", "c,-99"), "row 4, .* code for no value"),
        (PERSONS.replace("c,3", 'c,"3,000"'), "decimals or thousands"),
        (PERSONS.replace("c,3", "c,999"), "row 4, .* code for no value"),
        (PERSONS + "c,9\n", "rows 4.*7: .* more than one 'score'"),
        ("person,score\nx,1\ny,2\n", "none of its persons"),
        ("person,site\n007,x\nc,y\n", "no column has numbers"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, said):
    with pytest.raises(InputError, match=f"outside.csv.*{said}"):
        read(tmp_path, text)


def test_ids_from_0_are_not_joined_to_row_numbers_from_1(tmp_path):
    (file := tmp_path / "outside.csv").write_text("person,score\n0,1\n1,2\n2,4\n3,5\n4,9\n")
    numbers = {name: str(at + 1) for at, name in enumerate(IDS)}
    numbered = Dataset(DATASET.ratings.replace({"person": numbers}), DATASET.tasks)
    with pytest.raises(InputError, match="one row off"):
        read_criterion(str(file), numbered, {})
