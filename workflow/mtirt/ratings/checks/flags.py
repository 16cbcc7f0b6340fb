"""Flag persons and items, each with its reasons. A flag needs both significance and size.

The test's statistic is the sum of squared residuals. In each draw its distribution is taken to be
the shifted gamma with the right three cumulants, which reaches p-values that counting a few
hundred replicates cannot.

A fit absorbs a person who ignores the items in a small gamma_scale, and an item that ignores the
trait in a small slope. So the reference is replicated with those raised to their medians.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaincc, stdtr

from mtirt.core.arrays import Floats, Indices, summer
from mtirt.ratings.checks.predictive import Answers, blocks, ratio, replicate, top_category
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.design import SAME, constant_answers
from mtirt.ratings.fit.posterior import Posterior
from mtirt.ratings.predict.probabilities import predictors

FALSE_DISCOVERIES = 0.05
LARGE_INFIT = 1.3
CLEAR_T = 2.33  # one-sided 1%
Reasons = Iterator[tuple[str, str]]  # a flag's name, and its sentence
_TINY = 1e-12
_LEAST_SKEW = 0.01
FEWEST_DEGREES = 8
# The replicates' mean and SD are estimates, and their tails are heavier than a normal's.
_REFERENCE_DEGREES = 30
SHORTEST_RUN = 5
FEWEST_CONSTANT = 10
RARE = 0.01


def fit_flags(
    dataset: Dataset, posterior: Posterior, answers: Answers, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of persons and that of items. `answers` are the posterior's replicates."""
    found = residuals(dataset, posterior)
    persons = _with_q_values(
        pd.DataFrame({"person": dataset.persons}),
        found.persons,
        persons_following(dataset, posterior, answers, seed),
        longest_runs(dataset, found.probabilities),
    )
    items = _with_q_values(
        dataset.items[["task", "item", "subscale"]],
        found.items,
        items_following(dataset, posterior, answers, seed),
    )
    throughout = constant_answers(dataset, np.zeros_like(dataset.task_index), 1)[:, 0]
    in_tasks = constant_tasks(dataset, answers)
    person_reasons = [
        _person_reasons(row, throughout[index], in_tasks.get(index, []))
        for index, row in enumerate(persons.itertuples())
    ]
    item_reasons = [
        _misfit_reasons(row, "the rest of the scale", " Check the item's key.")
        for row in items.itertuples()
    ]
    return _with_reasons(persons, person_reasons), _with_reasons(items, item_reasons)


def _with_q_values(*parts: pd.DataFrame) -> pd.DataFrame:
    """Adjust all of a table's p-values together, by Benjamini and Hochberg's method."""
    from scipy.stats import false_discovery_control  # slow to import

    table = pd.concat(parts, axis=1)
    names = [name for name in table if name.startswith("p_")]
    values = table[names].to_numpy(dtype=np.float64, copy=True)
    tested = ~np.isnan(values)
    values[tested] = false_discovery_control(values[tested].clip(0, 1))
    for name, column in zip(names, values.T, strict=True):
        table.insert(table.columns.get_loc(name) + 1, f"q{name[1:]}", column)
    return table


def _with_reasons(table: pd.DataFrame, reasons: list[Reasons]) -> pd.DataFrame:
    listed = [dict(each) for each in reasons]
    table = table.drop(columns="t_zero")
    place = table.columns.get_loc("n_ratings")
    table.insert(place, "reason", [" ".join(each.values()) for each in listed])
    table.insert(place, "flags", [" ".join(each) for each in listed])
    table.insert(place, "flagged", [bool(each) for each in listed])
    return table


def _person_reasons(row: Any, throughout: str, tasks: list[str]) -> Reasons:
    if throughout and row.n_ratings >= FEWEST_CONSTANT:
        doubt = "" if throughout == SAME else " At an end of the scale, this can be sincere."
        yield "constant", f"Gave the {throughout} answer all {row.n_ratings} times.{doubt}"
    elif tasks:
        yield "constant", f"Gave one answer throughout {', '.join(tasks)}, where that is rare."
    elif row.q_run < FALSE_DISCOVERIES:
        yield (
            "long_run",
            f"Gave one answer {row.run_length} times in a row in {row.run_task}, which is "
            "improbable even with this person's estimates.",
        )
    yield from _misfit_reasons(row, "the other persons' item means")


def _misfit_reasons(row: Any, guide: str, if_opposed: str = "") -> Reasons:
    if row.q_unrelated < FALSE_DISCOVERIES and row.t_zero < CLEAR_T:
        figures = f"(r = {row.r:.2f}, where {row.r_expected:.2f} is expected)"
        if row.t_zero < -CLEAR_T:
            yield "opposed", f"The answers run against {guide} {figures}.{if_opposed}"
        else:
            yield "unrelated", f"The answers do not clearly follow {guide} {figures}."
    if row.q_noisy < FALSE_DISCOVERIES and row.infit > LARGE_INFIT:
        yield "noisy", f"The answers' squared errors are {row.infit:.1f} times those expected."


