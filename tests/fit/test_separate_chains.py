import json
from dataclasses import asdict

import pytest
import xarray as xr

from mtirt.config.settings import Sampler
from mtirt.ratings.data.simulate import simulate
from mtirt.ratings.fit.separate import gather_chains, sample_chain, warm_up
from mtirt.ratings.study import fit_model
from mtirt.sampling.draws import open_posterior


# Too few draws for the rule, so the first are continued, and the second start afresh.
@pytest.mark.parametrize("sampler", [Sampler(2, 130, 150), Sampler(2, 20, 10)])
def test_chains_as_separate_jobs_give_the_numbers_of_one_job(tmp_path, sampler):
    data = tmp_path / "ratings.csv", tmp_path / "codebook.json"
    simulate("quick", 1, persons=12).dataset.write(*data)
    settings = {
        "model": "mtPCM_RSt",
        "priors": "pooled",
        "prior_scales": {},
        "style_weights": "centred",
        "sampler": asdict(sampler),
        "label": "test",
    }
    one, many = (
        {"posterior": tmp_path / f"{name}.nc", "diagnostics": tmp_path / f"{name}.json"}
        for name in ("one", "many")
    )
    fit_model(*data, threads=1, **one, **settings)
    state, chains = tmp_path / "state", {str(chain): tmp_path / str(chain) for chain in (1, 2)}
    warm_up(*data, state, 2, **settings)
    for chain, file in chains.items():
        sample_chain(state, int(chain), file, 2)
    gather_chains(*data, state, chains, threads=2, **many, **settings)

    with open_posterior(one["posterior"]) as first, open_posterior(many["posterior"]) as second:
        xr.testing.assert_identical(first, second)
    first, second = (json.loads(files["diagnostics"].read_text()) for files in (one, many))
    assert first["attempts"] == 2
    assert first | {"sampler_seconds": 0} == second | {"sampler_seconds": 0}
