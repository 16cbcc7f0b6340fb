import json

import pytest
import xarray as xr
from planned_studies import do, rating_study, write_data

from mtirt.config.settings import Sampler
from mtirt.pipeline import rating_jobs as jobs
from mtirt.ratings.data.simulate import simulate
from mtirt.sampling.draws import open_posterior


# Too few draws for the rule, so the first are continued, and the second start afresh.
@pytest.mark.parametrize("sampler", [Sampler(2, 130, 150), Sampler(2, 20, 10)])
def test_chains_as_separate_jobs_give_the_numbers_of_one_job(tmp_path, sampler):
    study, model = rating_study("mtPCM_RSt", sampler=sampler), "mtPCM_RSt"
    for name in ("one", "many"):
        write_data(simulate("quick", 1, persons=12).dataset, tmp_path / name)
    one = do(jobs.fit(study, tmp_path / "one", model))
    do(jobs.warm_up(study, tmp_path / "many", model), threads=2)
    for chain in "12":
        do(jobs.sample_chain(study, tmp_path / "many", model, chain), threads=2)
    many = do(jobs.gather_chains(study, tmp_path / "many", model), threads=2)

    with open_posterior(one[0]) as first, open_posterior(many[0]) as second:
        xr.testing.assert_identical(first, second)
    first, second = (json.loads(files[1].read_text()) for files in (one, many))
    assert first["attempts"] == 2
    assert first | {"sampler_seconds": 0} == second | {"sampler_seconds": 0}
