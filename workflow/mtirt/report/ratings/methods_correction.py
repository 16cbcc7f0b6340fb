"""How the ratings were corrected and scored, and the groups compared, for a paper."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

from mtirt.data.dataset import Dataset
from mtirt.models import Model, threshold_weights
from mtirt.predict.correction import RemoveShift, keyed_both_ways, shift_is_removed
from mtirt.report.shared.references import RUBIN
from mtirt.report.shared.study_files import StudyFiles
from mtirt.report.shared.wording import listing, quoted, sentences
from mtirt.scores.applied import INTERNAL_SETS, WRITTEN_SETS

_MOST_NAMED = 8
_UNKEYED = "without items keyed both ways it cannot be told from what a person's traits share"
_ZERO = {
    "pooled": "“Without style” refers to the style of the sample's average person.",
    "paper": "“Without style” refers to a zero that only the priors place, not the data.",
}


def correction_text(model: Model, dataset: Dataset, study: Mapping[str, Any]) -> str:
    style_weights = study["style_weights"]
    untouched = not model.jonas and any(
        not threshold_weights(task.n_categories, style_weights).any() for task in dataset.tasks
    )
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
        "group or, without groups, of the sample." * model.keeps_item_pull,
        _shift(model, dataset, study["remove_shift"]) if model.jonas else "",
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
        f"{scores} The norms of the stimuli in {listing(map(quoted, stimuli), _MOST_NAMED)} were "
        "estimated from the raw ratings, by an EM-type algorithm, in a linear model that gave each "
        "rater an offset, a spread and a consistency, allowed for careless raters, and let the "
        "tasks that share stimuli correlate. A norm was the expected rating of an attentive rater, "
        "averaged three to one with the attentive raters' mean. "
        "Scores from random halves of the raters were correlated with the other half's raw means."
    )


def group_text(files: StudyFiles, corrected: bool) -> str:
    if "group_contrasts.csv" not in files:
        return ""
    contrasts = files.table("group_contrasts.csv", ("group", "reference"))
    if not contrasts["p_value"].notna().any():
        return ""
    pooled = ", pooled over the plausible sets for corrected scores" if corrected else ""
    return (
        f"Each group's scale scores were compared with those of "
        f"{quoted(contrasts['reference'].iloc[0])} by two-sided Welch's tests{pooled}, without "
        "adjustment for multiplicity. Items were assumed to work alike in all groups."
    )


def _shift(model: Model, dataset: Dataset, remove_shift: RemoveShift) -> str:
    removed, both = shift_is_removed(dataset, model, remove_shift), keyed_both_ways(dataset, model)
    if removed.all() and both.all():
        return "The shift δ was removed too, as items keyed both ways identify it as acquiescence."
    if removed.all():
        return f"The shift δ was removed too, as specified in the settings, although {_UNKEYED}."
    if removed.any():
        names = (quoted(task.name) for task in compress(dataset.tasks, removed))
        return (
            f"The shift δ was removed in {listing(names, _MOST_NAMED)}. Elsewhere the term λδ was "
            f"kept, because {_UNKEYED}."
        )
    why = "as specified in the settings" if remove_shift is False else f"because {_UNKEYED}"
    return f"The shift (the term λδ) was not removed, {why}."
