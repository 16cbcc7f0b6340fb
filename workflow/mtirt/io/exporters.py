"""What survey and experiment programs add to their exports.

A program's names mean something only in its own files: `status` or `order` may be anyone's item.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mtirt.core.text import fold

_IMPORT_ID = re.compile(r"""\s*\{\s*["']?ImportId["']?\s*:""", re.IGNORECASE)
_DATES = ("startdate", "enddate", "recordeddate")
_OWN_LABELS = {
    ("startdate", "start date"),
    ("enddate", "end date"),
    ("recordeddate", "recorded date"),
    ("responseid", "response id"),
    ("responseid", "responseid"),
    ("v1", "responseid"),  # the legacy export
}


@dataclass(frozen=True)
class Exporter:
    """The patterns match whole headers, as `snake_case` gives them."""

    name: str
    marks: str  # two headers like these give the program away
    bookkeeping: str
    person: str = ""
    item: str = ""
    wide: bool = False  # even where a person has several rows
    missing: tuple[int, ...] = ()
    omitted: tuple[str, ...] = ()  # last columns, for which its rows have no cells
    status: str = ""  # the column that tells responses from other rows
    responses: tuple[str, ...] = ()
    not_responses: tuple[str, ...] = ()

    def keeps_books_in(self, header: str) -> bool:
        return bool(re.fullmatch(f"{self.marks}|{self.bookkeeping}", snake_case(header)))


QUALTRICS = Exporter(
    "Qualtrics",
    marks="recorded_date|response_id|response_set|distribution_channel|user_language|progress"
    "|duration_in_seconds|recipient_(last_name|first_name|email)|external_(data_)?reference",
    bookkeeping=r"(start|end)_date|status|response_type|ip_?address|finished|location_.*|sc\d+(_\d)?"
    r"|q_(recaptcha|relevant_id|total_duration|ballot|duplicate|unanswered|straightlining).*"
    r"|.*(first_click|last_click|page_submit|click_count)|.*_do_.*|do_(q|br|bl)_.*|.*_text"
    r"|.*_display_order(_.*)?|.*_nps_group",
    person="response_id",
    wide=True,
    status="status",
    responses=("ip address", "imported", "offline", "normal", "0", "4", "16"),
    not_responses=(
        *("survey preview", "survey test", "spam", "survey preview spam", "imported spam"),
        *("offline survey preview", "1", "2", "8", "9", "12", "17"),
    ),
)
SURVEYMONKEY = Exporter(
    "SurveyMonkey",
    marks="respondent_id|collector_id",
    bookkeeping=r"(start|end)_date|ip_address|email_address|(first|last)_name|custom_data.*",
    person="respondent_id",
    wide=True,
)
JSPSYCH = Exporter(
    "jsPsych",
    marks="trial_type|trial_index|time_elapsed|internal_node_id|plugin_version",
    bookkeeping="rt|success|timeout|failed_.*|view_history|question_order|slider_start",
)
EXPORTERS = (
    Exporter(
        "MTurk",
        marks="hit_?id|hit_?type_id|assignment_id|assignment_status|work_time_in_seconds",
        bookkeeping="(?!answer_).*",
        person="worker_id",
        item="input_.*|hit_?id",
        omitted=("approve", "reject"),
    ),
    SURVEYMONKEY,
    Exporter(
        "LimeSurvey",
        marks="submitdate(_.*)?|lastpage(_.*)?|startlanguage(_.*)?|date_submitted|last_page"
        "|start_language",
        bookkeeping="(seed|token|startdate|datestamp|ipaddr|refurl|interviewtime)(_.*)?"
        r"|date_(started|last_action)|(total|group|question)_time.*|\w+_time",
        person="id(_.*)?|response_id",
        wide=True,
    ),
    QUALTRICS,
    Exporter(
        "SoSci Survey",
        marks="questnnr|lastdata|maxpage|missrel|q_viewer",
        bookkeeping=r"serial|ref|mode|language|started|time\d+|time_(sum|rsi)|mailsent|finished"
        "|status|lastpage|missing|deg_(miss|time)|degrade",
        person="case",
        wide=True,
        missing=(-9, -8, -1),
    ),
    Exporter(
        "REDCap",
        marks="record_id|redcap_.*|.*_complete",
        bookkeeping=".*_timestamp",
        person="record_id",
        wide=True,
    ),
    Exporter(
        "PsychoPy",
        marks=r"(.*_)?this_(n|rep_n|trial_n|index|row_t)|frame_rate|exp_name|psychopy_version",
        bookkeeping=".*_(started|stopped|ran|order|corr|rt|duration)|exp_start|date|session|notes",
    ),
    JSPSYCH,
    Exporter(
        "Gorilla",
        marks="event_index|utc_timestamp|participant_private_id|tree_node_key",
        bookkeeping="(utc|local|experiment|participant|task|checkpoint|randomiser|branch)_.*"
        "|schedule_id|repeat_key|spreadsheet(_.*)?|screen_.*|zone_.*|attempt|(in)?correct|dishonest",
        person="participant_private_id",
    ),
)


def snake_case(header: str) -> str:
    """Make StartDate, 'Start date' and start.date one name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return "_".join(re.findall(r"[^\W_]+", fold(spaced)))


def recognise(headers: Iterable[str]) -> Exporter | None:
    names = set(map(snake_case, headers))
    for exporter in EXPORTERS:
        if sum(map(bool, map(re.compile(exporter.marks).fullmatch, names))) > 1:
            return exporter
    return None


def is_import_row(cells: Sequence[str]) -> bool:
    return any(map(_IMPORT_ID.match, cells))


def is_question_row(header: Sequence[str], cells: Sequence[str]) -> bool:
    """For the xlsx and legacy exports, in which no row of import ids gives the questions away."""
    pairs = {
        name.strip().casefold(): cell.strip().casefold()
        for name, cell in zip(header, cells, strict=False)
    }
    if _OWN_LABELS & pairs.items():
        return True
    # An account in another language has its own words for "Start Date".
    dates = [pairs[name] for name in _DATES if name in pairs]
    return (
        "responseid" in pairs
        and len(set(dates)) > 1
        and not any(map(str.isdigit, "".join(dates) + pairs["responseid"]))
    )
