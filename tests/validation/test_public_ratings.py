"""Real ratings through the whole workflow, into results/validation."""

import json

import numpy as np
import pandas as pd
import pytest
from snakemake_runs import snakemake

from mtirt.io.tables import read_own_csv
from mtirt.locations import ROOT
from mtirt.ratings.model import TABLE3_MODELS

pytestmark = pytest.mark.long


def run_study(shared_data, name, tasks, scale, models):
    folder = ROOT / "results/validation" / name
    folder.mkdir(parents=True, exist_ok=True)
    study = {
        "ratings": str(shared_data / "ratings" / f"{name}.csv"),
        "tasks": {task: {"scale": list(scale)} for task in tasks},
        "models": list(models),
    }
    run = snakemake(folder, "--cores", "all", config={"studies": {name: study}})
    assert run.code == 0, run.text
    results = folder / "results" / name
    fits = {m: json.loads((results / m / "diagnostics.json").read_text()) for m in models}
    print(pd.DataFrame(fits).T[["rhat_max", "ess_bulk_min", "divergences", "attempts"]])
    assert [model for model, fit in fits.items() if not fit["converged"]] == []
    return results


@pytest.mark.parametrize(
    ("name", "tasks"),
    [
        ("emobank", ["valence", "arousal", "dominance"]),
        ("soundtracks", ["valence", "energy", "tension"]),
    ],
)
def test_all_eight_models_converge_and_reach_table_and_figures(shared_data, name, tasks):
    results = run_study(shared_data, name, tasks, (1, 9), TABLE3_MODELS)
    table = pd.read_csv(results / "table3.csv", index_col="model")
    print(table[["loo", "loo_se", "pareto_k_high"]])
    assert np.isfinite(table[["waic", "loo", *(f"{task}_icc" for task in tasks)]]).all(axis=None)
    assert len(list(results.glob("figures/fig[23].p??"))) == 4


def test_style_matches_tam_on_the_tenseness_items(shared_data):
    results = run_study(shared_data, "tenseness", ["tenseness"], (1, 5), ["PCM_RSt"])
    ours = read_own_csv(results / "PCM_RSt/persons.csv").query("parameter == 'gamma'")
    both = ours.merge(read_own_csv(shared_data / "reference/tenseness_tam_gamma.csv"), on="person")
    r = both["mean"].corr(both["gamma"])
    print(f"r with TAM {r:.4f}; SD {both['mean'].std():.3f}, TAM's {both['gamma'].std():.3f}")
    assert len(both) == 2042
    assert r >= 0.99
