"""What a design allows to run but cannot estimate or compare, and answers that look amiss."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mtirt.data.dataset import Dataset, Indices
from mtirt.data.design_keys import doubtful_items
from mtirt.data.design_patterns import (
    HIGHEST,
    LOWEST,
    SAME,
    category_counts,
    constant_answers,
    person_counts,
)
from mtirt.data.labels import doubtful_ends, means_no_answer
from mtirt.data.links import link_caution
from mtirt.data.trials import first_trials
from mtirt.spelling import list_some

_MOST_OPPOSED_LISTED = 50
_MARKED = "rest on the prior, and are marked `prior_only` in items.csv."


def design_cautions(dataset: Dataset) -> list[str]:
    """Return one message for each finding, the likely mistakes first."""
    return [
        *key_cautions(dataset),
        *_scale_cautions(dataset),
        *filter(None, [link_caution(dataset)]),
        *_unseen_item_cautions(dataset),
        *_coverage_cautions(dataset),
        *_constant_person_cautions(dataset),
        *_task_cautions(dataset),
    ]


def key_cautions(dataset: Dataset) -> Iterator[str]:
    doubtful = doubtful_items(dataset)
    for task_name, weak in doubtful[~doubtful["opposed"]].groupby("task", sort=False):
        listed = ", ".join(
            f"{row.item!r} (r = {row.r:.2f})" for row in weak[:_MOST_OPPOSED_LISTED].itertuples()
        )
        yield (
            f"In task {task_name!r}, these items hardly go with the rest of their scale: {listed}. "
            "Check whether they are reverse-worded, or belong to another scale."
        )
    for trait, opposed in doubtful[doubtful["opposed"]].groupby("trait_index"):
        task = dataset.tasks[opposed["task_index"].iloc[0]]
        subscale = opposed["subscale"].iloc[0]
        where = f"task {task.name!r}" + (f", subscale {subscale!r}" if subscale else "")
        scale = dataset.items.loc[dataset.items["trait_index"] == trait, "item"]
        others = scale[~scale.isin(opposed["item"])]
        undecided = (
            f" The wrong keys could instead be those of the others: {list_some(others)}."
            if 0 < len(others) < 2 * len(opposed)
            else ""
        )
        recoding = (
            "If the file holds them as they were answered, remove `recoded`"
            if task.recoded
            else "If the file holds them already recoded, set `recoded: true`"
        )
        for key, items in opposed.groupby("key"):
            advice = (
                "are not in `reversed`. Add those that are reverse-worded"
                if key == 1
                else f"are in `reversed`. {recoding}; if they are not reverse-worded, unlist them"
            )
            low, high = (f"{r:.2f}" for r in (items["r"].min(), items["r"].max()))
            yield (
                f"In {where}, these items run against the rest of their scale (r = "
                f"{low if low == high else f'{low} to {high}'}): "
                f"{list_some(items['item'], _MOST_OPPOSED_LISTED)}. They {advice}. A wrong key "
                f"distorts the trait, and can pass for response style.{undecided}"
            )


def _scale_cautions(dataset: Dataset) -> Iterator[str]:
    """An end of a scale may be a code for no answer. It then moves the scale's middle too."""
    for index, task in enumerate(dataset.tasks):
        if words := [label for label in task.labels if means_no_answer(label)]:
            yield (
                f"In task {task.name!r}, {list_some(words)} counts as a point of the scale. If it "
                "means no answer, move it from `categories` to `missing`."
            )
        scores = dataset.ratings["rating"][dataset.task_index == index].dropna()
        counts = scores.value_counts().to_dict()
        for code in () if task.labels else doubtful_ends(counts, task.low, task.high):
            yield (
                f"In task {task.name!r}, {code} is only {counts[code] / len(scores):.1%} of the "
                f"answers. If it means no answer, add `missing: [{code}]` and take it off `scale`."
            )


def _unseen_item_cautions(dataset: Dataset) -> Iterator[str]:
    groups = pd.Series(dataset.persons).map(dataset.groups).to_numpy()[dataset.person_index]
    answered = dataset.category >= 0
    rated = set(dataset.item_index[answered].tolist())
    for group, seen in pd.Series(dataset.item_index[answered]).groupby(
        groups[answered], sort=False
    ):
        unseen = dataset.items.iloc[sorted(rated.difference(seen.unique().tolist()))]
        for task, items in unseen.groupby("task", sort=False)["item"]:
            yield (
                f"In task {task!r}, nobody in group {group!r} answered {list_some(items)}. The "
                "groups' raw means then rest on different items."
            )


