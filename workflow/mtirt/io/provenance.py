"""A study's provenance.json: the runs whose files are in its folder, and what is unfinished.

A run opens the record before its first job. Each job leaves a receipt, which outlasts a kill, and
the receipts are entered when the run ends or the next one begins.
"""

import json
import platform
import re
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mtirt import __version__
from mtirt.core.files import write_whole
from mtirt.core.log import tool_versions
from mtirt.core.text import public_address

PROVENANCE = "provenance.json"
_RECEIPTS = "logs/.receipts"
_LIBRARIES = (
    "arviz_stats",
    "cmdstanpy",
    "h5netcdf",
    "h5py",
    "matplotlib",
    "numpy",
    "pandas",
    "pyarrow",
    "pyreadstat",
    "scipy",
    "xarray",
)


def leave_receipt(log: Path, outputs: Iterable[Path]) -> None:
    """The job gives its own versions, since it may have another environment than the run."""
    study = log.parent.parent
    if (study / PROVENANCE).is_file():
        receipt = {"files": _names(study, outputs), "versions": _loaded_versions()}
        write_whole(study / _RECEIPTS / f"{log.stem}.json", json.dumps(receipt))


def open_run(
    study: Path, seed: int, config: dict[str, Any], inputs: dict[str, str], versions: dict[str, str]
) -> None:
    """Start the entry of a run. `inputs` maps files and addresses to their SHA-256."""
    runs, unfinished = _settled(study)
    if runs:  # first, or a kill could leave the last run's receipts to this one
        _write(study, runs, unfinished)
    run = {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"mtirt": __version__, **versions},
        "seed": seed,
        "config": config,
        "inputs": inputs,
        "files": [],
    }
    _write(study, [run, *_with_files(runs)], unfinished)


def note_progress(study: Path, to_do: Iterable[str], current: Iterable[str], ended: bool) -> None:
    """Enter the receipts, and which files are yet to be made and which are up to date."""
    runs, unfinished = _settled(study)
    if runs:
        # A file that this run did not ask for stays out of date until it is replaced.
        outdated = {name for name in unfinished if (study / name).exists()}
        left = outdated.difference(current).union(to_do)
        _write(study, (ended and _with_files(runs)) or runs, sorted(left))


def read_provenance(study: Path) -> dict[str, Any] | None:
    runs, unfinished = _settled(study)
    return _record(study, _with_files(runs) or runs, unfinished) if runs else None


def _names(study: Path, files: Iterable[Path]) -> list[str]:
    return sorted(f.relative_to(study).as_posix() for f in files if f.is_relative_to(study))


def _loaded_versions() -> dict[str, str]:
    loaded = {name: getattr(sys.modules.get(name), "__version__", None) for name in _LIBRARIES}
    versions = {name: version for name, version in loaded.items() if version}
    versions |= tool_versions
    return {"mtirt": __version__, "python": platform.python_version(), **versions}


def _receipts(study: Path) -> list[Path]:
    return sorted((study / _RECEIPTS).glob("*.json"))


def _with_files(runs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [run for run in runs if run["files"]]


def _settled(study: Path) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the runs, latest first, and the unfinished files, with the receipts entered."""
    try:
        text = (study / PROVENANCE).read_text(encoding="utf-8")
        # Format 1 gave a download's address with its password.
        latest = json.loads(
            re.sub(r'(?i)(?<=")https?://[^"\\]*', lambda url: public_address(url[0]), text)
        )
        del latest["study"]
        runs, unfinished = [latest, *latest.pop("earlier_runs")], latest.pop("unfinished")
    except (FileNotFoundError, ValueError, KeyError):
        return [], []
    made: set[str] = set()
    for path in _receipts(study):
        receipt = json.loads(path.read_text(encoding="utf-8"))
        made.update(receipt["files"])
        latest["versions"] |= receipt["versions"]
    for run in runs:
        files = made.union(run["files"]) if run is latest else set(run["files"]) - made
        run["files"] = sorted(name for name in files if (study / name).exists())
    return runs, [name for name in unfinished if name not in made or name not in latest["files"]]


def _record(study: Path, runs: list[dict[str, Any]], unfinished: list[str]) -> dict[str, Any]:
    return {"study": study.name, "unfinished": unfinished, **runs[0], "earlier_runs": runs[1:]}


def _write(study: Path, runs: list[dict[str, Any]], unfinished: list[str]) -> None:
    record = _record(study, runs, unfinished)
    text = json.dumps(record, indent=2, ensure_ascii=False, default=str) + "\n"
    path = study / PROVENANCE
    if not path.is_file() or path.read_text(encoding="utf-8") != text:
        write_whole(path, text)
    for receipt in _receipts(study):
        receipt.unlink()
