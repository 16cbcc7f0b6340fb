"""Shared errors and known labels, on simulated crowds whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from mtirt.labels.calibration import calibrate, error_correlation
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.relabel import value_of_label

N_ITEMS, N_ANNOTATORS, ACCURACY = 4000, 7, 0.75
CONFUSION = np.tile(np.where(np.eye(2), ACCURACY, 1 - ACCURACY), (N_ANNOTATORS, 1, 1))


def copying(share):
    """A label copies the item's common impression with this chance, the root of the correlation."""
    rng = np.random.default_rng(1)
    truth = rng.integers(2, size=N_ITEMS)
    views = truth[:, None] ^ (rng.random((N_ITEMS, N_ANNOTATORS + 1)) > ACCURACY)
    label = np.where(rng.random((N_ITEMS, N_ANNOTATORS)) < share, views[:, :1], views[:, 1:])
    names = (list(map(str, range(count))) for count in (N_ITEMS, N_ANNOTATORS, 2))
    data = LabelData(*names, *np.indices(label.shape).reshape(2, -1), label.ravel())
    as_if_apart = expit(np.log(3) * (2 * label - 1).sum(axis=1))
    return data, truth, np.column_stack([1 - as_if_apart, as_if_apart])


def log_loss(p, truth):
    return -np.log(p[np.arange(len(truth)), truth])[500:].mean()


@pytest.mark.parametrize("share", [0, 0.3, 0.6])
def test_the_correlation_of_errors_is_recovered_given_the_classes(share):
    data, truth, _ = copying(share)
    assert error_correlation(data, np.eye(2)[truth], CONFUSION) == pytest.approx(share**2, abs=0.02)


def test_shared_errors_are_allowed_for_and_independent_ones_cost_little():
    for share, most in ((0.6, -0.1), (0, 0.02)):
        data, truth, p = copying(share)
        assert log_loss(calibrate(data, p).probabilities, truth) - log_loss(p, truth) < most


@pytest.mark.parametrize(("share", "softer"), [(0.7, True), (0, False)])
def test_known_labels_set_the_sharpness_and_change_no_label(share, softer):
    data, truth, p = copying(share)
    blind = calibrate(data, p).probabilities
    told = calibrate(replace(data, known=np.where(np.arange(N_ITEMS) < 500, truth, -1)), p)
    assert (told.power < 1) == softer
    assert log_loss(told.probabilities, truth) < log_loss(blind, truth)
    assert (told.probabilities.argmax(axis=1) == blind.argmax(axis=1))[500:].all()


def test_the_value_of_a_label_is_its_mutual_information():
    data, truth, _ = copying(0)
    p = np.eye(2)[truth]
    p[0] = 0.5
    capacity = 1 + ACCURACY * np.log2(ACCURACY) + (1 - ACCURACY) * np.log2(1 - ACCURACY)
    value = value_of_label(data, p)
    assert value[0] == pytest.approx(capacity, abs=0.01) and value[1:].max() < 1e-9
