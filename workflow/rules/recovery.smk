# Let the same plain command finish after a kill or a failure.
#
# Snakemake's own hooks come after it has refused a stale lock, and a profile is not found from
# every entry point. So three of its steps are wrapped; tests/faults tries them on each version.

from mtirt.faults.orphans import RUN_VARIABLE
from mtirt.faults.runs import killed_runs, registered_run


def was_left_undone(job):
    """Say whether the job was tried after the files that follow it were made, and gave nothing.

    Snakemake takes such an output for one that the user deleted, and the old files for current.
    """
    if all(file.exists() for file in lasting_outputs([job])):
        return False
    later = [file for file in lasting_outputs(workflow.dag.depending[job]) if file.exists()]
    logs = [Path(log) for log in job.log]
    return any(
        not log.exists() or log.stat().st_mtime > file.stat().st_mtime
        for log in logs
        for file in later
    )


def with_interrupted_jobs(update_needrun):
    """Snakemake's own search for incomplete files misses the jobs behind a checkpoint."""

    async def update(*args, **kwargs):
        dag = workflow.dag
        for job in dag.jobs:
            if studies_of([job]) and not dag.finished(job):
                if was_left_undone(job) or await workflow.persistence.incomplete(job):
                    dag.forcefiles.update(job.output)
        await update_needrun(*args, **kwargs)

    return update


def with_takeover(lock):
    @contextmanager
    def locked():
        with registered_run(workflow.persistence.path / "mtirt-runs") as record:
            if killed := killed_runs(record):
                logger.warning("The last run here was killed. Going on from its finished files.")
                clear_locks()
                for other in killed:
                    other.unlink(missing_ok=True)
            # After --immediate-submit the run ends, and its jobs must go on.
            if record.exists() and not workflow.remote_execution_settings.immediate_submit:
                os.environ.update({RUN_VARIABLE: str(record)})
            with lock(), recorded_provenance():
                yield

    return locked


def clear_locks():
    """Do as --unlock does. That removes the locks' folder too, which this run still needs."""
    workflow.persistence.cleanup_locks()
    (workflow.persistence.path / "locks").mkdir(exist_ok=True)


def with_recovery(build_dag):
    def build():
        executes = workflow.executor_plugin is not None
        if executes and not workflow.execution_settings.ignore_incomplete:
            workflow.dag_settings.force_incomplete = True
            workflow.dag.update_needrun = with_interrupted_jobs(workflow.dag.update_needrun)
        if executes and not workflow.dryrun:
            workflow.persistence.lock = with_takeover(workflow.persistence.lock)
        build_dag()

    return build


if workflow.is_main_process:
    workflow._build_dag = with_recovery(workflow._build_dag)
