import numpy as np
import pytest
from page_study import voted

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.report.annotators import interchangeable_p


def crowd(rng, n_annotators, first_accuracy=0.85, repeats=1):
    """A few annotators are busy and most are not. Items differ in how hard they are."""
    n_items = 150
    busy = 1 / np.arange(1, n_annotators + 1)
    annotator = np.argsort(rng.exponential(size=(n_items, n_annotators)) / busy)[:, :4].ravel()
    item = np.repeat(np.arange(n_items), 4)
    accuracy = np.where(annotator == 0, first_accuracy, 0.85) + 0.14 * np.sin(item)
    slip = (rng.random(len(item)) > accuracy) * rng.integers(1, 3, len(item))
    annotator = np.unique(annotator, return_inverse=True)[1]
    names = ([str(n) for n in range(count)] for count in (n_items, annotator.max() + 1, 3))
    return LabelData(*names, *np.repeat([item, annotator, (item + slip) % 3], repeats, axis=1))


@pytest.mark.parametrize(("n_annotators", "repeats"), [(5, 1), (5, 4), (200, 1)])
def test_equal_annotators_are_seldom_told_apart(n_annotators, repeats):
    rng = np.random.default_rng(1)
    found = [interchangeable_p(crowd(rng, n_annotators, repeats=repeats)) for _ in range(100)]
    assert np.mean(np.less(found, 0.05)) <= 0.05


def test_one_poor_annotator_is_usually_found():
    rng = np.random.default_rng(1)
    found = [interchangeable_p(crowd(rng, 10, first_accuracy=0.5)) for _ in range(20)]
    assert np.mean(np.less(found, 0.05)) >= 0.8


def test_always_being_outvoted_has_the_chance_of_always_being_dealt_the_odd_label():
    assert interchangeable_p(voted([[2, 1]] * 8)) == pytest.approx(2 * 3 / 3**8)
    assert interchangeable_p(voted([[3, 0]] * 8)) == 1


def test_two_annotators_can_be_told_apart_only_by_known_classes():
    assert interchangeable_p(voted([[1, 1]] * 8, 2)) == 1
    assert interchangeable_p(voted([[1, 1]] * 8, 2, known=[0] * 8)) == pytest.approx(2 * 2 / 2**8)
