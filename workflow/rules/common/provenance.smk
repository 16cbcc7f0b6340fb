# Keep each study's provenance.json. It is no job's output, since a failed run must write it too.

from contextlib import contextmanager
from importlib.metadata import version

from mtirt.pipeline.outcome import Progress
from mtirt.pipeline.outcome import open_runs
from mtirt.pipeline.outcome import studies_with


def lasting_outputs(jobs):
    return {Path(file) for job in jobs for file in job.output if not file.flags.get("temp")}


def studies_of(jobs):
    return studies_with({Path(file) for job in jobs for file in job.output}, SETTINGS)


def progress_so_far():
    dag = workflow.dag
    return Progress.of(lasting_outputs(dag.jobs), lasting_outputs(dag.needrun_jobs()))


@contextmanager
def recorded_provenance():
    folders = studies_of(workflow.dag.jobs)
    try:
        open_records()
        open_runs(studies_of(workflow.dag.needrun_jobs()), {"snakemake": version("snakemake")})
        progress_so_far().note(folders, ended=False)
    except OSError as error:
        raise WorkflowError(f"No job was started: {error}. Mend this, and run again.") from None
    try:
        yield
    finally:
        close_records()
        try:
            progress_so_far().note(folders, ended=True)
        except OSError as error:
            logger.warning(f"provenance.json is left for the next run to update: {error}.")
