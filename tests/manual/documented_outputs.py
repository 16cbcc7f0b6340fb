"""Compare a finished study's files and columns with the manual."""

import csv
import re

from manual.manual_pages import code_words, page_text
from mtirt.labels.model import LABEL_MODELS, MAJORITY_VOTE
from mtirt.ratings.model import MODELS

RATING_PAGES = ("outputs",)
LABEL_PAGES = ("labels",)
_LISTED_AS_A_WHOLE = ("logs", "benchmarks", "downloads", ".made_from")


def named_in(pages):
    """Return a test of whether the pages name something. `<task>_r` stands for any task's."""
    words = set().union(*(code_words(page_text(f"docs/{page}.md")) for page in pages))
    words |= {word.rpartition("/")[2] for word in words}
    patterns = [re.sub(r"<\w+>", ".+", re.escape(word)) for word in words if word[:1] != "."]
    known = re.compile("|".join(pattern for pattern in patterns if pattern != ".+"))

    def is_named(name):
        stem, ending = re.fullmatch(r"(.*?)(_low|_high|\.\w+)?", name).groups()
        # `figures/fig2`, or "`raw` with `_low` and `_high`", or `table3.csv`, `.md`
        short = ending in words and (known.fullmatch(stem) or known.fullmatch(f"{stem}.csv"))
        return bool(known.fullmatch(name) or short)

    return is_named


def undocumented(folder, pages):
    """List the study's files, and the columns of its tables, that the pages do not name."""
    is_named, missing = named_in(pages), set()
    for file in folder.rglob("[!.]*.*"):
        first, *_ = file.relative_to(folder).parts
        if first in _LISTED_AS_A_WHOLE:
            continue
        of_model = first in {*MODELS, *LABEL_MODELS, MAJORITY_VOTE}
        name = f"<model>/{file.name}" if of_model else file.relative_to(folder).as_posix()
        if not is_named(file.name):
            missing.add(name)
        if file.suffix == ".csv":
            with file.open(encoding="utf-8", newline="") as table:
                missing |= {f"{name}: {c}" for c in next(csv.reader(table)) if not is_named(c)}
    return sorted(missing)
