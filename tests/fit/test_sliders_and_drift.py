"""Sliders from the file to the scores, and the check of drift, on simulated answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from answer_families import partial_credit, simulate, slider
from hypothesis import given
from hypothesis import strategies as st

import mtirt
from manual.documented_outputs import RATING_PAGES, undocumented
from mtirt.ratings.checks.drift import drift_table
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.fit.mode import find_mode
from mtirt.ratings.model import MODELS
from mtirt.ratings.scores.bias import item_bias
from mtirt.ratings.scores.groups import GroupPairs
from mtirt.ratings.scores.norms import estimate_norms
from mtirt.ratings.settings import PooledPriors

pytestmark = pytest.mark.filterwarnings("ignore::mtirt.UnreliableResultWarning")


@given(
    st.sampled_from([(0, 1), (1, 100), (-100, 100), (0.1, 0.9), (0, 1000), (-3, 3)]),
    st.lists(st.floats(0.001, 0.999), min_size=1, max_size=20),
    st.booleans(),
)
def test_a_sliders_answers_keep_their_order_their_piles_and_their_decimals(ends, places, recoded):
    low, high = ends
    given = np.r_[low, low + (high - low) * np.sort(places), high]
    table = pd.DataFrame({"person": "p", "task": "t", "item": "i", "rating": given})
    task = Task("t", low, high, ["i"], recoded, slider=True)
    dataset = Dataset(table.astype({"rating": "Float64"}), [task])
    category = dataset.category[:: -1 if recoded else 1]
    assert (np.diff(category) >= 0).all()
    assert category[0] == 0 < category[1] <= category[-2] < category[-1] == task.n_categories - 1
    assert (abs(dataset.to_rating(dataset.category) - given) <= task.step).all()
    assert (dataset.moved_to(dataset.category) == given).all()


def test_a_slider_with_decimals_is_corrected_and_scored_on_its_own_scale(tmp_path):
    dataset, _, free = simulate(1, [slider, partial_credit], persons=40, items=[6, 24])
    frame, on_slider = dataset.ratings.assign(simulated=True), dataset.task_index == 0
    frame["rating"] = frame["rating"].astype(float).mask(on_slider, frame["rating"] / 50 - 1)
    keys = [{"reversed": task.reversed} for task in dataset.tasks]
    tasks = {
        "t0": {"range": [-1, 1], **keys[0]},
        "t1": {"scale": [1, 5], "family": "graded", **keys[1]},
    }
    study = mtirt.fit(
        frame, tasks=tasks, models=["mtGPCM_RSt"], correct_with="mtGPCM_RSt", stimuli=[],
        sampler={"method": "laplace", "draws": 100}, results=tmp_path / "s",
    )  # fmt: skip
    own, truth = study.corrected[on_slider].astype({"rating": float}), free[on_slider] / 50 - 1
    np.testing.assert_allclose(own["rating"], frame["rating"][on_slider].astype(float))
    assert own["corrected"].between(-1, 1).all()
    assert (own["corrected"] - truth).std() < 0.6 * (own["rating"] - truth).std()
    assert 0.4 < own["corrected_sd"].mean() / (own["corrected"] - truth).abs().mean() < 2.5
    chances = study.model("mtGPCM_RSt").ratings.filter(regex="^p_")
    assert {"p_-1", "p_0", "p_0.02", "p_5"} <= set(chances)
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-6)
    assert study.scale_scores.query("scale == 't0'")["estimate"].between(-1, 1).all()
    again = study.score(frame).corrected["corrected"]
    assert (again - study.corrected["corrected"])[on_slider].abs().mean() < 0.02
    assert undocumented(study.path, RATING_PAGES) == []


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"range": [0, 1]}, "'1.5' is not on the scale.*`range`"),
        ({"range": [2, 0]}, "low end"),
        ({"range": [0, 2], "scale": [0, 2]}, "only one"),
        ({"range": [0, 2], "bins": 5}, "Remove `bins`"),
        ({"range": [0, 2], "family": "tree"}, "Remove `family`"),
    ],
)
def test_a_slider_is_checked_before_any_fit(task, message):
    frame = pd.DataFrame({"person": list("aabb"), "item": list("xyxy"), "rating": [0, 0.3, 1.5, 1]})
    with pytest.raises(mtirt.InputError, match=message):
        mtirt.fit(frame, tasks={"t": task})


def drift_of(dataset):
    model = MODELS["mtGPCM_RSt"]
    mode = find_mode(Layout.of(dataset, model, "centred"), PooledPriors())
    return drift_table(dataset, mode.as_draw(model, "centred"), "auto").set_index("kind")


@pytest.mark.parametrize(
    ("drift", "kinds"), [((0, 0), []), ((0.5, 0), ["common"]), ((0, 0.75), ["individual"])]
)
def test_drift_is_found_and_measured_in_sds_of_style(drift, kinds):
    dataset, truth, _ = simulate(1, [partial_credit], 60, 200, drift=drift)
    table = drift_of(dataset)
    assert table.index[table["flagged"]].tolist() == kinds
    np.testing.assert_allclose(table["drift"], np.divide(drift, truth["gamma"].std()), atol=0.45)
    assert (table["share_of_correction"].max() > 0.1) == any(drift)


def test_a_count_of_repeats_is_no_order_of_trials():
    dataset = simulate(1, [partial_credit], 20, 12)[0]
    assert len(drift_of(dataset)) == 2
    for ratings in (dataset.ratings.assign(trial=1), dataset.ratings.drop(columns="trial")):
        assert drift_of(replace(dataset, ratings=ratings)).empty


def test_trial_numbers_that_restart_measure_drift_within_a_task():
    dataset = simulate(1, [partial_credit] * 2, 60, 100, drift=(1, 0))[0]
    ratings = dataset.ratings.assign(item=dataset.ratings["task"] + dataset.ratings["item"])
    tasks = [replace(t, reversed=[t.name + item for item in t.reversed]) for t in dataset.tasks]
    whole, parts = (
        drift_of(Dataset(ratings.assign(trial=ratings["trial"] % n), tasks)).loc["common"]
        for n in (200, 100)
    )
    assert (whole["over"], parts["over"]) == ("study", "task")
    assert parts["drift"] == pytest.approx(whole["drift"] / 2, rel=0.35)


def test_norms_and_item_bias_do_not_depend_on_a_sliders_units():
    dataset = simulate(1, [slider], 60, 12)[0]
    groups = {person: "ab"[at % 2] for at, person in enumerate(dataset.persons)}
    raised = (dataset.ratings["item"] == "i0") & (dataset.ratings["person"].map(groups) == "b")
    ratings, found = (dataset.ratings["rating"] + 40 * raised).clip(0, 100), []
    for top in (100, 1):
        own = dataset.ratings.assign(rating=ratings * top / 100)
        scaled = Dataset(own, [replace(dataset.tasks[0], high=top)], groups=groups)
        mode = find_mode(Layout.of(scaled, MODELS["GPCM"], "centred"), PooledPriors())
        draws = mode.as_draw(MODELS["GPCM"], "centred")
        bias, norms = (
            item_bias(scaled, draws, GroupPairs(scaled, "a")),
            estimate_norms(scaled, ["t0"]),
        )
        assert bias.loc[bias["flagged"], "item"].tolist() == ["i0"]
        found.append(np.r_[bias["difference"], norms.estimate, norms.margin] / top)
    np.testing.assert_allclose(*found, atol=1e-6)


def test_a_short_tree_says_nothing_of_extremes():
    tree = MODELS["mtIRTree"]
    acting = {
        k: [tree.acts(term, Task("t", 1, k), "centred") for term in tree.terms]
        for k in (2, 3, 4, 5)
    }
    assert acting == {2: [False, False], 3: [True, False], 4: [False, True], 5: [True, True]}
