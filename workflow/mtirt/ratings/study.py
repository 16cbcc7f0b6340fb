"""The stages of a rating study.

Everywhere, `ratings` is data/ratings.csv and `codebook` is data/codebook.json.
"""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.config.settings import Sampler
from mtirt.config.sources import Source
from mtirt.core.errors import InputError
from mtirt.core.log import progress
from mtirt.io.findings import name_files, with_cautions
from mtirt.io.tables import read_converged, read_own_csv, write_csv, write_flagged
from mtirt.ratings.checks.curves import CURVE_COLUMNS, CURVE_DRAWS, category_curves
from mtirt.ratings.checks.flags import fit_flags
from mtirt.ratings.checks.predictive import category_shares, person_rates, read_thinned, replicate
from mtirt.ratings.checks.priors import (
    FACTORS,
    LABELS,
    Headlines,
    comparison,
    headlines,
    multiplied_scales,
    read_fit,
    reweighted,
)
from mtirt.ratings.data.criterion import read_criterion
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.design import design_summary
from mtirt.ratings.data.ingest import Excluded, Tasks, read_sources, with_design
from mtirt.ratings.data.persons import check_reference_group
from mtirt.ratings.data.simulate import simulate
from mtirt.ratings.decide.comparison import OVERALL, compare_models, ranked_models
from mtirt.ratings.decide.cross_validation import assign_folds, compare, fit_held_out
from mtirt.ratings.decide.laplace import read_for_transfer
from mtirt.ratings.decide.recommendation import (
    Recommendation,
    candidate,
    harmed_tasks,
    recommend,
    withhold,
)
from mtirt.ratings.decide.transfer import Transfer, transfer_test
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.fit.posterior import open_stored
from mtirt.ratings.model import MODELS, style_free_rival
from mtirt.ratings.paper.statistics import (
    basic_statistics,
    in_sample_measures,
    information_criteria,
    write_statistics,
)
from mtirt.ratings.paper.style import recovered_iccs, style_statistics
from mtirt.ratings.predict.correction import RemoveShift
from mtirt.ratings.predict.parameters import item_table, person_table
from mtirt.ratings.predict.predictions import predict
from mtirt.ratings.report.models import folds_markdown
from mtirt.ratings.report.notes import notes_markdown
from mtirt.ratings.scores.groups import (
    SAME_ITEMS,
    Contrast,
    GroupPairs,
    rate_contrasts,
    score_contrasts,
    style_contrasts,
    trait_contrasts,
)
from mtirt.ratings.scores.means import (
    correction_summary,
    fit_scales,
    item_means,
    norm_correlations,
    person_scores,
    scale_correlations,
    scale_scores,
    with_item_estimates,
    with_person_estimates,
)
from mtirt.ratings.scores.norms import Stimuli, estimate_norms, stimulus_tasks
from mtirt.ratings.scores.validity import (
    COLUMNS,
    VERSIONS,
    Correction,
    held_out_validity,
    judge,
    without_correction,
)
from mtirt.ratings.scores.versions import Applied
from mtirt.ratings.settings import PRIOR_PRESETS
from mtirt.sampling.draws import open_posterior
from mtirt.sampling.psis import CRITERIA

N_DRAWS = 200
_SCORES = ("estimate", "estimate_low", "estimate_high", "raw", "corrected")
logger = logging.getLogger(__name__)
_SHRUNK = "the fit has no group means, so part of a difference in style can remain"
_WITHHELD = "the correction was withheld in this task, so any difference in style remains"
_TEXT = ("scale", "criterion")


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


def measure_model(
    ratings: Path,
    codebook: Path,
    predictions: Path,
    pointwise: Path,
    diagnostics: Path,
    model: str,
    main_tasks: list[str],
    output: Path,
) -> None:
    """Write one model's row of Table III, in long form.

    Reads: predictions <model>/ratings.csv, pointwise <model>/pointwise.csv,
        diagnostics <model>/diagnostics.json. An empty `main_tasks` means every task.
    Writes: output <model>/measures.csv.
    """
    dataset = Dataset.read(ratings, codebook)
    tasks = main_tasks or [task.name for task in dataset.tasks]
    statistics = information_criteria(
        read_own_csv(pointwise, columns=[*CRITERIA, "pareto_k_limit"]), model
    )
    predicted = read_own_csv(predictions, columns=["task", "rating", "predicted"])
    statistics += in_sample_measures(predicted, tasks, model)
    write_statistics(statistics, _convergence({model: diagnostics}), dataset.simulated, output)


