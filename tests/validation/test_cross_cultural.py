"""Item bias and covariates against a simulated truth, and vignettes and bias on real data."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control
from snakemake_runs import snakemake
from statsmodels.miscmodels.ordinal_model import OrderedModel

import mtirt
from cultures.culture_cases import EFFECTS, PARAMETERS, survey
from mtirt.config.settings import Sampler
from mtirt.ratings.checks.predictive import thin
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.model import MODELS
from mtirt.ratings.scores.bias import item_bias
from mtirt.ratings.scores.groups import GroupPairs
from mtirt.ratings.scores.traits import covariate_effects
from mtirt.sampling.compile import build_program

pytestmark = pytest.mark.long
MODEL, REPLICATIONS = MODELS["mtGPCM_RStj"], 20
BIAS = {"calm1": 0.6, "calm5": 0.6}


def ordinal_regression_flags(frame, tasks):
    """Each item on its scale's rest score and the group, at the same false discovery rate."""
    p_values = []
    for name, task in tasks.items():
        items = frame.filter(regex=f"^{name}")
        keyed = items.assign(**{item: 6 - items[item] for item in task["reversed"]})
        for item in items:
            rest = keyed.drop(columns=item).mean(axis=1)
            design = np.column_stack([frame["culture"] == "b", rest - rest.mean()])
            model = OrderedModel(items[item].to_numpy(), design, distr="logit")
            p_values.append(model.fit(method="bfgs", disp=False).pvalues[0])
    return false_discovery_control(p_values) < 0.05


def replicate(seed):
    """The first replications have no biased item."""
    bias = BIAS if seed >= REPLICATIONS else {}
    frame, tasks = survey(seed, bias=bias)
    persons = frame.set_index("person")
    long = (
        persons.filter(regex=r"\d$")
        .stack()
        .rename_axis(["person", "item"])
        .reset_index(name="rating")
    )
    long = long.assign(task=long["item"].str.rstrip("0123456789")).astype({"rating": "Int64"})
    codebook = [Task(name, 1, 5, task["reversed"]) for name, task in tasks.items()]
    covariates = {"age": persons["age"].astype(float).to_dict(), "hand": persons["hand"].to_dict()}
    dataset = Dataset(long, codebook, True, persons["culture"].to_dict(), {}, covariates)
    fitted = fit(dataset, MODEL, Sampler(method="laplace", seed=seed))
    items = item_bias(dataset, thin(fitted.tree, 200).posterior, GroupPairs(dataset, "a"))
    items = items.assign(biased=items["item"].isin(list(bias)), with_bias=bool(bias))
    items["peer"] = np.nan if bias else ordinal_regression_flags(frame, tasks) * 1.0
    effects = covariate_effects(dataset, fitted.tree["posterior"].to_dataset(), MODEL)
    true = [
        EFFECTS[r.covariate][PARAMETERS.index((r.parameter, r.scale))] for r in effects.itertuples()
    ]
    effects["covered"] = (effects["low"] < true) & (true < effects["high"])
    return items, effects.assign(passed=fitted.diagnostics["converged"])


@pytest.fixture(scope="module")
def replications():
    build_program("ratings")
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        return list(map(pd.concat, zip(*pool.map(replicate, range(2 * REPLICATIONS)), strict=True)))


def test_style_is_not_taken_for_bias_and_bias_is_found(replications):
    items = replications[0].assign(covers_zero=lambda t: (t["low"] < 0) & (t["high"] > 0))
    rates = items.groupby(["with_bias", "biased"])[["flagged", "peer", "covers_zero"]].mean()
    print(f"\n{rates}")
    assert rates["flagged"][:, False].max() <= 0.05 and rates["flagged"][True, True] >= 0.8


def test_intervals_cover_the_covariates_effects(replications):
    effects = replications[1]
    print(
        f"\n{effects.groupby('parameter')['covered'].mean()}", effects[["covered", "passed"]].mean()
    )
    assert 0.92 <= effects["covered"].mean() <= 0.98


def run(folder, study):
    done = snakemake(folder, "--cores", "all", config={"studies": {"s": study}})
    assert done.code == 0, done.text
    return mtirt.open_study(folder / "results/s")


def test_vignettes_put_china_below_mexico(shared_data, tmp_path):
    task = {"scale": [1, 5], "items": ["xsay*"], "vignettes": [f"xsay{n}" for n in range(1, 6)]}
    settings = {"ratings": str(shared_data / "ratings/efficacy.csv"), "columns": {"person": "id"}}
    settings |= {"missing": [0], "group": "country", "reference_group": "Mexico"}
    study = run(tmp_path, settings | {"tasks": {"say": task}})
    china = study.group_contrasts.query("measure == 'scale_score'").set_index("version")
    print(f"\n{study}\n{china[['difference', 'low', 'high']]}")
    assert study.recommendation["model"] and study.recommendation["converged"]
    assert china.loc["raw", "low"] > 0 > china.loc["corrected", "difference"]
    trait = study.group_contrasts.query("measure == 'theta' and version == 'corrected'")
    assert trait["high"].item() < 0


def test_the_items_biased_by_age_include_published_ones(shared_data, tmp_path):
    settings = {"ratings": str(shared_data / "ratings/anxiety.csv"), "columns": {"person": "id"}}
    settings |= {"group": "age", "models": [MODEL.name]}
    study = run(tmp_path, settings | {"tasks": {"anxiety": {"scale": [1, 5], "items": ["R*"]}}})
    bias = study.dif.sort_values("p_value")
    print(f"\n{bias[['item', 'difference', 'q_value', 'flagged']].head(12)}")
    flagged = set(bias["item"][bias["flagged"]])
    assert study.recommendation["converged"]
    assert 2 * len(flagged & {"R6", "R9", "R11", "R18", "R24"}) > len(flagged)
