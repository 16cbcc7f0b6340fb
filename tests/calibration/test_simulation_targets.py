"""The optional targets in the workflow."""

import pandas as pd
import pytest
from snakemake_runs import snakemake

from mtirt.simulation.calibration import run_batch


def test_the_targets_split_into_jobs_beside_studies_of_the_same_names(tmp_path):
    study = {"simulate": {"design": "quick"}, "models": ["PCM"]}
    config = {
        "studies": {"planner": study, "calibration": study},
        "calibration": {"replications": 51},
        "planner": {"persons": [10, 20], "items": [0, 5, 10]},
    }
    jobs = snakemake(tmp_path, "-n", "all", "calibration", "planner", config=config).jobs
    assert [jobs[rule] for rule in ("fit", "calibration_batch", "planner_cell")] == [2, 6, 6]


@pytest.mark.long
def test_a_replication_does_not_depend_on_its_batch(tmp_path):
    for first in (1, 2):
        run_batch("PCM", 1, first, 2, tmp_path / f"ranks{first}", tmp_path / f"fits{first}")
    second = pd.read_csv(tmp_path / "ranks1").query("replication == 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(second, pd.read_csv(tmp_path / "ranks2"))
