# Have Snakemake go by the records in the results. Its own dates and metadata are lost in a copy, and
# know nothing of a run from another folder. It is steered only through inputs, dates and hooks:
#
# - Every job has the input NOW, which is newer than any result. It is `ancient` unless the records
#   say that the job is outdated.
# - Results that the records call current are dated after their inputs.
# - Outputs are marked `update`, so a job that is run for nothing finds them there, and keeps them.

from importlib.metadata import version
from uuid import uuid4

from mtirt.pipeline.claims import Claim
from mtirt.pipeline.progress import Progress

NOW = ".snakemake/mtirt/now"

# A job on a cluster reads this file again, and is no run of its own.
if workflow.is_main_process:
    RUN = runs.this_run(Path.cwd())
    PROGRESS = RUN.studies = {}
    Path(NOW).write_text(uuid4().hex)
    STARTED = os.path.getmtime(NOW)


def progress_of(job):
    if job.folder not in PROGRESS:
        flags = workflow.dag_settings
        forced = flags.forceall or flags.forcerun or flags.forcetargets
        # After a crash, the first pass has done what was forced.
        claim = Claim(bool(forced) and not runs.crashed_models())
        programs = {"snakemake": version("snakemake")}
        PROGRESS[job.folder] = Progress(job.study, job.folder, claim, CONFIG_FILES, programs)
        PROGRESS[job.folder].settle_dates(Path(HERE, "scripts/run_job.py"), STARTED)
    return PROGRESS[job.folder]


def by_the_records(job):
    """Return the input NOW, as this job needs it. A module has no hooks, so the run opens here."""
    if not workflow.is_main_process:
        return local(ancient(NOW))
    if workflow.executor_plugin and not workflow.dryrun and not workflow.touch:
        try:
            progress_of(job).ask(job)
        except InputError as error:
            sys.exit(str(error))
        except OSError as error:
            sys.exit(f"No job was started: {error}. Mend this, and run again.")
        # After --immediate-submit the run ends, and its jobs must go on.
        if not workflow.remote_execution_settings.immediate_submit:
            RUN.take_jobs_along()
    if not progress_of(job).is_outdated(job):
        return local(ancient(NOW))
    progress_of(job).date_before(job, STARTED)
    return local(NOW)


def end_the_run(succeeded):
    for progress in PROGRESS.values():
        try:
            progress.end(succeeded)
        except OSError as error:
            logger.warning(f"provenance.json is left for the next run to update: {error}.")
    for level, message in RUN.last_words(succeeded):
        logger.log(level, message, extra={"from_mtirt": True})


onstart:
    RUN.watch_for_interrupts()
    for progress in PROGRESS.values():
        progress.set_out()


onsuccess:
    if not workflow.remote_execution_settings.immediate_submit:
        end_the_run(succeeded=True)


onerror:
    end_the_run(succeeded=False)
    # The command of a workflow that includes this one does more than build studies.
    if all(each.script == RUN_JOB for each in workflow.rules if each.output):
        RUN.go_on_without_crashed_models(workflow.workdir_init)
