# Go by the records in the results, and not by dates or by .snakemake/. Those are lost in a copy,
# know nothing of a run from another folder, and change with every upgrade.

from contextlib import contextmanager, suppress

from mtirt.io.records import keep_earlier
from mtirt.pipeline.outcome import request_of
from mtirt.io.records import discard_aside
from mtirt.io.records import is_means

CURRENT_JOBS = set()  # those whose outputs were last found current
PREPARED = set()  # the logs of the jobs that are ready to replace their outputs
KEPT_COPIES = []


def is_own(job):
    """A host workflow has jobs of its own, and may put a prefix before the paths of ours."""
    plan = job.params.get("plan")
    return isinstance(plan, Plan) and Path(job.log[0]).parents[1] == plan.folder


def recipes_of(jobs):
    recipes = {job: job.params.plan.job().recipe for job in jobs if is_own(job)}
    return {job: each for job, each in recipes.items() if each.folder.parent == SETTINGS.results}


def is_forced(job):
    dag = workflow.dag
    by_rule = job.rule in dag.forcerules and job not in dag.omitforce
    return by_rule or not dag.forcefiles.isdisjoint(job.output)


@contextmanager
def decided(due, current):
    """Snakemake's own search for work then takes these jobs, and passes over those."""
    dag = workflow.dag
    files = {file for job in due for file in job.output} - dag.forcefiles
    dag.forcefiles.update(files)
    dag._finished.update(current)
    try:
        yield
    finally:
        dag.forcefiles.difference_update(files)
        dag._finished.difference_update(current)
        dag._len = len(dag._finished | dag._needrun)


def by_the_records(update_needrun):
    async def update(*args, **kwargs):
        dag = workflow.dag
        recipes = recipes_of(job for job in dag.jobs if not dag.finished(job))
        means = {job for job, recipe in recipes.items() if all(map(is_means, recipe.outputs))}
        results = recipes.keys() - means
        unrecorded = {job for job, recipe in recipes.items() if not recipe.is_recorded()}
        due = {job for job in results if job in unrecorded or is_forced(job) or dag.needrun(job)}
        while True:
            due = results.intersection(dag.bfs(dag.depending, *due))
            # What is recorded and was deleted is left to Snakemake, to make if it is needed.
            current = {job for job in results - due if all(map(os.path.exists, job.output))}
            serving = {
                job for job in means if not current.issuperset(dag.depending[job].keys() & results)
            }
            idle = {job for job in means - serving if dag.depending[job] and not is_forced(job)}
            # The program is checked before any new fit. Finished chains outlast a kill.
            anew = {j for j in serving if j in unrecorded or lasting_outputs([j])}
            with decided(due | anew, current | idle):
                await update_needrun(*args, **kwargs)
            woken = {
                j for j in current if any(map(dag.needrun, dag.dependencies[j].keys() - means))
            }
            if not woken:
                break
            due |= woken
        CURRENT_JOBS.clear()
        CURRENT_JOBS.update(current)
        if PREPARED:  # a host's checkpoint has brought further jobs
            prepare_jobs()
            confirm_current()

    return update


def prepare_jobs():
    """Keep what the jobs would delete."""
    due = {} if workflow.touch else recipes_of(workflow.dag.needrun_jobs())
    due = {job: recipe for job, recipe in due.items() if job.log[0] not in PREPARED}
    PREPARED.update(job.log[0] for job in due)
    for folder in dict.fromkeys(recipe.folder for recipe in due.values()):
        own = (recipe for recipe in due.values() if recipe.folder == folder)
        if copy := keep_earlier(folder, [n for r in own for n in r.made_by_another_version()]):
            KEPT_COPIES.append(copy)
            logger.warning(last_words.earlier_results(copy))
    for job, recipe in due.items():
        recipe.set_aside(reusable=not is_forced(job))


def confirm_current():
    for recipe in recipes_of(CURRENT_JOBS).values():
        recipe.confirm()


def open_records():
    prepare_jobs()
    # Results that need nothing may be read-only.
    with suppress(*[OSError] * (not PREPARED)):
        for folder, study in studies_of(workflow.dag.jobs).items():
            request_of(study, folder, CONFIG_FILES).write(folder)
        confirm_current()


def close_records():
    if workflow.remote_execution_settings.immediate_submit or any(workflow.dag.needrun_jobs()):
        return  # what was set aside may yet be taken back
    for folder in {Path(log).parent.parent for log in PREPARED}:
        discard_aside(folder)
