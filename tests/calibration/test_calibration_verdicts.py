"""The check passes a posterior that is known to be right, and catches wrong ones."""

import numpy as np
import pandas as pd
import pytest
from arviz_stats.ecdf_utils import simulate_confidence_bands
from hypothesis import given, settings
from hypothesis import strategies as st

from mtirt.simulation.calibration import (
    EXPECTED,
    Band,
    calibration_text,
    rank_truth,
    summarise,
    write_report,
)


@pytest.fixture(scope="module")
def ranks():
    """Six means with a N(0, 1) prior and an observation each. Only theta's posterior is right."""
    faults = {"theta": (0, 1), "beta": (0.5, 1), "alpha": (0, 0.5), "gamma": (0, 2)}
    rng, tables = np.random.default_rng(1), []
    for replication in range(200):
        truth = rng.normal(size=6)
        mean, z = rng.normal(truth) / 2, rng.normal(size=(400, 6))
        draws = {name: mean + (shift + k * z) / np.sqrt(2) for name, (shift, k) in faults.items()}
        # The prior itself has uniform ranks, which only a quantity that involves the data exposes.
        truths = dict.fromkeys(faults, truth) | {"tau": truth}
        draws["tau"] = z
        for values in (truths, draws):
            values["log_likelihood"] = -((values["tau"] - 2 * mean) ** 2).sum(axis=-1) / 2
        tables.append(rank_truth(truths, draws, replication))
    table = pd.concat(tables, ignore_index=True)
    return table.assign(model="toy", converged=table["replication"] != 7, simulated=True)


def test_the_conjugate_posterior_passes_and_faulty_ones_fail(ranks):
    summary = summarise(ranks).set_index("family")
    assert set(summary.index[summary["within_band"]]) == {"theta", "tau"}
    assert summary.loc["theta", "coverage_on_target"]
    assert not summary.loc[["alpha", "gamma"], "coverage_on_target"].any()
    assert summary.loc["alpha", "coverage_95"] == pytest.approx(0.673, abs=0.04)  # P(|z| < 0.98)
    assert summary.loc["beta", "mean_rank"] == pytest.approx(0.362, abs=0.03)  # Φ(−0.5 / √2)
    assert summary["band_level"].sum() == pytest.approx(0.05)


def test_one_member_of_a_family_is_tested_in_rotation(ranks):
    tested = ranks[ranks["tested"]]
    assert tested.groupby(["family", "replication"]).size().tolist() == [1] * 6 * 200
    assert tested.query("family == 'beta'")["member"].head(7).tolist() == [1, 2, 3, 4, 5, 6, 1]


def test_the_report_names_failures_and_unconverged_fits(ranks, tmp_path):
    bad = np.arange(200) == 7
    fits = pd.DataFrame({"divergences": 3 * bad, "mixed": True, "converged": ~bad})
    tables = [summarise(ranks), ranks, fits.assign(model="toy", simulated=True)]
    text = calibration_text(*tables)
    assert "outside their band: beta of toy, alpha of toy, gamma of toy, log_likelihood" in text
    assert "1 did not converge: 1 had divergences (3 in all)" in text
    files = [tmp_path / name for name in ("summary", "ranks", "fits", "md", "pdf", "png")]
    for table, file in zip(tables, files, strict=False):
        table.to_csv(file, index=False)
    write_report(*files)
    assert files[3].read_text() == text
    assert files[4].read_bytes().startswith(b"%PDF")


def test_uniform_ranks_leave_the_band_as_often_as_stated():
    band, rng = Band.simultaneous(200, 0.05), np.random.default_rng(2)
    left = np.mean([not band.holds(each) for each in rng.integers(100, size=(10_000, 200))])
    assert band.chance_of_leaving() == pytest.approx(0.05, abs=0.002)
    assert left == pytest.approx(band.chance_of_leaving(), abs=0.007)


def test_the_band_is_that_of_arviz():
    level = 1 - simulate_confidence_bands(200, 1, EXPECTED, 0.8, 1000, np.random.default_rng(3))
    ours, theirs = Band.simultaneous(200, 0.2), Band.pointwise(200, level)
    assert np.abs([ours.lower - theirs.lower, ours.upper - theirs.upper]).max() <= 1


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.integers(2, 600), st.floats(0.0005, 0.2))
def test_a_band_never_exceeds_its_level(size, level):
    assert -1e-9 <= Band.simultaneous(size, level).chance_of_leaving() <= level
