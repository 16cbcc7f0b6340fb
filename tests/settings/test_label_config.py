from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtirt.config.settings import Sampler
from mtirt.core.errors import InputError
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.settings import LabelsFile, LabelSimulation
from mtirt.pipeline.settings import load_schema, load_settings, resolve_settings

OWN = {"labels": "labels.csv"}
SIMULATED = {"simulate": {"design": "ice_cream"}}
RATINGS = {"ratings": "labels.csv", "tasks": {"a": {"scale": [1, 5]}}}


@pytest.fixture(autouse=True, scope="module")
def folder_with_labels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("label settings")
    for name in ("labels.csv", "gold.csv", "items.csv"):
        (folder / name).touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield


def resolve(study, **top):
    config = {"studies": {"s": study}, **top}
    return resolve_settings(config).label_studies["s"]


def test_defaults():
    study = resolve(OWN, sampler={"seed": 9})
    assert study.source == LabelsFile(["labels.csv"])
    assert (study.models, study.sampler) == (list(LABEL_MODELS), Sampler(seed=9))
    assert resolve(SIMULATED).source == LabelSimulation("ice_cream", seed=1)


def test_dawid_skene_is_always_fitted_and_the_votes_never():
    assert resolve({**OWN, "models": ["additive"]}).models == ["dawid_skene", "additive"]
    assert resolve({**OWN, "models": ["majority_vote"]}).models == ["dawid_skene"]


def test_gold_is_no_part_of_what_is_fitted():
    assert resolve({**OWN, "gold": "gold.csv"}).source == resolve(OWN).source


def test_names_keep_the_text_that_was_typed():
    Path("c.yaml").write_text(
        "studies:\n"
        "  r: {simulate: {design: quick}}\n"
        "  s:\n"
        "    labels: {path: labels.csv, sheet: 01, columns: {item: 1.10}}\n"
        "    columns: {item: id, label: on}\n"
        "    annotators: 010\n"
        "    classes: [no, 007, 1.0, null, Yes, 2024-01-01]\n"
        "    missing: off\n"
        "    predictors: {file: items.csv, columns: [1e3, 08]}\n"
    )
    loaded = load_settings([Path("c.yaml")])
    assert (list(loaded.studies), list(loaded.label_studies)) == (["r"], ["s"])
    assert loaded.label_studies["s"].source == LabelsFile(
        files=["labels.csv"],
        columns={"item": "1.10", "label": "on"},
        annotators=["010"],
        classes=["no", "007", "1.0", "null", "Yes", "2024-01-01"],
        missing=["off"],
        predictors="items.csv",
        predictor_columns=["1e3", "08"],
        sheet="01",
    )


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({**OWN, "clases": []}, "Did you mean 'classes'?"),
        ({**OWN, "tasks": {}}, "'tasks' is only for rating studies"),
        ({**OWN, **{"ratings": "labels.csv"}}, "'ratings' is only for rating studies"),
        ({**OWN, "columns": {"person": "p"}}, "'person' is only for rating studies"),
        ({**OWN, "models": ["GPCM"]}, "'GPCM' is only for rating studies"),
        ({**RATINGS, "gold": "gold.csv"}, "'gold' is only for label studies"),
        ({**RATINGS, "models": ["additive"]}, "'additive' is only for label studies"),
        ({**OWN, "models": ["aditive"]}, "Did you mean 'additive'?"),
        ({**OWN, "prior_scales": {"dificulty": 1}}, "Did you mean 'difficulty'?"),
        ({**OWN, "prior_scales": {"accuracy": 0.5}}, "above 0.5 and below 1"),
        ({**OWN, "classes": ["a"]}, "at least two"),
        ({**OWN, "classes": ["a", "a"]}, "listed twice"),
        ({**OWN, "classes": [False, "a"]}, "in quotes"),
        ({**OWN, "classes": ["a", "b"], "missing": ["b"]}, "one of the `classes` too"),
        ({**OWN, "annotators": ["a"], "items": ["b"]}, "not both"),
        ({**OWN, "gold": "glod.csv"}, "gold: there is no file glod.csv"),
        ({**OWN, "known": "*.csv"}, "matches 3 files"),
        ({**OWN, "predictors": {"columns": ["a"]}}, "'file' is a required"),
        ({"labels": "results/s/data/labels.csv"}, "could be overwritten"),
        ({**OWN, **SIMULATED}, "not both"),
        ({**SIMULATED, "gold": "gold.csv"}, "this study is simulated"),
        ({"simulate": {"design": "ice_cream", "persons": 9}}, "only for rating studies"),
        ({"simulate": {"design": "icecream"}}, "Did you mean 'ice_cream'?"),
    ],
)
def test_a_fault_is_named_once_with_its_fix(study, message):
    with pytest.raises(InputError) as caught:
        resolve(study)
    (problem,) = caught.value.problems
    assert problem.startswith("config: studies.s")
    assert message in problem


@pytest.mark.parametrize("rest", [{}, {"gold": "gold.csv", "columns": {"annotator": "worker"}}])
def test_a_mistyped_labels_key_does_not_condemn_the_others(rest):
    with pytest.raises(InputError, match="Did you mean 'labels'") as caught:
        resolve({"lables": "labels.csv", **rest})
    assert len(caught.value.problems) == 2  # and that the study has no source


KEYS = st.sampled_from(["path", "file", "columns", "design", "item", "accuracy", 1, None])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 9) | st.floats() | st.text("ab1", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
LABEL_KEYS = list(load_schema()["$defs"]["label_study"]["properties"])


@settings(max_examples=60)
@given(changes=st.dictionaries(st.sampled_from(LABEL_KEYS), JUNK, max_size=4))
def test_any_value_gives_settings_or_a_message(changes):
    try:
        assert resolve(OWN | changes).name == "s"
    except InputError as error:
        assert all(problem.startswith("config: studies.s") for problem in error.problems)
