from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from norm_cases import as_dataset, names, panel, with_bad_raters

from mtirt.ratings.data.dataset import Task
from mtirt.ratings.scores.norms import estimate_norms, fit_additive, sharing_stimuli, stimulus_tasks

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def norms_of(answers):
    dataset = as_dataset(answers)
    return estimate_norms(dataset, names(dataset))


def rmse(values, truth):
    return np.sqrt(np.mean((values - truth) ** 2))


@pytest.mark.parametrize("tasks", [1, 3])
def test_intervals_cover_the_truth_and_bad_raters_lose_their_weight(tasks):
    covered, ratios, weights = [], [], []
    for seed in range(30):
        answers, truth = panel(seed, tasks=tasks)
        answers = with_bad_raters(answers, seed)
        norms = norms_of(answers)
        covered.append(np.mean(np.abs(norms.estimate - truth) <= norms.margin))
        ratios.append(rmse(norms.estimate, truth) / rmse(answers.mean(axis=1).T.ravel(), truth))
        weights.append(norms.weight)
    assert 0.92 <= np.mean(covered) <= 0.98
    assert np.mean(ratios) < 0.85
    assert np.mean(weights, axis=0)[:3].max() < 0.2
    assert np.mean(weights) == pytest.approx(1)


def test_no_rater_becomes_the_consensus_of_a_poor_panel():
    """Two raters follow the stimuli. The others have only a halo, but for one who is random."""
    gains = []
    for seed in range(6):
        answers, truth = panel(seed)
        rng = np.random.default_rng(seed)
        halo = 5 + 1.5 * rng.normal(size=(40, 13, 1)) + 0.5 * rng.normal(size=(40, 13, 3))
        answers[:, 2:] = halo.round().clip(1, 9)
        answers[:, 2] = rng.integers(1, 10, (40, 3))
        norms = norms_of(answers)
        assert norms.weight[2] < norms.weight[:2].min()
        raw = answers.mean(axis=1).T.ravel()
        gains.append(np.corrcoef(norms.estimate, truth)[0, 1] - np.corrcoef(raw, truth)[0, 1])
    assert np.mean(gains) > 0


def test_it_allows_for_who_rated_what():
    answers, truth = panel(1, raters=30, items=90, tasks=1, rater_sd=1.2)
    answers[np.random.default_rng(1).random((90, 30)).argsort(axis=1) >= 6] = np.nan
    errors = norms_of(answers).estimate - truth, np.nanmean(answers, axis=1).ravel() - truth
    assert errors[0].std() < 0.75 * errors[1].std()


def test_related_tasks_lend_strength_and_unrelated_ones_do_no_harm():
    def error_ratio(correlation):
        ratios = []
        for seed in range(8):
            answers, truth = panel(seed, raters=6, items=80, correlation=correlation, item_sd=0.5)
            together, alone = (norms_of(a).estimate[:80] for a in (answers, answers[..., :1]))
            ratios.append((together - truth[:80]).std() / (alone - truth[:80]).std())
        return np.mean(ratios)

    assert error_ratio(0.9) < 0.87
    assert error_ratio(0) < 1.02


def test_the_latent_correlation_is_not_attenuated():
    answers, truth = panel(2, raters=6, items=600, tasks=2, correlation=0.5, item_sd=0.5)
    norms, true = norms_of(answers), np.corrcoef(truth.reshape(2, -1))[0, 1]
    assert np.corrcoef(answers.mean(axis=1).T)[0, 1] < true - 0.1
    assert norms.correlations["0", "1"] == pytest.approx(true, abs=0.08)


def test_the_latent_correlation_is_not_shrunk_with_few_stimuli_and_many_tasks():
    answers, truth = panel(2, raters=30, items=20, tasks=8, correlation=0.8)
    true = np.corrcoef(truth.reshape(8, -1))[np.triu_indices(8, 1)]
    latent = list(norms_of(answers).correlations.values())
    assert np.mean(latent) == pytest.approx(true.mean(), abs=0.03)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([0, 0.3]))
def test_order_of_rows_and_direction_of_a_scale_change_nothing(seed, missing):
    answers, _ = panel(seed, raters=6, items=12, tasks=2)
    answers[np.random.default_rng(seed).random(answers.shape) < missing] = np.nan
    dataset = as_dataset(answers)
    rows = dataset.ratings.sample(frac=1, random_state=seed, ignore_index=True)
    rows["rating"] = rows["rating"].mask(rows["task"] == "1", 10 - rows["rating"])
    first, second = (
        each.items[["task", "item"]].assign(estimate=estimate_norms(each, ["0", "1"]).estimate)
        for each in (dataset, replace(dataset, ratings=rows))
    )
    both = first.merge(second, on=["task", "item"])
    turned = both["estimate_y"].mask(both["task"] == "1", 10 - both["estimate_y"])
    np.testing.assert_allclose(turned, both["estimate_x"], atol=1e-6)


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 4), st.sampled_from([1, 2, 9]))
def test_any_tiny_or_ragged_panel_gives_an_estimate_for_each_rated_item(seed, items, raters, high):
    rng = np.random.default_rng(seed)
    answers = rng.integers(1, high + 1, (items, raters, 3)).astype(float)
    answers[rng.random(answers.shape) < 0.4] = np.nan
    rated = ~np.isnan(answers).all(axis=1).T.ravel()
    assert np.isfinite(norms_of(answers).estimate).tolist() == rated.tolist()


