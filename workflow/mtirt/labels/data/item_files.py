"""The files with one row an item: gold, known labels and predictors."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mtirt.core.arrays import Floats, Indices
from mtirt.core.errors import InputError
from mtirt.core.names import as_globs, is_one_off, mistyped_ids
from mtirt.core.text import list_some, suggest
from mtirt.io.cells import CODE_FOR_MISSING, as_number, is_number, means_no_answer, number_fault
from mtirt.io.files import Texts, open_plain, stripped
from mtirt.io.findings import Findings
from mtirt.io.sheet import name_rows
from mtirt.labels.data.classes import Classes, name_classes, plain
from mtirt.labels.data.dataset import LabelData, positions, read_text_csv
from mtirt.labels.settings import LabelsFile

_TRUTH_HEADERS = ("truth", "gold", "known", "class")
MOST_LEVELS = 30
_OR_LEAVE_OUT = "or leave the column out with `predictors: {file: ..., columns: [...]}`."
_FEWEST_ITEMS = 20


class ItemFile:
    """`item` has each row's position among the study's items, or -1. `key` names it in the config.

    `others` are the positions of the columns beside the item's.
    """

    def __init__(
        self,
        name: str,
        key: str,
        items: list[str],
        columns: Mapping[str, str],
        findings: Findings,
        excluded: Sequence[str],
        expected: Sequence[str] = (),
    ) -> None:
        self.name, self.findings = name, findings
        wanted = list(dict.fromkeys([columns.get("item", "item"), "item"]))
        self.file = file = open_plain(name, key, as_globs([*wanted, *expected]))
        for note in file.sheet.notes:
            findings.note(name, note)
        found = [position for header in wanted for position in file.headers.find(header)]
        if not found:
            raise InputError(
                f"{name}, header: there is no column {' or '.join(map(repr, wanted))}. "
                f"{suggest(wanted[0], file.headers.names)} Give the column of item ids that name."
            )
        if not file.claim(found[0], "item"):
            raise InputError(*file.problems)
        taken = {found[0], *file.headers.find("simulated")}
        self.others = [at for at in range(len(file.headers.names)) if at not in taken]
        self.ids = stripped(file.cells(found[0]))
        self.item = positions([*items, *excluded], list(self.ids))
        self._check_ids([*items, *excluded])
        self.item[self.item >= len(items)] = -1

    def header(self, position: int) -> str:
        return self.file.headers.names[position].strip()

    def texts(self, position: int) -> Texts:
        """Return a column's cells, emptied where the file declares them missing."""
        texts = stripped(self.file.cells(position))
        return np.where(pd.Index(texts).isin(self.file.declared_missing(position)), "", texts)

    def place(self, rows: np.ndarray) -> str:
        return f"{self.name}, {name_rows(self.file.rows[rows])}"

    def by_item(self, values: Texts, rows: np.ndarray, what: str) -> pd.Series:
        """Index the selected rows' values by item. An item's rows must agree."""
        rows = rows & (self.item >= 0)
        pairs = pd.DataFrame({"item": self.item, "value": values})[rows].drop_duplicates()
        torn = rows & np.isin(self.item, pairs["item"][pairs["item"].duplicated()])
        if torn.any():
            self.findings.problems.append(
                f"{self.place(torn)}: these items have more than one {what}: "
                f"{list_some(pd.unique(self.ids[torn]))}. Keep one row for each."
            )
        return pairs.drop_duplicates("item").set_index("item")["value"]

    def _check_ids(self, items: list[str]) -> None:
        unmatched = self.item < 0
        if unmatched.all():
            held = f"Its ids are {list_some(self.ids, 3)}" if len(self.ids) else "It has no rows"
            raise InputError(
                f"{self.name}: no row names an item of the labels. {held}, and the labels have "
                f"{list_some(items, 3)}. Write the ids as they are in the labels."
            )
        if not unmatched.any():
            return
        if is_one_off(set(self.ids), items):
            raise InputError(
                f"{self.name}: its items count from 0, and those of the labels from 1, so they "
                "would be joined one row off. Give the labels a column with the same ids."
            )
        if twins := mistyped_ids(self.ids, items):
            rows = pd.Index(self.ids).isin([ids[0] for ids in twins])
            raise InputError(
                f"{self.place(rows)}: these ids are not in the labels, but look like the id beside "
                f"them: {list_some(twins)}. Write them as they are in the labels."
            )
        self.findings.cautions.append(
            f"{self.place(unmatched)}: left out, as the labels have no such item: "
            f"{list_some(pd.unique(self.ids[unmatched]), 5)}."
        )


