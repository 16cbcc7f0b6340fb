"""The fast fit, against simulated truths and against counts recomputed by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from crowds import FAST, chances, crowd, decided, fitted
from hypothesis import given, settings
from hypothesis import strategies as st

import mtirt
from browser.browser_pages import check_report
from manual.documented_outputs import LABEL_PAGES, undocumented
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.fit import variational
from mtirt.labels.fit.variational import Tally
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.predict.left_out import predict_fast
from mtirt.labels.settings import LabelPriors


def test_dawid_skene_agrees_with_a_textbook_em(tmp_path):
    data, *_ = crowd("biased", items=400, annotators=6, classes=3, each=3)
    prior, classes = np.where(np.eye(3), 4.8, 1.6), data.votes / 3
    for _ in range(300):
        counts = np.tile(prior, (6, 1, 1))
        for i, j, c in zip(data.item, data.annotator, data.label, strict=True):
            counts[j, :, c] += classes[i]
        confusion = counts / counts.sum(axis=2, keepdims=True)
        classes = np.tile(classes.sum(axis=0) + 3, (400, 1))
        np.multiply.at(classes, data.item, confusion[data.annotator, :, data.label])
        classes /= classes.sum(axis=1, keepdims=True)
    tables, diagnostics = fitted(data, "dawid_skene", tmp_path)
    assert diagnostics["converged"]
    assert np.abs(chances(tables["items"]) - classes).mean() < 0.003
    np.testing.assert_allclose(tables["confusion"]["mean"], confusion.ravel(), atol=0.02)


@pytest.mark.parametrize("name", ["dawid_skene", "ability", "subtypes"])
def test_an_item_is_predicted_as_if_it_had_been_held_out(name):
    data, *_ = crowd("plain", items=300, annotators=150, each=4)
    repeated = {
        key: np.r_[own, own[:3]]
        for key, own in vars(data).items()
        if key in ("item", "annotator", "label")
    }
    repeated["label"][-1] = 1 - repeated["label"][-1]
    data, model = replace(data, **repeated), LABEL_MODELS[name]
    membership = np.random.default_rng(1).dirichlet(np.ones(2 * model.subtypes), 300)
    whole = Tally(data, model, LabelPriors(), membership, (3.0, model.row_weight or 8.0))
    without = replace(whole, membership=membership * (np.arange(300) > 0)[:, None])
    own = data.item == 0
    joint = without.rows[data.annotator[own], :, data.label[own]].prod(axis=0)
    expected = np.log(joint @ without.states / without.states.sum())
    # Only the crowd's mean accuracy still has the item in it.
    assert predict_fast([whole]).elpd[0] == pytest.approx(expected, abs=0.005)
    assert predict_fast([whole, without]).elpd[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "design", "model"),
    [
        ("plain", {"annotators": 400, "classes": 3}, "ability"),
        ("ordered", {"annotators": 100, "classes": 5}, "ordinal"),
        ("shared", {"items": 1500, "annotators": 10, "each": 7}, "subtypes"),
    ],
)
def test_each_model_beats_dawid_skene_on_the_crowd_that_it_is_for(kind, design, model, tmp_path):
    data, truth, _ = crowd(kind, **design)
    ours, theirs = (fitted(data, name, tmp_path)[0] for name in (model, "dawid_skene"))
    gain = ours["pointwise"]["elpd"] - theirs["pointwise"]["elpd"]
    assert gain.mean() > 2 * gain.sem()
    losses = [
        -np.log(chances(own["items"])[np.arange(len(truth)), truth]).mean()
        for own in (ours, theirs)
    ]
    assert losses[0] < losses[1]


def test_subtypes_gain_nothing_where_there_are_none(tmp_path):
    decision, _ = decided(crowd("plain")[0], tmp_path)
    assert decision.comparison.set_index("model").loc["subtypes", "elpd_diff"] < 0


def test_a_fit_that_is_still_moving_is_flagged(tmp_path, monkeypatch):
    monkeypatch.setattr(variational, "MOST_STEPS", 2)
    tables, diagnostics = fitted(crowd("plain", items=100)[0], "subtypes", tmp_path)
    assert not diagnostics["converged"] and not tables["items"]["converged"].any()


@settings(max_examples=6, deadline=None)
@given(st.data())
def test_any_small_study_gets_probabilities(tmp_path_factory, drawn):
    sizes = [drawn.draw(st.integers(low, 4)) for low in (1, 1, 2)]
    rows = st.tuples(*(st.integers(0, size - 1) for size in sizes))
    item, who, label = np.transpose(drawn.draw(st.lists(rows, min_size=1, max_size=12)))
    known = [drawn.draw(st.integers(-1, sizes[2] - 1)) for _ in range(sizes[0])]
    used, who = np.unique(who, return_inverse=True)
    names = (list("abcd")[:size] for size in (sizes[0], len(used), sizes[2]))
    data = LabelData(*names, item, who, label, known=known)
    decision, tables = decided(data, tmp_path_factory.mktemp("fit"))
    for items in (decision.items, *(own["items"] for own in tables.values())):
        assert items.notna().all(axis=None)
        np.testing.assert_allclose(chances(items).sum(axis=1), 1)
        assert (chances(items)[data.known >= 0, data.known[data.known >= 0]] > 0.999).all()


def test_a_whole_study_with_exclusions_and_known_classes(tmp_path):
    data, truth, _ = crowd("plain", items=120, annotators=8, classes=3, each=4)
    workers = np.array([f"w{j}@example.org" for j in range(8)])
    label = np.where(data.annotator == 1, (truth[data.item] + 1) % 3, data.label)
    frame = pd.DataFrame({"item": data.item, "annotator": workers[data.annotator], "label": label})
    gold = pd.DataFrame({"item": range(120), "truth": truth})
    exclude = {"annotators": ["W7@example.org"], "items": [0]}
    study = mtirt.fit_labels(
        frame.assign(simulated=True), exclude=exclude, known=gold[:20], gold=gold,
        sampler={"method": "laplace"}, results=tmp_path / "s",
    )  # fmt: skip
    assert study.models == sorted(FAST) and not (study.path / "stan").exists()
    assert len(study.labels) == ((data.annotator != 7) & (data.item != 0)).sum()
    assert study.annotators.query("inverts")["annotator"].tolist() == [workers[1]]
    assert set(study.items["method"]) == {"laplace"} and study.recommendation["power"] != 1
    assert study.gold_scores.set_index("model").loc["recommended", "n_items"] == 100
    assert undocumented(study.path, LABEL_PAGES) == []
    assert "example.org" not in (study.path / "report.html").read_text(encoding="utf-8")
    check_report(study.path / "report.html", ["Which items to label next", "Approximate results"])


@pytest.mark.parametrize(
    ("exclude", "message"),
    [
        ({"annotators": ["anne"]}, "annotator 'anne', which is not.*'ann'"),
        ({"items": ["*"]}, "leaves no label"),
    ],
)
def test_exclusions_must_name_something_and_leave_something(exclude, message):
    frame = pd.DataFrame(
        {"item": list("aabb"), "annotator": ["ann", "bo"] * 2, "label": list("xyyy")}
    )
    with pytest.raises(mtirt.InputError, match=message):
        mtirt.fit_labels(frame, exclude=exclude)


def rare_class(seed, n_items, sensitivity, specificity, prevalence, n_annotators):
    rng = np.random.default_rng(seed)
    truth = rng.random(n_items) < prevalence
    label = (
        rng.random((n_items, n_annotators)) < np.where(truth, sensitivity, 1 - specificity)[:, None]
    )
    names = (list(map(str, range(size))) for size in (n_items, n_annotators, 2))
    return LabelData(*names, *np.indices(label.shape).reshape(2, -1), label.ravel()), truth


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_that_the_labels_hardly_identify_stays_rare(seed, tmp_path):
    data, truth = rare_class(seed, 300, 0.6, 0.95, 0.05, 3)
    decision, _ = decided(data, tmp_path)
    assert (chances(decision.items).argmax(axis=1) == truth).mean() > 0.93
    rates = decision.annotators[["sensitivity_1", "specificity_1"]].mean()
    assert rates.diff().iloc[1] > 0.2


def test_calibration_keeps_a_rare_class_rare(tmp_path):
    data, truth = rare_class(1, 2000, 0.9, 0.9, 0.01, 5)
    assert decided(data, tmp_path)[0].items["p_1"].sum() == pytest.approx(truth.sum(), rel=0.4)