@dataclass(frozen=True, eq=False)
class Residuals:
    persons: pd.DataFrame  # n_ratings, infit, outfit, p_noisy
    items: pd.DataFrame
    probabilities: Floats  # row, category: posterior means, 0 where there is no answer


def residuals(dataset: Dataset, posterior: Posterior) -> Residuals:
    n_draws, rows = posterior.n_draws, np.flatnonzero(dataset.category >= 0)
    by_person = np.zeros((len(dataset.persons), 5, n_draws))
    by_item = np.zeros((len(dataset.items), 5, n_draws))
    means = np.zeros((len(dataset.ratings), dataset.items["n_categories"].max()))
    for chunk, predictor in predictors(dataset, rows, posterior):
        mass = predictor.with_style.probabilities
        means[chunk.rows, : len(mass)] = mass.mean(axis=2).T
        scale = np.arange(len(mass), dtype=mass.dtype)
        # On a scale from 0 to 1, so that a long scale does not outweigh a person's other tasks.
        scale /= scale[-1]
        squares = (scale[:, np.newaxis, np.newaxis] - np.tensordot(scale, mass, 1)) ** 2
        observed = squares[dataset.category[chunk.rows], np.arange(len(chunk.rows))]
        variance = (mass * squares).sum(axis=0)
        squares -= variance
        weighted = mass * squares * squares
        terms = np.hstack(
            [
                observed,
                variance,
                weighted.sum(axis=0),
                (weighted * squares).sum(axis=0),
                observed / np.maximum(variance, _TINY),
            ]
        )
        for sums, unit in ((by_person, chunk.person), (by_item, chunk.item)):
            present, place = np.unique(unit, return_inverse=True)
            sums[present] += (summer(place, len(present)) @ terms).reshape(-1, 5, n_draws)
    return Residuals(
        _table(by_person, np.bincount(dataset.person_index[rows], minlength=len(by_person))),
        _table(by_item, np.bincount(dataset.item_index[rows], minlength=len(by_item))),
        means,
    )


def _table(sums: Floats, counts: np.ndarray) -> pd.DataFrame:
    observed, expected, second, third, standardised = sums.swapaxes(0, 1)
    sd = np.sqrt(np.maximum(second, _TINY))
    shape = 4 / np.maximum(third / sd**3, _LEAST_SKEW) ** 2
    place = shape + np.sqrt(shape) * (observed - expected) / sd
    p_value = gammaincc(shape, np.maximum(place, 0)).mean(axis=1)
    return pd.DataFrame(
        {
            "n_ratings": counts,
            "infit": ratio(observed, expected).mean(axis=1),
            "outfit": ratio(standardised.mean(axis=1), counts),
            "p_noisy": np.where(counts > 0, p_value, np.nan),
        }
    )


def persons_following(
    dataset: Dataset, posterior: Posterior, answers: Answers, seed: int
) -> pd.DataFrame:
    """Correlate each person's answers with the other persons' item means, within tasks."""
    if (scale := posterior.gamma_scale) is not None:
        raised = np.maximum(scale, np.median(scale, axis=0))
        answers = replicate(dataset, replace(posterior, gamma_scale=raised), seed)
    person, item = dataset.person_index, dataset.item_index
    others = _mean_of_others(dataset, dataset.category.astype(np.float64), item, person)
    cell = person * len(dataset.tasks) + dataset.task_index
    return _following(dataset, answers, others, person, len(dataset.persons), cell)


def items_following(
    dataset: Dataset, posterior: Posterior, answers: Answers, seed: int
) -> pd.DataFrame:
    """Correlate each item, as keyed, with the persons' means over its trait's other items."""
    if (alpha := posterior.alpha) is not None:
        medians = pd.DataFrame(alpha).groupby(dataset.items["trait_index"]).transform("median")
        raised = np.maximum(alpha, medians.to_numpy())
        answers = replicate(dataset, replace(posterior, alpha=raised), seed)
    item = dataset.item_index
    key = dataset.items["key"].to_numpy()[item]
    keyed = pd.Series(np.where(dataset.category >= 0, key * dataset.category, np.nan))
    centred = (keyed - keyed.groupby(item).transform("mean")).to_numpy()
    scale = dataset.person_index * len(dataset.traits) + dataset.trait_index
    rest = key * _mean_of_others(dataset, centred, scale, item)
    return _following(dataset, answers, rest, item, len(dataset.items), item)


def _mean_of_others(dataset: Dataset, values: Floats, among: Indices, own: Indices) -> Floats:
    """Average over the answered rows with the same `among` and another `own`; NaN if none."""
    answered = dataset.category >= 0
    table = pd.DataFrame({"total": np.where(answered, values, 0), "count": answered.astype(int)})
    rest = table.groupby(among).transform("sum") - table.groupby([among, own]).transform("sum")
    return np.where(answered, ratio(rest["total"].to_numpy(), rest["count"].to_numpy()), np.nan)


