# A fit in parts, which gives the numbers of the rule `fit`. `separate_chains` chooses between them.

# A workflow that uses this one as a module may leave either out.
if all(map(workflow.modifier.avail_rulename, ("fit", "gather_chains"))):

    ruleorder: fit > gather_chains


WARM_STATE = MODEL / "chains/warm.pickle"


rule warm_up:
    """Do the part of the warm-up that the chains share."""
    input:
        **TIDY_DATA,
        wait_for=STUDY / "stan/ratings.json",
    output:
        state=temp(WARM_STATE),
    log:
        STUDY / "logs/warm_up.{model}.log",
    benchmark:
        STUDY / "benchmarks/warm_up.{model}.tsv"
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_WARM_UP,
    params:
        call=library("mtirt.ratings.fit.separate.warm_up", versions.RATING_MODELS),
        settings=job_settings(common_settings.fit),
    script:
        "../../scripts/call_library.py"


rule sample_chain:
    """Sample one chain."""
    input:
        state=WARM_STATE,
    output:
        draws=temp(MODEL / "chains/chain{chain}.pickle"),
    log:
        STUDY / "logs/sample_chain.{model}.{chain}.log",
    benchmark:
        STUDY / "benchmarks/sample_chain.{model}.{chain}.tsv"
    wildcard_constraints:
        chain=r"[1-9]\d*",
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: chain_threads
    resources:
        **FOR_CHAIN,
    params:
        call=library("mtirt.ratings.fit.separate.sample_chain", versions.RATING_MODELS),
        settings=job_settings(rating_settings.sample_chain),
    script:
        "../../scripts/call_library.py"


rule gather_chains:
    """Judge the chains together, and sample for longer if they have not converged."""
    input:
        unpack(study_files(rating_files.chains)),
        **TIDY_DATA,
        state=WARM_STATE,
        wait_for=STUDY / "stan/ratings.json",
    output:
        posterior=MODEL / "posterior.nc",
        diagnostics=MODEL / "diagnostics.json",
    log:
        STUDY / "logs/gather_chains.{model}.log",
    benchmark:
        STUDY / "benchmarks/gather_chains.{model}.tsv"
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        call=library("mtirt.ratings.fit.separate.gather_chains", versions.RATING_MODELS),
        settings=job_settings(common_settings.fit),
    script:
        "../../scripts/call_library.py"
