"""A made-up label study with every file that its report reads."""

import json

import numpy as np
import pandas as pd
from decide_study import Study, odd_names
from PIL import Image

from mtirt.io.tables import flagged, read_own_csv, write_rounded
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.report.result import LabelResult
from mtirt.pipeline import label_jobs as jobs
from mtirt.render.blocks import Bullets, Details, Picture, Table, plain
from mtirt.render.provenance import StudyFiles

POOLED = "dawid_skene_pooled"
FIGURES = ("confusion", "difficulty", "votes", "model_comparison", "calibration")


def voted(votes, n_annotators=3, **fields):
    """`votes` counts the labels by item and class. Annotators take turns."""
    votes = np.array(votes)
    item, label = (np.repeat(axis.ravel(), votes.ravel()) for axis in np.indices(votes.shape))
    names = map(odd_names, (len(votes), n_annotators, votes.shape[1]))
    return LabelData(*names, item, np.arange(len(item)) % n_annotators, label, **fields)


def made_up(folder, data=None, elpd=None, p=None, gold=None, failed=()):
    """Every model gives the probabilities `p`. `gold` has a class's name for each item."""
    data = data or voted([[2, 1]] * 20)
    folder.mkdir(exist_ok=True)
    study = Study(folder, data)
    study.do(jobs.count_votes)
    for model, own in (elpd or {POOLED: -1.0}).items():
        study.add(model, own, p, converged=model not in failed)
        _add_tables(folder / model, data, model not in failed)
    study.decide()
    if gold is not None:
        path = folder / "data/gold.csv"
        pd.DataFrame({"item": data.items, "truth": gold}).dropna()[::-1].to_csv(path, index=False)
        study.do(jobs.score_against_gold)
    (folder / "figures").mkdir()
    for name in FIGURES:
        Image.new("RGB", (4, 4)).save(folder / f"figures/{name}.png")
    return read_result(folder)


def _add_tables(folder, data, converged):
    cells = pd.MultiIndex.from_product(
        [data.annotators, data.classes, data.classes], names=["annotator", "true_class", "label"]
    ).to_frame(index=False)
    counts = {"observed": [14, 6], "low": [10, 2], "high": [18, 10]}
    tables = {
        "confusion": cells.assign(mean=1 / len(data.classes)),
        "vote_check": pd.DataFrame(
            {"statistic": "agreement", "bin": ["(0.6, 0.8]", "1"], **counts}
        ),
        "annotators": read_own_csv(folder / "annotators.csv").assign(
            balanced_accuracy=0.7,
            n_checked=20,
            at_or_below_chance=False,
            guesses=False,
            **{f"{rate}_{data.classes[-1]}": 0.7 for rate in ("sensitivity", "specificity")},
        ),
    }
    for name, table in tables.items():
        write_rounded(flagged(table, converged, data.simulated), folder / f"{name}.csv")
    diagnostics = {
        "converged": converged,
        "rhat_max": 1.001 if converged else 1.2,
        "ess_bulk_min": 900,
        "divergences": 0,
    }
    (folder / "diagnostics.json").write_text(json.dumps(diagnostics))


def read_result(folder):
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.*")}
    return LabelResult(StudyFiles(paths))


def changed(result, name, **columns):
    """Return the result with these columns of one table replaced."""
    result.table(name).assign(**columns).to_csv(result.files.paths[name], index=False)
    return read_result(result.files.folder)


def said(answer):
    return f"{answer.headline} {plain(answer.detail)}"


def prose(blocks):
    def texts(block):
        if isinstance(block, Details):
            return [prose(block.blocks)]
        if isinstance(block, Table | Picture):
            return [block.caption]
        return block.items if isinstance(block, Bullets) else [block.text]

    return " ".join(plain(text) for block in blocks for text in texts(block))


def tables(blocks):
    return [[list(row) for row in block.rows] for block in blocks if isinstance(block, Table)]
