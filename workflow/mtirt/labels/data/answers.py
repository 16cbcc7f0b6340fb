"""Turn the text of the annotators' answers into classes."""

import pandas as pd

from mtirt.data.cells import Cells
from mtirt.data.findings import Findings, name_files
from mtirt.errors import InputError
from mtirt.labels.data.classes import Classes, name_classes, plain
from mtirt.labels.data.doubtful_classes import class_cautions
from mtirt.settings.label_source import LabelsFile
from mtirt.spelling import list_some, suggest
from mtirt.text import fold, tidy

MOST_UNDECLARED_CLASSES = 50
_MOST_VALUES_NAMED = 10


def read_classes(
    cells: Cells, source: LabelsFile, findings: Findings
) -> tuple[pd.Series, list[str]]:
    """Drop the cells that hold no label. Return the class of the others, and all classes."""
    files = name_files(source.files)
    _check_declared(source)
    classes = Classes(source.classes, source.missing)
    _apply_value_labels(cells, classes, findings)
    _refuse_repeated_header(cells, source, findings)
    _drop_missing(cells, classes, findings)
    answers = cells.table["answer"].astype(object)
    counts = answers.value_counts().to_dict()
    if nulls := [text for text in counts if "\0" in text]:
        place = cells.place(answers.isin(nulls), columns=True)
        findings.problems.append(f"{place}: the label holds a null character. Remove it.")
    if not source.classes:
        classes = Classes(name_classes(counts))
        spellings = {fold(name): name for name in classes.names}
        if {"true", "false"} & spellings.keys() and {"0", "1"} & spellings.keys():
            mixed = [spellings[name] for name in ("true", "false", "1", "0") if name in spellings]
            words = answers.isin([text for text in counts if fold(text) in ("true", "false")])
            findings.problems.append(
                f"{cells.place(words, columns=True)}: the labels mix TRUE and FALSE with 1 and 0 "
                f"({list_some(mixed)}). Write them in one way or, if they do differ, list them all "
                "in `classes`."
            )
        if len(classes.names) > MOST_UNDECLARED_CLASSES:
            findings.problems.append(
                f"{files}, column {cells.origins[0].header!r}: there are {len(classes.names):,} "
                f"different labels, such as {list_some((n[:30] for n in classes.names[:5]), 5)}. "
                "This looks like free text, ids or measurements. Check `columns` and the patterns "
                "of a wide file or, if they are all classes, list them in `classes`."
            )
            findings.stop_at_problems()
    found = {text: classes.find(text) for text in counts}
    _refuse(
        cells, {text: fits for text, fits in found.items() if len(fits) != 1}, classes, findings
    )
    findings.stop_at_problems()
    named = {text: fits[0] for text, fits in found.items()}
    if respelt := [(text, name) for text, name in named.items() if plain(text) != plain(name)]:
        findings.note(
            files,
            f"these labels are read as the class beside them: {list_some(respelt)}. To keep two "
            "spellings apart, list both in `classes`.",
        )
    labels = answers.map(named)
    if not source.classes:
        findings.cautions += class_cautions(cells, labels)
    return labels, classes.names


def _check_declared(source: LabelsFile) -> None:
    names = [tidy(name) for name in source.classes]
    if "" in names or len(set(names)) < len(names):
        raise InputError("`classes` has an empty name, or a name twice. List each class once.")
    if both := [code for code in source.missing if tidy(code) in names]:
        raise InputError(f"`classes` and `missing` both list {list_some(both)}. Keep it in one.")


def _apply_value_labels(cells: Cells, classes: Classes, findings: Findings) -> None:
    """An SPSS code stands for its value label where the config uses that label."""
    special = {at: o for at, o in enumerate(cells.origins) if o.labels or o.declared_missing}
    if not special:
        return
    answers = cells.table["answer"].astype(object)
    meanings: dict[str, dict[str, str]] = {}
    for index, texts in answers.copy().groupby(cells.table["origin"]):
        origin, read = cells.origins[index], {}
        by_label = any(map(classes.find, origin.labels.values()))
        for code in texts.unique():
            label = origin.labels.get(code, "")
            if code in origin.declared_missing:
                findings.note(origin.file, f"the file declares {code!r} missing: it is no label.")
                read[code] = ""
            elif classes.listed_missing(code) or (label and classes.listed_missing(label)):
                read[code] = ""
            elif label and by_label:
                read[code] = label
            elif label:
                meanings.setdefault(code, {}).setdefault(fold(label), origin.file)
        answers.loc[texts.index] = texts.replace(read)
    for code, labels in sorted(meanings.items()):
        file, fix = next(iter(labels.values())), "list the value labels in `classes`"
        if len(labels) > 1:
            findings.problems.append(
                f"{file}: code {code} stands for {list_some(labels)} in different columns. To read "
                f"what the codes stand for, {fix}."
            )
        elif not classes.names:
            findings.note(file, f"code {code} is labelled {list_some(labels)}. To use that, {fix}.")
    cells.table["answer"] = answers.astype("category")


def _refuse_repeated_header(cells: Cells, source: LabelsFile, findings: Findings) -> None:
    """Files that were pasted together keep their headers, which would pass for a label."""
    table = cells.table
    role, column = ("annotator", "person") if source.items else ("item", "item")
    header = fold(source.columns.get(role, role))
    rows = table[table[column].isin([i for i in cells.distinct(column) if fold(i) == header])]
    again = [
        index
        for index, origin, answer in rows[["origin", "answer"]].itertuples()
        if fold(answer) == fold(cells.origins[origin].header)
    ]
    if again:
        findings.problems.append(f"{cells.place(again)}: the header is repeated. Remove the row.")
        findings.stop_at_problems()


def _drop_missing(cells: Cells, classes: Classes, findings: Findings) -> None:
    answers = cells.table["answer"]
    missing = [text for text in cells.distinct("answer") if classes.is_missing(text)]
    if assumed := [text for text in missing if fold(text) and not classes.listed_missing(text)]:
        findings.cautions.append(
            f"{cells.place(answers.isin(assumed), columns=True)}: {list_some(assumed)} is read as "
            "no label. List it in `missing` to confirm that, or in `classes` if it is a class."
        )
    cells.drop(answers.isin(missing))


def _refuse(
    cells: Cells, refused: dict[str, list[str]], classes: Classes, findings: Findings
) -> None:
    answers, texts = cells.table["answer"], list(refused)
    for text in texts[:_MOST_VALUES_NAMED]:
        fault = (
            f"could be any of {list_some(refused[text])}. Spell it as one of them."
            if refused[text]
            else f"is not among the `classes`. {suggest(text, classes.names)} Correct it, add it "
            "to `classes`, or list it in `missing` if it means no label."
        )
        place = cells.place(answers == text, columns=True)
        findings.problems.append(f"{place}: the label {text[:60]!r} {fault}")
    if rest := texts[_MOST_VALUES_NAMED:]:
        findings.problems.append(
            f"{cells.place(answers.isin(rest), columns=True)}: {len(rest):,} other labels are not "
            "among the `classes`. Check `columns`."
        )
