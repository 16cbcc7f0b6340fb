"""Put the guesses about some files together as a commented config."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mtirt.cli.guess.entries import Entry, Section, comment, decisions, yaml_lines
from mtirt.cli.guess.labels import label_study
from mtirt.cli.guess.scale import guess_scale, likely_reversed, lone_end
from mtirt.cli.guess.source import Source, guess_sources
from mtirt.cli.guess.table import FoundTask, Table, read_tables
from mtirt.config.settings import FAST_METHOD
from mtirt.core.text import counted, list_some
from mtirt.io.exporters import QUALTRICS
from mtirt.io.sheet import SheetOptions

_PREFACE = (
    "Written by `mtirt init` from the data alone. Check every guess against what the participants "
    "saw. To take up a suggestion, remove the # before its setting. Relative paths start where "
    "you run mtirt."
)
_MOST_DOUBTS = 5
_FAST_FROM = 50_000  # answers
_SHARED_STYLES, _STYLES_OF_ONE_TASK = ("mtGPCM_RSt", "mtGPCM_RStj"), ("GPCM_RSt", "GPCM_RSj")
_DIGITS = re.compile(r"\d+")
_PRACTICE = re.compile(r"(?i)trial|prac|train|example|demo|warm|catch|attention")


@dataclass(frozen=True)
class Draft:
    text: str
    summary: list[str]
    decisions: list[str]  # the config is refused until the user has made them
    study: str = ""  # its name


def draft_config(arguments: Sequence[str], options: SheetOptions, name: str | None = None) -> Draft:
    """Each argument is a file, a folder or a glob."""
    tables = read_tables(arguments, options)
    reading = [Entry(key, value) for key, value in vars(options).items() if value is not None]
    remarks: list[str]
    if labels := label_study(tables):
        entries, summary, remarks = (
            [*labels, *reading],
            [f"{labels[0].value}: {labels[0].why}."],
            [],
        )
    else:
        entries, summary, remarks = _rating_study(tables, reading)
    named = Entry(name or _study_name(tables[0]), Section(entries))
    config = Section([Entry("studies", Section([named], user_keys=True))])
    lines = [*comment(_PREFACE), *yaml_lines(config), *remarks]
    return Draft("\n".join(lines) + "\n", summary, list(decisions(config)), named.key)


def _rating_study(
    tables: Sequence[Table], reading: list[Entry]
) -> tuple[list[Entry], list[str], list[str]]:
    """Return the settings, the lines for the terminal, and the comments that end the config."""
    sources = [each for table in tables for each in guess_sources(table, len(tables) == 1)]
    names = _task_names(sources)
    tasks = {
        name: _task_entry(name, task, source.table)
        for source, own in zip(sources, names, strict=True)
        for name, task in zip(own, source.shape.tasks, strict=True)
    }
    in_force = [[name for name in own if not tasks[name].suggested] for own in names]
    n_answers = sum(len(task.answers) for source in sources for task in source.tasks)
    fitting = _fitting(n_answers, sum(map(len, in_force)))
    entries = [
        *_ratings(sources, in_force),
        *reading,
        *_group(sources),
        *exclusions(sources),
        Entry("tasks", Section(list(tasks.values()), user_keys=True)),
        *fitting,
    ]
    summary, lines = [], []
    for source, own in zip(sources, in_force, strict=True):
        files = ", ".join(source.table.paths())
        alerts = list(_alerts(source))
        summary += [f"{files}: {source.shape.description}. Tasks: {', '.join(own)}.", *alerts]
        remarks = [*source.table.sheet.notes, *alerts]
        if source.left_out:
            remarks.append(f"Columns left out: {', '.join(source.left_out)}")
            summary.append(
                f"Columns left out, all listed in the config: {list_some(source.left_out)}."
            )
        if remarks:
            lines += ["", *comment(f"{files}:"), *(s for text in remarks for s in comment(text))]
    if not fitting[0].suggested:
        summary.append(
            f"With {n_answers:,} answers, the config asks for three models and the fast fit."
        )
    return entries, summary, lines


def _fitting(n_answers: int, n_tasks: int) -> list[Entry]:
    """Small studies are sampled in minutes, and are the ones that a normal fits worst."""
    models = ["GPCM", *(_SHARED_STYLES if n_tasks > 1 else _STYLES_OF_ONE_TASK)]
    why = "one model without style and two with it, in place of the default ten"
    if n_answers < _FAST_FROM:
        return [Entry("models", models, why, suggested=True)]
    speed = "this many answers sample slowly, so take a checked approximation; nuts is exact"
    return [
        Entry("models", models, why),
        Entry("sampler", Section([Entry("method", FAST_METHOD)]), speed),
    ]


def _task_entry(name: str, task: FoundTask, table: Table) -> Entry:
    entries = list(_task(name, task, table))
    if not task.doubt:
        return Entry(name, Section(entries))
    plain = [Entry(entry.key, entry.value) for entry in entries if not entry.suggested]
    return Entry(
        name, Section(plain), f"these may be no ratings, as {task.doubt.why}", suggested=True
    )


def _alerts(source: Source) -> Iterator[str]:
    if (count := int(source.table.sheet.non_responses().sum())) and not source.table.files[1:]:
        yield f"Skipped as previews, tests or spam: {counted(count, 'row')}."
    doubted = [(task.headers, task.doubt.why) for task in source.shape.tasks if task.doubt]
    for headers, why in doubted[:_MOST_DOUBTS]:
        yield f"Listed but off, as {why}: {list_some(headers, 4)}."
    series = {_DIGITS.sub("0", name.strip()) for task in source.tasks for name in task.headers}
    listed = {name.strip() for headers, _ in doubted for name in headers}
    strays = [n for n in source.left_out if _DIGITS.sub("0", n) in series and n not in listed]
    if strays and not source.shape.odd_items:
        yield f"Left out though named like items, as their answers differ: {list_some(strays)}."
    if excluded := [*source.summary_rows, *source.shape.other_tasks, *source.shape.odd_items]:
        yield f"Excluded, for the reasons given in the config: {list_some(excluded)}."
    if source.persons == 1:
        yield "This is one person. If each has a file, give `mtirt init` the folder."


def _study_name(table: Table) -> str:
    first = table.files[0]
    name = first.stem if len(table.files) == 1 else first.resolve().parent.name
    return re.sub(r"[^\w-]+", "_", name).strip("_-")[:80] or "study"


def _task_names(sources: Sequence[Source]) -> list[list[str]]:
    """Give each task a name of its own, unless a long file dictates the name."""
    used: set[str] = set()
    names: list[list[str]] = []
    for source in sources:
        names.append([])
        for task in source.shape.tasks:
            name, copy = task.name, 1
            while task.place and name.casefold() in used:
                copy += 1
                name = f"{task.name}_{copy}"
            used.add(name.casefold())
            names[-1].append(name)
    return names


def _ratings(sources: Sequence[Source], names: Sequence[list[str]]) -> list[Entry]:
    if len(sources) == 1:
        paths = sources[0].table.paths()
        value = paths[0] if len(paths) == 1 else paths
        return [Entry("ratings", value, sources[0].shape.description), *sources[0].reading]
    listed = [
        Section(
            [Entry("path", path), Entry("tasks", own, source.shape.description), *source.reading]
        )
        for source, own in zip(sources, names, strict=True)
        for path in source.table.paths()
    ]
    return [Entry("ratings", listed, "files with different columns, joined on the person id")]


def _group(sources: Sequence[Source]) -> list[Entry]:
    why = "each person has one value in this column, so it could define groups"
    return [Entry("group", s.group, why, suggested=True) for s in sources if s.group][:1]


def _task(name: str, task: FoundTask, table: Table) -> Iterator[Entry]:
    seen = table.see(task.answers["answer"], task.headers)
    coded = table.sheet.exporter is QUALTRICS and not table.sheet.value_labels
    scale = guess_scale(name, seen, table.labels(task.headers), coded)
    yield from task.place
    if lone := lone_end(task.answers, scale):
        yield replace(scale.entries[0], why=f"{scale.entries[0].why}. {lone}")
        yield from scale.entries[1:]
    else:
        yield from scale.entries
    if not task.rates_stimuli and (against := likely_reversed(task.answers, scale)):
        why = "these run against the other items; go by the questionnaire's key"
        yield Entry("reversed", against, why, suggested=True)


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
