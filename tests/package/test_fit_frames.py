"""What `mtirt.fit` reads and refuses. Nothing here gets as far as sampling."""

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import mtirt
from mtirt.api import fitting

TASKS = {"t": {"scale": [1, 5]}}
WIDE_TASKS = {"t": {"scale": [1, 5], "items": ["q*"]}}
WIDE = pd.DataFrame({"q1": [1, 2, 5], "q2": [4, 3, 3]})
LONG = pd.DataFrame({"person": list("aabb"), "item": list("xyxy"), "rating": [1, 2, 4, 5]})
LABELS = pd.DataFrame({"item": list("iijj"), "annotator": list("abab"), "label": list("xxxy")})


@pytest.fixture(autouse=True)
def only_reading(monkeypatch):
    every = fitting.targets
    monkeypatch.setattr(
        fitting, "targets", lambda study: [name for name in every(study) if name[:5] == "data/"]
    )


def read(frame, tasks=TASKS, **settings):
    ratings = mtirt.fit(frame, tasks=tasks, progress=False, **settings).ratings
    return ratings[["person", "item", "rating"]].to_numpy(object, na_value=None).tolist()


@pytest.mark.parametrize(
    "dtype",
    [
        "float64",
        "float32",
        "Int64",
        "Float64",
        "category",
        "str",
        object,
        "int8[pyarrow]",
        "Sparse[float64]",
    ],
)
def test_every_type_of_column_gives_the_same_answers_and_gaps(dtype):
    frame = LONG.assign(rating=pd.Series([1, None, 4, 5]).astype(dtype))
    assert read(frame) == [["a", "x", 1], ["a", "y", None], ["b", "x", 4], ["b", "y", 5]]


def test_ids_stay_as_they_are_and_columns_of_any_other_type_do_no_harm():
    ids = pd.array([2**60 + 1] * 2 + [2**60 + 2] * 2, dtype="Int64")
    frame = LONG.assign(
        person=pd.Categorical(ids),
        item=["007", "NA"] * 2,
        span=pd.interval_range(0, 4),
        month=pd.period_range("2020-01", periods=4, freq="M"),
        odd=[1j, 2j, 3j, 4j],
        lists=[[1], [], None, {}],
    )
    before = frame.copy()
    assert [row[:2] for row in read(frame)][1:3] == [
        [str(2**60 + 1), "NA"],
        [str(2**60 + 2), "007"],
    ]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("frame", "persons"),
    [
        (WIDE, "123"),
        (WIDE.set_axis(list("xyz")), "xyz"),
        (WIDE.set_axis(pd.Index([7, 8, 0], name="id")), "780"),
        (WIDE.assign(person=list("abc")).set_axis(list("xyz")), "abc"),
        (WIDE.assign(person=list("abc")).set_index("person", drop=False), "abc"),
    ],
)
def test_the_rows_of_a_wide_frame_are_named_by_a_column_or_the_index(frame, persons, capsys):
    assert sorted({row[0] for row in read(frame, WIDE_TASKS)}) == sorted(persons)
    assert "rename_axis" not in capsys.readouterr().err


def test_an_index_of_numbers_without_a_name_is_not_passed_over_in_silence(capsys):
    assert {row[0] for row in read(WIDE.set_axis([7, 8, 0]), WIDE_TASKS)} == set("123")
    assert "rename_axis('person')" in capsys.readouterr().err


def test_levels_of_the_index_and_the_columns_are_read():
    assert read(LONG.set_index(["person", "item"])) == LONG.to_numpy().tolist()
    pivoted = LONG.pivot(index="person", columns="item")
    rows = read(pivoted, {"t": {"scale": [1, 5], "items": ["rating_{item}"]}})
    assert sorted(rows) == LONG.to_numpy().tolist()


def test_keywords_may_be_numpys_and_name_columns_that_are_no_text():
    frame = pd.DataFrame(WIDE.to_numpy())
    task = {"scale": (np.int64(1), np.float64(5)), "items": frame.columns, "reversed": {1}}
    study = mtirt.fit(
        frame,
        tasks={np.str_("t"): task},
        missing=np.array([99]),
        models=("PCM",),
        sampler={"seed": np.int32(3)},
        criterion=None,
        progress=False,
    )
    assert set(study.ratings["item"]) == {"0", "1"} and study.provenance["seed"] == 3
    assert [(t["low"], t["high"], t["reversed"]) for t in study.codebook["tasks"]] == [
        (1, 5, ["1"])
    ]


