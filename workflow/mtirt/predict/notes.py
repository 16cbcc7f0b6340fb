"""The caveats that apply to one model fitted to one data set, as Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from mtirt.data.dataset import Dataset
from mtirt.data.design_keys import opposed_items
from mtirt.data.design_patterns import HIGHEST, LOWEST, SAME, constant_answers
from mtirt.data.links import unlinked_tasks
from mtirt.fit.stored import AnyPosterior
from mtirt.models import Model, threshold_weights
from mtirt.predict.correction import RemoveShift, keyed_both_ways, shift_is_removed

_MOST_LISTED = 30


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
