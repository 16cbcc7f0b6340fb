"""Settings that carry their comments, and their text as YAML. PyYAML cannot write comments."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

WIDTH = 100


@dataclass(frozen=True)
class Entry:
    """One key. Its value is plain data, a Section, or a list of Sections."""

    key: str
    value: Any
    why: str = ""  # the reason for a guess
    suggested: bool = False  # written as a comment, for the user to switch on
    decision: str = ""  # what the user must settle before the config is accepted


@dataclass(frozen=True)
class Section:
    entries: list[Entry] = field(default_factory=list)
    user_keys: bool = False  # its keys are the user's names, and so need quotes


def yaml_lines(section: Section, indent: str = "") -> Iterator[str]:
    for entry in section.entries:
        if entry.decision:
            yield from comment(f"DECIDE: {entry.decision}", indent)
        if entry.why:
            yield from comment(
                f"{'suggestion' if entry.suggested else 'guess'}: {entry.why}", indent
            )
        key = quoted(entry.key) if section.user_keys else entry.key
        for line in _setting(key, entry.value):
            yield f"{indent}# {line}" if entry.suggested else indent + line


def decisions(section: Section) -> Iterator[str]:
    for entry in section.entries:
        if entry.decision:
            yield entry.decision
        for value in entry.value if isinstance(entry.value, list) else [entry.value]:
            if isinstance(value, Section):
                yield from decisions(value)


def comment(text: str, indent: str = "") -> list[str]:
    # A line break in a user's header would end the comment.
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.wrap(
        printable,
        WIDTH,
        initial_indent=f"{indent}# ",
        subsequent_indent=f"{indent}#   ",
        break_on_hyphens=False,
    )


def quoted(text: str) -> str:
    written = yaml.safe_dump(text, default_style='"', allow_unicode=True, width=float("inf"))
    return re.sub(r"\n(\.\.\.\n)?\Z", "", written)


def _setting(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, Section):
        yield f"{key}:"
        yield from yaml_lines(value, "  ")
    elif isinstance(value, list) and value and isinstance(value[0], Section):
        yield f"{key}:"
        for member in value:
            first, *rest = yaml_lines(member)
            yield f"  - {first}"
            yield from (f"    {line}" for line in rest)
    elif isinstance(value, list) and len(key + _flow(value)) > WIDTH - 12:
        yield f"{key}: ["
        yield from (f"  {line}" for line in _filled([f"{_flow(member)}," for member in value]))
        yield "]"
    else:
        yield f"{key}: {_flow(value)}"


def _filled(words: Sequence[str]) -> Iterator[str]:
    line = words[0]
    for word in words[1:]:
        if len(line + word) > WIDTH - 12:
            yield line
            line = word
        else:
            line += f" {word}"
    yield line


def _flow(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return quoted(value) if isinstance(value, str) else str(value).lower()
