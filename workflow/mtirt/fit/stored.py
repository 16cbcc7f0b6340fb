"""Read a stored posterior a block at a time, so that it need not fit in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from mtirt.fit.posterior import EFFECTS, Draws, Posterior, check_format
from mtirt.models import MODELS

# Draws read at once: few enough to be turned to the last axis within the CPU's cache.
_SLAB_DRAWS = 64
_BLOCK_VALUES = 4_000_000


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
