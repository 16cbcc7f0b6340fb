import json
from dataclasses import replace

import arviz as az
import numpy as np
import pytest
import xarray as xr
from stan_points import awkward_dataset

from mtirt.config.settings import Sampler
from mtirt.core.errors import InputError
from mtirt.ratings.data.simulate import simulate
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.fit.layout import Layout
from mtirt.ratings.fit.posterior import posterior_of
from mtirt.ratings.fit.problem import build_problem
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import PooledPriors
from mtirt.sampling.compile import build_program
from mtirt.sampling.draws import open_posterior, write_posterior
from mtirt.sampling.nuts import run_nuts


@pytest.fixture(scope="module")
def simulation():
    return simulate("quick", 1, persons=60)


@pytest.fixture(scope="module")
def fitted(simulation):
    sampler = Sampler(warmup=300, draws=500)
    return fit(simulation.dataset, MODELS["mtGPCM_RSt"], sampler, threads=2)


def test_a_fit_recovers_simulated_style_and_traits(simulation, fitted):
    assert fitted.diagnostics["converged"]
    truth = simulation.true_persons.set_index(["parameter", "task", "person"])["value"].sort_index()
    posterior = fitted.tree["posterior"]
    pairs = {("gamma", ""): posterior["gamma"]}
    pairs |= {
        ("theta", t.name): posterior["theta"].sel(trait=t.name) for t in simulation.dataset.tasks
    }
    for key, draws in pairs.items():
        true = truth[key].loc[draws["person"].values].to_numpy()
        low, high = draws.quantile([0.025, 0.975], ["chain", "draw"]).values
        assert np.corrcoef(true, draws.mean(["chain", "draw"]))[0, 1] > 0.7
        assert np.mean((low < true) & (true < high)) > 0.8


def test_costs_include_the_warm_up(fitted):
    kept = fitted.tree["sample_stats"]["n_steps"].sum().item()
    assert 1.3 * kept < fitted.diagnostics["gradient_evaluations"] < 4 * kept
    assert fitted.diagnostics["sampler_seconds"] > 0


def test_arviz_opens_the_stored_posterior_and_agrees_on_the_diagnostics(fitted, tmp_path):
    write_posterior(fitted.tree, tmp_path / "posterior.nc")
    tree = az.from_netcdf(tmp_path / "posterior.nc")
    assert tree.attrs["format_version"] == 1
    assert tree["posterior"]["gamma"].dims == ("chain", "draw", "person")
    ess = az.ess(tree, var_names=["theta", "gamma"])
    smallest = min(ess[name].min().item() for name in ("theta", "gamma"))
    assert fitted.diagnostics["ess_bulk_min"] == pytest.approx(smallest, rel=1e-4)
    stored = posterior_of(tree)
    assert stored.theta[7, 2, 501] == tree["posterior"]["theta"][1, 1, 7, 2]


def test_a_posterior_from_a_later_format_is_refused(tmp_path):
    xr.DataTree(xr.Dataset(attrs={"format_version": 99})).to_netcdf(tmp_path / "new.nc")
    with pytest.raises(InputError, match="Upgrade mtirt"), open_posterior(tmp_path / "new.nc"):
        pass


def test_a_short_fit_is_retried_once_longer_and_then_flagged(caplog):
    sampler = Sampler(chains=2, warmup=20, draws=15)
    result = fit(awkward_dataset(persons=8), MODELS["GPCM_RSj"], sampler)
    diagnostics = json.loads(json.dumps(result.diagnostics, allow_nan=False))
    assert (diagnostics["converged"], diagnostics["attempts"]) == (False, 2)
    assert result.tree["posterior"].sizes["draw"] == diagnostics["sampler"]["draws"] == 60
    assert result.tree.attrs["converged"] == 0
    assert "flagged" in caplog.text


def test_sound_chains_with_too_few_draws_are_continued(monkeypatch):
    monkeypatch.setattr("mtirt.sampling.diagnostics.ESS_NEEDED", 2000)
    dataset, sampler = simulate("quick", 1).dataset, Sampler(chains=2, warmup=200, draws=200)
    layout = Layout.of(dataset, MODELS["PCM"], "centred")
    first = run_nuts(
        build_program("ratings"), build_problem(layout, PooledPriors()), sampler, ["theta"], 1, ""
    )
    result = fit(dataset, MODELS["PCM"], sampler)
    theta, diagnostics = result.tree["posterior"]["theta"].to_numpy(), result.diagnostics
    assert (diagnostics["attempts"], diagnostics["sampler"]["warmup"]) == (2, 200)
    assert theta.shape[1] == diagnostics["sampler"]["draws"] >= 400
    assert np.array_equal(theta[:, :200], first.draws["theta"])
    assert np.ptp(result.tree["sample_stats"]["step_size"].to_numpy(), axis=1).max() < 1e-5
    early, late = theta[:, :200], theta[:, 200:]
    assert np.abs(early.mean(axis=(0, 1)) - late.mean(axis=(0, 1))).max() < 0.1
    assert not np.allclose(early[:, :50], late[:, :50], atol=0.01)


def test_group_means_recover_a_simulated_difference_in_style(simulation):
    truth = simulation.true_persons.query("parameter == 'gamma' and task == ''")
    gamma = truth.set_index("person")["value"]
    groups = gamma.gt(gamma.quantile(0.7)).map({True: "middle", False: "ends"})
    dataset = replace(simulation.dataset, groups=groups.to_dict())
    result = fit(dataset, MODELS["mtGPCM_RSt"], Sampler(chains=2, warmup=200, draws=400), threads=2)
    means = result.tree["posterior"]["group_gamma"]
    contrast = means.sel(group="middle") - means.sel(group="ends")
    true = gamma[groups == "middle"].mean() - gamma[groups == "ends"].mean()
    assert 0 < contrast.quantile(0.005) < true < contrast.quantile(0.995)
    assert result.tree["posterior"]["group_theta"].dims == ("chain", "draw", "group", "trait")
