"""What each result was made from. The workflow and `open_study` both go by these records.

They lie in the study's own folder and name nothing outside it but by relative paths, so they hold
when it is copied or renamed. Settings are in them only as digests.
"""

import filecmp
import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Self

from mtirt import __version__
from mtirt.config.files import read_config
from mtirt.config.sources import Frame
from mtirt.core.errors import InputError
from mtirt.core.files import sha256, write_whole

RECORDS = ".made_from"
# The compiled program and single chains are means to a fit, and the same fit needs neither again.
_MEANS = ("stan", "chains")
_MOST_READ = 200_000_000
EARLIER = "earlier"
_PARTIAL = ".partial"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]


def is_means(name: str) -> bool:
    return Path(name).parent.name in _MEANS


@dataclass(frozen=True)
class Record:
    """`inputs` maps files of the study to their checksums. `study` is a `Request.study`."""

    settings: str
    inputs: dict[str, str | None]
    version: list[int]
    mtirt: str
    study: str
    sha256: str
    size: int

    @classmethod
    def read(cls, folder: Path, name: str) -> Self | None:
        try:
            return cls(**json.loads(_record_file(folder, name).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, folder: Path, name: str) -> None:
        write_whole(_record_file(folder, name), json.dumps(asdict(self)))

    def describes(self, file: Path) -> bool:
        """Nobody edits a posterior or a huge table by hand, and they are slow to read."""
        if not file.is_file() or file.stat().st_size != self.size:
            return False
        return file.suffix == ".nc" or self.size > _MOST_READ or checksum(file) == self.sha256


def _record_file(folder: Path, name: str) -> Path:
    return folder / RECORDS / "files" / f"{name}.json"


@dataclass(frozen=True)
class Recipe:
    """What one job makes, and from what. Files are named by their path in `folder`."""

    folder: Path
    outputs: list[str]
    inputs: list[str]
    settings: str
    version: list[int]

    def is_recorded(self) -> bool:
        """Were the outputs made in this way, from the inputs as they are now?"""
        wanted = self.settings, self.version, self._checksums()
        return all(
            (record := Record.read(self.folder, name))
            and (record.settings, record.version, record.inputs) == wanted
            and (record.describes(self.folder / name) or not (self.folder / name).exists())
            for name in self.outputs
        )

    def made_by_another_version(self) -> list[str]:
        """Name the existing outputs that this version could not make again as they are."""
        return [
            name
            for name in self.outputs
            if (self.folder / name).is_file()
            and not is_means(name)
            and not (
                (record := Record.read(self.folder, name))
                and (record.version, record.mtirt) == (self.version, __version__)
                and record.describes(self.folder / name)
            )
        ]

    def forget(self) -> None:
        for name in self.outputs:
            _record_file(self.folder, name).unlink(missing_ok=True)

    def record(self, request: "Request | None") -> None:
        """`request` is the one that stood when the job began."""
        inputs = self._checksums()
        made = self.settings, inputs, self.version, __version__, request.study if request else ""
        for name in self.outputs:
            file = self.folder / name
            Record(*made, sha256(file), file.stat().st_size).write(self.folder, name)

    def confirm(self) -> None:
        """Note that the outputs are also those of the study as it was last asked for."""
        request = Request.read(self.folder)
        for name in self.outputs:
            record = Record.read(self.folder, name)
            if request and record and record.study != request.study:
                replace(record, study=request.study).write(self.folder, name)

    def is_confirmed(self, request: "Request | None") -> bool:
        records = (Record.read(self.folder, name) for name in self.outputs)
        return not request or all(record and record.study == request.study for record in records)

    def is_done(self) -> bool:
        return all((self.folder / name).is_file() for name in self.outputs) and self.is_recorded()

    def _checksums(self) -> dict[str, str | None]:
        records = {name: Record.read(self.folder, name) for name in self.inputs}
        return {name: record.sha256 if record else None for name, record in records.items()}


@dataclass(frozen=True)
class Request:
    """The study as the last run was asked for it, whichever of its files that run made.

    `study` digests its settings, data and versions. `data` and `configs` lead from its folder to
    the user's files, and `entry` digests what the configs said about it.
    """

    study: str
    name: str
    data: dict[str, str]
    configs: list[str]
    entry: list[str]
    crashed: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        folder: Path,
        study: str,
        data: Mapping[str, str],
        configs: Iterable[Path],
        crashed: Collection[str],
    ) -> Self:
        def relative(file: Path | str) -> str:
            return os.path.relpath(Path(file).absolute(), folder.resolve())

        files = list(configs)
        checksums = {relative(file): checksum for file, checksum in data.items()}
        entry = _config_entry(files, folder.name)
        return cls(study, folder.name, checksums, list(map(relative, files)), entry, [*crashed])

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            return cls(**json.loads((folder / RECORDS / "request.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, folder: Path) -> None:
        if self != self.read(folder):
            write_whole(folder / RECORDS / "request.json", json.dumps(asdict(self)))

    def changed_files(self, folder: Path) -> list[Path]:
        """List the user's files that have changed since. One that has gone says nothing."""
        files = {(folder / name).resolve(): checksum for name, checksum in self.data.items()}
        changed = [file for file, was in files.items() if file.is_file() and checksum(file) != was]
        configs = [(folder / name).resolve() for name in self.configs]
        entry = _config_entry(configs, folder.name) if folder.name == self.name else []
        # A config that now builds in another folder is about other results.
        if entry and entry[:1] == self.entry[:1] and entry != self.entry:
            changed.append(configs[-1])
        return changed


def _config_entry(configs: list[Path], name: str) -> list[str]:
    """Digest where the configs put a study, and what else they say about it."""
    try:
        config = read_config(configs)
        study = config["studies"][name]
    except (InputError, LookupError, TypeError):
        return []
    return [digest(config.get("results")), digest(repr([config.get("sampler"), study]))]


def checksum(file: Path | str) -> str:
    """Return a file's SHA-256, reading it again only if it has been touched."""
    if isinstance(file, Frame):
        return file.sha256
    status = Path(file).stat()
    return _checksum(Path(file).absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _checksum(file: Path, *status: int) -> str:
    return sha256(file)


def why_not_current(folder: Path, name: str) -> str | None:
    """Say why a file may differ from what a clean run would make. Format 1 has no records."""
    if (request := Request.read(folder)) is None:
        return None
    record = Record.read(folder, name)
    if record is None or not record.describes(folder / name):
        return "nothing records what it was made from, or it has been edited"
    if record.study != request.study:
        return "the study's data or settings, or mtirt, have changed since it was made"
    if folder.parent.name != EARLIER and (changed := request.changed_files(folder)):
        return f"{changed[0]} has changed since the last run"
    return None


def keep_earlier(folder: Path, names: Iterable[str]) -> Path | None:
    """Copy the folder into itself and return the copy, unless copies hold all these files."""
    copies = list((folder / EARLIER).glob("[!.]*"))
    if all(any(_is_same(folder / name, copy / name) for copy in copies) for name in names):
        return None

    def left_out(parent: str, found: list[str]) -> list[str]:
        drafts = [name for name in found if ".partial-" in name]
        return [EARLIER, *drafts] if Path(parent) == folder else drafts

    draft = folder / EARLIER / _PARTIAL
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(folder, draft, symlinks=True, ignore=left_out)
    return draft.rename(draft.with_name(datetime.now(UTC).strftime("%Y-%m-%d_%H%M%S")))


def _is_same(file: Path, copy: Path) -> bool:
    return copy.is_file() and filecmp.cmp(file, copy, shallow=False)
