"""The rating models. Each is a family, some terms of response style, and whether tasks share them.

All rest on one predictor at each threshold s of an item, which the family makes probabilities of:

    key * alpha * theta - gamma_scale * (beta_s - gamma_shift) + w_s * gamma
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mtirt.core.arrays import Floats
from mtirt.render import references

_WEIGHT_OFFSETS = {"centred": 0.0, "as_printed": 0.5}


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

    def acts(self, weights: NDArray[np.floating]) -> bool:
        """Can it change an answer in a task with these threshold weights?"""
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
    f"its ends ({references.TUTZ}), whose weight at threshold s of K categories was {{weight}}",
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
TERMS = (MIDPOINT, STRETCH, SHIFT)  # in the order of the Stan program's parameters


def threshold_weights(n_categories: int, style_weights: str = "centred") -> Floats:
    """Return w_s, the weight of gamma at thresholds s = 1..K-1."""
    steps = np.arange(1, n_categories, dtype=np.float64)
    return n_categories / 2 - steps + _WEIGHT_OFFSETS[style_weights]


def linear_predictor(
    level: Floats | float,
    beta: Floats,
    scale: Floats | None = None,
    gamma: Floats | None = None,
    weights: Floats | None = None,
) -> Floats:
    """Thresholds are on the first axis. `level` is key * alpha * theta + scale * shift."""
    values = level - (beta if scale is None else scale * beta)
    if gamma is not None and weights is not None:
        values += np.multiply.outer(weights, gamma)
    return values


@dataclass(frozen=True, kw_only=True)
class Family:
    """How the predictor gives an answer. Thresholds and categories are on the first axis."""

    number: int  # its branch in stan/functions/families.stan
    # From the predictor to the categories' log probabilities, up to a constant.
    logits: Callable[[Floats], Floats]
    # From the counts of a task's categories to thresholds that roughly give them.
    start: Callable[[Floats], Floats]
    # From free numbers to thresholds, as `family_thresholds` does in Stan.
    thresholds: Callable[[Floats], Floats] = np.asarray
    takes: tuple[Term, ...] = TERMS
    # Only the partial credit family has C++, derivatives by hand, and predictions from products of
    # odds. Any other runs in plain Stan, on finite differences and in log space.
    tuned: bool = False
    # For the methods text. The first runs up to "the person's trait".
    method: str
    threshold_priors: Mapping[str, str] = field(default_factory=dict, compare=False)  # by preset
    slope_source: references.Reference

    @property
    def program(self) -> str:
        return "ratings" if self.tuned else "textbook"


def _partial_credit_logits(predictor: Floats) -> Floats:
    logits = np.empty((len(predictor) + 1, *predictor.shape[1:]), predictor.dtype)
    logits[0] = 0
    for index, step in enumerate(predictor):  # several times faster than np.cumsum
        np.add(logits[index], step, out=logits[index + 1])
    return logits


def _partial_credit_start(counts: Floats) -> Floats:
    return -np.diff(np.log(counts))


PARTIAL_CREDIT = Family(
    number=1,
    logits=_partial_credit_logits,
    start=_partial_credit_start,
    tuned=True,
    method=f"the partial credit model ({references.PCM}), in which the log odds of a category "
    "against the one below are",
    slope_source=references.GPCM,
)


def _graded_logits(predictor: Floats) -> Floats:
    """The difference of two cumulative probabilities, as a product that stays exact far out."""
    logits = np.zeros((len(predictor) + 1, *predictor.shape[1:]))
    logits[1:] -= np.logaddexp(0, -predictor)
    logits[:-1] -= np.logaddexp(0, predictor)
    # Rounding closes a gap if the stretch is near 0.
    gaps = np.maximum(predictor[:-1] - predictor[1:], np.finfo(np.float64).tiny)
    logits[1:-1] += np.log(-np.expm1(-gaps))
    return logits


def _graded_start(counts: Floats) -> Floats:
    below = np.cumsum(counts)[:-1]
    return np.log(below / (counts.sum() - below))


def _rising(free: Floats) -> Floats:
    """A wide gap stays, a narrow one is bent above 0.001, and the mean stays."""
    gaps = 0.001 + 0.25 * np.logaddexp(0, np.diff(free, axis=0) / 0.25)
    rising = np.cumulative_sum(gaps, axis=0, include_initial=True)
    return rising + (free - rising).mean(axis=0)


GRADED = Family(
    number=2,
    logits=_graded_logits,
    start=_graded_start,
    thresholds=_rising,
    takes=(STRETCH, SHIFT),  # gamma could put the thresholds out of order
    method=f"the graded response model ({references.GRM}), in which the log odds of answering in a "
    "category or above are",
    threshold_priors={
        "paper": "In the graded response model, the prior was restricted to rising thresholds.",
        "pooled": "In the graded response model, an item's thresholds were then made to rise: each "
        "gap g between them became 0.001 + 0.25 log(1 + exp(4g)), and their mean stayed.",
    },
    slope_source=references.GRM,
)


@dataclass(frozen=True)
class Model:
    name: str
    terms: tuple[Term, ...] = ()
    slopes: bool = False  # alpha
    multitask: bool = False  # one style per person, not one per person and task
    family: Family = PARTIAL_CREDIT
    legend: str = ""  # explains, in the report, a part of its name that the paper's models lack

    def __post_init__(self) -> None:
        if self.terms != tuple(filter(self.has, self.family.takes)):
            allowed = ", ".join(term.name for term in self.family.takes)
            raise ValueError(f"{self.name}: its family takes these terms, in order: {allowed}.")

    def has(self, term: Term) -> bool:
        return term in self.terms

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
        return self.has(MIDPOINT) and self.has(STRETCH)

    def removes_all_style(self, remove_shift: bool) -> bool:
        return not self.keeps_item_pull and (remove_shift or not self.has(SHIFT))

    def style_acts(self, weights: NDArray[np.floating]) -> bool:
        return any(term.acts(weights) for term in self.terms)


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
    )
}
TABLE3_MODELS = tuple(MODELS)[:8]  # the paper's models come first, so a new one goes last
DEFAULT_MODELS = (*TABLE3_MODELS, "PCM_RSj", "mtGPCM_RStj")


def programs_of(models: Collection[str]) -> list[str]:
    """Name the Stan programs that these models need, so that no other is compiled."""
    return sorted({MODELS[name].family.program for name in models})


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
