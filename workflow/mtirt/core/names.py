"""Match names and patterns from the config with a file's headers or ids."""

import fnmatch
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from mtirt.core.text import fold, list_some, tidy

ITEM = "{item}"
_STAND_IN = "\ue000"  # a private character, which passes through fnmatch unchanged
_QUESTION = re.compile(r"[^*?[{]*[^\W\d_]{2}\?")


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._positions.setdefault(fold(name), []).append(position)

    def find(self, name: str) -> list[int]:
        """Return the positions of a name. Spaces and letter case do not matter."""
        return self._positions.get(fold(name), [])

    def match(self, pattern: str) -> dict[int, str]:
        """Return the position and the id of each match.

        A question may hold any of * ? [ ], so the pattern is first taken as a name, then as a
        glob with plain brackets, and last as a full glob. The id is the part that {item} marks.
        """
        if found := self.find(pattern):
            return dict.fromkeys(found, tidy(pattern))
        if not re.search(r"[*?[]", pattern) and ITEM not in pattern:
            return {}
        for glob in dict.fromkeys([pattern.replace("[", "[[]"), pattern]):
            marked = fnmatch.translate(tidy(glob).replace(ITEM, _STAND_IN, 1))
            regex = re.compile(marked.replace(_STAND_IN, "(?P<item>.+)"), re.IGNORECASE)
            matches = {
                position: match.groupdict().get("item", match[0]).strip()
                for position, name in enumerate(self.names)
                if name.strip() and (match := regex.match(tidy(name)))
            }
            if matches:
                return matches
        return {}

    def by_chance(self, pattern: str, matches: Collection[int]) -> list[int]:
        """Return the matches that merely start like a numbered series: age, beside A1 to A9."""
        if not (stem := re.fullmatch(r"([^*?[{]*[^\W\d_])\*", tidy(pattern))):
            return []
        rests = {at: tidy(self.names[at])[len(stem[1]) :] for at in matches}
        numbered = sum(bool(re.match(r"[\W_]*\d", rest)) for rest in rests.values())
        # A self-rating beside its vignettes is no chance: sayself, with say1 to say5.
        words = [
            at for at, rest in rests.items() if re.fullmatch(r"(?i)(?!self$)[^\W\d_]\D*", rest)
        ]
        return words if numbered > 1 else []

    def select(self, pattern: str) -> list[str]:
        """Return the ids that a pattern means. Of two that differ in case, it means the exact."""
        found = [self.names[position] for position in self.match(pattern)]
        return [pattern] if pattern in found and self.find(pattern) else found

    def without(self, patterns: Iterable[str]) -> list[str]:
        """Return the names that none of the patterns means."""
        taken = {name for pattern in patterns for name in self.select(pattern)}
        return [name for name in self.names if name not in taken]

    def mistaken_for(self, pattern: str) -> list[str]:
        """Return what a question matches only because its question mark is a wildcard.

        One word that matches several names, as mood? does mood1 and mood2, is meant as a glob.
        """
        if self.find(pattern) or not _QUESTION.fullmatch(tidy(pattern)):
            return []
        found = self.select(pattern)
        return found if len(found) == 1 or " " in tidy(pattern) else []


def as_globs(patterns: Sequence[str]) -> list[str]:
    """Return the globs by which these patterns' headers can be told from a title."""
    globs = [pattern.replace(ITEM, "*") for pattern in patterns]
    return list(dict.fromkeys([*globs, *(glob.replace("[", "[[]") for glob in globs)]))


def near_misses(ids: Iterable[str]) -> list[tuple[str, ...]]:
    alike: dict[str, list[str]] = {}
    for name in ids:
        alike.setdefault(re.sub(r"(?<!\d)0+(?=\d)|\.0*$", "", fold(name)), []).append(name)
    return [tuple(names) for names in alike.values() if len(names) > 1]


def mistyped_ids(ids: Iterable[str], known: Iterable[str]) -> list[tuple[str, ...]]:
    """Return the ids that are not known, each with a known one that it resembles and replaces."""
    present, ours = set(ids), dict.fromkeys(known)
    strangers = present - ours.keys()
    alike = near_misses([*sorted(strangers), *(name for name in ours if name not in present)])
    return [names for names in alike if names[0] in strangers and names[-1] not in strangers]


def is_one_off(ids: Collection[str], known: Sequence[str]) -> bool:
    """Say whether the ids count from 0, where the known ones are row numbers from 1."""
    return "0" in ids and set(known) == {str(n + 1) for n in range(len(set(known)))}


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
