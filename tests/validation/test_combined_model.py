"""The combined model against the paper's multitask models, on answers that no fit has seen."""

import numpy as np
import pytest

from mtirt.config.settings import Sampler
from mtirt.config.sources import Source
from mtirt.ratings.data.ingest import read_sources
from mtirt.ratings.decide.cross_validation import assign_folds, fit_held_out
from mtirt.ratings.model import MODELS, TABLE3_MODELS
from mtirt.ratings.settings import RatingsFile

pytestmark = pytest.mark.long

TASKS = {
    "emobank": ["valence", "arousal", "dominance"],
    "soundtracks": ["valence", "energy", "tension"],
}
# The rivals only have to predict, which takes fewer draws.
RIVAL_SAMPLER = Sampler(chains=2, warmup=400, draws=500)


def report(name, model, result, combined):
    fit, excess = result.diagnostics, result.log_loss - combined.log_loss
    print(
        f"{name} {model}: log loss {result.log_loss.mean():.4f}, above the combined model by "
        f"{excess.mean():.4f} (SE {excess.std(ddof=1) / np.sqrt(len(excess)):.4f}); converged "
        f"{fit['converged']}, R-hat {fit['rhat_max']:.3f}, ESS {fit['ess_bulk_min']:.0f}, "
        f"{fit['divergences']} divergences, {fit['sampler']['draws']} draws a chain",
        flush=True,
    )


@pytest.mark.parametrize("name", TASKS)
def test_the_combined_model_converges_and_predicts_best(shared_data, name):
    tasks = [{"name": task, "low": 1, "high": 9} for task in TASKS[name]]
    source = Source([str(shared_data / "ratings" / f"{name}.csv")])
    dataset = read_sources(RatingsFile([source], tasks)).dataset
    blanked = assign_folds(dataset, 10, 1) == 1
    combined = fit_held_out(dataset, blanked, MODELS["mtGPCM_RStj"], Sampler(), threads=2)
    report(name, "mtGPCM_RStj", combined, combined)
    losses = {}
    for model in (model for model in TABLE3_MODELS if MODELS[model].multitask):
        rival = fit_held_out(dataset, blanked, MODELS[model], RIVAL_SAMPLER, threads=2)
        report(name, model, rival, combined)
        losses[model] = rival.log_loss.mean()
    assert combined.diagnostics["converged"]
    assert len(losses) == 4
    assert combined.log_loss.mean() < min(losses.values())
