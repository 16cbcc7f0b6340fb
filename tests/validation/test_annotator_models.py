"""The annotator models on their own simulations, and on two classic data sets."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from labels.crowds import crowd
from labels.crowds import fitted as fitted_fast
from mtirt.config.settings import Sampler
from mtirt.labels.data.ingest import check_labels
from mtirt.labels.data.simulate import simulate_design, simulate_labels
from mtirt.labels.fit import fitting as job
from mtirt.labels.fit.posterior import label_posterior_of
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.predict.items import predict_items
from mtirt.labels.settings import LabelsFile

pytestmark = pytest.mark.long

TWO_CHAINS = Sampler(chains=2, warmup=300, draws=600)
SAMPLED = {name: model for name, model in LABEL_MODELS.items() if not model.is_fast(False)}


def fitted(data, name, sampler=TWO_CHAINS, threads=2):
    result = job.fit(data, LABEL_MODELS[name], sampler, threads=threads)
    draws = result.tree["posterior"].to_dataset()
    return label_posterior_of(draws, LABEL_MODELS[name]), result.diagnostics


def public(shared_data, name):
    columns = {"annotator": "rater", "label": "rating"}
    return check_labels(LabelsFile([str(shared_data / f"labels/{name}.csv")], columns))[0]


def covered(draws, truth):
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return np.ravel((low <= truth) & (truth <= high))


def recovery(name, seed):
    _, truth = simulate_design(name, seed)
    drawn = simulate_labels(truth, 500, 8, np.random.default_rng(seed))
    # Ease and prevalence trade places slowly, so binary_irt needs the default's four chains.
    sampler = Sampler() if name == "binary_irt" else TWO_CHAINS
    posterior, diagnostics = fitted(drawn.data, name, replace(sampler, seed=seed), 1)
    probabilities = predict_items(drawn.data, posterior, seed).probabilities
    learned = ["prevalence", "confusion", "sd_difficulty", "discrimination"]
    learned = [each for each in learned if getattr(posterior, each) is not None]
    errors = posterior.confusion.mean(axis=0) - truth.confusion
    return {
        "covered": np.concatenate(
            [covered(getattr(posterior, n), getattr(truth, n)) for n in learned]
        ),
        "rmse": np.sqrt(np.mean(errors**2)),
        "sd": np.mean(posterior.sd_difficulty) if "sd_difficulty" in learned else 1.0,
        "true_sd": truth.sd_difficulty,
        "claimed": probabilities.max(axis=1).mean(),
        "right": (probabilities.argmax(axis=1) == drawn.truth).mean(),
        "converged": diagnostics["converged"],
    }


@pytest.mark.parametrize("name", SAMPLED)
def test_each_model_recovers_its_own_simulated_parameters(name):
    with ProcessPoolExecutor(2) as pool:
        runs = list(pool.map(recovery, [name] * 4, range(1, 5)))
    mean = {key: np.mean([run[key] for run in runs]) for key in runs[0]}
    print(f"\n{name} (simulated):", ", ".join(f"{key} {value:.3f}" for key, value in mean.items()))
    assert mean["converged"] == 1
    assert mean["covered"] > 0.88
    assert mean["rmse"] < 0.05
    assert mean["sd"] == pytest.approx(mean["true_sd"], rel=0.2)
    # The true parameters are not draws from the prior, so exact calibration is not to be expected.
    assert mean["claimed"] < mean["right"] + 0.02


def test_sampling_the_effects_gives_the_posterior_of_summing_them(monkeypatch):
    data = simulate_design("flattening", 1)[0].data
    summed, diagnostics = fitted(data, "flattening", Sampler())
    monkeypatch.setattr(job, "choose_grid", lambda d, p, draws: None)
    sampled, other = fitted(data, "flattening", Sampler())
    assert diagnostics["grid_nodes"] > 0 == other["grid_nodes"]
    for name in ("prevalence", "confusion", "sd_difficulty"):
        one, two = getattr(summed, name), getattr(sampled, name)
        gap = np.max(np.abs(one.mean(axis=0) - two.mean(axis=0)) / one.std(axis=0))
        print(f"\n{name} (simulated): means differ by at most {gap:.3f} posterior SDs")
        assert gap < 0.15
        np.testing.assert_allclose(one.std(axis=0), two.std(axis=0), rtol=0.15)


def test_a_hard_citrus_item_is_torn_between_lemon_and_orange_under_additive_alone():
    data = simulate_design("ice_cream", 1)[0].data
    honest = np.arange(len(data.annotators) - 1)
    leaks = {}
    for name, effects in {
        "additive": np.column_stack([np.zeros(801), np.linspace(-4, 4, 801)]),
        "flattening": np.linspace(-4, 4, 801)[:, None],
    }.items():
        centre = fitted(data, name)[0].centre()
        answers = np.array(
            [
                np.exp(centre.log_confusion(honest, f))[:, 1].mean(axis=0)
                for f in centre.factors(effects)
            ]
        )
        chocolate, lemon, orange = answers.T
        torn = (orange / lemon > 0.8) & (orange < lemon)
        leaks[name] = chocolate[torn].min()
        print(f"\n{name} (simulated): a torn lemon is called chocolate at least {leaks[name]:.3f}")
    assert leaks["additive"] < 0.05
    assert leaks["flattening"] > 0.2


def test_dawid_skene_reproduces_raters_anaesthesia_values(shared_data):
    posterior, diagnostics = fitted(public(shared_data, "anesthesia"), "dawid_skene", Sampler())
    prevalence, row = posterior.prevalence.mean(axis=0), posterior.confusion[:, 0, 0].mean(axis=0)
    print("\nprevalence", prevalence.round(3), "rater 1, class 1", row.round(3))
    assert diagnostics["converged"]
    np.testing.assert_allclose(prevalence, [0.37, 0.41, 0.14, 0.07], atol=0.02)
    np.testing.assert_allclose(row, [0.86, 0.10, 0.02, 0.02], atol=0.02)


def test_a_difficulty_model_beats_dawid_skene_on_caries(shared_data):
    data, elpd, gains = public(shared_data, "caries"), {}, []
    for name, model in SAMPLED.items():
        posterior, diagnostics = fitted(data, name, Sampler())
        elpd[name] = predict_items(data, posterior, 1).elpd
        gain = elpd[name] - elpd["dawid_skene"]
        se = gain.std() * len(gain) ** 0.5
        print(
            f"\n{name}: elpd {gain.sum():+.1f} (SE {se:.1f}), converged {diagnostics['converged']}"
        )
        assert diagnostics["converged"]
        if model.has_difficulty:
            gains.append(gain.sum() / se)
    assert max(gains) > 2


@pytest.mark.parametrize(
    ("name", "kind", "design"),
    [
        ("ability", "plain", {"annotators": 30}),
        ("ability", "plain", {"annotators": 500, "classes": 4}),
        ("ordinal", "ordered", {"annotators": 60, "classes": 5}),
        ("subtypes", "plain", {"annotators": 60, "classes": 3}),
    ],
)
def test_the_fast_fits_intervals_cover_the_annotators_accuracies(name, kind, design, tmp_path):
    hits = []
    for seed in range(10):
        data, _, accuracy = crowd(kind, seed, **design)
        found = fitted_fast(data, name, tmp_path)[0]["annotators"]
        hits.extend((found["accuracy_low"] < accuracy) & (accuracy < found["accuracy_high"]))
    print(f"\n{name}, {design} (simulated): coverage {np.mean(hits):.3f}")
    assert np.mean(hits) > 0.88
