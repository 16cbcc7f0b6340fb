import numpy as np
import pytest
from decide_study import Study, random_data

from mtirt.labels.decide import LabelRecommendation

# Of the 39 labelled items, the first 26 favour one model and 13 the other.
FIRST = np.arange(40) < 26
MOSTLY, RARELY = np.log(np.where(FIRST, 0.8, 0.1)), np.log(np.where(FIRST, 0.1, 0.8))
WEIGHT = 2 / 3  # the geometric mean likelihoods are 0.4 and 0.2


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path, random_data(known=[0, 1] + [-1] * 38, simulated=True))


def test_comparison_of_a_mixture(study):
    study.add("additive", MOSTLY, pareto_k=np.where(np.arange(40) < 2, 0.9, 0.2))
    study.add("flattening", RARELY)
    study.add("dawid_skene", RARELY - 1, pareto_k=0.8)
    table = study.decide()
    assert list(table.index) == ["stacked", *study.models, "majority_vote"]
    weights = np.array([2, 1, 1 / np.e]) / (3 + 1 / np.e)
    assert table["weight"][1:4].tolist() == pytest.approx(weights, abs=1e-5)
    mixed = np.log(weights @ np.exp([MOSTLY, RARELY, RARELY - 1]))[:39]
    assert table.loc["stacked", "elpd_loo"] == pytest.approx(mixed.sum())
    difference = (RARELY - MOSTLY)[:39]
    assert table.loc["flattening", "elpd_diff"] == pytest.approx(difference.sum())
    assert table.loc["flattening", "se_diff"] == pytest.approx(difference.std(ddof=1) * 39**0.5)
    assert table["pareto_k_high"][:4].tolist() == [39, 2, 0, 39]
    assert table["recommended"].tolist() == [True, False, False, False, False]
    assert table.loc["majority_vote", ["elpd_loo", "weight"]].isna().all()
    for model in table.index[1:]:
        same = study.table(f"{model}/items")["label"] == study.table("items")["label"]
        assert table.loc[model, "agreement"] == pytest.approx(same[:39].mean())


def test_tables_of_a_mixture(study):
    study.add("additive", MOSTLY)
    study.add("dawid_skene", RARELY)
    study.decide()
    items, a, b = map(study.table, ("items", "additive/items", "dawid_skene/items"))
    assert items["item"].tolist() == study.data.items
    shares = [f"p_{name}" for name in study.data.classes]
    for column in (*shares, "difficulty"):
        expected = WEIGHT * a[column] + (1 - WEIGHT) * b[column]
        np.testing.assert_allclose(items[column], expected, atol=1e-5)
    assert ("p_" + items["label"] == items[shares].idxmax(axis=1)).all()
    assert (items["difficulty_low"] == np.minimum(a["difficulty_low"], b["difficulty_low"])).all()
    assert (
        items["difficulty_high"] == np.maximum(a["difficulty_high"], b["difficulty_high"])
    ).all()
    assert "alpha" not in items
    assert items.iloc[0, -3:].tolist() == ["stacked", True, True]
    annotators = study.table("annotators")
    assert set(annotators.pop("model")) == {"additive"}
    assert annotators.equals(study.table("additive/annotators"))
    needs = study.table("needs_label")
    assert needs["item"].tolist() == items[2:].nlargest(38, "value_of_label")["item"].tolist()


@pytest.mark.parametrize(("best", "other"), [("subtypes", "ability"), ("ability", "additive")])
def test_a_model_that_moves_the_line_between_classes_is_set_aside(study, best, other):
    """Even if it predicts better, a model with continuous item terms is never the yardstick."""
    p = np.eye(3)[np.arange(40) % 3]
    study.add(best, MOSTLY, p)
    study.add(other, MOSTLY + (1 if other == "additive" else -0.1), np.eye(3)[np.arange(40) % 2])
    study.add("dawid_skene", RARELY, np.roll(p, 1, axis=0))
    study.decide()
    decision = LabelRecommendation.read(study.folder / "recommendation.json")
    assert decision.set_aside == [other] and other in decision.reason
    assert decision.weights == pytest.approx({best: WEIGHT, "dawid_skene": 1 - WEIGHT})


def test_items_on_which_sure_models_disagree_are_the_first_to_relabel(study):
    first = 0.997 * np.eye(3)[np.arange(40) % 3] + 0.001
    second = first.copy()
    second[[7, 20, 33]] = np.roll(first[[7, 20, 33]], 1, axis=1)
    study.add("additive", RARELY, first)
    study.add("dawid_skene", RARELY, second)
    study.decide()
    needs = study.table("needs_label")
    assert set(needs["item"][:3]) == {study.data.items[at] for at in (7, 20, 33)}
    assert needs["uncertain"].tolist() == [True] * 3 + [False] * 35


@pytest.mark.parametrize("fault", [{"converged": False}, {"switching": True}])
def test_a_faulty_fit_gets_no_weight_however_well_it_predicts(study, fault):
    study.add("additive", MOSTLY + 1, **fault)
    study.add("dawid_skene", RARELY)
    table = study.decide()
    assert list(table.index) == ["dawid_skene", "additive", "majority_vote"]
    assert table["converged"].tolist() == [True, False, True]
    items = study.table("items")
    assert set(items.pop("model")) == {"dawid_skene"}
    own = study.table("dawid_skene/items")
    assert items.drop(columns="value_of_label").equals(
        own[list(items)].drop(columns="value_of_label")
    )


def test_without_a_converged_fit_all_are_used_and_everything_is_flagged(study, caplog):
    study.add("additive", MOSTLY, converged=False)
    study.add("dawid_skene", RARELY, switching=True)
    assert study.decide()["converged"].tolist() == [False, False, False, True]
    decision = LabelRecommendation.read(study.folder / "recommendation.json")
    assert (decision.model, decision.converged) == ("stacked", False)
    assert "No fit converged" in caplog.text
    for name in ("items", "annotators", "needs_label"):
        assert not study.table(name)["converged"].any()


def test_a_failed_prediction_is_no_advantage(study):
    study.add("additive", np.where(FIRST, np.nan, RARELY))
    study.add("dawid_skene", RARELY)
    assert study.decide()["recommended"].idxmax() == "dawid_skene"