def _following(
    dataset: Dataset, answers: Answers, guide: Floats, unit: Indices, n_units: int, cell: Indices
) -> pd.DataFrame:
    """Correlate answers with `guide` for each unit, with both centred within each cell.

    r_expected is the replicates' mean, p_unrelated says how far r lies below them, and t_zero is
    the t statistic of r against zero. All are NaN where nothing can be tested.
    """
    rows = np.flatnonzero(~np.isnan(guide))
    cells, place = np.unique(cell[rows], return_inverse=True)
    by_unit, by_cell = summer(unit[rows], n_units), summer(place, len(cells))
    sizes, top = np.bincount(place)[:, np.newaxis], top_category(dataset)[rows, np.newaxis]

    def centre(values: np.ndarray) -> Floats:
        scaled = values / top
        return scaled - (by_cell @ scaled / sizes)[place]

    x = centre(guide[rows, np.newaxis])
    x_squares, parts = (by_unit @ x**2).round(12), []
    for block in blocks(answers):
        y = centre(block[rows])
        parts.append(ratio(by_unit @ (x * y), np.sqrt(x_squares * (by_unit @ y**2).round(12))))
    r = np.hstack(parts).clip(-0.999, 0.999)
    observed, replicated = r[:, 0], np.nan_to_num(r[:, 1:])
    degrees = (by_unit @ (1 - 1 / sizes[place, 0])).round() - 1
    fisher = np.arctanh(replicated)
    distance = ratio(np.arctanh(observed) - fisher.mean(axis=1), fisher.std(axis=1))
    table = pd.DataFrame(
        {
            "r": observed,
            "r_expected": replicated.mean(axis=1),
            "p_unrelated": stdtr(_REFERENCE_DEGREES, distance),
            "t_zero": observed * np.sqrt(np.maximum(degrees, 0) / (1 - observed**2)),
        }
    )
    table.loc[(degrees < FEWEST_DEGREES) | np.isnan(observed)] = np.nan
    return table


def longest_runs(dataset: Dataset, probabilities: Floats) -> pd.DataFrame:
    """Give each person's least likely run: run_length, run_task and p_run.

    The chance of a run as long as a task's longest is at most the sum, over every start and
    category, of the product of the probabilities. It is multiplied by the person's number of tasks.
    """
    rows, cell, starts = _by_person_and_task(dataset)
    category, n_tasks = dataset.category[rows], len(dataset.tasks)
    run = np.cumsum((np.diff(category, prepend=-1) != 0) | (np.diff(cell, prepend=-1) != 0))
    longest = np.maximum.reduceat(np.bincount(run)[run], starts)
    sizes = np.diff(starts, append=len(rows))
    place = np.repeat(np.arange(len(starts)), sizes)
    end = np.arange(len(rows)) + longest[place]
    first = np.flatnonzero(end <= (starts + sizes)[place])
    chance = np.zeros(len(starts))
    for column in probabilities.T:
        logs = np.cumulative_sum(np.log(np.maximum(column[rows], 1e-30)), include_initial=True)
        chance += np.bincount(place[first], np.exp(logs[end[first]] - logs[first]), len(starts))
    person = cell[starts] // n_tasks
    chance = np.minimum(1, chance * np.bincount(person)[person])
    table = pd.DataFrame(
        {
            "run_length": pd.array(longest, dtype="Int64"),
            "run_task": [dataset.tasks[index].name for index in cell[starts] % n_tasks],
            "p_run": np.where(longest >= SHORTEST_RUN, chance, 1.0),
        },
        index=person,
    ).sort_values(["p_run", "run_length"], ascending=[True, False], kind="stable")
    return table[~table.index.duplicated()].reindex(range(len(dataset.persons)))


def constant_tasks(dataset: Dataset, answers: Answers) -> dict[int, list[str]]:
    """Map persons to the tasks where they gave one answer, if that is rare for the others.

    The fit absorbs such a person in an extreme trait or style, so their own replicates say nothing.
    """
    rows, cell, starts = _by_person_and_task(dataset)
    ordered = answers[rows]
    constant = np.minimum.reduceat(ordered, starts) == np.maximum.reduceat(ordered, starts)
    enough = np.diff(starts, append=len(rows)) >= FEWEST_CONSTANT
    person, task = np.divmod(cell[starts], len(dataset.tasks))
    found: dict[int, list[str]] = {}
    for index, each in enumerate(dataset.tasks):
        own = enough & (task == index)
        others = constant[own & ~constant[:, 0], 1:]
        if others.size and others.mean() < RARE:
            for who in person[own & constant[:, 0]]:
                found.setdefault(int(who), []).append(each.name)
    return found


def _by_person_and_task(dataset: Dataset) -> tuple[Indices, Indices, Indices]:
    """Return the answered rows in that order, their cells, and where each cell starts."""
    cell = dataset.person_index * len(dataset.tasks) + dataset.task_index
    rows = np.flatnonzero(dataset.category >= 0)
    rows = rows[np.argsort(cell[rows], kind="stable")]
    return rows, cell[rows], np.flatnonzero(np.diff(cell[rows], prepend=-1))
