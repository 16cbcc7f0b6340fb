"""The rating models. Each is a family, some terms of response style, and whether tasks share them.

Under partial credit, the log odds at each threshold s of an item are

    key * alpha * theta - gamma_scale * (beta_s - gamma_shift) + w_s * gamma

families.py says what the same terms do in the other families. A task may have a family of its own.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mtirt.core.arrays import Floats
from mtirt.ratings.families import FAMILIES, GRADED, PARTIAL_CREDIT, SLIDER, TREE, Family
from mtirt.render import references

if TYPE_CHECKING:
    from mtirt.ratings.data.dataset import Task


@dataclass(frozen=True, kw_only=True)
class Term:
    """A parameter of a person's response style. It is normal after its link, and neutral at 0."""

    name: str  # in the outputs and in `prior_scales`
    role: str  # Stan's switch for it is has_<role>
    log_link: bool = False
    paper_sd: float  # of its prior under `priors: paper`
    pooled_scale: float  # of the half-normal prior on its SD under `priors: pooled`
    correlated: bool = False  # with the person's traits, under `priors: pooled`
    weighted: bool = False  # by w_s, so that it says nothing where those are all 0
    extreme: bool  # whether it draws answers to the ends of the scale or to its middle
    symbol: str
    heading: str
    gloss: str
    plain: str  # what a higher value means, in the field's words
    meaning: str
    method: str  # for the methods text

    @property
    def neutral(self) -> float:
        return 1.0 if self.log_link else 0.0

    @property
    def linked_name(self) -> str:
        return f"log_{self.name}" if self.log_link else self.name

    @property
    def linked_symbol(self) -> str:
        return f"log {self.symbol}" if self.log_link else self.symbol

    def link(self, values: Floats) -> Floats:
        return np.log(values) if self.log_link else values

    def acts(self, weights: NDArray[np.floating], family: Family) -> bool:
        """Can it change an answer in a task with these threshold weights?"""
        if self.role == "stretch" and not family.stretches:
            return len(weights) > 2  # a shorter tree has no step outward
        return not self.weighted or bool(weights.any())


MIDPOINT = Term(
    name="gamma",
    role="midpoint",
    paper_sd=1.0,
    pooled_scale=1.0,
    correlated=True,
    weighted=True,
    extreme=True,
    symbol="γ",
    heading="Style γ",
    gloss="midpoint or extreme",
    plain="Midpoint over extreme",
    meaning="γ is the style. A higher value favours the middle of the scale, and a lower one its "
    "ends.",
    method="added a response style γ, the person's preference for the middle of the scale over "
    f"its ends ({references.TUTZ})",
)
STRETCH = Term(
    name="gamma_scale",
    role="stretch",
    log_link=True,
    paper_sd=0.5,
    pooled_scale=0.5,
    extreme=True,
    symbol="λ",
    heading="Stretch λ",
    gloss="stretch",
    plain="Item differentiation",
    meaning="λ stretches the thresholds. With a higher value, answers keep closer to what is usual "
    "for each item; near 0, they hardly depend on the item.",
    method="stretch {thresholds} by λ",
)
SHIFT = Term(
    name="gamma_shift",
    role="shift",
    paper_sd=1.0,
    pooled_scale=0.5,
    extreme=False,
    symbol="δ",
    heading="Shift δ",
    gloss="shift",
    plain="Shift",
    meaning="δ shifts the thresholds. A higher value means higher answers, however the item is "
    "worded.",
    method="shift {thresholds} by δ",
)
# In a tree the same two parameters mean something plainer.
_IN_A_TREE = {
    MIDPOINT: replace(
        MIDPOINT,
        gloss="midpoint",
        plain="Midpoint responding",
        meaning="γ is the midpoint style. A higher value favours the middle answer.",
    ),
    STRETCH: replace(
        STRETCH,
        heading="Moderation λ",
        gloss="moderation",
        plain="Avoiding extremes",
        meaning="λ is the extreme style, inverted: it divides the odds of a more extreme answer.",
    ),
}
TERMS = (MIDPOINT, STRETCH, SHIFT)  # in the order of the Stan program's parameters


