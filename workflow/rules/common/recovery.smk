# Let the same plain command finish after a kill or a failure.
#
# Snakemake's own hooks come after it has refused a stale lock, and a profile is not found from
# every entry point. So three of its steps are wrapped; tests/faults tries them on each version.

from mtirt.pipeline.runs import RUN_VARIABLE
from mtirt.pipeline.runs import registered_run
from mtirt.pipeline.runs import take_over


def around_the_run(lock):
    """Snakemake holds its lock from before the first job until after its own last message."""

    @contextmanager
    def locked():
        with registered_run(workflow.persistence.path / "mtirt-runs") as record:
            take_over(record, clear_locks)
            # After --immediate-submit the run ends, and its jobs must go on.
            if record.exists() and not workflow.remote_execution_settings.immediate_submit:
                os.environ.update({RUN_VARIABLE: str(record)})
            with lock(), recorded_provenance():
                try:
                    yield
                finally:
                    tell_outcome()

    @contextmanager
    def and_after_a_crash():
        try:
            with locked():
                yield
        finally:
            go_on_without_crashed_models()

    return and_after_a_crash


def clear_locks():
    """Do as --unlock does. That removes the locks' folder too, which this run still needs."""
    logger.warning("The last run here was killed. Going on from its finished files.")
    workflow.persistence.cleanup_locks()
    (workflow.persistence.path / "locks").mkdir(exist_ok=True)


def with_recovery(build_dag):
    def build():
        executes = workflow.executor_plugin is not None
        if executes and not workflow.execution_settings.ignore_incomplete:
            workflow.dag_settings.force_incomplete = True
        workflow.dag.update_needrun = by_the_records(workflow.dag.update_needrun)
        if os.getenv(crashes.VARIABLE):  # the first run has done what was forced
            workflow.dag.forcerules.clear()
            workflow.dag.forcefiles.clear()
        if executes and not workflow.dryrun:
            workflow.persistence.lock = around_the_run(workflow.persistence.lock)
        build_dag()

    return build


if workflow.is_main_process:
    workflow._build_dag = with_recovery(workflow._build_dag)
