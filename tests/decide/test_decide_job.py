import logging

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from arviz_stats import compare, loo
from decide_cases import known_study, three_tasks
from hypothesis import given
from hypothesis import strategies as st
from planned_studies import do, rating_study

from mtirt.core.errors import InputError
from mtirt.io.tables import read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.decide.comparison import compare_models
from mtirt.ratings.decide.recommendation import Recommendation, recommend
from mtirt.ratings.decide.transfer import transfer_test
from mtirt.ratings.model import MODELS
from mtirt.ratings.report.recommendation import caveats
from mtirt.sampling.psis import CRITERIA, pareto_limit, pointwise_criteria
from predict.predict_cases import TASKS, random_posterior, small_dataset, write_fit


@pytest.mark.filterwarnings("ignore:Estimated shape")
def test_loo_differences_equal_those_of_arviz():
    rng = np.random.default_rng(0)
    y, task = rng.standard_t(3, 60), np.repeat(["a", "b"], 30)
    log_likelihoods = {
        model: -0.5 * (y[:, None] - rng.normal(mean, sd, 400)) ** 2
        for model, mean, sd in (("PCM", 0.8, 0.1), ("GPCM", 0, 0.1), ("PCM_RSt", 0, 0.9))
    }
    pointwise = {
        model: pd.DataFrame(pointwise_criteria(values), columns=CRITERIA).assign(
            task=task, person=np.arange(60) % 10, pareto_k_limit=pareto_limit(values.shape[1])
        )
        for model, values in log_likelihoods.items()
    }
    table = compare_models(pointwise, dict.fromkeys(pointwise, True), ["a", "b"])
    assert table["pareto_k_high"].any()
    for name, rows in (("", task != ""), ("b", task == "b")):
        results = {}
        for model, values in log_likelihoods.items():
            draws = xr.Dataset({"y": (["chain", "draw", "answer"], values[rows].T[None])})
            tree = xr.DataTree.from_dict({"log_likelihood": draws})
            results[model] = loo(tree, pointwise=True, reff=1.0)
        theirs = compare(results, reference="GPCM", round_to="none")
        ours = table[table["task"] == name].set_index("model").loc[theirs.index]
        assert set(ours["reference"]) == {"GPCM"}
        np.testing.assert_allclose(ours["elpd_diff"], theirs["elpd_diff"], atol=1e-6)
        # ArviZ divides the variance by n, and we by n - 1.
        np.testing.assert_allclose(ours["se_diff"] * np.sqrt(1 - 1 / rows.sum()), theirs["dse"])
        high = [
            int((results[model].pareto_k > results[model].good_k).sum()) for model in theirs.index
        ]
        assert list(ours["pareto_k_high"]) == high


@given(
    st.dictionaries(st.sampled_from(list(MODELS)), st.booleans(), min_size=1),
    st.sampled_from(["shared", "task-specific", "too small to matter", "not tested"]),
)
def test_only_a_shared_style_and_a_converged_multitask_model_correct(converged, verdict):
    ranked = dict(sorted(converged.items(), key=lambda pair: not pair[1]))
    transfer = pd.DataFrame({"verdict": [verdict], "n_answers": [100], "n_answers_tested": [100]})
    decision = recommend(ranked, transfer, 3, "auto", False)
    eligible = [name for name in ranked if name.startswith("mt") and ranked[name]]
    assert decision.model == (eligible[0] if eligible and verdict == "shared" else None)
    assert decision.examined == (eligible or list(ranked))[0]
    assert ("correct_with" in decision.reason) == (decision.model is None)


def run(folder, dataset, converged, correct_with="auto", priors="pooled"):
    study = rating_study(
        *converged, name="study", correct_with=correct_with, priors=priors, prior_scales={}
    )
    for model, flag in converged.items():
        write_fit(dataset, random_posterior(dataset, MODELS[model], n_draws=30), folder, flag)
        do(jobs.predict(study, folder, model))
    _, transfer, *_, decision = do(jobs.decide(study, folder))
    (page,) = do(jobs.explain_decision(study, folder))
    return Recommendation.read(decision), read_own_csv(transfer), page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("tasks", "converged", "missing"),
    [
        (TASKS[:1], {"mtGPCM_RSt": True}, "a second task"),
        (TASKS, {"PCM": True}, "add GPCM_RSt to models"),
        (TASKS, {"PCM": False, "mtPCM_RSj": False}, "mtPCM_RSj did not"),
        (TASKS[:2], {"mtPCM_RSt": True}, "gamma needs 3 categories"),
    ],
)
def test_a_study_that_cannot_be_tested_is_told_why(tmp_path, caplog, tasks, converged, missing):
    caplog.set_level(logging.INFO)
    decision, _, page = run(tmp_path, small_dataset(tasks), converged)
    assert (decision.model, decision.verdict, decision.forced) == (None, "not tested", False)
    assert missing in page
    assert "correct_with:" in decision.reason
    assert f"study (simulated): {decision.reason}" in caplog.text


