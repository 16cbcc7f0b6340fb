"""Read a file of true classes: gold, or known labels."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from mtirt.data.findings import Findings
from mtirt.errors import InputError
from mtirt.labels.data.classes import Classes, name_classes, plain
from mtirt.labels.data.item_file import ItemFile
from mtirt.spelling import list_some, suggest

_TRUTH_HEADERS = ("truth", "gold", "known", "class")


def read_true_classes(
    name: str,
    key: str,
    items: list[str],
    classes: Classes,
    columns: Mapping[str, str],
    findings: Findings,
    closed: bool = False,
) -> pd.Series:
    """Return class names by the item's position. Unless `closed`, a class may be a new one."""
    table = ItemFile(name, key, items, columns, findings)
    position = _class_column(table, key, columns)
    texts, labels = table.texts(position), table.file.labels(position)
    if any(map(classes.find, labels.values())):
        texts = np.array([labels.get(text, text) for text in texts], dtype=object)
    cells, matched = pd.Index(texts), table.item >= 0
    absent = matched & cells.isin([text for text in set(texts) if classes.is_missing(text)])
    if absent.any():
        findings.cautions.append(
            f"{table.place(absent)}: no class, so left out: {list_some(pd.unique(texts[absent]))}."
        )
    rows = matched & ~absent
    counts = Counter(texts[rows])
    new = Classes(name_classes({text: n for text, n in counts.items() if not classes.find(text)}))
    if not any(map(classes.find, counts)):
        raise InputError(
            f"{name}, column {table.header(position)!r}: none of its values "
            f"({list_some(counts, 5) or 'all are empty'}) is a class of the labels "
            f"({list_some(classes.names)}). Write the classes as they are in the labels or, if no "
            "annotator used them, list them in `classes`."
        )
    named = {}
    for text in counts:
        fits, place = classes.find(text), table.place(rows & (cells == text))
        named[text] = (fits or new.find(text))[0]
        if len(fits) > 1:
            findings.problems.append(
                f"{place}: {text!r} could be any of {list_some(fits)}. Spell it as one of them."
            )
        elif not fits and closed:
            findings.problems.append(
                f"{place}: {text[:60]!r} is not among the `classes`. "
                f"{suggest(text, classes.names)} Correct it, or add it to `classes`."
            )
        elif not fits:
            effect = "count as misses" if key == "gold" else "add a class to the fit"
            findings.cautions.append(
                f"{place}: no annotator used the class {text[:60]!r}, so these items {effect}. "
                f"Check its spelling. {suggest(text, classes.names)}"
            )
        elif plain(text) != plain(fits[0]):
            findings.cautions.append(f"{place}: {text!r} is read as the class {fits[0]!r}.")
    truth = table.by_item(cells.map(named).to_numpy(dtype=object), rows, "class")
    findings.stop_at_problems()
    return truth.sort_index()


def _class_column(table: ItemFile, key: str, columns: Mapping[str, str]) -> int:
    """Take the one other column or, among several, the one whose name says so."""
    others = [at for at in table.others if table.header(at)] or table.others
    if len(others) == 1:
        return others[0]
    for headers in ((key,), _TRUTH_HEADERS, (columns.get("label", "label"),)):
        found = [at for header in headers for at in table.file.headers.find(header) if at in others]
        if len(found) == 1:
            text = f"of its columns, {table.header(found[0])!r} is read as the class."
            table.findings.note(table.name, text)
            return found[0]
        if found:
            break
    raise InputError(
        f"{table.name}, header: `{key}` needs one column of classes beside the item, but has "
        f"{list_some(map(table.header, others)) or 'none'}. Keep one, or call it {key!r}."
    )
