from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods_studies import TOO_SHORT, diagnostics

from mtirt.config.settings import Sampler
from mtirt.labels.fit.fitting import LabelConvergence
from mtirt.render.blocks import plain
from mtirt.render.convergence import FitRecord, convergence_answer, page_flags, sampler_section

STUDY = {"sampler": asdict(Sampler())}
VOTE = {"majority_vote": {"converged": True, "rhat_max": None, "gradient_evaluations": 0}}
MIXED = {"PCM": diagnostics(), "GPCM": diagnostics(**TOO_SHORT), "mtPCM_RSt": diagnostics()}


def test_converged_fits_give_their_worst_figures_and_the_vote_is_no_fit():
    fits = {"a": diagnostics(rhat_max=1.0312), "b": diagnostics(ess_bulk_min=401.9), **VOTE}
    answer = convergence_answer(fits, ["a"])
    assert (answer.headline, answer.tone) == ("Both fits converged.", "good")
    assert "R-hat is 1.031" in plain(answer.detail)
    assert "size is 401 " in plain(answer.detail)
    assert len(sampler_section(fits, STUDY).blocks[0].rows) == 2


def test_a_failure_is_worse_where_the_result_relies_on_it():
    aside, relied = (convergence_answer(MIXED, [model]) for model in ("mtPCM_RSt", "GPCM"))
    assert (aside.tone, relied.tone) == ("caution", "bad")
    assert aside.headline.startswith("1 of the 3 fits did not converge")
    assert relied.headline.endswith("relies on GPCM.")
    for answer in (aside, relied):
        assert "GPCM: effective sample size of 123 for theta." in plain(answer.detail)


def test_it_is_bad_if_nothing_converged_even_with_no_correction():
    assert convergence_answer({"GPCM": MIXED["GPCM"], **VOTE}, []).tone == "bad"


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (
            {"ess_bulk_min": 399.9},
            "In the config, under sampler, raise draws above 3000,",
        ),
        ({"rhat_max": 1.05}, "raise warmup above 500 and draws above 3000,"),
        ({"divergences": 2}, "raise adapt_delta above 0.8,"),
        ({"label_switching": True}, "Some known labels"),
        ({"grid_nodes": 64, "grid_error": 0.3}, "take m out of models"),
    ],
)
def test_the_advice_fits_the_fault(fault, advice):
    failed = diagnostics({"draws": 3000}, converged=False, **fault)
    assert advice in plain(convergence_answer({"m": failed}, ["m"]).detail)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.floats(1.04, 1.06) | st.just(1.05),
    st.floats(398, 402) | st.just(400.0),
    st.integers(0, 1),
    st.booleans(),
    st.floats(0, 0.5) | st.just(0.25),
)
def test_the_reasons_are_those_of_the_fit_itself(rhat, ess, divergences, switched, grid_error):
    judged = LabelConvergence(rhat, "a", ess, "b", divergences, switched, [0], 9, grid_error)
    fit = FitRecord("m", {"converged": not judged.faults, **asdict(judged)})
    others = [fault for fault in judged.faults if "grid" not in fault]
    assert len(fit.faults) == len(others or judged.faults)
    assert ("grid" in fit.reasons) == (others == [] != judged.faults)
    assert "no reason" not in fit.reasons
    assert (fit.rhat < 1.05, fit.ess >= 400) == (rhat < 1.05, ess >= 400)


def test_the_draws_kept_allow_for_thinning_and_dropped_chains():
    # 50 iterations thinned to 13, and 200 more thinned to 50.
    extended = diagnostics({"draws": 250}, thin=4, attempts=2, chains_used=[0, 2, 3], depth_limit=6)
    table = sampler_section({"m": extended}, STUDY).blocks[0]
    assert table.rows == [["m", "yes", 1.004, 1500, 0, 3 * 63, 2, 6, 0]]


def test_run_times_do_not_change_the_section():
    slower = {model: own | {"sampler_seconds": 9.0} for model, own in MIXED.items()}
    assert sampler_section(slower, STUDY) == sampler_section(MIXED, STUDY)


@pytest.mark.parametrize("value", [None, float("nan"), float("inf")])
def test_figures_that_could_not_be_computed_read_as_a_failure(value):
    for recorded in ({}, diagnostics(converged=False, rhat_max=value, ess_bulk_min=value)):
        answer = convergence_answer({"m": recorded}, ["m"])
        assert answer.tone == "bad"
        assert "too few draws to judge" in plain(answer.detail)
        row = sampler_section({"m": recorded}, STUDY).blocks[0].rows[0]
        assert row[:4] == ["m", "NO", None, None]


def test_flags_name_simulated_data_and_each_failed_fit():
    assert page_flags(False, {"PCM": diagnostics(), **VOTE}, []) == []
    crashed, simulated, failed = page_flags(True, MIXED, ["PCM_RSt"])
    assert plain(crashed.text).startswith("PCM_RSt crashed.")
    assert plain(simulated.text).startswith("Simulated data.")
    assert (plain(failed.text)[:22], failed.tone) == ("GPCM did not converge.", "bad")
