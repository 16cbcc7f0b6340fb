"""Studies whose jobs are planned, and never run."""

from mtirt.labels.data.designs import LABEL_DESIGNS
from mtirt.pipeline.settings import resolve_settings
from mtirt.pipeline.studies import every_study
from mtirt.ratings.data.designs import DESIGNS

QUICK = {"simulate": {"design": "quick"}}
ICE_CREAM = {"simulate": {"design": "ice_cream"}}


def settings_of(**config):
    designs = {name: design.main_tasks for name, design in DESIGNS.items()}
    return resolve_settings({"studies": {"s": QUICK}} | config, designs, (), list(LABEL_DESIGNS))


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
