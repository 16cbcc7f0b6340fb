"""The settings of a rating study, with every default filled in, and their problems."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from mtirt.config.schema import typed
from mtirt.config.settings import Sampler
from mtirt.config.sources import Source
from mtirt.core.names import Names
from mtirt.core.text import meaning, suggest
from mtirt.ratings.model import MIDPOINT, SHIFT, STRETCH

DEFAULT_PRIORS = "pooled"
DEFAULT_FOLDS = 5
MAX_CATEGORIES = 21


@dataclass(frozen=True)
class Simulation:
    design: str
    seed: int = 1
    persons: int | None = None  # None: as many as the design has


@dataclass(frozen=True)
class RatingsFile:
    """Files and how to read them. It holds nothing else, so that nothing else causes a refit."""

    sources: list[Source]
    tasks: list[dict[str, Any]]  # the fields of ratings.data.answers.Entry
    exclude: dict[str, list[str]] = field(default_factory=dict)
    covariates: dict[str, str] = field(default_factory=dict)  # numeric, categorical or auto
    missing: list[str] = field(default_factory=list)  # the codes that hold for covariates too

    @property
    def columns(self) -> dict[str, str]:
        """The first source's headers, which a criterion file may share."""
        return self.sources[0].columns


@dataclass(frozen=True)
class Study:
    name: str
    source: Simulation | RatingsFile
    main_tasks: list[str]
    models: list[str]
    priors: str
    prior_scales: dict[str, float]
    style_weights: str
    remove_shift: Literal["auto"] | bool
    sampler: Sampler
    correct_with: str = "auto"  # or "none", or one of `models` that has a style
    reference_group: str | None = None  # None: the largest
    folds: int | None = None  # None: cross-validate only on request, with DEFAULT_FOLDS
    stimuli: Literal["auto"] | list[str] = "auto"  # the tasks whose items are stimuli
    criterion: str | None = None
    crashed: list[str] = field(default_factory=list)  # models that this run has given up


@dataclass(frozen=True)
class PaperPriors:
    """SDs of independent priors; for alpha and gamma_scale, the SD of the logarithm."""

    beta: float = 3.0
    alpha: float = 0.5
    theta: float = 1.0
    gamma: float = MIDPOINT.paper_sd
    gamma_scale: float = STRETCH.paper_sd
    gamma_shift: float = SHIFT.paper_sd


@dataclass(frozen=True)
class PooledPriors:
    """Scales of the half-normal priors on learned SDs, except where noted."""

    task_threshold: float = 2.0  # the SD of tau itself
    item_location: float = 1.0
    item_threshold: float = 0.5
    alpha: float = 0.5
    theta: float = 1.0
    gamma: float = MIDPOINT.pooled_scale
    gamma_scale: float = STRETCH.pooled_scale
    gamma_shift: float = SHIFT.pooled_scale
    lkj: float = 2.0  # shape of the prior on correlations
    group: float = 1.0  # the SD itself of the groups' means and the covariates' effects
    # Upper ends of two half-normals. Beyond them, a few huge slopes or stretches can stand in for
    # other terms, which gives the posterior several modes.
    alpha_limit: float = 0.4
    gamma_scale_limit: float = 0.6
    # Without items keyed both ways, a shared shift and correlated traits describe the same thing.
    # This firmer shape leaves it to the shift.
    lkj_unkeyed: float = 30.0

    def lkj_shape(self, shift_rivals_it: bool) -> float:
        return max(self.lkj, self.lkj_unkeyed) if shift_rivals_it else self.lkj


PRIOR_PRESETS = {"paper": PaperPriors, "pooled": PooledPriors}


def main_tasks(study: dict[str, Any]) -> list[str]:
    """Return those that are marked `main` or, if none is, all. An excluded task is neither."""
    tasks = {str(name): task for name, task in typed(study, "tasks", dict).items()}
    kept = Names(tasks).without(map(str, typed(typed(study, "exclude", dict), "tasks", list)))
    return [name for name in kept if typed(tasks[name], "main", bool)] or kept


