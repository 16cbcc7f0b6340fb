"""A label study's files, written from arrays, for the jobs that follow the predictions."""

import json
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from planned_studies import do, label_study, write_data

from mtirt.io.tables import flagged, read_own_csv, write_rounded
from mtirt.labels.calibration import Calibrated
from mtirt.labels.data.dataset import LabelData
from mtirt.pipeline import label_jobs as jobs

ODD_NAMES = ["007", "NA", "<b>|", "$x^$", "=x", "ねこ", "mean", 'a, very "long" name of a class']


def odd_names(count):
    return [*ODD_NAMES, *(f"n{n}" for n in range(count))][:count]


def random_data(n_classes=3, n_items=40, n_annotators=5, **fields):
    """The last item has no label."""
    rng = np.random.default_rng(1)
    item = np.repeat(np.arange(n_items - 1), 5)
    label = np.where(rng.random(len(item)) < 0.7, item, rng.integers(99, size=len(item)))
    annotator = np.arange(len(item)) % n_annotators
    names = map(odd_names, (n_items, n_annotators, n_classes))
    return LabelData(*names, item, annotator, label % n_classes, **fields)


@dataclass
class Study:
    folder: Path
    data: LabelData

    def __post_init__(self):
        write_data(self.data, self.folder)
        self.models = []
        self.rng = np.random.default_rng(2)
        self.add("majority_vote")

    def add(self, model, elpd=None, p=None, converged=True, switching=False, pareto_k=0.1):
        data, rng, n_items = self.data, self.rng, len(self.data.items)
        if p is None:
            p = rng.dirichlet(np.ones(len(data.all_classes)), n_items)
        difficulty, accuracy = rng.uniform(0.2, 0.8, n_items), rng.random(len(data.annotators))
        items = {
            "item": data.items,
            "label": [data.all_classes[k] for k in np.argmax(p, axis=1)],
            **{f"p_{name}": np.array(p)[:, k] for k, name in enumerate(data.all_classes)},
            "n_labels": data.votes.sum(axis=1),
            "known": data.known >= 0,
            "difficulty": difficulty,
            "difficulty_low": difficulty - 0.1,
            "difficulty_high": difficulty + 0.1,
            "alpha": rng.random(n_items),
            "value_of_label": rng.random(n_items),
        }
        annotators = {
            "annotator": data.annotators,
            "n_labels": np.bincount(data.annotator),
            "accuracy": accuracy,
            "accuracy_low": accuracy**2,
            "accuracy_high": accuracy**0.5,
            "at_or_below_chance": accuracy < 0.5,
            "guesses": accuracy < 0.5,
            "inverts": False,
        }
        tables = {"items": items, "annotators": annotators}
        (self.folder / model).mkdir()
        if elpd is not None:
            self.models.append(model)
            tables["pointwise"] = {
                "item": data.items,
                "elpd": elpd,
                "pareto_k": pareto_k,
                "pareto_k_limit": 0.7,
                **{name: own for name, own in items.items() if name.startswith("p_")},
            }
            diagnostics = {"converged": converged, "label_switching": switching}
            (self.folder / model / "diagnostics.json").write_text(json.dumps(diagnostics))
        for name, table in tables.items():
            path = self.folder / model / f"{name}.csv"
            write_rounded(flagged(pd.DataFrame(table), converged, data.simulated), path)

    def do(self, rule):
        return do(rule(label_study(*self.models), self.folder))

    def decide(self):
        """The probabilities stay as they were given; test_calibration.py covers the rest."""
        with patch("mtirt.labels.study.calibrate", lambda data, p: Calibrated(p, 0.0, 1.0)):
            self.do(jobs.decide_labels)
        return self.table("comparison").set_index("model")

    def table(self, name):
        return read_own_csv(self.folder / f"{name}.csv")
