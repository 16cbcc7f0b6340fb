"""A rating model's draws, in memory or read a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from mtirt.ratings.model import MODELS, TERMS, Model
from mtirt.sampling.draws import Draws, all_draws, check_format, open_posterior, spread

EFFECTS = ("beta", "theta", "alpha", *(term.name for term in TERMS))

# Draws read at once: few enough to be turned to the last axis within the CPU's cache.
_SLAB_DRAWS = 64
_BLOCK_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class Posterior:
    """Draws on the last axis, chain after chain, numbered as in the Dataset. None: no such term.

    A style array has one column in a multitask model, and one per task otherwise.
    """

    model: Model
    priors: str
    style_weights: str
    n_chains: int
    beta: Draws  # threshold, draw
    theta: Draws  # person, trait, draw
    alpha: Draws | None = None  # item, draw
    gamma: Draws | None = None  # person, style column, draw
    gamma_scale: Draws | None = None
    gamma_shift: Draws | None = None
    item_pull: Draws | None = None  # person, draw; see predict.correction

    @property
    def n_draws(self) -> int:
        return self.beta.shape[-1]

    def shape(self, name: str) -> tuple[int, ...] | None:
        """The shape of one draw of an effect."""
        values = getattr(self, name)
        return None if values is None else values.shape[:-1]

    def block(
        self, name: str, rows: slice, columns: slice = slice(None), step: int = 1
    ) -> Draws | None:
        """Every `step`th draw of part of an effect. Only a person's effects have columns."""
        if (values := getattr(self, name)) is None:
            return None
        return values[(rows, columns)[: values.ndim - 1]][..., ::step]

    def take(self, draws: NDArray[np.integer]) -> Posterior:
        """Keep the draws with these numbers, counted over all chains."""
        arrays: dict[str, Any] = {
            name: values.take(draws, axis=-1)
            for name in (*EFFECTS, "item_pull")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, **arrays)


def posterior_of(
    tree: xr.DataTree, select: Callable[[xr.DataArray], Draws] = all_draws
) -> Posterior:
    """`select` takes a variable's wanted draws, so that a stored fit need not be read whole."""
    draws = tree["posterior"].to_dataset()
    arrays = {}
    for name in (name for name in EFFECTS if name in draws):
        values = select(draws[name])
        if draws[name].dims[-1] == "person":
            values = values[..., np.newaxis]
        arrays[name] = np.ascontiguousarray(np.moveaxis(values, 0, -1))
    return Posterior(
        model=MODELS[tree.attrs["model"]],
        priors=tree.attrs["priors"],
        style_weights=tree.attrs["style_weights"],
        n_chains=draws.sizes["chain"],
        **arrays,
    )


class StoredPosterior:
    """Offers the `shape` and `block` of a Posterior, from an open file."""

    def __init__(self, file: h5py.File) -> None:
        self.model = MODELS[_text(file.attrs["model"])]
        self.priors = _text(file.attrs["priors"])
        self.style_weights = _text(file.attrs["style_weights"])
        self._stored = {
            name: file["posterior"][name] for name in EFFECTS if name in file["posterior"]
        }
        self.n_chains, per_chain = self._stored["beta"].shape[:2]
        self.n_draws = self.n_chains * per_chain

    def shape(self, name: str) -> tuple[int, ...] | None:
        if name not in self._stored:
            return None
        shape = self._stored[name].shape[2:]
        return (*shape, 1) if len(shape) == 1 and name not in ("beta", "alpha") else shape

    def block(
        self, name: str, rows: slice, columns: slice = slice(None), step: int = 1
    ) -> Draws | None:
        """`step` keeps only every so many draws, counted over all chains."""
        if (shape := self.shape(name)) is None:
            return None
        stored, index = self._stored[name], (rows, columns)[: len(shape)]
        sizes = [len(range(size)[part]) for size, part in zip(shape, index, strict=True)]
        result = np.empty((*sizes, len(range(0, self.n_draws, step))), stored.dtype)
        per_chain, done, stride = stored.shape[1], 0, _SLAB_DRAWS * step
        for chain in range(self.n_chains):
            for start in range(-chain * per_chain % step, per_chain, stride):
                slab = stored[chain, start : start + stride : step, rows]
                if len(shape) == 2:
                    slab = slab.reshape(len(slab), sizes[0], shape[1])[:, :, columns]
                result[..., done : done + len(slab)] = np.moveaxis(slab, 0, -1)
                done += len(slab)
        return result


AnyPosterior = Posterior | StoredPosterior


@contextmanager
def open_stored(path: Path) -> Iterator[StoredPosterior]:
    with h5py.File(path, "r") as file:
        check_format(path, np.ravel(file.attrs.get("format_version"))[0])
        yield StoredPosterior(file)


def parameter_blocks(posterior: AnyPosterior, name: str) -> Iterator[Draws]:
    """Yield all of an effect's values in order, a few at a time, as [value, draw]."""
    if (shape := posterior.shape(name)) is None:
        return
    size = max(1, _BLOCK_VALUES // (posterior.n_draws * int(np.prod(shape[1:]))))
    for start in range(0, shape[0], size):
        if (block := posterior.block(name, slice(start, start + size))) is not None:
            yield block.reshape(-1, posterior.n_draws)


def _text(attribute: str | bytes) -> str:
    return attribute.decode() if isinstance(attribute, bytes) else str(attribute)


def thin(posterior: Posterior, n_draws: int) -> Posterior:
    """Return exactly `n_draws` draws."""
    if posterior.n_draws == n_draws:
        return posterior
    return posterior.take(spread(posterior.n_draws, n_draws))


def read_thinned(path: Path, max_draws: int) -> Posterior:
    """Read at most `max_draws` draws, without ever holding the others."""

    def some_draws(variable: xr.DataArray) -> Draws:
        n_chains, n_draws = variable.shape[:2]
        total = n_chains * n_draws
        chain, draw = np.divmod(spread(total, min(total, max_draws)), n_draws)
        return np.concatenate([variable[c, draw[chain == c]].to_numpy() for c in np.unique(chain)])

    with open_posterior(path) as tree:
        return posterior_of(tree, some_draws)
