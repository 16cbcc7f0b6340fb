from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from norm_cases import as_dataset, names, panel, with_bad_raters
from scipy import stats

from mtirt.ratings.data.designs import Design, TaskDesign
from mtirt.ratings.data.simulate import simulate_design
from mtirt.ratings.decide.recommendation import Recommendation, harmed_tasks, withhold
from mtirt.ratings.model import MODELS
from mtirt.ratings.scores.validity import Correction, held_out_validity, judge, without_correction
from mtirt.ratings.settings import PooledPriors

ADVICE = Recommendation("mtGPCM_RSt", "mtGPCM_RSt", "shared", False, "Shared.", True, True)


def correction(model):
    return Correction(MODELS[model], PooledPriors(), "centred", "auto")


def test_r_and_its_interval_are_scipys_and_the_se_is_the_bootstraps():
    rng = np.random.default_rng(0)
    truth, noise, more = rng.normal(size=(3, 300, 1))
    scores = {"raw": -(truth + noise), "estimate": -(truth + 0.6 * noise + 0.3 * more)}
    row = judge(scores, truth, signed=False).iloc[1]
    theirs = stats.pearsonr(scores["estimate"][:, 0], truth[:, 0])
    assert row[["r", "low", "high"]].tolist() == pytest.approx(
        [theirs.statistic, *theirs.confidence_interval()]
    )
    samples = rng.integers(300, size=(2000, 300))
    raw, new = (
        stats.pearsonr(x[samples, 0], truth[samples, 0], axis=1)[0] for x in scores.values()
    )
    assert row["gain"] == pytest.approx((raw - new).mean(), abs=0.002)
    assert row["gain_se"] == pytest.approx((raw - new).std(), rel=0.1)


def test_nothing_is_valid_where_the_answers_are_noise(monkeypatch):
    """A score that had seen the raters who judge it would correlate with them even here."""
    monkeypatch.setattr("mtirt.ratings.scores.validity._MOST_SPLITS", 2)
    rng = np.random.default_rng(1)
    answers = (5 + rng.uniform(0.1, 3, (8, 1)) * rng.normal(size=(150, 8, 2))).round().clip(1, 9)
    dataset = as_dataset(answers)
    table = held_out_validity(dataset, names(dataset), correction("mtGPCM_RStj"), 1)
    assert len(table) == 8
    assert table["r"].abs().max() < 2 / np.sqrt(150)


def test_the_estimate_wins_with_bad_raters_whatever_the_order_of_rows():
    dataset = as_dataset(with_bad_raters(panel(2)[0], 2))
    shuffled = replace(dataset, ratings=dataset.ratings[::-1].reset_index(drop=True))
    first, second = (held_out_validity(d, names(d), None, 1) for d in (dataset, shuffled))
    pd.testing.assert_frame_equal(first, second, atol=1e-6)
    gains = first.pivot(index="task", columns="version", values="gain")
    assert (gains["estimate"] > 0.02).all() and (gains["corrected"] == 0).all()


@pytest.mark.parametrize("model", ["mtGPCM_RSt", "mtGPCM_RStj"])
def test_the_correction_at_the_mode_recovers_style_free_answers(model):
    design = Design(40, tuple(TaskDesign(name, 7, 30) for name in "abc"), task_style_sd=0)
    simulation = simulate_design(design)
    free = simulation.true_ratings["style_free"].to_numpy(float)
    raw = simulation.dataset.ratings["rating"].to_numpy(float)
    assert (correction(model)(simulation.dataset) - free).std() < 0.8 * (raw - free).std()


def test_a_correction_is_withheld_only_where_it_harms():
    dataset = as_dataset(panel(3)[0])
    rng, second = np.random.default_rng(3), dataset.ratings["task"] == "1"

    def noisy_in_the_second_task(half):
        ratings = half.ratings["rating"].to_numpy(float, na_value=np.nan)
        return ratings + second.to_numpy() * rng.normal(size=len(ratings))

    table = held_out_validity(dataset, names(dataset), noisy_in_the_second_task, 1)
    decision = withhold(ADVICE, harmed_tasks(table), 3)
    assert [decision.model_of(task) for task in "012"] == ["mtGPCM_RSt", "none", "mtGPCM_RSt"]
    shown = without_correction(table, decision.withheld)
    r = shown.set_index(["task", "version"])["r"]
    assert r["1", "withheld"] < r["1", "corrected"] == r["1", "raw"]
    assert harmed_tasks(shown) == []


def test_harm_in_every_task_ends_the_correction_unless_it_was_forced():
    assert withhold(ADVICE, ["a", "b"], 2).model is None
    forced = withhold(replace(ADVICE, forced=True), ["a", "b"], 2)
    assert (forced.model, forced.withheld) == ("mtGPCM_RSt", [])
    assert "agree less" in forced.reason