def read_true_classes(
    name: str,
    key: str,
    items: list[str],
    classes: Classes,
    columns: Mapping[str, str],
    findings: Findings,
    closed: bool,
    excluded: Sequence[str],
) -> pd.Series:
    """Return class names by the item's position. Unless `closed`, a class may be a new one."""
    table = ItemFile(name, key, items, columns, findings, excluded)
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


def read_predictors(
    source: LabelsFile, items: list[str], findings: Findings, excluded: Sequence[str]
) -> dict[str, Floats]:
    """Return a value for each item by predictor. A column of text gives indicators."""
    if not source.predictors:
        return {}
    patterns = source.predictor_columns
    table = ItemFile(
        source.predictors, "predictors", items, source.columns, findings, excluded, patterns
    )
    if len(lacking := np.setdiff1d(np.arange(len(items)), table.item)):
        findings.problems.append(
            f"{table.name}: there is no row for the items "
            f"{list_some((items[at] for at in lacking), 5)}. Add a row for every item."
        )
    columns = _chosen_columns(table, patterns)
    findings.stop_at_problems()
    predictors: dict[str, Floats] = {}
    for position in columns:
        found = _read_column(table, position)
        if twice := sorted(found.keys() & predictors.keys()):
            findings.problems.append(
                f"{table.name}, header: two predictors are called {twice[0]!r}. Rename a column."
            )
        predictors |= found
    findings.stop_at_problems()
    return predictors


def _chosen_columns(table: ItemFile, patterns: Sequence[str]) -> list[int]:
    file = table.file
    chosen = [] if patterns else [at for at in table.others if table.header(at)]
    for pattern in patterns:
        if not (found := [at for at in file.headers.match(pattern) if at in table.others]):
            choices = suggest(pattern, map(table.header, table.others))
            file.fault(f"{pattern!r}, in the `columns` of `predictors`, matches nothing. {choices}")
        chosen += found
    if not patterns and not chosen:
        file.fault("there is no column beside the item. Add one, or remove `predictors`.")
    elif not patterns and len(chosen) < len(table.others):
        table.findings.note(table.name, "left out a column that has no header.")
    chosen = [at for at in dict.fromkeys(chosen) if file.claim(at, "predictor")]
    table.findings.problems += file.problems
    return chosen


def _read_column(table: ItemFile, position: int) -> dict[str, Floats]:
    header, texts, rows = table.header(position), table.texts(position), table.item >= 0
    labels = table.file.labels(position)
    if labels.keys() >= set(texts[rows]):
        texts = np.array([labels.get(text, text) for text in texts], dtype=object)
    counts = Counter(texts[rows])

    def place(values: Sequence[str]) -> str:
        return f"{table.place(rows & pd.Index(texts).isin(values))}, column {header!r}"

    def refuse(values: Sequence[str], fault: str) -> dict[str, Floats]:
        table.findings.problems.append(f"{place(values)}: {fault}, {_OR_LEAVE_OUT}")
        return {}

    if absent := list(filter(Classes([]).is_missing, counts)):
        return refuse(absent, f"the value is missing ({list_some(absent)}). Fill it in")
    numbers = [text for text in counts if is_number(text)]
    numeric = 2 * sum(counts[text] for text in numbers) >= counts.total()
    values: dict[str, float | str]
    if numeric:
        if fault := number_fault(list(counts)):
            return refuse(*fault)
        values = {text: as_number(text) for text in numbers}
    else:
        levels = Classes(name_classes(counts))
        if len(levels.names) > min(MOST_LEVELS, max(2, counts.total() - 1)):
            return refuse(
                list(counts),
                f"{len(levels.names):,} different texts, such as {levels.names[0][:30]!r}, are too "
                "many for categories. Write plain numbers, merge categories",
            )
        values = {text: levels.find(text)[0] for text in counts}
    if odd := [t for t in counts if means_no_answer(t) or CODE_FOR_MISSING.fullmatch(t)]:
        table.findings.cautions.append(
            f"{place(odd)}: {list_some(odd)} is read as a real value. If it means that the value "
            "is missing, fill it in."
        )
    read = pd.Index(texts).map(values).to_numpy(dtype=object)
    column = table.by_item(read, rows, f"value of {header!r}").sort_index().to_numpy()
    if len(set(column)) == 1:
        table.findings.note(table.name, f"left out {header!r}, which is the same for every item.")
        return {}
    if numeric:
        return {header: column.astype(float)}
    first, *rest = levels.names
    table.findings.note(
        table.name, f"{header!r} holds text, so each of {list_some(rest)} is set against {first!r}."
    )
    return {f"{header}={level}": (column == level).astype(float) for level in rest}


