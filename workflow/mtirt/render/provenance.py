"""The versions, seeds, files and cautions behind a report. It has no dates or folders.

Versions are gathered over the runs, so an interrupted and resumed run reads like a single one.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
import yaml

from mtirt.core.text import counted, public_address
from mtirt.io.provenance import read_provenance
from mtirt.io.tables import read_own_csv
from mtirt.render.blocks import (
    Block,
    Cell,
    Code,
    Column,
    Copyable,
    Details,
    Heading,
    Notice,
    Paragraph,
    Span,
    Table,
)
from mtirt.render.wording import listing

# Those that every study uses. Which others are recorded depends on the jobs that have ended.
_PROGRAMS = {
    "mtirt": "mtirt",
    "cmdstan": "CmdStan",
    "cmdstanpy": "CmdStanPy",
    "arviz_stats": "arviz-stats",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "pandas": "pandas",
    "python": "Python",
    "snakemake": "Snakemake",
}
_MOST_UNSEARCHED = 10
_FILE_KEYS = ("files", "url", "known", "predictors", "gold", "criterion")
_MOST_LISTED = 10

# A message gives the user's names by repr(), and its own settings between backticks.
_NAME_OR_SETTING = re.compile(
    r"""(?<!\w)(?P<quote>['"])(?:\\.|[^\\])*?(?P=quote)|(?<![^ (])`(?P<setting>[a-z_][^`]*)`"""
)


@dataclass(frozen=True)
class StudyFiles:
    """Files by their path in the study's folder.

    Only the rule's inputs are here, so nothing that an earlier config left behind gets in.
    """

    paths: Mapping[str, Path]

    def __contains__(self, name: str) -> bool:
        return name in self.paths

    @property
    def folder(self) -> Path:
        return self.paths["recommendation.json"].parent

    def table(self, name: str) -> pd.DataFrame:
        return read_own_csv(self.paths[name])

    def text(self, name: str) -> str:
        return self.paths[name].read_text(encoding="utf-8")

    def record(self, name: str) -> dict[str, Any]:
        record: dict[str, Any] = json.loads(self.text(name))
        return record

    def diagnostics(self, models: list[str]) -> dict[str, dict[str, Any]]:
        """Return the diagnostics of those of `models` that were fitted, in their order."""
        names = {model: f"{model}/diagnostics.json" for model in models}
        return {model: self.record(name) for model, name in names.items() if name in self}


@dataclass(frozen=True)
class Runs:
    """The latest comes first. Each lists only those of its `files` that the report rests on."""

    runs: list[dict[str, Any]]

    @classmethod
    def behind(cls, files: StudyFiles) -> "Runs":
        record = read_provenance(files.folder)
        recorded = [record, *record["earlier_runs"]] if record else []
        runs = [run | {"files": set(run["files"]).intersection(files.paths)} for run in recorded]
        return cls([run for run in runs if run["files"]])

    def checksum(self, location: str) -> str | None:
        known = (run["inputs"][location] for run in self.runs if location in run["inputs"])
        return next(known, None)

    def files_by_version(self, program: str) -> dict[str, set[str]]:
        """Return the files of the runs that used each version, from the oldest run."""
        found: dict[str, set[str]] = {}
        for run in reversed(self.runs):
            if version := run["versions"].get(program):
                found.setdefault(version, set()).update(run["files"])
        return found

    def fitted_with(self, program: str, models: Iterable[str]) -> list[str]:
        """Return the versions that made the fits, or none unless every fit's is known."""
        fits, by_version = set(map(fit_file, models)), self.files_by_version(program)
        if not fits <= set().union(*by_version.values()):
            return []
        return [version for version, made in by_version.items() if made & fits]

    def unrecorded(self, models: Iterable[str]) -> list[str]:
        return [model for model in models if self._run_of(model) is None]

    def _run_of(self, model: str) -> dict[str, Any] | None:
        return next((run for run in self.runs if fit_file(model) in run["files"]), None)


def provenance_blocks(runs: Runs, models: list[str], study: Mapping[str, Any]) -> list[Block]:
    names = public_names(input_locations(study))
    blocks: list[Block] = [Heading("Provenance"), Paragraph(_seeds(study))]
    if not runs.runs:
        text = " has no record of these results, so their versions and checksums are unknown."
        blocks.append(Notice([Code("provenance.json"), text]))
    else:
        if unrecorded := runs.unrecorded(models):
            text = f" does not record which versions fitted {listing(unrecorded)}."
            blocks.append(Notice([Code("provenance.json"), text]))
        blocks.append(_versions(runs, models))
    if names:
        blocks.append(_inputs(names, runs))
    config = yaml.safe_dump(
        public_config(study, names), allow_unicode=True, sort_keys=False, default_flow_style=None
    )
    about = "Every default is filled in. The layout is mtirt's own, and not that of a config file."
    return [*blocks, Details("All settings", [Paragraph(about), Copyable(config, code=True)])]


def _seeds(study: Mapping[str, Any]) -> str:
    simulation = study["source"].get("seed")
    other = "" if simulation is None else f", and the simulation's was {simulation}"
    return f"The sampler's seed was {study['sampler']['seed']}{other}."


def _versions(runs: Runs, models: list[str]) -> Table:
    rows: list[list[Cell]] = []
    for program, title in _PROGRAMS.items():
        by_version = runs.files_by_version(program)
        for version, files in by_version.items():
            rows.append([title, version, _made(files, models) if len(by_version) > 1 else ""])
    columns = [Column("Program"), Column("Version")]
    if not any(made for *_, made in rows):
        return Table("The software that made these results.", columns, [row[:2] for row in rows])
    caption = "The software that made these results. Some files are from runs with other versions."
    return Table(caption, [*columns, Column("In the runs that made")], rows)


def _made(files: set[str], models: list[str]) -> str:
    fitted = [model for model in models if fit_file(model) in files]
    if not fitted:
        return f"{counted(len(files), 'file')}, but no fit"
    return f"the {'fit' if len(fitted) == 1 else 'fits'} of {listing(fitted)}"


def _inputs(names: Mapping[str, str], runs: Runs) -> Table:
    return Table(
        f"{counted(len(names), 'input file')}. Folders, and the passwords and queries of web "
        "addresses, are left out.",
        [Column("File"), Column("SHA-256")],
        [[name, runs.checksum(location)] for location, name in names.items()],
        searchable=len(names) > _MOST_UNSEARCHED,
    )


def fit_file(model: str) -> str:
    return f"{model}/diagnostics.json"


def public_name(location: str) -> str:
    """Return a file's name, or a web address without its credentials."""
    if location.lower().startswith(("http://", "https://")):
        return public_address(location)
    return PurePosixPath(location).name


def public_names(locations: Iterable[str]) -> dict[str, str]:
    """Number the files that would share a name, in the order given."""
    alike: dict[str, list[str]] = {}
    for location in dict.fromkeys(locations):
        alike.setdefault(public_name(location), []).append(location)
    return {
        location: name if len(group) == 1 else f"{name} ({place} of {len(group)})"
        for name, group in alike.items()
        for place, location in enumerate(group, start=1)
    }


def input_locations(study: Mapping[str, Any]) -> list[str]:
    values = (entry[key] for entry, key in _file_settings(study))
    return [str(file) for each in values for file in (each if _is_list(each) else [each])]


def public_config(study: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """Return the settings as plain data, with `names` for the files and long lists of them cut."""
    config: dict[str, Any] = json.loads(json.dumps(study, default=str))
    for entry, key in _file_settings(config):
        if _is_list(files := entry[key]):
            rest = len(files) - _MOST_LISTED
            entry[key] = [names[file] for file in files[:_MOST_LISTED]]
            entry[key] += [f"and {rest:,} more"] if rest > 0 else []
        else:
            entry[key] = names[files]
    return config


def _file_settings(study: Mapping[str, Any]) -> Iterator[tuple[Any, str]]:
    for entry in (study["source"], *study["source"].get("sources", []), study):
        yield from ((entry, key) for key in _FILE_KEYS if entry.get(key))


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def recorded_cautions(files: StudyFiles, study: Mapping[str, Any]) -> list[str]:
    """Return those of data/checks.txt, with files named as in the provenance: without folders."""
    names = public_names(input_locations(study)) | {f"{files.folder / 'downloads'}/": ""}
    paths = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    listed = files.text("data/checks.txt").partition("\nCautions:\n")[2]
    listed = re.sub(paths, lambda path: names[path[0]], listed)
    return [line.removeprefix("- ") for line in listed.splitlines()]


def with_settings_marked(caution: str) -> list[Span]:
    """Show the settings that a warning names as code. Backticks in a user's name stay."""
    found: list[Span] = []
    end = 0
    for match in _NAME_OR_SETTING.finditer(caution):
        if match["setting"]:
            found += [caution[end : match.start()], Code(match["setting"])]
            end = match.end()
    return [span for span in (*found, caution[end:]) if span]
