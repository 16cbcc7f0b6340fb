"""The stored posterior: netCDF with named dimensions, which ArviZ opens."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mtirt import __version__
from mtirt.errors import InputError
from mtirt.faults.unfailing_file import unfailing_file
from mtirt.models import MODELS, Model

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
EFFECTS = ("beta", "theta", "alpha", "gamma", "gamma_scale", "gamma_shift")
Draws = NDArray[np.floating]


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
    item_pull: Draws | None = None  # person, draw; see predict.item_pull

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


def write_posterior(tree: xr.DataTree, path: Path) -> None:
    tree.attrs.update(format_version=FORMAT_VERSION, mtirt_version=__version__)
    tree["posterior"].attrs.update(tree.attrs)
    with unfailing_file(Path(path)) as file:
        tree.to_netcdf(file, engine="h5netcdf")


def open_posterior(path: Path) -> xr.DataTree:
    import xarray as xr  # slow, and the jobs that read blocks do without it

    tree = xr.open_datatree(path, engine="h5netcdf")
    try:
        check_format(path, tree.attrs.get("format_version"))
    except InputError:
        tree.close()
        raise
    return tree


def check_format(path: Path, version: object) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path}: posterior format {version}, but mtirt {__version__} reads format "
            f"{FORMAT_VERSION}. Upgrade mtirt, or delete the file to fit the model again."
        )


def read_posterior(path: Path) -> Posterior:
    with open_posterior(path) as tree:
        return posterior_of(tree)


def all_draws(variable: xr.DataArray) -> Draws:
    """Return the draws on the first axis, chain after chain."""
    return variable.to_numpy().reshape(-1, *variable.shape[2:])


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
