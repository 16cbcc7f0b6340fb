"""The calibration's own prior and likelihood, against SciPy and the predictions' code."""

import numpy as np
import pytest
from scipy import linalg, stats

from mtirt.ratings.families import PARTIAL_CREDIT
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import PooledPriors
from mtirt.simulation import generative
from predict.predict_cases import log_likelihood


def draw(rng, name="mtGPCM_RStj"):
    return generative.draw_parameters(rng, MODELS[name], PooledPriors())


@pytest.mark.parametrize(
    "name", ["PCM", "GPCM_RSt", "PCM_RSj", "mtGPCM_RSt", "mtGPCM_RStj", "mtGPCM_RSa", "mtGRM_RSj"]
)
def test_likelihood_is_that_of_the_predictions(name):
    rng, family = np.random.default_rng(1), MODELS[name].family
    draws = [draw(rng, name) for _ in range(3)]
    answers = generative.draw_answers(rng, family, draws[0])
    first = {key: np.stack([each[key] for each in draws]) for key in draws[0]}
    terms = first.keys() & {"beta", "alpha", "theta", "gamma", "gamma_scale", "gamma_shift"}
    last = {key: np.moveaxis(first[key], 0, -1) for key in terms}
    posterior = Posterior(MODELS[name], "pooled", "centred", 1, **last)
    expected = log_likelihood(generative.as_dataset(answers), posterior).sum(axis=0)
    assert generative.log_likelihood(family, first, answers) == pytest.approx(expected)
    assert generative.log_likelihood(family, draws[0], answers) == pytest.approx(expected[0])


def test_answers_have_the_odds_of_their_thresholds():
    rng = np.random.default_rng(2)
    truth = {"theta": np.zeros((generative.PERSONS, 2)), "beta": np.full(28, -np.log(2))}
    answers = np.array([generative.draw_answers(rng, PARTIAL_CREDIT, truth)[0] for _ in range(100)])
    shares = np.bincount(answers.ravel()) / answers.size
    assert shares == pytest.approx(np.array([1, 2, 4, 8]) / 15, abs=0.02)


def test_draws_follow_the_stated_prior():
    rng, normal = np.random.default_rng(3), stats.norm()
    draws = [draw(rng) for _ in range(1500)]
    v = {key: np.stack([each[key] for each in draws]) for key in draws[0]}
    scales = {"item_location": 1, "theta": 1, "gamma": 1}
    limits = {"log_alpha": 0.4 / 0.5, "log_gamma_scale": 0.6 / 0.5}
    checks = [
        (values, stats.truncnorm(0, limits.get(key[3:], np.inf), 0, scales.get(key[3:], 0.5)))
        for key, values in v.items()
        if key.startswith("sd_")
    ]
    checks.append((v["tau"], stats.norm(0, 2)))
    # Lewandowski, Kurowicka & Joe: each correlation is a Beta(shape - 1 + size / 2) on (-1, 1).
    checks += [(column, stats.beta(2.5, 2.5, -1, 2)) for column in v["correlation"].T]

    deviations = v["beta"][:, 12:].reshape(-1, 4, 4) - v["tau"][:, None, 3:]
    location, threshold = v["sd_item_location"][:, 1:], v["sd_item_threshold"][:, 1:]
    checks.append((deviations.mean(axis=2) / np.hypot(location, threshold / 2), normal))
    checks.append((deviations @ linalg.helmert(4).T / threshold[..., None], normal))

    def contrasts(values, sd):
        assert values.sum(axis=1) == pytest.approx(0, abs=1e-9)
        return linalg.helmert(values.shape[1]) @ values / sd[:, None]

    theta, gamma = (contrasts(v[key], v[f"sd_{key}"]) for key in ("theta", "gamma"))
    r = v["correlation"][:, 2:]  # of the second trait and gamma
    standard = [
        theta[..., 0],
        (gamma[..., 0] - r * theta[..., 1]) / np.sqrt(1 - r**2),
        contrasts(np.log(v["alpha"]).reshape(-1, 2, 4).swapaxes(1, 2), v["sd_log_alpha"]),
        contrasts(np.log(v["gamma_scale"]), v["sd_log_gamma_scale"]),
        contrasts(v["gamma_shift"], v["sd_gamma_shift"]),
    ]
    checks += [(values, normal) for values in standard]
    p_values = [stats.kstest(values.ravel(), law.cdf).pvalue for values, law in checks]
    assert min(p_values) > 0.01 / len(checks)
