import numpy as np
import pandas as pd
import pytest
from planned_studies import do, label_study

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.data.designs import LABEL_DESIGNS
from mtirt.labels.data.item_files import read_gold
from mtirt.labels.data.simulate import simulate_design, simulate_labels
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.parameters import Parameters
from mtirt.labels.settings import LabelSimulation
from mtirt.pipeline import label_jobs as jobs

CONFUSION = np.array([[[0.8, 0.2], [0.3, 0.7]], [[0.6, 0.4], [0.1, 0.9]]])
DISCRIMINATION = np.array([[0.5, 1.0], [2.0, 1.5]])


def textbook_weights(name, j, k, effects):
    row = CONFUSION[j, k]
    if name == "binary_irt":
        return row * np.exp(DISCRIMINATION[j, k] * effects[0] * (np.arange(2) == k))
    if name == "flattening":
        return row ** (1 / np.exp(effects[0]))
    if name == "additive":
        return row * np.exp(effects[0] * np.array([1, -1]) / np.sqrt(2))
    return row ** np.exp(effects) if name == "multiplicative" else row


@pytest.mark.parametrize("name", LABEL_MODELS)
def test_labels_follow_the_textbook_formula(name):
    slopes = DISCRIMINATION if name == "binary_irt" else None
    parameters = Parameters(LABEL_MODELS[name], np.ones(2) / 2, CONFUSION, discrimination=slopes)
    drawn = simulate_labels(parameters, 12, 4000, np.random.default_rng(1))
    for i, j in np.ndindex(12, 2):
        weights = textbook_weights(name, j, drawn.truth[i], drawn.effects[i])
        labels = drawn.data.label[(drawn.data.item == i) & (drawn.data.annotator == j)]
        assert len(labels) == 2000
        assert labels.mean() == pytest.approx(weights[1] / weights.sum(), abs=0.05)  # 4.5 SE


def test_effects_follow_the_standardised_predictors():
    rng = np.random.default_rng(1)
    size = rng.normal(50, 10, (4000, 1))
    parameters = Parameters(
        LABEL_MODELS["flattening"], np.array([0.7, 0.3]), CONFUSION, 0.5, np.array([[0.8]])
    )
    drawn = simulate_labels(parameters, 4000, 1, rng, size)
    assert drawn.truth.mean() == pytest.approx(0.3, abs=0.03)
    assert np.std(drawn.effects - 0.08 * (size - 50)) == pytest.approx(0.5, abs=0.03)


def test_hard_ice_creams_are_torn_between_the_citrus_flavours():
    drawn, _ = simulate_design("ice_cream", 1)
    data, truth = drawn.data, drawn.truth[drawn.data.item]
    guesser = data.annotator == 7
    errors = data.label[~guesser & (truth > 0) & (data.label != truth)]
    assert np.mean(errors == data.classes.index("chocolate")) < 0.15
    assert np.mean((data.label == truth)[guesser]) == pytest.approx(1 / 3, abs=0.15)


@pytest.mark.parametrize("design", LABEL_DESIGNS)
def test_written_designs_are_seeded_flagged_and_true_to_their_labels(tmp_path, design):
    study = label_study(source=LabelSimulation(design, 3))
    labels, codebook, _, gold, annotators, items = do(jobs.simulate_labels(study, tmp_path))
    data = LabelData.read(labels, codebook)
    assert data.simulated
    assert all(pd.read_csv(path)["simulated"].all() for path in (labels, gold, annotators, items))
    assert data.label.tolist() == simulate_design(design, 3)[0].data.label.tolist()
    accuracy = np.mean(data.label == read_gold(gold, data)[data.item])
    assert pd.read_csv(annotators)["accuracy"].mean() == pytest.approx(accuracy, abs=0.05)
    assert pd.read_csv(items)["difficulty"].mean() == pytest.approx(1 - accuracy, abs=0.05)
