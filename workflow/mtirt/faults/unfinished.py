"""Tell the user what a failed run has left undone."""

from collections.abc import Collection
from pathlib import Path

from mtirt.faults.disk import is_full
from mtirt.provenance import PROVENANCE

_MOST_NAMED = 12


def unfinished_message(
    study: Path, to_do: Collection[Path], current: Collection[Path], logs: Collection[Path]
) -> str:
    """`logs` are those of the jobs that failed. Other studies' files are passed over."""
    files = [file for file in to_do if file.is_relative_to(study)]
    fits = sorted(file.parent.name for file in files if file.name == "posterior.nc")
    done = sorted(
        fit.parent.name
        for fit in study.glob("*/posterior.nc")
        if fit in current and not any(file.parent == fit.parent for file in files)
    )
    rest = [file for file in files if file.parent.name not in fits]
    parts = {
        "The cause is in": [str(log) for log in sorted(logs) if log.is_relative_to(study)],
        "Not fitted": fits,
        "Missing": _names(study, [file for file in rest if not file.exists()]),
        "Out of date, do not use": _names(study, [file for file in files if file.exists()]),
        "Models that are finished and can be used": done,
    }
    return "\n".join(
        [
            f"{study} is unfinished; `unfinished` in its {PROVENANCE} lists every file.",
            *(["  No space is left on its disk."] if is_full(study) else []),
            *(f"  {title}: {_some(names)}" for title, names in parts.items() if names),
            "  Mend the cause and run the same command again, which keeps all that is finished.",
            *(["  To give up a model, take it out of `models`."] if fits and done else []),
        ]
    )


def _names(study: Path, files: list[Path]) -> list[str]:
    relative = sorted((file.relative_to(study) for file in files), key=lambda f: (len(f.parts), f))
    return [file.as_posix() for file in relative if not file.name.startswith(".")]


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
