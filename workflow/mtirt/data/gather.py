"""Gather the answers of all of a study's files."""

from collections.abc import Sequence
from pathlib import Path

from mtirt.data.cells import Block
from mtirt.data.codebook import Entry
from mtirt.data.file_copies import FileCopies
from mtirt.data.files import File, local_files
from mtirt.data.findings import Findings, name_files
from mtirt.data.groups import Groups
from mtirt.data.limits import check_size
from mtirt.data.names import as_globs
from mtirt.data.persons import FROM_FILE_NAMES, is_numbered, note_numbering, unused_id_columns
from mtirt.data.shapes import Extraction
from mtirt.data.sought_names import SoughtNames
from mtirt.errors import InputError
from mtirt.settings.study import Source
from mtirt.text import fold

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
