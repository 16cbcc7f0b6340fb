"""Single precision, tiles and reading in blocks must leave the results as they are."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from arviz_stats.base import array_stats

from mtirt.core.errors import InputError
from mtirt.io import tables
from mtirt.ratings.data.dataset import Task
from mtirt.ratings.decide.laplace import read_for_transfer
from mtirt.ratings.fit import posterior as stored
from mtirt.ratings.fit.posterior import EFFECTS
from mtirt.ratings.model import MODELS
from mtirt.ratings.predict import probabilities as odds
from mtirt.ratings.predict import tiles
from mtirt.ratings.predict.correction import corrected_category, with_item_pull
from mtirt.ratings.predict.parameters import item_table, person_table
from mtirt.ratings.predict.predictions import predict
from mtirt.ratings.predict.probabilities import Predictor, chunks
from mtirt.ratings.scores.versions import style_free_answers
from mtirt.sampling.psis import CRITERIA, pointwise_criteria, smoothed_loo
from predict.predict_cases import (
    COMBINED,
    TASKS,
    log_likelihood,
    random_posterior,
    small_dataset,
    write_fit,
)

DATA = small_dataset([*TASKS, Task("parts", 0, 20, ["i1"], True, {"s": ["i1", "i2"]})], 5)
ANSWERED = np.flatnonzero(DATA.category >= 0)


def stored_in_chains(posterior, folder, n_chains):
    """Return a file with a multitask style stored without its column, as a fit stores it."""
    with xr.open_datatree(write_fit(DATA, posterior, folder)) as tree:
        draws = tree["posterior"].to_dataset().load()
        parts = np.split(np.arange(posterior.n_draws), n_chains)
        draws = xr.concat([draws.isel(draw=part) for part in parts], "chain")
        if posterior.model.multitask:
            draws = draws.squeeze("style")
        result = xr.DataTree.from_dict({"/": xr.Dataset(attrs=tree.attrs), "posterior": draws})
    result.to_netcdf(folder / "chains.nc", engine="h5netcdf")
    return folder / "chains.nc"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # of tails over 300 powers of ten long
@pytest.mark.parametrize("spread", [0.5, 3, 40])
@pytest.mark.parametrize("name", ["PCM", "GPCM_RSt", "PCM_RSj", COMBINED.name])
def test_single_precision_matches_log_space(name, spread, monkeypatch):
    posterior = random_posterior(DATA, MODELS[name], 400, spread)
    monkeypatch.setattr(odds, "MOST_IN_DOUBLE", 0)
    result = predict(DATA, posterior, False, 1)
    expected = pointwise_criteria(log_likelihood(DATA, posterior))
    criteria = result.pointwise[list(CRITERIA)].to_numpy()
    np.testing.assert_allclose(criteria[:, :-1], expected[:, :-1], atol=1e-5, rtol=1e-5)
    # Log space cannot resolve the tail of an answer that is all but certain.
    uncertain = expected[:, 1] > 1e-16
    np.testing.assert_allclose(criteria[uncertain, -1], expected[uncertain, -1], atol=1e-4)
    corrected = DATA.category.astype(float)
    for chunk in chunks(DATA, ANSWERED, 400):
        each = Predictor(chunk, with_item_pull(DATA, posterior))
        if each.style_acts:
            pair = each.with_style, each.target(remove_shift=False)
            corrected[chunk.rows] = corrected_category(DATA.category[chunk.rows], *pair)
    found = result.ratings["corrected"][ANSWERED]
    np.testing.assert_allclose(found, DATA.to_rating(corrected)[ANSWERED], atol=2e-5)
    np.testing.assert_allclose(result.ratings.filter(regex="^p_").sum(axis=1), 1, atol=1e-12)


# Gamma keeps the odds of one end against the other. So an answer that is 10,000 times less likely
# than the far end, as in a wider posterior but in no fit, lies on a tie that rounding decides.
@pytest.mark.parametrize("spread", [0.5, 3])
@pytest.mark.parametrize("name", ["GPCM_RSt", "PCM_RSj", COMBINED.name])
def test_the_style_free_answers_hardly_change_in_single_precision(name, spread, monkeypatch):
    posterior = random_posterior(DATA, MODELS[name], 50, spread)
    double = style_free_answers(DATA, posterior, False, 50, 1)
    monkeypatch.setattr(odds, "MOST_IN_DOUBLE", 0)
    single = style_free_answers(DATA, posterior, False, 50, 1)
    np.testing.assert_allclose(single.sd**2, double.sd**2, atol=1e-3, rtol=1e-3)
    assert (single.sets != double.sets).mean() < 1e-3


@pytest.mark.parametrize("name", ["GPCM_RSt", COMBINED.name])
def test_small_tiles_from_a_file_give_the_same_tables(name, tmp_path, monkeypatch):
    posterior = random_posterior(DATA, MODELS[name], 150)
    whole = predict(DATA, posterior, "auto", 1)
    summaries = [table(DATA, posterior) for table in (person_table, item_table)]
    monkeypatch.setattr(tiles, "TILE_VALUES", 150 * 12)
    monkeypatch.setattr(stored, "_BLOCK_VALUES", 150 * 2)
    with stored.open_stored(stored_in_chains(posterior, tmp_path, 2)) as source:
        assert len(list(tiles.tiles(DATA, source, 3))) == 15
        tiled = predict(DATA, source, "auto", 1)
        for table, expected in zip((person_table, item_table), summaries, strict=True):
            pd.testing.assert_frame_equal(table(DATA, source), expected, rtol=1e-12)
    pd.testing.assert_frame_equal(tiled.ratings, whole.ratings, rtol=1e-10)
    pd.testing.assert_frame_equal(tiled.pointwise, whole.pointwise, rtol=1e-10)


def test_the_recovered_icc_gathers_all_tiles(monkeypatch):
    """Steep thresholds leave nothing to chance, so the order of the random numbers is no matter."""
    posterior = random_posterior(DATA, MODELS["mtGPCM_RSt"], 30, 1e6)
    whole = predict(DATA, posterior, "auto", 1).recovered
    monkeypatch.setattr(tiles, "TILE_VALUES", 1)
    pd.testing.assert_frame_equal(predict(DATA, posterior, "auto", 1).recovered, whole)


def test_thinning_on_reading_counts_draws_over_all_chains(tmp_path):
    whole = random_posterior(DATA, COMBINED, 1203)
    thinned = read_for_transfer(stored_in_chains(whole, tmp_path, 3), len(DATA.persons))
    for name in EFFECTS:
        values = getattr(whole, name)
        expected = values[..., ::3] if values.ndim == 3 else values.mean(1, float, keepdims=True)
        np.testing.assert_allclose(getattr(thinned, name), expected, rtol=1e-12)


def test_a_file_of_another_format_is_refused(tmp_path):
    xr.Dataset(attrs={"format_version": 2}).to_netcdf(tmp_path / "new.nc", engine="h5netcdf")
    with pytest.raises(InputError, match="format 2"), stored.open_stored(tmp_path / "new.nc"):
        pass


def test_a_tail_whose_products_overflow_is_still_fitted():
    log_likelihood = np.random.default_rng(0).normal(0, 60, (2, 4000))
    np.testing.assert_allclose(
        smoothed_loo(log_likelihood)[1], array_stats.psislw(log_likelihood)[1], rtol=1e-6
    )


@pytest.mark.parametrize("n_rows", [0, 5])
def test_tables_are_written_as_pandas_writes_them(n_rows, tmp_path, monkeypatch):
    numbers = [np.nan, 1 / 3, -np.inf, 1e-30, 2.0]
    table = pd.DataFrame({"id": ["007", "a,b", 'c"', "気\n分", ""], "x": numbers})[:n_rows]
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 2)
    tables.write_rounded(tables.flagged(table, True, False), tmp_path / "ours.csv")
    expected = table.assign(converged=True, simulated=False).to_csv(
        index=False, float_format="%.10g"
    )
    assert (tmp_path / "ours.csv").read_text(encoding="utf-8") == expected
