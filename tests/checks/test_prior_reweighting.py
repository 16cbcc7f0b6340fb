from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from mtirt.ratings.checks.predictive import ThinnedFit
from mtirt.ratings.checks.priors import (
    Headlines,
    headlines,
    log_ratios,
    multiplied_scales,
    reweighted,
)
from mtirt.ratings.predict.predictions import predict
from mtirt.ratings.settings import PaperPriors
from predict.predict_cases import COMBINED, random_posterior, small_dataset

DATA = small_dataset(n_persons=6)
POSTERIOR = random_posterior(DATA, COMBINED, n_draws=5)


def test_reweighting_finds_the_conjugate_posterior():
    # tau ~ N(0, s), and one observation of 2 with SD 1.
    def mean(scale):
        return 2 * scale**2 / (1 + scale**2)

    tau = np.random.default_rng(0).normal(mean(1), np.sqrt(0.5), (1, 20_000))
    fit = ThinnedFit(replace(POSTERIOR, priors="pooled"), {"tau": xr.DataArray(tau)})
    numbers = Headlines(pd.DataFrame({"quantity": ["tau"]}), tau)
    table = reweighted(numbers, fit, {"task_threshold": 1}).query("prior == 'all'")
    assert list(table["changed"]) == pytest.approx([mean(0.5), mean(2)], abs=0.08)
    assert table["sensitive"].all()


def test_paper_ratios_equal_those_of_the_densities():
    def log_prior(name, scale):
        law = stats.norm(0, scale)
        if name in ("alpha", "gamma_scale"):
            law = stats.lognorm(scale, scale=np.exp(-(scale**2) / 2))
        return law.logpdf(getattr(POSTERIOR, name).astype(float)).reshape(-1, 5).sum(axis=0)

    scales = asdict(PaperPriors())
    found = log_ratios(ThinnedFit(POSTERIOR, {}), scales, 0.5)
    for name, scale in scales.items():
        exact = log_prior(name, scale / 2) - log_prior(name, scale)
        assert np.diff(found[name]) == pytest.approx(np.diff(exact), abs=1e-4)


def test_unreliable_weights_show_no_number():
    fit = ThinnedFit(random_posterior(DATA, COMBINED, n_draws=400), {})
    table = reweighted(headlines(DATA, fit, "auto", None), fit, asdict(PaperPriors()))
    halved = table.query("prior == 'all' and factor < 1")
    assert halved[["changed", "shift", "sensitive"]].isna().all(axis=None)
    assert halved["note"].str.contains("unreliable").all()


def test_headlines_of_one_draw_follow_from_the_corrected_ratings():
    groups = dict(zip(DATA.persons, ["NA", "b", "b", "b", "NA"], strict=False))
    dataset = replace(DATA, groups=groups)
    posterior = random_posterior(dataset, COMBINED, n_draws=1)
    twice = {k: v.repeat(2, -1) for k, v in vars(posterior).items() if hasattr(v, "shape")}
    posterior = replace(posterior, **twice)
    means = xr.DataArray([[1, 1], [4, 4]], {"group": ["b", "NA"]}, ("group", "sample"))
    numbers = headlines(dataset, ThinnedFit(posterior, {"group_gamma": means}), "auto", None)
    found = numbers.labels.assign(x=numbers.draws[:, 0]).groupby(["quantity", "of"])["x"].first()

    rows = predict(dataset, posterior, "auto", 1).ratings.dropna(subset="rating")
    sizes = (rows["corrected"] - rows["rating"]).abs().groupby(rows["task"]).mean()
    assert found["correction_size"].to_dict() == pytest.approx(sizes.to_dict())
    turned = (rows["task"] == "NA") & (rows["item"] == "i1")
    rows["keyed"] = rows["corrected"].mask(turned, 6 - rows["corrected"])
    scores = rows.pivot_table("keyed", "person", "task")
    assert found["score_correlation", "NA"] == pytest.approx(scores.corr()["NA"]["yes|no"], 1e-4)
    by_group = scores["NA"].groupby(groups).mean()
    assert found["contrast_score", "NA"] == pytest.approx(by_group["NA"] - by_group["b"], 1e-4)
    assert found["contrast_gamma", ""] == 3


def test_refits_multiply_given_and_default_scales_but_not_the_shape():
    scales = multiplied_scales("pooled", {"gamma": 3}, 2)
    assert (scales["gamma"], scales["task_threshold"], scales["lkj"]) == (6, 4, 2)
