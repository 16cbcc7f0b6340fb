from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planned_studies import do, rating_study

from mtirt.io.tables import read_own_csv
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict.parameters import item_table, person_table
from mtirt.ratings.report.notes import notes_markdown
from predict.predict_cases import COMBINED, random_posterior, small_dataset, write_fit

ROWS = [
    ("007", "mood", "a", 2),
    ("007", "mood", "a", 3),
    ("007", "mood", "b", None),
    ("007", "yes", "a", 0),
    ("NA", "yes", "a", 1),
]
DATA = Dataset(
    pd.DataFrame(ROWS, columns=["person", "task", "item", "rating"]).astype({"rating": "Int64"}),
    [Task("mood", 1, 3), Task("yes", 0, 1)],
)


def listed(table, *columns):
    return list(table[list(columns)].itertuples(index=False, name=None))


def test_per_task_gamma_is_prior_only_without_answers_or_with_two_categories():
    posterior = random_posterior(DATA, MODELS["PCM_RSt"])
    table = person_table(DATA, posterior).query("parameter == 'gamma'")
    assert listed(table, "person", "task", "n_ratings", "prior_only") == [
        ("007", "mood", 2, False),
        ("007", "yes", 1, True),
        ("NA", "mood", 0, True),
        ("NA", "yes", 1, True),
    ]
    printed = person_table(DATA, replace(posterior, style_weights="as_printed"))
    assert printed["prior_only"].equals(printed["n_ratings"] == 0)


def test_shared_style_has_no_task():
    table = person_table(DATA, random_posterior(DATA, COMBINED)).query("person == 'NA'")
    assert listed(table, "parameter", "task", "prior_only") == [
        ("theta", "mood", True),
        ("theta", "yes", False),
        ("gamma", "", True),
        ("gamma_scale", "", False),
        ("gamma_shift", "", False),
    ]


def test_thresholds_are_named_by_scores_and_flagged_beside_unused_categories():
    posterior = random_posterior(DATA, MODELS["GPCM"])
    table = item_table(DATA, posterior)
    assert listed(table, "task", "item", "parameter", "threshold", "prior_only") == [
        ("mood", "a", "alpha", "", False),
        ("mood", "a", "beta", "1|2", True),
        ("mood", "a", "beta", "2|3", False),
        ("mood", "b", "alpha", "", True),
        ("mood", "b", "beta", "1|2", True),
        ("mood", "b", "beta", "2|3", True),
        ("yes", "a", "alpha", "", False),
        ("yes", "a", "beta", "0|1", False),
    ]
    for name in ("alpha", "beta"):
        means = table.loc[table["parameter"] == name, "mean"]
        np.testing.assert_allclose(means, getattr(posterior, name).mean(axis=1), atol=1e-6)


def test_files_summarise_known_draws(tmp_path):
    posterior = random_posterior(DATA, MODELS["mtPCM_RSt"], 1001)
    posterior.theta[1, 0] = np.arange(1001)
    write_fit(DATA, posterior, tmp_path, converged=False)
    outputs = do(jobs.summarise(rating_study("mtPCM_RSt"), tmp_path, "mtPCM_RSt"))
    row = read_own_csv(outputs[0]).query("person == 'NA' and task == 'mood'").iloc[0]
    expected = [500, (1001 * 1002 / 12) ** 0.5, 25, 975]
    assert list(row[["mean", "sd", "low", "high"]]) == pytest.approx(expected)
    assert list(read_own_csv(outputs[1]))[-2:] == ["converged", "simulated"]
    notes = outputs[2].read_text(encoding="utf-8")
    assert "did not converge" in notes
    assert "simulated" not in notes


@pytest.mark.parametrize(
    ("model", "priors", "remove_shift", "present", "absent"),
    [
        ("PCM", "paper", "auto", ["simulated", "equals `rating`"], ["gamma", "rank", "converge"]),
        ("PCM_RSt", "paper", "auto", ["task `yes|no`", "rank", "priors place"], ["shift"]),
        ("mtPCM_RSt", "pooled", "auto", ["average person"], ["priors place"]),
        ("PCM_RSj", "paper", "auto", ["removes", "in task `NA`", "keeps"], ["two categories"]),
        ("mtPCM_RSj", "paper", "auto", ["removes"], ["keeps", "not acquiescence"]),
        ("mtPCM_RSj", "paper", False, ["keeps"], ["removes"]),
        ("PCM_RSj", "paper", True, ["not acquiescence"], ["keeps"]),
    ],
)
def test_notes_hold_the_caveats_that_apply(model, priors, remove_shift, present, absent):
    dataset = small_dataset()
    posterior = replace(random_posterior(dataset, MODELS[model]), priors=priors)
    notes = notes_markdown(dataset, posterior, True, remove_shift)
    assert [phrase for phrase in present + absent if phrase in notes] == present
