import numpy as np
import pytest
from label_files import PETS, long_text, read, write

from mtirt.core.errors import InputError
from mtirt.io.tables import write_rounded
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.data.item_files import read_gold
from mtirt.labels.study import ingest_gold


def gold_of(folder, text, labels=PETS, columns=None, log=None, **options):
    data, _ = read(folder, labels, columns=columns or {}, **options)
    if log:  # of the cautions about the labels themselves
        log.clear()
    tidy = folder / "tidy.csv", folder / "codebook.json"
    data.write(*tidy)
    gold = ingest_gold(LabelData.read(*tidy), str(write(folder, "truth.csv", text)), columns or {})
    write_rounded(gold, folder / "gold.csv")
    return read_gold(folder / "gold.csv", LabelData.read(*tidy)).tolist()


@pytest.mark.parametrize(
    ("text", "options", "expected", "caution"),
    [
        ("species,item\ndog,x\ncat,NA\ncat,NA\n", {}, [-1, 0, 1], ""),
        ("item,label,truth\n007,cat,Dog\n", {}, [1, -1, -1], "'truth' is read as the class"),
        ("item,t\n007,cat\nx,emu\n", {}, [0, -1, 2], "row 3: no annotator used the class 'emu'"),
        ("item,t\n007,cat\nx,emu\n", {"classes": ["emu", "cat", "dog"]}, [1, -1, 0], ""),
        ("item,t\n007,cat\nzz,emu\n", {}, [0, -1, -1], "no such item: 'zz'"),
        ("item,t\n007,cat\nx,NA\nNA,?\n", {"missing": ["?"]}, [0, -1, -1], "rows 3, 4: no class"),
        ("item,t\n007,cat\nx,dog\n", {"known": "item,k\nx,cat\n"}, [0, -1, -1], "disagree on 'x'"),
    ],
)
def test_gold(tmp_path, caplog, text, options, expected, caution):
    assert gold_of(tmp_path, text, log=caplog, **options) == expected
    assert caution in caplog.text if caution else not caplog.text


@pytest.mark.parametrize(
    ("source", "caution"),
    [("words", "predictor 'kind'"), ("codes", "predictor 'kind'"), ("annotator", "annotator 'a1'")],
)
@pytest.mark.parametrize("copied", [True, False])
def test_gold_that_reaches_the_fit_under_another_name(tmp_path, caplog, source, caution, copied):
    truth = ["cat", "dog", "emu"] * 8
    suspect = ["cat" if copied else "dog", *truth[1:]]
    middle = suspect if source == "annotator" else ["cat"] * 24
    labels = long_text(label for own in middle for label in ("dog", own, "emu"))
    kinds = {"words": suspect, "codes": map(truth.index, suspect), "annotator": range(24)}[source]
    predictors = "item,blur,kind\n" + "".join(f"i{n},{n % 2},{k}\n" for n, k in enumerate(kinds))
    gold = "item,t\n" + "".join(f"i{n},{name}\n" for n, name in enumerate(truth))
    gold_of(tmp_path, gold, labels, log=caplog, predictors=predictors)
    assert [caution in message for message in caplog.messages] == [True] * copied


@pytest.mark.parametrize("header", ["id", "item"])
def test_gold_takes_either_name_of_the_item_column(tmp_path, header):
    labels = PETS.replace("item", "id").replace("cat", "0").replace("dog", "1")
    assert gold_of(tmp_path, f"{header},t\nx,1.0\n", labels, {"item": "id"}) == [-1, -1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,t\nx,cat\nx,dog\n", "rows 2, 3: these items have more than one class: 'x'"),
        ("item,t\n7,cat\nx,dog\n", r"row 2: .*\('7', '007'\)"),
        ("item,t\np,cat\n", "no row names an item"),
        ("item,t\nx,1\n007,0\n", "none of its values"),
        ("item,a,b\nx,cat,dog\n", "needs one column of classes"),
        ("item\nx\n", "takes no such option"),
        ("007,cat\nx,dog\n", "no column 'item'"),
    ],
)
def test_bad_true_classes_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=f"truth.csv.*{message}"):
        gold_of(tmp_path, text)
    with pytest.raises(InputError, match=f"known.csv.*{message}"):
        read(tmp_path, known=text)


def test_a_known_label_can_add_a_class_unless_the_classes_are_listed(tmp_path):
    known = "item,class\nx,ant\n007,dog\n"
    data, checks = read(tmp_path, known=known)
    assert (data.classes, data.known.tolist()) == (["ant", "cat", "dog"], [2, -1, 0])
    assert "add a class to the fit" in checks
    with pytest.raises(InputError, match="row 2: 'ant' is not among"):
        read(tmp_path, known=known, classes=["cat", "dog"])


def test_predictors_follow_the_items_and_text_gives_indicators(tmp_path):
    text = "item;size;topic;same\nx;3,5;b;1\nzz;;c;2\n007;1e-1;a;1\nNA;-2;B;1.0\n"
    data, checks = read(tmp_path, predictors=text.replace(";B;", "; b;"))
    data.write(tmp_path / "l.csv", tmp_path / "c.json")
    data = LabelData.read(tmp_path / "l.csv", tmp_path / "c.json")
    assert data.predictor_names == ["size", "topic=b"]
    assert data.predictors.tolist() == [[0.1, 0], [-2, 1], [3.5, 1]]
    np.testing.assert_allclose(data.standard_predictors[:, 1], np.array([-2, 1, 1]) / np.sqrt(2))
    assert "left out 'same'" in checks
    assert read(tmp_path, predictors=text, predictor_columns=["si*"])[0].predictor_names == ["size"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("007;1\nNA;2", "no row for the items 'x'"),
        ("007;1\nNA;2\nx;", "row 4, column 'size': the value is missing"),
        ("007;1\nNA;2\nx;NA", "row 4, column 'size': the value is missing"),
        ("007;1\nNA;2\nx;inf", "'inf' is not a usable number"),
        ("007;1\nNA;2\nx;1e999", "'1e999' is not a usable number"),
        ("007;1\nNA;2\nx;1,200", "decimals or thousands"),
        ("007;1\nNA;2\nx;3\nx;4", "more than one value of 'size'"),
        ("007;5%\nNA;6%\nx;7%", "too many for categories"),
    ],
)
def test_bad_predictors_are_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, predictors=f"item;size\n{rows}\n")
