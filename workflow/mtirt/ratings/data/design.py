"""A study's design: its summary, and what it cannot estimate or compare."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mtirt.core.arrays import Indices
from mtirt.core.text import counted, list_some
from mtirt.io.cells import doubtful_ends, means_no_answer
from mtirt.ratings.data.dataset import Dataset, first_trials, trial_number
from mtirt.ratings.data.keys import doubtful_items
from mtirt.ratings.data.regressors import NO_VALUE, design_matrix, regressors_of

_MOST_IDS = 6
_MOST_OPPOSED_LISTED = 50
_MARKED = "rest on the prior, and are marked `prior_only` in items.csv."
FEWEST_ANSWERS = 3
LOWEST, HIGHEST, SAME = "lowest", "highest", "same"


def design_summary(dataset: Dataset) -> str:
    answered = dataset.category >= 0
    sizes = (
        counted(len(dataset.persons), "person"),
        counted(len(dataset.tasks), "task"),
        counted(len(dataset.items), "item"),
        counted(int(answered.sum()), "answer"),
        f"{(~answered).sum():,} missing",
    )
    lines = [
        "Simulated data: " * dataset.simulated + ", ".join(sizes),
        f"Persons: {list_some(dataset.persons, _MOST_IDS)}",
    ]
    if dataset.groups:
        groups = Counter(dataset.groups.get(person, "") for person in dataset.persons)
        without = groups.pop("", 0)
        listed = [f"{name!r} {size:,}" for name, size in groups.most_common(2 * _MOST_IDS)]
        if len(groups) > len(listed):
            listed.append(counted(len(groups) - len(listed), "more group"))
        lines.append("Groups: " + ", ".join(listed + [f"no group {without:,}"] * bool(without)))
    for name, values in dataset.covariates.items():
        distinct = sorted(set(values.values()))
        is_text = isinstance(distinct[0], str)
        span = (
            list_some(distinct) if is_text else f"numbers from {distinct[0]:g} to {distinct[-1]:g}"
        )
        lines.append(f"Covariate {name!r}: {span}")
    trials = trial_number(dataset)
    for index, task in enumerate(dataset.tasks):
        lines += [
            "",
            f"Task {task.name!r}, {'slider' if task.slider else 'scale'} {task.low} to {task.high}",
        ]
        lines += [f"  {name + ':':<12}{text}" for name, text in _task_facts(dataset, index, trials)]
    return "\n".join(lines)


def _task_facts(dataset: Dataset, index: int, trials: Indices) -> Iterator[tuple[str, str]]:
    task = dataset.tasks[index]
    items = dataset.items[dataset.items["task_index"] == index]
    rows = np.flatnonzero(dataset.task_index == index)
    answers, firsts = rows[trials[rows] > 0], rows[trials[rows] == 1]
    per_person = np.bincount(dataset.person_index[firsts])
    per_item = np.bincount(dataset.item_index[firsts], minlength=len(dataset.items))[items.index]
    yield (
        "persons",
        f"{np.count_nonzero(per_person):,}, {_each(per_person[per_person > 0], 'item')}",
    )
    yield (
        "items",
        f"{len(items):,}, {_each(per_item, 'rater')}: {list_some(items['item'], _MOST_IDS)}",
    )
    if task.subscales:
        for name, members in items.groupby("subscale", sort=False)["item"]:
            yield "subscale", f"{repr(name) if name else 'none'}: {list_some(members)}"
    if len(keyed := items.loc[items["key"] < 0, "item"]):
        state = "already recoded" if task.recoded else "not recoded"
        yield "reversed", f"{list_some(keyed)} ({state} in the file)"
    if task.vignettes:
        yield "vignettes", list_some(task.vignettes)
    yield "answers", f"{len(answers):,}, and {len(rows) - len(answers):,} missing"
    if len(answers) > len(firsts):
        yield "repeats", f"{len(answers) - len(firsts):,} of the answers"
    bands = dataset.band[answers]
    bands = np.where(dataset.recoded[answers], task.n_thresholds - bands, bands)
    scores = np.split(task.scores, task.knots)
    for step, count in enumerate(np.bincount(bands, minlength=len(scores))):
        label = f"  {task.labels[step]}" if step < len(task.labels) else ""
        label += f"  up to {scores[step][-1]:.10g}" * (len(scores[step]) > 1)
        share = count / max(len(answers), 1)
        yield f"{scores[step][0]:>7.10g}", f"{count:>7,} {share:>6.1%}{label}"


def _each(counts: Indices, noun: str) -> str:
    if not len(counts):
        return f"with no {noun}s"
    fewest = f"{counts.min():,} to " if counts.min() < counts.max() else ""
    return f"with {fewest}{counted(int(counts.max()), noun)} each"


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
        *_collinearity_cautions(dataset),
    ]


def _collinearity_cautions(dataset: Dataset) -> Iterator[str]:
    regressors = regressors_of(dataset)
    design = design_matrix(dataset, regressors)
    design -= design.mean(axis=0)

    def rank(columns: list[bool]) -> int:
        return int(np.linalg.matrix_rank(design[:, columns])) if any(columns) else 0

    for name in dataset.covariates:
        # Persons who lack one covariate often lack all, which hides no effect.
        own, others = (
            [(each.covariate == name) == side and each.level != NO_VALUE for each in regressors]
            for side in (True, False)
        )
        if rank([a or b for a, b in zip(own, others, strict=True)]) < rank(own) + rank(others):
            yield (
                f"The covariate {name!r} follows from the group or the other covariates, so only "
                "the prior tells their effects apart. Take one of them out."
            )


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
        for code in (
            ()
            if task.labels or task.slider
            else doubtful_ends(counts, int(task.low), int(task.high))
        ):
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
        own = counts[items.index, : task.n_thresholds + 1]
        findings = list(_item_findings(items["item"], own, n_raters[items.index], task.slider))
        unused = task.band_scores[own.sum(axis=0) == 0].tolist()
        if task.slider and (ends := [end for end in (task.low, task.high) if end in unused]):
            findings.append(f"nobody answered {list_some(ends)}. Check the slider's `range`.")
        elif unused and not task.slider:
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


def _item_findings(
    items: pd.Series, counts: Indices, n_raters: Indices, slider: bool
) -> Iterator[str]:
    n_used = (counts > 0).sum(axis=1)
    if len(found := items[n_raters == 0]):
        yield f"these items got no answer: {list_some(found)}. Their parameters {_MARKED}"
    if len(found := items[n_raters == 1]):
        which = "every item has" if n_raters.max() == 1 else "these items have"
        yield (
            f"{which} only one rater: {list_some(found)}. There, the item cannot be told from "
            "its rater, and agreement between raters (ICC) cannot be estimated."
        )
    if slider:  # its bands are no answers
        return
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


def constant_answers(dataset: Dataset, column: Indices, n_columns: int) -> NDArray[np.object_]:
    """Return [person, column]: LOWEST, HIGHEST or SAME where a person always gave it, else "".

    `column` sorts the rows into sets, such as tasks. Answers count as given, before any recoding.
    """
    answered = dataset.category >= 0
    category = dataset.category[answered]
    top = dataset.items["n_categories"].to_numpy()[dataset.item_index[answered]] - 1
    values = {
        "category": category,
        "below_top": top - category,
        "score": category + np.array([t.low for t in dataset.tasks])[dataset.task_index[answered]],
    }
    cells = pd.DataFrame(values).groupby((dataset.person_index * n_columns + column)[answered])
    most, enough = cells.max(), cells.size() >= FEWEST_ANSWERS
    patterns = np.full(len(dataset.persons) * n_columns, "", dtype=object)
    for name, applies in (
        (SAME, most["score"] == cells["score"].min()),
        (LOWEST, most["category"] == 0),
        (HIGHEST, most["below_top"] == 0),
    ):
        patterns[most.index[applies & enough]] = name
    return patterns.reshape(-1, n_columns)


def category_counts(dataset: Dataset) -> Indices:
    """Count the answers by [item, band as given]."""
    answered = dataset.category >= 0
    width = 1 + max(task.n_thresholds for task in dataset.tasks)
    cells = (dataset.item_index * width + dataset.band)[answered]
    return np.bincount(cells, minlength=len(dataset.items) * width).reshape(-1, width)


def person_counts(dataset: Dataset, column: Indices, n_columns: int) -> Indices:
    """Count the answers by [person, column]."""
    cells = (dataset.person_index * n_columns + column)[dataset.category >= 0]
    return np.bincount(cells, minlength=len(dataset.persons) * n_columns).reshape(-1, n_columns)


def unlinked_tasks(dataset: Dataset) -> dict[str, int]:
    """Return the tasks whose raters fall into groups with no item in common, and how many."""
    n_persons = len(dataset.persons)
    n_nodes = n_persons + len(dataset.items)
    counts = {}
    for index, task in enumerate(dataset.tasks):
        rows = (dataset.category >= 0) & (dataset.task_index == index)
        person, item = dataset.person_index[rows], n_persons + dataset.item_index[rows]
        graph = coo_array((np.ones(len(person)), (person, item)), shape=(n_nodes, n_nodes))
        _, group = connected_components(graph, directed=False)
        counts[task.name] = len(np.unique(group[person]))
    return {task: count for task, count in counts.items() if count > 1}


def link_caution(dataset: Dataset) -> str | None:
    if not (tasks := unlinked_tasks(dataset)):
        return None
    return (
        f"In {list_some(tasks)}, the raters fall into as many as {max(tasks.values())} groups with "
        "no item in common. These tasks cannot tell a difference between the groups from one "
        "between their items, so comparisons across groups rest on the priors."
    )
