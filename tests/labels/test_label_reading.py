import csv

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from label_files import PETS, long_text, read, triples, write

from mtirt.core.errors import InputError
from mtirt.io import limits
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.data.ingest import check_labels
from mtirt.labels.data.item_files import check_gold
from mtirt.labels.settings import LabelsFile
from mtirt.labels.study import ingest

EXPECTED = sorted(tuple(line.split(",")) for line in PETS.splitlines()[1:])
BY_ITEM = "item,ann,bo\n007,cat,dog\nNA,dog,dog\nx,,cat\n"
ODD = ["007", "7", "NA", "<b>", "$", "=x", "猫", "mean", 'a"b', "a,b", "1.0", "None"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (PETS, {}),
        (PETS.replace(",", " ; ").replace("item", "ID"), {"columns": {"item": "id"}}),
        (BY_ITEM, {"annotators": ["*"]}),
        (BY_ITEM.replace("ann,bo", "by_ann,by_bo"), {"annotators": ["by_{annotator}"]}),
        ("annotator,007,NA,x\nann,cat,dog,\nbo,dog,dog,cat\n", {"items": ["*"]}),
    ],
)
def test_every_shape_gives_the_same_labels(tmp_path, text, options):
    assert triples(read(tmp_path, text, **options)[0]) == EXPECTED


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.tuples(*[st.sampled_from(ODD)] * 3), max_size=12))
def test_odd_names_survive_the_tidy_files(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("odd")
    rows = [("i", "a", "NA"), ("i", "b", "7"), *rows]
    with (folder / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("item", "annotator", "label"), *rows])
    tidy = folder / "labels.csv", folder / "codebook.json"
    source = LabelsFile([str(folder / "in.csv")], classes=ODD)
    ingest(source)[0].write(*tidy)
    data = LabelData.read(*tidy)
    assert triples(data) == sorted(rows)
    assert data.all_classes == ODD


@pytest.mark.parametrize(
    ("labels", "options", "expected", "caution"),
    [
        (["1", "1.0", "10", "2,0"], {}, ["1", "1", "10", "2"], ""),
        (["cat", "Cat ", " cat", "dog"], {}, ["cat", "cat", "cat", "dog"], "('Cat ', 'cat')"),
        (["a", "A", "a"], {"classes": ["a", "A"]}, ["a", "A", "a"], ""),
        (["1.1", "1.10"], {}, ["1.1", "1.10"], "spell the two alike"),
        (["1", "02"], {"classes": ["01", "02"]}, ["01", "02"], "('1', '01')"),
        (["a", "NA", "b"], {}, ["a", "b"], "row 3: 'NA' is read as no label"),
        (["a", "NA"], {"classes": ["a", "NA"]}, ["a", "NA"], ""),
        (["a", "None"], {}, ["a", "None"], "list it in `missing`"),
        (["a", "-99.0", "Skip", "b"], {"missing": ["-99", "skip"]}, ["a", "b"], ""),
        (["a", "b", ""], {}, ["a", "b"], "left out annotators with no label: 'a2'"),
        (["a", "b", "a;b"], {}, ["a", "b", "a;b"], "several classes"),
        (["lemon"] * 10 + ["lemno"], {}, ["lemon"] * 10 + ["lemno"], "If it is 'lemon'"),
        (list("abcdef"), {}, list("abcdef"), "used only once, as ids"),
        (["a", "b"], {"classes": ["b", "z", "a"]}, ["a", "b"], "Nobody used these classes: 'z'"),
    ],
)
def test_spellings_of_classes(tmp_path, labels, options, expected, caution):
    data, checks = read(tmp_path, long_text(labels), **options)
    assert [data.classes[label] for label in data.label] == expected
    assert caution in checks


def test_numbers_are_sorted_by_value(tmp_path):
    data, _ = read(tmp_path, long_text(["b", "10", "2", "-1", "A"]))
    assert data.classes == ["-1", "2", "10", "A", "b"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (PETS, {"classes": ["cat", "dgo"]}, "rows 3, 4, 5: the label 'dog' is not among"),
        (long_text(["AB", "ab"]), {"classes": ["ab", "Ab"]}, "row 2: .* could be any of"),
        (PETS, {"classes": ["cat", "dog"], "missing": ["dog"]}, "both list 'dog'"),
        (PETS, {"missing": ["dog"]}, "needs two classes"),
        (PETS, {"missing": ["dog", "cat"]}, "every label is missing"),
        (long_text(range(300)), {}, "300 different labels"),
        (PETS + ",ann,cat\n", {}, "row 7: the item is empty"),
        (PETS + "y,,cat\n", {}, "row 7: the annotator is empty"),
        (PETS + PETS, {}, "row 7.*header"),
        (PETS, {"columns": {"annotator": "worker"}}, "no column 'worker'"),
        (PETS, {"columns": {"label": "item"}}, "both item and label"),
        (BY_ITEM, {}, "In a wide file"),
        (BY_ITEM, {"annotators": ["ann", "bob"]}, "'bob'.*Did you mean 'bo'"),
        ("r1,r2\na,b\n,\nb,b\n", {"annotators": ["r*"]}, "row 3: an empty row"),
        ("id,r1,r2\n0,a,b\n1,b,b\n", {"annotators": ["r*"]}, "'id' looks like the items' ids"),
        ("item,annotator,label\n", {}, "labels.csv"),
    ],
)
def test_bad_labels_are_refused(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **options)


