import numpy as np
import pytest

from mtirt.sampling.diagnostics import judge


def independent(chains=4):
    rng = np.random.default_rng(0)
    return {name: rng.normal(size=(chains, 1000, 3)) for name in ("theta", "beta")}


@pytest.mark.parametrize("chains", [1, 4])
def test_independent_draws_and_constants_converge(chains):
    draws = independent(chains) | {"alpha": np.ones((chains, 1000, 1))}
    assert judge(draws, ["theta"], divergences=0).faults == []


def test_one_divergence_is_a_fault():
    assert judge(independent(), ["theta"], divergences=1).faults == ["1 divergent transitions"]


def test_a_chain_apart_in_any_parameter_is_a_fault():
    draws = independent()
    draws["beta"][0, :, 2] += 1
    (fault,) = judge(draws, ["theta"], divergences=0).faults
    assert fault.startswith("R-hat") and fault.endswith("beta")


def test_low_ess_counts_for_person_parameters_only():
    draws = independent()
    draws["beta"] = np.repeat(draws["beta"][:, ::20], 20, axis=1)
    assert judge(draws, ["theta"], 0).ess_bulk_min > 3000
    assert judge(draws, ["theta", "beta"], 0).faults[-1].startswith("bulk ESS")


@pytest.mark.parametrize(
    "draws", [np.random.default_rng(0).normal(size=(2, 2, 1)), np.ones((2, 9, 1))]
)
def test_draws_that_cannot_be_judged_do_not_pass(draws):
    assert judge({"theta": draws}, ["theta"], 0).faults
