from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from decide_cases import known_study, three_tasks

from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.decide.recommendation import recommend
from mtirt.ratings.decide.transfer import transfer_test

SMALL = {"persons": 40, "items": (20, 20, 20)}


def overall(dataset, posterior, remove_shift="auto"):
    return transfer_test(dataset, posterior, remove_shift).table.iloc[0]


@pytest.mark.parametrize(
    ("sds", "verdict"),
    [((0.5, 0.2), "shared"), ((0, 0.5), "task-specific"), ((0, 0), "too small to matter")],
)
def test_the_verdict_follows_the_simulated_truth(sds, verdict):
    assert overall(*known_study(three_tasks(*sds, **SMALL)))["verdict"] == verdict


def test_the_expected_gain_and_the_reliability_match_what_is_seen():
    dataset, posterior = known_study(three_tasks(0.5, 0, 400, (6, 6), 5))
    result = transfer_test(dataset, posterior, "auto")
    row = result.table.iloc[0]
    assert row["gain"] == pytest.approx(row["gain_if_shared"], abs=2 * row["gain_se"])
    # Task t0 is the "other task" of t1, so two routes lead to one figure.
    table = result.reliability.set_index(["task", "source"])
    assert table.loc[("t0", "this task"), "sd"] == pytest.approx(0.5, abs=0.07)
    assert table.loc[("t0", "this task"), "reliability"] == pytest.approx(
        table.loc[("t1", "other tasks"), "reliability"], abs=0.07
    )


def test_shared_reliability_is_signal_over_total_whatever_the_common_mean_does():
    dataset, posterior = known_study(three_tasks(0.5, 0, 40, (3, 3)))
    rng = np.random.default_rng(0)
    signal = posterior.gamma / posterior.gamma.std()
    draws = 0.4 * signal + rng.normal(0, 0.3, (40, 1, 400)) + rng.normal(0, 1, 400)
    posterior = replace(posterior, gamma=draws, theta=posterior.theta.repeat(400, axis=2))
    row = transfer_test(dataset, posterior, "auto").reliability.iloc[0]
    assert [row["sd"], row["reliability"]] == pytest.approx([0.5, 0.64], abs=0.02)


def test_no_persons_fitted_parameters_leak_into_the_test():
    dataset, posterior = known_study(three_tasks(0.5, 0, 10, (8, 8)))
    shuffled = replace(posterior, gamma=posterior.gamma[::-1], theta=np.roll(posterior.theta, 3, 0))
    assert overall(dataset, shuffled)["gain"] == pytest.approx(overall(dataset, posterior)["gain"])


@pytest.mark.parametrize(("remove_shift", "tested"), [(True, True), ("auto", False)])
def test_a_shift_alone_is_tested_only_if_it_would_be_removed(remove_shift, tested):
    dataset, posterior = known_study(three_tasks(0.5, 0, 10, (8, 8)), model="mtGPCM_RSa")
    table = transfer_test(dataset, posterior, remove_shift).table
    assert (table["n_answers_tested"].iloc[0] > 0) == tested
    decision = recommend({"mtGPCM_RSa": True}, table, 2, "auto", True)
    assert ("keyed both ways" in decision.reason) != tested
    assert tested or (decision.verdict, decision.model) == ("not tested", None)
    assert tested or "correct_with: mtGPCM_RSa" not in decision.reason


def test_items_with_two_raters_are_not_tested():
    dataset, posterior = known_study(three_tasks(0.5, 0, 10, (40, 40)))
    kept = dataset.person_index // 2 == dataset.item_index % 5
    sparse = Dataset(
        dataset.ratings.assign(rating=dataset.ratings.rating.where(kept)), dataset.tasks
    )
    row = overall(sparse, posterior)
    assert (row["verdict"], row["n_answers_tested"]) == ("not tested", 0)


def test_a_style_that_everyone_has_is_no_gain():
    dataset, posterior = known_study(three_tasks(0, 0, **SMALL))
    misplaced = replace(posterior, gamma=5 * posterior.gamma + 0.4)
    assert overall(dataset, misplaced)["verdict"] == "too small to matter"


def test_a_trait_common_to_the_tasks_is_style_only_if_the_shift_is_removed():
    dataset, posterior = known_study(three_tasks(0, 0, **SMALL), model="mtGPCM_RStj")
    rng = np.random.default_rng(0)
    shift = rng.normal(0, 0.4, 40)
    trait = posterior.theta[dataset.person_index, dataset.trait_index]
    odds = posterior.alpha[dataset.item_index] * trait + shift[dataset.person_index, None]
    logits = (odds - posterior.beta.reshape(-1, 6)[dataset.item_index]).cumsum(axis=1)
    answers = (np.pad(logits, ((0, 0), (1, 0))) + rng.gumbel(size=(len(odds), 7))).argmax(axis=1)
    dataset = Dataset(dataset.ratings.assign(rating=pd.array(answers + 1, "Int64")), dataset.tasks)
    posterior = replace(posterior, gamma_shift=shift[:, None, None])
    assert overall(dataset, posterior, "auto")["verdict"] == "too small to matter"
    assert overall(dataset, posterior, True)["verdict"] == "shared"


@pytest.mark.parametrize(("categories", "items"), [(2, 20), (3, 1)])
def test_a_side_task_that_says_little_does_not_make_style_task_specific(categories, items):
    design = three_tasks(0.5, 0, 30, (30, items))
    main, side = design.tasks
    design = replace(design, tasks=(main, replace(side, n_categories=categories)))
    table = transfer_test(*known_study(design), "auto").table
    assert list(table["verdict"][:2]) == ["not tested"] * 2
    assert table["low_power"][1]
