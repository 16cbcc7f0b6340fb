from snakemake.io import IOFile

WARM_STATE = MODEL / "chains/warm.pickle"


@cache  # The answer must not change while jobs write the files that it rests on.
def has_separate_chains(name, model):
    # A finished fit stays with the rule that made it. Under the other it would count as changed.
    posterior = SETTINGS.results / name / model / "posterior.nc"
    if posterior.exists():
        made_by = workflow.persistence.rule(IOFile(str(posterior), rules.fit.rule))
        return made_by == rules.gather_chains.rule.name  # a module may have renamed it
    if SETTINGS.separate_chains != "auto":
        return SETTINGS.separate_chains
    study = STUDIES[name]
    return on_cluster() and estimates.worth_separate_chains(size_of(study), study.sampler)


def unless_chains_are_separate(wildcards):
    """An input that no rule makes sends Snakemake from `fit` to the next rule, `gather_chains`."""
    if workflow.remote_exec or not has_separate_chains(wildcards.study, wildcards.model):
        return {}
    return {"never_made": SETTINGS.results / wildcards.study / wildcards.model / "chains/none"}


def each_chain(wildcards):
    folder = SETTINGS.results / wildcards.study / wildcards.model / "chains"
    numbers = range(1, STUDIES[wildcards.study].sampler.chains + 1)
    return {f"chains.{chain}": folder / f"chain{chain}.pickle" for chain in numbers}


def chain_settings(wildcards):
    return {"chain": int(wildcards.chain)}