def describe_ratings(ratings: Path, codebook: Path, output: Path) -> None:
    """Write the statistics of every task that need no model.

    Writes: output basic_statistics.csv.
    """
    dataset = Dataset.read(ratings, codebook)
    write_statistics(basic_statistics(dataset), None, dataset.simulated, output)


def measure_style(
    ratings: Path,
    codebook: Path,
    persons: dict[str, Path],
    diagnostics: dict[str, Path],
    recovered_icc: dict[str, Path],
    true_persons: Path | None,
    priors: str,
    output: Path,
) -> None:
    """Write the numbers behind Fig. 2, Fig. 3 and section V-D, for any set of models.

    Reads, for every model of the study: persons <model>/persons.csv,
        diagnostics <model>/diagnostics.json, recovered_icc <model>/recovered_icc.csv;
        and true_persons data/true_persons.csv, or None for real data.
    Writes: output style_statistics.csv.
    """
    dataset = Dataset.read(ratings, codebook)
    estimates = {model: read_own_csv(path) for model, path in persons.items()}
    truth = read_own_csv(true_persons) if true_persons else None
    statistics = style_statistics(dataset, estimates, truth, priors)
    for model, path in recovered_icc.items():
        statistics += recovered_iccs(read_own_csv(path), model, priors)
    write_statistics(statistics, _convergence(diagnostics), dataset.simulated, output)


def _convergence(diagnostics: dict[str, Path]) -> dict[str, bool]:
    return {model: read_converged(path) for model, path in diagnostics.items()}


def write_scores(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    posteriors: dict[str, Path],
    predictions: dict[str, Path],
    diagnostics: dict[str, Path],
    remove_shift: RemoveShift,
    seed: int,
    tables: dict[str, Path],
) -> None:
    """`tables` maps each table's name to its file."""
    dataset = Dataset.read(ratings, codebook)
    advice = Recommendation.read(recommendation)
    applied = Applied.read(
        dataset, advice, posteriors, predictions, diagnostics, remove_shift, seed
    )
    versions, flags = applied.versions, (applied.converged, dataset.simulated)
    write_flagged(applied.corrected_table(), *flags, tables["corrected"])
    write_flagged(applied.plausible_table(), *flags, tables["plausible"])

    scores = {version.name: person_scores(dataset, version) for version in versions}
    norms = estimate_norms(dataset, advice.stimuli)
    scales = fit_scales(dataset, next(v.ratings for v in versions if v.name == "corrected"))
    means, by_scale = item_means(dataset, versions), scale_scores(dataset, scores)
    by_task = {
        "item_means": with_item_estimates(means, dataset, scales, norms, advice.stimuli),
        "scale_scores": with_person_estimates(by_scale, dataset, scales, scores["corrected"]),
        "correction_summary": correction_summary(dataset, versions, applied.written_sets()),
    }
    for name, table in by_task.items():
        write_flagged(table.assign(model=applied.models(table["task"])), *flags, tables[name])
    correlations = scale_correlations(dataset, scores).assign(model=advice.model or "none")
    write_flagged(correlations, *flags, tables["scale_correlations"])
    write_flagged(norm_correlations(means, norms), True, flags[1], tables["norm_correlations"])


def check_fit(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    posteriors: dict[str, Path],
    diagnostics: dict[str, Path],
    seed: int,
    shares: Path,
    rates: Path,
    person_fit: Path,
    item_fit: Path,
) -> None:
    """Write the predictive checks, with the examined model's rows first, and the flags."""
    dataset = Dataset.read(ratings, codebook)
    examined = Recommendation.read(recommendation).examined
    parts: dict[Path, list[pd.DataFrame]] = {shares: [], rates: [], person_fit: [], item_fit: []}
    for model in filter(None, (examined, style_free_rival(examined, posteriors))):
        posterior = read_thinned(posteriors[model], N_DRAWS).posterior
        answers = replicate(dataset, posterior, seed)
        tables = {shares: category_shares(dataset, answers), rates: person_rates(dataset, answers)}
        if model == examined:
            tables[person_fit], tables[item_fit] = fit_flags(dataset, posterior, answers, seed)
        converged = read_converged(diagnostics[model])
        for path, table in tables.items():
            parts[path].append(table.assign(model=model, converged=converged))
    for path, pieces in parts.items():
        table = pd.concat(pieces, ignore_index=True)
        write_flagged(table, table["converged"], dataset.simulated, path)


