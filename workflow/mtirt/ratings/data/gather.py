"""Take the answers out of a study's files: long, wide, or with one row a trial."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.config.sources import Source
from mtirt.core.errors import InputError
from mtirt.core.names import ITEM, Names, as_globs, left_behind
from mtirt.core.text import fold, list_some, suggest
from mtirt.io.cells import Block, Origin, Shape
from mtirt.io.files import File, Texts, is_blank, local_files, repeat
from mtirt.io.findings import Findings, name_files
from mtirt.io.limits import check_size
from mtirt.io.sheet import name_rows
from mtirt.ratings.data.answers import Entry, Scorer
from mtirt.ratings.data.persons import (
    FROM_FILE_NAMES,
    Covariate,
    Groups,
    is_numbered,
    note_numbering,
    person_ids,
    unused_id_columns,
)

_OTHER_SHAPES = " In a wide file, give each task its `items`; with one row a trial, its `column`."
_NO_COLUMN = " If the file holds one task, name it in its source: `{path: ..., tasks: [...]}`."
_ROLES = ("person", "task", "item", "rating")


class Extraction:
    """`blocks` holds the answers, unless the file has problems.

    `matched` holds the (task, pattern or column) that were found, since in a study of several
    files no one file needs to have them all.
    """

    def __init__(
        self,
        file: File,
        source: int,
        entries: Sequence[Entry],
        covariates: Sequence[Covariate],
        findings: Findings,
    ) -> None:
        self.file, self.source, self.entries, self.findings = file, source, entries, findings
        self.blocks: list[Block] = []
        self._items = TaskItems(file, findings)
        self.shape = self._shape()
        if is_numbered(file, self.shape):
            facts = filter(None, [file.source.columns.get("group"), *(c.name for c in covariates)])
            file.apply_counts([*facts, *(pattern for entry in entries for pattern in entry.items)])
        self.ids = {"person": person_ids(file, self.shape, findings)}
        if file.has("trial") or ("trial" in file.source.columns and self.shape != "wide"):
            self.ids["trial"] = self._role("trial")
        self.group = (
            file.role("group") if "group" in file.source.columns and file.has("group") else None
        )
        self.covariates = {
            each: found[0]
            for each in covariates
            if (found := file.headers.find(each.name)) and file.claim(found[0], "a covariate")
        }
        {"long": self._long, "wide": self._wide, "trials": self._trials}[self.shape]()
        self.matched, self.choices = self._items.matched, self._items.choices

    def _shape(self) -> Shape:
        file, entries = self.file, self.entries
        if any(entry.column and file.headers.find(entry.column) for entry in entries):
            return "trials"
        if file.has("rating") and file.has("item"):
            return "long"
        if file.has("item") and any(file.headers.find(entry.name) for entry in entries):
            return "trials"
        patterns = [pattern for entry in entries if not entry.column for pattern in entry.items]
        if any(file.match(pattern) for pattern in patterns):
            return "wide"
        if file.has("rating") or not any(entry.items or entry.column for entry in entries):
            return "long"
        return "wide" if patterns else "trials"

    def _role(self, role: str, advice: str = "") -> Texts:
        position = self.file.role(role, advice)
        return repeat("", len(self.file.rows)) if position is None else self.file.cells(position)

    def _block(self, position: int, shape: Shape, task: Texts | str, item: Texts | str) -> Block:
        file = self.file
        texts = {
            name: repeat(ids, len(file.rows)) if isinstance(ids, str) else ids
            for name, ids in {"task": task, "item": item, **self.ids}.items()
        }
        origin = Origin.of(file, position, shape, self.source, self._items.patterns.get(position))
        return Block(origin, file.rows, texts | {"answer": file.cells(position)})

    def _long(self) -> None:
        file, entries = self.file, self.entries
        implied = len(entries) == 1 or all(entry.items for entry in entries)
        named = file.has("task") or "task" in file.source.columns or not implied
        tasks = task_names(file, entries, self.findings) if named else None
        items = self._role("item")
        position = file.role("rating", _OTHER_SHAPES)
        if file.problems or position is None:
            return
        if tasks is None:
            keep = self._real_rows(position, "item", items)
            tasks = self._items.tasks_of_rows(entries, items, keep)
            keep &= tasks != ""
        else:
            keep = self._real_rows(position, "task", tasks)
            for entry in entries:
                if entry.items:
                    own = tasks == entry.name
                    keep &= ~own | self._items.rows(entry, items, own & keep)
        self.blocks.append(self._block(position, "long", tasks, items).where(keep))

    def _real_rows(self, position: int, role: str, ids: Texts) -> np.ndarray:
        """Mark the rows that have an id in this role, or an answer that some task would take."""
        answers, labels = self.file.cells(position), self.file.labels(position)
        scorers, idle = [Scorer(entry) for entry in self.entries], is_blank(ids)
        real = [a for a in set(answers[idle]) if a in labels or any(s.accepts(a) for s in scorers)]
        idle &= ~pd.Index(answers).isin(real)
        written = sorted(set(answers[idle & ~is_blank(answers)]))
        held = f" on a scale (they hold {list_some(written)})" if written else ""
        self._note_idle(idle, f"no {role} and no answer{held}")
        return ~idle

    def _trials(self) -> None:
        file = self.file
        items = self._role("item", " A task with a `column` needs it, to tell what was rated.")
        found = []
        for entry in self.entries:
            positions = file.headers.find(entry.column or entry.name)
            if positions and file.claim(positions[0], f"task {entry.name!r}"):
                self._items.matched.add((entry.name, entry.column or entry.name))
                found.append((entry, self._block(positions[0], "trials", entry.name, items)))
        idle = is_blank(items)
        for entry, block in found:
            answers, scorer = block.texts["answer"], Scorer(entry)
            idle &= pd.Index(answers).isin([a for a in set(answers) if np.isnan(scorer.score(a))])
        self._note_idle(idle, "no item and no answer")
        for entry, block in found:
            self.blocks.append(block.where(self._items.rows(entry, items, ~idle)))
        # A questionnaire in the same file fills one cell of its column, or repeats it in all.
        taken = {entry.name for entry, _ in found}
        for block in self._columns([entry for entry in self.entries if entry.name not in taken]):
            pairs = pd.DataFrame({name: block.texts[name] for name in ("person", "answer")})
            blank = is_blank(block.texts["answer"])
            answered = pairs["person"].isin(pairs["person"][~blank]).to_numpy()
            self.blocks.append(block.where(~pairs.duplicated().to_numpy() & ~(blank & answered)))

    def _wide(self) -> None:
        blocks = self._columns(self.entries)
        idle = is_blank(self.ids["person"])
        for block in blocks if idle.any() else []:
            idle &= is_blank(block.texts["answer"])
        if blocks and idle.any():
            self.findings.note(
                self.file.name, f"skipped {name_rows(self.file.rows[idle])}: no person, no answer."
            )
            blocks = [block.where(~idle) for block in blocks]
        self.blocks += blocks

    def _columns(self, entries: Sequence[Entry]) -> list[Block]:
        columns = self._items.columns(entries)
        check_size(self.file.name, ratings=len(columns) * len(self.file.rows))
        return [self._block(at, "wide", task, item) for (task, item), at in columns.items()]

    def _note_idle(self, idle: np.ndarray, lacking: str) -> None:
        self.file.skipped.update(self.ids["person"][idle])  # such as Total, which may be excluded
        if count := int(idle.sum()):
            what = (
                "1 row that is not a trial" if count == 1 else f"{count:,} rows that are not trials"
            )
            self.findings.note(
                self.file.name,
                f"skipped {what}, with {lacking}: {name_rows(self.file.rows[idle])}.",
            )


class TaskItems:
    """`matched` holds each (task, pattern) that was found, and `choices` the names searched."""

    def __init__(self, file: File, findings: Findings) -> None:
        self.file, self.findings = file, findings
        self.matched: set[tuple[str, str]] = set()
        self.patterns: dict[int, str] = {}  # the glob that took a column
        self.choices = file.headers.names

    def rows(self, entry: Entry, items: Texts, among: np.ndarray) -> np.ndarray:
        """Mark the rows that the task keeps, and say which items it leaves out."""
        listed = self._listed(entry, items, among)
        self._note_unlisted(items[among & ~listed], f"task {entry.name!r}")
        return listed

    def tasks_of_rows(self, entries: Sequence[Entry], items: Texts, among: np.ndarray) -> Texts:
        """For a file without a task column, return the task that lists each row's item, or ""."""
        tasks = np.full(len(items), "", dtype=object)
        for entry in entries:
            own = self._listed(entry, items, among)
            if (taken := own & (tasks != "")).any():
                self.file.problems.append(
                    f"{self.file.name}: the tasks {tasks[taken][0]!r} and {entry.name!r} both "
                    f"claim {list_some(pd.unique(items[taken]))}. Narrow their `items`."
                )
            tasks[own] = entry.name
        self._note_unlisted(items[among & (tasks == "")], "any task")
        return tasks

    def columns(self, entries: Sequence[Entry]) -> dict[tuple[str, str], int]:
        """Return the position of each (task, item), in the file's order."""
        file, roles = self.file, set(self.file.uses)
        claims: dict[tuple[str, str], int] = {}
        for entry in entries:
            seen = set()
            for pattern in [] if entry.column else entry.items:
                for position, item in file.match(pattern).items():
                    if position in roles and not file.headers.find(pattern):
                        continue
                    self.matched.add((entry.name, pattern))
                    if position in seen or not file.claim(position, f"task {entry.name!r}"):
                        continue
                    seen.add(position)
                    if not file.headers.find(pattern):
                        self.patterns[position] = pattern
                    if (first := claims.setdefault((entry.name, item), position)) != position:
                        file.fault(
                            f"the columns {file.headers.names[first]!r} and "
                            f"{file.headers.names[position]!r} are both item {item!r} of task "
                            f"{entry.name!r}. Narrow its `items`."
                        )
        file.note_passed_over(self.findings)
        if others := left_behind(file.headers.names, claims.values(), file.uses):
            self.findings.note(
                file.name, f"left out columns that are in no task's `items`: {list_some(others)}."
            )
        return dict(sorted(claims.items(), key=lambda claim: claim[1]))

    def _listed(self, entry: Entry, items: Texts, among: np.ndarray) -> np.ndarray:
        if not entry.items:
            return among
        self.choices = list(pd.unique(items))
        names, ids = Names(pd.unique(items[among])), set()
        for pattern in entry.items:
            if found := names.select(pattern):
                self.matched.add((entry.name, pattern))
                ids.update(found)
        return among & pd.Index(items).isin(ids)

    def _note_unlisted(self, items: Texts, owner: str) -> None:
        if len(items):
            self.findings.note(
                self.file.name,
                f"left out what is not in the `items` of {owner}: {list_some(sorted(set(items)))}.",
            )


