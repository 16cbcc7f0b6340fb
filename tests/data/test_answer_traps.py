"""Files and configs that look right, but invite a wrong reading."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from mtirt.core.errors import InputError
from mtirt.io.files import read_sheet
from mtirt.pipeline.settings import load_settings
from mtirt.ratings.data.ingest import read_study

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SCALE = "scale: [1, 5], items: ['q*']"


def read(task, text=None, study=""):
    if text is not None:
        Path("d").write_text(text)
    Path("c.yaml").write_text(f"studies:\n  s: {{ratings: d, {study} tasks: {{m: {{{task}}}}}}}")
    return read_study(load_settings([Path("c.yaml")]).studies["s"])


def save_spss(codes, first, second=None):
    frame = pd.DataFrame({"person": list("abc"), "q1": codes, "q2": codes[::-1]})
    pyreadstat.write_sav(frame, "d", variable_value_labels={"q1": first, "q2": second or first})


def ratings(reading):
    return reading.dataset.ratings["rating"].dropna().tolist()


def cautions(reading):
    return "\n".join(reading.cautions)


def test_a_missing_code_may_not_stand_for_a_category():
    save_spss([0.0, 1, 99], {0: "Never", 1: "Often", 99: "Refused"})
    task = "categories: [Never, Often], items: ['q*'], missing: "
    with pytest.raises(InputError, match="lists 0, but that code is labelled 'Never'"):
        read(task + "[0, 99]")
    assert ratings(read(task + "[99]")) == [1, 2, 2, 1]


def test_a_numeric_label_is_not_a_missing_code():
    save_spss([3.0, 0, 5], {code: str(code - 3) for code in range(1, 6)})
    assert ratings(read(SCALE, study="missing: [0],")) == [3, 5, 5, 3]


def test_dont_know_on_the_scale():
    save_spss([1.0, 2, 5], {1: "Never", 5: "Don't know"})
    with pytest.raises(InputError, match="would count as a rating"):
        read(SCALE)
    assert sorted(ratings(read(SCALE, study='missing: ["Don\'t know"],'))) == [1, 1, 2, 2]


@pytest.mark.parametrize(("never", "always"), [(5, 1), (1, 4)])
def test_labels_that_run_opposite_ways(never, always):
    save_spss([1.0, 2, 5], {1: "Never", 5: "Always"}, {never: "never", always: "Always"})
    assert ("run opposite" in cautions(read(SCALE))) == (never > always)


@pytest.mark.parametrize(
    ("pattern", "header", "warned"),
    [("Happy?", "Happy2", True), ("Happy?", "Happy?", False), ("Q?", "Q1", False)],
)
def test_a_question_mark_that_acts_as_a_wildcard(pattern, header, warned):
    reading = read(f"scale: [1, 5], items: [x, '{pattern}']", f"person,x,{header}\na,1,2\nb,3,4\n")
    assert ("any one character" in cautions(reading)) == warned


def test_a_full_title_above_numbered_items():
    book = openpyxl.Workbook()
    for row in [["Study", "wave A", "2024"], ["person", 1, 2, 3], [1, 1, 2, 3], [2, 3, 4, 5]]:
        book.active.append(row)
    book.save("d")
    assert ratings(read("scale: [1, 5], items: [1, 2, 3]")) == [1, 3, 2, 4, 3, 5]


def test_single_precision_keeps_its_digits():
    pd.DataFrame({"a": np.float32([1.1, 3, np.nan]), "b": [1, 2, 3]}).to_parquet("d")
    assert read_sheet(Path("d")).cells["a"].tolist() == ["1.1", "3", ""]


@pytest.mark.parametrize("end", ["\x1a", "\r\n\x1a", "\n\x1a\n"])
def test_a_final_control_z(end):
    assert ratings(read(SCALE, "person,q1,q2\na,1,2\nb,3,4" + end)) == [1, 3, 2, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("person,q1,q2\na,1,2\nb,3,4\nEnd of export\n", "Row 4 holds only 'End of export'"),
        ('person q1 q2\n"a b" 1 2\nc 3 4\n', "`separator: space`"),
        ('person,q1,q2\n"a" b,1,2\nc,3,4\n', "quotation mark"),
        ('person,q1,q2\na,"{""Q0"":1}",2\nb,3,4\n', "This is JSON"),
    ],
)
def test_a_refusal_names_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(SCALE, text)
