"""What reading has to tell the user, gathered so that all of it comes at once."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from mtirt.core.errors import InputError
from mtirt.core.text import list_some

_MOST_PROBLEMS = 100
_MOST_FILES_NAMED = 3


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    _notes: dict[str, list[str]] = field(default_factory=dict)

    def note(self, file: str, text: str) -> None:
        """Add a caution that many files may share, and that is then given once."""
        self._notes.setdefault(text.removeprefix(file).lstrip(":, "), []).append(file)

    def all_cautions(self) -> list[str]:
        notes = [f"{name_files(files)}: {text}" for text, files in self._notes.items()]
        return list(dict.fromkeys([*notes, *self.cautions]))

    def stop_at_problems(self) -> None:
        problems = list(dict.fromkeys(self.problems))
        if (rest := len(problems) - _MOST_PROBLEMS) > 0:
            problems[_MOST_PROBLEMS:] = [f"There are {rest:,} more problems. Correct these first."]
        if problems:
            raise InputError(*problems)


def name_files(files: Iterable[str]) -> str:
    return list_some(dict.fromkeys(files), _MOST_FILES_NAMED, str)


def with_cautions(summary: str, cautions: Iterable[str]) -> str:
    """Return the text of checks.txt: the summary of the design, and one line a caution."""
    lines = [f"- {' '.join(caution.splitlines())}" for caution in cautions]
    return "\n".join([summary, "", "Cautions:" if lines else "No cautions.", *lines]) + "\n"