@dataclass(frozen=True)
class Model:
    name: str
    terms: tuple[Term, ...] = ()
    slopes: bool = False  # alpha
    multitask: bool = False  # one style per person, not one per person and task
    family: Family = PARTIAL_CREDIT
    legend: str = ""  # explains, in the report, a part of its name that the paper's models lack

    def family_of(self, task: "Task") -> Family:
        return SLIDER if task.slider else FAMILIES.get(task.family, self.family)

    def weights(self, task: "Task", style_weights: str) -> Floats:
        """Return gamma's weight at each of the task's thresholds."""
        return self.family_of(task).weights(task.n_thresholds + 1, style_weights)

    def has(self, term: Term) -> bool:
        return term in self.terms

    def is_tree(self, tasks: Collection["Task"] = ()) -> bool:
        """In all of these tasks, or without any, by its own family."""
        return not any(each.stretches for each in [*map(self.family_of, tasks)] or [self.family])

    def worded_terms(self, tasks: Collection["Task"] = ()) -> list[Term]:
        """Every term, in the words that suit this model."""
        return [_IN_A_TREE.get(term, term) if self.is_tree(tasks) else term for term in TERMS]

    def acts(self, term: Term, task: "Task", style_weights: str) -> bool:
        return term.acts(self.weights(task, style_weights), self.family_of(task))

    @property
    def has_style(self) -> bool:
        return bool(self.terms)

    @property
    def has_extreme_style(self) -> bool:
        return any(term.extreme for term in self.terms)

    @property
    def shift_alone(self) -> bool:
        """Such a model corrects nothing where the shift is kept; see predict.correction."""
        return self.terms == (SHIFT,)

    @property
    def moves_thresholds(self) -> bool:
        return self.has(STRETCH) or self.has(SHIFT)

    @property
    def correlated_terms(self) -> list[Term]:
        return [term for term in self.terms if term.correlated]

    @property
    def keeps_item_pull(self) -> bool:
        """Whether part of the stretch's effect stays in the correction; see predict.correction."""
        return self.has(MIDPOINT) and self.has(STRETCH) and self.family.stretches

    def removes_all_style(self, remove_shift: bool) -> bool:
        return not self.keeps_item_pull and (remove_shift or not self.has(SHIFT))

    def style_acts(self, task: "Task", style_weights: str) -> bool:
        return any(self.acts(term, task, style_weights) for term in self.terms)


MODELS = {
    model.name: model
    for model in (
        Model("PCM"),
        Model("GPCM", slopes=True),
        Model("PCM_RSt", (MIDPOINT,)),
        Model("GPCM_RSt", (MIDPOINT,), slopes=True),
        Model("mtPCM_RSt", (MIDPOINT,), multitask=True),
        Model("mtGPCM_RSt", (MIDPOINT,), slopes=True, multitask=True),
        Model("mtPCM_RSj", (STRETCH, SHIFT), multitask=True),
        Model("mtGPCM_RSj", (STRETCH, SHIFT), slopes=True, multitask=True),
        Model("PCM_RSj", (STRETCH, SHIFT)),
        Model("GPCM_RSj", (STRETCH, SHIFT), slopes=True),
        Model("mtGPCM_RStj", (MIDPOINT, STRETCH, SHIFT), slopes=True, multitask=True),
        Model(
            "mtGPCM_RSa",
            (SHIFT,),
            slopes=True,
            multitask=True,
            legend="RSa has the shift δ alone, which is acquiescence if items are keyed both ways.",
        ),
        Model(
            "mtGRM_RSj",
            (STRETCH, SHIFT),
            slopes=True,
            multitask=True,
            family=GRADED,
            legend="GRM is the graded response model, which has slopes too. Its thresholds divide "
            "the answers below from those above, not one answer from the next.",
        ),
        Model(
            "mtIRTree",
            (MIDPOINT, STRETCH),
            slopes=True,
            multitask=True,
            family=TREE,
            legend="IRTree is a response tree. The trait sets only an answer's direction, γ the "
            "liking for the midpoint, and λ, apart from that, the avoidance of extremes.",
        ),
    )
}
TABLE3_MODELS = tuple(MODELS)[:8]  # the paper's models come first, so a new one goes last
DEFAULT_MODELS = (*TABLE3_MODELS, "PCM_RSj", "mtGPCM_RStj")


def style_free_rival(examined: str, models: Collection[str]) -> str | None:
    """Choose the study's model without style that is most like the examined one."""
    if not MODELS[examined].has_style:
        return None
    plain = [name for name in models if not MODELS[name].has_style]
    plain.sort(key=lambda name: MODELS[name].slopes != MODELS[examined].slopes)
    return max(plain, key=lambda name: differ_in_style_alone(name, examined), default=None)


def differ_in_style_alone(first: str, second: str) -> bool:
    one, other = MODELS[first], MODELS[second]
    return (one.family, one.slopes) == (other.family, other.slopes)
