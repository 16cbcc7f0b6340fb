"""The stages of a label study."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.config.settings import Sampler
from mtirt.core.arrays import Floats
from mtirt.core.log import progress
from mtirt.io.findings import name_files
from mtirt.io.tables import read_converged, write_csv, write_flagged
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.data.ingest import check_labels, checks_text
from mtirt.labels.data.item_files import check_gold, read_gold
from mtirt.labels.data.simulate import SimulatedLabels, log_answers, simulate_design
from mtirt.labels.decide import (
    STACKED,
    LabelRecommendation,
    class_probabilities,
    compare_models,
    is_converged,
    mix_items,
    rank_for_labelling,
    read_diagnostics,
    read_items,
    read_table,
    recommend,
)
from mtirt.labels.fit.fitting import fit
from mtirt.labels.fit.posterior import read_label_posterior
from mtirt.labels.gold import RECOMMENDED, calibration_bins, mean_scores, score_items
from mtirt.labels.model import DAWID_SKENE, LABEL_MODELS
from mtirt.labels.parameters import Parameters
from mtirt.labels.predict.annotators import annotator_tables
from mtirt.labels.predict.items import (
    coefficient_table,
    item_table,
    predict_items,
    prevalence_table,
)
from mtirt.labels.predict.votes import majority_vote, vote_check_table
from mtirt.labels.report.figures import (
    calibration_curve,
    confusion_figure,
    difficulty_figure,
    votes_figure,
)
from mtirt.labels.report.page import build_page
from mtirt.labels.report.recommendation import recommendation_markdown
from mtirt.labels.settings import LabelPriors, LabelsFile
from mtirt.render.comparison import comparison_figure
from mtirt.render.figures import print_style, save
from mtirt.render.html import write_page
from mtirt.render.markup import write_summary
from mtirt.render.provenance import StudyFiles
from mtirt.sampling.psis import has_high_k

_OPTIMISTIC = "The stacked mixture's elpd is a little optimistic: the same items set its weights."
logger = logging.getLogger(__name__)


def decide(
    labels: Path,
    codebook: Path,
    model_items: dict[str, Path],
    model_annotators: dict[str, Path],
    pointwise: dict[str, Path],
    diagnostics: dict[str, Path],
    comparison: Path,
    recommendation: Path,
    items: Path,
    annotators: Path,
    needs_label: Path,
    label: str = "",
) -> None:
    """Compare the models, stack them, and write the study's result. `label` starts the message."""
    data = LabelData.read(labels, codebook)
    labelled = data.votes.sum(axis=1) > 0
    left_out = {
        model: read_items(pointwise[model], np.array(data.items, object)[labelled].tolist())
        for model in sorted(pointwise)
    }
    # A prediction that failed must not pass for a perfect one when the rest are summed.
    elpd = pd.DataFrame({model: own["elpd"] for model, own in left_out.items()}).fillna(-np.inf)
    high_k = pd.DataFrame({model: has_high_k(own) for model, own in left_out.items()})
    decision = recommend(elpd, read_diagnostics(diagnostics), data.simulated)

    tables = {model: read_items(path, data.items) for model, path in model_items.items()}
    chosen = mix_items(tables, decision.weights, data.all_classes)
    probabilities = {
        model: class_probabilities(table[labelled], data.all_classes)
        for model, table in (tables | {decision.model: chosen}).items()
    }
    compared = compare_models(elpd, high_k, probabilities, decision)
    write_csv(compared, comparison, float_format="%.10g")
    decision.write(recommendation)

    people = read_table(model_annotators[decision.leading]).drop(columns=["converged", "simulated"])
    for table, model, path in (
        (chosen, decision.model, items),
        (people, decision.leading, annotators),
        (rank_for_labelling(chosen[data.known < 0], data.all_classes), decision.model, needs_label),
    ):
        write_flagged(table.assign(model=model), decision.converged, data.simulated, path)
    say = progress.info if decision.converged else progress.warning
    say("%s%s: %s", label or "Labels", " (simulated)" * data.simulated, decision.reason)