def test_forcing_overrides_the_rule_and_flags_a_failed_fit(tmp_path):
    models = {"mtPCM_RSt": True, "GPCM_RSt": False}
    decision, _, page = run(tmp_path, small_dataset(), models, "GPCM_RSt", "paper")
    assert (decision.model, decision.examined) == ("GPCM_RSt", "GPCM_RSt")
    assert (decision.forced, decision.converged) == (True, False)
    assert "GPCM_RSt did not converge" in decision.reason
    assert "is the priors' zero and not the average person" in page
    shared = pd.DataFrame({"verdict": ["shared"], "n_answers_tested": [100]})
    assert recommend(models, shared, 3, "none", False).model is None
    with pytest.raises(InputError, match="auto, none, mtPCM_RSt, GPCM_RSt"):
        recommend(models, shared, 3, "PCM", False)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("model", ["mtPCM_RSj", "mtGPCM_RStj"])
def test_a_ragged_study_with_odd_names_runs(tmp_path, model):
    tasks = [Task("NA", 1, 5, ["i1"], True, {"s": ["i2"]}), *TASKS[1:], Task("007", 1, 4)]
    ratings = small_dataset(tasks).ratings
    ratings.loc[ratings["task"] == "気分", "rating"] = 3
    ratings.loc[(ratings["task"] == "007") | (ratings["person"] == "003"), "rating"] = pd.NA
    _, transfer, page = run(tmp_path, Dataset(ratings, tasks, True), {model: True})
    assert list(transfer["task"][1:]) == ["NA", "yes|no", "気分", "007"]
    assert list(transfer["n_persons"]) == [3, 3, 3, 3, 0]
    assert np.isfinite(transfer["own_gain"][:4]).all()
    # Most items of the second task have two raters.
    assert list(np.isfinite(transfer["gain_se"])) == [True, True, False, True, False]
    assert "| yes\\|no |" in page
    assert "| 007 | not tested | – |" in page
    assert "simulated" in page
    assert "fewer than 5 raters" in page


def test_caveats_name_a_better_rival_a_harmed_task_and_unlinked_raters():
    dataset, posterior = known_study(three_tasks(0.6, 0, 40, (20, 20, 20)))
    ratings = dataset.ratings.copy()
    last = ratings["task"] == "t2"
    ratings.loc[last, "person"] = ratings.loc[last, "person"].to_numpy()[::-1]
    apart = (ratings["task"] == "t0") & ((ratings["person"] < "p21") == (ratings["item"] < "t0_11"))
    ratings.loc[apart, "rating"] = pd.NA
    dataset = Dataset(ratings, dataset.tasks)
    noise = np.random.default_rng(0).normal(0, 0.1, len(ratings))
    pointwise = {
        "GPCM_RSt": ratings.assign(elpd_loo=-1 + noise, pareto_k=0, pareto_k_limit=0.7),
        "mtGPCM_RSt": ratings.assign(elpd_loo=-1.1, pareto_k=0, pareto_k_limit=0.7),
    }
    comparison = compare_models(pointwise, dict.fromkeys(pointwise, True), ["t0", "t1", "t2"])
    decision = Recommendation(None, "mtGPCM_RSt", "shared", False, "", True, True)
    transfer = transfer_test(dataset, posterior, "auto").table
    text = " ".join(caveats(dataset, decision, comparison, transfer, "pooled"))
    assert "GPCM_RSt, which gives each task its own style, predicts clearly better" in text
    assert "prediction of 't2' clearly worse" in text
    assert "In 't0', the raters fall into as many as 2 groups" in text
