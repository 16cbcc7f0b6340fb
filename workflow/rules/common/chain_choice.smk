# Whether a fit is one job, or several: warm_up, sample_chain and gather_chains.

from functools import cache


@cache  # The answer must not change while jobs write the files that it rests on.
def has_separate_chains(name, model):
    folder = SETTINGS.results / name
    return estimates.separates_chains(STUDIES[name], folder, SETTINGS.separate_chains, on_cluster())


def unless_chains_are_separate(wildcards):
    """An input that no rule makes sends Snakemake from `fit` to the next rule, `gather_chains`."""
    if workflow.remote_exec or not has_separate_chains(wildcards.study, wildcards.model):
        return {}
    return {"never_made": SETTINGS.results / wildcards.study / wildcards.model / "chains/none"}