def write_folds(ratings: Path, codebook: Path, n_folds: int, seed: int, output: Path) -> None:
    """Write one row for each row of the data; `fold` is empty where there is no answer."""
    dataset = Dataset.read(ratings, codebook)
    folds = pd.Series(assign_folds(dataset, n_folds, seed), dtype="Int64")
    table = dataset.ratings[["person", "task", "item"]]
    table = table.assign(fold=folds.mask(folds == 0), simulated=dataset.simulated)
    write_csv(table, output)


def fit_fold(
    ratings: Path,
    codebook: Path,
    folds: Path,
    fold: int,
    model: str,
    priors: str,
    prior_scales: dict[str, float],
    style_weights: str,
    sampler: dict[str, Any],
    threads: int,
    label: str,
    predictions: Path,
    diagnostics: Path,
) -> None:
    dataset = Dataset.read(ratings, codebook)
    held_out = (pd.read_csv(folds, usecols=["fold"])["fold"] == fold).to_numpy()
    if not held_out.any():
        raise InputError(f"{folds} has no fold {fold}. Ask for a lower one, or raise `folds`.")
    result = fit_held_out(
        dataset,
        held_out,
        MODELS[model],
        Sampler(**sampler),
        priors,
        prior_scales,
        style_weights,
        threads,
        label,
    )
    likeliest = np.zeros(len(held_out), dtype=np.int64)
    likeliest[result.rows] = result.probabilities.argmax(axis=1)
    table = dataset.ratings.iloc[result.rows][["person", "task", "item", "rating"]].assign(
        row=result.rows + 1,
        predicted=dataset.to_rating(likeliest)[result.rows],
        log_loss=result.log_loss,
    )
    write_flagged(table, result.diagnostics["converged"], dataset.simulated, predictions)
    diagnostics.write_text(json.dumps(result.diagnostics, indent=2) + "\n", encoding="utf-8")


def write_category_curves(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    posterior: dict[str, Path],
    diagnostics: dict[str, Path],
    output: Path,
    comparison: Path,
) -> None:
    dataset = Dataset.read(ratings, codebook)
    ranked = ranked_models(read_own_csv(comparison).fillna({"task": OVERALL}))
    # The model that the checks examine is the one behind corrected.csv, if there is one.
    preferred = (Recommendation.read(recommendation).examined, *ranked)
    table, converged = pd.DataFrame(columns=CURVE_COLUMNS), True
    if model := next((name for name in preferred if MODELS[name].has_extreme_style), None):
        table = category_curves(dataset, read_thinned(posterior[model], CURVE_DRAWS).posterior)
        converged = read_converged(diagnostics[model])
    write_flagged(table, converged, dataset.simulated, output)


def write_persons(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    scale_scores: Path,
    person_fit: Path,
    parameters: dict[str, Path],
    output: Path,
) -> None:
    """A scale's columns all carry a suffix, so no name that a user gives it can clash."""
    dataset, advice = Dataset.read(ratings, codebook), Recommendation.read(recommendation)
    persons = pd.Index(dataset.persons, name="person")
    columns = {"group": persons.to_series().map(dataset.groups)} if dataset.groups else {}
    scores = read_own_csv(scale_scores, ("scale",)).set_index("person")
    for scale, own in scores.groupby("scale", sort=False):
        columns |= {f"{scale}_{name}": own[name] for name in _SCORES}
    columns |= _rates(dataset) | _styles(read_own_csv(parameters[advice.examined]))
    if advice.stimuli:
        columns["weight"] = pd.Series(estimate_norms(dataset, advice.stimuli).weight, persons)
    fit = read_own_csv(person_fit).set_index("person")
    columns |= {name: fit[name] for name in ("n_ratings", "flagged", "flags")}
    table = pd.DataFrame(columns, index=persons).assign(model=advice.examined).reset_index()
    write_flagged(table, advice.converged, dataset.simulated, output)


def _rates(dataset: Dataset) -> dict[str, pd.Series]:
    """Each is a share of the answers on scales that have such a category."""
    top = dataset.items["n_categories"].to_numpy()[dataset.item_index] - 1
    answer = dataset.category
    kinds = {
        "extreme_rate": (top > 1, (answer == 0) | (answer == top)),
        "midpoint_rate": (top % 2 == 0, 2 * answer == top),
    }
    return {
        name: pd.Series(np.where(possible & (answer >= 0), is_such, np.nan))
        .groupby(dataset.ratings["person"].to_numpy())
        .mean()
        for name, (possible, is_such) in kinds.items()
    }