def _coverage_cautions(dataset: Dataset) -> Iterator[str]:
    persons = pd.Index(dataset.persons)
    answered = person_counts(dataset, dataset.task_index, len(dataset.tasks)) > 0
    n_tasks = answered.sum(axis=1)
    if len(absent := persons[n_tasks == 0]):
        yield (
            f"These persons gave no answer: {list_some(absent)}. Their estimates rest on the "
            "prior, and are marked `prior_only` in a model's persons.csv."
        )
    if len(dataset.tasks) > 1 and len(single := persons[n_tasks == 1]):
        yield (
            f"These persons answered only one task: {list_some(single)}. Their style comes from "
            "that task alone and cannot be compared across tasks. Their other traits are marked "
            "`prior_only` in a model's persons.csv."
        )
    if len(partial := persons[(n_tasks > 1) & (n_tasks < len(dataset.tasks))]):
        yield (
            f"These persons lack some tasks: {list_some(partial)}. Their traits in those tasks "
            "are marked `prior_only` in a model's persons.csv."
        )


def _constant_person_cautions(dataset: Dataset) -> Iterator[str]:
    persons = pd.Index(dataset.persons)
    overall = constant_answers(dataset, np.zeros_like(dataset.task_index), 1)[:, 0]
    for pattern in (LOWEST, HIGHEST, SAME):
        if len(found := persons[overall == pattern]):
            yield (
                f"These persons always gave the {pattern} answer: {list_some(found)}. They are "
                "fitted, but how far out their trait and style lie rests on the prior. See "
                "`constant_answer` in a model's persons.csv; `exclude` leaves persons out."
            )
    by_task = constant_answers(dataset, dataset.task_index, len(dataset.tasks))
    constant = (by_task != "") & (overall == "")[:, np.newaxis]
    if constant.any():
        tasks = [
            f"{list_some(persons[found], 5)} in {task.name!r}"
            for task, found in zip(dataset.tasks, constant.T, strict=True)
            if found.any()
        ]
        yield (
            f"These persons gave one answer throughout a task: {'; '.join(tasks)}. That task "
            "cannot tell their trait from their style. See `constant_answer` in a model's "
            "persons.csv."
        )


def _task_cautions(dataset: Dataset) -> Iterator[str]:
    counts = category_counts(dataset)
    n_raters = np.bincount(dataset.item_index[first_trials(dataset)], minlength=len(counts))
    for index, items in dataset.items.groupby("task_index"):
        task = dataset.tasks[index]
        own = counts[items.index, : task.n_categories]
        findings = list(_item_findings(items["item"], own, n_raters[items.index]))
        if unused := [task.low + int(k) for k in np.flatnonzero(own.sum(axis=0) == 0)]:
            as_given = " (before recoding)" * bool(items["recoded"].any())
            findings.append(
                f"nobody answered {list_some(unused)}{as_given}. Check the scale. Nothing is "
                f"renumbered: the thresholds beside an unused category {_MARKED}"
            )
        if task.n_categories == 2:
            findings.append(
                "there are two categories, so the answers say nothing about extreme or midpoint "
                "style (gamma)."
            )
        for subscale, members in items.groupby("subscale", sort=False):
            if len(members) == 1:
                holder = f"subscale {subscale!r}" if subscale else "the task's own trait"
                findings.append(
                    f"{holder} has only the item {members['item'].iloc[0]!r}, so it can hardly "
                    "be told from style and chance."
                )
        yield from (f"In task {task.name!r}, {finding}" for finding in findings)


def _item_findings(items: pd.Series, counts: Indices, n_raters: Indices) -> Iterator[str]:
    n_used = (counts > 0).sum(axis=1)
    if len(found := items[n_raters == 0]):
        yield f"these items got no answer: {list_some(found)}. Their parameters {_MARKED}"
    if len(found := items[n_raters == 1]):
        which = "every item has" if n_raters.max() == 1 else "these items have"
        yield (
            f"{which} only one rater: {list_some(found)}. There, the item cannot be told from "
            "its rater, and agreement between raters (ICC) cannot be estimated."
        )
    if len(found := items[(n_raters > 1) & (n_used == 1)]):
        yield (
            f"these items are constant, with the same answer from everyone: {list_some(found)}. "
            f"They cannot tell persons apart. Their parameters {_MARKED}"
        )
    if len(found := items[(n_raters > 1) & (n_used > 1) & (n_used < counts.any(axis=0).sum())]):
        yield (
            f"these items never got some of the answers: {list_some(found)}. The thresholds "
            f"beside those categories {_MARKED}"
        )
