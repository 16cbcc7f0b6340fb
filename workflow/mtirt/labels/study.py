"""The stages of a label study, from the data to the result and its scores against gold.

Each takes and returns objects, and its tables say whether their fit converged and whether the data
are simulated. The fit itself is `labels.fit.fitting.fit`; pipeline/label_jobs.py joins them all.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.config.settings import FAST_METHOD
from mtirt.core.arrays import Floats, Indices
from mtirt.core.log import progress
from mtirt.io.findings import name_files, with_cautions
from mtirt.io.tables import flagged
from mtirt.labels.calibration import calibrate
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.data.ingest import check_labels, design_summary
from mtirt.labels.data.item_files import check_gold
from mtirt.labels.data.simulate import SimulatedLabels, log_answers, simulate_design
from mtirt.labels.decide import (
    LabelRecommendation,
    class_columns,
    class_probabilities,
    compare_models,
    in_order,
    is_converged,
    mix_items,
    recommend,
)
from mtirt.labels.fit.posterior import read_label_posterior
from mtirt.labels.fit.variational import read_tallies
from mtirt.labels.gold import RECOMMENDED, calibration_bins, mean_scores, score_items
from mtirt.labels.parameters import Parameters
from mtirt.labels.predict.annotators import annotator_tables
from mtirt.labels.predict.items import (
    coefficient_table,
    item_table,
    predict_items,
    prevalence_table,
)
from mtirt.labels.predict.left_out import predict_fast, replicate_fast
from mtirt.labels.predict.votes import majority_vote, replicate_sampled, vote_check_table
from mtirt.labels.relabel import rank_for_labelling
from mtirt.labels.settings import LabelsFile
from mtirt.sampling.psis import has_high_k

Tables = Mapping[str, pd.DataFrame]
logger = logging.getLogger(__name__)


# The data


def ingest(source: LabelsFile) -> tuple[LabelData, str]:
    """Return the tidy labels, and a text with the summary of the design and the cautions."""
    data, cautions = check_labels(source)
    for caution in cautions:
        logger.warning("%s", caution)
    progress.info(
        f"{name_files(source.files)}: read {len(data.label):,} {'simulated ' * data.simulated}"
        f"labels; items: {len(data.items):,}, annotators: {len(data.annotators):,}, "
        f"classes: {len(data.all_classes):,}"
    )
    return data, with_cautions(design_summary(data), cautions)


def ingest_gold(data: LabelData, file: str, columns: Mapping[str, str]) -> pd.DataFrame:
    table, cautions = check_gold(data, file, columns)
    for caution in cautions:
        logger.warning("%s", caution)
    return table.assign(simulated=True) if data.simulated else table


def simulate(design: str, seed: int) -> tuple[LabelData, list[pd.DataFrame]]:
    """Return the labels, with the tables of gold, of the true annotators and of the true items."""
    drawn, parameters = simulate_design(design, seed)
    data = drawn.data
    n_labels = data.labels_by_annotator
    correct = _chances_of_truth(parameters, drawn)
    gold = {"item": data.items, "truth": np.array(data.classes)[drawn.truth]}
    difficulty = 1 - np.average(correct, axis=0, weights=n_labels)
    tables = (
        gold,
        {"annotator": data.annotators, "n_labels": n_labels, "accuracy": correct.mean(axis=1)},
        {**gold, "difficulty": difficulty, **_alphas(parameters, drawn)},
    )
    return data, [pd.DataFrame(columns).assign(simulated=True) for columns in tables]


def _chances_of_truth(parameters: Parameters, drawn: SimulatedLabels) -> Floats:
    """Return [annotator, item]."""
    items = np.arange(len(drawn.truth))
    answers = (
        log_answers(parameters, np.full_like(items, annotator), drawn.truth, drawn.effects)
        for annotator in range(len(parameters.confusion))
    )
    return np.exp([rows[items, drawn.truth] for rows in answers])


def _alphas(parameters: Parameters, drawn: SimulatedLabels) -> dict[str, Floats]:
    model = parameters.model
    if model.by_class:
        names = [f"alpha_{name}" for name in drawn.data.classes]
        return dict(zip(names, parameters.factors(drawn.effects).T, strict=True))
    if model.has_difficulty:
        return {"alpha": np.exp(drawn.effects[:, 0]) if model.exponential else drawn.effects[:, 0]}
    return {}


# Each model


def predict(
    data: LabelData, posterior: Path, converged: bool, seed: int
) -> dict[str, pd.DataFrame]:
    draws, rng = read_label_posterior(posterior), np.random.default_rng(seed)
    if tallies := read_tallies(posterior, data):
        found, replicates = predict_fast(tallies), replicate_fast(tallies, rng)
    else:
        found, replicates = predict_items(data, draws, seed), replicate_sampled(data, draws, rng)
    by_annotator, by_cell = annotator_tables(data, draws, seed)
    pointwise = {"item": data.items, "elpd": found.elpd, "pareto_k": found.pareto_k}
    pointwise["pareto_k_limit"] = found.pareto_k_limit
    if (data.known >= 0).any():
        pointwise |= dict(zip(class_columns(data.classes), found.unaided.T, strict=True))
    tables = {
        "items": item_table(
            data, found.probabilities, found.difficulty, found.alpha, found.value_of_label
        ),
        "annotators": by_annotator,
        "confusion": by_cell,
        "prevalence": prevalence_table(data, draws),
        "pointwise": pd.DataFrame(pointwise),
        "vote_check": vote_check_table(data, replicates),
        "coefficients": coefficient_table(data, draws),
    }
    fast = bool(tallies)
    return {name: _stamped(own, converged, data.simulated, fast) for name, own in tables.items()}


def _stamped(table: pd.DataFrame, converged: bool, simulated: bool, fast: bool) -> pd.DataFrame:
    table = flagged(table, converged, simulated)
    return table.assign(method=FAST_METHOD) if fast else table


def count_votes(data: LabelData) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """Return the majority's items and annotators, with the diagnostics of sampling nothing."""
    items, annotators = (flagged(table, True, data.simulated) for table in majority_vote(data))
    diagnostics = {
        "converged": True,
        **dict.fromkeys(["rhat_max", "ess_bulk_min"]),
        **dict.fromkeys(["divergences", "gradient_evaluations", "sampler_seconds"], 0),
        "simulated": data.simulated,
    }
    return items, annotators, diagnostics


