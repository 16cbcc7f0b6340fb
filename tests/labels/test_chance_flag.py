import numpy as np
import pytest

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.predict.annotators import chance_columns, classes_from_others
from mtirt.labels.predict.votes import majority_vote

PREVALENCES = [(0.5, 0.5), (0.88, 0.12), (0.4, 0.3, 0.2, 0.1)]


def seeing(share, size):
    return share * np.eye(size) + (1 - share) / size


def flagged_share(suspect, prevalence, n_items, n_suspects=100, flag="at_or_below_chance"):
    """Each simulated suspect labels their own items, beside three annotators of skill 0.7."""
    rng, size, total = np.random.default_rng(1), len(prevalence), n_items * n_suspects
    truth = rng.choice(size, total, p=prevalence)
    item = np.tile(np.arange(total), 4)
    annotator = np.r_[np.repeat([0, 1, 2], total), 3 + np.arange(total) // n_items]
    honest = np.array([seeing(0.7, size)] * (3 + n_suspects))
    confusion = np.concatenate([honest[:3], [suspect] * n_suspects])
    label = rng.multinomial(1, confusion[annotator, truth[item]]).argmax(axis=1)
    data = LabelData([""] * total, [""] * len(honest), [""] * size, item, annotator, label)
    # The fit is taken to have been fooled entirely: it believes that everyone is honest.
    others = classes_from_others(data, np.log(honest), np.array(prevalence))
    return chance_columns(data, others)[flag][3:].mean()


@pytest.mark.parametrize("prevalence", PREVALENCES)
@pytest.mark.parametrize("kind", ["random", "constant", "adversarial"])
def test_uninformative_annotators_are_flagged(kind, prevalence):
    size = len(prevalence)
    suspect = {
        "random": seeing(0, size),
        "constant": np.eye(size)[[0] * size],
        "adversarial": np.roll(seeing(0.7, size), 1, axis=1),
    }[kind]
    assert flagged_share(suspect, prevalence, 400, n_suspects=30) >= 0.8


@pytest.mark.parametrize("prevalence", PREVALENCES)
@pytest.mark.parametrize("n_items", [10, 20, 60])
def test_honest_annotators_are_rarely_flagged(n_items, prevalence):
    assert flagged_share(seeing(0.6, len(prevalence)), prevalence, n_items) <= 0.05


@pytest.mark.parametrize("prevalence", PREVALENCES)
def test_majority_vote_does_not_blame_an_annotator_for_a_partners_slips(prevalence):
    rng, size, total = np.random.default_rng(1), len(prevalence), 20 * 200
    item = np.tile(np.arange(total), 2)
    annotator = np.r_[np.zeros(total, int), 1 + np.arange(total) // 20]
    chances = seeing(0.6, size)[rng.choice(size, total, p=prevalence)[item]]
    label = rng.multinomial(1, chances).argmax(axis=1)
    data = LabelData([""] * total, [""] * 201, list("abcd"[:size]), item, annotator, label)
    assert majority_vote(data)[1]["at_or_below_chance"].mean() <= 0.1


def test_one_wrong_label_is_not_enough():
    assert flagged_share(1 - np.eye(2), (0.5, 0.5), 1) == 0


def test_a_lone_annotator_is_judged_by_known_items_alone():
    label = np.arange(40) % 2
    for known, checked in ((np.full(40, -1), 0), (1 - label, 40)):
        data = LabelData(
            [""] * 40, ["a"], ["x", "y"], np.arange(40), np.zeros(40, int), label, known=known
        )
        columns = chance_columns(data, np.tile([0.9, 0.1], (40, 1)))
        assert columns["n_checked"] == [checked]
        assert columns["at_or_below_chance"] == [checked > 0]


def test_an_annotators_repeats_do_not_vouch_for_each_other():
    data = LabelData(["i"], ["a", "b"], ["x", "y"], [0] * 4, [0, 0, 0, 1], [0, 0, 0, 1])
    others = classes_from_others(data, np.log([seeing(0.6, 2)] * 2), np.full(2, 0.5))
    np.testing.assert_allclose(others[:3], [[0.2, 0.8]] * 3)


@pytest.mark.parametrize("prevalence", PREVALENCES)
def test_those_who_invert_are_told_from_those_who_guess(prevalence):
    size = len(prevalence)
    suspects = {"guesses": seeing(0, size), "inverts": seeing(0.7, size)[::-1]}
    for flag in suspects:
        for kind, suspect in (suspects | {"honest": seeing(0.5, size)}).items():
            share = flagged_share(suspect, prevalence, 400, 30, flag)
            assert share >= 0.8 if kind == flag else share <= 0.1, (flag, kind)