@pytest.mark.parametrize(
    "frame",
    [
        LONG.assign(rating=[1, 2, 9, "x"]),
        LONG.rename(columns={"rating": "ratng"}),
        LONG.assign(person=""),
    ],
)
def test_a_frame_is_refused_in_the_words_for_a_file(frame, tmp_path):
    # In Parquet, as in a frame, the header is no row.
    frame.astype(str).to_parquet(file := tmp_path / "r.parquet")
    messages = []
    for data in (frame, file):
        with pytest.raises(mtirt.InputError) as caught:
            read(data)
        messages.append(str(caught.value))
    assert "the data frame" in messages[0]
    assert messages[0] == messages[1].replace(str(file), "the data frame")


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (LONG, {"modles": ["PCM"]}, "^mtirt.fit: unknown key 'modles'. Did you mean 'models'"),
        (LONG, {"models": ["PMC"]}, "^mtirt.fit: models.0: 'PMC' is not valid"),
        (LONG, {"result": "out"}, "Did you mean 'results'"),
        (LONG, {"gold": LONG}, "only for label studies"),
        (LONG, {"ratings": "r.csv"}, "first argument"),
        (LONG, {"cores": 0}, "at least 1"),
        (LONG, {"criterion": LONG[["rating"]]}, "^the criterion data frame"),
        (LONG[:0], {}, "^the data frame: it has no rows"),
        (LONG.to_numpy(), {}, "not ndarray"),
        (LONG.to_dict("list"), {}, "not dict"),
        ("absent.csv", {}, "there is no file absent.csv"),
    ],
)
def test_a_bad_call_names_its_fault(data, settings, message):
    with pytest.raises(mtirt.InputError, match=message):
        read(data, **settings)


def test_labels_take_frames_for_their_other_files():
    truth = pd.Series(["x", "y"], pd.Index(["i", "j"], name="item"), name="truth")
    study = mtirt.fit_labels(
        LABELS.pivot(index="item", columns="annotator", values="label").rename_axis(None),
        annotators=["a", "b"],
        gold=truth,
        known=truth[:1].reset_index(),
        predictors={
            "file": pd.DataFrame({"item": ["i", "j"], "size": [1.5, 4]}),
            "columns": ["size"],
        },
        progress=False,
    )
    assert sorted(study.labels.to_numpy().tolist()) == LABELS.to_numpy().tolist()
    assert study.table("data/gold")["truth"].tolist() == ["x", "y"]
    assert study.codebook["known"] == {"i": "x"} and "size" in str(study.codebook["predictors"])


def test_without_a_folder_each_call_keeps_its_own_results_and_leaves_none_here(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    first, second, again = (
        mtirt.fit(frame, tasks=TASKS) for frame in (LONG, LONG.assign(rating=3), LONG.copy())
    )
    assert first.path == again.path != second.path
    assert first.ratings["rating"].tolist() == [1, 2, 4, 5]
    assert not any(tmp_path.iterdir())


def test_a_kept_folder_follows_the_frame(tmp_path):
    for frame in (LONG, LONG.assign(rating=[1, 2, 4, 4])):
        assert read(frame, results=tmp_path / "my study") == frame.to_numpy().tolist()
    assert mtirt.open_study(tmp_path / "my study").name == "my study"


def test_no_file_of_the_users_is_written_over(tmp_path):
    (tmp_path / "own/data").mkdir(parents=True)
    LONG.to_csv(theirs := tmp_path / "own/data/ratings.csv", index=False)
    before = theirs.read_bytes()
    for folder, message in (
        (tmp_path / "own", "did not make"),
        (theirs, "cannot be made a folder"),
    ):
        with pytest.raises(mtirt.InputError, match=message):
            read(LONG, results=folder)
    read(theirs, results=tmp_path / "out")
    with pytest.raises(mtirt.InputError, match="could be overwritten"):
        read(tmp_path / "out/data/ratings.csv", results=tmp_path / "out")
    assert theirs.read_bytes() == before and len(list((tmp_path / "own").iterdir())) == 1


def test_a_folder_in_which_another_fit_runs_is_refused(tmp_path):
    read(LONG, results=tmp_path)
    with (
        FileLock(tmp_path / ".made_from/fit.lock"),
        pytest.raises(mtirt.InputError, match="another process"),
    ):
        read(LONG.assign(rating=3), results=tmp_path)
    assert mtirt.open_study(tmp_path).ratings["rating"].tolist() == [1, 2, 4, 5]


def test_an_interrupted_call_leaves_the_old_results_flagged_and_can_be_repeated(
    tmp_path, monkeypatch
):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    read(LONG, results=tmp_path)
    other = LONG.assign(rating=[1, 2, 4, 4])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("mtirt.ratings.study.ingest", interrupt)
        read(other, results=tmp_path)
    with pytest.warns(mtirt.UnreliableResultWarning, match="out of date"):
        assert mtirt.open_study(tmp_path).ratings["rating"].tolist() == [1, 2, 4, 5]
    assert read(other, results=tmp_path) == other.to_numpy().tolist()


def test_ids_in_another_tables_index_are_not_joined_to_row_numbers():
    wide = pd.DataFrame({"a": list("xyxyxy"), "b": list("xyxyyx")})
    known = wide["a"].rename("truth").rename_axis("item").iloc[2:]
    with pytest.raises(mtirt.InputError, match="rename_axis"):
        mtirt.fit_labels(wide, annotators=["a", "b"], known=known)