# The result


@dataclass(frozen=True, eq=False)
class Decision:
    recommendation: LabelRecommendation
    comparison: pd.DataFrame
    items: pd.DataFrame
    annotators: pd.DataFrame
    needs_label: pd.DataFrame


def decide(
    data: LabelData,
    items: Tables,
    annotators: Tables,
    pointwise: Tables,
    diagnostics: dict[str, dict],
    name: str,
) -> Decision:
    """Compare the models and mix them. `items` has the majority's too; `name` is the study's."""
    labelled, known = data.votes.any(axis=1), data.known >= 0
    left_out = {model: in_order(pointwise[model], data.items) for model in sorted(pointwise)}
    # A prediction that failed must not pass for a perfect one when the rest are summed.
    elpd = pd.DataFrame({m: own["elpd"][labelled] for m, own in left_out.items()}).fillna(-np.inf)
    high_k = pd.DataFrame({m: has_high_k(own[labelled]) for m, own in left_out.items()})
    tables = {model: in_order(table, data.items) for model, table in items.items()}
    by_model = {model: class_probabilities(own, data.classes) for model, own in tables.items()}
    compared = {model: own[labelled] for model, own in by_model.items()}
    advice = recommend(elpd, compared, diagnostics, data.simulated)

    unaided = np.zeros(data.votes.shape)
    for model, weight in advice.weights.items():
        # Where classes are known, the table of items has those in place of probabilities.
        unaided += weight * class_probabilities(
            (left_out if known.any() else tables)[model], data.classes
        )
    found = calibrate(data, unaided)
    advice = replace(advice, error_correlation=found.error_correlation, power=found.power)
    chosen = mix_items(data, tables, advice.weights, found.probabilities)
    compared[advice.model] = found.probabilities[labelled]
    described = annotators[advice.leading]
    results = (
        (chosen, advice.model),
        (
            described.drop(columns=["converged", "simulated", "method"], errors="ignore"),
            advice.leading,
        ),
        (rank_for_labelling(chosen[~known], found.probabilities[~known].max(axis=1)), advice.model),
    )
    say = progress.info if advice.converged else progress.warning
    say("%s%s: %s", name, " (simulated)" * data.simulated, advice.reason)
    fast = any("method" in diagnostics[model] for model in advice.weights)
    flags = advice.converged, data.simulated, fast
    return Decision(
        advice,
        compare_models(elpd, high_k, compared, advice),
        *(_stamped(table.assign(model=model), *flags) for table, model in results),
    )


def score_against_gold(
    data: LabelData,
    gold: Indices,
    chosen: pd.DataFrame,
    items: Tables,
    diagnostics: dict[str, dict],
) -> list[pd.DataFrame]:
    """Return the scores and the calibration of the recommended result and of each model."""
    tables = {RECOMMENDED: chosen, **{model: items[model] for model in sorted(items)}}
    by_item = score_items(data, gold, {m: in_order(own, data.items) for m, own in tables.items()})
    if by_item[RECOMMENDED].empty:
        progress.warning("No item is scored: each has a known label, or no gold label.")

    converged = dict.fromkeys(by_item, True) | {RECOMMENDED: bool(chosen["converged"].all())}
    converged |= {model: is_converged(own) for model, own in diagnostics.items()}
    means = pd.DataFrame([{"model": model, **mean_scores(own)} for model, own in by_item.items()])
    bins = pd.concat(
        {model: calibration_bins(own) for model, own in by_item.items()}, names=["model"]
    ).reset_index("model")
    bins = bins.reset_index(drop=True)
    return [flagged(own, own["model"].map(converged), data.simulated) for own in (means, bins)]