def draw_figures(
    labels: Path,
    codebook: Path,
    recommendation: Path,
    items: Path,
    annotators: Path,
    confusion: dict[str, Path],
    vote_check: dict[str, Path],
    diagnostics: dict[str, Path],
    figures: dict[str, Path],
    comparison: Path | None = None,
) -> None:
    data = LabelData.read(labels, codebook)
    decision = LabelRecommendation.read(recommendation)
    fits = read_diagnostics(diagnostics)
    # The leading model comes first, since the report's words on the votes are about it.
    in_result = (decision.leading, *decision.weights)
    other = next((model for model in in_result if model != DAWID_SKENE), DAWID_SKENE)
    checks = {
        model: read_table(vote_check[model]).assign(converged=is_converged(fits[model]))
        for model in (other, DAWID_SKENE)
    }
    matrices, people = (
        read_table(file).replace({"annotator": data.aliases})
        for file in (confusion[decision.leading], annotators)
    )
    with print_style():
        drawn = {
            "confusion": confusion_figure(matrices, people, data.classes, decision.leading),
            "difficulty": difficulty_figure(read_table(items), decision),
            "votes": votes_figure(checks, data),
        }
        if comparison:
            compared = read_table(comparison)
            remarks = [_OPTIMISTIC] if STACKED in set(compared["model"]) else []
            drawn["model_comparison"] = comparison_figure(compared, "item", remarks)
        for name, figure in drawn.items():
            save(figure, figures[f"{name}_pdf"], figures[f"{name}_png"])


def predict_labels(
    labels: Path,
    codebook: Path,
    posterior: Path,
    diagnostics: Path,
    items: Path,
    annotators: Path,
    confusion: Path,
    prevalence: Path,
    pointwise: Path,
    vote_check: Path,
    coefficients: Path,
    seed: int,
) -> None:
    data, draws = LabelData.read(labels, codebook), read_label_posterior(posterior)
    flags = read_converged(diagnostics), data.simulated
    found = predict_items(data, draws, seed)
    by_annotator, by_cell = annotator_tables(data, draws, seed)
    tables = {
        items: item_table(
            data, found.probabilities, found.difficulty, found.alpha, found.value_of_label
        ),
        annotators: by_annotator,
        confusion: by_cell,
        prevalence: prevalence_table(data, draws),
        pointwise: pd.DataFrame(
            {"item": data.items, "elpd": found.elpd, "pareto_k": found.pareto_k}
        ).assign(pareto_k_limit=found.pareto_k_limit),
        vote_check: vote_check_table(data, draws, seed),
        coefficients: coefficient_table(data, draws),
    }
    for path, table in tables.items():
        write_flagged(table, *flags, path)


def ingest_gold(
    labels: Path, codebook: Path, file: Path | str, columns: Mapping[str, str], output: Path
) -> None:
    data = LabelData.read(labels, codebook)
    table, cautions = check_gold(data, file, columns)
    for caution in cautions:
        logger.warning("%s", caution)
    write_csv(table.assign(**{"simulated": True} if data.simulated else {}), output)


def ingest_labels(labels: Path, codebook: Path, report: Path, **source: Any) -> None:
    """`source` has the fields of a LabelsFile."""
    data, cautions = check_labels(LabelsFile(**source))
    for caution in cautions:
        logger.warning("%s", caution)
    data.write(labels, codebook)
    report.write_text(checks_text(data, cautions), encoding="utf-8")
    progress.info(
        f"{name_files(source['files'])}: read {len(data.label):,} {'simulated ' * data.simulated}"
        f"labels; items: {len(data.items):,}, annotators: {len(data.annotators):,}, "
        f"classes: {len(data.all_classes):,}"
    )