def task_names(file: File, entries: Sequence[Entry], findings: Findings) -> Texts:
    """Spell each row's task as the config does, where its text or else its value label names it."""
    if (position := file.role("task", _NO_COLUMN)) is None:
        return repeat("", len(file.rows))
    codes, texts = pd.factorize(file.cells(position))
    declared, labels = Names(entry.name for entry in entries), file.labels(position)
    names = np.array(texts, dtype=object)
    for at, text in enumerate(texts):
        found = declared.find(text) or declared.find(labels.get(text, text))
        if len(found) == 1 and (name := declared.names[found[0]]) != text:
            names[at] = name
            findings.note(file.name, f"read the task {text!r} as {name!r}.")
    return names[codes]


class Gathering:
    """`complete` says that every file could be read, so that what is absent is truly absent.

    Unless `whole`, the files need not have every item and column that is named.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        entries: Sequence[Entry],
        findings: Findings,
        downloads: Path | None,
        covariates: Sequence[Covariate] = (),
        whole: bool = True,
    ) -> None:
        self.findings = findings
        self.blocks: list[Block] = []
        self.files: list[str] = []
        codes = [set(entry.missing) for entry in entries]  # every task holds the study's
        self.groups, self.covariates = Groups(set.intersection(*codes) if codes else ()), covariates
        self.unused_ids: list[str] = []  # id columns of a file whose persons are numbered by row
        self.person_headers: set[str] = set()
        self.skipped: set[str] = set()  # the texts of rows that are no responses
        self.simulated = False
        self.complete = True
        self.unfound: set[str] = set()  # tasks whose absence is already reported
        self._several = len(sources) > 1 or len(sources[0].files) > 1
        self._count = 0
        self._sought = SoughtNames()
        self._copies = FileCopies(findings)
        self._spellings: dict[tuple[str, str], str] = {}
        self._all_read = True
        for index, source in enumerate(sources):
            own = [entry for entry in entries if not source.tasks or entry.name in source.tasks]
            if own:
                self._read_source(index, source, own, local_files(source, downloads))
        if self._all_read and whole:
            self._check_names(sources, entries)

    def _read_source(
        self, index: int, source: Source, entries: list[Entry], files: list[str]
    ) -> None:
        wanted = [name for e in entries for name in ([e.column] if e.column else e.items)]
        roles = {role: role for role in _ROLES} | source.columns
        expected = as_globs([*roles.values(), *wanted])
        self.files += files
        read, empty = [], []
        for name in files:
            try:
                file = File(name, source, expected)
                extraction = Extraction(file, index, entries, self.covariates, self.findings)
            except InputError as error:
                self.findings.problems += error.problems
                self.complete = self._all_read = False
                continue
            if self._take(extraction):
                read.append(name)
            elif not (file.problems or extraction.covariates) and extraction.group is None:
                empty.append(name)
            check_size(name_files(self.files), ratings=self._count)
        if empty and self._several:
            self.findings.problems.append(
                f"{name_files(empty)}, header: no column holds a task of the config. "
                "Correct the tasks' `items` or `column`, or take the file out of `ratings`."
            )
        self.findings.cautions += self._sought.uneven_files(read)

    def _take(self, extraction: Extraction) -> bool:
        file = extraction.file
        self._sought.add(extraction)
        for note in file.sheet.notes:
            self.findings.note(file.name, note)
        if numbered := is_numbered(file, extraction.shape):
            note_numbering(file, self.findings)
            self.unused_ids += unused_id_columns(file)
            if self._several and extraction.blocks:
                file.fault(
                    "no column names the person, and row numbers cannot join several files. "
                    f"Name it with `columns: {{person: ...}}`.{FROM_FILE_NAMES}"
                )
        self.person_headers |= {
            file.headers.names[at] for at, use in file.uses.items() if use == "person"
        }
        self.skipped |= file.skipped
        self._copies.check(extraction)
        if extraction.group is not None:
            self.groups.read(file, extraction.group, extraction.ids["person"])
        for covariate, position in extraction.covariates.items():
            covariate.read(file, position, extraction.ids["person"])
        if file.problems:
            self.findings.problems += file.problems
            self.complete = False
            self._all_read &= extraction.shape != "long"
        # Answers are still checked, so that their problems come with those of the header.
        if not file.problems or (extraction.shape == "wide" and not numbered):
            self.blocks += [self._respell(block) for block in extraction.blocks]
            self._count += sum(len(block.rows) for block in extraction.blocks)
        self.simulated |= file.simulated
        return bool(extraction.blocks) and not file.problems

    def _respell(self, block: Block) -> Block:
        """Headers that differ only in letter case are the same item in every file."""
        if block.origin.shape == "wide" and len(block.rows):
            task, item = block.texts["task"][0], block.texts["item"][0]
            if (first := self._spellings.setdefault((task, fold(item)), item)) != item:
                block.texts["item"] = block.texts["item"].copy()
                block.texts["item"][:] = first
        return block

    def _check_names(self, sources: Sequence[Source], entries: Sequence[Entry]) -> None:
        files = name_files(self.files)
        for entry in entries:
            for problem in self._sought.unmatched(entry):
                self.unfound.add(entry.name)
                self.findings.problems.append(f"{files}: {problem}")
        if self.complete:
            for problem in self._sought.absent_columns(sources, self.covariates):
                self.findings.problems.append(f"{files}, header: {problem}")


class SoughtNames:
    def __init__(self) -> None:
        self._matched: dict[tuple[str, str], set[str]] = {}  # (task, pattern) -> files
        self._headers: dict[str, None] = {}
        self._choices: dict[str, None] = {}

    def add(self, extraction: Extraction) -> None:
        self._headers |= dict.fromkeys(extraction.file.headers.names)
        self._choices |= dict.fromkeys(extraction.choices)
        for key in extraction.matched:
            self._matched.setdefault(key, set()).add(extraction.file.name)

    def uneven_files(self, files: Sequence[str]) -> Iterator[str]:
        """Yield a caution for each name that only some of one source's files have."""
        for (task, pattern), found in self._matched.items():
            if 0 < len(lacking := [name for name in files if name not in found]) < len(files):
                yield (
                    f"{name_files(lacking)}: nothing matches {pattern!r} of task {task!r}, "
                    "though it does in the source's other files."
                )

    def unmatched(self, entry: Entry) -> Iterator[str]:
        """Yield a problem for a task's `column`, or each of its `items`, that no file has."""
        keys = [("column", entry.column)] if entry.column else []
        if not entry.column or (entry.name, entry.column) in self._matched:
            keys += [("items", pattern) for pattern in entry.items]
        for key, pattern in keys:
            if (entry.name, pattern) not in self._matched:
                names = self._headers if key == "column" else self._choices
                nearest = suggest(pattern.replace(ITEM, ""), (name.strip() for name in names))
                yield f"{pattern!r}, in `{key}` of task {entry.name!r}, matches nothing. {nearest}"

    def absent_columns(
        self, sources: Sequence[Source], covariates: Sequence[Covariate]
    ) -> Iterator[str]:
        """One file with an optional column is enough, but a mistyped name must not pass."""
        headers = Names(self._headers)
        named = {
            source.columns[role]: f"as `{role}`"
            for role in ("group", "trial")
            for source in sources
            if role in source.columns
        }
        for name, key in (named | {each.name: "in `covariates`" for each in covariates}).items():
            if not headers.find(name):
                yield (
                    f"there is no column {name!r}. {suggest(name, headers.names)} "
                    f"Name the right one {key}."
                )


