from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from label_quadrature import grid, log_answers, study
from planned_studies import do, label_study, write_data
from scipy.special import softmax

from mtirt.io.tables import read_csv
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.predict.annotators import annotator_tables
from mtirt.labels.predict.items import coefficient_table
from mtirt.labels.predict.votes import majority_vote, replicate_sampled, vote_check_table
from mtirt.pipeline import label_jobs as jobs
from mtirt.sampling.draws import FORMAT_VERSION

ODD = LabelData(
    items=["007", "NA", "=x", "空"],
    annotators=["<b>", "1.0"],
    classes=["mean", "NA"],
    all_classes=["mean", "$", "NA"],
    item=[0, 0, 0, 1, 1, 2],
    annotator=[0, 0, 0, 0, 1, 0],
    label=[0, 0, 1, 0, 1, 0],
    known=[-1, -1, 1, -1],
    simulated=True,
)


def vote_check(data, posterior):
    return vote_check_table(data, replicate_sampled(data, posterior, np.random.default_rng(1)))


@pytest.mark.parametrize("name", [name for name, m in LABEL_MODELS.items() if not m.is_fast(False)])
def test_the_job_keeps_odd_names_and_flags_every_table(name, tmp_path):
    posterior = study(name, 2, 1, 1, 1, annotators=2, draws=30)[1]
    dimensions = {
        "prevalence": ["class"],
        "confusion": ["annotator", "true_class", "label"],
        "sd_difficulty": [],
        "discrimination": ["annotator", "true_class"],
    }
    stored = {
        key: (["chain", "draw", *names], getattr(posterior, key)[None])
        for key, names in dimensions.items()
        if getattr(posterior, key) is not None
    }
    write_data(ODD, tmp_path)
    (tmp_path / name).mkdir()
    tree = xr.DataTree.from_dict({"posterior": xr.Dataset(stored)})
    tree.attrs.update(model=name, format_version=FORMAT_VERSION)
    tree.to_netcdf(tmp_path / name / "posterior.nc", engine="h5netcdf")
    (tmp_path / name / "diagnostics.json").write_text('{"converged": false}')
    outputs = do(jobs.predict_labels(label_study(name), tmp_path, name))

    tables = {path.stem: read_csv(path, dtype=str, na_filter=False) for path in outputs}
    for table in tables.values():
        assert list(table.columns[-2:]) == ["converged", "simulated"]
        assert table.iloc[:, -2:].eq(["False", "True"]).all(axis=None)
    items = tables["items"]
    assert list(items.columns[:5]) == ["item", "label", "p_mean", "p_$", "p_NA"]
    assert items["item"].tolist() == tables["pointwise"]["item"].tolist() == ODD.items
    assert items.loc[2, ["label", "p_NA", "p_$", "known"]].tolist() == ["NA", "1", "0", "True"]
    assert items.ne("").all(axis=None)
    assert tables["annotators"]["annotator"].tolist() == ODD.annotators
    assert tables["prevalence"].loc[1, ["class", "mean"]].tolist() == ["$", "0"]


@pytest.mark.parametrize(
    ("name", "classes"), [("dawid_skene", 3), ("binary_irt", 2), ("additive", 3)]
)
def test_confusions_are_averaged_over_the_studys_items(name, classes):
    data, posterior = study(name, classes, 1.5, 20, 3, 4, predictors=1, blur=0)
    truth = posterior.draw(0)
    effects = grid(truth, 0.25, reach=8)
    centres = truth.expected_effects(data.standard_predictors)
    distance = ((effects - centres[:, None]) ** 2).sum(axis=2) / truth.sd_difficulty**2
    weights = softmax(-distance / 2, axis=1).mean(axis=0)
    expected = np.einsum("jckn,n->jkc", np.exp(log_answers(truth, effects)), weights)
    annotators, confusion = annotator_tables(data, posterior, seed=1)
    np.testing.assert_allclose(confusion["mean"], expected.ravel(), atol=0.003)
    correct = np.einsum("jkk->jk", expected)
    np.testing.assert_allclose(annotators["accuracy"], correct @ truth.prevalence, atol=0.003)
    np.testing.assert_allclose(annotators["balanced_accuracy"], correct.mean(axis=1), atol=0.003)
    last, rest = data.classes[-1], truth.prevalence[:-1] / truth.prevalence[:-1].sum()
    np.testing.assert_allclose(annotators[f"sensitivity_{last}"], correct[:, -1], atol=0.003)
    specificity = 1 - expected[:, :-1, -1] @ rest
    np.testing.assert_allclose(annotators[f"specificity_{last}"], specificity, atol=0.003)


def test_additive_coefficients_are_given_by_class_and_sum_to_zero():
    data, posterior = study("additive", 3, 1, 10, 1, predictors=2)
    table = coefficient_table(data, posterior)
    assert table["class"].tolist() == data.classes * 2
    terms = posterior.centre().factors(posterior.coefficient.mean(axis=0))
    np.testing.assert_allclose(table["mean"], terms.ravel())
    np.testing.assert_allclose(table.groupby("predictor")["mean"].sum(), 0, atol=1e-12)


def test_the_vote_check_passes_the_true_model_and_fails_one_without_difficulty():
    data, posterior = study("additive", 2, 2.5, 600, 10, draws=50, blur=0.02)
    plain = replace(posterior, model=LABEL_MODELS["dawid_skene"], sd_difficulty=None)
    right, wrong = (vote_check(data, draws) for draws in (posterior, plain))
    assert right["observed"].between(right["low"], right["high"]).mean() > 0.8
    assert wrong["observed"].between(wrong["low"], wrong["high"]).mean() < 0.5


def test_observed_votes_fall_in_the_right_bins():
    table = vote_check(ODD, study("dawid_skene", 2, 1, 1, 1, 2)[1])
    seen = table[table["observed"] > 0]
    assert seen[["class", "bin"]].to_numpy().tolist() == [
        *(["", share] for share in ("(0.4, 0.6]", "(0.6, 0.8]")),
        *(["mean", share] for share in ("(0.4, 0.6]", "(0.6, 0.8]", "1")),
        *(["NA", share] for share in ("0", "(0.2, 0.4]", "(0.4, 0.6]")),
    ]


def test_majority_vote_gives_shares_and_splits_ties():
    items, annotators = majority_vote(ODD)
    np.testing.assert_allclose(items["p_mean"], [2 / 3, 0.5, 0, 0.5])
    np.testing.assert_allclose(items["difficulty"], [1 / 3, 0.5, 1, np.nan])
    np.testing.assert_allclose(annotators["accuracy"], [2.5 / 5, 0.5])
    assert items["label"].tolist() == ["mean", "mean", "NA", "mean"]
