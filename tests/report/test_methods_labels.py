from functools import partial

import pytest
from methods_studies import TOO_SHORT, label_study, methods_text

TWO_CLASSES = {"classes": ["no", "yes"], "label": [0, 1] * 6}
PREDICTORS = {"predictors": [[1], [2], [3], [5]], "predictor_names": ["length"]}


@pytest.fixture
def write(tmp_path):
    return partial(methods_text, tmp_path, label_study)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return methods_text(tmp_path_factory.mktemp("plain"), label_study)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"data": {"simulated": True}}, "The data were simulated"),
        ({"data": {"known": [0, -1, 2, -1]}}, "The true class of 2 items was known"),
        ({"data": {"known": [0, -1, 2, -1]}}, "A known class was left out and predicted"),
        ({"data": {"items": list("abcde")}}, "1 further item had no label."),
        ({"data": {"all_classes": ["cat", "dog", "elk", "owl"]}}, "The class “elk” was never used"),
        ({"data": {"item": [0] * 6 + [1, 1, 2, 2, 2, 3]}}, "1 to 6 labels (median 2.5)"),
        ({"data": {"annotator": [0, 1, 1] * 4}}, "included 4 repeats"),
        ({"data": PREDICTORS}, "item predictor “length” shifted"),
        ({"data": PREDICTORS, "prior_scales": {"coefficient": 0.4}}, "mean 0 and SD 0.4."),
        ({"data": TWO_CLASSES}, "binary_irt"),
        ({"data": TWO_CLASSES, "prior_scales": {"discrimination": 0.2}}, "scale 0.2 on its SD"),
        ({"prior_scales": {"prevalence": 9}}, "a count of 9 for each class"),
        ({"prior_scales": {"correct": 7, "wrong": 2}}, "7 for the correct label and 2 spread"),
        ({"prior_scales": {"typical": 2, "accuracy": 0.7}}, "SD 2 around an accuracy of 0.7"),
        ({"prior_scales": {"annotator": 3}}, "half-normal priors of scale 3."),
        ({"prior_scales": {"lead": 0.1}}, "penalty with SD 0.1."),
        ({"prior_scales": {"difficulty": 4}}, "4 in the additive model"),
        ({"prior_scales": {"log_difficulty": 0.9}}, "0.9 in the flattening and multiplicative"),
        ({"fits": {"additive": {"grid_nodes": 64}}}, "over a grid (additive)"),
    ],
)
def test_a_setting_shows_only_when_it_is_set(write, plain, settings, phrase):
    assert phrase in write(**settings)
    assert phrase not in plain


def test_the_weights_and_the_calibration_are_stated(write):
    text = write(models=["additive"])
    assert "12 labels of 4 items by 3 annotators, in 3 classes" in text
    assert "0.500 for dawid_skene and 0.500 for additive" in text
    assert "To allow for shared errors" in text


def test_without_difficulty_there_is_no_use_for_predictors(write):
    text = write(models=["dawid_skene_pooled"], data=PREDICTORS)
    assert "were weighted" in text
    assert "difficulty" not in text
    assert "predictor" not in text


def test_one_model_is_neither_compared_nor_weighted(write):
    text = write(models=["dawid_skene"])
    assert "\n\nThe class probabilities were those of dawid_skene." in text
    assert "pooled" not in text


def test_switched_chains_are_named_and_the_fit_gets_no_weight(write):
    switched = {"converged": False, "label_switching": True, "chains_used": [0, 1, 3]}
    text = write(models=["additive"], fits={"additive": switched})
    assert "had the classes switched; only 3 of the 4 chains were kept" in text
    assert "Only dawid_skene converged" in text
    assert "were weighted" not in text


def test_labels_from_failed_fits_are_called_unreliable(write):
    extended = TOO_SHORT | {"attempts": 2, "thin": 4, "sampler": {"draws": 6000}}
    text = write(models=["dawid_skene"], fits={"dawid_skene": extended})
    assert "continued to 6,000 sampling iterations per chain, of which one in 4 was kept" in text
    assert text.endswith("As no fit converged, these labels are unreliable.")


def test_gold_is_mentioned_if_it_scored_items_and_said_only_to_score_unless_known(write, plain):
    def scoring(n_items):
        return {"gold_scores.csv": {"model": ["recommended"], "n_items": [n_items]}}

    assert "Gold" not in plain + write("none", scoring(0))
    text = write("some", scoring(3))
    assert "Gold labels served only to score the results on 3 items" in text
    assert "no probability counted as less than 0.000001." in text
    known = write("known", scoring(2), data={"known": [0, -1, 2, -1]})
    assert "Gold labels served to score" in known