def check_gold(
    data: LabelData, file: str, columns: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the user's gold as a table of item and truth, and the cautions about it."""
    findings = Findings()
    classes = Classes(data.all_classes, data.missing)
    truth = read_true_classes(
        file, "gold", data.items, classes, columns, findings, False, data.excluded_items
    )
    if both := [item for item in truth.index if data.known[item] >= 0]:
        shown = list_some((data.items[at] for at in both), 5)
        differ = [data.items[at] for at in both if data.classes[data.known[at]] != truth[at]]
        findings.cautions.append(
            f"{file}: {len(both):,} of its {len(truth):,} items are also in `known`. The fit is "
            f"told their class, so they are not scored: {shown}."
            + (f" The two files disagree on {list_some(differ, 5)}." if differ else "")
        )
    findings.cautions += [f"{file}: {caution}" for caution in gold_copies(data, truth)]
    table = pd.DataFrame({"item": [data.items[at] for at in truth.index], "truth": list(truth)})
    return table, findings.all_cautions()


def read_gold(path: Path, data: LabelData) -> Indices:
    """Return each item's true class in `all_classes`, or -1 if it has no gold or is `known`.

    A class that the study lacks is `len(all_classes)`: every model gives it probability 0.
    """
    table = read_text_csv(path)
    classes = positions(data.all_classes, table["truth"])
    items = positions(data.items, table["item"])
    gold = np.full(len(data.items), -1)
    gold[items[items >= 0]] = np.where(classes < 0, len(data.all_classes), classes)[items >= 0]
    return np.where(data.known < 0, gold, -1)


def gold_copies(data: LabelData, truth: pd.Series) -> Iterator[str]:
    """Yield cautions. `truth` holds class names by the item's position."""
    scored = truth[data.known[truth.index] < 0]
    if len(scored) < _FEWEST_ITEMS or scored.nunique() < 2:
        return
    if names := list(_predictors(data, scored)):
        yield (
            f"the predictor {list_some(names)} has one value for each gold class. If it holds the "
            "true classes, it carries gold into the fit: choose the other `columns` of "
            "`predictors`."
        )
    if names := _annotators(data, scored):
        yield (
            f"the annotator {list_some(names)} gave every scored item its gold class. If gold was "
            "copied from there, the scores are too good: take that annotator out of `labels`."
        )


def _predictors(data: LabelData, scored: pd.Series) -> Iterator[str]:
    """A column of text has become several indicators, which are judged together."""
    columns: dict[str, list[int]] = {}
    for position, name in enumerate(data.predictor_names):
        columns.setdefault(name.partition("=")[0], []).append(position)
    classes = pd.factorize(scored)[0]
    for header, own in columns.items():
        values = data.predictors[np.ix_(scored.index, own)]
        pairs = np.unique(np.column_stack([values, classes]), axis=0)
        if len(pairs) == len(np.unique(values, axis=0)) == scored.nunique():
            yield header


def _annotators(data: LabelData, scored: pd.Series) -> list[str]:
    gold = positions(data.classes, scored.reindex(range(len(data.items)), fill_value=""))
    labels = pd.DataFrame({"item": data.item, "right": data.label == gold[data.item]})
    on_scored = np.isin(data.item, scored.index)
    own = labels[on_scored].groupby(data.annotator[on_scored])
    copies = own["right"].all() & (own["item"].nunique() == len(scored))
    return [data.annotators[at] for at in copies.index[copies]]
