"""The methods section of a rating study: its data, decision and correction."""

import glob
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import pandas as pd

from mtirt.config.settings import FAST_METHOD
from mtirt.core.text import counted
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.decide.recommendation import (
    NOT_TESTED,
    SHARED,
    TASK_SPECIFIC,
    TOLERATED_LOSS,
    TOO_SMALL,
    Recommendation,
)
from mtirt.ratings.decide.transfer import SMALLEST_GAIN
from mtirt.ratings.model import MODELS, SHIFT, STRETCH, Model
from mtirt.ratings.predict.correction import RemoveShift, keyed_both_ways, shift_is_removed
from mtirt.ratings.report.model_methods import model_text, prior_text
from mtirt.ratings.report.results import Results
from mtirt.ratings.scores.bias import FALSE_DISCOVERIES, SMALLEST_BIAS
from mtirt.ratings.scores.versions import INTERNAL_SETS, WRITTEN_SETS
from mtirt.ratings.settings import DEFAULT_FOLDS
from mtirt.render.approximation import approximation_text
from mtirt.render.blocks import Section
from mtirt.render.convergence import sampled_fits, sampling_text
from mtirt.render.methods import (
    assemble_methods,
    best_model_text,
    missing_codes_text,
    simulation_text,
)
from mtirt.render.provenance import Runs, StudyFiles
from mtirt.render.references import LOO, RUBIN
from mtirt.render.wording import definite, fixed, listing, quoted, sentences, was
from mtirt.sampling.psis import STANDARD_ERRORS

_MOST_NAMED = 12
_VERDICTS = {
    SHARED: "so style was judged to be shared",
    TASK_SPECIFIC: (
        "which fell short. Persons did differ in style within tasks, so style was judged to be "
        "task-specific"
    ),
    TOO_SMALL: (
        "which fell short. Style within tasks was judged too small to matter, as a person's own "
        f"style was estimated to gain no more than {SMALLEST_GAIN} nats per rating"
    ),
    NOT_TESTED: "which fell short, but the data were too few to rule a shared style out",
}
_MOST_TASKS = 8
_UNKEYED = "without items keyed both ways it cannot be told from what a person's traits share"
_ZERO = {
    "pooled": "“Without style” refers to the style of the sample's average person.",
    "paper": "“Without style” refers to a zero that only the priors place, not the data.",
}


def methods_section(results: Results, study: Mapping[str, Any]) -> Section:
    files, dataset, advice = results.files, results.dataset, results.decision
    models = [MODELS[name] for name in study["models"]]
    fits, runs = sampled_fits(results.diagnostics), Runs.behind(files)
    paragraphs = [
        sentences(
            data_text(dataset, study["source"]), model_text(models, dataset, study["style_weights"])
        ),
        sentences(
            prior_text(models, dataset, study),
            approximation_text(fits, study["sampler"], runs)
            if study["sampler"]["method"] == FAST_METHOD
            else sampling_text(fits, study["sampler"], runs, "person"),
        ),
        sentences(
            comparison_text(files, study),
            style_test_text(files, dataset, models, advice.verdict),
            decision_text(advice),
            correction_text(MODELS[advice.model], dataset, study) if advice.model else "",
            scoring_text(dataset, advice.stimuli),
            group_text(files, corrected=advice.model is not None),
        ),
    ]
    return assemble_methods(paragraphs, {fit.model: fit.converged for fit in fits}, runs, study)


def data_text(dataset: Dataset, source: Mapping[str, Any]) -> str:
    answered = dataset.ratings[dataset.category >= 0]
    items = dataset.items.merge(answered[["task", "item"]].drop_duplicates())
    entries = {entry["name"]: entry for entry in source.get("tasks", [])}
    persons = list(answered["person"].unique())
    in_use = [entries[task.name] for task in dataset.tasks if task.name in entries]
    tasks = [task for task in dataset.tasks if (items["task"] == task.name).any()]
    return sentences(
        simulation_text(dataset.simulated, source),
        f"The data comprised {counted(len(answered), 'rating')} of {counted(len(items), 'item')} "
        f"by {counted(len(persons), 'person')}, in "
        f"{counted(len(tasks), 'task')}{_tasks(tasks, items, entries)}.",
        _groups(dataset.groups, persons),
        _exclusions(source.get("exclude", {})),
        _keys(items),
        _vignettes(int((items["key"] == 0).sum())),
        _repeats(answered, len(persons) * len(items)),
        missing_codes_text(code for entry in in_use for code in entry["missing"]),
        _missing(len(dataset.ratings) - len(answered), len(dataset.persons) - len(persons)),
    )