def test_a_sliders_answers_count_before_they_were_binned():
    answers, truth = panel(3, raters=5, tasks=1)
    fine = as_dataset(answers)
    ratings = fine.ratings.assign(
        answer_in_file=fine.ratings["rating"].astype(str) + ",0",
        rating=1 + (fine.ratings["rating"] > 5).astype("Int64"),
    )
    binned = replace(fine, ratings=ratings, tasks=[Task("0", 1, 2)])
    kept = estimate_norms(binned, ["0"]).estimate
    lost = estimate_norms(replace(binned, ratings=ratings.drop(columns="answer_in_file")), ["0"])
    assert np.corrcoef(kept, truth)[0, 1] > np.corrcoef(lost.estimate, truth)[0, 1] + 0.03
    assert kept.mean() == pytest.approx(ratings["rating"].mean(), abs=0.02)


def test_stimuli_are_told_from_questionnaires():
    def found(options=None, **design):
        return stimulus_tasks(as_dataset(panel(0, **design)[0], **options or {}))

    survey = {"raters": 100, "items": 20, "item_sd": 0.3, "rater_sd": 1}
    assert found() == ["0", "1", "2"]
    assert found(raters=90, items=20) == ["0", "1", "2"]
    assert found(**survey | {"items": 40}) == ["0", "1", "2"]
    assert found(**survey) == found(items=8) == found({"reversed": ["1"]}) == []
    assert found(raters=400, items=44) == []
    assert stimulus_tasks(as_dataset(panel(0, **survey)[0]), ["1"]) == ["1"]


def test_a_short_questionnaire_does_not_become_stimuli_by_its_item_numbers():
    answers = panel(0, raters=40, tasks=2)[0]
    answers[:12, :, 1] = panel(1, raters=40, items=12, item_sd=0.2, rater_sd=1)[0][..., 0]
    answers[12:, :, 1] = np.nan
    dataset = as_dataset(answers)
    assert stimulus_tasks(replace(dataset, ratings=dataset.ratings.dropna())) == ["0"]


def test_a_lone_task_beside_shared_stimuli_is_a_side_questionnaire():
    dataset = as_dataset(panel(0)[0])
    ratings = dataset.ratings
    renamed = ratings.assign(
        item=ratings["item"].mask(ratings["task"] == "1", "q" + ratings["item"])
    )
    assert stimulus_tasks(replace(dataset, ratings=renamed)) == ["0", "2"]


def test_tasks_are_joined_only_by_most_of_their_items():
    dataset = as_dataset(panel(0)[0])
    ratings = dataset.ratings
    apart = (ratings["task"] == "1") & (ratings["item"] != "0")
    renamed = ratings.assign(item=ratings["item"].mask(apart, "x" + ratings["item"]))
    assert sharing_stimuli(replace(dataset, ratings=renamed), names(dataset)) == [["0", "2"], ["1"]]


def additive(answers):
    dataset = as_dataset(answers)
    values = dataset.ratings["rating"].to_numpy(float, na_value=np.nan)
    return fit_additive(dataset, np.flatnonzero(dataset.category >= 0), values)


def test_a_complete_design_gives_plain_means_and_the_anova():
    answers = panel(4, tasks=1)[0]
    table, fitted = answers[..., 0], additive(answers)
    np.testing.assert_allclose(fitted.items.means, table.mean(axis=1))
    np.testing.assert_allclose(fitted.persons.means, table.mean(axis=0))
    residual = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    error = (residual**2).sum() / (39 * 14)
    np.testing.assert_allclose(fitted.persons.errors, error / 40)
    assert fitted.items.variance == pytest.approx(table.mean(axis=1).var(ddof=1) - error / 15)


def test_skipping_the_highest_items_does_not_lower_a_persons_score():
    answers, truth = panel(5, raters=60, tasks=1)
    whole = answers.mean(axis=0).ravel()
    answers[truth > np.median(truth), :20] = np.nan
    plain = pd.DataFrame(answers[..., 0]).mean().to_numpy()
    assert (plain - whole)[:20].mean() < -0.5
    assert abs((additive(answers).persons.means - whole)[:20].mean()) < 0.1