def _styles(parameters: pd.DataFrame) -> dict[str, pd.Series]:
    styles = parameters[(parameters["parameter"] != "theta") & ~parameters["prior_only"]]
    names = (styles["task"] + "_").fillna("") + styles["parameter"]
    return {
        str(name): own.set_index("person")["mean"]
        for name, own in styles.groupby(names, sort=False)
    }


def refit(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    change: str,
    priors: str,
    prior_scales: dict[str, float],
    style_weights: str,
    sampler: dict[str, Any],
    threads: int,
    posterior: Path,
    diagnostics: Path,
    label: str,
) -> None:
    model = Recommendation.read(recommendation).examined
    fit_model(
        ratings=ratings,
        codebook=codebook,
        model=model,
        priors=priors,
        prior_scales=multiplied_scales(priors, prior_scales, FACTORS[change]),
        style_weights=style_weights,
        sampler=sampler,
        threads=threads,
        posterior=posterior,
        diagnostics=diagnostics,
        label=f"{label}/{model} with {change} priors",
    )


def compare_refits(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    posteriors: dict[str, Path],
    diagnostics: dict[str, Path],
    refits: dict[str, Path],
    refit_diagnostics: dict[str, Path],
    remove_shift: RemoveShift,
    reference_group: str | None,
    sensitivity: Path,
) -> None:
    """A row counts as converged only if both of its fits did."""
    dataset = Dataset.read(ratings, codebook)
    model = Recommendation.read(recommendation).examined

    def numbers_of(path: Path) -> Headlines:
        return headlines(dataset, read_fit(path, dataset)[0], remove_shift, reference_group)

    numbers, parts = numbers_of(posteriors[model]), []
    for change, factor in FACTORS.items():
        again = numbers_of(refits[change])
        means = again.labels.assign(mean=again.draws.mean(axis=1)).drop_duplicates(LABELS)
        changed = numbers.labels.merge(means, "left", LABELS)["mean"].to_numpy(dtype=np.float64)
        converged = read_converged(diagnostics[model]) and read_converged(refit_diagnostics[change])
        parts.append(
            comparison(numbers, "all", factor, changed).assign(model=model, converged=converged)
        )
    table = pd.concat(parts, ignore_index=True)
    write_flagged(table, table["converged"], dataset.simulated, sensitivity)


def check_priors(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    posteriors: dict[str, Path],
    diagnostics: dict[str, Path],
    remove_shift: RemoveShift,
    reference_group: str | None,
    sensitivity: Path,
) -> None:
    dataset = Dataset.read(ratings, codebook)
    model = Recommendation.read(recommendation).examined
    fit, scales = read_fit(posteriors[model], dataset)
    table = reweighted(headlines(dataset, fit, remove_shift, reference_group), fit, scales)
    converged = read_converged(diagnostics[model])
    write_flagged(table.assign(model=model), converged, dataset.simulated, sensitivity)


def summarise_folds(
    ratings: Path,
    codebook: Path,
    predictions: Mapping[str, Path],
    models: list[str],
    n_folds: int,
    csv: Path,
    markdown: Path,
) -> None:
    """`predictions` has the keys "<model>.<fold>", with folds from 1."""
    dataset = Dataset.read(ratings, codebook)
    folds = range(1, n_folds + 1)
    gathered = {
        model: _gather([predictions[f"{model}.{fold}"] for fold in folds], dataset)
        for model in models
    }
    table = compare(gathered, [task.name for task in dataset.tasks])
    write_csv(table.assign(simulated=dataset.simulated), csv, float_format="%.10g")
    failed = {m: sorted(set(rows["fold"][~rows["converged"]])) for m, rows in gathered.items()}
    markdown.write_text(folds_markdown(table, failed, n_folds, dataset.simulated), encoding="utf-8")


def _gather(files: list[Path], dataset: Dataset) -> pd.DataFrame:
    parts = [read_own_csv(file).assign(fold=fold) for fold, file in enumerate(files, start=1)]
    table = pd.concat(parts).sort_values("row", ignore_index=True)
    if (table["row"] - 1).tolist() != (dataset.category >= 0).nonzero()[0].tolist():
        raise InputError(
            f"{files[0].parent}: the folds do not hold each answer once, so they are from other "
            "data or another number of folds. Delete the folder, and run again."
        )
    return table


