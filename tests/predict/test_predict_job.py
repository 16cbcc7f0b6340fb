from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pytest
from planned_studies import do, rating_study

from mtirt.io.tables import read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.dataset import Task, first_trials
from mtirt.ratings.icc import icc21
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict import probabilities
from mtirt.ratings.predict.predictions import predict
from mtirt.sampling.psis import pointwise_criteria
from predict.predict_cases import (
    exact_probabilities,
    log_likelihood,
    random_posterior,
    small_dataset,
    write_fit,
)

DATA = small_dataset()


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_criteria_match_arviz_and_textbook_waic():
    posterior = random_posterior(DATA, MODELS["mtGPCM_RSt"], 1000)
    log_lik = log_likelihood(DATA, posterior)
    table = predict(DATA, posterior, "auto", 1).pointwise
    tree = az.from_dict(
        {"posterior": {"x": np.zeros((1, 1000))}, "log_likelihood": {"y": log_lik.T[np.newaxis]}}
    )
    loo = az.loo(tree, pointwise=True, reff=1.0)
    np.testing.assert_allclose(table["elpd_loo"], loo.elpd_i)
    np.testing.assert_allclose(table["pareto_k"], loo.pareto_k)
    assert table["p_loo"].sum() == pytest.approx(loo.p)
    penalty = [((row - row.mean()) ** 2).sum() / 999 for row in log_lik]
    np.testing.assert_allclose(table["p_waic"], penalty)
    np.testing.assert_allclose(table["elpd_waic"], np.log(np.exp(log_lik).mean(axis=1)) - penalty)


def test_a_constant_likelihood_has_no_pareto_k():
    result = pointwise_criteria(np.full((1, 400), -2.0))[0]
    np.testing.assert_allclose(result, [-2, 0, -2, 0, np.nan], atol=1e-12)


def test_recovered_icc_matches_a_direct_simulation():
    dataset = small_dataset([Task("t", 1, 5)], n_persons=12, n_items=10)
    one = random_posterior(dataset, MODELS["PCM_RSj"], 1)
    arrays = {k: v.repeat(1200, -1) for k, v in vars(one).items() if isinstance(v, np.ndarray)}
    table = predict(dataset, replace(one, **arrays), "auto", 1).recovered.set_index("style")
    rows, rng = np.flatnonzero(first_trials(dataset)), np.random.default_rng(2)
    for style, terms in (("with", "style"), ("without", "none")):
        chances = [np.array(exact_probabilities(dataset, one, r, 0, terms), float) for r in rows]
        answers = [rng.choice(5, 4000, p=p) for p in chances]
        iccs = icc21(dataset.item_index[rows], dataset.person_index[rows], answers)
        ours, error = table.loc[style], iccs.std() / 500**0.5
        assert ours["n_draws"] == 500
        assert ours["mean"] == pytest.approx(iccs.mean(), abs=4 * error)
        interval = np.quantile(iccs, [0.025, 0.975])
        assert [ours["low"], ours["high"]] == pytest.approx(interval, abs=11 * error)


def test_a_design_without_an_icc_says_why():
    dataset = small_dataset(n_items=1)
    table = predict(dataset, random_posterior(dataset, MODELS["PCM"]), "auto", 1).recovered
    assert table["mean"].isna().tolist() == [True] * 6
    assert set(table["note"]) == {"fewer than two items were rated"}


def test_results_depend_on_the_seed_and_not_on_the_chunks(monkeypatch):
    posterior = random_posterior(DATA, MODELS["GPCM_RSj"], 50)
    whole = predict(DATA, posterior, "auto", 1)
    monkeypatch.setattr(probabilities, "CHUNK_VALUES", 1)
    for name, table in vars(predict(DATA, posterior, "auto", 1)).items():
        pd.testing.assert_frame_equal(table, getattr(whole, name), rtol=1e-12)
    assert not predict(DATA, posterior, "auto", 2).recovered.equals(whole.recovered)


def test_files_keep_the_rows_and_carry_the_flags(tmp_path):
    write_fit(DATA, random_posterior(DATA, MODELS["GPCM"], 50), tmp_path, False)
    outputs = do(jobs.predict(rating_study("GPCM"), tmp_path, "GPCM"))
    ratings, pointwise, recovered = map(read_own_csv, outputs)
    ids = ["person", "task", "item"]
    assert ratings[ids].equals(DATA.ratings[ids])
    assert ratings["corrected"].astype("Int64").equals(DATA.ratings["rating"])
    assert ratings["predicted"].notna().all()
    assert list(ratings.filter(regex="^p_")) == [f"p_{score}" for score in range(-3, 6)]
    assert pointwise[ids].equals(DATA.ratings.dropna()[ids].reset_index(drop=True))
    for table in (ratings, pointwise, recovered):
        flags = table.iloc[:, -2:].drop_duplicates().to_dict("records")
        assert flags == [{"converged": False, "simulated": True}]
