"""Read a user's labels into the tidy data, and say what in their design limits the results."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mtirt.core.arrays import Indices
from mtirt.core.errors import InputError
from mtirt.core.text import fold, list_some
from mtirt.io.cells import Cells
from mtirt.io.findings import Findings
from mtirt.io.headers import aliases_of, personal_caution, personal_ids
from mtirt.labels.data.classes import Classes, read_classes, sort_classes
from mtirt.labels.data.dataset import LabelData, positions
from mtirt.labels.data.gather import LabelGathering
from mtirt.labels.data.item_files import read_predictors, read_true_classes
from mtirt.labels.settings import LabelsFile

_MOST_IDS = 6
_MANY_CLASSES = 20
_FEW_LABELS = 5
_TELLING_RUN = 20
_TRUTH = re.compile(r"(ground[\W_]?)?truth|(gold|true)([\W_]?(label|class|standard))?")


def check_labels(source: LabelsFile) -> tuple[LabelData, list[str]]:
    """Return the data and the cautions about them, or raise an InputError with the problems."""
    findings = Findings()
    gathered = LabelGathering(source, findings)
    cells, excluded = gathered.cells, gathered.exclude()
    gone = {kind: set(ids) for kind, ids in excluded.items()}
    items = [name for name in gathered.ids["item"] if name not in gone["items"]]
    labels, all_classes = read_classes(cells, source, findings)
    if labels.empty:
        raise InputError(
            f"{gathered.files}: every label is missing. Check `missing`, `columns` and `exclude`."
        )

    known = pd.Series(dtype=object)
    if source.known:
        choices, closed = Classes(all_classes, source.missing), bool(source.classes)
        known = read_true_classes(
            source.known,
            "known",
            items,
            choices,
            source.columns,
            findings,
            closed,
            excluded["items"],
        )
    used = {*labels.unique(), *known}
    all_classes = list(source.classes) or sort_classes(used)
    classes = [name for name in all_classes if name in used]
    if len(classes) < 2:
        raise InputError(
            f"{gathered.files}: every label is {classes[0]!r}, and a model needs two classes in "
            "use. Check `columns` and `missing`. If an empty cell or NA is an answer, write it out "
            "and list it in `classes`."
        )

    active = set(cells.distinct("annotator"))
    annotators = [name for name in gathered.ids["annotator"] if name in active]
    accounted = active | gone["annotators"]
    if idle := [name for name in gathered.ids["annotator"] if name not in accounted]:
        findings.note(gathered.files, f"left out annotators with no label: {list_some(idle)}.")
    _note_repeats(cells, labels, findings)
    predictors = read_predictors(source, items, findings, excluded["items"])
    personal = personal_ids(gathered.ids["annotator"], [source.columns.get("annotator", "")])
    if aliases := aliases_of(
        personal, annotators, "annotator", source.exclude.get("annotators", [])
    ):
        findings.cautions.append(personal_caution("annotator", "annotators.csv"))
    data = LabelData(
        items,
        annotators,
        classes,
        positions(items, cells.table["item"]),
        positions(annotators, cells.table["annotator"]),
        positions(classes, labels),
        all_classes,
        positions(classes, known.reindex(range(len(items)), fill_value="")),
        np.array(list(predictors.values())).T,
        list(predictors),
        gathered.simulated,
        list(source.missing),
        aliases,
        excluded["items"],
        len(excluded["annotators"]),
    )
    return data, [*findings.all_cautions(), *design_cautions(data)]


def _note_repeats(cells: Cells, labels: pd.Series, findings: Findings) -> None:
    pairs = cells.table[["item", "annotator"]]
    if (again := pairs.duplicated()).any():
        same = pairs.assign(label=labels).duplicated().sum()
        findings.cautions.append(
            f"{cells.place(again)}: an annotator labels an item again. Each repeat counts as "
            f"another label; {same:,} of {again.sum():,} equal an earlier one. Remove any that are "
            "copies, which would make the results too sure."
        )


def design_summary(data: LabelData) -> str:
    totals = dict(zip(data.classes, data.votes.sum(axis=0), strict=True))
    facts = {
        "Items": f"{len(data.items):,} ({list_some(data.items, _MOST_IDS)})",
        "Annotators": f"{len(data.annotators):,} ({list_some(data.annotators, _MOST_IDS)})",
        "Labels by class": ", ".join(f"{c!r} {totals.get(c, 0):,}" for c in data.all_classes),
        "Labels an item": _spread(data.votes.sum(axis=1)),
        "Labels an annotator": _spread(np.bincount(data.annotator)),
    }
    if known := (data.known >= 0).sum():
        facts["Known labels"] = f"{known:,}"
    if data.predictor_names:
        facts["Predictors"] = list_some(data.predictor_names)
    head = "Simulated data: " * data.simulated
    head += f"{len(data.label):,} labels in {len(data.all_classes):,} classes"
    return "\n".join([head, *(f"  {name + ':':<21}{text}" for name, text in facts.items())])


def design_cautions(data: LabelData) -> list[str]:
    return [*_classes(data), *_items(data), *_annotators(data), *_predictors(data)]


def _spread(counts: Indices) -> str:
    low, high = counts.min(), counts.max()
    return f"{low:,}" if low == high else f"{low:,} to {high:,}, median {np.median(counts):,g}"


def _some(names: list[str], chosen: np.ndarray) -> str:
    listed = list_some((names[at] for at in np.flatnonzero(chosen)), _MOST_IDS)
    return f"{chosen.sum():,} of {len(names):,} ({listed})"


def _classes(data: LabelData) -> Iterator[str]:
    if unused := [name for name in data.all_classes if name not in data.classes]:
        yield (
            f"Nobody used these classes: {list_some(unused)}. They stay out of the fit and get "
            "probability 0."
        )
    if (count := len(data.classes)) > _MANY_CLASSES:
        yield (
            f"With {count} classes, each annotator's confusion matrix has {count**2:,} cells. They "
            "will lean on their priors, and only the fast fit is quick."
        )


def _items(data: LabelData) -> Iterator[str]:
    counts, unknown = data.votes.sum(axis=1), data.known < 0
    if (none := (counts == 0) & unknown).any():
        yield f"Items with no label: {_some(data.items, none)}. They get the classes' prevalence."
    if (one := (counts == 1) & unknown).any():
        yield (
            f"Items with one label: {_some(data.items, one)}. Their class rests on that "
            "annotator's record on other items."
        )
    pairs = np.unique(data.item * len(data.annotators) + data.annotator)
    most = np.bincount(pairs // len(data.annotators)).max()
    if most < 3 and len(data.annotators) > 1:
        yield (
            f"No item has more than {'one annotator' if most == 1 else 'two annotators'}, so the "
            "labels say little about who is right. Accuracies and probabilities lean on the "
            "priors. More annotators an item, or `known` labels, would help."
        )


def _annotators(data: LabelData) -> Iterator[str]:
    names, n_items = data.annotators, len(data.items)
    if len(names) == 1:
        yield (
            f"There is only one annotator, {names[0]!r}, so errors cannot be told from the truth. "
            "Accuracy and probabilities rest on the priors, and on any repeated or `known` labels."
        )
    counts = data.labels_by_annotator
    if (few := counts < _FEW_LABELS).any():
        yield (
            f"Annotators with fewer than {_FEW_LABELS} labels: {_some(names, few)}. Their "
            "estimates come mostly from the priors."
        )
    used = np.unique(data.annotator * len(data.classes) + data.label) // len(data.classes)
    if (fixed := (np.bincount(used, minlength=len(names)) == 1) & (counts >= _TELLING_RUN)).any():
        yield f"Annotators who always gave the same label: {_some(names, fixed)}."
    if truths := [name for name in names if _TRUTH.fullmatch(fold(name))]:
        yield (
            f"{list_some(truths)} is read as an annotator. If it holds the true classes, move it "
            "to `gold` or `known`."
        )
    size = len(names) + n_items
    edges = np.ones(len(data.item)), (data.annotator, len(names) + data.item)
    _, group = connected_components(coo_array(edges, shape=(size, size)), directed=False)
    if (groups := len(np.unique(group[: len(names)]))) > 1:
        yield (
            f"The annotators fall into {groups:,} groups with no item in common. Comparing them "
            "assumes that the groups had similar items."
        )


def _predictors(data: LabelData) -> Iterator[str]:
    names = data.predictor_names
    if truths := [name for name in names if _TRUTH.fullmatch(fold(name.partition("=")[0]))]:
        yield (
            f"{list_some(truths)} is read as a predictor. If it holds the true classes, leave it "
            "out: it would carry gold into the fit."
        )
    if names and np.linalg.matrix_rank(data.standard_predictors) < len(names):
        yield (
            "Some predictors are combinations of the others, so only the priors separate their "
            "coefficients. Leave out those that add nothing."
        )
