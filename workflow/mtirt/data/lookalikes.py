"""Ids that differ only in ways that a reader would overlook."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from mtirt.spelling import list_some
from mtirt.text import fold


def near_misses(ids: Iterable[str]) -> list[tuple[str, ...]]:
    alike: dict[str, list[str]] = {}
    for name in ids:
        alike.setdefault(re.sub(r"(?<!\d)0+(?=\d)|\.0+$", "", fold(name)), []).append(name)
    return [tuple(names) for names in alike.values() if len(names) > 1]


def mistyped_ids(ids: Iterable[str], known: Iterable[str]) -> list[tuple[str, ...]]:
    """Return the ids that are not known, each with a known one that it resembles and replaces."""
    present, ours = set(ids), dict.fromkeys(known)
    strangers = present - ours.keys()
    alike = near_misses([*sorted(strangers), *(name for name in ours if name not in present)])
    return [names for names in alike if names[0] in strangers and names[-1] not in strangers]


def left_behind(headers: Sequence[str], taken: Collection[int], used: Collection[int]) -> list[str]:
    """Return the unused headers that differ from a taken one only in their numbers."""
    stems = [re.sub(r"\d+", "0", fold(header)) for header in headers]
    wanted = {stems[position] for position in taken}
    return [h.strip() for at, h in enumerate(headers) if stems[at] in wanted and at not in used]


def half_named(key: str, task: str, named: Collection[str], items: Iterable[str]) -> Iterator[str]:
    """Refuse a list that takes an item and passes over its twin in another letter case."""
    folded = {fold(name): name for name in sorted(named)}
    if twins := [(folded[fold(i)], i) for i in items if i not in named and fold(i) in folded]:
        yield (
            f"`{key}` names only the first of {list_some(twins)}, items of task {task!r} that "
            "differ only in letter case. If they are one item, spell them alike in the file. "
            "If not, list both or rename one."
        )
