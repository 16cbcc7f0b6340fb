"""Guess the scale of one task, and the items that differ from the rest of it."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mtirt.cli.guess.entries import Entry
from mtirt.cli.guess.table import MOST_POINTS, AnswersSeen, number, value_of
from mtirt.core.text import fold, list_some
from mtirt.io.cells import doubtful_ends, means_no_answer

UNORDERED = "DECIDE: replace this text with the list of answers, from lowest to highest"
_WIDEST_SCALE = 20
_NUMBERED = re.compile(r"[(\[]?([+-]?\d+)(?![.,]?\d)\s*(?:$|[-–=:.()\]])|.*[(\[]([+-]?\d+)[)\]]$")
_OPPOSITES = (
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("inaccurate", "accurate"),
    ("untrue", "true"),
    ("false", "true"),
    ("negative", "positive"),
    ("unpleasant", "pleasant"),
    ("unhappy", "happy"),
    ("uncomfortable", "comfortable"),
    ("difficult", "easy"),
    ("bad", "good"),
)
_FEWEST_PERSONS = 20
_MOST_ITEMS = 200
_CLEAR_LOADING = 0.4


@dataclass(frozen=True)
class Scale:
    entries: list[Entry]
    scores: dict[float | str, float] = field(default_factory=dict)  # empty if the order is unknown

    def score(self, text: str) -> float:
        return self.scores.get(value_of(text), math.nan)


def guess_scale(task: str, seen: AnswersSeen, labels: Mapping[str, str], coded: bool) -> Scale:
    """`coded` says that the numbers are a survey tool's codes, which may have gaps."""
    if seen.numeric:
        if seen.has_few_points and not labels and min(seen.numbers) == 0:
            seen = _without_rare_zero(seen)
        entries = _half_steps(seen.numbers) or (
            _slider(seen) if seen.slider else _whole_numbers(seen.numbers, labels, coded)
        )
        scale = Scale(entries, {value: value for value in seen.numbers})
    else:
        scale = _categories(task, [*(f"{value:g}" for value in seen.numbers), *seen.words])
    if seen.missing:
        why = "these look like codes for no answer, and will be read as that"
        scale.entries.append(Entry("missing", seen.missing, why))
    return scale


def _without_rare_zero(seen: AnswersSeen) -> AnswersSeen:
    """Scales from 0 to 6 or to 10 are usual, and their 0 may well be rare. `check` names it."""
    high = round(max(seen.numbers))
    if high in (6, 10) or 0 not in doubtful_ends(seen.numbers, 0, high):
        return seen
    # Where 1 is rare too, the scale may just be thinning out.
    if seen.numbers[1] < 10 * seen.numbers[0]:
        return seen
    answers = Counter({value: count for value, count in seen.numbers.items() if value})
    return AnswersSeen(answers, seen.words, [*seen.missing, 0])


def _slider(seen: AnswersSeen) -> list[Entry]:
    least, most = min(seen.numbers), max(seen.numbers)
    low, high = math.floor(least), math.ceil(most)
    if high - low > 50 and high <= 100 and low >= -100:
        high = 50 if high <= 50 and low < 0 else 100
        low = 0 if low >= 0 else -high if low >= -high else -100
    why = f"a slider, seen from {least:g} to {most:g}; give its real ends"
    return [Entry("range", [low, high], why)]


def _whole_numbers(counts: Counter[float], labels: Mapping[str, str], coded: bool) -> list[Entry]:
    named = {
        int(value): label
        for code, label in labels.items()
        if (value := number(code)) is not None and not means_no_answer(label)
    }
    values = sorted({round(value) for value in counts} | set(named))
    why = "only the range seen; give the lowest and highest answer that was offered"
    if named:
        why = "the answers and the file's value labels: " + ", ".join(
            f"{code} = {named[code]}" for code in sorted(named)
        )
    if slips := [value for value in _far_from_the_rest(counts) if value not in named]:
        values = [value for value in values if value not in slips]
        why += f". It leaves out {list_some(slips)}: correct them, or list them in `missing`"
    if not named and values[0] == 0 and values[-1] in (4, 5, 7, 9):
        why += f". If 0 means no answer, use scale: [1, {values[-1]}] and missing: [0]"
    low, high = values[0], max(values[-1], values[0] + 1)
    gaps = len(values) > 1 and len(values) <= high - low
    if gaps and (
        coded or high - low > _WIDEST_SCALE or (len(named) > 2 and values == sorted(named))
    ):
        why = (
            "codes with gaps, taken in numerical order and scored from 1. Check the order in the "
            f"survey. If the gaps are answers that nobody chose, use scale: [{low}, {high}]"
        )
        return [Entry("categories", values, why)]
    entries = [Entry("scale", [low, high], why)]
    if gaps and not named:
        why = "some numbers never occur; if they were not offered, use this in place of `scale`"
        entries.append(Entry("categories", values, why, suggested=True))
    return entries


