"""Refuse a `reference_group` that is no group, before any time is spent on fits."""

import json
from collections.abc import Mapping
from pathlib import Path

from mtirt.errors import InputError
from mtirt.spelling import suggest


def check_reference_group(groups: Mapping[str, str], reference_group: str, study: str) -> None:
    """`groups` maps a person to a group."""
    names = list(dict.fromkeys(groups.values()))
    if reference_group not in names:
        advice = suggest(reference_group, names) if names else "Nobody has one; check `group`."
        raise InputError(
            f"studies.{study}.reference_group: {reference_group!r} is not a group in the data. "
            f"{advice}"
        )


def check_codebook(codebook: Path, reference_group: str, label: str, passed: Path) -> None:
    groups = json.loads(codebook.read_text(encoding="utf-8")).get("groups", {})
    check_reference_group(groups, reference_group, label)
    passed.touch()