def named_stimuli(study: dict[str, Any]) -> Literal["auto"] | list[str]:
    if study.get("stimuli", "auto") == "auto":
        return "auto"
    tasks = Names(map(str, study["tasks"]))
    return sorted({name for pattern in study["stimuli"] for name in tasks.select(str(pattern))})


def task_problems(study: dict[str, Any]) -> Iterator[str]:
    tasks, main = typed(study, "tasks", dict), main_tasks(study)
    names = Names(map(str, tasks))
    for pattern in map(str, typed(study, "stimuli", list)):
        if tasks and not names.select(pattern):
            yield f".stimuli: the study has no task {pattern!r}. {suggest(pattern, names.names)}"
    if tasks and not main:
        yield ".exclude.tasks: no task is left. Exclude fewer."
    for name in sorted(main):
        if f"{name}_cohen" in main:
            yield (
                f".tasks: the main tasks {name!r} and {name + '_cohen'!r} would share the column "
                f"{name + '_cohen_kappa'!r} of table3.csv. Rename one."
            )
    for name, task in tasks.items():
        if not isinstance(task, dict):
            continue
        for problem in (*_scale(task), *_categories(task), *_keys(task)):
            yield f".tasks.{name}{problem}"
        for code in typed(study, "missing", list):
            if _is_answer(str(code), task):
                yield (
                    f".missing: {code} is an answer on the scale of task {name!r}. Move the "
                    "code to `missing` under each task in which it means no answer."
                )


def _ends(task: dict[str, Any]) -> list[float]:
    kinds = (int, float) if "range" in task else (int,)
    ends = typed(task, "range", list) or typed(task, "scale", list)
    return ends if len(ends) == 2 and all(type(end) in kinds for end in ends) else []


def _scale(task: dict[str, Any]) -> Iterator[str]:
    if not (scale := _ends(task)):
        return
    if "range" in task:
        if not 0 < scale[1] - scale[0] < math.inf:
            yield f".range: {scale} must run from the slider's low end up to its high end."
        return
    count, bins = scale[1] - scale[0] + 1, task.get("bins")
    if count < 2:
        yield f".scale: {scale} must run from the lowest answer up to the highest."
    elif count > MAX_CATEGORIES and bins is None:
        yield (
            f".scale: {scale} has {count:,} categories, and the limit is {MAX_CATEGORIES}. For a "
            "slider, write `range` in place of `scale`."
        )
    if type(bins) is int and not 2 <= bins <= MAX_CATEGORIES:
        yield f".bins: {bins} is not valid. Give 2 to {MAX_CATEGORIES} bins."


def _categories(task: dict[str, Any]) -> Iterator[str]:
    if not isinstance(categories := task.get("categories"), list):
        return
    if not 2 <= len(categories) <= MAX_CATEGORIES:
        yield (
            f".categories: list 2 to {MAX_CATEGORIES} answers, not {len(categories):,}. "
            "For a slider, give `range`."
        )
    seen = set()
    for category in categories:
        if (key := meaning(str(category))) in seen:
            yield f".categories: {category!r} is listed twice. List it once."
        seen.add(key)


def _keys(task: dict[str, Any]) -> Iterator[str]:
    if sum(key in task for key in ("scale", "categories", "range")) != 1:
        yield (
            ": give either `scale`, such as [1, 5], or `categories`, such as [Never, Sometimes, "
            "Often], or a slider's `range`, and only one of them."
        )
    elif "bins" in task and "scale" not in task:
        yield ".bins: only a `scale` can be cut into bins. Remove `bins`."
    elif "family" in task and "range" in task:
        yield ".family: a slider has a family of its own. Remove `family`."
    if task.get("recoded") is True and not task.get("reversed"):
        yield ".recoded: no item is reversed. List the recoded items in `reversed`."


def _is_answer(code: str, task: dict[str, Any]) -> bool:
    value = meaning(code)
    if scale := _ends(task):
        return isinstance(value, Decimal) and scale[0] <= float(value) <= scale[1]
    return value in [meaning(str(category)) for category in typed(task, "categories", list)]