def _tasks(tasks: list[Task], items: pd.DataFrame, entries: Mapping[str, Any]) -> str:
    if len(tasks) <= _MOST_NAMED:
        return ": " + listing(
            _task(task, items[items["task"] == task.name], entries.get(task.name, {}))
            for task in tasks
        )
    sliders = counted(sum(task.slider for task in tasks), "slider")
    if not (sizes := sorted({task.n_categories for task in tasks if not task.slider})):
        return ", all on sliders"
    span = f"{sizes[0]}" if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
    binned = sum(bool(entries.get(task.name, {}).get("bins")) for task in tasks)
    cut = f" after {binned} of the scales {was(binned)} cut into bins of equal width"
    return (
        f", with {span} ordered categories{cut if binned else ''}"
        + f", apart from {sliders}" * any(task.slider for task in tasks)
    )


def _task(task: Task, items: pd.DataFrame, entry: Mapping[str, Any]) -> str:
    size = counted(len(items), "item")
    if (n_traits := items["subscale"].nunique()) > 1:
        size += f" in {n_traits} subscales"
    if entry.get("bins"):
        scale = f"scale {entry['low']} to {entry['high']}, cut into {entry['bins']} equal bins"
    elif task.labels:
        scale = f"{task.n_categories} ordered categories"
    else:
        scale = f"{'slider' if task.slider else 'scale'} {task.low} to {task.high}"
    return f"{quoted(task.name)} ({size}, {scale})"


def _groups(groups: Mapping[str, str], persons: list[str]) -> str:
    sizes = Counter(groups.get(person, "") for person in persons)
    without = sizes.pop("", 0)
    if len(sizes) < 2:
        return ""
    named = listing((f"{quoted(name)} (n = {n:,})" for name, n in sizes.most_common()), _MOST_NAMED)
    rest = f"; {counted(without, 'person')} had no group" if without else ""
    return f"The persons formed {len(sizes):,} groups: {named}{rest}."


def _exclusions(excluded: Mapping[str, Sequence[str]]) -> str:
    parts = []
    for kind in ("person", "item", "task"):
        listed = excluded.get(f"{kind}s", [])
        names = [name for name in listed if name]
        has_patterns = any(map(glob.has_magic, names))
        if names and kind == "person":  # their ids have no place in a paper
            parts.append("some persons" if has_patterns else counted(len(names), kind))
        elif names:
            noun = f"{kind}s matching" if has_patterns else kind + "s" * (len(names) > 1)
            parts.append(f"the {noun} {listing(map(quoted, names), _MOST_NAMED)}")
        if "" in listed:
            parts.append(f"rows without a{'n' * (kind == 'item')} {kind} id")
    return f"These counts are after the exclusion of {listing(parts)}." if parts else ""


def _vignettes(count: int) -> str:
    return (
        f"{definite(count, 'anchoring vignette')} {was(count)} modelled with the rater's style "
        "and without their trait, and left out of the scale scores."
    ) * bool(count)


def _keys(items: pd.DataFrame) -> str:
    n_reversed, n_recoded = int((items["key"] < 0).sum()), int(items["recoded"].sum())
    if not n_reversed:
        return ""
    return sentences(
        f"{definite(n_reversed, 'reverse-worded item')} {was(n_reversed)} modelled as answered, "
        "with the sign of the trait reversed, because response style acts on the answer as given.",
        f"For this, the recoding of {counted(n_recoded, 'item')} in the data file was undone."
        if n_recoded
        else "",
    )


def _repeats(answered: pd.DataFrame, n_pairs: int) -> str:
    repeats = int(answered.duplicated(["person", "task", "item"]).sum())
    rated = len(answered) - repeats
    return sentences(
        f"The ratings included {counted(repeats, 'repeat')} of an item by the same person; a "
        "repeat counted as another observation of that item."
        if repeats
        else "",
        f"Of the {n_pairs:,} pairs of person and item, {rated:,} had a rating."
        if rated < n_pairs
        else "",
    )


def _missing(n_answers: int, n_persons: int) -> str:
    if not n_answers:
        return ""
    silent = (
        f", including all those of {counted(n_persons, 'further person')}," if n_persons else ""
    )
    return (
        f"{definite(n_answers, 'answer')} recorded as missing{silent} {was(n_answers)} left "
        "out of the likelihood."
    )


