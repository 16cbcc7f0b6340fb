import numpy as np
from stan_points import ALL_TERMS, complete_dataset, problem_for

from mtirt.config.settings import Sampler
from mtirt.sampling.compile import build_program
from mtirt.sampling.nuts import continue_nuts, run_nuts


def test_thinning_hides_no_divergence():
    problem = problem_for(complete_dataset(), ALL_TERMS, "pooled")
    sampler = Sampler(chains=2, warmup=20, draws=8)
    run = run_nuts(build_program("ratings"), problem, sampler, ["gamma"], 1, "test")
    run.statistics["diverging"][:] = 0
    run.statistics["step_size"][:] = 1000  # so that every iteration diverges
    longer = continue_nuts(run, 10, thin=4)
    assert longer.draws["gamma"].shape[:2] == (2, 12)
    np.testing.assert_array_equal(longer.statistics["diverging"].sum(axis=1), [40, 40])
