"""Pick the columns of a long sheet, which has one row for each answer."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from mtirt.errors import InputError
from mtirt.spelling import suggest

REQUIRED_ROLES = ("person", "task", "item", "rating")


def select_long(path: Path, sheet: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """Return the text columns person, task, item, rating and, if there is one, trial."""
    headers = [_fold(header) for header in sheet.columns]
    wanted = {role: columns.get(role, role) for role in REQUIRED_ROLES}
    # A column called trial may be the item column, as in `columns: {item: trial}`.
    if "trial" in columns or "trial" in set(headers) - set(map(_fold, wanted.values())):
        wanted["trial"] = columns.get("trial", "trial")

    problems = []
    roles: dict[int, str] = {}
    for role, header in wanted.items():
        found = [position for position, name in enumerate(headers) if name == _fold(header)]
        if not found:
            problems.append(
                f"there is no column {header!r}. {suggest(header, sheet.columns)} "
                f"Name the right one with `columns: {{{role}: ...}}`."
            )
        elif len(found) > 1:
            problems.append(f"{len(found)} columns are called {header!r}. Rename all but one.")
        elif roles.setdefault(found[0], role) != role:
            problems.append(
                f"column {header!r} is used as both {roles[found[0]]} and {role}. "
                "Give each its own in `columns`."
            )
    if problems:
        raise InputError(*(f"{path}, header: {problem}" for problem in problems))
    return sheet.iloc[:, list(roles)].set_axis(list(roles.values()), axis="columns")


def _fold(header: str) -> str:
    return header.strip().casefold()
