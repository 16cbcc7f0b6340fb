# What each job asks for. Snakemake asks again once a job's inputs exist, so the tidy data are
# measured by then. None of this is in `params`, so a change reruns nothing.

from snakemake.resources import Resources

from mtirt.pipeline import resources as estimates


def job_facts(wildcards):
    study, model = study_of(wildcards), wildcards.get("model") or wildcards.get("label_model")
    return estimates.job_facts(study, folder_of(study), model)


def fit_priority(wildcards):
    return estimates.fit_priority(job_facts(wildcards))


def on_cluster():
    """A submitted job reads the workflow again, and must arrive at what was asked for it."""
    return workflow.non_local_exec or workflow.remote_exec


def growing(estimate):
    """Make `resources` from a function of a job's wildcards and threads."""

    def resource(name):
        return lambda wildcards, threads, attempt: (
            estimate(wildcards, threads).on_attempt(attempt)[name]
        )

    return {name: resource(name) for name in ("mem_mb", "runtime")}


def starting_at(mem_mb, runtime):
    return growing(lambda wildcards, threads: estimates.Request(mem_mb, runtime))


def for_sampling(request):
    return growing(lambda wildcards, threads: request(*job_facts(wildcards), threads))


FOR_TABLES = growing(lambda wildcards, _: estimates.table_request(job_facts(wildcards)[0]))
FOR_POSTERIOR = growing(lambda wildcards, _: estimates.posterior_request(*job_facts(wildcards)))
FOR_FIT = for_sampling(estimates.fit_request)
FOR_WARM_UP = for_sampling(estimates.warm_up_request)
FOR_CHAIN = for_sampling(estimates.chain_request)
FOR_LITTLE = {"mem_mb": 1000, "runtime": 10}
FOR_COMPILER = starting_at(mem_mb=3000, runtime=30)


def as_for_fit(given, name):
    """Whatever the user sets for `fit` holds for every rule that samples, unless that has its own."""
    merged = Resources()
    for rule_name in ("fit", name):
        merged.update(given.get(rule_name, {}))
    return merged


if "fit" in (GIVEN := workflow.resource_settings.overwrite_resources):
    workflow.resource_settings.overwrite_resources = dict(GIVEN) | {
        name: as_for_fit(GIVEN, name) for name in estimates.SAMPLING_RULES
    }


def sampling_threads(wildcards, rulename, chains):
    cores = workflow.resource_settings.cores
    if on_cluster() or not cores or workflow.dag is None:
        return estimates.useful_threads(job_facts(wildcards), chains)
    # The parts of one fit follow each other, so only a job's like compete with it.
    rivals = estimates.WHOLE_FITS if rulename in estimates.WHOLE_FITS else (rulename,)
    fits = sum(job.rule.name in rivals for job in workflow.dag.needrun_jobs())
    return estimates.shared_threads(job_facts(wildcards), chains, cores, fits)


def fit_threads(wildcards, rulename):
    return sampling_threads(wildcards, rulename, study_of(wildcards).sampler.chains)


def chain_threads(wildcards, rulename):
    return sampling_threads(wildcards, rulename, 1)


def every_local_core(wildcards):
    """A job that takes them all starts only after those of a higher priority have passed.

    Waiting for the other studies' data as ancient() inputs is no alternative: when such an input
    is out of date, Snakemake skips the jobs that follow it and reports success.
    """
    return 1 if workflow.non_local_exec else 1024  # Snakemake lowers this to --cores