def write_criterion(
    ratings: Path, codebook: Path, file: str, columns: dict[str, str], output: Path
) -> None:
    table, cautions = read_criterion(file, Dataset.read(ratings, codebook), columns)
    for caution in cautions:
        logger.warning("%s", caution)
    write_csv(table, output)


def ingest_study(
    sources: Sequence[Mapping[str, Any]],
    tasks: Tasks,
    excluded: Excluded,
    ratings: Path,
    codebook: Path,
    report: Path | None = None,
    downloads: str | None = None,
) -> None:
    """Write the tidy data. `report` gets the summary of the design, and one line a caution."""
    resolved = [Source(**source) for source in sources]
    reading = with_design(
        read_sources(resolved, tasks, excluded, Path(downloads) if downloads else None)
    )
    dataset = reading.dataset
    for caution in reading.cautions:
        logger.warning("%s", caution)
    dataset.write(ratings, codebook)
    if report:
        text = with_cautions(design_summary(dataset), reading.cautions)
        report.write_text(text, encoding="utf-8")
    files = name_files(
        file for source in resolved for file in source.files or [source.download_name]
    )
    progress.info(
        f"{files}: read {len(dataset.ratings):,} {'simulated ' * dataset.simulated}rows, "
        f"{dataset.ratings['rating'].isna().sum():,} without an answer; persons: "
        f"{len(dataset.persons):,}, items: {len(dataset.items):,}, tasks: {len(dataset.tasks)}"
    )


def ingest_ratings(
    source: Path, columns: Mapping[str, str], tasks: Tasks, ratings: Path, codebook: Path
) -> None:
    """Write the tidy data of one file, without a config."""
    ingest_study([{"files": [str(source)], "columns": columns}], tasks, {}, ratings, codebook)


def check_codebook(codebook: Path, reference_group: str, label: str, passed: Path) -> None:
    groups = json.loads(codebook.read_text(encoding="utf-8")).get("groups", {})
    check_reference_group(groups, reference_group, label)
    passed.touch()


def write_simulation(
    design: str,
    seed: int,
    persons: int | None,
    ratings: Path,
    codebook: Path,
    true_persons: Path,
    true_items: Path,
    true_ratings: Path,
) -> None:
    simulation = simulate(design, seed, persons)
    simulation.dataset.write(ratings, codebook)
    write_csv(simulation.true_persons.assign(simulated=True), true_persons)
    write_csv(simulation.true_items.assign(simulated=True), true_items)
    write_csv(simulation.true_ratings.assign(simulated=True), true_ratings)


def fit_model(
    ratings: Path,
    codebook: Path,
    model: str,
    priors: str,
    prior_scales: dict[str, float],
    style_weights: str,
    sampler: dict[str, Any],
    threads: int,
    posterior: Path,
    diagnostics: Path,
    label: str,
) -> None:
    dataset = Dataset.read(ratings, codebook)
    settings = Sampler(**sampler), priors, prior_scales, style_weights
    fit(dataset, MODELS[model], *settings, threads, label).write(posterior, diagnostics)


def predict_model(
    ratings: Path,
    codebook: Path,
    posterior: Path,
    diagnostics: Path,
    remove_shift: RemoveShift,
    seed: int,
    out_ratings: Path,
    out_pointwise: Path,
    out_recovered: Path,
) -> None:
    """Write one model's predicted and corrected ratings, pointwise criteria and recovered ICCs."""
    dataset = Dataset.read(ratings, codebook)
    flags = read_converged(diagnostics), dataset.simulated
    with open_stored(posterior) as stored:
        predictions = predict(dataset, stored, remove_shift, seed)
    write_flagged(predictions.ratings, *flags, out_ratings)
    write_flagged(predictions.pointwise, *flags, out_pointwise)
    write_flagged(predictions.recovered, *flags, out_recovered)


