"""Common wordings of answers, and their order."""

import re
from collections.abc import Collection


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
