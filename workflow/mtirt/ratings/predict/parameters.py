"""Posterior summaries of the person and item parameters, and their caveats."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np
import pandas as pd

from mtirt.core.arrays import Indices, Mask
from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.design import (
    HIGHEST,
    LOWEST,
    SAME,
    category_counts,
    constant_answers,
    person_counts,
    unlinked_tasks,
)
from mtirt.ratings.data.keys import opposed_items
from mtirt.ratings.fit.posterior import AnyPosterior, parameter_blocks
from mtirt.ratings.model import Model, threshold_weights
from mtirt.ratings.predict.correction import RemoveShift, keyed_both_ways, shift_is_removed
from mtirt.ratings.predict.predictions import item_scores
from mtirt.sampling.draws import Draws

_MOST_LISTED = 30


def person_table(dataset: Dataset, posterior: AnyPosterior) -> pd.DataFrame:
    """One row for each person, parameter and task or subscale.

    `prior_only` is true where no answer informs it.
    """
    n_persons = len(dataset.persons)

    def rows(name: str, labels: pd.DataFrame, column: Indices, informs: Mask) -> pd.DataFrame:
        """`column` is each rating's row of `labels`; `informs` marks the ratings that count."""
        n_columns = len(labels)
        counts = person_counts(dataset, 2 * column + informs, 2 * n_columns).reshape(-1, 2)
        return pd.DataFrame(
            {
                "person": np.repeat(np.array(dataset.persons, dtype=object), n_columns),
                "parameter": name,
                "task": list(labels["task"]) * n_persons,
                **_summary(posterior, name),
                "n_ratings": counts.sum(axis=1),
                "prior_only": counts[:, 1] == 0,
                "subscale": list(labels["subscale"]) * n_persons,
                "constant_answer": constant_answers(dataset, column, n_columns).ravel(),
            }
        )

    every = np.ones(len(dataset.ratings), dtype=bool)
    parts = [rows("theta", dataset.traits, dataset.trait_index, every)]

    tasks, column = [task.name for task in dataset.tasks], dataset.task_index
    if posterior.model.multitask:
        tasks, column = [""], np.zeros_like(column)
    styles = pd.DataFrame({"task": tasks, "subscale": ""})
    weighted = np.array(
        [threshold_weights(t.n_categories, posterior.style_weights).any() for t in dataset.tasks]
    )[dataset.task_index]
    for name, informs in (("gamma", weighted), ("gamma_scale", every), ("gamma_shift", every)):
        if posterior.shape(name):
            parts.append(rows(name, styles, column, informs))
    return pd.concat(parts, ignore_index=True)


def item_table(dataset: Dataset, posterior: AnyPosterior) -> pd.DataFrame:
    """One row a threshold or slope, item by item, with thresholds running as in the user's file.

    A threshold is `prior_only` if a category beside it was never used for the item: the data then
    bound it on one side at most. A slope is if the item's answers do not vary.
    """
    items, scores, used = dataset.items, item_scores(dataset), category_counts(dataset) > 0
    item = np.repeat(np.arange(len(items)), items["n_categories"] - 1)
    first, n_categories, recoded = (
        items[name].to_numpy()[item] for name in ("first_threshold", "n_categories", "recoded")
    )
    step = np.arange(len(item)) - first
    # Going up a recoded item's scores passes its thresholds backwards, which changes their sign.
    lower = np.where(recoded, n_categories - 2 - step, step)
    beta = {name: values[first + lower] for name, values in _summary(posterior, "beta").items()}
    for name, turned in {"mean": -beta["mean"], "low": -beta["high"], "high": -beta["low"]}.items():
        beta[name] = np.where(recoded, turned, beta[name])
    below = np.minimum(scores[item, lower], scores[item, lower + 1])
    names = items[["task", "item"]]
    table = names.iloc[item].assign(
        parameter="beta",
        threshold=[f"{score}|{score + 1}" for score in below],
        **beta,
        prior_only=~(used[item, lower] & used[item, lower + 1]),
    )
    if posterior.shape("alpha"):
        slopes = names.assign(
            parameter="alpha",
            threshold="",
            **_summary(posterior, "alpha"),
            prior_only=used.sum(1) < 2,
        )
        table = pd.concat([slopes, table]).sort_index(kind="stable")
    table["subscale"] = items["subscale"].to_numpy()[table.index]
    return table.reset_index(drop=True)


