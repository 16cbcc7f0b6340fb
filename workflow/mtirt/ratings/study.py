"""The stages of a rating study, from the data to the scores and the checks.

Each takes and returns objects, and its tables say whether their fit converged and whether the data
are simulated. The fit itself is `ratings.fit.fitting.fit`; pipeline/rating_jobs.py joins them all.
Every job imports this module, so the file readers are imported only by the stages that read.
"""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtirt.core.arrays import Floats
from mtirt.core.errors import InputError
from mtirt.core.log import progress
from mtirt.io.findings import name_files, with_cautions
from mtirt.io.tables import flagged
from mtirt.ratings.checks.curves import CURVE_COLUMNS, CURVE_DRAWS, category_curves
from mtirt.ratings.checks.drift import drift_table
from mtirt.ratings.checks.flags import fit_flags
from mtirt.ratings.checks.predictive import (
    category_shares,
    person_rates,
    read_for_checks,
    replicate,
    thin,
)
from mtirt.ratings.checks.priors import (
    FACTORS,
    LABELS,
    Headlines,
    comparison,
    headlines,
    read_fit,
    reweighted,
)
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.design import design_summary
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
from mtirt.ratings.fit.posterior import open_stored, read_thinned
from mtirt.ratings.model import MODELS, SHIFT, style_free_rival
from mtirt.ratings.paper.statistics import (
    basic_statistics,
    in_sample_measures,
    information_criteria,
    statistics_table,
)
from mtirt.ratings.paper.style import recovered_iccs, style_statistics
from mtirt.ratings.predict.correction import RemoveShift, shift_is_removed
from mtirt.ratings.predict.parameters import item_table, person_table
from mtirt.ratings.predict.predictions import best_guess, predict
from mtirt.ratings.report.models import folds_markdown
from mtirt.ratings.report.notes import notes_markdown
from mtirt.ratings.scores.bias import item_bias
from mtirt.ratings.scores.group_tables import (
    group_item_means,
    group_means,
    group_pairs,
    group_tests,
)
from mtirt.ratings.scores.groups import (
    SAME_ITEMS,
    Contrast,
    GroupPairs,
    contrasts,
    expected_contrasts,
    expected_rates,
    rate_measures,
    scale_measures,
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
from mtirt.ratings.scores.new_persons import draw_new_persons, new_scale_scores
from mtirt.ratings.scores.norms import estimate_norms, stimulus_tasks
from mtirt.ratings.scores.traits import covariate_effects, scale_reliability, whole_traits
from mtirt.ratings.scores.validity import (
    COLUMNS,
    VERSIONS,
    Correction,
    held_out_validity,
    judge,
    without_correction,
)
from mtirt.ratings.scores.versions import (
    INTERNAL_SETS,
    WRITTEN_SETS,
    Applied,
    StyleFree,
    Version,
    all_versions,
    as_ratings,
    style_free_answers,
)
from mtirt.ratings.settings import PRIOR_PRESETS, RatingsFile, Study
from mtirt.sampling.draws import open_posterior

_SCORES = ("estimate", "estimate_low", "estimate_high", "raw", "corrected")
_SHRUNK = "the fit has no group means, so part of a difference in style can remain"
_WITHHELD = "the correction was withheld in this task, so any difference in style remains"
N_DRAWS = 200
Tables = Mapping[str, pd.DataFrame]
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredFit:
    """The draws can be larger than memory, so they stay in their file until a stage wants some."""

    draws: Path
    converged: bool


Fits = Mapping[str, StoredFit]


# The data


def ingest(source: RatingsFile, downloads: Path | None = None) -> tuple[Dataset, str]:
    """Return the tidy data, and a text with the summary of the design and one line a caution."""
    from mtirt.ratings.data.ingest import read_sources, with_design

    reading = with_design(read_sources(source, downloads))
    dataset = reading.dataset
    for caution in reading.cautions:
        logger.warning("%s", caution)
    files = name_files(
        file for each in source.sources for file in each.files or [each.download_name]
    )
    progress.info(
        f"{files}: read {len(dataset.ratings):,} {'simulated ' * dataset.simulated}rows, "
        f"{dataset.ratings['rating'].isna().sum():,} without an answer; persons: "
        f"{len(dataset.persons):,}, items: {len(dataset.items):,}, tasks: {len(dataset.tasks)}"
    )
    return dataset, with_cautions(design_summary(dataset), reading.cautions)


def ingest_criterion(dataset: Dataset, file: str, columns: dict[str, str]) -> pd.DataFrame:
    from mtirt.ratings.data.criterion import read_criterion

    table, cautions = read_criterion(file, dataset, columns)
    for caution in cautions:
        logger.warning("%s", caution)
    return table


# Each model


def predict_ratings(
    dataset: Dataset, fit: StoredFit, remove_shift: RemoveShift, seed: int
) -> list[pd.DataFrame]:
    """Return the predicted and corrected ratings, the pointwise criteria and the recovered ICCs."""
    with open_stored(fit.draws) as stored:
        found = predict(dataset, stored, remove_shift, seed)
    tables = found.ratings, found.pointwise, found.recovered
    return [flagged(table, fit.converged, dataset.simulated) for table in tables]


def summarise_parameters(
    dataset: Dataset, fit: StoredFit, remove_shift: RemoveShift
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """Return the persons, the items and the notes, which describe the correction too."""
    with open_stored(fit.draws) as draws:
        return (
            flagged(person_table(dataset, draws), fit.converged, dataset.simulated),
            flagged(item_table(dataset, draws), fit.converged, dataset.simulated),
            notes_markdown(dataset, draws, fit.converged, remove_shift),
        )


# The paper's analyses


def describe(dataset: Dataset) -> pd.DataFrame:
    """Return the statistics of every task that need no model."""
    return statistics_table(basic_statistics(dataset), None, dataset.simulated)


def measure(
    dataset: Dataset,
    model: str,
    converged: bool,
    predicted: pd.DataFrame,
    pointwise: pd.DataFrame,
    main_tasks: list[str],
) -> pd.DataFrame:
    """Return one model's row of Table III, in long form. No `main_tasks` means every task."""
    tasks = main_tasks or [task.name for task in dataset.tasks]
    statistics = information_criteria(pointwise, model)
    statistics += in_sample_measures(predicted, tasks, model)
    return statistics_table(statistics, {model: converged}, dataset.simulated)


def measure_style(
    dataset: Dataset,
    converged: dict[str, bool],
    persons: dict[str, pd.DataFrame],
    recovered: Tables,
    true_persons: pd.DataFrame | None,
    priors: str,
) -> pd.DataFrame:
    """Return the numbers behind Fig. 2, Fig. 3 and section V-D, for any set of models."""
    statistics = style_statistics(dataset, persons, true_persons, priors)
    for model, table in recovered.items():
        statistics += recovered_iccs(table, model, priors)
    return statistics_table(statistics, converged, dataset.simulated)


# The decision


@dataclass(frozen=True, eq=False)
class Decision:
    recommendation: Recommendation
    comparison: pd.DataFrame
    transfer: pd.DataFrame
    reliability: pd.DataFrame
    held_out: pd.DataFrame


def decide(dataset: Dataset, fits: Fits, pointwise: Tables, study: Study) -> Decision:
    """Compare the models, test the best multitask one, and try it on held-out raters."""
    compared = compare_models(
        {model: pointwise[model] for model in sorted(pointwise)},
        {model: fit.converged for model, fit in fits.items()},
        [task.name for task in dataset.tasks],
    )

    def corrects_nothing(name: str) -> bool:
        model = MODELS[name]
        return model.shift_alone and not shift_is_removed(dataset, model, study.remove_shift).any()

    anchored = [bool(task.vignettes) and study.remove_shift is not False for task in dataset.tasks]

    def is_idle(name: str) -> bool:
        return corrects_nothing(name) or (any(anchored) and not MODELS[name].has(SHIFT))

    # A model that corrects nothing, or ignores the vignettes, must not keep another from the test.
    ranked = dict(sorted(ranked_models(compared).items(), key=lambda model: is_idle(model[0])))
    tested = Transfer.untested()
    if best := candidate(ranked):
        fitted = read_for_transfer(fits[best].draws, len(dataset.persons))
        tested = transfer_test(dataset, fitted, study.remove_shift)
    n_tasks = len(set(dataset.task_index[dataset.category >= 0]))
    advice = recommend(
        ranked, tested.table, n_tasks, study.correct_with, dataset.simulated, all(anchored)
    )

    advice, correction = replace(advice, stimuli=stimulus_tasks(dataset, study.stimuli)), None
    if advice.model:
        scales = PRIOR_PRESETS[study.priors](**study.prior_scales)
        correction = Correction(
            MODELS[advice.model], scales, study.style_weights, study.remove_shift
        )
    validity = held_out_validity(dataset, advice.stimuli, correction, study.sampler.seed)
    advice = withhold(advice, harmed_tasks(validity), n_tasks)

    say = progress.warning if advice.model and not advice.converged else progress.info
    say("%s%s: %s", study.name, " (simulated)" * dataset.simulated, advice.reason)
    # Only a converged model is ever tested.
    evidence = tested.table, tested.reliability, without_correction(validity, advice.withheld)
    return Decision(
        advice,
        compared.assign(simulated=dataset.simulated),
        *(flagged(table, True, dataset.simulated) for table in evidence),
    )


def fold_table(dataset: Dataset, n_folds: int, seed: int) -> pd.DataFrame:
    """Return one row for each row of the data; `fold` is empty where there is no answer."""
    folds = pd.Series(assign_folds(dataset, n_folds, seed), dtype="Int64")
    table = dataset.ratings[["person", "task", "item"]]
    return table.assign(fold=folds.mask(folds == 0), simulated=dataset.simulated)


def fit_fold(
    dataset: Dataset, folds: pd.Series, fold: int, model: str, study: Study, threads: int
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the predictions of one fold's answers from a fit to the rest, and its diagnostics."""
    held_out = (folds == fold).to_numpy()
    if not held_out.any():
        raise InputError(f"{study.name} has no fold {fold}. Ask for a lower one, or raise `folds`.")
    settings = study.sampler, study.priors, study.prior_scales, study.style_weights
    label = f"{study.name}/{model}, fold {fold}"
    result = fit_held_out(dataset, held_out, MODELS[model], *settings, threads, label)
    likeliest = np.zeros(len(held_out), dtype=np.int64)
    likeliest[result.rows] = best_guess(result.probabilities, dataset.on_slider[result.rows])
    table = dataset.ratings.iloc[result.rows][["person", "task", "item", "rating"]].assign(
        row=result.rows + 1,
        predicted=dataset.to_rating(likeliest)[result.rows],
        log_loss=result.log_loss,
    )
    return flagged(table, result.diagnostics["converged"], dataset.simulated), result.diagnostics


def summarise_folds(
    dataset: Dataset, predictions: Mapping[str, list[pd.DataFrame]]
) -> tuple[pd.DataFrame, str]:
    """Compare the models on their folds' predictions, in a table and in Markdown."""
    gathered = {model: _gather(dataset, model, folds) for model, folds in predictions.items()}
    table = compare(gathered, [task.name for task in dataset.tasks])
    failed = {m: sorted(set(rows["fold"][~rows["converged"]])) for m, rows in gathered.items()}
    n_folds = max(map(len, predictions.values()))
    page = folds_markdown(table, failed, n_folds, dataset.simulated)
    return table.assign(simulated=dataset.simulated), page


def _gather(dataset: Dataset, model: str, folds: list[pd.DataFrame]) -> pd.DataFrame:
    parts = [table.assign(fold=fold) for fold, table in enumerate(folds, start=1)]
    table = pd.concat(parts).sort_values("row", ignore_index=True)
    if (table["row"] - 1).tolist() != (dataset.category >= 0).nonzero()[0].tolist():
        raise InputError(
            f"The folds of {model} do not hold each answer once, so they are from other data or "
            "another number of folds. Delete the study's folder cross_validation, and run again."
        )
    return table


# The scores


def apply_correction(
    dataset: Dataset,
    advice: Recommendation,
    fits: Fits,
    corrected: pd.Series | None,
    remove_shift: RemoveShift,
    seed: int,
) -> Applied:
    """`corrected` is from the predictions of the recommended model, if there is one."""
    raw = as_ratings(dataset, dataset.category)
    if advice.model is None or corrected is None:
        style_free = StyleFree.unchanged(dataset, WRITTEN_SETS)
        versions = all_versions(dataset, raw, None)
        return Applied(dataset, advice, advice.converged, style_free, versions)
    fit, withheld = fits[advice.model], advice.withheld
    posterior = read_thinned(fit.draws, INTERNAL_SETS)
    style_free = style_free_answers(dataset, posterior, remove_shift, INTERNAL_SETS, seed, withheld)
    ratings = np.where(dataset.ratings["task"].isin(withheld), raw, corrected)
    versions = all_versions(dataset, ratings, style_free.sets)
    return Applied(dataset, advice, advice.converged and fit.converged, style_free, versions)


def score(applied: Applied, examined: StoredFit) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the score tables by name, so that the long ones are never held together."""
    dataset, advice, versions = applied.dataset, applied.recommendation, applied.versions
    flags = applied.converged, dataset.simulated
    yield "corrected", flagged(applied.corrected_table(), *flags)
    yield "plausible", flagged(applied.plausible_table(), *flags)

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
        yield name, flagged(table.assign(model=applied.models(table["task"])), *flags)
    posterior = read_thinned(examined.draws, N_DRAWS)
    traits = whole_traits(dataset, posterior)
    # Independent priors would draw the traits' correlations toward zero.
    is_joint = posterior.model.multitask and posterior.priors == "pooled"
    correlations = scale_correlations(dataset, scores, traits if is_joint else None)
    yield "scale_correlations", flagged(correlations.assign(model=advice.model or "none"), *flags)
    reliability = scale_reliability(dataset, traits, applied.written_sets()[:, ::5])
    yield "scale_reliability", flagged(reliability.assign(model=advice.examined), *flags)
    yield "norm_correlations", flagged(norm_correlations(means, norms), True, dataset.simulated)


def judge_scores(
    advice: Recommendation,
    held_out: pd.DataFrame,
    means: pd.DataFrame,
    scores: pd.DataFrame,
    criterion: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Set the item means and the scale scores against held-out raters and the criterion."""
    tables = [held_out[COLUMNS]]
    if criterion is not None and criterion["person"].notna().any():
        tables += _judged("person", scores.assign(task=scores["scale"]), criterion, ["person"])
    elif criterion is not None:
        tables += _judged("item", means, criterion, ["task", "item"])
    table = pd.concat([each for each in tables if len(each)] or tables, ignore_index=True)
    # Only a correction that was applied rests on the sampler.
    return flagged(table, advice.converged or not advice.model, advice.simulated)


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


def tabulate_persons(
    dataset: Dataset,
    advice: Recommendation,
    parameters: pd.DataFrame,
    scores: pd.DataFrame,
    person_fit: pd.DataFrame,
) -> pd.DataFrame:
    """A scale's columns all carry a suffix, so no name that a user gives it can clash."""
    persons = pd.Index(dataset.persons, name="person")
    columns = {"group": persons.to_series().map(dataset.groups)} if dataset.groups else {}
    for scale, own in scores.set_index("person").groupby("scale", sort=False):
        columns |= {f"{scale}_{name}": own[name] for name in _SCORES}
    columns |= _rates(dataset) | _styles(parameters)
    if advice.stimuli:
        columns["weight"] = pd.Series(estimate_norms(dataset, advice.stimuli).weight, persons)
    fit = person_fit.set_index("person")
    columns |= {name: fit[name] for name in ("n_ratings", "flagged", "flags")}
    table = pd.DataFrame(columns, index=persons).assign(model=advice.examined).reset_index()
    table = flagged(table, advice.converged, dataset.simulated)
    for at, (name, values) in enumerate(dataset.covariates.items(), 1 + bool(dataset.groups)):
        while name in table or name == "method":  # the fast fit's name is added on writing
            name = f"covariate_{name}"
        table.insert(at, name, table["person"].map(values))
    return table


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


def compare_groups(
    applied: Applied, fits: Fits, reference_group: str | None
) -> dict[str, pd.DataFrame]:
    """Return the tables of groups by name. Only what rests on a fit has a flag of convergence."""
    dataset, advice = applied.dataset, applied.recommendation
    groups, model = GroupPairs(dataset, reference_group), advice.model or "none"
    examined = read_for_checks(fits[advice.examined].draws, N_DRAWS)
    bias = item_bias(dataset, examined.posterior, groups)
    biased = bias.loc[bias["flagged"].astype(bool), ["task", "item"]]
    is_biased = pd.MultiIndex.from_frame(dataset.items[["task", "item"]]).isin(
        list(biased.itertuples(index=False))
    )
    both = [version for version in applied.versions if version.z is None]
    task_of = dict(zip(dataset.traits["trait"], dataset.traits["task"], strict=True))
    measures = [
        *scale_measures(dataset, applied.versions, model),
        *scale_measures(dataset, both, model, is_biased),
        *rate_measures(dataset, both, model),
    ]
    withheld = {
        name for name in (*task_of, *advice.withheld) if task_of.get(name, name) in advice.withheld
    }
    measures = [
        replace(each, names=each.names._replace(model="none"))
        if each.names.model and each.names.scale in withheld
        else each
        for each in measures
    ]
    expected = expected_rates(dataset, groups, examined)

    rows = [
        _with_note(row, _WITHHELD) if row.model and row.scale in withheld else row
        for row in contrasts(groups, measures)
    ]
    if advice.model and not _has_group_means(fits[advice.model]):
        rows = [_with_note(row, _SHRUNK) if row.model == model else row for row in rows]
    rows += expected_contrasts(groups, dataset.category >= 0, expected)
    for name in filter(None, (style_free_rival(advice.examined, fits), advice.examined)):
        with open_posterior(fits[name].draws) as tree:
            fitted = dataset, groups, tree["posterior"].to_dataset(), MODELS[name]
            rows += (
                *trait_contrasts(*fitted),
                *style_contrasts(*fitted, tree.attrs["style_weights"]),
            )
    columns = [field.name for field in fields(Contrast)]
    table = pd.DataFrame(list(map(asdict, rows)), columns=columns)
    table.insert(columns.index("note"), "estimable", table["difference"].notna())

    measures = [each for each in measures if each.names.version in ("raw", "corrected")]
    scores = [each for each in measures if each.names.measure == "scale_score"]
    by_item = group_item_means(dataset, groups, both)
    tables = {
        "group_contrasts": table.assign(assumption=SAME_ITEMS),
        "group_means": group_means(groups, measures, expected),
        "group_tests": group_tests(groups, measures, expected),
        "group_pairs": group_pairs(groups, scores),
        "group_item_means": by_item.assign(model=applied.models(by_item["task"])),
        "dif": bias,
    }
    flags = {name: fit.converged for name, fit in fits.items()} | {model: applied.converged}
    flags.setdefault("none", applied.converged)
    return {
        name: flagged(each, each["model"].map(flags), dataset.simulated)
        for name, each in tables.items()
    }


def tabulate_covariates(dataset: Dataset, model: str, fit: StoredFit) -> pd.DataFrame:
    with open_posterior(fit.draws) as tree:
        table = covariate_effects(dataset, tree["posterior"].to_dataset(), MODELS[model])
    return flagged(table.assign(model=model), fit.converged, dataset.simulated)


def score_new_persons(
    study: Dataset,
    advice: Recommendation,
    fit: StoredFit | None,
    corrected: Floats,
    new: Dataset,
    remove_shift: RemoveShift,
    seed: int,
) -> list[pd.DataFrame]:
    """Return their corrected ratings and scale scores. `corrected` has the study's own ratings."""
    free = StyleFree.unchanged(new, 1)
    if fit:
        with open_posterior(fit.draws) as tree:
            thinned, scales = thin(tree, INTERNAL_SETS), json.loads(tree.attrs["prior_scales"])
        posterior = draw_new_persons(study, thinned, scales, new, seed)
        # Whether the shift is removed was settled by the study's items, not by those now answered.
        removed = shift_is_removed(study, posterior.model, remove_shift)
        free = style_free_answers(new, posterior, removed, posterior.n_draws, seed, advice.withheld)
    versions = [
        Version("raw", as_ratings(new, new.category)),
        Version("corrected", as_ratings(new, free.mean), free.sets),
    ]
    applied = Applied(new, advice, advice.converged, free, versions)
    scores = new_scale_scores(study, corrected, new, versions)
    tables = applied.corrected_table(), scores.assign(model=applied.models(scores["task"]))
    return [flagged(table, applied.converged, new.simulated) for table in tables]


def _has_group_means(fit: StoredFit) -> bool:
    with open_posterior(fit.draws) as tree:
        return "group_theta" in tree["posterior"]


def _with_note(row: Contrast, note: str) -> Contrast:
    return replace(row, note="; ".join(filter(None, [row.note, note])))


# The checks


def check_fit(
    dataset: Dataset, examined: str, fits: Fits, remove_shift: RemoveShift, seed: int
) -> list[pd.DataFrame]:
    """Return two predictive checks (the examined model's rows first), two of flags, and drift."""
    parts: list[list[pd.DataFrame]] = [[], [], [], [], []]
    for model in filter(None, (examined, style_free_rival(examined, fits))):
        posterior = read_for_checks(fits[model].draws, N_DRAWS).posterior
        answers = replicate(dataset, posterior, seed)
        tables = [category_shares(dataset, answers), person_rates(dataset, answers)]
        if model == examined:
            tables += fit_flags(dataset, posterior, answers, seed)
            tables.append(drift_table(dataset, posterior, remove_shift))
        for pieces, table in zip(parts, tables, strict=False):
            pieces.append(
                flagged(table.assign(model=model), fits[model].converged, dataset.simulated)
            )
    return [pd.concat(pieces, ignore_index=True) for pieces in parts]


def check_priors(
    dataset: Dataset,
    model: str,
    fit: StoredFit,
    remove_shift: RemoveShift,
    reference_group: str | None,
) -> pd.DataFrame:
    draws, scales = read_fit(fit.draws, dataset)
    table = reweighted(headlines(dataset, draws, remove_shift, reference_group), draws, scales)
    return flagged(table.assign(model=model), fit.converged, dataset.simulated)


def compare_refits(
    dataset: Dataset,
    model: str,
    fit: StoredFit,
    refits: Fits,
    remove_shift: RemoveShift,
    reference_group: str | None,
) -> pd.DataFrame:
    """`refits` has the keys of FACTORS. A row counts as converged only if both of its fits did."""

    def numbers_of(fit: StoredFit) -> Headlines:
        return headlines(dataset, read_fit(fit.draws, dataset)[0], remove_shift, reference_group)

    numbers, parts = numbers_of(fit), []
    for change, factor in FACTORS.items():
        again = numbers_of(refits[change])
        means = again.labels.assign(mean=again.draws.mean(axis=1)).drop_duplicates(LABELS)
        changed = numbers.labels.merge(means, "left", LABELS)["mean"].to_numpy(dtype=np.float64)
        table = comparison(numbers, "all", factor, changed).assign(model=model)
        parts.append(flagged(table, fit.converged and refits[change].converged, dataset.simulated))
    return pd.concat(parts, ignore_index=True)


def style_curves(
    dataset: Dataset, examined: str, fits: Fits, compared: pd.DataFrame
) -> pd.DataFrame:
    """Prefer the examined model, which is the one behind the correction if there is one."""
    preferred = (examined, *ranked_models(compared.fillna({"task": OVERALL})))
    if model := next((name for name in preferred if MODELS[name].has_extreme_style), None):
        posterior = read_for_checks(fits[model].draws, CURVE_DRAWS).posterior
        return flagged(
            category_curves(dataset, posterior), fits[model].converged, dataset.simulated
        )
    return flagged(pd.DataFrame(columns=CURVE_COLUMNS), True, dataset.simulated)
