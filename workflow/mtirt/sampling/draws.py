"""The stored posterior: netCDF with named dimensions, which ArviZ opens."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mtirt import __version__
from mtirt.core.arrays import Indices
from mtirt.core.errors import InputError
from mtirt.core.files import unfailing_file

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
Draws = NDArray[np.floating]


def spread(n_available: int, n_wanted: int) -> Indices:
    """Return the middles of `n_wanted` equal stretches. They repeat if too few are available."""
    return (2 * np.arange(n_wanted) + 1) * n_available // (2 * n_wanted)


@dataclass(frozen=True, eq=False)
class Fit:
    tree: xr.DataTree
    diagnostics: dict[str, Any]

    def write(self, posterior: Path, diagnostics: Path) -> None:
        write_posterior(self.tree, posterior)
        diagnostics.write_text(json.dumps(self.diagnostics, indent=2) + "\n", encoding="utf-8")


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


def all_draws(variable: xr.DataArray) -> Draws:
    """Return the draws on the first axis, chain after chain."""
    return variable.to_numpy().reshape(-1, *variable.shape[2:])
