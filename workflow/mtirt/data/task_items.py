"""Find the rows or the columns of one file that the tasks' `items` name."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mtirt.data.codebook import Entry
from mtirt.data.files import File, Texts
from mtirt.data.findings import Findings
from mtirt.data.lookalikes import left_behind
from mtirt.names import Names
from mtirt.spelling import list_some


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
