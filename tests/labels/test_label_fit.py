from dataclasses import replace

import numpy as np
import pytest
from label_points import awkward_labels

from mtirt.config.settings import Sampler
from mtirt.core.errors import InputError
from mtirt.labels.data.simulate import simulate_labels
from mtirt.labels.fit import fitting as job
from mtirt.labels.fit.effects import Grid, Patterns, choose_grid
from mtirt.labels.fit.fitting import agreeing_chains
from mtirt.labels.fit.posterior import read_label_posterior
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.parameters import Parameters

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SHORT = Sampler(chains=2, warmup=120, draws=300)
HONEST = np.array([[0.9, 0.1], [0.15, 0.85]])


def additive_truth(sd=1.0, coefficient=None):
    confusion = np.tile(HONEST, (5, 1, 1))
    return Parameters(LABEL_MODELS["additive"], np.array([0.6, 0.4]), confusion, sd, coefficient)


def test_the_grid_grows_finer_with_more_labels_and_wider_difficulties():
    sizes = []
    for labels, sd in [(20, 0.5), (20, 2.0), (60, 2.0)]:
        data = simulate_labels(additive_truth(sd), 400, labels, np.random.default_rng(1)).data
        patterns = Patterns.of(data, merge=True)
        grid = choose_grid(data, patterns, [additive_truth(sd)])
        exact = Grid.of(1, 600, 8).log_likelihood(patterns, additive_truth(sd))
        assert grid.log_likelihood(patterns, additive_truth(sd)) == pytest.approx(exact, abs=0.03)
        sizes.append(len(grid.nodes))
    assert sizes[0] < sizes[1] < sizes[2]


def test_too_coarse_a_grid_is_not_called_converged(monkeypatch):
    monkeypatch.setattr(job, "choose_grid", lambda *_: Grid.of(1, 4))
    data = simulate_labels(additive_truth(1.5), 150, 15, np.random.default_rng(1)).data
    diagnostics = job.fit(data, LABEL_MODELS["additive"], SHORT).diagnostics
    assert diagnostics["grid_error"] > 1
    assert not diagnostics["converged"]


def test_a_predictor_of_difficulty_is_recovered_and_stored(tmp_path):
    rng = np.random.default_rng(2)
    truth = additive_truth(0.3, np.array([[0.8], [0.0]]))
    data = simulate_labels(truth, 300, 5, rng, rng.normal(50, 9, (300, 2))).data
    job.fit(data, LABEL_MODELS["additive"], SHORT).write(tmp_path / "p.nc", tmp_path / "d.json")
    draws = read_label_posterior(tmp_path / "p.nc").coefficient
    assert draws.std(axis=0).max() < 0.15
    assert np.abs((draws.mean(axis=0) - truth.coefficient) / draws.std(axis=0)).max() < 3


def test_a_chain_with_switched_classes_is_flagged_and_left_out(monkeypatch):
    build = job.build_problem

    def one_chain_starts_switched(*arguments):
        problem = build(*arguments)
        starts = iter([problem.centre, -problem.centre])
        object.__setattr__(problem, "start", lambda rng: next(starts))
        return problem

    monkeypatch.setattr(job, "build_problem", one_chain_starts_switched)
    data = simulate_labels(additive_truth(0.01), 600, 5, np.random.default_rng(3)).data
    result = job.fit(data, LABEL_MODELS["dawid_skene"], SHORT)
    assert result.diagnostics["label_switching"]
    assert not result.diagnostics["converged"]
    assert result.diagnostics["chains_used"] == [0]
    confusion = result.tree["posterior"]["confusion"].mean(["chain", "draw", "annotator"])
    np.testing.assert_allclose(confusion, HONEST, atol=0.04)


def test_only_known_labels_let_all_chains_call_the_annotators_wrong():
    switched = np.tile(HONEST[::-1], (3, 10, 5, 1, 1))
    drawn = simulate_labels(additive_truth(), 20, 5, np.random.default_rng(1))
    for known, flagged in [(np.full(20, -1), True), (drawn.truth, True), (1 - drawn.truth, False)]:
        assert agreeing_chains(switched, replace(drawn.data, known=known)) == ([0, 1, 2], flagged)


def test_binary_irt_refuses_three_classes():
    with pytest.raises(InputError, match="needs two classes, and the labels have 3"):
        job.fit(awkward_labels(3), LABEL_MODELS["binary_irt"], SHORT)
