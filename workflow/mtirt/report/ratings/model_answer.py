"""The answer to: which model is recommended?"""

import pandas as pd

from mtirt.decide.caveats import has_unreliable_loo, is_clearly_beaten
from mtirt.decide.recommendation import NOT_TESTED, SHARED, TASK_SPECIFIC, TOO_SMALL
from mtirt.decide.verdict import STANDARD_ERRORS
from mtirt.models import MODELS
from mtirt.report.check_summary import misses_beyond_chance
from mtirt.report.number_format import percent
from mtirt.report.page.blocks import Answer, Tone
from mtirt.report.ratings.results import Results
from mtirt.report.shared.wording import listing, sentences, with_named_se

_MOST_NAMED = 3
_WHY_NONE = {
    SHARED: "a correction makes the stimuli's means worse",
    TOO_SMALL: "the style that was found is too small to matter",
    TASK_SPECIFIC: "style is mostly specific to each task",
    NOT_TESTED: "the study cannot tell whether style is shared",
}


def model_answer(results: Results) -> Answer:
    used, advised = results.decision.model, results.by_rule.model
    tone: Tone = "caution"
    if advised:
        detail, doubtful = _case_for(advised, results)
        headline = f"{advised} is recommended{', with reservations' * doubtful}."
        if used == advised:
            tone = "caution" if doubtful else "good"
        else:
            instead = f"{used} was used" if used else "the ratings were left unchanged"
            headline = f"{advised} is recommended, but {instead}, as correct_with asks."
    else:
        undecided = results.decision.verdict == NOT_TESTED
        advice = "can be recommended on this evidence" if undecided else "is recommended"
        headline, detail = f"No correction {advice}.", results.decision.reason
        if used:
            headline = f"No correction {advice}, but {used} was used, as correct_with asks."
            detail = (
                "Without correct_with the ratings would stay unchanged, because "
                f"{_WHY_NONE[results.decision.verdict]}. Say in your paper that the correction "
                "was your choice."
            )
        elif not undecided:
            tone = "neutral"
    if used and not results.decision.converged:
        detail, tone = f"{used} did not converge, so do not rely on its correction. {detail}", "bad"
    return Answer("Which model is recommended?", headline, detail, tone, "models")


def has_reservations(model: str, results: Results) -> bool:
    return _case_for(model, results)[1]


def _case_for(model: str, results: Results) -> tuple[str, bool]:
    """Return why the rule chose `model`, and whether anything speaks against it."""
    multitask = [name for name in results.ranked if MODELS[name].multitask]
    failed = [name for name in multitask if not results.ranked[name]]
    n_converged = len(multitask) - len(failed)
    kind = "converged multitask model" if failed else "multitask model"
    place = f"is the study's only {kind}"
    if n_converged > 1:
        place = f"has the best leave-one-out (LOO) score of the {n_converged} {kind}s"
    row = results.overall.loc[model]
    high_k = percent(row["pareto_k_high"] / row["n_answers"], 0)
    shaky, beaten = has_unreliable_loo(row), is_clearly_beaten(row)
    misfit = _misfit(model, results)
    text = sentences(
        f"Style is shared, and {model} {place}.",
        _ties(model, results) if row["reference"] == model else _behind(model, results, beaten),
        f"{listing(failed)} did not converge and could not be chosen." if failed else "",
        f"LOO is unreliable for {high_k} of the answers in {model}." if shaky else "",
        misfit,
    )
    return text, beaten or shaky or bool(misfit)


def _misfit(model: str, results: Results) -> str:
    """The best model can still describe the persons' styles poorly."""
    rates = results.table("checks/person_rates.csv")
    rates = rates[rates["model"] == model]
    if not misses_beyond_chance(rates):
        return ""
    outside = rates.groupby("rate")["outside"].mean()
    return (
        f"For {percent(outside.max(), 0)} of the persons, {model} mispredicts how often they "
        f"give {outside.idxmax()} answers, where chance explains about 5%."
    )


def _level_with_best(models: pd.DataFrame) -> list[str]:
    behind = -models["elpd_diff"] > STANDARD_ERRORS * models["se_diff"]
    return list(models.index[models["converged"] & ~behind])


def _ties(model: str, results: Results) -> str:
    others = results.overall[results.overall["converged"]].drop(model)
    if others.empty:
        return ""
    if tied := _level_with_best(others):
        return (
            f"The data do not separate it from {listing(tied)}: "
            f"{'the' if len(tied) == 1 else 'each'} difference is within {STANDARD_ERRORS} SEs."
        )
    second = others.iloc[0]
    lead = with_named_se(-second["elpd_diff"], second["se_diff"])
    text = f"better than the next model, {second.name}, by {lead} in log predictive density (elpd)"
    close = others[-others["elpd_diff"] <= STANDARD_ERRORS * others["se_diff_persons"]]
    if close.empty:
        return f"It predicts clearly {text}."
    return (
        f"It predicts {text}, but with other raters its lead over "
        f"{listing(close.index, _MOST_NAMED)} may not hold."
    )


def _behind(model: str, results: Results, clearly: bool) -> str:
    """Only differences from the best model have an SE, so ties with the others are unknown."""
    row = results.overall.loc[model]
    best = MODELS[row["reference"]]
    kind = "gives each task its own style" if best.has_style else "has no style"
    lead = with_named_se(-row["elpd_diff"], row["se_diff"])
    tied = _level_with_best(results.overall.drop([model, best.name]))
    return sentences(
        f"{best.name}, which {kind}, predicts {'clearly ' * bool(clearly)}better, by {lead} in log "
        f"predictive density (elpd){'' if clearly else ', which could be chance'}.",
        f"Nor is {best.name} clearly ahead of {listing(tied)}." if tied and not clearly else "",
    )
