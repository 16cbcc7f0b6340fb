"""Recognise the columns of persons, items and answers by their usual names."""

import re
from collections.abc import Collection

from mtirt.data.formats.exporters import snake_case
from mtirt.data.headers import names_a_fact, names_a_summary, names_a_time
from mtirt.guess.table import Table

# Best first. A name may end in id, no, code and the like.
_NAMES = {
    "person": "person participant subject subj sub respondent rater annotator worker judge coder "
    "user pid ppt pp vp prolificpid responseid record id case run 被験者 参加者 回答者",
    "task": "task scale dimension questionnaire measure construct attribute instrument 課題 尺度",
    "item": "item stimulus stim stimuli question image picture face word sentence video film clip "
    "sound text doc document tweet example instance 項目 刺激",
    "rating": "rating response answer resp score value 評定 評価 回答",
    "label": "label annotation class category judgment judgement vote tag",
    "truth": "truth gold goldlabel groundtruth truelabel trueclass",
    "trial": "trial repeat repetition",
    "group": "group condition cond country culture site cohort arm nationality language gender sex",
}


def named_column(table: Table, role: str, taken: Collection[str] = ()) -> str | None:
    """Return the column, not empty, with the likeliest name for this role."""
    bare = {name: snake_case(name).replace("_", "") for name in table.headers if name not in taken}
    for usual in _NAMES[role].split():
        for header, name in bare.items():
            fits = re.fullmatch(f"{usual}(id|no|nr|num|number|code|name|file)?", name)
            if fits and (table.cells[header] != "").any():
                return header
    return None


def exporters_columns(table: Table, role: str) -> list[str]:
    """Return the filled columns in which the file's exporter keeps its persons or its items."""
    pattern = getattr(table.sheet.exporter, role, "")
    named = (h for h in table.headers if pattern and re.fullmatch(pattern, snake_case(h)))
    return [header for header in named if (table.cells[header] != "").all()]


def hints_at(header: str, role: str) -> bool:
    words = snake_case(header).split("_")
    return any(word.removesuffix("s") in _NAMES[role].split() for word in words)


def holds_no_answers(table: Table, header: str) -> bool:
    """Whether the header alone rules a column out: as the exporter's own, a fact or a total."""
    is_time = names_a_time(header) and not table.seen(header).has_few_points
    is_summary = names_a_summary(header) and snake_case(header) != "score"
    return table.sheet.is_bookkeeping(header) or names_a_fact(header) or is_time or is_summary
