"""A simulated study, saved in the ways that people save files, must read the same each time."""

import csv
import io

import openpyxl
import pytest
import yaml

from mtirt.core.errors import InputError
from mtirt.pipeline.settings import load_settings
from mtirt.ratings.data.ingest import read_study

WORDS = ["Never", "Sometimes", "Très souvent"]
PERSONS = ["007", "7", "NA", "Zoë", "O'Neil, J; jr"]
ITEMS = [("mood", "mood1"), ("mood", "mood2"), ("worry", "w1"), ("worry", "w2")]
TRUTH = {
    (person, task, item): None
    if (p, i) == (1, 3)
    else (p + 2 * i) % (5 if task == "mood" else 3) + 1
    for p, person in enumerate(PERSONS)
    for i, (task, item) in enumerate(ITEMS)
}


def answer(person, task, item):
    score = TRUTH[person, task, item]
    return WORDS[score - 1] if score and task == "worry" else score


SAMPLES = {
    "long": [["person", "task", "item", "rating"], *([*key, answer(*key)] for key in TRUTH)],
    "wide": [
        ["id", *(item for _, item in ITEMS)],
        *([person, *(answer(person, *item) for item in ITEMS)] for person in PERSONS),
    ],
}


def each_cell(change, when):
    return lambda rows: [[change(cell) if when(cell) else cell for cell in row] for row in rows]


def is_number(cell):
    return isinstance(cell, int)


LAYOUTS = {
    "clean": lambda rows: rows,
    "title": lambda rows: [["Mood study"], *rows],
    "title, date and a gap": lambda rows: [["Mood study"], ["Saved", "1 May"], [], *rows],
    "padded title": lambda rows: [["Mood study", *[None] * (len(rows[0]) - 1)], *rows],
    "empty rows": lambda rows: [[], *rows[:3], [], [None] * len(rows[0]), *rows[3:], [], []],
    "empty columns": lambda rows: [[None, *row, None, None] for row in rows],
    "columns reversed": lambda rows: [row[::-1] for row in rows],
    "another column": lambda rows: [[*row, "notes" if row is rows[0] else "a\nb"] for row in rows],
    "headers in capitals": lambda rows: [[name.upper() for name in rows[0]], *rows[1:]],
    "spaces in headers": lambda rows: [[f" {name}\xa0" for name in rows[0]], *rows[1:]],
    "answers in capitals": each_cell(lambda cell: f" {cell.upper()} ", WORDS.__contains__),
    "decimal points": each_cell("{}.0".format, is_number),
    "decimal commas": each_cell("{},00".format, is_number),
    "tasks in capitals": each_cell(lambda cell: f" {cell.upper()}", ["mood", "worry"].__contains__),
    "exponents": each_cell("{:.2E}".format, is_number),
    "numbers as text": each_cell(" {}".format, is_number),
}
DIALECTS = {
    "semicolons": {"delimiter": ";"},
    "tabs": {"delimiter": "\t"},
    "bars": {"delimiter": "|"},
    "all quoted": {"quoting": csv.QUOTE_ALL},
    "Unix line ends": {"lineterminator": "\n"},
    "old Mac line ends": {"lineterminator": "\r"},
    "byte-order mark": {"encoding": "utf-8-sig"},
    "Excel's Unicode text": {"encoding": "utf-16", "delimiter": "\t"},
    "European Excel": {"encoding": "cp1252", "delimiter": ";"},
    "separator line": {"delimiter": ";", "first_line": "sep=;\r\n"},
}


def save_csv(folder, rows, encoding="utf-8", first_line="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    (path := folder / "sample.csv").write_bytes((first_line + text.getvalue()).encode(encoding))
    return path


def save_xlsx(folder, rows, cover=False):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if cover:
        book.create_sheet("Read me", 0).append(["The ratings are on the next sheet."])
    book.save(path := folder / "sample.xlsx")
    return path


def read(path, shape, **options):
    tasks = {"mood": {"scale": [1, 5]}, "worry": {"categories": WORDS}}
    if shape == "wide":
        tasks["mood"]["items"], tasks["worry"]["items"] = ["mood*"], ["w1", "w2"]
        options["columns"] = {"person": "id"}
    config = path.with_name("config.yaml")
    config.write_text(
        yaml.safe_dump({"studies": {"s": {"ratings": str(path), "tasks": tasks, **options}}})
    )
    table = read_study(load_settings([config]).studies["s"]).dataset.ratings
    assert len(table) == len(TRUTH)
    # In a wide file the item is named by its header, in the file's letter case.
    keys = zip(table["person"], table["task"], table["item"].str.lower(), strict=True)
    return dict(zip(keys, (score or None for score in table["rating"].fillna(0)), strict=True))


@pytest.fixture(params=SAMPLES)
def shape(request):
    return request.param


@pytest.mark.parametrize("save", [save_csv, save_xlsx])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(tmp_path, shape, save, layout):
    assert read(save(tmp_path, LAYOUTS[layout](SAMPLES[shape])), shape) == TRUTH


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialect(tmp_path, shape, dialect):
    # A title and decimal commas both make the separator harder to find.
    rows = LAYOUTS["title, date and a gap"](LAYOUTS["decimal commas"](SAMPLES[shape]))
    path = save_csv(tmp_path, rows, **DIALECTS[dialect])
    assert read(path, shape) == TRUTH


def test_a_space_after_every_comma(tmp_path, shape):
    path = tmp_path / "typed.csv"
    rows = [[f'"{cell}"' if cell else "" for cell in row] for row in SAMPLES[shape]]
    path.write_text("\n".join(map(", ".join, rows)), encoding="utf-8")
    assert read(path, shape) == TRUTH


def test_named_encoding_and_sheet(tmp_path, shape):
    path = save_csv(tmp_path, SAMPLES[shape], encoding="mac_roman")
    assert read(path, shape, encoding="mac_roman") == TRUTH
    assert read(save_xlsx(tmp_path, SAMPLES[shape], cover=True), shape, sheet=2) == TRUTH


@pytest.mark.parametrize("save", [save_csv, save_xlsx])
@pytest.mark.parametrize("fault", ["repeated header", "row of means"])
def test_a_row_that_is_not_data_is_named(tmp_path, shape, save, fault):
    rows = SAMPLES[shape]
    extra = rows[0] if fault == "repeated header" else ["Mean", *[2.4] * (len(rows[0]) - 1)]
    with pytest.raises(InputError, match=f"rows? {len(rows) + 1}"):
        read(save(tmp_path, [*rows, extra]), shape)
