"""Guess which persons, tasks and items are not part of the study."""

import re
from collections.abc import Iterator, Sequence

from mtirt.guess.entries import Entry, Section
from mtirt.guess.source import Source

_PRACTICE = re.compile(r"(?i)trial|prac|train|example|demo|warm|catch|attention")


def exclusions(sources: Sequence[Source]) -> Iterator[Entry]:
    guesses = [
        Entry(
            "persons",
            [name for source in sources for name in source.summary_rows],
            "these rows sum up the others",
        ),
        Entry(
            "tasks",
            [name for source in sources for name in source.shape.other_tasks],
            "these have no answers, or free text",
        ),
        Entry(
            "items",
            [item for source in sources for item in source.shape.odd_items],
            "their answers are unlike the rest, as in a practice block or on a Continue screen",
        ),
    ]
    entries = [entry for entry in guesses if entry.value]
    tasks = [task for source in sources for task in source.tasks]
    items = list(dict.fromkeys(item for task in tasks for item in task.answers["item"].unique()))
    practice = [item.strip() for item in items if _PRACTICE.match(item.strip())]
    why = "these items are named like practice trials or checks"
    suggest = 0 < len(practice) < len(items) / 4 and not guesses[-1].value
    if entries:
        suggestion = [Entry("items", practice, why, suggested=True)] if suggest else []
        yield Entry("exclude", Section(entries + suggestion))
    elif suggest:
        yield Entry("exclude", Section([Entry("items", practice)]), why, suggested=True)
