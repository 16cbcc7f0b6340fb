"""The caveats that apply to one model on one data set."""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from mtirt.ratings.data.dataset import Dataset
from mtirt.ratings.data.design import HIGHEST, LOWEST, SAME, constant_answers, unlinked_tasks
from mtirt.ratings.data.keys import opposed_items
from mtirt.ratings.fit.posterior import AnyPosterior
from mtirt.ratings.model import MIDPOINT, SHIFT, STRETCH, Model
from mtirt.ratings.predict.correction import RemoveShift, keyed_both_ways, shift_is_removed
from mtirt.render.blocks import Bullets, Code, Span, Strong, Text, joined, marked
from mtirt.render.markup import markdown

SIMULATED: Text = (Strong("The data are simulated."), " No number here describes real people.")
_MOST_LISTED = 30


def notes_markdown(
    dataset: Dataset, posterior: AnyPosterior, converged: bool, remove_shift: RemoveShift
) -> str:
    choices = posterior.priors, posterior.style_weights, remove_shift
    notes = model_notes(dataset, posterior.model, converged, *choices)
    return markdown(["Notes on ", Code(posterior.model.name)], [notes])


def model_notes(
    dataset: Dataset,
    model: Model,
    converged: bool,
    priors: str,
    style_weights: str,
    remove_shift: RemoveShift,
) -> Bullets:
    notes: list[Text] = []
    if not converged:
        notes.append(
            marked(
                "{} Do not report its numbers. The report says why, and what to change.",
                Strong("This fit did not converge."),
            )
        )
    if dataset.simulated:
        notes.append(SIMULATED)
    notes += _zero_notes(model, priors)
    if unlinked := unlinked_tasks(dataset):
        notes.append(
            marked(
                "In {}, groups of raters have no item in common. Comparisons between "
                "those groups, and what `corrected` does about them, rest on the priors.",
                _tasks(unlinked),
            )
        )
    notes += _answer_notes(dataset)
    notes += _two_category_notes(dataset, model, style_weights)
    if model.has_style:
        notes.append(
            marked(
                "`corrected` assumes that style moves an answer without changing its rank in the "
                "person's own distribution of answers to that item. The data cannot test this."
            )
        )
    else:
        notes.append(marked("This model has no response style, so `corrected` equals `rating`."))
    if model.keeps_item_pull:
        notes.append(
            marked(
                "`corrected` removes what `gamma_scale` does to the spread of an item's "
                "thresholds. Of what it does to their mean, half is kept, and nothing that a whole "
                "group shares."
            )
        )
    if model.has(SHIFT):
        notes += _shift_notes(dataset, model, remove_shift)
    notes.append(
        marked(
            "Where `prior_only` is true in `persons.csv` or `items.csv`, the estimate rests on the "
            "prior: no answer informs it, or a category beside the threshold was never used."
        )
    )
    return Bullets(notes)


def _zero_notes(model: Model, priors: str) -> Iterator[Text]:
    names = ["`theta`", *("log " * term.log_link + f"`{term.name}`" for term in model.terms)]
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    source = "only the priors place it" if priors == "paper" else "it is set to zero"
    yield marked(
        f"The data do not identify the mean over persons of {listed}, because the thresholds can "
        f"absorb it: {source}. Interpret differences between persons, not the mean."
    )
    if model.has(STRETCH) and model.family.stretches:
        affected = "`theta` or `gamma`" if model.has(MIDPOINT) else "`theta`"
        yield marked(
            f"A difference in {affected} between persons who differ in `gamma_scale` depends on "
            "where that mean is placed, so it is not identified by the data alone either."
        )
    if model.has_style and priors == "paper":
        yield marked(
            'Under the `paper` priors, "style-free" is relative to a zero that only the priors '
            "place. `predicted_style_free`, `corrected` and the ICC without style depend on it."
        )
    elif model.has_style:
        yield '"Style-free" means "as this sample\'s average person would answer".'


def _answer_notes(dataset: Dataset) -> Iterator[Text]:
    for task, items in opposed_items(dataset).groupby("task", sort=False)["item"]:
        yield marked(
            "In {}, these items run against the rest of their scale: "
            "{}. Check `reversed` and `recoded`: a wrong key distorts the trait, "
            "and can pass for response style.",
            _tasks([task]),
            _spans(items),
        )
    patterns = constant_answers(dataset, np.zeros_like(dataset.task_index), 1)[:, 0]
    for pattern in (LOWEST, HIGHEST, SAME):
        if persons := list(compress(dataset.persons, patterns == pattern)):
            yield marked(
                f"These persons always gave the {pattern} answer: {{}}. How far out "
                "their estimates lie rests on the prior. See `constant_answer` in `persons.csv`.",
                _spans(persons),
            )
    if recoded := list(dataset.items.loc[dataset.items["recoded"], "task"].unique()):
        yield marked(
            "In {}, the reversed items were turned back for the fit, since style "
            "acts on the answer as given. Their scores and thresholds in the CSV files run as in "
            "your file.",
            _tasks(recoded),
        )


def _two_category_notes(dataset: Dataset, model: Model, style_weights: str) -> Iterator[Text]:
    silent = [task.name for task in dataset.tasks if not model.weights(task, style_weights).any()]
    if model.has(MIDPOINT) and silent:
        few = all(task.n_categories == 2 for task in dataset.tasks if task.name in silent)
        kind = "two categories" if few else "no midpoint"
        consequence = (
            "A person with no answers in any other task has a `gamma` that rests on the prior."
            if model.multitask
            else "Its `gamma` rests on the prior."
        )
        yield marked(
            f"A task with {kind} says nothing about `gamma` ({{}}). {consequence}",
            _tasks(silent),
        )


def _shift_notes(dataset: Dataset, model: Model, remove_shift: RemoveShift) -> Iterator[Text]:
    names = [task.name for task in dataset.tasks]
    both, removed = keyed_both_ways(dataset, model), shift_is_removed(dataset, model, remove_shift)
    unkeyed = (
        "Without items keyed both ways, `gamma_shift` is not acquiescence but whatever a person's "
        "traits have in common."
    )
    cases = (
        (removed & both, "removes", "Opposite keys or vignettes tell it from the traits."),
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
            yield marked(f"`corrected` {verb} the shift (`gamma_shift`) in {{}}. {reason}", where)
    if model.shift_alone and not removed.any():
        yield marked("The shift is this model's only style, so `corrected` equals `rating`.")
    if not removed.all():
        yield marked("`predicted_style_free` and the ICC without style always leave the shift out.")


def _tasks(names: Iterable[str]) -> list[Span]:
    listed = list(names)
    return ["task " if len(listed) == 1 else "tasks ", *_spans(listed)]


def _spans(names: Iterable[str]) -> list[Span]:
    listed = list(names)
    rest = len(listed) - _MOST_LISTED
    return [*joined(map(Code, listed[:_MOST_LISTED]), ", "), *[f" and {rest:,} more"] * (rest > 0)]
