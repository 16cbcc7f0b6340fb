# Join a rule to the Python function of its name, which plans its inputs, settings and work.
# The inputs of every rule pass through `inputs_of`, and the outputs through `made`.

from contextlib import suppress
from dataclasses import replace

from mtirt.core.files import write_whole
from mtirt.core.outputs import figure_files, find
from mtirt.io.records import digest, is_means
from mtirt.labels import outputs as label_outputs
from mtirt.locations import cache_folder
from mtirt.pipeline import label_jobs, rating_jobs, simulation_jobs
from mtirt.pipeline.jobs import Plan
from mtirt.ratings import outputs as rating_outputs


report: "../../report/workflow.rst"


RUN_JOB = "../scripts/run_job.py"
TABLES = {STUDY: rating_outputs.OUTPUTS, LABEL_STUDY: label_outputs.OUTPUTS}
CATEGORIES = {".html": "Reports", ".csv": "Tables", ".png": "Figures"}
# A host workflow may put a prefix before every path.
with_prefix = workflow.modifier.path_modifier.replace_prefix


def study_of(wildcards):
    name = wildcards.get("study")
    return STUDIES[name] if name else LABEL_STUDIES[wildcards.label_study]


def folder_of(study):
    return SETTINGS.results / study.name


def plan_of(function):
    """The function gets the study, its folder, and the rule's other wildcards."""

    def plan(wildcards):
        others = dict(wildcards.items())
        if simulation := others.pop("simulation", None):
            return Plan(function, SETTINGS, SETTINGS.results / simulation, others)
        study = study_of(wildcards)
        del others["study" if "study" in others else "label_study"]
        return Plan(function, study, folder_of(study), others)

    return plan


def inputs_of(function):
    def inputs(wildcards):
        job = plan_of(function)(wildcards).job()
        # In an input, braces and angle brackets are placeholders. Checksums cover such files.
        own = [file for file in job.user_files if not set(file) & set("{}<>")]
        now = by_the_records(replace(job, folder=Path(with_prefix(str(job.folder)))))
        return [*(job.folder / name for name in job.inputs), *map(local, own), now]

    return inputs


def made(folder, *names):
    """Those outputs that have a title in their study's table are shown by `snakemake --report`."""
    rows = [find(TABLES.get(folder, []), name) for name in names]
    files = [folder / name for name in names]
    files = [shown(file, row) if row.title else file for file, row in zip(files, rows)]
    return [file if is_means(name) else update(file) for file, name in zip(files, names)]


def shown(file, row):
    # Snakemake takes a caption only as a file. Users' text goes into labels, which are no markup.
    caption = cache_folder() / "captions" / f"{digest(row.about)}.rst"
    with suppress(OSError):
        if not caption.exists():
            write_whole(caption, f"{row.about}\n")
    name = lambda wildcards: studies.shown_name(study_of(wildcards))
    return report(
        file,
        caption=str(caption) if caption.exists() else None,
        category=CATEGORIES[file.suffix],
        subcategory=name,
        labels=lambda wildcards: {"Study": name(wildcards), "Shows": row.title},
    )
