"""The rule that turns the evidence into a recommendation, with its reason."""

from dataclasses import dataclass, field, replace

import pandas as pd

from mtirt.core.errors import InputError
from mtirt.core.files import AsJson
from mtirt.core.text import list_some
from mtirt.ratings.model import MODELS, SHIFT

SHARED = "shared"
TASK_SPECIFIC = "task-specific"
TOO_SMALL = "too small to matter"
NOT_TESTED = "not tested"

# The loss in r with held-out raters that a correction may cost. Half a panel shows about twice
# the loss of a whole one.
TOLERATED_LOSS = 0.005
_FINDINGS = {
    SHARED: "style learned on the other tasks improves the prediction of a task, so it is shared",
    TASK_SPECIFIC: (
        "style is task-specific: raters differ within tasks, but what is learned on the other "
        "tasks does not clearly improve the prediction of a task"
    ),
    TOO_SMALL: "the style that {model} finds in these answers is too small to matter",
    NOT_TESTED: (
        "there are too few persons or answers to tell whether style is shared between tasks"
    ),
}

# With fewer raters, an item's fitted thresholds hold so much of their style that it seems shared.
FEWEST_RATERS = 3
HELD_OUT = "held-out raters"
ONLY_A_KEPT_SHIFT = (
    "{model} has only the shift δ, which counts as a trait where no items are keyed both ways or "
    "remove_shift is false"
)


@dataclass(frozen=True)
class Recommendation(AsJson):
    model: str | None  # None: the ratings stay unchanged
    examined: str  # the model that checks and contrasts describe; `model`, if there is one
    verdict: str
    forced: bool
    reason: str
    converged: bool  # of `examined`
    simulated: bool
    stimuli: list[str] = field(default_factory=list)  # the tasks whose items get norms
    withheld: list[str] = field(default_factory=list)  # tasks that the correction would harm
    advised: str | None = None  # what `model` would be without `correct_with`
    anchored: bool = False  # whether `advised` rests on vignettes, and not on the transfer test

    def model_of(self, task: str) -> str:
        """Name the model that corrects a task, as the tables do."""
        return self.model if self.model and task not in self.withheld else "none"


def candidate(ranked: dict[str, bool]) -> str | None:
    """Return the best converged multitask model. `ranked` maps models to their convergence."""
    return next((name for name in ranked if ranked[name] and MODELS[name].multitask), None)


def recommend(
    ranked: dict[str, bool],
    transfer: pd.DataFrame,
    n_tasks: int,
    correct_with: str,
    simulated: bool,
    has_vignettes: bool = False,
) -> Recommendation:
    """`transfer` is the candidate's table, and empty if there is no candidate.

    If every task `has_vignettes`, they tell style from trait, whether or not it is shared.
    """
    styled = [name for name in ranked if MODELS[name].has_style]
    if correct_with not in ("auto", "none", *styled):
        choices = ", ".join(["auto", "none", *styled])
        raise InputError(f"correct_with is {correct_with!r}; give one of {choices}.")
    best = candidate(ranked)
    verdict = transfer["verdict"].iloc[0] if best else NOT_TESTED
    finding = _missing(ranked, transfer, n_tasks) or _FINDINGS[verdict].format(model=best)
    shifting = (name for name in ranked if ranked[name] and MODELS[name].has(SHIFT))
    anchor = next(shifting, None) if has_vignettes and verdict != SHARED else None
    if anchor:
        finding = "the vignettes show how each person uses the scale"
    advised = best if verdict == SHARED else anchor
    if correct_with == "none":
        model = None
        reason = (
            f"The ratings are left unchanged, as correct_with asks. On the evidence, {finding}."
        )
    elif correct_with != "auto":
        model = correct_with
        reason = (
            f"The ratings are corrected with {model}, as correct_with asks. "
            f"On the evidence, {finding}."
        )
    elif advised:
        model, kind = advised, "model with a shift" if anchor else "multitask model"
        reason = (
            f"The ratings are corrected with {model}, the best converged {kind} by LOO: {finding}."
        )
    else:
        model = None
        idle = best if best and _only_a_kept_shift(best, transfer) else None
        advice = _how_to_force({name: ranked[name] for name in ranked if name != idle})
        reason = f"The ratings are left unchanged, because {finding}. {advice}"
    examined = model or best or next(iter(ranked))
    if model and not ranked[model]:
        reason += f" {model} did not converge, so do not rely on the corrected ratings."
    forced = correct_with != "auto"
    decision = Recommendation(model, examined, verdict, forced, reason, ranked[examined], simulated)
    return replace(decision, advised=advised, anchored=bool(anchor))


def harmed_tasks(validity: pd.DataFrame) -> list[str]:
    """Return the tasks in which the corrected means agree less with held-out raters than raw ones.

    No test of significance is asked: a correction that may well do harm has to be left out.
    """
    rows = validity[(validity["criterion"] == HELD_OUT) & (validity["version"] == "corrected")]
    return list(rows.loc[rows["gain"] < -TOLERATED_LOSS, "task"])


def withhold(decision: Recommendation, harmed: list[str], n_tasks: int) -> Recommendation:
    """Leave the harmed tasks unchanged, unless the user has chosen the correction."""
    if not harmed:
        return decision
    if len(harmed) >= n_tasks and decision.advised == decision.model:
        decision = replace(decision, advised=None)
    harm = "the stimuli's means agree less with those of other raters"
    if decision.forced:
        return replace(
            decision, reason=f"{decision.reason} In {list_some(harmed)} it makes {harm}."
        )
    force = f"To correct them all the same, set correct_with: {decision.model}."
    if len(harmed) < n_tasks:
        reason = f"{decision.reason} It is withheld in {list_some(harmed)}, where it makes {harm}."
        return replace(decision, withheld=harmed, reason=f"{reason} {force}")
    reason = (
        "The ratings are left unchanged. Style is shared, but in every task removing it with "
        f"{decision.model} makes {harm}. {force}"
    )
    return replace(decision, model=None, withheld=harmed, reason=reason)


def _missing(ranked: dict[str, bool], transfer: pd.DataFrame, n_tasks: int) -> str | None:
    """Say what the transfer test lacks, if anything."""
    multitask = [name for name in ranked if MODELS[name].multitask]
    lacks = []
    if n_tasks < 2:
        lacks.append("a second task answered by the same persons")
    if not multitask:
        lacks.append("a multitask model, such as mtGPCM_RStj, in the study's models")
    elif not (best := candidate(ranked)):
        lacks.append(
            f"a multitask model that converged ({', '.join(multitask)} did not; "
            "the report says what to change)"
        )
    elif _only_a_kept_shift(best, transfer):
        lacks.append(f"a style to test ({ONLY_A_KEPT_SHIFT.format(model=best)})")
    if not lacks and transfer["n_answers_tested"].iloc[0] == 0:
        lacks.append(
            "persons who answered two tasks that can show style (gamma needs 3 categories), "
            f"in one of which most items have at least {FEWEST_RATERS} raters"
        )
    return f"the test for a shared style lacks {' and '.join(lacks)}" if lacks else None


def _only_a_kept_shift(tested: str, transfer: pd.DataFrame) -> bool:
    return MODELS[tested].shift_alone and transfer["n_answers"].iloc[0] == 0


def _how_to_force(ranked: dict[str, bool]) -> str:
    styled = [name for name in ranked if MODELS[name].has_style]
    if not styled:
        return "To force a correction, add GPCM_RSt to models and set correct_with: GPCM_RSt."
    when = "" if ranked[styled[0]] else f" once {styled[0]} has converged"
    return f"To force a correction{when}, set correct_with: {styled[0]}."
