"""The memory, time and threads that a job asks for. No result depends on them.

Requests are generous: a job that passes its limit on a cluster loses all its work.
"""

import math
from dataclasses import dataclass

from mtirt.data_size import Size
from mtirt.labels.models import LabelModel
from mtirt.models import Model
from mtirt.settings.fitting import Sampler

_SEPARATE_CHAINS_FROM = 250_000  # ratings
_RATINGS_A_THREAD = 50_000
_MOST_THREADS_A_CHAIN = 16
_GRADIENTS_AN_ITERATION = 60
_LONGER = 4  # a fit that has not converged goes on, to at most this many times the draws
_SLOW_NODE = 2
_BASE_MB = 800  # Python, and the Snakemake processes around a cluster job
_BASE_MINUTES = 10


@dataclass(frozen=True)
class Request:
    mem_mb: float
    runtime: float  # minutes

    def on_attempt(self, attempt: int) -> dict[str, int]:
        """Double both with each attempt, since an executor does not say which ran out."""
        factor = 2 ** (attempt - 1)
        return {
            "mem_mb": 100 * math.ceil(self.mem_mb / 100) * factor,
            "runtime": math.ceil(self.runtime) * factor,
        }


def parameters(size: Size, model: Model | LabelModel) -> float:
    """Count the values that are stored for a draw."""
    if isinstance(model, LabelModel):
        effects = model.has_difficulty * (size.categories if model.by_class else 1)
        return size.persons * size.categories**2 + size.items * effects
    styles = (model.tutz + 2 * model.jonas) * (1 if model.multitask else size.traits)
    return size.items * (size.categories - 1 + model.slopes) + size.persons * (size.traits + styles)


def gradient_seconds(size: Size, model: Model | LabelModel) -> float:
    if isinstance(model, LabelModel):
        # Some models integrate each item's difficulty over a grid.
        each_rating = 10 * size.categories * (30 if model.has_difficulty else 1)
    else:
        each_rating = 25 if model.jonas else 15
    return 1e-9 * (each_rating * size.ratings + 60 * parameters(size, model))


def slowness(model: Model | LabelModel) -> int:
    """Rank the models from 0 to 8 by the time that a fit usually takes."""
    if isinstance(model, LabelModel):
        return 4 * model.has_difficulty + 2 * model.exponential + model.by_class
    return 4 * model.jonas + 3 * model.slopes + model.tutz


def table_request(size: Size) -> Request:
    """For a job that holds tables with a row for each rating."""
    return Request(_BASE_MB + 1e-3 * size.ratings, _BASE_MINUTES + 200e-6 * size.ratings / 60)


def posterior_request(size: Size, model: Model | LabelModel, sampler: Sampler) -> Request:
    """For a job that passes over every rating in every draw."""
    draws, tables = sampler.chains * sampler.draws, table_request(size)
    each_rating = 120e-9 * (size.categories if isinstance(model, LabelModel) else 1)
    seconds = _SLOW_NODE * _LONGER * each_rating * size.ratings * draws
    megabytes = 8e-6 * draws * parameters(size, model)
    return Request(tables.mem_mb + megabytes, tables.runtime + seconds / 60)


def fit_request(size: Size, model: Model | LabelModel, sampler: Sampler, threads: int) -> Request:
    """For a whole fit, with room for its longer second try."""
    megabytes = _LONGER * 12e-6 * sampler.chains * sampler.draws * parameters(size, model)
    iterations = (1 + _LONGER) * (sampler.warmup + sampler.draws)
    return _sampling(size, model, megabytes, iterations, sampler.chains, threads)


def warm_up_request(size: Size, model: Model, sampler: Sampler, threads: int) -> Request:
    megabytes = 24e-6 * sampler.chains * sampler.warmup * parameters(size, model)
    # Early iterations take more steps than later ones.
    return _sampling(size, model, megabytes, 3 * sampler.warmup, sampler.chains, threads)


def chain_request(size: Size, model: Model, sampler: Sampler, threads: int) -> Request:
    megabytes = 24e-6 * sampler.draws * parameters(size, model)
    return _sampling(size, model, megabytes, sampler.warmup + sampler.draws, 1, threads)


def _sampling(
    size: Size,
    model: Model | LabelModel,
    megabytes: float,
    iterations: int,
    chains: int,
    threads: int,
) -> Request:
    rounds = math.ceil(chains / threads)
    within = min(max(1, threads // chains), threads_a_chain(size, model))
    gradients = rounds * iterations * _GRADIENTS_AN_ITERATION
    seconds = _SLOW_NODE * gradients * gradient_seconds(size, model) / ((1 + within) / 2)
    tables = table_request(size)
    return Request(tables.mem_mb + megabytes, tables.runtime + _BASE_MINUTES + seconds / 60)


def threads_a_chain(size: Size, model: Model | LabelModel) -> int:
    """Return the most threads that one chain can use well."""
    if isinstance(model, LabelModel):
        return 1
    return max(1, min(_MOST_THREADS_A_CHAIN, size.ratings // _RATINGS_A_THREAD))


def worth_separate_chains(size: Size, sampler: Sampler) -> bool:
    """On a cluster, whether a chain takes long enough to be worth a wait in the queue."""
    return sampler.chains > 1 and size.ratings >= _SEPARATE_CHAINS_FROM


def local_threads(cores: int, fits: int, room: int, chains: int, a_chain: int) -> int:
    """Share one machine's cores among `fits`, of which `room` fit in its memory at once.

    Part of a fit is serial, so fits side by side beat chains side by side.
    """
    share = math.ceil(cores / max(1, fits))
    threads = chains * min(a_chain, share // chains) or share
    # A fit holds cores that it cannot use if that keeps out those for which there is no room.
    return max(threads, cores // (max(1, room) + 1) + 1) if room < fits else threads
