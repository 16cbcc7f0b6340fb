"""Style-free answers against the models written out in high-precision decimals."""

import numpy as np
import pytest

from mtirt.ratings.data.dataset import Task
from mtirt.ratings.fit.posterior import read_thinned, thin
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict.predictions import predict
from mtirt.ratings.scores.versions import as_ratings, corrected_ratings, style_free_answers
from mtirt.sampling.draws import spread
from predict.predict_cases import (
    COMBINED,
    exact_distribution,
    random_posterior,
    small_dataset,
    write_fit,
)

RECODED = [Task("NA", 1, 5, ["i1"], recoded=True), Task("yes|no", 0, 1), Task("気分", -3, 3)]


@pytest.mark.parametrize(("width", "digits"), [(1, 30), (12, 250)], ids=["usual", "far tails"])
def test_sets_sd_and_interval_follow_the_exact_distribution(width, digits):
    dataset = small_dataset(n_persons=3, n_items=2)
    posterior = random_posterior(dataset, COMBINED, n_draws=2, spread=width)
    found = style_free_answers(dataset, posterior, True, 4000, seed=1)
    for row in np.flatnonzero(dataset.category >= 0):
        exact = exact_distribution(dataset, posterior, row, "target", digits)
        scale = np.arange(len(exact))
        shares = np.bincount(found.sets[row], minlength=len(exact)) / 4000
        np.testing.assert_allclose(shares, exact, atol=0.035)
        assert found.sd[row] == pytest.approx(
            np.sqrt(exact @ (scale - exact @ scale) ** 2), abs=1e-5
        )
        assert [found.low[row], found.high[row]] == list(
            exact.cumsum().searchsorted([0.025, 0.975])
        )


@pytest.mark.parametrize("model", ["GPCM", "PCM_RSt", "mtGPCM_RStj"])
@pytest.mark.parametrize("remove_shift", [True, False])
def test_corrected_is_that_of_predict_and_the_mean_of_the_sets(model, remove_shift):
    dataset = small_dataset(RECODED)
    posterior = random_posterior(dataset, MODELS[model], n_draws=30)
    corrected = corrected_ratings(dataset, posterior, remove_shift)
    expected = predict(dataset, posterior, remove_shift, 1).ratings["corrected"]
    np.testing.assert_array_equal(corrected, expected)
    sets = as_ratings(dataset, style_free_answers(dataset, posterior, remove_shift, 3000, 1).sets)
    np.testing.assert_allclose(sets.mean(axis=1), corrected, atol=0.1)


def test_few_draws_come_from_every_chain():
    assert list(np.bincount(spread(4000, 200)[spread(200, 20)] // 1000)) == [5] * 4


def test_reading_few_draws_equals_thinning_all(tmp_path):
    dataset = small_dataset()
    posterior = random_posterior(dataset, COMBINED, n_draws=23)
    read = read_thinned(write_fit(dataset, posterior, tmp_path), 5)
    for name in ("beta", "theta", "alpha", "gamma", "gamma_scale", "gamma_shift"):
        np.testing.assert_array_equal(getattr(read, name), getattr(thin(posterior, 5), name))