def _far_from_the_rest(counts: Counter[float]) -> list[int]:
    """Return the few answers that a wide gap parts from the others, such as a mistyped 33."""
    runs: list[list[float]] = []
    for value in sorted(counts):
        if not runs or value - runs[-1][-1] > 4:
            runs.append([])
        runs[-1].append(value)
    main = max(runs, key=lambda run: sum(counts[value] for value in run))
    if len(main) < 2 or sum(counts[value] for value in main) < 0.8 * counts.total():
        return []
    return sorted({round(value) for value in counts if value not in main})


def _half_steps(counts: Counter[float]) -> list[Entry]:
    """Return the categories of a scale such as 1, 1.5, 2, or nothing if it is not one."""
    halves = sum(count for value, count in counts.items() if value % 1 == 0.5)
    low, high = round(2 * min(counts)), round(2 * max(counts))
    if halves < counts.total() / 10 or any(value % 0.5 for value in counts):
        return []
    if high - low > _WIDEST_SCALE:
        return []
    steps = [step / 2 if step % 2 else step // 2 for step in range(low, high + 1)]
    return [Entry("categories", steps, "half steps over the range seen, scored from 1")]


def has_order(answers: list[str]) -> bool:
    return bool(_numbered_order(answers) or known_order(answers))


def _categories(task: str, answers: list[str]) -> Scale:
    if order := _numbered_order(answers):
        why = "ordered by the numbers in the answers"
    elif order := known_order(answers):
        why = "a common wording, lowest first"
    else:
        decision = (
            f"the ORDER of the answers of task {task!r} is UNKNOWN. Give `categories` from the "
            "lowest answer to the highest; until then `mtirt check` refuses this config. If they "
            "have no order, write a label study: see `labels` in the manual."
        )
        why = "the answers seen, in alphabetical order, which is probably WRONG"
        listed = Entry("categories", sorted(answers, key=fold)[:50], why, suggested=True)
        return Scale([Entry("categories", UNORDERED, decision=decision), listed])
    why += "; only the answers seen, so add any that was offered and never chosen"
    scores = {value_of(text): float(rank) for rank, text in enumerate(order)}
    return Scale([Entry("categories", order, why)], scores)


def _numbered_order(answers: list[str]) -> list[str] | None:
    """Order answers such as '1 - not at all', '2' and 'Very much (3)'."""
    codes = [re.fullmatch(r"(AO?|L)(\d+)", answer) for answer in answers]  # LimeSurvey's
    if all(codes) and len(answers) > 1:
        return sorted(answers, key=lambda answer: int(answer.lstrip("AOL")))
    numbered = {
        int(match[1] or match[2]): answer
        for answer in answers
        if (match := _NUMBERED.match(answer))
    }
    # The number must stand apart, and in a run: in '1 year' and '2 weeks' it is no rank.
    if len(numbered) < max(len(answers), 2) or max(numbered) - min(numbered) > len(answers) + 1:
        return None
    return [numbered[rank] for rank in sorted(numbered)]


def _bipolar(low: str, high: str) -> str:
    """Rank graded forms of two opposites. Grades of unclear rank share one, and so clash."""
    grades = (
        "completely {0}|totally {0}|entirely {0}|extremely {0}|{0} completely|very strongly {0}",
        "strongly {0}|{0} strongly|very {0}|definitely {0}|highly {0}",
        "{0}|mostly {0}|moderately {0}|{0} moderately|quite {0}",
        "somewhat {0}|{0} somewhat|slightly {0}|{0} slightly|{0} a little|a little {0}"
        "|rather {0}|tend to {0}|mildly {0}|fairly {0}",
    )
    middle = f"neutral|undecided|neither|neither {high} nor {low}|neither {low} nor {high}"
    middle += f"|neither {high} or {low}"
    lower = [grade.format(low) for grade in grades]
    return " < ".join([*lower, middle, *(grade.format(high) for grade in reversed(grades))])


# Lowest first; | joins words of one rank.
_WORDINGS = (
    *(_bipolar(low, high) for low, high in _OPPOSITES),
    "never < almost never|hardly ever|very rarely < rarely|seldom < sometimes|occasionally"
    " < about half the time < fairly often < often|frequently < very often|very frequently"
    "|usually|most of the time < almost always < always",
    "none of the time < a little of the time < some of the time < most of the time"
    " < all of the time",
    "not at all < several days < more than half the days|over half the days < nearly every day",
    "not at all|none at all|none|very slightly or not at all < very little < a little"
    "|a little bit|slightly < somewhat < moderately|a moderate amount < quite a bit|a lot|much"
    "|very < very much|a great deal < extremely|the most|completely",
    *(
        f"not at all {word}|not {word} at all|not {word} < slightly {word} < somewhat {word}"
        f" < moderately {word} < {word} < very {word} < extremely {word}"
        for word in ("important", "useful", "confident", "familiar", "interested", "likely")
    ),
    "none|absent < minimal < mild < moderate < severe < very severe|extreme",
    "very poor|terrible < poor < fair|average < good < very good < excellent",
    "very low < low < medium|moderate|average < high < very high",
    "very bad < bad < okay|ok|average|fair < good < very good",
    "no < maybe < yes",
    "trifft überhaupt nicht zu|trifft gar nicht zu < trifft nicht zu < trifft eher nicht zu"
    " < teils teils|weder noch < trifft eher zu < trifft zu < trifft voll zu|trifft völlig zu",
    "nie < selten < manchmal|gelegentlich < oft|häufig < sehr oft < immer",
    "全くそう思わない|まったくそう思わない < そう思わない < あまりそう思わない"
    " < どちらともいえない|どちらとも言えない|どちらでもない < ややそう思う < そう思う"
    " < とてもそう思う|非常にそう思う|強くそう思う",
    "全くあてはまらない|まったくあてはまらない < あてはまらない < あまりあてはまらない"
    " < どちらともいえない|どちらでもない < ややあてはまる < あてはまる"
    " < とてもあてはまる|非常にあてはまる|よくあてはまる",
)
_RANKS = [
    {word: rank for rank, words in enumerate(wording.split(" < ")) for word in words.split("|")}
    for wording in _WORDINGS
]


def known_order(answers: Collection[str]) -> list[str] | None:
    """Return the answers from lowest to highest, if one wording ranks them all without a tie."""
    for ranks in _RANKS:
        ranked = {ranks.get(_words(answer), -1): answer for answer in answers}
        if len(ranked) == len(answers) and -1 not in ranked:
            return [ranked[rank] for rank in sorted(ranked)]
    return None


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def likely_reversed(answers: pd.DataFrame, scale: Scale) -> list[str]:
    """Return the minority that loads against the first principal component.

    Correlations with the rest score would vanish where half of the items are reversed.
    """
    if not scale.scores or not 2 < answers["item"].nunique() <= _MOST_ITEMS:
        return []
    scores = _scores(answers, scale)
    by_item = scores.groupby([answers["person"], answers["item"]], sort=False).mean().unstack()
    correlations = by_item.corr(min_periods=_FEWEST_PERSONS).fillna(0).to_numpy()
    sizes, directions = np.linalg.eigh(correlations)
    # Below this, the largest eigenvalue is within reach of pure noise.
    if sizes[-1] < 1.1 * (1 + np.sqrt(by_item.shape[1] / len(by_item))) ** 2:
        return []
    loadings = directions[:, -1] * np.sqrt(sizes[-1])
    loadings *= np.sign(np.sign(loadings).sum()) or np.sign(loadings[0])
    return [item.strip() for item in by_item.columns[loadings < -_CLEAR_LOADING]]


def lone_end(answers: pd.DataFrame, scale: Scale) -> str:
    """Say if an end of the scale comes from one item alone, as from an attention check."""
    if not 2 < len(scale.scores) <= MOST_POINTS or answers["item"].nunique() < 4:
        return ""
    scores = _scores(answers, scale)
    for end in (scores.min(), scores.max()):
        at_end = answers[scores == end]
        if len(at_end) >= 5 and at_end["item"].nunique() == 1:
            item, answer = at_end["item"].iloc[0], at_end["answer"].iloc[0]
            return f"Only item {item!r} has the answer {answer!r}: is it on the same scale?"
    return ""


def _scores(answers: pd.DataFrame, scale: Scale) -> pd.Series:
    return answers["answer"].map({text: scale.score(text) for text in answers["answer"].unique()})