@pytest.mark.parametrize(
    ("text", "options", "caution"),
    [
        (PETS, {}, "Items with one label: 1 of 3 ('x')"),
        (PETS, {}, "'NA' is read as the id of one item"),
        (PETS + "y,bo,\n", {}, "Items with no label: 1 of 4 ('y')"),
        (PETS + "x,bo,cat\n", {}, "row 7: an annotator labels an item again"),
        (PETS + "7,bo,cat\n", {}, "different items: ('007', '7')"),
        (PETS + "x ,ann,cat\n", {}, "are one item: ('x', 'x ')"),
        (PETS + "y,cy,cat\n", {}, "2 groups with no item in common"),
        (PETS.replace("bo", "ann"), {}, "only one annotator"),
        (BY_ITEM.replace("bo", "truth"), {"annotators": ["*"]}, "'truth' is read as an annotator"),
        ("r1,r2,r3\na,b,a\n", {"annotators": ["r1", "r2"]}, "not in `annotators`: 'r3'"),
        ("r1,r2\na,b\n", {"annotators": ["r*"]}, "item 1 is row 2"),
    ],
)
def test_cautions(tmp_path, text, options, caution):
    assert caution in read(tmp_path, text, **options)[1]


def test_files_are_joined_but_a_copy_is_refused(tmp_path):
    files = [write(tmp_path, "a.csv", PETS), write(tmp_path, "b.csv", long_text(["cat"]))]
    assert triples(check_labels(LabelsFile(files))[0]) == sorted([*EXPECTED, ("i0", "a0", "cat")])
    with pytest.raises(InputError, match="the same content"):
        check_labels(LabelsFile([*files, write(tmp_path, "c.csv", PETS)]))


def test_spss_codes_and_value_labels(tmp_path):
    path = str(tmp_path / "labels.sav")
    table = pd.DataFrame({"item": ["p", "q"], "r1": [1.0, 9.0], "r2": [2.0, 1.0]})

    def read_with(second, **options):
        labels = {"r1": {1: "cat", 2: "dog"}, "r2": second}
        pyreadstat.write_sav(table, path, variable_value_labels=labels, missing_ranges={"r1": [9]})
        data, _ = check_labels(LabelsFile([path], annotators=["r*"], **options))
        return [label for *_, label in triples(data)]

    assert read_with({1: "cat", 2: "dog"}) == ["1", "2", "1"]
    assert read_with({1: "dog", 2: "cat"}, classes=["cat", "dog"]) == ["cat", "cat", "dog"]
    with pytest.raises(InputError, match="code 1 stands for 'cat', 'dog'"):
        read_with({1: "dog", 2: "cat"})


@pytest.mark.parametrize("name", ["anesthesia", "caries", "bluebirds", "rte", "face", "product"])
def test_public_labels_match_a_plain_reading(shared_data, name):
    path = shared_data / "labels" / f"{name}.csv"
    header, *rows = csv.reader(path.read_text().splitlines())
    columns = dict(zip(("item", "annotator", "label"), header, strict=True))
    data, _ = check_labels(LabelsFile([str(path)], columns))
    assert triples(data) == sorted(map(tuple, rows))
    if (gold := path.with_stem(f"{name}_gold")).exists():
        table, cautions = check_gold(data, gold, columns)
        assert sorted(table.to_numpy().tolist()) == sorted(
            csv.reader(gold.read_text().splitlines()[1:])
        )
        assert not cautions


@pytest.mark.parametrize(("limit", "noun"), [("RATINGS", "5 labels"), ("PERSONS", "2 annotators")])
def test_a_limit_is_named_in_the_words_of_labels(tmp_path, monkeypatch, limit, noun):
    monkeypatch.setattr(limits, f"MOST_{limit}", 1)
    with pytest.raises(InputError, match=f"{noun} are more than the limit"):
        read(tmp_path)


def test_an_id_with_a_stray_full_stop_is_kept_and_named(tmp_path):
    data, cautions = read(tmp_path, PETS + "x,ann.,cat\n")
    assert data.annotators == ["ann", "bo", "ann."]
    assert "('ann', 'ann.')" in cautions
