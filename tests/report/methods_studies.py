"""Invented studies, with only the files that a methods section reads."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd

from mtirt.config.settings import Sampler
from mtirt.io.provenance import leave_receipt, note_progress, open_run
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.decide import recommend as recommend_labels
from mtirt.labels.model import applicable_models
from mtirt.labels.report import methods as label_methods
from mtirt.labels.report.result import LabelResult
from mtirt.pipeline.settings import resolve_settings
from mtirt.pipeline.studies import as_record
from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.decide.recommendation import candidate, recommend
from mtirt.ratings.report import methods as rating_methods
from mtirt.ratings.report.results import Results
from mtirt.render.blocks import Copyable
from mtirt.render.provenance import StudyFiles

TASKS = {"joy": {"scale": [1, 5]}, "calm": {"scale": [0, 6]}}
MODELS = ["GPCM", "GPCM_RSt", "mtGPCM_RSt", "mtGPCM_RStj"]
TOO_SHORT = {"converged": False, "ess_bulk_min": 123.9}


def diagnostics(sampler=None, **changes):
    return {
        "converged": True,
        "rhat_max": 1.004,
        "rhat_max_parameter": "beta",
        "ess_bulk_min": 1500.7,
        "ess_bulk_min_parameter": "theta",
        "divergences": 0,
        "sampler_seconds": 4321.0,
        "attempts": 1,
        "at_max_treedepth": 0,
        "sampler": asdict(Sampler(**sampler or {})),
        "thin": 1,
        "depth_limit": 10,
    } | changes


def rating_study(folder, fits=None, verdict="shared", groups=None, blank=(), **config):
    """Four persons rate items a, b and c of each task. A later model predicts better."""
    config = {"tasks": TASKS, "models": MODELS} | config
    study = _resolve(folder, "ratings", config)
    tasks = [
        Task(
            entry["name"],
            *((1, entry["bins"]) if entry["bins"] else (entry["low"], entry["high"])),
            *(entry[key] for key in ("reversed", "recoded", "subscales", "categories")),
        )
        for entry in study["source"]["tasks"]
    ]
    rows = [(p, task.name, i, task.low) for p in "pqrs" for task in tasks for i in "abc"]
    ratings = pd.DataFrame(rows, columns=["person", "task", "item", "rating"])
    ratings["rating"] = ratings["rating"].astype("Int64").mask(ratings.index.isin(blank))
    Dataset(ratings, tasks, groups=groups or {}).write(
        folder / "data/ratings.csv", folder / "data/codebook.json"
    )

    recorded = _write_fits(folder, study, study["models"], fits)
    converged = {model: recorded[model]["converged"] for model in reversed(study["models"])}
    ranked = dict(sorted(converged.items(), key=lambda entry: not entry[1]))
    _comparison(ranked).to_csv(folder / "model_comparison.csv", index=False)
    row = {"model": candidate(ranked), "task": "", "n_answers_tested": 24, "verdict": verdict}
    row |= {"gain": 12.34, "gain_se": 2.5, "gain_per_answer": 0.5}
    if len(tasks) == 1:
        row |= {"n_answers_tested": 0, "gain": np.nan, "verdict": "not tested"}
    transfer = pd.DataFrame([row]).dropna(subset="model")
    transfer.to_csv(folder / "transfer.csv", index=False)
    advice = recommend(ranked, transfer, len(tasks), study["correct_with"], False)
    advice.write(folder / "recommendation.json")
    return study


def label_study(folder, fits=None, data=None, **config):
    """Three annotators label four items. Each model predicts its own items best."""
    study = _resolve(folder, "labels", config)
    fields = {"items": list("abcd"), "annotators": list("xyz"), "classes": ["cat", "dog", "owl"]}
    fields |= {"item": np.repeat(range(4), 3), "annotator": [0, 1, 2] * 4, "label": [0, 1, 2] * 4}
    labels = LabelData(**fields | (data or {}))
    labels.write(folder / "data/labels.csv", folder / "data/label_codebook.json")
    models = applicable_models(study["models"], len(labels.classes))
    recorded = _write_fits(folder, study, models, fits)
    ranked = sorted(models, key=lambda model: not recorded[model]["converged"])
    table = _comparison({model: recorded[model]["converged"] for model in ranked})
    table.to_csv(folder / "comparison.csv", index=False)
    elpd = pd.DataFrame(50 * np.eye(len(models)) - 51, columns=models)
    even = dict.fromkeys([*models, "majority_vote"], np.ones((1, 1)))
    recommend_labels(elpd, even, recorded, False).write(folder / "recommendation.json")
    return study


def record_run(folder, study, names=None, inputs=None, **versions):
    """Record a run that made the files `names`, or else all of them."""
    files = study_files(folder).paths
    open_run(folder, 1, study, inputs or {}, {"snakemake": "9.1"})
    leave_receipt(folder / "logs/job.log", [files[name] for name in names or files])
    receipt = folder / "logs/.receipts/job.json"
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"versions": versions}))
    note_progress(folder, [], [], ended=True)


def study_files(folder):
    found = (path for path in folder.rglob("*.*") if path.is_file())
    paths = {path.relative_to(folder).as_posix(): path for path in found}
    paths.pop("provenance.json", None)
    return StudyFiles(paths)


def section(folder, study):
    if "priors" in study:
        return rating_methods.methods_section(Results(study_files(folder), study), study)
    return label_methods.methods_section(LabelResult(study_files(folder)), study)


def text_and_references(folder, study):
    return [block.text for block in section(folder, study).blocks if isinstance(block, Copyable)]


def methods_text(root, make, name="study", tables=None, **settings):
    study = make(root / name, **settings)
    for file, table in (tables or {}).items():
        pd.DataFrame(table).to_csv(root / name / file, index=False)
    return text_and_references(root / name, study)[0]


def _resolve(folder, kind, config):
    (folder / "data").mkdir(parents=True)
    (source := folder.parent / "input.csv").touch()
    settings = resolve_settings({"studies": {"s": {kind: str(source)} | config}})
    return as_record((settings.studies | settings.label_studies)["s"])


def _write_fits(folder, study, models, changes):
    recorded = {}
    for model in models:
        own = dict((changes or {}).get(model, {}))
        recorded[model] = diagnostics(study["sampler"] | own.pop("sampler", {}), **own)
        (folder / model).mkdir()
        (folder / model / "diagnostics.json").write_text(json.dumps(recorded[model]))
    return recorded


def _comparison(ranked):
    table = pd.DataFrame({"task": "", "model": list(ranked), "converged": list(ranked.values())})
    return table.assign(elpd_diff=-10.0 * table.index, se_diff=3.0, pareto_k_high=0)
