"""The fold jobs from end to end, with a made-up posterior in place of the sampler."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from planned_studies import do, rating_study, write_data
from scipy import stats

from mtirt.config.settings import Sampler
from mtirt.core.errors import InputError
from mtirt.io.tables import read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.decide import cross_validation as held_out
from mtirt.ratings.decide.cross_validation import compare
from mtirt.ratings.model import MODELS

IDS = ["person", "task", "item"]
TASKS = [Task("NA", 1, 4, ["1"], recoded=True), Task("a|b", 0, 1)]
THETA = np.array([[-1.5, -0.5], [0.0, 0.4], [1.0, 2.0], [0.6, -0.1]])  # person, draw


def small_study():
    rng = np.random.default_rng(0)
    rows = [
        (f"00{person}", task.name, item, rng.integers(task.low, task.high + 1))
        for person in range(4)
        for task in TASKS
        for item in "0120"
    ]
    table = pd.DataFrame(rows, columns=[*IDS, "rating"]).astype({"rating": "Int64"})
    table.loc[[3, 9], "rating"] = pd.NA
    table["answer_in_file"] = table["rating"].astype("string")
    return Dataset(table, TASKS, simulated=True, groups={"000": "x", "001": "y"})


def textbook(person, task, item):
    """Mean probabilities by the file's score, where all thresholds are 0 and theta is THETA."""
    scores = range(1, 5) if task == "NA" else range(2)
    # A recoded item's key and its recoding cancel, so the score rises with theta on every item.
    odds = np.exp(np.outer(THETA[int(person)], scores))
    return dict(zip(scores, (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0), strict=True))


@pytest.fixture
def fitted(monkeypatch):
    """The data sets that reach the sampler. The second fit does not converge."""
    seen = []

    def fit(dataset, model, *settings):
        seen.append(dataset)
        theta = np.repeat(THETA.T[None, :, :, None], 2, axis=3)
        draws = {
            "theta": (["chain", "draw", "person", "trait"], theta),
            "beta": (["chain", "draw", "threshold"], np.zeros((1, 2, 12))),
        }
        tree = xr.DataTree.from_dict({"posterior": xr.Dataset(draws)})
        tree.attrs.update(model=model.name, priors="paper", style_weights="centred")
        return SimpleNamespace(tree=tree, diagnostics={"converged": len(seen) != 2})

    monkeypatch.setattr("mtirt.ratings.fit.fitting.fit", fit)
    return seen


def run_folds(folder):
    study = rating_study("PCM", folds=3, priors="paper", prior_scales={})
    write_data(small_study(), folder)
    do(jobs.assign_folds(study, folder))
    return study, [do(jobs.fit_fold(study, folder, "PCM", fold))[0] for fold in "123"]


def test_no_held_out_answer_or_repeat_of_one_reaches_its_fit(tmp_path, fitted):
    _, files = run_folds(tmp_path)
    whole = small_study()
    for training, file in zip(fitted, files, strict=True):
        scored = read_own_csv(file)
        given = training.ratings.dropna(subset="rating")
        assert given.merge(scored, on=IDS).empty
        assert len(given) + len(scored) == 30
        assert list(training.ratings) == [*IDS, "rating"]
        assert training.ratings[IDS].equals(whole.ratings[IDS])
        assert training.groups == whole.groups


def test_the_fit_gets_the_same_data_whatever_the_held_out_answers_are(fitted):
    dataset, rows = small_study(), np.array([16, 0, 3])
    changed = replace(dataset, ratings=dataset.ratings.copy())
    changed.ratings.loc[[0, 16], "rating"] = 5 - changed.ratings.loc[[0, 16], "rating"]
    for each in (dataset, changed):
        result = held_out.fit_held_out(each, rows, MODELS["PCM"], Sampler())
        assert result.rows.tolist() == [0, 16]
    assert fitted[0].ratings.equals(fitted[1].ratings)
    assert result.probabilities[1] == pytest.approx(list(textbook("002", "NA", "0").values()))


def test_the_tables_match_the_textbook_and_flag_one_bad_fold(tmp_path, fitted):
    study, files = run_folds(tmp_path)
    answers = pd.concat(map(read_own_csv, files))
    for row in answers.itertuples():
        shares = textbook(row.person, row.task, row.item)
        assert row.log_loss == pytest.approx(-math.log(shares[row.rating]))
        assert row.predicted == max(shares, key=shares.get)
    outputs = do(jobs.summarise_folds(study, tmp_path))
    table = read_own_csv(outputs[0])
    assert table["task"].fillna("").tolist() == ["", "NA", "a|b"]
    assert table["log_loss"][0] == pytest.approx(answers["log_loss"].mean())
    assert table.iloc[:, -2:].to_numpy().tolist() == [[False, True]] * 3
    for text in ("simulated data", "PCM (not converged)", "1 of 3 folds (2)", r"## a\|b"):
        assert text in outputs[1].read_text(encoding="utf-8")
    with pytest.raises(InputError, match="each answer once"):
        do(jobs.summarise_folds(replace(study, folds=2), tmp_path))


def made_up_predictions(seed, loss=1.0, converged=True):
    rng = np.random.default_rng(seed)
    rating = np.arange(60) % 4
    return pd.DataFrame(
        {
            "person": np.arange(60).astype(str),
            "task": ["a"] * 40 + ["b"] * 20,
            "item": "i",
            "rating": rating,
            "predicted": np.clip(rating + rng.integers(-1, 3, 60), 0, 3),
            "log_loss": loss + rng.random(60),
            "converged": converged,
        }
    )


def test_measures_against_their_definitions():
    tables = {
        "worse": made_up_predictions(1, loss=1.5),
        "good": made_up_predictions(2),
        "broken": made_up_predictions(3, loss=0, converged=False),
    }
    result = compare(tables, ["a", "b"]).set_index(["model", "task"])
    assert set(result["best"]) == {"good"}
    own, other = tables["worse"][:40], tables["good"][:40]
    x, y = own["rating"].to_numpy(), own["predicted"].to_numpy()
    chance = np.mean(x[:, None] == y)
    between, raters = 2 * np.var((x + y) / 2, ddof=1), 20 * np.mean(x - y) ** 2
    error = np.var(x - y, ddof=1) / 2
    expected = {
        "log_loss": own["log_loss"].mean(),
        "log_loss_se": stats.sem(own["log_loss"]),
        "difference": (own["log_loss"] - other["log_loss"]).mean(),
        "difference_se": stats.sem(own["log_loss"] - other["log_loss"]),
        "kappa": np.mean(x == y),
        "cohen_kappa": (np.mean(x == y) - chance) / (1 - chance),
        "r": stats.pearsonr(x, y).statistic,
        "mae": np.abs(x - y).mean(),
        "icc": (between - error) / (between + error + 2 * (raters - error) / 40),
    }
    assert result.loc[("worse", "a"), list(expected)].to_dict() == pytest.approx(expected)
    r = result.loc["worse", "r"]
    assert r[""] == pytest.approx((2 * r["a"] + r["b"]) / 3)


def test_identical_repeats_do_not_shrink_the_standard_error():
    once = made_up_predictions(1)
    errors = [
        compare({"m": table}, ["a", "b"])["log_loss_se"].tolist()
        for table in (once, pd.concat([once, once]))
    ]
    assert errors[1] == pytest.approx(errors[0])


def test_an_undefined_measure_gets_its_reason():
    result = compare({"m": made_up_predictions(1).assign(predicted=2)}, ["a", "b"])
    assert result["r"].isna().all()
    assert result["note"].tolist() == ["undefined in a task", *["every prediction is the same"] * 2]