def write_simulation(
    labels: Path,
    codebook: Path,
    gold: Path,
    true_annotators: Path,
    true_items: Path,
    design: str,
    seed: int,
) -> None:
    drawn, parameters = simulate_design(design, seed)
    data = drawn.data
    data.write(labels, codebook)
    n_labels = data.labels_by_annotator
    correct = _chances_of_truth(parameters, drawn)
    truth = {"item": data.items, "truth": np.array(data.classes)[drawn.truth]}
    difficulty = 1 - np.average(correct, axis=0, weights=n_labels)
    accuracy = correct.mean(axis=1)
    tables = {
        gold: truth,
        true_items: {**truth, "difficulty": difficulty, **_alphas(parameters, drawn)},
        true_annotators: {"annotator": data.annotators, "n_labels": n_labels, "accuracy": accuracy},
    }
    for path, columns in tables.items():
        write_csv(pd.DataFrame(columns).assign(simulated=True), path)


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


def score_against_gold(
    labels: Path,
    codebook: Path,
    gold: Path,
    model_items: dict[str, Path],
    items: Path,
    diagnostics: dict[str, Path],
    scores: Path,
    calibration: Path,
) -> None:
    data = LabelData.read(labels, codebook)
    chosen = read_items(items, data.items)
    tables = {model: read_items(path, data.items) for model, path in sorted(model_items.items())}
    by_item = score_items(data, read_gold(gold, data), {RECOMMENDED: chosen, **tables})
    if by_item[RECOMMENDED].empty:
        progress.warning("No item is scored: each has a known label, or no gold label.")

    converged = dict.fromkeys(by_item, True) | {RECOMMENDED: bool(chosen["converged"].all())}
    converged |= {model: is_converged(own) for model, own in read_diagnostics(diagnostics).items()}
    means = pd.DataFrame([{"model": model, **mean_scores(own)} for model, own in by_item.items()])
    bins = pd.concat(
        {model: calibration_bins(own) for model, own in by_item.items()}, names=["model"]
    ).reset_index("model")
    for table, path in ((means, scores), (bins, calibration)):
        flagged = table.assign(converged=table["model"].map(converged), simulated=data.simulated)
        write_csv(flagged, path, float_format="%.10g")


def fit_labels(
    labels: Path,
    codebook: Path,
    model: str,
    prior_scales: dict[str, float],
    sampler: dict[str, Any],
    threads: int,
    posterior: Path,
    diagnostics: Path,
    label: str,
) -> None:
    data = LabelData.read(labels, codebook)
    priors = LabelPriors(**prior_scales)
    result = fit(data, LABEL_MODELS[model], Sampler(**sampler), priors, threads, label)
    result.write(posterior, diagnostics)


def write_majority_vote(
    labels: Path, codebook: Path, items: Path, annotators: Path, diagnostics: Path
) -> None:
    data = LabelData.read(labels, codebook)
    for table, path in zip(majority_vote(data), (items, annotators), strict=True):
        write_flagged(table, True, data.simulated, path)
    nothing_sampled = {
        "converged": True,
        **dict.fromkeys(["rhat_max", "ess_bulk_min"]),
        **dict.fromkeys(["divergences", "gradient_evaluations", "sampler_seconds"], 0),
        "simulated": data.simulated,
    }
    diagnostics.write_text(json.dumps(nothing_sampled, indent=2) + "\n", encoding="utf-8")


def draw_calibration(calibration: Path, scores: Path, pdf: Path, png: Path) -> None:
    with print_style():
        save(calibration_curve(read_table(calibration), read_table(scores)), pdf, png)


def write_report(files: dict[str, Path], study: dict[str, Any], html: Path, summary: Path) -> None:
    page = build_page(StudyFiles(files), study)
    write_page(page, html)
    write_summary(page, summary)


def explain_labels(
    recommendation: Path,
    comparison: Path,
    items: Path,
    annotators: Path,
    codebook: Path,
    output: Path,
) -> None:
    decision, compared = LabelRecommendation.read(recommendation), read_table(comparison)
    content = json.loads(codebook.read_text(encoding="utf-8"))
    tables = compared, read_table(items), read_table(annotators)
    page = recommendation_markdown(
        decision, *tables, content["all_classes"], list(content["known"])
    )
    output.write_text(page, encoding="utf-8")