class FileCopies:
    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self._contents: dict[tuple[object, ...], str] = {}
        self._named_after: dict[tuple[int, str], str] = {}

    def check(self, extraction: Extraction) -> None:
        """Compare a file with the earlier ones. A copy that is refused loses its answers."""
        file, source = extraction.file, extraction.file.source
        keys = [(file.digest, source.sheet, block.origin.header) for block in extraction.blocks]
        if twin := next((self._contents[key] for key in keys if key in self._contents), None):
            if Path(twin).samefile(file.name):
                fault = (
                    f"the same file is listed twice in `ratings`, first as {twin}. List it once."
                )
            else:
                fault = f"the same content as {twin}, so it is read twice. Remove any copy."
            if source.person_from == "column" or Path(twin).samefile(file.name):
                file.problems.append(f"{file.name}: {fault}")
                extraction.blocks = []
            else:  # two persons can give the same answers
                self.findings.cautions.append(f"{file.name}: {fault}")
        self._contents |= dict.fromkeys(keys, file.name)
        if source.person_from == "filename" and len(file.rows):
            key = (extraction.source, extraction.ids["person"][0])
            if (first := self._named_after.setdefault(key, file.name)) != file.name:
                file.problems.append(
                    f"{file.name}: its name gives the id {key[1]!r}, as does {first}. Rename "
                    "one, use `person_from: folder`, or list each folder as a source."
                )
