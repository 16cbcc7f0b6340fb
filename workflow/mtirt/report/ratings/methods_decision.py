"""How the rating models were compared, the style tested and the correction chosen, for a paper."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from mtirt.data.dataset import Dataset
from mtirt.decide.recommendation import (
    NOT_TESTED,
    SHARED,
    TASK_SPECIFIC,
    TOO_SMALL,
    Recommendation,
)
from mtirt.decide.rule import TOLERATED_LOSS
from mtirt.decide.verdict import SMALLEST_GAIN, STANDARD_ERRORS
from mtirt.models import Model
from mtirt.report.number_format import fixed
from mtirt.report.shared.comparison_text import best_model_text
from mtirt.report.shared.references import LOO
from mtirt.report.shared.study_files import StudyFiles
from mtirt.report.shared.wording import listing, quoted, sentences
from mtirt.settings.study import DEFAULT_FOLDS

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