def _summary(posterior: AnyPosterior, name: str) -> dict[str, Draws]:
    """Mean, SD and 95% equal-tailed interval of each of an effect's values."""
    # np.quantile's interpolation, after a sort that is several times faster than its selection.
    share, lower = np.modf(np.array([0.025, 0.975]) * (posterior.n_draws - 1))
    places = np.minimum(np.array([lower, lower + 1], dtype=int), posterior.n_draws - 1)
    parts = []
    for block in parameter_blocks(posterior, name):
        below, above = np.sort(block, axis=1)[:, places].astype(np.float64).swapaxes(0, 1)
        mean = block.mean(axis=1, dtype=np.float64)
        deviations = block - mean[:, np.newaxis]
        sd = np.sqrt(np.vecdot(deviations, deviations) / (posterior.n_draws - 1))
        parts.append(np.vstack([mean, sd, (below + share * (above - below)).T]))
    return dict(zip(("mean", "sd", "low", "high"), np.hstack(parts), strict=True))


def model_notes(
    dataset: Dataset, posterior: AnyPosterior, converged: bool, remove_shift: RemoveShift
) -> str:
    model = posterior.model
    notes = []
    if not converged:
        notes.append(
            "**This fit did not converge.** Do not report its numbers. See `diagnostics.json`, "
            "and fit again with more warm-up and draws."
        )
    if dataset.simulated:
        notes.append("**The data are simulated.** No number here describes real people.")
    notes += _zero_notes(posterior)
    if unlinked := unlinked_tasks(dataset):
        notes.append(
            f"In {_tasks(unlinked)}, groups of raters have no item in common. Comparisons between "
            "those groups, and what `corrected` does about them, rest on the priors."
        )
    notes += _answer_notes(dataset)
    notes += _two_category_notes(dataset, posterior)
    if model.has_style:
        notes.append(
            "`corrected` assumes that style moves an answer without changing its rank in the "
            "person's own distribution of answers to that item. The data cannot test this."
        )
    else:
        notes.append("This model has no response style, so `corrected` equals `rating`.")
    if model.keeps_item_pull:
        notes.append(
            "`corrected` removes what `gamma_scale` does to the spread of an item's thresholds. Of "
            "what it does to their mean, half is kept, and nothing that a whole group shares."
        )
    if model.jonas:
        notes += _shift_notes(dataset, model, remove_shift)
    notes.append(
        "Where `prior_only` is true in `persons.csv` or `items.csv`, the estimate rests on the "
        "prior: no answer informs it, or a category beside the threshold was never used."
    )
    return f"# Notes on `{model.name}`\n\n" + "".join(f"- {note}\n" for note in notes)


def _zero_notes(posterior: AnyPosterior) -> Iterator[str]:
    model = posterior.model
    names = ["`theta`"]
    if model.tutz:
        names.append("`gamma`")
    if model.jonas:
        names += ["log `gamma_scale`", "`gamma_shift`"]
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    source = "only the priors place it" if posterior.priors == "paper" else "it is set to zero"
    yield (
        f"The data do not identify the mean over persons of {listed}, because the thresholds can "
        f"absorb it: {source}. Interpret differences between persons, not the mean."
    )
    if model.jonas:
        affected = "`theta` or `gamma`" if model.tutz else "`theta`"
        yield (
            f"A difference in {affected} between persons who differ in `gamma_scale` depends on "
            "where that mean is placed, so it is not identified by the data alone either."
        )
    if model.has_style and posterior.priors == "paper":
        yield (
            'Under the `paper` priors, "style-free" is relative to a zero that only the priors '
            "place. `predicted_style_free`, `corrected` and the ICC without style depend on it."
        )
    elif model.has_style:
        yield '"Style-free" means "as this sample\'s average person would answer".'


