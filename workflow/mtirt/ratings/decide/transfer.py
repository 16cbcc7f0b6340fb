"""The transfer test: does style learned on the other tasks predict the answers in this one?

No person's fitted parameters are used, nor any correlation with a trait: both have seen the task.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mtirt.core.arrays import Floats, Indices, Mask
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.decide.comparison import OVERALL
from mtirt.ratings.decide.laplace import (
    Integral,
    Population,
    TaskAnswers,
    TaskStyle,
    integrate,
    style_draws,
    with_fixed_styles,
    with_own_styles,
)
from mtirt.ratings.decide.recommendation import (
    FEWEST_RATERS,
    NOT_TESTED,
    SHARED,
    TASK_SPECIFIC,
    TOO_SMALL,
)
from mtirt.ratings.fit.layout import Layout, members_of
from mtirt.ratings.fit.mode import STYLE
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.predict.correction import RemoveShift, shift_is_removed
from mtirt.ratings.predict.probabilities import keep_freed_memory
from mtirt.sampling.psis import STANDARD_ERRORS, se_of_sum

SMALLEST_GAIN = 0.005  # nats an answer
COLUMNS = (
    "n_persons",
    "n_answers",
    "n_answers_tested",
    "gain",
    "gain_se",
    "gain_per_answer",
    "gain_if_shared",
    "own_gain",
    "own_gain_se",
    "own_gain_per_answer",
    "low_power",
    "harmed",
    "verdict",
)
RELIABILITY_COLUMNS = ("task", "source", "parameter", "n_persons", "sd", "reliability")
Row = tuple[str, str, str, int, float, float]


@dataclass(frozen=True, eq=False)
class Transfer:
    table: pd.DataFrame  # the overall row, then one for each task
    reliability: pd.DataFrame

    @classmethod
    def untested(cls) -> "Transfer":
        return cls(
            pd.DataFrame(columns=["model", "task", *COLUMNS]),
            pd.DataFrame(columns=["model", *RELIABILITY_COLUMNS]),
        )


def transfer_test(dataset: Dataset, posterior: Posterior, remove_shift: RemoveShift) -> Transfer:
    model = posterior.model
    if not model.multitask:
        raise ValueError(f"The transfer test needs a multitask model, and {model.name} is none.")
    keep_freed_memory()
    layout = Layout.of(dataset, model, posterior.style_weights)
    removed = bool(shift_is_removed(dataset, model, remove_shift).any())
    population = Population.of(layout, posterior, removed)
    beta = posterior.beta.mean(axis=-1, dtype=np.float64)
    alpha = np.ones(layout.n_items)
    if posterior.alpha is not None:
        alpha = posterior.alpha.mean(axis=-1, dtype=np.float64)
    tasks = [TaskAnswers(layout, index, beta, alpha, population) for index in range(layout.n_tasks)]
    own_styles = [with_own_styles(task, population) for task in tasks]
    telling = np.array(
        [task.n_answers * (task.acts & population.transferred).any() for task in tasks]
    )
    shown = population.in_model & np.any([task.acts for task in tasks], axis=0)
    reliabilities = shared_reliability(layout, posterior, shown)

    gains, raters = {}, median_raters(dataset)
    for index, (task, own) in enumerate(zip(tasks, own_styles, strict=True)):
        name, rated = dataset.tasks[index].name, telling[index] > 0
        tested = rated & (telling.sum(axis=0) > telling[index]) & (raters[index] >= FEWEST_RATERS)
        varies = population.transferred & task.acts
        alike = with_fixed_styles(task, population, np.zeros(len(STYLE))).integral.log_density
        own_gain = (own.integral.log_density - alike) * rated
        transferred, if_shared = np.zeros((2, layout.n_persons))
        reliabilities += task_reliability(name, "this task", own.integral, rated, varies)
        if tested.any():
            others = [other for other in range(len(tasks)) if other != index]
            learned = integrate(
                [tasks[other] for other in others],
                [own_styles[other].centre for other in others],
                population.style_factor,
            )
            informed = with_fixed_styles(task, population, learned.deviation)
            transferred = informed.integral.log_density - alike
            if_shared = _gain_if_shared(own, own_gain, learned)
            reliabilities += task_reliability(name, "other tasks", learned, tested, varies)
        gains[name] = Gains(
            telling[index], telling[index] * tested, transferred, if_shared, own_gain
        )

    rows = {OVERALL: reduce(add, gains.values()), **gains}
    table = pd.DataFrame([{"task": task, **judge(each)} for task, each in rows.items()])
    result = Transfer(table, pd.DataFrame(reliabilities, columns=RELIABILITY_COLUMNS))
    for frame in (result.table, result.reliability):
        frame.insert(0, "model", model.name)
    return result


def median_raters(dataset: Dataset) -> Floats:
    """Return, for each task, the median number of persons who answered one of its items."""
    answered = dataset.ratings[dataset.category >= 0]
    raters = answered.groupby(["task", "item"])["person"].nunique().groupby("task").median()
    return raters.reindex([task.name for task in dataset.tasks], fill_value=0).to_numpy()


def _gain_if_shared(own: TaskStyle, own_gain: Floats, others: Integral) -> Floats:
    """Return each person's expected gain, were all of this task's style present in the others.

    It is the gain from knowing the style, times the share of it that the others would reveal.
    """
    factor, identity = own.factor, np.eye(len(STYLE))
    here = factor.T @ own.integral.information @ factor
    revealed = identity - np.linalg.inv(identity + factor.T @ others.information @ factor)
    total = np.einsum("paa->", here)
    if total <= 0:
        return np.zeros_like(own_gain)
    # The own gain has paid for learning each style: the divergence of posterior from prior.
    # The information alone would overstate the gain severalfold where style is strong.
    precision, scores = identity + here, own.integral.mode[:, : len(STYLE)]
    paid = np.einsum("paa->", np.linalg.inv(precision) - identity) + (scores**2).sum()
    if_known = own_gain.sum() + 0.5 * (paid + np.linalg.slogdet(precision)[1].sum())
    return max(if_known, 0) * np.einsum("pab,pba->p", here, revealed).clip(0) / total


@dataclass(frozen=True, eq=False)
class Gains:
    """One value for each person, in one task or summed over tasks."""

    n_answers: Indices  # on which style can act
    n_tested: Indices  # of those, the answers of persons whose other tasks show style
    transferred: Floats
    if_shared: Floats
    own: Floats

    def __add__(self, other: "Gains") -> "Gains":
        return Gains(**{name: mine + getattr(other, name) for name, mine in vars(self).items()})


def judge(gains: Gains) -> dict[str, object]:
    """Return one row of the transfer table."""
    rated = gains.n_answers > 0
    n_answers, n_tested = int(gains.n_answers.sum()), int(gains.n_tested.sum())
    gain, se = gains.transferred.sum(), se_of_sum(gains.transferred[rated])
    own, own_se = gains.own.sum(), se_of_sum(gains.own[rated])
    expected = gains.if_shared.sum()
    # A calibrated gain g has a variance of about 2g from the answers and 2g² from the style.
    expected_se = np.sqrt(2 * (gains.if_shared + gains.if_shared**2).sum())
    testable = n_tested > 0 and rated.sum() > 1
    own_matters = own > SMALLEST_GAIN * n_answers
    # An SE from few persons is itself uncertain.
    caution = max(1, stdtrit(max(rated.sum() - 1, 1), 0.975) / STANDARD_ERRORS)

    if not testable:
        verdict = NOT_TESTED
    # First, since very short tasks can share a style that none of them shows alone.
    elif _is_clear(gain, caution * se, n_tested):
        verdict = SHARED
    elif not own_matters:
        verdict = TOO_SMALL
    elif _is_clear(own, own_se, n_answers) and expected / 2 - gain > STANDARD_ERRORS * se:
        verdict = TASK_SPECIFIC
    else:
        # A gain that a mostly shared style could well have given does not speak against one.
        verdict = NOT_TESTED
    values = (
        int(rated.sum()),
        n_answers,
        n_tested,
        *((gain, se, gain / n_tested, expected) if testable else [np.nan] * 4),
        *((own, own_se, own / n_answers) if n_answers else [np.nan] * 3),
        bool(own_matters and verdict != SHARED and not _is_clear(expected, expected_se, n_tested)),
        bool(testable and _is_clear(-gain, se, n_tested)),
        verdict,
    )
    return dict(zip(COLUMNS, values, strict=True))


def _is_clear(gain: float, se: float, n_answers: int) -> bool:
    return gain > STANDARD_ERRORS * se and gain > SMALLEST_GAIN * n_answers


def shared_reliability(layout: Layout, posterior: Posterior, parameters: Mask) -> list[Row]:
    """From the draws, each centred first, since only differences between persons are known."""
    members, style, rows = layout.members(), style_draws(posterior), []
    for index in np.flatnonzero(parameters).tolist():
        draws = style[members_of(STYLE[index], members)[0] > 0, index]
        draws = draws - draws.mean(axis=0)
        rows.append(_row(OVERALL, "all tasks", index, draws.mean(axis=1), draws.var(axis=1)))
    return rows


def task_reliability(
    task: str, source: str, integral: Integral, persons: Mask, parameters: Mask
) -> list[Row]:
    means, covariances = integral.deviation[persons], integral.covariance[persons]
    return [
        _row(task, source, index, means[:, index], covariances[:, index, index])
        for index in np.flatnonzero(parameters & persons.any()).tolist()
    ]


def _row(task: str, source: str, parameter: int, means: Floats, variances: Floats) -> Row:
    """Reliability is the share of a parameter's variance that the estimates account for."""
    total = means.var() + variances.mean()
    reliability = means.var() / total if total > 0 else 0.0
    return task, source, STYLE[parameter].linked_name, len(means), np.sqrt(total), reliability
