"""Entry point of the decide stage."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from mtirt.data.dataset import Dataset, read_own_csv
from mtirt.decide.comparison import compare_models, ranked_models
from mtirt.decide.population import read_for_transfer
from mtirt.decide.rule import candidate, harmed_tasks, recommend, withhold
from mtirt.decide.transfer import Transfer, transfer_test
from mtirt.job_log import progress
from mtirt.models import MODELS
from mtirt.norms.held_out import Correction, held_out_validity, without_correction
from mtirt.norms.stimuli import Stimuli, stimulus_tasks
from mtirt.own_csv import write_csv
from mtirt.predict.correction import RemoveShift
from mtirt.predict.tables import read_converged, write_flagged
from mtirt.settings.fitting import PRIOR_PRESETS


def decide(
    ratings: Path,
    codebook: Path,
    pointwise: dict[str, Path],
    diagnostics: dict[str, Path],
    posterior: dict[str, Path],
    correct_with: str,
    remove_shift: RemoveShift,
    stimuli: Stimuli,
    priors: str,
    prior_scales: dict[str, float],
    style_weights: str,
    seed: int,
    label: str,
    comparison: Path,
    transfer: Path,
    reliability: Path,
    held_out: Path,
    recommendation: Path,
) -> None:
    """Compare the models, test the best multitask one, and try it on held-out raters."""
    dataset = Dataset.read(ratings, codebook)
    compared = compare_models(
        {model: _read_pointwise(pointwise[model]) for model in sorted(pointwise)},
        {model: read_converged(path) for model, path in diagnostics.items()},
        [task.name for task in dataset.tasks],
    )
    ranked = ranked_models(compared)
    tested = Transfer.untested()
    if best := candidate(ranked):
        fitted = read_for_transfer(posterior[best], len(dataset.persons))
        tested = transfer_test(dataset, fitted, remove_shift)
    n_tasks = len(set(dataset.task_index[dataset.category >= 0]))
    decision = recommend(ranked, tested.table, n_tasks, correct_with, dataset.simulated)

    decision, correction = replace(decision, stimuli=stimulus_tasks(dataset, stimuli)), None
    if decision.model:
        scales = PRIOR_PRESETS[priors](**prior_scales)
        correction = Correction(MODELS[decision.model], scales, style_weights, remove_shift)
    validity = held_out_validity(dataset, decision.stimuli, correction, seed)
    decision = withhold(decision, harmed_tasks(validity), n_tasks)

    write_flagged(
        without_correction(validity, decision.withheld), True, dataset.simulated, held_out
    )
    write_csv(compared.assign(simulated=dataset.simulated), comparison, float_format="%.10g")
    # Only a converged model is ever tested.
    write_flagged(tested.table, True, dataset.simulated, transfer)
    write_flagged(tested.reliability, True, dataset.simulated, reliability)
    decision.write(recommendation)
    say = progress.warning if decision.model and not decision.converged else progress.info
    say("%s%s: %s", label, " (simulated)" * dataset.simulated, decision.reason)


def _read_pointwise(path: Path) -> pd.DataFrame:
    """Every model's table is held at once, so the ids are kept as codes."""
    table = read_own_csv(path, columns=["person", "task", "elpd_loo", "pareto_k", "pareto_k_limit"])
    return table.astype({"person": "category", "task": "category"})
