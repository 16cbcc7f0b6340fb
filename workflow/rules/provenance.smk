# Keep each study's provenance.json. It is no rule's output, since a failed run must write it too.

from contextlib import contextmanager
from importlib.metadata import version

from mtirt.faults.unfinished import unfinished_message
from mtirt.provenance import note_progress, open_run, sha256


def input_checksums(study):
    source = study.source
    if isinstance(source, RatingsFile):
        downloads = {each.url: each.sha256 for each in source.sources if each.url}
        return downloads | {file: sha256(file) for each in source.sources for file in each.files}
    if isinstance(source, LabelsFile):
        files = [*source.files, source.known, source.predictors, study.gold]
        return {file: sha256(file) for file in files if file}
    return {}


def lasting_outputs(jobs):
    return {Path(file) for job in jobs for file in job.output if not file.flags.get("temp")}


def behind_checkpoints(to_do):
    """A two-class model has no jobs until the classes are read anew, but it may have old files."""
    studies = [file.parents[1] for file in to_do if file.name == "applicable_models.json"]
    folders = [study / model for study in studies for model in TWO_CLASS_MODELS]
    return {file for folder in folders for file in folder.glob("[!.]*")}


def files_to_do_and_current():
    to_do = lasting_outputs(workflow.dag.needrun_jobs())
    to_do |= behind_checkpoints(to_do)
    return to_do, lasting_outputs(workflow.dag.jobs) - to_do


def note_study_progress(folders, ended):
    to_do, current = files_to_do_and_current()
    for folder in folders:
        note_progress(folder, to_do, current, ended)


def studies_of(jobs):
    files = {Path(file) for job in jobs for file in job.output}
    folders = {SETTINGS.results / name: study for name, study in (STUDIES | LABEL_STUDIES).items()}
    return {
        folder: study
        for folder, study in folders.items()
        if any(file.is_relative_to(folder) for file in files)
    }


def report_unfinished():
    for folder in studies_of(workflow.dag.needrun_jobs()):
        to_do, current = files_to_do_and_current()
        failed = [
            job
            for group in workflow.scheduler.failed
            for job in (group.jobs if group.is_group() else [group])
        ]
        logs = [Path(log) for job in failed for log in job.log]
        logger.error(unfinished_message(folder, to_do, current, logs))


@contextmanager
def recorded_provenance():
    studies = studies_of(workflow.dag.jobs)
    try:
        for folder, study in studies_of(workflow.dag.needrun_jobs()).items():
            versions = {"snakemake": version("snakemake")}
            open_run(folder, study.sampler.seed, asdict(study), input_checksums(study), versions)
        note_study_progress(studies, ended=False)
    except OSError as error:
        raise WorkflowError(f"No job was started: {error}. Mend this, and run again.") from None
    try:
        yield
    finally:
        if workflow.scheduler and workflow.scheduler.failed:
            report_unfinished()
        try:
            note_study_progress(studies, ended=True)
        except OSError as error:
            logger.warning(f"provenance.json is left for the next run to update: {error}.")
