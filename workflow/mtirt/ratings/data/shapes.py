"""Take the answers out of one file: long, wide, or with one row a trial."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mtirt.core.names import Names, left_behind
from mtirt.core.text import list_some
from mtirt.io.cells import Block, Origin, Shape
from mtirt.io.files import File, Texts, is_blank, repeat
from mtirt.io.findings import Findings
from mtirt.io.limits import check_size
from mtirt.io.sheet import name_rows
from mtirt.ratings.data.answers import Entry, Scorer
from mtirt.ratings.data.persons import is_numbered, person_ids

_OTHER_SHAPES = " In a wide file, give each task its `items`; with one row a trial, its `column`."
_NO_COLUMN = " If the file holds one task, name it in its source: `{path: ..., tasks: [...]}`."


class Extraction:
    """`blocks` holds the answers, unless the file has problems.

    `matched` holds the (task, pattern or column) that were found, since in a study of several
    files no one file needs to have them all.
    """

    def __init__(
        self, file: File, source: int, entries: Sequence[Entry], findings: Findings
    ) -> None:
        self.file, self.source, self.entries, self.findings = file, source, entries, findings
        self.blocks: list[Block] = []
        self._items = TaskItems(file, findings)
        self.shape = self._shape()
        if is_numbered(file, self.shape):
            groups = filter(None, [file.source.columns.get("group")])
            file.apply_counts([*groups, *(pattern for entry in entries for pattern in entry.items)])
        self.ids = {"person": person_ids(file, self.shape, findings)}
        if file.has("trial") or ("trial" in file.source.columns and self.shape != "wide"):
            self.ids["trial"] = self._role("trial")
        self.group = (
            file.role("group") if "group" in file.source.columns and file.has("group") else None
        )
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