def summarise_parameters(
    ratings: Path,
    codebook: Path,
    posterior: Path,
    diagnostics: Path,
    persons: Path,
    items: Path,
    notes: Path,
    remove_shift: RemoveShift = "auto",
) -> None:
    """Write one model's persons.csv, items.csv and notes.md.

    `remove_shift` must be what `predict_model` was given, since the notes describe `corrected`.
    """
    dataset, converged = Dataset.read(ratings, codebook), read_converged(diagnostics)
    with open_stored(posterior) as draws:
        write_flagged(person_table(dataset, draws), converged, dataset.simulated, persons)
        write_flagged(item_table(dataset, draws), converged, dataset.simulated, items)
        notes.write_text(notes_markdown(dataset, draws, converged, remove_shift), encoding="utf-8")


def write_group_contrasts(
    ratings: Path,
    codebook: Path,
    recommendation: Path,
    posteriors: dict[str, Path],
    predictions: dict[str, Path],
    diagnostics: dict[str, Path],
    remove_shift: RemoveShift,
    seed: int,
    reference_group: str | None,
    output: Path,
) -> None:
    dataset = Dataset.read(ratings, codebook)
    groups = GroupPairs(dataset, reference_group)
    advice = Recommendation.read(recommendation)
    applied = Applied.read(
        dataset, advice, posteriors, predictions, diagnostics, remove_shift, seed
    )
    model = advice.model or "none"
    counted = [
        *score_contrasts(dataset, groups, applied.versions, model),
        *rate_contrasts(dataset, groups, applied.versions, model),
    ]
    task_of = dict(zip(dataset.traits["trait"], dataset.traits["task"], strict=True))
    counted = [
        _with_note(replace(row, model="none"), _WITHHELD)
        if row.model and task_of.get(row.scale, row.scale) in advice.withheld
        else row
        for row in counted
    ]
    if advice.model and not _has_group_means(posteriors[advice.model]):
        counted = [_with_note(row, _SHRUNK) if row.model == model else row for row in counted]
    flagged = [(row, applied.converged if row.model else None) for row in counted]

    for name in filter(None, (style_free_rival(advice.examined, posteriors), advice.examined)):
        with open_posterior(posteriors[name]) as tree:
            fitted = dataset, groups, tree["posterior"].to_dataset(), MODELS[name]
            rows = [
                *trait_contrasts(*fitted),
                *style_contrasts(*fitted, tree.attrs["style_weights"]),
            ]
        converged = read_converged(diagnostics[name])
        flagged += [(row, converged) for row in rows]

    columns = [field.name for field in fields(Contrast)]
    table = pd.DataFrame([asdict(row) for row, _ in flagged], columns=columns)
    table.insert(columns.index("note"), "estimable", table["difference"].notna())
    table = table.assign(
        assumption=SAME_ITEMS,
        converged=[converged for _, converged in flagged],
        simulated=dataset.simulated,
    )
    write_csv(table, output, float_format="%.10g")


def _has_group_means(posterior: Path) -> bool:
    with open_posterior(posterior) as tree:
        return "group_theta" in tree["posterior"]


def _with_note(row: Contrast, note: str) -> Contrast:
    return replace(row, note="; ".join(filter(None, [row.note, note])))


def write_validity(
    recommendation: Path,
    held_out: Path,
    item_means: Path,
    scale_scores: Path,
    output: Path,
    criterion: Path | None = None,
) -> None:
    advice = Recommendation.read(recommendation)
    tables = [read_own_csv(held_out, _TEXT)[COLUMNS]]
    if criterion:
        values = read_own_csv(criterion, _TEXT)
        if values["person"].notna().any():
            scores = read_own_csv(scale_scores, _TEXT)
            tables += _judged("person", scores.assign(task=scores["scale"]), values, ["person"])
        else:
            tables += _judged("item", read_own_csv(item_means), values, ["task", "item"])
    table = pd.concat([each for each in tables if len(each)] or tables, ignore_index=True)
    # Only a correction that was applied rests on the sampler.
    write_flagged(table, advice.converged or not advice.model, advice.simulated, output)


def _judged(
    level: str, scores: pd.DataFrame, values: pd.DataFrame, keys: list[str]
) -> Iterator[pd.DataFrame]:
    for name, criterion in values.groupby("criterion", sort=False):
        both = scores[[*dict.fromkeys([*keys, "task"]), *VERSIONS]].merge(
            criterion[[*keys, "value"]]
        )
        for task, own in both.groupby("task", sort=False):
            versions = {version: own[[version]].to_numpy() for version in VERSIONS}
            found = judge(versions, own[["value"]].to_numpy(), signed=False)
            yield found.assign(level=level, task=task, criterion=name)[COLUMNS]
