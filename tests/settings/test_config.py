from dataclasses import fields
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from mtirt.config.settings import Sampler
from mtirt.core.errors import InputError
from mtirt.labels.data.designs import LABEL_DESIGNS
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.settings import LabelPriors, LabelsFile, LabelSimulation
from mtirt.locations import ROOT
from mtirt.pipeline.settings import load_schema, load_settings, resolve_settings
from mtirt.pipeline.studies import every_study
from mtirt.ratings.model import DEFAULT_MODELS, MODELS
from mtirt.ratings.settings import PRIOR_PRESETS, Simulation

SIMULATED = {"simulate": {"design": "quick"}}
OWN = {"ratings": "data/ratings.csv", "tasks": {"a": {"scale": [1, 5]}, "b": {"scale": [0, 3]}}}
ICE_CREAM = {"simulate": {"design": "ice_cream"}}
LABELS = {"labels": "labels.csv"}


@pytest.fixture(autouse=True, scope="module")
def folder_with_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")
    (folder / "data").mkdir()
    for name in ("ratings.csv", "survey.sav", "qualtrics.csv", "p1_faces.csv", "labels.csv"):
        (folder / "data" / name).touch()
    for name in ("labels.csv", "gold.csv", "items.csv"):
        (folder / name).touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield


def resolve(study, **top):
    return every_study(resolve_settings({"studies": {"s": study}, **top}))["s"]


def problems(config, files=()):
    with pytest.raises(InputError) as caught:
        resolve_settings(config, files)
    return caught.value.problems


def test_defaults():
    study = resolve(SIMULATED)
    assert study.source == Simulation("quick", seed=1, persons=None)
    assert study.models == list(DEFAULT_MODELS)
    assert (study.priors, study.style_weights, study.remove_shift) == ("pooled", "centred", "auto")
    assert study.main_tasks == ["valence", "arousal"]


def test_a_study_overrides_the_sampler_key_by_key():
    study = resolve({**SIMULATED, "sampler": {"draws": 50}}, sampler={"draws": 70, "seed": 9})
    assert study.sampler == Sampler(draws=50, seed=9)
    assert study.source.seed == 1


def test_main_tasks_are_the_marked_ones_or_all_and_leave_the_source_alone():
    marked = resolve({**OWN, "tasks": {**OWN["tasks"], "b": {"scale": [0, 3], "main": True}}})
    assert marked.main_tasks == ["b"]
    assert resolve(OWN).main_tasks == ["a", "b"]
    assert marked.source == resolve(OWN).source


def test_spelling_out_a_default_changes_nothing():
    assert repr(resolve({**SIMULATED, "prior_scales": {"theta": 1}})) == repr(resolve(SIMULATED))


def test_defaults_of_labels():
    study = resolve(LABELS, sampler={"seed": 9})
    assert study.source == LabelsFile(["labels.csv"])
    assert (study.models, study.sampler) == (list(LABEL_MODELS), Sampler(seed=9))
    assert resolve(ICE_CREAM).source == LabelSimulation("ice_cream", seed=1)


def test_dawid_skene_is_always_fitted_and_the_votes_never():
    assert resolve({**LABELS, "models": ["additive"]}).models == ["dawid_skene", "additive"]
    assert resolve({**LABELS, "models": ["majority_vote"]}).models == ["dawid_skene"]


def test_gold_is_no_part_of_what_is_fitted():
    assert resolve({**LABELS, "gold": "gold.csv"}).source == resolve(LABELS).source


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
        ({**SIMULATED, "modles": []}, "unknown key 'modles'. Did you mean 'models'?"),
        ({**SIMULATED, "models": ["mtgpcm_rst"]}, "Did you mean 'mtGPCM_RSt'?"),
        ({**SIMULATED, "models": ["PCM", "PCM"]}, "'PCM' is listed twice"),
        ({**SIMULATED, "models": "PCM"}, "expected a list"),
        ({**SIMULATED, "style_weights": "centered"}, "Did you mean 'centred'?"),
        ({**SIMULATED, "remove_shift": 1}, "'auto', 'true', 'false'"),
        ({**SIMULATED, "sampler": {"chains": 4.0}}, "sampler.chains: expected a whole number"),
        ({**SIMULATED, "prior_scales": {"beta": 2}}, "the pooled priors have no 'beta'"),
        ({**SIMULATED, "prior_scales": {"theta": float("nan")}}, "expected a number"),
        ({**SIMULATED, "missing": [9]}, "this study is simulated"),
        ({"simulate": {"design": "papr"}}, "Did you mean 'paper'?"),
        ({}, "give either"),
        (None, "found an empty value"),
        ({**OWN, **SIMULATED}, "not both"),
        ({"ratings": OWN["ratings"]}, "add `tasks`"),
        ({**OWN, "ratings": "absent.csv"}, "there is no file absent.csv"),
        ({**OWN, "ratings": "results/s/data/ratings.csv"}, "could be overwritten"),
        ({**OWN, "missing": [0]}, "0 is an answer on the scale of task 'b'"),
        ({**OWN, "tasks": {"a": {"scale": [5, 1]}}}, "from the lowest answer up"),
        ({**OWN, "tasks": {"a": {"scale": [1, 2, 3]}}}, "such as [1, 5]"),
        ({**OWN, "tasks": {name: {"scale": [1, 5]} for name in ("x", "x_cohen")}}, "Rename one"),
        ({**OWN, "tasks": {False: {"scale": [1, 5]}}}, "in quotes"),
        ({**LABELS, "clases": []}, "Did you mean 'classes'?"),
        ({**LABELS, "tasks": {}}, "'tasks' is only for rating studies"),
        ({**LABELS, **{"ratings": "labels.csv"}}, "'ratings' is only for rating studies"),
        ({**LABELS, "columns": {"person": "p"}}, "'person' is only for rating studies"),
        ({**LABELS, "models": ["GPCM"]}, "'GPCM' is only for rating studies"),
        ({**OWN, "gold": "gold.csv"}, "'gold' is only for label studies"),
        ({**OWN, "models": ["additive"]}, "'additive' is only for label studies"),
        ({**LABELS, "models": ["aditive"]}, "Did you mean 'additive'?"),
        ({**LABELS, "prior_scales": {"dificulty": 1}}, "Did you mean 'difficulty'?"),
        ({**LABELS, "prior_scales": {"accuracy": 0.5}}, "above 0.5 and below 1"),
        ({**LABELS, "classes": ["a"]}, "at least two"),
        ({**LABELS, "classes": ["a", "a"]}, "listed twice"),
        ({**LABELS, "classes": [False, "a"]}, "in quotes"),
        ({**LABELS, "classes": ["a", "b"], "missing": ["b"]}, "one of the `classes` too"),
        ({**LABELS, "annotators": ["a"], "items": ["b"]}, "not both"),
        ({**LABELS, "gold": "glod.csv"}, "gold: there is no file glod.csv"),
        ({**LABELS, "known": "*.csv"}, "matches 3 files"),
        ({**LABELS, "predictors": {"columns": ["a"]}}, "'file' is a required"),
        ({"labels": "results/s/data/labels.csv"}, "could be overwritten"),
        ({**LABELS, **ICE_CREAM}, "not both"),
        ({**ICE_CREAM, "gold": "gold.csv"}, "this study is simulated"),
        ({"simulate": {"design": "ice_cream", "persons": 9}}, "only for rating studies"),
        ({"simulate": {"design": "icecream"}}, "Did you mean 'ice_cream'?"),
    ],
)
def test_a_fault_is_named_once_with_its_fix(study, message):
    (problem,) = problems({"studies": {"s": study}})
    assert problem.startswith("config: studies.s")
    assert message in problem


