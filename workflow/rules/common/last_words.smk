# What the terminal says when a run ends. `onsuccess` cannot tell the findings: it is skipped when
# there is nothing to do, when another study has failed, and in a module.

from mtirt.pipeline.outcome import unfinished_message
from mtirt.pipeline import outcome as last_words


def failed_logs():
    groups = workflow.scheduler.failed
    jobs = (job for group in groups for job in (group.jobs if group.is_group() else [group]))
    return [Path(log) for job in jobs for log in job.log]


def finished_means_current():
    """With these flags a job counts as finished although it, or one before it, has not run."""
    return not (
        workflow.touch
        or workflow.remote_execution_settings.immediate_submit
        or workflow.dag_settings.allowed_rules
    )


def tell_findings(progress):
    # A host workflow reads this file once for each of its `use` statements.
    told = vars(workflow).setdefault("mtirt_told", set())
    folders = [folder for folder in studies_of(workflow.dag.jobs) if folder not in told]
    told.update(folders)
    for message in last_words.findings(folders, progress.current):
        logger.info(message)


def tell_outcome():
    if workflow.scheduler is None:  # the run ended before it knew what is up to date
        return
    for copy in KEPT_COPIES:
        logger.warning(last_words.earlier_results(copy))
    progress = progress_so_far()
    if finished_means_current():
        tell_findings(progress)
    if workflow.scheduler.failed:
        for folder in studies_of(workflow.dag.needrun_jobs()):
            logger.error(
                unfinished_message(folder, progress.to_do, progress.current, failed_logs())
            )


onsuccess:
    for warning in last_words.leftover_warnings(SETTINGS):
        logger.warning(warning)
