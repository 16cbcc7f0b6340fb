"""The tidy labels that every later stage reads, coded as integers."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mtirt.core.arrays import Floats, Indices
from mtirt.io.tables import read_csv, write_csv


@dataclass(frozen=True, eq=False)
class LabelData:
    """`item`, `annotator` and `label` have one entry a label, and index the three lists of names.

    `classes` are those in the fit: an annotator or a known label used them. `all_classes` has the
    declared but unused ones too, in the same order. An item may have no label.
    """

    items: list[str]
    annotators: list[str]
    classes: list[str]
    item: Indices
    annotator: Indices
    label: Indices
    all_classes: list[str] = field(default_factory=list)
    known: Indices = field(default_factory=lambda: np.zeros(0, np.int64))  # item; class or -1
    predictors: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # item, predictor
    predictor_names: list[str] = field(default_factory=list)
    simulated: bool = False
    missing: list[str] = field(default_factory=list)  # the study's codes for no label
    aliases: dict[str, str] = field(default_factory=dict)  # what reports show for personal ids
    excluded_items: list[str] = field(default_factory=list)  # a gold file may still name them
    n_excluded_annotators: int = 0

    def __post_init__(self) -> None:
        n_items = len(self.items)
        predictors = np.asarray(self.predictors if len(self.predictors) else [[]] * n_items, float)
        numbered = [f"x{column + 1}" for column in range(predictors.shape[-1])]
        filled = {
            "item": np.asarray(self.item, np.int64),
            "annotator": np.asarray(self.annotator, np.int64),
            "label": np.asarray(self.label, np.int64),
            "all_classes": self.all_classes or list(self.classes),
            "known": np.asarray(self.known if len(self.known) else [-1] * n_items, np.int64),
            "predictors": predictors,
            "predictor_names": self.predictor_names or numbered,
        }
        for name, value in filled.items():
            object.__setattr__(self, name, value)

    @cached_property
    def standard_predictors(self) -> Floats:
        """The predictors with mean 0 and SD 1 over items. A constant one is 0."""
        varies = np.ptp(self.predictors, axis=0) > 0
        centred = self.predictors - self.predictors.mean(axis=0)
        return np.divide(centred, centred.std(axis=0), out=np.zeros_like(centred), where=varies)

    @cached_property
    def labels_by_annotator(self) -> Indices:
        return np.bincount(self.annotator, minlength=len(self.annotators))

    @cached_property
    def workload(self) -> Floats:
        """Each annotator's share of the labels."""
        return self.labels_by_annotator / len(self.annotator)

    @cached_property
    def votes(self) -> Indices:
        """The number of labels by item and class."""
        shape = len(self.items), len(self.classes)
        cells = self.item * shape[1] + self.label
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    @cached_property
    def is_informative(self) -> NDArray[np.bool_]:
        """Whether an item has a label or a known class."""
        return self.votes.any(axis=1) | (self.known >= 0)

    @cached_property
    def incidence(self) -> csr_array:
        """The number of labels by item, and by annotator and then class."""
        size = len(self.classes)
        cells = self.item, self.annotator * size + self.label
        shape = len(self.items), len(self.annotators) * size
        return csr_array((np.ones(len(self.item)), cells), shape=shape)

    def write(self, labels: Path, codebook: Path) -> None:
        table = {
            "item": np.array(self.items, dtype=object)[self.item],
            "annotator": np.array(self.annotators, dtype=object)[self.annotator],
            "label": np.array(self.classes, dtype=object)[self.label],
        }
        flags = {"simulated": True} if self.simulated else {}
        write_csv(pd.DataFrame(table).assign(**flags), labels)
        content = {
            "simulated": self.simulated,
            "classes": self.classes,
            "all_classes": self.all_classes,
            "missing": self.missing,
            "annotators": self.annotators,
            "items": self.items,
            "known": {
                self.items[item]: self.classes[self.known[item]]
                for item in np.flatnonzero(self.known >= 0)
            },
            "predictors": dict(zip(self.predictor_names, self.predictors.T.tolist(), strict=True)),
        }
        for name in ("aliases", "excluded_items", "n_excluded_annotators"):
            content |= {name: getattr(self, name)} if getattr(self, name) else {}
        codebook.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def read(cls, labels: Path, codebook: Path) -> "LabelData":
        content = json.loads(codebook.read_text(encoding="utf-8"))
        table = read_text_csv(labels)
        items, annotators, classes = content["items"], content["annotators"], content["classes"]
        return cls(
            items,
            annotators,
            classes,
            positions(items, table["item"]),
            positions(annotators, table["annotator"]),
            positions(classes, table["label"]),
            content["all_classes"],
            positions(classes, [content["known"].get(item, "") for item in items]),
            np.array(list(content["predictors"].values())).T,
            list(content["predictors"]),
            content["simulated"],
            content["missing"],
            content.get("aliases", {}),
            content.get("excluded_items", []),
            content.get("n_excluded_annotators", 0),
        )


def positions(names: list[str], texts: "pd.Series | list[str]") -> Indices:
    """Return where each text stands among the names, or -1."""
    index = pd.Index(names, dtype=object)
    return index.get_indexer(pd.Index(texts, dtype=object)).astype(np.int64)


def read_text_csv(path: Path) -> pd.DataFrame:
    """Read a table that mtirt wrote, with every cell as text."""
    return read_csv(path, dtype=str, na_filter=False)


@dataclass(frozen=True, eq=False)
class Pattern:
    annotator: Indices
    label: Indices
    predictors: Floats  # standardised
    known: int
    items: list[int]


def patterns_of(data: LabelData, with_predictors: bool) -> list[Pattern]:
    order = np.lexsort((data.label, data.annotator, data.item))
    annotator, label = data.annotator[order], data.label[order]
    bounds = np.searchsorted(data.item[order], np.arange(len(data.items) + 1))
    predictors = data.standard_predictors if with_predictors else np.zeros((len(data.items), 0))
    found: dict[tuple[bytes, bytes, bytes, int], Pattern] = {}
    for item, known in enumerate(data.known.tolist()):
        rows = slice(bounds[item], bounds[item + 1])
        key = (annotator[rows].tobytes(), label[rows].tobytes(), predictors[item].tobytes(), known)
        if key not in found:
            found[key] = Pattern(annotator[rows], label[rows], predictors[item], known, [])
        found[key].items.append(item)
    return list(found.values())
