"""Tell what the words of answers and value labels imply."""

import re
from collections.abc import Mapping
from itertools import combinations

ALWAYS_MISSING = ("", "NA", "NaN")
_NO_ANSWER = re.compile(
    r"n ?a|nap|null|missing( data| value)?|skip(ped)?|refus(ed|al)( to (say|answer))?|dk( na)?"
    r"|no (answer|response|opinion)|not (applicable|answered|asked|available|stated)|inapplicable"
    r"|(does ?n ?t|does not) apply( to me)?|(i )?(don ?t|do not) know"
    r"|declined?( to (answer|state))?"
    r"|(i )?(would |d )?(prefer|rather|choose) not (to )?(say|answer|respond|disclose)"
    r"|(i )?(can ?t|cannot|can not|unable to) (choose|say|judge|rate|answer|tell)"
    r"|(ich )?wei(ß|ss) (es )?nicht|keine angabe|k a|nicht beantwortet|(je )?ne sai[st] pas"
    r"|sans réponse|no sabe|no contesta|no aplica|weet (ik )?niet|n v t|わからない|無回答"
)
_CODE = re.compile(r"^\W*\d+\s*[-–=:.)\]]?\s+|^\W*\d+[=:.)\]]|[(\[]\s*-?\d+\s*[)\]]\s*$")


def means_no_answer(text: str) -> bool:
    """A code may stand beside the words, as in 'Not applicable (8)', and a slash between two."""
    bare = _CODE.sub("", text.lower())
    if not re.search(r"\w", bare):
        return text.strip() in {".", "-", "--", "?"}
    return _says_none(bare) or all(map(_says_none, re.split(r"(?<=\w\w) ?[/,] ?| or ", bare)))


def _says_none(text: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(" ".join(re.findall(r"\w+", text))))


def doubtful_ends(counts: Mapping[float, int], low: int, high: int) -> list[int]:
    """Return the ends that are usual codes for no answer, and far rarer than their neighbours."""
    total, ends = sum(counts.values()), []
    for end, step, usual in ((low, 1, low in (0, -1) and high > 2), (high, -1, high in (8, 9))):
        own, next_, second = (counts.get(end + step * at, 0) for at in range(3))
        # A real scale thins out towards its end, and does not break off.
        breaks_off = 0 < own < 0.02 * total and next_ > 5 * own and next_**2 > 2 * own * second
        # Nor does it rise again, as it does from 7, a refusal, to 8, don't know.
        rises = step < 0 and next_ < min(0.02 * total, own / 2) and own < 0.1 * total
        if usual and (breaks_off or (rises and own > 10)):
            ends.append(end)
    return ends


def run_opposite(first: Mapping[str, float], second: Mapping[str, float]) -> bool:
    """Given the scores of labels in two columns, say whether the shared ones swap their order."""
    pairs = combinations(first.keys() & second.keys(), 2)
    steps = [(first[a] - first[b]) * (second[a] - second[b]) for a, b in pairs]
    return sum(step < 0 for step in steps) > sum(step > 0 for step in steps)
