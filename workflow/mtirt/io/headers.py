"""What a header says about its column, whichever program wrote the file."""

import re
from collections.abc import Collection, Iterable

from mtirt.core.names import Names
from mtirt.io.exporters import snake_case

_FACTS = (
    r"age(_?(group|years|cat))?|gender|sex|(fe)?male|edu(c|cation)?|degree|income|ses|race|ethnicity"
    r"|marital(_status)?|religion|occupation|employment|country|nationality|region|language|engnat"
    r"|hand(edness)?|(birth_?)?year|yob|weight|height|bmi|zip(_?code)?|postcode|lat(itude)?"
    r"|long?|lng|longitude|group|cond(ition)?|cohort|site|wave|session|block|order|version|consent"
    r"|source|correct|accuracy|trial(_(n|no|num|number))?|alter|geschlecht|年齢|性別"
)
_TIMES = r"(.*_)?(rt|time|times|timestamp|date|duration|latency|elapsed?|secs?|seconds|ms)\d*(_.*)?"
_SUMMARIES = r"(.*_)?(total|tot|sum|mean|avg|average|median|sd|score)|(total|sum|mean|avg)_\D.*"
_ASKS_FOR_A_FACT = (
    r"how_(old|many)_.*|what_(is|s)_your_(current_)?(age|gender|sex|income|year|nationality).*"
    r"|.*(highest_(level|degree)|level_of_education|year_of_(study|birth)|select_all_that_apply).*"
    r"|(your_)?(age|gender|sex)(_in_years)?"
)
_NAMES = (
    r"(your_|what_is_your_)?((full|first|last|given|family|sur|user|real|participant|student|subject"
    r"|respondent|rater|worker|annotator|coder)_?)?name|e_?mail.*|vorname|nachname|氏名|名前"
)
_ADDRESS = re.compile(r"[^@\s]@[^@\s]+\.\w")
_WORD = re.compile(r"[^\W\d_]{3}|[^\x00-\u2fff]{2}")
_FULL_NAME = re.compile(r"[^\W\d_]+(, |\. ?| )[^\W\d_][^\d_]+")


def asks_for_a_fact(question: str) -> bool:
    return bool(re.fullmatch(_ASKS_FOR_A_FACT, snake_case(question)))


def names_a_fact(header: str) -> bool:
    """Whether the whole header is that of a fact about the person or the session."""
    return bool(
        re.fullmatch(f"{_FACTS}|time|date|timestamp|id", snake_case(header))
    ) or asks_for_a_fact(header)


def ends_in_a_fact(header: str) -> bool:
    """As demo_age does. So does sat_income, which may well be an item."""
    return not is_worded(header) and bool(re.fullmatch(f".*_({_FACTS})", snake_case(header)))


def names_a_time(header: str) -> bool:
    return not is_worded(header) and bool(re.fullmatch(_TIMES, snake_case(header)))


def names_a_summary(header: str) -> bool:
    return not is_worded(header) and bool(re.fullmatch(_SUMMARIES, snake_case(header)))


def names_persons_by_name(header: str) -> bool:
    return bool(re.fullmatch(_NAMES, snake_case(header)))


def names_a_rater(header: str) -> bool:
    raters = "rater|coder|annotator|judge|worker|labell?er"
    return bool(re.fullmatch(rf"({raters})(_?\d+|_[a-z])", snake_case(header)))


def original_of(header: str, headers: Collection[str]) -> str | None:
    """Return q3 for q3_r, if there is such a column."""
    copy = re.fullmatch(r"(?i)(.+?)[_.]?(r|rev|reversed|rec|recoded)", header.strip())
    return copy[1] if copy and copy[1] in headers else None


def is_worded(header: str) -> bool:
    """Whether it is a question or a statement. Their words say nothing about the column's use."""
    return len(header.split()) > 3 or "[" in header or (len(header) > 7 and max(header) > "\u3000")


def personal_ids(ids: Collection[str], headers: Iterable[str] = ()) -> set[str]:
    """`headers` are those of the columns that the ids come from."""
    worded = {text for text in ids if _WORD.search(text)}
    named = {text for text in worded if _FULL_NAME.fullmatch(text.strip()[:80])}
    if len(worded if any(map(names_persons_by_name, headers)) else named) > len(ids) / 2:
        return worded
    return {text for text in ids if "@" in text and _ADDRESS.search(text)}


def aliases_of(
    personal: Collection[str], used: Iterable[str], noun: str, excluded: Iterable[str]
) -> dict[str, str]:
    """Number those of the study in its order, and give the others one name.

    The report shows the config, where the `excluded` may be spelt otherwise than in the data.
    """
    numbers = {text: f"{noun} {number}" for number, text in enumerate(used, start=1)}
    names = Names(personal)
    personal = {
        *personal,
        *(text for text in excluded if _WORD.search(text) and names.select(text)),
    }
    return {text: numbers.get(text, f"some {noun} left out") for text in sorted(personal)}


def personal_caution(noun: str, table: str) -> str:
    return (
        f"The {noun}s' ids look like names or e-mail addresses. The report and the figures show "
        f"'{noun} 1' and so on, in the order of {table}. The other files hold the ids, so replace "
        "them before you share those."
    )
