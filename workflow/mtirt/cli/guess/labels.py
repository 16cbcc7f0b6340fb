"""Recognise a table of categorical labels, and the gold that may come with it."""

import re
from collections.abc import Sequence

from mtirt.cli.guess.entries import Entry, Section
from mtirt.cli.guess.scale import has_order
from mtirt.cli.guess.source import item_column
from mtirt.cli.guess.table import Table, exporters_columns, holds_no_answers, named_column
from mtirt.config.settings import FAST_METHOD
from mtirt.io.headers import names_a_rater

_UNORDERED = re.compile(r"(?i)\s*(label|class|category|tag)")
_SHORT_RATER = re.compile(r"(?i)\s*r\W*\d+\s*")
_MOST_CLASSES = 50
_FAST_FROM = 20_000  # labels times the square of the classes; a fit by NUTS then takes minutes


def label_study(tables: Sequence[Table]) -> list[Entry] | None:
    """Return the study's settings, or None if these are not labels."""
    golds = [
        t for t in tables if len(t.headers) == 2 and named_column(t, "truth") and not t.files[1:]
    ]
    others = [table for table in tables if not any(table is gold for gold in golds)]
    if len(others) != 1 or len(golds) > 1 or len(paths := others[0].paths()) > 1:
        return None
    if not (found := _long(others[0]) or _wide(others[0])):
        return None
    description, settings, headers = found
    entries = [Entry("labels", paths[0], description), *settings]
    if missing := [
        code for h in headers for code in others[0].seen(h).missing if isinstance(code, str)
    ]:
        why = "these look like codes for no label; remove one that is a class"
        entries.append(Entry("missing", list(dict.fromkeys(missing)), why))
    labels = others[0].cells[headers].stack()
    if len(labels) * labels.nunique() ** 2 >= _FAST_FROM:
        why = "this many labels and classes sample slowly; nuts adds the models of item difficulty"
        entries.append(Entry("sampler", Section([Entry("method", FAST_METHOD)]), why))
    why = "true classes, which only score the results"
    return [*entries, *(Entry("gold", str(gold.files[0]), why) for gold in golds)]


def _long(table: Table) -> tuple[str, list[Entry], list[str]] | None:
    annotator = named_column(table, "person")
    label, rating = named_column(table, "label"), named_column(table, "rating")
    if annotator is None or table.cells[annotator].is_unique:
        return None
    task = named_column(table, "task")
    item = named_column(table, "item", [annotator]) or named_column(table, "person", [annotator])
    if exporters_columns(table, "item"):
        item = item_column(table, table.cells[annotator], [])
        if len(answers := [h for h in table.headers if not table.sheet.is_bookkeeping(h)]) == 1:
            rating = answers[0]
    elif item is None:  # crowdsourcing calls an item a task
        item, task = task, None
    if item is None or (task and table.cells[task].nunique() > 1):
        return None
    if label and not rating and not _UNORDERED.match(label):
        seen = table.seen(label)  # a judgment or a vote may well be on a scale
        if len(seen.values) > 3 and (seen.numeric or has_order(list(seen.words))):
            return None
    if not label and not rating and len(varying := _varying(table, annotator, item)) == 1:
        seen = table.seen(varying[0])
        label = (
            None
            if seen.numeric or (len(seen.words) > 3 and has_order(list(seen.words)))
            else varying[0]
        )
    if rating:
        # Two classes have no style to estimate. A column `label` may then describe the item.
        seen = table.seen(rating)
        nominal = table.sheet.exporter and not seen.numeric and not has_order(list(seen.words))
        label = rating if len(seen.values) == 2 or nominal else None
    if label is None or not 1 < len(table.seen(label).values) <= _MOST_CLASSES:
        return None
    if not rating and table.cells.groupby(item)[label].nunique().max() == 1 and table.headers[3:]:
        return None  # it describes the item, whose ratings are in other columns
    roles = {"item": item, "annotator": annotator, "label": label}
    columns = Section([Entry(role, header.strip()) for role, header in roles.items()])
    description = "categorical labels, with one row a label"
    return description, [Entry("columns", columns, "from the headers")], [label]


def _varying(table: Table, annotator: str, item: str) -> list[str]:
    """Return the columns that could be answers, if the persons are called annotators."""
    if not re.search(r"(?i)annotator|coder|labell?er", annotator):
        return []
    return [
        name
        for name in table.headers
        if table.seen(name).could_be_ratings
        and not holds_no_answers(table, name)
        and not name.lower().endswith("id")
        and all(table.cells.groupby(key)[name].nunique().max() > 1 for key in (annotator, item))
    ]


def _wide(table: Table) -> tuple[str, list[Entry], list[str]] | None:
    headers = [
        name for name in table.headers if names_a_rater(name) or _SHORT_RATER.fullmatch(name)
    ]
    if len(headers) < max(2, len(table.headers) / 2):
        return None
    seen = table.see(table.cells[headers].stack(), headers)
    ordered = seen.numeric or has_order(list(seen.words))
    if not 1 < len(seen.values) <= _MOST_CLASSES or (ordered and len(seen.values) > 2):
        return None
    if seen.numeric and all(map(_SHORT_RATER.fullmatch, headers)):
        return None  # as likely a questionnaire's items
    entries = [Entry("annotators", [name.strip() for name in headers], "from the headers")]
    if item := named_column(table, "item", headers) or named_column(table, "person", headers):
        entries.append(Entry("columns", Section([Entry("item", item.strip())])))
    return "categorical labels, with one row an item and a column an annotator", entries, headers
