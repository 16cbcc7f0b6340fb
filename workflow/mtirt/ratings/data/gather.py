"""Gather the answers of all of a study's files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mtirt.config.sources import Source
from mtirt.core.errors import InputError
from mtirt.core.names import ITEM, Names, as_globs
from mtirt.core.text import fold, suggest
from mtirt.io.cells import Block
from mtirt.io.files import File, local_files
from mtirt.io.findings import Findings, name_files
from mtirt.io.limits import check_size
from mtirt.ratings.data.answers import Entry
from mtirt.ratings.data.persons import (
    FROM_FILE_NAMES,
    Groups,
    is_numbered,
    note_numbering,
    unused_id_columns,
)
from mtirt.ratings.data.shapes import Extraction

_ROLES = ("person", "task", "item", "rating")


class Gathering:
    """`complete` says that every file could be read, so that what is absent is truly absent."""

    def __init__(
        self,
        sources: Sequence[Source],
        entries: Sequence[Entry],
        findings: Findings,
        downloads: Path | None,
    ) -> None:
        self.findings = findings
        self.blocks: list[Block] = []
        self.files: list[str] = []
        self.groups = Groups(entries)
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
        if self._all_read:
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
                extraction = Extraction(File(name, source, expected), index, entries, self.findings)
            except InputError as error:
                self.findings.problems += error.problems
                self.complete = self._all_read = False
                continue
            if self._take(extraction):
                read.append(name)
            elif not extraction.file.problems and extraction.group is None:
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
            for problem in self._sought.absent_columns(sources):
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

    def absent_columns(self, sources: Sequence[Source]) -> Iterator[str]:
        """One file with an optional column is enough, but a mistyped name must not pass."""
        headers = Names(self._headers)
        for role in ("group", "trial"):
            for name in sorted({each.columns[role] for each in sources if role in each.columns}):
                if not headers.find(name):
                    yield (
                        f"there is no column {name!r}. {suggest(name, headers.names)} "
                        f"Name the right one as `{role}`."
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