def comparison_text(files: StudyFiles, study: Mapping[str, Any]) -> str:
    ranked = _overall(files.table("model_comparison.csv"))
    parts = []
    if len(ranked) > 1:
        parts += [
            "The models were compared by leave-one-out cross-validation with Pareto-smoothed "
            f"importance sampling ({LOO}), leaving out one rating at a time.",
            best_model_text(ranked, "rating"),
        ]
    if "cross_validation.csv" in files:
        scores = _overall(files.table("cross_validation.csv"))
        parts.append(_cross_validation(scores, study["folds"] or DEFAULT_FOLDS))
    return sentences(*parts)


def style_test_text(files: StudyFiles, dataset: Dataset, models: list[Model], verdict: str) -> str:
    if not any(model.has_style for model in models):
        return "Response style was not modelled."
    overall = _overall(files.table("transfer.csv"))
    if overall.empty or pd.isna(overall["gain"].iloc[0]):
        if len(set(dataset.task_index[dataset.category >= 0])) < 2:
            lack = "there was only one task"
        elif not any(model.multitask for model in models):
            lack = "no multitask model was fitted"
        elif overall.empty:
            lack = "no multitask model converged"
        elif MODELS[overall["model"].iloc[0]].shift_alone and not overall["n_answers"].any():
            lack = f"δ, the only style of {overall['model'].iloc[0]}, was treated as a trait"
        else:
            lack = "too few persons answered two tasks that can show style, or items had few raters"
        return f"Whether style was shared between tasks could not be tested, because {lack}."
    row = overall.iloc[0]
    rivals = sum(model.multitask for model in models) > 1
    why = ", the best multitask model that converged" if rivals else ""
    return (
        f"Whether style was shared between tasks was tested with {row['model']}{why}. With the "
        "item parameters held at their posterior means, each task's ratings were predicted once "
        "with each person's style as estimated from their other tasks, and once with one style "
        "for everyone. Style counted as shared if the gain in log predictive density exceeded "
        f"both {SMALLEST_GAIN} nats per rating and {STANDARD_ERRORS} standard errors (or "
        f"Student's 97.5% quantile, if larger). The gain was {fixed(row['gain'], 1)} nats "
        f"(SE across persons {fixed(row['gain_se'], 1)}; {fixed(row['gain_per_answer'], 4)} per "
        f"rating), {_VERDICTS[verdict]}."
    )


def decision_text(advice: Recommendation) -> str:
    if advice.withheld:
        harm = (
            f"lowered the correlation of the stimuli's means with those of held-out raters by more "
            f"than {TOLERATED_LOSS}"
        )
        if advice.model is None:
            return (
                f"The ratings were still left uncorrected, since in every task a correction {harm}."
            )
        return (
            f"The ratings were therefore corrected for response style with {advice.model}, except "
            f"in {listing(map(quoted, advice.withheld))}, where the correction {harm}."
        )
    if advice.model is None:
        if advice.forced:
            return "The ratings were left uncorrected, as specified in the settings."
        return "The ratings were therefore left uncorrected."
    if advice.anchored and not advice.forced:
        return (
            "As every task had anchoring vignettes, which tell style from trait, the ratings were "
            f"corrected for response style with {advice.model}, the best converged model with a "
            "shift."
        )
    if not advice.forced:
        return f"The ratings were therefore corrected for response style with {advice.model}."
    return sentences(
        f"The ratings were corrected for response style with {advice.model}. This model was "
        "specified in the settings, not selected by a test.",
        "" if advice.converged else "As it did not converge, the corrected ratings are unreliable.",
    )


def _overall(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["task"].isna()]


def _cross_validation(scores: pd.DataFrame, n_folds: int) -> str:
    failed = scores.loc[~scores["converged"], "model"].tolist()
    best = scores[scores["model"] == scores["best"]].iloc[0]
    loss = f"{fixed(best['log_loss'], 3)} per rating, SE {fixed(best['log_loss_se'], 3)}"
    if len(failed) == len(scores):
        result = ""
    elif len(scores) - len(failed) == 1:
        result = f"The held-out log loss of {best['model']} was {loss}."
    else:
        among = "Of the others, " if failed else ""
        result = f"{among}{best['model']} had the lowest held-out log loss ({loss})."
    return sentences(
        f"In {n_folds}-fold cross-validation, which had no part in the choice of a correction, "
        "the rated pairs of person and item were dealt into folds at random, and each fold was "
        "predicted by a fit to the others.",
        f"{listing(failed)} failed to converge in at least one fold." if failed else "",
        result,
    )


