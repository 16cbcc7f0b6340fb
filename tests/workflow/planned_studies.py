"""Studies whose jobs are planned, or done one by one without the workflow."""

from dataclasses import replace
from functools import cache

from mtirt.pipeline.files import LABELS, RATINGS, Files
from mtirt.pipeline.settings import resolve_settings
from mtirt.pipeline.studies import every_study

QUICK = {"simulate": {"design": "quick"}}
ICE_CREAM = {"simulate": {"design": "ice_cream"}}
# The rules of a study with groups and both figures, by what they depend on.
STYLE = {"measure_style", "fig2", "fig3"}
GROUPS = {"contrast_groups", "group_figure", "workbook"}
CHECKS = {"check_fit", "check_priors", "draw_checks", "summarise_checks"}
EVIDENCE = {"category_curves", "draw_evidence"}
SCORES = {"score", "judge_scores", "tabulate_persons"}
DECISION = {"decide", "explain_decision", *SCORES, *GROUPS, *CHECKS, *EVIDENCE}
AFTER_FIT = {"predict", "summarise", "measure", "table3", *STYLE, *DECISION}


def settings_of(**config):
    return resolve_settings({"studies": {"s": QUICK}} | config)


def study_of(entry, **more):
    return every_study(settings_of(studies={"s": entry | more}))["s"]


def write(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


def own_ratings(folder, **more):
    file = write(folder / "r.csv", "person,item,rating,site\n")
    return study_of({"ratings": str(file), "tasks": {"t": {"scale": [1, 5]}}} | more)


def own_labels(folder, **more):
    return study_of({"labels": str(write(folder / "l.csv", "item,annotator,label\n"))} | more)


@cache
def _default(design):
    return study_of({"simulate": {"design": design}})


def rating_study(*models, **fields):
    return replace(_default("quick"), models=list(models), **fields)


def label_study(*models, **fields):
    return replace(_default("ice_cream"), models=list(models), **fields)


def do(job, threads=1):
    """Do a job's work, without a log or a record, and return its outputs."""
    paths = {name: job.folder / name for name in (*job.inputs, *job.outputs)}
    for name in job.outputs:
        paths[name].parent.mkdir(parents=True, exist_ok=True)
    job.work(Files(job.folder, paths, threads))
    return [paths[name] for name in job.outputs]


def write_data(data, folder):
    """Put ratings or labels where a study's jobs look for them."""
    (folder / "data").mkdir(parents=True, exist_ok=True)
    data.write(*(folder / name for name in (RATINGS if hasattr(data, "ratings") else LABELS)))