@pytest.mark.parametrize("rest", [{}, {"gold": "gold.csv", "columns": {"annotator": "worker"}}])
def test_a_mistyped_labels_key_does_not_condemn_the_others(rest):
    with pytest.raises(InputError, match="Did you mean 'labels'") as caught:
        resolve({"lables": "labels.csv", **rest})
    assert len(caught.value.problems) == 2  # and that the study has no source


def test_all_problems_come_at_once():
    study = {**OWN, "prior": "paper", "models": ["GPMC"], "prior_scales": {"gama": 1}}
    assert len(problems({"result": "x", "studies": {"s": study, "t": {}}})) == 5


@pytest.mark.parametrize("name", ["..", "a/b", "a b", "", ".hidden", "-x", "{x}", "a\n", 7])
def test_a_study_name_must_be_a_safe_folder(name):
    (problem,) = problems({"studies": {name: SIMULATED}})
    assert "name is its folder" in problem


def test_names_that_differ_in_case_alone_are_refused():
    assert "share a folder" in problems({"studies": {"a": SIMULATED, "A": SIMULATED}})[0]


def test_a_key_given_twice_is_refused(tmp_path):
    file = tmp_path / "twice.yaml"
    file.write_text("studies:\n" + "  s: {simulate: {design: quick}}\n" * 2)
    (problem,) = problems(yaml.safe_load(file.read_text()), [file])
    assert "twice.yaml: line 3: 's' is given twice" in problem


WORDS = "scale design seed reversed missing a path file columns item accuracy"
KEYS = st.sampled_from([*WORDS.split(), 1, None])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 9) | st.floats() | st.text("ab1", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
PARTS = load_schema()["$defs"]


def assert_settings_or_a_message(study):
    try:
        assert resolve(study).name == "s"
    except InputError as error:
        assert all(problem.startswith("config: studies.s") for problem in error.problems)


@pytest.mark.parametrize("key", PARTS["study"]["properties"])
@given(value=JUNK)
def test_any_value_gives_settings_or_a_message(key, value):
    assert_settings_or_a_message((SIMULATED if key == "simulate" else OWN) | {key: value})


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(list(PARTS["label_study"]["properties"])), JUNK, max_size=4))
def test_any_values_of_a_label_study_give_settings_or_a_message(changes):
    assert_settings_or_a_message(LABELS | changes)


@pytest.mark.parametrize("file", sorted(ROOT.glob("config/**/*.yaml")), ids=lambda file: file.name)
def test_the_shipped_configs_are_valid(file):
    config = yaml.safe_load(file.read_text())
    assert list(every_study(resolve_settings(config, [file]))) == list(config["studies"])


def test_schema_code_and_reference_agree():
    schema = load_schema()
    Draft202012Validator.check_schema(schema)
    parts = schema["$defs"]
    assert list(parts["sampler"]["properties"]) == [field.name for field in fields(Sampler)]
    assert list(parts["simulate"]["properties"]) == [field.name for field in fields(Simulation)]
    assert parts["study"]["properties"]["priors"]["enum"] == list(PRIOR_PRESETS)

    assert list(parts["label_priors"]["properties"]) == [f.name for f in fields(LabelPriors)]

    names = [*schema["properties"], *MODELS, *parts["label_model"]["enum"], *LABEL_DESIGNS]
    names += [key for part in parts.values() for key in part.get("properties", [])]
    names += [field.name for preset in PRIOR_PRESETS.values() for field in fields(preset)]
    reference = (ROOT / "config/README.md").read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in reference] == []