def correction_text(model: Model, dataset: Dataset, study: Mapping[str, Any]) -> str:
    style_weights = study["style_weights"]
    untouched = not all(model.style_acts(task, style_weights) for task in dataset.tasks)
    correlations = ", and correlations between corrected scores," * (len(dataset.traits) > 1)
    return sentences(
        "In each posterior draw, a rating covers an interval of the cumulative distribution that "
        "the model predicts for that person and item. The corrected rating was the expected "
        "category over the same interval of the distribution without style, averaged over the "
        "draws. This assumes that style moves an answer without changing its rank in the person's "
        "distribution, which the data cannot test.",
        _ZERO[study["priors"]],
        "The effect of λ on the spread of an item's thresholds was removed. Its effect on their "
        "mean may be style or trait, so half of it was kept, relative to the mean of the person's "
        "group or, without groups, of the sample, given any covariates." * model.keeps_item_pull,
        _shift(model, dataset, study["remove_shift"]) if model.has(SHIFT) else "",
        "Ratings with two categories stayed as they were, since γ does not act on them."
        if untouched
        else "",
        "To carry the uncertainty of the correction, plausible data sets were drawn, each from one "
        "posterior draw and a uniform draw within each rating's interval. Intervals for corrected "
        f"means{correlations} were pooled over {INTERNAL_SETS} such sets by Rubin's rules "
        f"({RUBIN}), and {WRITTEN_SETS} sets were saved for further analysis.",
    )


def scoring_text(dataset: Dataset, stimuli: list[str]) -> str:
    scores = (
        "A person's scale score was the mean of their ratings"
        + ", with reverse-worded items turned" * bool((dataset.items["key"] < 0).any())
        + ", adjusted for any items that they did not answer."
    )
    if not stimuli:
        return scores
    return (
        f"{scores} The norms of the stimuli in {listing(map(quoted, stimuli), _MOST_TASKS)} were "
        "estimated from the raw ratings, by an EM-type algorithm, in a linear model that gave each "
        "rater an offset, a spread and a consistency, allowed for careless raters, and let the "
        "tasks that share stimuli correlate. A norm was the expected rating of an attentive rater, "
        "averaged three to one with the attentive raters' mean. "
        "Scores from random halves of the raters were correlated with the other half's raw means."
    )


def group_text(files: StudyFiles, corrected: bool) -> str:
    if "group_contrasts.csv" not in files:
        return ""
    contrasts = files.table("group_contrasts.csv")
    if not contrasts["p_value"].notna().any():
        return ""
    pooled = ", pooled over the plausible sets for corrected scores" if corrected else ""
    return (
        f"Each group's scale scores were compared with those of "
        f"{quoted(contrasts['reference'].iloc[0])} by two-sided Welch's tests{pooled}, without "
        "adjustment for multiplicity. Items were tested for bias by the groups' difference in mean "
        "residuals given trait and style, against iteratively purified anchor items. One was "
        f"flagged at a false discovery rate of {FALSE_DISCOVERIES}, if the difference was at least "
        f"{SMALLEST_BIAS} of its SD. The scale scores include such items."
    )


def _shift(model: Model, dataset: Dataset, remove_shift: RemoveShift) -> str:
    removed, both = shift_is_removed(dataset, model, remove_shift), keyed_both_ways(dataset, model)
    too, term = " too" * (len(model.terms) > 1), "λδ" if model.has(STRETCH) else "δ"
    if removed.all() and both.all():
        if any(task.vignettes for task in dataset.tasks):
            return f"The shift δ was removed{too}, as the vignettes identify it."
        return (
            f"The shift δ was removed{too}, as items keyed both ways identify it as acquiescence."
        )
    if removed.all():
        return f"The shift δ was removed{too}, as specified in the settings, although {_UNKEYED}."
    if removed.any():
        names = (quoted(task.name) for task in compress(dataset.tasks, removed))
        return (
            f"The shift δ was removed in {listing(names, _MOST_TASKS)}. Elsewhere the term {term} "
            f"was kept, because {_UNKEYED}."
        )
    why = "as specified in the settings" if remove_shift is False else f"because {_UNKEYED}"
    nothing = " As the model had no other style, no rating changed." * model.shift_alone
    return f"The shift (the term {term}) was not removed, {why}.{nothing}"
