"""The default run. It reuses results/paper when that is up to date."""

import json

import numpy as np
import pandas as pd
import pytest
from snakemake_runs import snakemake

from mtirt.io.tables import read_own_csv
from mtirt.locations import ROOT

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def study():
    run = snakemake(ROOT, "--cores", "all")
    assert run.code == 0, run.text
    return ROOT / "results/paper"


def gamma(path):
    return read_own_csv(path).query("parameter == 'gamma'").set_index("person")


def test_every_fit_converges(study):
    assert len(pd.read_csv(study / "data/ratings.csv")) == 31_950
    fits = {p.parent.name: json.loads(p.read_text()) for p in study.glob("*/diagnostics.json")}
    print(pd.DataFrame(fits).T[["rhat_max", "ess_bulk_min", "divergences", "attempts"]])
    assert [fit["converged"] for fit in fits.values()] == [True] * 9


def test_multitask_style_is_the_true_one_and_is_more_precise(study):
    true = gamma(study / "data/true_persons.csv")
    shared = gamma(study / "mtGPCM_RSt/persons.csv")
    r = np.corrcoef(shared["mean"], true[true["task"].isna()].loc[shared.index, "value"])[0, 1]
    single = gamma(study / "GPCM_RSt/persons.csv").groupby("task")["sd"].mean()
    print(f"r {r:.3f}; posterior SD {shared['sd'].mean():.3f}, in single tasks:\n{single}")
    assert r >= 0.95
    assert shared["sd"].mean() < single.min()