def _answer_notes(dataset: Dataset) -> Iterator[str]:
    for task, items in opposed_items(dataset).groupby("task", sort=False)["item"]:
        yield (
            f"In {_tasks([task])}, these items run against the rest of their scale: "
            f"{_spans(items)}. Check `reversed` and `recoded`: a wrong key distorts the trait, "
            "and can pass for response style."
        )
    patterns = constant_answers(dataset, np.zeros_like(dataset.task_index), 1)[:, 0]
    for pattern in (LOWEST, HIGHEST, SAME):
        if persons := list(compress(dataset.persons, patterns == pattern)):
            yield (
                f"These persons always gave the {pattern} answer: {_spans(persons)}. How far out "
                "their estimates lie rests on the prior. See `constant_answer` in `persons.csv`."
            )
    if recoded := list(dataset.items.loc[dataset.items["recoded"], "task"].unique()):
        yield (
            f"In {_tasks(recoded)}, the reversed items were turned back for the fit, since style "
            "acts on the answer as given. Their scores and thresholds in the CSV files run as in "
            "your file."
        )


def _two_category_notes(dataset: Dataset, posterior: AnyPosterior) -> Iterator[str]:
    silent = [
        task.name
        for task in dataset.tasks
        if not threshold_weights(task.n_categories, posterior.style_weights).any()
    ]
    if posterior.model.tutz and silent:
        consequence = (
            "A person with no answers in any other task has a `gamma` that rests on the prior."
            if posterior.model.multitask
            else "Its `gamma` rests on the prior."
        )
        yield (
            f"A task with two categories says nothing about `gamma` ({_tasks(silent)}). "
            + consequence
        )


def _shift_notes(dataset: Dataset, model: Model, remove_shift: RemoveShift) -> Iterator[str]:
    names = [task.name for task in dataset.tasks]
    both, removed = keyed_both_ways(dataset, model), shift_is_removed(dataset, model, remove_shift)
    unkeyed = (
        "Without items keyed both ways, `gamma_shift` is not acquiescence but whatever a person's "
        "traits have in common."
    )
    cases = (
        (removed & both, "removes", "Items keyed both ways let it be read as acquiescence."),
        (
            removed & ~both,
            "removes",
            f"`remove_shift` asks for this. {unkeyed} Removing it can erase real correlations "
            "between scales and real differences between groups.",
        ),
        (~removed & both, "keeps", "`remove_shift` asks for this, so acquiescence stays in."),
        (~removed & ~both, "keeps", f"{unkeyed} Removing it could erase real differences."),
    )
    for applies, verb, reason in cases:
        if applies.any():
            where = "every task" if applies.all() else _tasks(compress(names, applies))
            yield f"`corrected` {verb} the shift (`gamma_shift`) in {where}. {reason}"
    if not removed.all():
        yield "`predicted_style_free` and the ICC without style always leave the shift out."


def _tasks(names: Iterable[str]) -> str:
    listed = list(names)
    return ("task " if len(listed) == 1 else "tasks ") + _spans(listed)


def _spans(names: Iterable[str]) -> str:
    """List names as code spans, in which Markdown takes every character literally."""
    listed, spans = list(names), []
    for name in listed[:_MOST_LISTED]:
        fence = "`" * (1 + max(map(len, re.findall("`+", name)), default=0))
        pad = " " if "`" in name else ""
        spans.append(f"{fence}{pad}{' '.join(name.splitlines())}{pad}{fence}")
    rest = len(listed) - len(spans)
    return ", ".join(spans) + (f" and {rest:,} more" if rest else "")
