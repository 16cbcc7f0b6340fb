"""The workflow on a real Slurm. ./run slurm-test starts a private one and runs these."""

import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from snakemake_runs import snakemake

from mtirt.locations import EXAMPLES, WORKFLOW

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif("MTIRT_PRIVATE_SLURM" not in os.environ, reason="use ./run slurm-test"),
]

QUICK = yaml.safe_load((EXAMPLES / "quick.yaml").read_text())
TABLE = "results/quick/table3.csv"
SEPARATE, CANCELLED = "mtGPCM_RSt", "GPCM_RSt"
# The private Slurm has no accounting, and need not be spared frequent questions.
ON_SLURM = [
    *("--profile", WORKFLOW / "profiles/slurm", "--slurm-no-account"),
    *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1"),
    *("--seconds-between-status-checks", "1", "--latency-wait", "5"),
]


def slurm_jobs():
    """List every job so far, oldest first, as (id, state, memory, comment)."""
    command = ["squeue", "--noheader", "--states=all", "--sort=i", "--format=%i|%T|%m|%k"]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [line.split("|") for line in lines]


def jobs_of(rule, model):
    wanted = re.compile(rf"rule_{rule}_wildcards_quick_{model}(_\d+)?")
    return [job for job in slurm_jobs() if wanted.fullmatch(job[3])]


def cancel_while_sampling(folder, run):
    log = folder / f"results/quick/logs/fit.{CANCELLED}.log"
    while not run.done():
        running = [job[0] for job in jobs_of("fit", CANCELLED) if job[1] == "RUNNING"]
        if running and log.exists() and log.stat().st_size:
            subprocess.run(["scancel", *running], check=True)
            return
        time.sleep(0.1)


@pytest.fixture(scope="module")
def local_run(tmp_path_factory):
    """It goes on meanwhile, since the runs on Slurm mostly wait."""
    folder = tmp_path_factory.mktemp("local")
    with ThreadPoolExecutor() as pool:
        yield folder, pool.submit(snakemake, folder, TABLE, "--cores", "1", config=QUICK)


@pytest.fixture(scope="module")
def local(local_run, cluster):
    folder, run = local_run
    assert run.result().jobs["fit"] == 3
    return folder


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, local_run):
    """Fit one model by separate chains, then the others, of which one is cancelled once."""
    folder = tmp_path_factory.mktemp("cluster")
    posterior = f"results/quick/{SEPARATE}/posterior.nc"
    first = snakemake(folder, posterior, *ON_SLURM, config=QUICK | {"separate_chains": True})
    assert first.code == 0, first.text
    with ThreadPoolExecutor() as pool:
        run = pool.submit(snakemake, folder, TABLE, *ON_SLURM, config=QUICK)
        cancel_while_sampling(folder, run)
    assert run.result().code == 0, run.result().text
    return folder


def test_table3_is_that_of_a_local_run(local, cluster):
    assert (cluster / TABLE).read_text() == (local / TABLE).read_text()


def test_each_chain_was_a_job_and_the_fit_was_kept_when_the_setting_changed(cluster):
    assert [job[1] for job in jobs_of("sample_chain", SEPARATE)] == ["COMPLETED"] * 4
    assert len(jobs_of("gather_chains", SEPARATE)) == 1
    assert jobs_of("fit", SEPARATE) == []
    assert list(cluster.glob("results/**/*.pickle")) == []


def test_a_cancelled_fit_is_submitted_again_with_twice_the_memory(cluster):
    first, second = jobs_of("fit", CANCELLED)
    assert (first[1], second[1]) == ("CANCELLED", "COMPLETED")
    assert int(second[2].removesuffix("M")) == 2 * int(first[2].removesuffix("M"))
    assert len(jobs_of("fit", "GPCM")) == 1


@pytest.mark.parametrize("model", [SEPARATE, CANCELLED])
def test_every_rating_and_diagnostic_is_that_of_a_local_run(local, cluster, model):
    here, there = (folder / "results/quick" / model for folder in (local, cluster))
    assert (there / "ratings.csv").read_bytes() == (here / "ratings.csv").read_bytes()
    one, other = (json.loads((each / "diagnostics.json").read_text()) for each in (here, there))
    assert one | {"sampler_seconds": 0} == other | {"sampler_seconds": 0}


def test_small_jobs_stay_local_and_the_program_is_compiled_by_one_job(cluster):
    comments = [job[3] for job in slurm_jobs()]
    assert sum(comment.startswith("rule_compile") for comment in comments) == 1
    assert not any("table3" in comment or "rule_measure" in comment for comment in comments)
