# After a model has crashed, make the study's tables and report from the others.
#
# A run's jobs are fixed once it has begun, so the same command is run once more without the model.
# The exit code stays that of the failure, and the next run tries the model again.

import subprocess


def go_on_without_crashed_models():
    scheduler, jobs = workflow.scheduler, workflow.dag.jobs
    if scheduler is None or not scheduler._errors or scheduler._user_kill:
        return
    # The command of a host workflow, or of a script, does more than build studies.
    if (
        not crashes.is_own_command(sys.argv[0])
        or set(filter(lambda j: j.output, jobs)) - recipes_of(jobs).keys()
    ):
        return
    planned_files = lasting_outputs(jobs)
    crashed = crashes.crashed_models(SETTINGS, failed_logs(), planned_files)
    if crashed:
        logger.warning("Going on without the models that crashed, to write the report.")
        variables = os.environ | {crashes.VARIABLE: crashed}
        command = [sys.executable, *sys.orig_argv[1:]]
        subprocess.run(command, cwd=workflow.workdir_init, env=variables)
