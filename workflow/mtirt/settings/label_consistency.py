"""Checks of a label study that compare settings, or look for its files.

A value of the wrong type is passed over here: the schema reports it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mtirt.settings.label_study import long_form
from mtirt.settings.schema import typed
from mtirt.settings.sources import path_problems, single_file_problems
from mtirt.text import tidy

_FILE_KEYS = (
    *("columns", "annotators", "items", "classes", "missing", "gold", "known", "predictors"),
    *("encoding", "separator", "sheet", "header_row"),
)


def label_problems(study: dict[str, Any], outputs: list[Path]) -> Iterator[str]:
    if ("simulate" in study) == ("labels" in study):
        yield ": give either `labels` (your file) or `simulate`, and not both."
    elif "simulate" in study:
        for key in _FILE_KEYS:
            if key in study:
                yield f".{key}: goes with a `labels` file, but this study is simulated. Remove it."
        return
    yield from _files(study, outputs)
    yield from _classes(study)
    if "annotators" in study and "items" in study:
        yield (
            ": give `annotators` if a row is an item, or `items` if a row is an annotator, and "
            "not both."
        )


def _files(study: dict[str, Any], outputs: list[Path]) -> Iterator[str]:
    labels = typed(long_form(study, "labels", "path"), "path", str)
    if labels and "\0" not in labels:
        yield from path_problems("labels", labels, outputs)
    predictors = long_form(study, "predictors", "file").get("file")
    yield from single_file_problems("gold", study.get("gold"), outputs)
    yield from single_file_problems("known", study.get("known"), outputs)
    yield from single_file_problems("predictors", predictors, outputs)


def _classes(study: dict[str, Any]) -> Iterator[str]:
    if not isinstance(classes := study.get("classes"), list):
        return
    if len(classes) < 2:
        yield ".classes: list at least two, or remove the key to take those in the data."
    names = {tidy(str(name)) for name in classes}
    for code in typed(study, "missing", list):
        if tidy(str(code)) in names:
            yield f".missing: {code!r} is one of the `classes` too. Remove it from one list."
