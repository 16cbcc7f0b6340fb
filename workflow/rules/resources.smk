# What each job asks for. Snakemake asks again once a job's inputs exist, so the tidy data are
# measured by then. None of this is in `params`, so a change reruns nothing.

import psutil

from mtirt import resources as estimates
from mtirt.data_size import label_study_size, rating_study_size

WHOLE_FITS = ("fit", "fit_fold", "prior_refit", "fit_labels")


def on_cluster():
    """A submitted job reads the workflow again, and must arrive at what was asked for it."""
    return workflow.non_local_exec or workflow.remote_exec


def study_of(wildcards):
    name = wildcards.get("study")
    return STUDIES[name] if name else LABEL_STUDIES[wildcards.label_study]


def size_of(study):
    data = SETTINGS.results / study.name / "data"
    if study.name in STUDIES:
        return rating_study_size(study, data / "ratings.csv", data / "codebook.json")
    return label_study_size(study, data / "labels.csv", data / "label_codebook.json")


def model_of(wildcards):
    """Return the job's model or, if it has none of its own, the study's largest."""
    study = study_of(wildcards)
    table = MODELS if study.name in STUDIES else LABEL_MODELS
    own = wildcards.get("model") or wildcards.get("label_model")
    models = [table[name] for name in ([own] if own else study.models)]
    return max(models, key=lambda model: estimates.parameters(size_of(study), model))


def job_facts(wildcards):
    study = study_of(wildcards)
    return size_of(study), model_of(wildcards), study.sampler


def growing(estimate):
    """Make a rule's `resources` from a function of its wildcards and threads."""

    def resource(name):
        return lambda wildcards, threads, attempt: (
            estimate(wildcards, threads).on_attempt(attempt)[name]
        )

    return {name: resource(name) for name in ("mem_mb", "runtime")}


def starting_at(mem_mb, runtime):
    return growing(lambda wildcards, threads: estimates.Request(mem_mb, runtime))


def for_sampling(request):
    return growing(lambda wildcards, threads: request(*job_facts(wildcards), threads))


FOR_TABLES = growing(lambda wildcards, _: estimates.table_request(size_of(study_of(wildcards))))
FOR_POSTERIOR = growing(lambda wildcards, _: estimates.posterior_request(*job_facts(wildcards)))
FOR_FIT = for_sampling(estimates.fit_request)
FOR_WARM_UP = for_sampling(estimates.warm_up_request)
FOR_CHAIN = for_sampling(estimates.chain_request)
FOR_COMPILER = starting_at(mem_mb=3000, runtime=30)


def sampling_threads(wildcards, rulename, chains):
    size, model, sampler = job_facts(wildcards)
    a_chain = estimates.threads_a_chain(size, model)
    cores = workflow.resource_settings.cores
    if on_cluster() or not cores or workflow.dag is None:
        return chains * a_chain
    # The parts of one fit follow each other, so only a job's like compete with it.
    rivals = WHOLE_FITS if rulename in WHOLE_FITS else (rulename,)
    fits = sum(job.rule.name in rivals for job in workflow.dag.needrun_jobs())
    needed = estimates.fit_request(size, model, sampler, 1).mem_mb
    room = int(psutil.virtual_memory().total / 1e6 / needed)
    return estimates.local_threads(cores, fits, room, chains, a_chain)


def fit_threads(wildcards, rulename):
    return sampling_threads(wildcards, rulename, study_of(wildcards).sampler.chains)


def chain_threads(wildcards, rulename):
    return sampling_threads(wildcards, rulename, 1)


def fit_priority(wildcards):
    """Fits go before the short jobs and the slowest first, so that no core idles at the end."""
    return 10 + estimates.slowness(model_of(wildcards))
